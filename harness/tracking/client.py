"""The one module that imports MLflow. It runs in a side process, whose settings it changes."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock

from raterlab.algorithms.sources import cache_folder, digest
from raterlab.harness.tracking.local import ARTIFACTS, DATABASE, OURS, PUBLISHED, follow_move
from raterlab.harness.tracking.records import Record, Run

# Its telemetry starts on import.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import mlflow
from mlflow.entities import Metric, Param, RunTag

# By default MLflow tries a dead server for four minutes.
HASTY = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "5"}
PATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_USERS_OWN = {name: os.environ[name] for name in HASTY if name in os.environ}

KEY, CONTENT, FILES = "raterlab.key", "raterlab.content", "raterlab.files"
CHILD, PARENT = "raterlab.child", "mlflow.parentRunId"


@cache
def _connect(uri: str | None, out: Path) -> Any:
    if uri is None:
        out.mkdir(parents=True, exist_ok=True)
        # From inside the folder, the address needs no escaping whatever the folder's name.
        os.chdir(out)
        with FileLock(".mlflow.lock"):
            if not Path(DATABASE).exists():
                shutil.copyfile(_empty_database(), ".mlflow.draft")
                Path(".mlflow.draft").replace(DATABASE)
            follow_move(out)
    return mlflow.MlflowClient(uri or f"sqlite:///{DATABASE}")


def _empty_database() -> Path:
    """Making one takes seconds, and leaves it broken if interrupted. So it is made once, aside."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    kept = cache_folder() / f"mlflow-{mlflow.__version__}.db"
    if kept.exists():
        return kept
    made = Path(".mlflow.empty")
    made.unlink(missing_ok=True)
    SqlAlchemyStore(f"sqlite:///{made}", "mlflow-artifacts:/").engine.dispose()
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(made, kept.with_suffix(f".{os.getpid()}"))).replace(kept)
    return made


def warm_up(uri: str | None, out: Path) -> None:
    """Load MLflow, and open the results folder's own store. Any other may be a user's to create."""
    if uri is None:
        _connect(uri, out).get_experiment_by_name("Default")


@contextmanager
def _one_writer(uri: str | None, out: Path) -> Iterator[Any]:
    """Two drivers in one folder must not both find a record missing and both create it."""
    client = _connect(uri, out)
    with FileLock(out / ".mlflow.lock") if os.access(out, os.W_OK) else nullcontext():
        yield client


def log_runs(uri: str | None, out: Path, record: Record) -> tuple[str, str]:
    """Log whatever is missing of a record, and give the ids of its experiment and parent run."""
    with _one_writer(uri, out) as client:
        os.environ.update(HASTY | _USERS_OWN)
        experiment = _experiment(client, record.experiment, _artifact_root(uri, out))
        os.environ.update(PATIENT | _USERS_OWN)
        parent = _current_parent(client, experiment, record) or client.create_run(
            experiment,
            run_name=record.parent.name,
            tags={KEY: record.key, CONTENT: record.content},
        )
        if parent.info.status != "FINISHED":
            _log_batch(client, parent, record.parent, parent.info.start_time)
            _log_children(client, parent, record.children)
    return experiment, parent.info.run_id


def log_files(uri: str | None, out: Path, run_id: str, files: Mapping[str, Path | bytes]) -> None:
    """Upload the files unless the run has them, and mark it as whole."""
    contents = {k: v.read_bytes() if isinstance(v, Path) else v for k, v in files.items()}
    mark = digest(*contents, *contents.values())
    with _one_writer(uri, out) as client:
        run = client.get_run(run_id)
        if run.data.tags.get(FILES) != mark or not client.list_artifacts(run_id):
            with TemporaryDirectory() as folder:
                for name, content in contents.items():
                    Path(folder, name).parent.mkdir(exist_ok=True)
                    Path(folder, name).write_bytes(content)
                client.log_artifacts(run_id, folder)
            client.set_tag(run_id, FILES, mark)
        if run.info.status != "FINISHED":
            client.set_terminated(run_id)


def _artifact_root(uri: str | None, out: Path) -> Path | None:
    """A server keeps files itself. With a bare database, MLflow would put them wherever we are."""
    if uri and uri.startswith("sqlite:///"):
        return Path(uri.removeprefix("sqlite:///")).resolve().parent / ARTIFACTS
    direct = uri is None or uri.startswith(("postgresql", "mysql", "mssql"))
    return out / ARTIFACTS if direct else None


def _experiment(client: Any, study: str, root: Path | None) -> str:
    # A deleted experiment keeps its name, and bringing it back would undo somebody's choice.
    names = (study if number == 1 else f"{study} ({number})" for number in count(1))
    while found := client.get_experiment_by_name(name := next(names)):
        if found.lifecycle_stage == "active":
            return found.experiment_id
    tags = {OURS: "true", "mlflow.experimentKind": "custom_model_development"}
    return client.create_experiment(name, root and (root / digest(name)).as_uri(), tags)


def _tagged(client: Any, experiment: str, tag: str, value: str) -> list[Any]:
    """`value` is always a digest or an id, so the filter holds no text of a user's."""
    return client.search_runs([experiment], f"tags.`{tag}` = '{value}'")


def _current_parent(client: Any, experiment: str, record: Record) -> Any:
    """The record's own parent, if any. Those that it replaces go to MLflow's deleted runs."""
    current = None
    for key in dict.fromkeys([record.key, *record.replaces]):
        for run in _tagged(client, experiment, KEY, key):
            if key == record.key and run.data.tags.get(CONTENT) == record.content:
                current = run
                continue
            for stale in [*_tagged(client, experiment, PARENT, run.info.run_id), run]:
                client.delete_run(stale.info.run_id)
    return current


def _log_children(client: Any, parent: Any, children: list[Run]) -> None:
    experiment, parent_id = parent.info.experiment_id, parent.info.run_id
    begun = {
        run.data.tags.get(CHILD): run for run in _tagged(client, experiment, PARENT, parent_id)
    }
    for number, child in enumerate(children):
        # MLflow lists the newest first: the parent, and then its children in order.
        start = parent.info.start_time - 1 - number
        tags = {PARENT: parent_id, CHILD: str(number), "mlflow.source.name": "raterlab"}
        run = begun.get(str(number)) or client.create_run(experiment, start, tags, child.name[:250])
        if run.info.status != "FINISHED":
            _log_batch(client, run, child, parent.info.start_time)
            client.set_terminated(run.info.run_id)


def _log_batch(client: Any, run: Any, content: Run, when: int) -> None:
    """`when` is the parent's start: a point logged again with one timestamp is stored once."""
    published = datetime.fromtimestamp(when / 1000, UTC).isoformat(timespec="milliseconds")
    params = content.params | {PUBLISHED: published}
    client.log_batch(
        run.info.run_id,
        metrics=[Metric(key, value, when, step) for key, value, step in content.points],
        params=[Param(k, v) for k, v in params.items() if k not in run.data.params],
        tags=[RunTag(key, value) for key, value in content.tags.items()],
    )

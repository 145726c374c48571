"""The views of a sweep: its report, its figures and its runs in MLflow."""

import logging
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import Self

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.sources import digest
from raterlab.experiments.registry import STUDIES
from raterlab.experiments.requests import PathLike, StudyLike, find_study
from raterlab.harness.analysis import SAVED, load_tables, save_tables
from raterlab.harness.errors import PublishError
from raterlab.harness.folders import find_sweep, sweep_folders
from raterlab.harness.gate.comparison import Comparison
from raterlab.harness.side_process import SideError, SideProcess
from raterlab.harness.spreadsheet import write_csv
from raterlab.harness.study import Study
from raterlab.harness.tables import Tables
from raterlab.harness.tracking.runs import check_record, sweep_record
from raterlab.harness.tracking.tracker import Tracker

GateLog = Callable[[Comparison, Mapping[str, str]], None]

# The processes that draw figures.
ARTISTS = 2

log = logging.getLogger(__name__)


@dataclass
class Viewed:
    """Where to look at a sweep. `mlflow` is a link, or the address of a store with no server."""

    tables: Tables
    report: Path | None = None
    mlflow: str | None = None
    figures: list[tuple[list[Path], Future | None]] = field(default_factory=list)
    runs: Future | None = None


class Views:
    """Makes the views of sweeps as they finish, mostly in side processes.

    Enter it before the sweeps begin, so that those processes load while the sweeps compute. Unless
    it is `strict`, a view that fails is reported and left out: a sweep matters more.
    """

    def __init__(
        self,
        out: Path,
        *,
        report: bool,
        publish: bool,
        tracking_uri: str | None = None,
        strict: bool = False,
    ) -> None:
        self._strict = strict
        self._added: list[Viewed] = []
        self._artists: list[SideProcess] = []
        self._tracker = None
        with ExitStack() as opened:
            for _ in range(ARTISTS * report):
                artist = opened.enter_context(closing(SideProcess("raterlab.dashboards.figures")))
                artist.call("warm_up")
                self._artists.append(artist)
            if publish:
                self._tracker = opened.enter_context(closing(Tracker(tracking_uri, out)))
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def add(self, tables: Tables, study: Study | None) -> None:
        """Write a sweep's report, and start on its figures and runs."""
        viewed = Viewed(tables)
        self._added.append(viewed)
        if self._tracker:
            with self._spared("Could not publish"):
                record = sweep_record(tables, replaces=_last_key(_receipt(tables, self._tracker)))
                viewed.runs = self._tracker.begin(record)
        if self._artists:
            with self._spared("Could not write the report"):
                self._report(viewed, study)

    def _report(self, viewed: Viewed, study: Study | None) -> None:
        from raterlab.dashboards.report import report_figures, write_report

        figures = report_figures(viewed.tables, study.pictures if study else None)
        viewed.report = write_report(viewed.tables, figures)
        for figure, artist in zip(figures, cycle(self._artists)):
            paths = figure.paths(viewed.tables.folder.resolve())
            current = all(path.is_file() for path in paths)
            saving = None if current else artist.call("save_figure", figure.spec, paths)
            viewed.figures.append((paths, saving))

    def finish(self) -> list[Viewed]:
        """Wait for the views of every sweep that was added."""
        added, self._added = self._added, []
        for viewed in added:
            files = _files(viewed)
            if self._tracker and viewed.runs:
                with self._spared("Could not publish", viewed.tables.folder):
                    viewed.mlflow = self._tracker.finish(viewed.runs, files)
                    receipt = _receipt(viewed.tables, self._tracker)
                    with suppress(OSError):
                        receipt.write_text(viewed.tables.manifest.key)
        return added

    @contextmanager
    def _spared(self, failure: str, folder: Path | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._strict:
                raise
            if isinstance(error, PublishError):
                log.warning("%s To try again: raterlab publish %s", error, shlex.quote(str(folder)))
            else:
                log.exception("%s. The sweep's results are safe.", failure)


def _files(viewed: Viewed) -> dict[str, Path]:
    """What MLflow gets. A study's own tables stay out, since they may hold its raw data."""
    folder = viewed.tables.folder.resolve()
    files = {f"tables/{name}.csv": folder / f"{name}.csv" for name in SAVED}
    files["manifest.json"] = folder / "manifest.json"
    if viewed.report:
        files[viewed.report.name] = viewed.report.resolve()
    for paths, saving in viewed.figures:
        try:
            if saving:
                saving.result()
            files |= {f"figures/{path.name}": path for path in paths}
        except SideError as error:
            log.warning("Could not save the figure %s: %.300s", paths[0].stem, error)
    return files


def _receipt(tables: Tables, tracker: Tracker) -> Path:
    """Holds the key that a store last got, so that a sweep that has grown replaces its old runs."""
    return tables.folder / f".published-{digest(tracker.address) if tracker.uri else 'here'}"


def _last_key(receipt: Path) -> tuple[str, ...]:
    with suppress(OSError):
        return tuple(re.findall("[0-9a-f]+", receipt.read_text(errors="replace"))[:1])
    return ()


def _stored(folder: Path, study: StudyLike | None) -> tuple[Tables, Study | None]:
    """A sweep's tables, rebuilt, and its study if that is named or built in.

    A manifest also names a user's own study file, but a folder may come from anyone: it is not run.
    """
    tables = load_tables(folder)
    if tables.results.empty:
        raise InputError(f"{folder} has no results yet. Run it: {tables.manifest.command}")
    built_in = [name for name in tables.manifest.inputs.get("study", []) if name in STUDIES]
    named = study or next(iter(built_in), None)
    found = find_study(named) if named else None
    if found and found.name != tables.manifest.study:
        raise InputError(f"{folder} is a sweep of {tables.manifest.study}, not of {found.name}.")
    save_tables(tables)
    return tables, found and ((tables.manifest.identity.data and found.with_data) or found)


def report(
    sweep: PathLike | None = None, *, study: StudyLike | None = None, out: PathLike = "results"
) -> Path:
    """Rebuild a stored sweep's tables, report and figures, and give the report's path.

    A study of your own keeps the pictures that it last drew, unless you pass it as `study`.
    """
    folder = find_sweep(sweep, Path(out))
    with Views(folder.parent, report=True, publish=False, strict=True) as views:
        views.add(*_stored(folder, study))
        return views.finish()[0].report  # type: ignore[return-value]


def publish(
    sweep: PathLike | None = None, *, tracking_uri: str | None = None, out: PathLike = "results"
) -> dict[Path, str]:
    """Send a stored sweep to MLflow, or by default every sweep. What is there already is kept.

    Gives each folder's link, or its store's address if that has no server. Raises `PublishError`
    if MLflow cannot be reached.
    """
    latest = find_sweep(sweep, Path(out))
    home = latest.resolve().parent
    many = sweep is None or Path(sweep).resolve() == home
    folders = sweep_folders(latest.parent)[::-1] if many else [latest]
    with Views(home, report=True, publish=True, tracking_uri=tracking_uri, strict=True) as views:
        for folder in folders:
            try:
                stored = _stored(folder, None)
            except InputError as error:
                if len(folders) == 1:
                    raise
                log.warning("Left out: %s", error)
            else:
                views.add(*stored)
        return {viewed.tables.folder: str(viewed.mlflow) for viewed in views.finish()}


@contextmanager
def gate_log(publish: bool, tracking_uri: str | None, out: Path) -> Iterator[GateLog]:
    """A function that logs a check with its provenance, if asked to. It never changes a verdict."""
    if not (publish or tracking_uri):
        yield lambda comparison, provenance: None
        return

    def send(comparison: Comparison, provenance: Mapping[str, str]) -> None:
        write_csv(comparison.checks, text := BytesIO())
        begun = tracker.begin(check_record(comparison, provenance))
        try:
            place = tracker.finish(begun, {"checks.csv": text.getvalue()})
            log.info("Logged the check of %s to %s", comparison.study, place)
        except PublishError as error:
            log.warning("%s", error)

    with closing(Tracker(tracking_uri, out)) as tracker:
        yield send

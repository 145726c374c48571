"""Reports and publishing, read back from the folder and through MLflow's own client."""

import os
import shutil
import socket
from contextlib import closing
from pathlib import Path

import altair as alt
import numpy as np
import pytest

import raterlab
from raterlab.experiments.views import Views
from raterlab.harness import store
from raterlab.harness.tracking.runs import sweep_record
from raterlab.harness.tracking.server import serving
from raterlab.harness.tracking.tracker import Tracker
from tests.dashboards import awkward
from tests.harness import toy


def client_of(place):
    from mlflow import MlflowClient

    return MlflowClient(place if isinstance(place, str) else f"sqlite:///{place / 'mlflow.db'}")


def runs_of(client, study):
    """The parents, and the children by name."""
    runs = client.search_runs([client.get_experiment_by_name(study).experiment_id])
    parents = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return parents, {run.info.run_name: run for run in runs if run not in parents}


def history(client, run, key):
    return sorted((m.step, m.value) for m in client.get_metric_history(run.info.run_id, key))


def everything(client, study):
    """Every point of every run, as text so that NaN equals NaN."""
    parents, children = runs_of(client, study)
    return {
        (run.info.run_id, run.info.status, key): repr(history(client, run, key))
        for run in [*parents, *children.values()]
        for key in run.data.metrics
    }


def assert_curves_read_back(client, tables):
    (parent,), children = runs_of(client, "toy")
    assert parent.data.params["n"] == "2,4,8,16"
    assert parent.data.tags["provenance.raterlab"] == raterlab.__version__
    assert {run.info.status for run in [parent, *children.values()]} == {"FINISHED"}
    assert list(children) == ["mean", "noisy"]
    for curve in tables.curves.itertuples():
        run = children[curve.method]
        points = tables.points[tables.points["curve"] == curve.curve].dropna()
        for key, column in [("observed", "mean"), ("fitted", "fitted")]:
            expected = points[["x", column]]
            np.testing.assert_allclose(history(client, run, f"error by n/{key}"), expected)
        fit = tables.fits[(tables.fits["curve"] == curve.curve) & tables.fits["chosen"]]
        assert run.data.params["error fit/family"] == curve.family
        logged = [run.data.metrics[f"error fit/{name}"] for name in fit["parameter"]]
        np.testing.assert_allclose(logged, fit["value"])
    return parent


def downloaded(client, run, name, folder):
    return Path(client.download_artifacts(run.info.run_id, name, str(folder))).read_bytes()


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """One results folder, and a function that publishes to it without loading MLflow again."""
    out = tmp_path_factory.mktemp("published")
    with Views(out, report=False, publish=True, strict=True) as views:

        def publish(tables):
            views.add(tables, None)
            views.finish()
            return client_of(out)

        yield out, publish


def test_a_run_publishes_and_a_moved_folder_still_opens(tmp_path, command):
    first, moved = tmp_path / "50% of? it", tmp_path / "moved"
    tables = toy.run(first, report=True, publish=True)
    names = {path.name for path in (tables.folder / "figures").iterdir()}
    assert {"error-n.svg", "error-n.pdf", "time.svg"} <= names
    first.rename(moved)
    before = everything(client_of(moved), "toy")
    assert "raterlab ui --out" in command("publish", "--out", moved).stdout
    client = client_of(moved)
    assert everything(client, "toy") == before
    parent = assert_curves_read_back(client, tables)
    for name in ("report.html", "figures/error-n.pdf"):
        kept = (moved / tables.folder.name / name).read_bytes()
        assert downloaded(client, parent, name, tmp_path) == kept
    assert downloaded(client, parent, "tables/fits.csv", tmp_path).startswith(b"curve,family")
    assert not first.exists()
    assert not (tmp_path / "mlruns").exists()


def test_awkward_names_are_legal_keys_and_exact_params(published):
    out, publish = published
    client = publish(toy.run(out, awkward.STUDY))
    _, children = runs_of(client, awkward.STUDY.name)
    found = {(run.data.params["method"], run.data.params["name"]) for run in children.values()}
    assert found == {(method, level) for method in awkward.METHODS for level in awkward.LEVELS}
    run = next(iter(children.values()))
    observed = [key for key in run.data.metrics if key.endswith(" by spread x1000/observed")]
    assert len(observed) == 2
    assert [step for step, _ in history(client, run, observed[0])] == [500, 1000, 1500, 2500]


def test_a_grown_or_resumed_sweep_replaces_its_runs(published):
    out, publish = published
    study = toy.changed(name="grown")
    tables = toy.run(out, study)
    rows = store.read_rows(tables.folder)
    rows[rows["replicate"] < 5].to_parquet(tables.folder / store.RESULTS)
    client = publish(unfinished := raterlab.load(tables.folder))
    assert runs_of(client, "grown")[0][0].info.run_name == "grown-default-1 (unfinished)"
    assert "40 of its 80 method calls are missing" in unfinished._repr_html_()
    for replicates in (10, 12):
        publish(toy.run(out, study, replicates=replicates))
        (parent,), children = runs_of(client, "grown")
        assert parent.data.metrics["sweep/values"] == 16 * replicates
        assert len(children) == 2
    publish(toy.run(out, study, seed=1))
    assert len(runs_of(client, "grown")[0]) == 2


def test_a_half_published_sweep_is_completed(published):
    out, publish = published
    client = publish(tables := toy.run(out))
    (parent,), children = runs_of(client, "toy")
    client.delete_run(children["noisy"].info.run_id)
    for run in (parent, children["mean"]):
        client.update_run(run.info.run_id, status="RUNNING")
    assert assert_curves_read_back(publish(tables), tables).info.run_id == parent.info.run_id


def test_a_deleted_experiment_stays_deleted(published):
    out, publish = published
    client = publish(tables := toy.run(out, toy.changed(name="gone")))
    client.delete_experiment(client.get_experiment_by_name("gone").experiment_id)
    assert len(runs_of(publish(tables), "gone (2)")[0]) == 1


def test_children_are_under_a_hundred(tmp_path):
    names = [str(number) for number in range(60)]
    tables = toy.run(tmp_path, toy.changed(grid={"name": names}, replicates=1))
    assert len(sweep_record(tables).children) == 99


def test_current_views_are_kept_and_the_study_file_is_not_run(tmp_path):
    def pictures(tables):
        yield raterlab.Picture("mine", "My picture", "", alt.Chart(tables.summary).mark_point())

    def written():
        return {p.name: p.stat().st_mtime_ns for p in [report, *folder.glob("figures/*")]}

    study = toy.changed(pictures=pictures)
    folder = toy.run(tmp_path, study, report=True).folder
    report = folder / "report.html"
    before = written()
    (folder / "figures" / "time.pdf").unlink()
    toy.run(tmp_path, study, report=True)
    redone = {name for name, when in written().items() if when != before[name]}
    assert redone == {"time.pdf", "time.svg"}
    (trap := tmp_path / "study.py").write_text("raise SystemExit('It was run.')")
    manifest = store.read_manifest(folder)
    store.write_manifest(folder, manifest.model_copy(update={"inputs": {"study": [str(trap)]}}))
    report.unlink()
    shutil.rmtree(folder / "figures")
    assert "My picture" in raterlab.report(folder).read_text()
    assert written().keys() == before.keys()


def test_the_gate_is_logged(tmp_path):
    options = {"baseline": tmp_path / "baseline.tsv", "out": tmp_path}
    raterlab.check(toy.STUDY, update=True, **options)
    worse = toy.changed(methods={"mean": lambda data, rng: data[0], "noisy": toy.noisy})
    found = raterlab.check(worse, publish=True, **options)
    (run,), _ = runs_of(client_of(tmp_path), "toy gate")
    now = found.table.query("method == 'mean' and metric == 'error' and cell == 'all'")["now"]
    assert run.data.metrics["error/mean"] == now.item()
    assert run.data.params["verdict"] == ("passed" if found else "failed")
    assert b"verdict" in downloaded(client_of(tmp_path), run, "checks.csv", tmp_path)


@pytest.mark.parametrize(
    ("uri", "address"),
    [
        ("https://me:se@c/ret@host:1/a?token=secret", "https://host:1/a"),
        ("me:secret@host", "host"),
        ("sqlite:////a@b/c.db", "sqlite:////a@b/c.db"),
    ],
)
def test_an_address_has_no_credentials(tmp_path, uri, address):
    with closing(Tracker(uri, tmp_path)) as tracker:
        assert tracker.address == address


def test_a_view_that_fails_does_not_cost_the_sweep(tmp_path, caplog):
    folder = toy.run(tmp_path).folder
    (folder / "report.html").mkdir()
    tables = toy.run(tmp_path, report=True, publish=True, tracking_uri="odd://me:secret@place")
    assert tables.sentences
    assert "Could not write the report" in caplog.text
    assert "Could not publish to odd://place: " in caplog.text
    assert "secret" not in caplog.text


def test_ui_refuses_a_folder_without_sweeps_or_a_port_in_use(command, published):
    assert "There is no sweep" in command("ui", status=2).stderr
    out, publish = published
    publish(toy.run(out, toy.changed(name="served")))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "is in use" in command("ui", "--out", out, "--port", port, status=2).stderr


@pytest.mark.slow
def test_a_server_that_was_down_gets_the_sweep_later(tmp_path, command):
    team = tmp_path / "team"
    toy.run(team, toy.changed(name="other"), publish=True)
    (tmp_path / "study.py").write_text("from tests.harness.toy import STUDY")
    root = str(Path(__file__).parents[2])
    env = {"PYTHONPATH": os.pathsep.join([root, os.environ.get("PYTHONPATH", "")])}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    env["MLFLOW_TRACKING_URI"] = f"http://me:secret@127.0.0.1:{port}"
    done = command("run", "study.py", "--workers=0", env=env)
    assert "is best" in done.stdout or "not clearly" in done.stdout
    assert f"Could not publish to http://127.0.0.1:{port}: the server does not" in done.stderr
    said = done.stdout + done.stderr + command("publish", env=env, status=1).stderr
    with serving(team, port) as server:
        said += command("publish", env=env).stdout
        client = client_of(server.address)
        before = everything(client, "toy")
        command("publish", f"--tracking-uri={server.address}")
        assert everything(client, "toy") == before
        parent = assert_curves_read_back(client, raterlab.load(out=tmp_path / "results"))
        assert parent.info.artifact_uri.startswith("mlflow-artifacts:")
        assert b"<h2>Findings" in downloaded(client, parent, "report.html", tmp_path)
    assert f"{server.address}/#/experiments/" in said
    assert "secret" not in said
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"me:secret" in path.read_bytes() for path in files)


@pytest.mark.slow
def test_a_server_that_never_answers_is_given_up(tmp_path):
    record = sweep_record(toy.run(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tracker = Tracker(f"http://127.0.0.1:{silent.getsockname()[1]}", tmp_path)
        with closing(tracker), pytest.raises(raterlab.PublishError, match="does not answer"):
            tracker.finish(tracker.begin(record), {})

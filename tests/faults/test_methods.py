"""A method crashes, hangs or leaks on one replicate."""

import io
import os

import pandas as pd
import pytest

import raterlab
from tests.faults.rig import STUDY

slow = pytest.mark.slow


def assert_only_the_guilty_call_failed(results, folder, method, reason):
    options = {"replicates": 40, "workers": 0, "report": False, "publish": False}
    tame = raterlab.run(STUDY, methods=[f"{STUDY}:raises"], out=folder / "tame", **options).results
    assert list(tame["failed"]).count(True) == 1
    assert list(results["failed"]) == list(tame["failed"])
    failure = results[results["failed"]].iloc[0]
    assert failure["method"] == method
    assert reason in failure["reason"]
    columns = ["n", "replicate", "value"]
    pd.testing.assert_frame_equal(results[columns], tame[columns], check_exact=True)


@pytest.mark.parametrize(
    ("method", "reason"),
    [
        ("crashes", "Segmentation fault"),
        ("hangs", "time limit of 1 s"),
        pytest.param("exits", "exit status 7", marks=slow),
        pytest.param("is_killed", "signal 9", marks=slow),
        pytest.param("freezes", "time limit of 1 s", marks=slow),
    ],
)
def test_the_guilty_replicate_is_found_and_recorded(rig, method, reason):
    options = "--method", f"{rig.study}:{method}", "--replicates", 40, "--time-limit", 1
    rig.driver("--workers", 2, *options).ends(1, reason, "raterlab replay")
    assert_only_the_guilty_call_failed(rig.results(), rig.folder, method, reason)


@slow
@pytest.mark.parametrize(
    ("method", "limit", "reason"),
    [("hangs", 1, "time limit of 1 s"), ("leaks", 60, "Ran out of memory")],
)
def test_a_worker_with_no_nanny_outlives_it(rig, method, limit, reason):
    rig.scheduler()
    worker = rig.worker("bare", "--memory-limit", "1GB", "--nthreads", 2)
    options = "--method", f"{rig.study}:{method}", "--replicates", 40, "--time-limit", limit
    rig.driver("--scheduler", rig.address, *options).ends(1, reason)
    assert_only_the_guilty_call_failed(rig.results(), rig.folder, method, reason)
    assert worker.poll() is None
    assert not worker.children()


@slow
def test_a_method_that_always_crashes_stops_the_sweep(rig):
    driver = rig.driver("--workers", 2, "--method", f"{rig.study}:always_exits")
    driver.ends_cleanly(1, "calls have hung or killed their workers")
    assert set(raterlab.status(rig.sweep).failures["method"]) == {"always_exits"}


@pytest.mark.parametrize(
    ("method", "warning"),
    [
        ("always_hangs", "the estimate is too low"),
        pytest.param("always_exits", "exit status 7", marks=slow),
    ],
)
def test_a_dry_run_survives_it_and_stores_nothing(command, tmp_path, method, warning):
    done = command("run", STUDY, f"--method={STUDY}:{method}", "--dry-run", "--time-limit", 0.3)
    assert warning in done.stderr
    assert list(pd.read_csv(io.StringIO(done.stdout))["calls_left"]) == [12_000]
    assert not list(tmp_path.iterdir())


def test_a_traceback_from_a_worker_names_the_users_file_and_line(rig):
    driver = rig.driver("--workers", 1, "--method", f"{rig.study}:raises", "--replicates", 40)
    driver.ends(1, f'File "{rig.study}"', "return 0 / (not is_fatal(data))")


def test_methods_get_one_thread_and_may_print(tmp_path, monkeypatch):
    def threads(data, rng):
        print("chatter")
        return float(os.environ["OPENBLAS_NUM_THREADS"])

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    options = {"replicates": 1, "workers": 1, "report": False, "publish": False}
    results = raterlab.run(STUDY, methods=[threads], out=tmp_path, **options).results
    assert set(results.query("method == 'threads'")["value"]) == {1}

"""Workers and schedulers die, hang, arrive late or differ from the driver."""

import random
import shutil
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import raterlab
from raterlab.algorithms.sources import PACKAGE
from tests.faults.rig import until

slow = pytest.mark.slow


def test_local_workers_killed_again_and_again(rig):
    driver = rig.slow_driver("--workers", 2)
    rng = random.Random(0)
    for _ in range(6):
        with suppress(psutil.NoSuchProcess):
            rng.choice(until(driver.children, "a worker")).kill()
        time.sleep(rng.uniform(0.1, 0.8))
    rig.finish(driver)


@slow
def test_remote_workers_killed_again_and_again(rig):
    rig.scheduler()
    nannies = [rig.worker(name, "--nanny") for name in "ab"]
    driver = rig.slow_driver("--scheduler", rig.scheduler_file)
    for kill in range(8):
        nanny = nannies[kill % 2]
        # The nanny's child that has a child of its own is at work.
        until(lambda: [c for c in nanny.children() if c.children()], "a worker")[0].kill()  # noqa: B023
        time.sleep(kill % 3 / 2)
    rig.finish(driver)


@slow
def test_a_worker_dies_between_finishing_a_task_and_handing_it_over(rig):
    rig.scheduler()
    doomed = rig.worker("doomed", "--preload", Path(__file__).with_name("lose_result.py"))
    driver = rig.driver("--scheduler", rig.address, "--task-seconds", 0.01)
    doomed.ends(9)
    rig.worker("heir")
    rig.finish(driver)


def test_all_workers_go_and_another_comes(rig):
    rig.scheduler()
    worker = rig.worker("first")
    driver = rig.slow_driver("--scheduler", rig.scheduler_file)
    worker.kill_family()
    driver.says("There are no workers. Waiting up to 30 min.")
    worker = rig.worker("second")
    rig.finish(driver)
    assert not worker.children()


@slow
def test_all_workers_go_and_none_comes(rig):
    rig.scheduler()
    worker = rig.worker("only")
    worker.says("Registered to")
    driver = rig.slow_driver("--scheduler", rig.address, "--wait", 2)
    worker.kill_family()
    driver.ends_cleanly(1, "Gave up after waiting 2.0 s", "run it again to resume")
    assert "already stored" in rig.resume()


@slow
@pytest.mark.parametrize(
    ("fault", "wait", "message"),
    [("kill", 60, "scheduler is gone"), ("suspend", 2, "scheduler is not answering. Gave up")],
)
def test_the_scheduler_dies_or_hangs(rig, fault, wait, message):
    scheduler = rig.scheduler()
    rig.worker("only").says("Registered to")
    driver = rig.slow_driver("--scheduler", rig.address, "--wait", wait)
    getattr(scheduler, fault)()
    driver.ends_cleanly(1, message)
    assert "already stored" in rig.resume()


def unlike(rig, kind):
    """The environment of a worker that differs from the driver."""
    folder = rig.folder / kind
    if kind == "edited":
        shutil.copytree(PACKAGE, folder / "raterlab", ignore=shutil.ignore_patterns("__pycache__"))
        with (folder / "raterlab/algorithms/curves.py").open("a") as file:
            file.write("EDITED = True\n")
    elif kind == "outdated":
        (folder / "numba-0.1.dist-info").mkdir(parents=True)
        (folder / "numba-0.1.dist-info/METADATA").write_text("Name: numba\nVersion: 0.1\n")
    else:
        (folder / "raterlab").mkdir(parents=True)
        (folder / "raterlab/__init__.py").touch()
    return {"PYTHONPATH": f"{folder}:{rig.env.get('PYTHONPATH', '')}"}


@slow
def test_unlike_workers_are_refused_by_name_and_the_sweep_goes_on(rig):
    rig.scheduler(env=unlike(rig, "scheduler"))  # It has no need of raterlab.
    first = rig.worker("first")
    driver = rig.slow_driver("--scheduler", rig.address)
    reasons = {
        "edited": "raterlab is ",
        "outdated": "numba is 0.1 there",
        "bare": "raterlab is missing there",
    }
    refused = [rig.worker(kind, env=unlike(rig, kind)) for kind in reasons]
    for kind, reason in reasons.items():
        driver.says(f"Refused worker {kind} at")
        assert reason in driver.output.partition(f"worker {kind} at")[2].splitlines()[0]
    first.kill_family()
    driver.says("There are no workers")
    rig.worker("late")
    rig.finish(driver)
    assert driver.output.count("Refused") == 3
    assert all(worker.poll() is None for worker in refused)


@slow
def test_with_only_unlike_workers_nothing_is_computed(rig):
    rig.scheduler()
    rig.worker("old", env=unlike(rig, "outdated"))
    driver = rig.driver("--scheduler", rig.address)
    driver.ends_cleanly(2, "Refused worker old at", "Every worker was refused")
    assert raterlab.status(rig.sweep).done == 0


@slow
def test_tls_from_dasks_settings(rig):
    from distributed.security import Security

    keys = Security.temporary()
    (rig.folder / "cert.pem").write_text(keys.tls_ca_file)
    (rig.folder / "key.pem").write_text(keys.tls_client_key)
    tls = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(rig.folder / "cert.pem")}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        for part in ("cert", "key"):
            name = f"DASK_DISTRIBUTED__COMM__TLS__{role}__{part.upper()}"
            tls[name] = str(rig.folder / f"{part}.pem")
    rig.scheduler("--protocol", "tls", env=tls)
    rig.worker("secure", "--protocol", "tls", env=tls)
    assert rig.address.startswith("tls://")
    rig.driver("--scheduler", rig.scheduler_file).ends_cleanly(2, "TLS settings")
    rig.finish(rig.driver("--scheduler", rig.scheduler_file, env=tls))

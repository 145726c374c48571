"""The driver is interrupted, killed, suspended or joined by another."""

import os
import random
import signal
import sys
import time
from pathlib import Path

import pytest

import raterlab
from tests.faults.rig import is_alive, until

EAGER = (sys.executable, Path(__file__).with_name("eager_driver.py"))
slow = pytest.mark.slow


@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, pytest.param(signal.SIGHUP, marks=slow)]
)
def test_a_signal_stops_it_keeps_the_work_and_leaves_no_process(rig, number):
    # A shell's background jobs inherit an ignored SIGINT.
    program = ("env", "--default-signal", sys.executable, "-m", "raterlab")
    driver = rig.slow_driver("--workers", 2, program=program)
    family = driver.family()
    os.killpg(driver.pid, number)  # As a terminal does.
    driver.ends_cleanly(128 + number, "Interrupted. Finished work is kept")
    assert len(family) == 3
    assert not any(map(is_alive, family))
    assert "already stored" in rig.resume()


def test_sigterm_does_not_wait_for_a_hung_call(rig):
    driver = rig.driver("--workers", 1, "--method", f"{rig.study}:always_hangs")
    driver.says("hanging")
    family = driver.family()
    driver.terminate()
    driver.ends_cleanly(128 + signal.SIGTERM)
    assert not any(map(is_alive, family))


def test_a_second_driver_is_refused_and_a_killed_one_frees_the_sweep(rig):
    driver = rig.slow_driver("--workers", 2)
    rig.driver("--workers", 0).ends_cleanly(2, "Another raterlab is running")
    assert raterlab.status(rig.sweep).state == "running"
    family = driver.family()
    driver.kill()
    until(lambda: not any(map(is_alive, family)), "the workers' end")
    assert raterlab.status(rig.sweep).state == "unfinished"
    assert "already stored" in rig.resume()


@slow
def test_killed_thirty_times_at_random_and_in_the_middle_of_writes(rig):
    rng = random.Random(0)
    rig.brake.touch()
    options = "--workers", 2, "--task-seconds", 0.05
    done = []
    for kill in range(24):
        fatal_write = 0 if kill % 3 else 1 + kill // 3
        driver = rig.driver(*options, program=EAGER, env={"FATAL_WRITE": str(fatal_write)})
        if not fatal_write:
            if kill % 3 == 1:
                rig.await_progress(driver)
            time.sleep(rng.uniform(0, 1.5))
            driver.kill()
        driver.ends_cleanly(-signal.SIGKILL)
        assert "damaged" not in driver.output
        done.append(len(rig.parts()))
    assert done == sorted(done)
    assert done[-1] > 24
    # With the brake off, the later writes are those of results.parquet and the tables.
    rig.brake.unlink()
    for fatal_write in (2, 3, 4, 2, 3, 5):
        driver = rig.driver("--workers", 0, program=EAGER, env={"FATAL_WRITE": str(fatal_write)})
        driver.ends_cleanly(-signal.SIGKILL)
    rig.resume()
    assert [path.name for path in rig.out.glob("[!.]*")] == [rig.sweep.name]
    assert not list(rig.sweep.rglob("*.draft"))


@slow
def test_a_suspended_machine_trips_no_limit(rig):
    driver = rig.slow_driver("--workers", 2, "--time-limit", 2, "--wait", 4)
    family = driver.family()
    for process in family:
        process.suspend()
    time.sleep(12)
    for process in family:
        process.resume()
    rig.await_progress(driver)
    rig.finish(driver)

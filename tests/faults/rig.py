"""Real drivers, schedulers and workers for a test to disturb, all on loopback."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest

STUDY = Path(__file__).with_name("study.py")
RATERLAB = (sys.executable, "-m", "raterlab")
PATIENCE = 120


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Never happened: {what}"
        time.sleep(0.05)
    return found


def needs(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed; see .ci/install-cluster-tools")


def needs_namespaces():
    needs("unshare", "nsenter", "ip")
    if subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("namespaces need root")


def numbers(results):
    """The results without the timings, which differ from run to run."""
    return results.drop(columns="seconds")


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Process(psutil.Popen):
    """A command whose output is kept in a file."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("wb") as file:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            super().__init__(list(map(str, command)), process_group=0, **pipes, **options)

    @property
    def output(self):
        return self.log.read_text()

    def says(self, text):
        until(lambda: text in self.output or self.poll() is not None, text)
        assert text in self.output, self.output

    def ends(self, status, *texts):
        until(lambda: self.poll() is not None, "the end")
        assert self.returncode == status, self.output
        assert all(text in self.output for text in texts), self.output

    def ends_cleanly(self, status, *texts):
        self.ends(status, *texts)
        assert "Traceback" not in self.output, self.output
        assert "\x1b" not in self.output, "terminal codes in a log"

    def family(self):
        return [psutil.Process(self.pid), *self.children(recursive=True)]

    def kill_family(self):
        with suppress(psutil.NoSuchProcess):
            for process in self.family():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.wait()


class Rig:
    """Starts processes in a folder, and ends whatever is left of them."""

    def __init__(self, folder, expected):
        self.folder, self.expected = folder, expected
        self.home = folder / "driver"
        self.home.mkdir()
        self.out = self.home / "results"
        self.sweep = self.out / "faults-default-1"
        self.study = Path(shutil.copy(STUDY, self.home))
        self.brake = folder / "brake"
        self.scheduler_file = folder / "scheduler.json"
        self.env = os.environ | {"BRAKE": str(self.brake), "DASK_TEMPORARY_DIRECTORY": str(folder)}
        self.processes = []

    def start(self, *command, env=None, cwd=None):
        log = self.folder / f"{len(self.processes)}.log"
        process = Process(command, log, env=self.env | (env or {}), cwd=cwd or self.folder)
        self.processes.append(process)
        return process

    def driver(self, *options, program=RATERLAB, env=None):
        run = ["run", self.study, "--no-report", "--no-publish", *options]
        return self.start(*program, *run, env=env, cwd=self.home)

    def slow_driver(self, *options, **how):
        """A driver that has stored some of its work, and has minutes of it left."""
        self.brake.touch()
        driver = self.driver("--task-seconds", 0.3, *options, **how)
        self.await_progress(driver)
        return driver

    def parts(self):
        return sorted(self.sweep.glob("parts/*.parquet"))

    def await_progress(self, driver):
        before = len(self.parts())
        until(lambda: len(self.parts()) > before or driver.poll() is not None, "a new part file")
        assert driver.poll() is None, driver.output

    def scheduler(self, *options, host="127.0.0.1", prefix=(), env=None):
        self.scheduler_file.unlink(missing_ok=True)
        command = [*prefix, sys.executable, "-m", "distributed.cli.dask_scheduler", *options]
        command += ["--host", host, "--port", 0, "--scheduler-file", self.scheduler_file]
        process = self.start(*command, *NO_DASHBOARD, env=env)
        process.says("Scheduler at")
        until(lambda: self.scheduler_file.exists() and self.scheduler_file.read_text(), "its file")
        self.address = json.loads(self.scheduler_file.read_text())["address"]
        return process

    def worker(self, name, *options, host="127.0.0.1", prefix=(), env=None):
        command = [*prefix, sys.executable, "-m", "distributed.cli.dask_worker", self.address]
        command += ["--name", name, "--host", host, "--nthreads", 1, "--no-nanny", *options]
        return self.start(*command, *NO_DASHBOARD, env=env)

    def finish(self, driver):
        """Let a driver run at full speed, and compare its results with an undisturbed run's."""
        self.brake.unlink(missing_ok=True)
        driver.ends_cleanly(0)
        pd.testing.assert_frame_equal(numbers(self.results()), self.expected, check_exact=True)

    def resume(self):
        self.brake.unlink(missing_ok=True)
        driver = self.driver("--workers", 0)
        self.finish(driver)
        return driver.output

    def results(self):
        return pd.read_parquet(self.sweep / "results.parquet")

    def close(self):
        for process in reversed(self.processes):
            if process.poll() is None:
                process.kill_family()


NO_DASHBOARD = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")

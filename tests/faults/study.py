"""A study that crawls while the file named by $BRAKE exists, so that a test can get at it."""

import ctypes
import os
import signal
import time
from pathlib import Path

import raterlab


def simulate(rng, n: int = 4):
    if Path(os.environ.get("BRAKE", "/no/brake")).exists():
        time.sleep(0.05)
    return rng.normal(size=n)


def mean(data, rng):
    return data.mean()


def noisy(data, rng):
    return data.mean() + rng.normal()


def score(data, estimate):
    return {"error": estimate**2}


STUDY = raterlab.Study(
    name="faults",
    simulate=simulate,
    methods={"mean": mean, "noisy": noisy},
    score=score,
    grid={"n": [2, 4]},
    replicates=2000,
)


def is_fatal(data):
    """True of one replicate among the first 40."""
    return len(data) == 4 and data[0] > 1.94


def crashes(data, rng):
    return ctypes.string_at(0) if is_fatal(data) else 0.0


def exits(data, rng):
    return os._exit(7) if is_fatal(data) else 0.0


def is_killed(data, rng):
    return os.kill(os.getpid(), signal.SIGKILL) if is_fatal(data) else 0.0


def hangs(data, rng):
    return time.sleep(600) if is_fatal(data) else 0.0


def freezes(data, rng):
    """Sleeps without releasing the GIL."""
    return ctypes.PyDLL(None).sleep(600) if is_fatal(data) else 0.0


def leaks(data, rng):
    hoard = []
    while is_fatal(data) and len(hoard) < 150:
        hoard.append(b"x" * 10_000_000)
        time.sleep(0.005)
    return 0.0


def raises(data, rng):
    return 0 / (not is_fatal(data))


def always_exits(data, rng):
    os._exit(7)


def always_hangs(data, rng):
    print("hanging")
    time.sleep(600)

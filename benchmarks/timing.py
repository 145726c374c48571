"""Time one of our functions beside its peers, in the same run.

A benchmark module has a ``cases()`` generator of `Case`, and ``python -m benchmarks NAME`` times
them. Build the inputs inside the generator, so that only one case's are held at a time.
"""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

SECONDS_PER_TIMING = 0.3

# A child's peak size starts from its parent's, so a tiny process stands between.
LAUNCHER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Case:
    """One job at one size. Cases with the same name show how time grows with `size`."""

    name: str
    size: int
    unit: str
    ours: Callable[[], object]
    peers: Mapping[str, Callable[[], object]] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    """What a child process and its own children used."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int


def python(*arguments: object) -> Usage:
    """Run a fresh Python to its end. A case that returns this reports that process's memory."""
    started = time.perf_counter()
    line = [sys.executable, "-I", "-S", "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    status, cpu, peak = subprocess.check_output(line).split()
    if int(status):
        raise RuntimeError(f"python {' '.join(map(str, arguments))} failed")
    return Usage(time.perf_counter() - started, float(cpu), int(peak) * 1024)


def command(*arguments: object) -> Usage:
    """Run the raterlab command."""
    return python("-m", "raterlab", *arguments)


def best_seconds(function: Callable[[], object]) -> float:
    """The fastest of as many calls as fit the allowance: at least two, unless one is very slow."""
    times: list[float] = []
    while sum(times[1:]) < SECONDS_PER_TIMING and sum(times) < 10:
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_bytes(function: Callable[[], object]) -> int:
    """A child process's peak size, or else the most that one call holds in Python and NumPy."""
    tracemalloc.start()
    try:
        result = function()
        traced = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return result.peak_bytes if isinstance(result, Usage) else traced

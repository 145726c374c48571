"""Keeps count of compilation, so that timings and time limits can leave it out."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class CompileClock:
    """The seconds this process has spent compiling or loading kernels, and whether it is now."""

    seconds = 0.0
    running = False


@contextmanager
def compiling() -> Iterator[None]:
    """Run the clock. Kernels compile their callees, so this nests."""
    started, before, outer = time.perf_counter(), CompileClock.seconds, CompileClock.running
    CompileClock.running = True
    try:
        yield
    finally:
        CompileClock.seconds = before + time.perf_counter() - started
        CompileClock.running = outer

"""A progress bar with time left on a terminal, and an occasional line anywhere else."""

import logging
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called with the calls done, the CPU seconds left and the number of workers.
Progress = Callable[[int, float, int], None]

log = logging.getLogger(__name__)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s" if seconds >= 9.5 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _outlook(cpu_seconds: float, workers: int) -> str:
    if not workers:
        return "waiting for workers"
    left = "starting" if math.isnan(cpu_seconds) else f"{duration(cpu_seconds / workers)} left"
    return f"{left}, {workers} worker{'s' * (workers > 1)}"


@contextmanager
def show_progress(name: str, total: int) -> Iterator[Progress]:
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        yield from _bar(name, total)
    else:
        yield _lines(name, total)


def _bar(name: str, total: int) -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[outlook]}"),
        console=Console(stderr=True),
        refresh_per_second=4,
        transient=True,
    ) as bar:
        row = bar.add_task(name, total=total, outlook="starting")
        yield lambda done, left, workers: bar.update(
            row, completed=done, outlook=_outlook(left, workers)
        )


def _lines(name: str, total: int) -> Progress:
    started = time.monotonic()
    due = 10.0

    def report(done: int, left: float, workers: int) -> None:
        nonlocal due
        elapsed = time.monotonic() - started
        if elapsed >= due:
            # Ever rarer, so that a night's log stays short.
            due = elapsed + min(300, max(10, elapsed / 4))
            log.info("%s: %d%%, %s", name, 100 * done // total, _outlook(left, workers))

    return report

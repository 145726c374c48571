"""The work that a sweep has left, cut into tasks by how long each cell has been seen to take."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from raterlab.harness.manifest import Manifest, arguments
from raterlab.harness.replicates import Span

TASK_SECONDS = 2.0
SHORTEST_TASK_SECONDS = 0.1
# On larger clusters tasks grow, up to this factor, so that the driver sees no more of them.
MANY_WORKERS, MOST_GROWTH = 200, 2.5


def work_left(manifest: Manifest, stored: pd.DataFrame) -> list[Span]:
    """The wanted (cell, method, replicate) keys that are not among the stored rows."""
    wanted = manifest.wanted()
    starts = (np.cumsum(wanted) - wanted.ravel()).reshape(wanted.shape)
    missing = np.ones(wanted.sum(), dtype=bool)
    cell, method, inside = locate(manifest, stored)
    missing[starts[cell[inside], method[inside]] + stored["replicate"].to_numpy()[inside]] = False
    spans = []
    for index, (key, values) in enumerate(manifest.cells.items()):
        todo = np.zeros((wanted[index].max(), len(manifest.methods)), dtype=bool)
        for column, (start, count) in enumerate(zip(starts[index], wanted[index], strict=True)):
            todo[:count, column] = missing[start : start + count]
        changes = np.flatnonzero((todo[1:] != todo[:-1]).any(axis=1)) + 1
        for start, stop in pairwise([0, *changes.tolist(), len(todo)]):
            if methods := tuple(manifest.methods[i] for i in np.flatnonzero(todo[start])):
                spans.append(Span(key, arguments(values), methods, start, stop))
    return spans


def locate(manifest: Manifest, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's cell and method as positions in the manifest, and whether the sweep wants it."""
    cell = rows["cell"].cat.set_categories(list(manifest.cells)).cat.codes.to_numpy()
    method = rows["method"].cat.set_categories(manifest.methods).cat.codes.to_numpy()
    inside = rows["replicate"].to_numpy() < manifest.wanted()[cell, method]
    return cell, method, inside & (cell >= 0) & (method >= 0)


class Backlog:
    """Spans waiting to run. A first replicate of every cell goes early, to learn its cost."""

    def __init__(self, spans: list[Span], *, task_seconds: float = TASK_SECONDS) -> None:
        self.task_seconds = task_seconds
        self.total_calls = sum(span.calls for span in spans)
        self._position = {key: i for i, key in enumerate(dict.fromkeys(s.key for s in spans))}
        self._calls_left, self._calls_timed, self._seconds = np.zeros((3, len(self._position)))
        self._all_timed = self._all_seconds = 0.0
        self.count(spans, +1)
        # Shuffled, so that the first cells timed are a fair sample of the rest.
        spans = [spans[i] for i in np.random.default_rng(0).permutation(len(spans))]
        firsts = [span._replace(stop=span.start + 1) for span in spans]
        rests = [span._replace(start=span.start + 1) for span in spans]
        self._waiting = deque(span for span in firsts + rests if span.calls)

    def __bool__(self) -> bool:
        return bool(self._waiting)

    @property
    def calls_left(self) -> int:
        return int(self._calls_left.sum())

    @property
    def calls_done(self) -> int:
        return self.total_calls - self.calls_left

    def count(self, spans: Iterable[Span], sign: int) -> None:
        """Add these spans to the work that is left, or with -1 take them off."""
        for span in spans:
            self._calls_left[self._position[span.key]] += sign * span.calls

    def record(self, key: str, calls: int, seconds: float) -> None:
        self._calls_timed[self._position[key]] += calls
        self._seconds[self._position[key]] += seconds
        self._all_timed += calls
        self._all_seconds += seconds

    def put_back(self, spans: list[Span]) -> None:
        self._waiting.extendleft(reversed(spans))

    def seconds_left(self) -> float:
        """The CPU time still needed; NaN until something has been timed."""
        timed = self._calls_timed > 0
        if not timed.any():
            return math.nan
        costs = self._seconds[timed] / self._calls_timed[timed]
        left = self._calls_left
        return float(costs @ left[timed] + costs.mean() * left[~timed].sum())

    def target_seconds(self, slots: int) -> float:
        """Tasks shrink towards the end, so that all workers finish together."""
        share = self.seconds_left() / (4 * max(slots, 1))
        longest = self.task_seconds * min(max(1, slots / MANY_WORKERS), MOST_GROWTH)
        return min(longest, max(SHORTEST_TASK_SECONDS, slots / MANY_WORKERS, share))

    def is_plentiful(self, slots: int) -> bool:
        """Whether a task may wait behind the longest call without making the sweep end later."""
        longest = np.max(self._seconds / np.maximum(self._calls_timed, 1), initial=0)
        return self.seconds_left() > 8 * slots * float(longest)

    def take(self, seconds: float) -> list[Span]:
        """The next task: about `seconds` of work, and at least one replicate."""
        taken: list[Span] = []
        while self._waiting and (not taken or seconds > 0):
            span = self._waiting.popleft()
            each = self._cost(span.key) * len(span.methods)
            stop = min(span.stop, span.start + max(1, math.ceil(seconds / each)))
            if stop < span.stop:
                self._waiting.appendleft(span._replace(start=stop))
            taken.append(span._replace(stop=stop))
            seconds -= each * (stop - span.start)
        return taken

    def _cost(self, key: str) -> float:
        index = self._position[key]
        if self._calls_timed[index]:
            return max(self._seconds[index] / self._calls_timed[index], 1e-7)
        return max(self._all_seconds / self._all_timed, 1e-7) if self._all_timed else math.inf


def split(spans: list[Span], parts: int) -> Iterator[list[Span]]:
    """Cut a task into about `parts` smaller ones: by span, else by replicate, else by method."""
    first = spans[0]
    if len(spans) > 1:
        size = math.ceil(len(spans) / parts)
        yield from (spans[i : i + size] for i in range(0, len(spans), size))
    elif first.stop - first.start > 1:
        size = math.ceil((first.stop - first.start) / parts)
        for start in range(first.start, first.stop, size):
            yield [first._replace(start=start, stop=min(start + size, first.stop))]
    else:
        yield from ([first._replace(methods=(method,))] for method in first.methods)

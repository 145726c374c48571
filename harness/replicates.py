"""What a worker does: simulate, estimate and score, keeping every failure as a row."""

import copy
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from raterlab.algorithms.compiling import CompileClock
from raterlab.harness.errors import SweepStoppedError, is_disk_full
from raterlab.harness.fingerprint import Fingerprint
from raterlab.harness.rows import SCHEMA, Call, Rows
from raterlab.harness.seeds import Stream
from raterlab.harness.study import Cell


@dataclass(frozen=True)
class Job:
    """All that a worker needs for a sweep. `own_methods` are the user's, and get copies of data."""

    seed: int
    simulate: Callable[..., Any]
    methods: Mapping[str, Callable[..., Any]]
    score: Callable[..., Any]
    extra_arguments: Mapping[str, Any]
    own_methods: frozenset[str]


class Span(NamedTuple):
    """These methods on replicates `start` to `stop` - 1 of one cell."""

    key: str
    cell: Cell
    methods: tuple[str, ...]
    start: int
    stop: int

    @property
    def calls(self) -> int:
        return len(self.methods) * (self.stop - self.start)


class Task(NamedTuple):
    """Spans to run. After `seconds` the rest is handed back; no call may outlast `time_limit`."""

    spans: list[Span]
    seconds: float
    time_limit: float


@dataclass(frozen=True)
class Outcome:
    """A task's rows, the calls done and seconds spent per cell, and what it did not get to.

    `stuck` means that a call hung, and still runs in the process that took the task.
    """

    rows: pa.Table = field(default_factory=SCHEMA.empty_table)
    spent: list[tuple[str, int, float]] = field(default_factory=list)
    left: list[Span] = field(default_factory=list)
    stuck: bool = False


def work_clock() -> float:
    """Seconds, not counting those spent compiling."""
    return perf_counter() - CompileClock.seconds


def data_stream(job: Job, key: str) -> Stream:
    return Stream(job.seed, key, "data")


def method_stream(job: Job, key: str, method: str) -> Stream:
    return Stream(job.seed, key, f"method {method}")


def estimate_and_score(
    job: Job, method: str, data: Any, rng: np.random.Generator
) -> tuple[Mapping[str, Any], float]:
    """One method's scores on one replicate, and the seconds that the method took."""
    # Sorting in place, say, would otherwise change what later methods and the score see.
    given = copy.deepcopy(data) if method in job.own_methods else data
    started = work_clock()
    estimate = job.methods[method](given, rng)
    seconds = work_clock() - started
    if _has_nan(estimate):
        raise ValueError(f"Method {method!r} returned NaN.")
    scores = job.score(data, estimate)
    if not isinstance(scores, dict | Mapping):
        raise TypeError(f"score must return a dict of metrics, not {type(scores).__name__}.")
    return scores, seconds


def _has_nan(estimate: Any) -> bool:
    if isinstance(estimate, float):
        return estimate != estimate
    if isinstance(estimate, list):
        return any(map(_has_nan, estimate))
    floats = getattr(getattr(estimate, "dtype", None), "kind", "") == "f"
    return floats and bool(np.isnan(np.asarray(estimate)).any())


def run_task(job: Job, task: Task, *, on_pulse: Callable[[], None] = lambda: None) -> Outcome:
    """Run a task in a thread of its own, which can be abandoned if a call hangs."""
    run = _Run(job, task)
    thread = threading.Thread(target=run.work, daemon=True, name="raterlab task")
    thread.start()
    tick = min(1.0, task.time_limit / 4)
    # Counted in ticks, since the clock also runs while this process is suspended.
    call, waited = run.now, 0.0
    try:
        while thread.is_alive():
            thread.join(tick)
            on_pulse()
            waited = waited + tick * (not CompileClock.running) if run.now is call else 0.0
            call = run.now
            if thread.is_alive() and waited >= task.time_limit:
                return run.abandon(thread)
    finally:
        run.cancelled = True
    if run.crash:
        raise run.crash
    return Outcome(run.rows.table(), run.spent, run.left)


class _Run:
    """One task in progress. `left` always holds the spans not yet finished."""

    def __init__(self, job: Job, task: Task) -> None:
        self.job, self.task = job, task
        self.rows = Rows()
        self.spent: list[tuple[str, int, float]] = []
        self.left = list(task.spans)
        self.cancelled = False
        self.crash: BaseException | None = None
        # The span, replicate and method in hand (-1 while simulating).
        self.now = (self.left[0], self.left[0].start, -1)
        self._recording = threading.Lock()

    def work(self) -> None:
        deadline = work_clock() + self.task.seconds
        try:
            while self.left and not self.cancelled:
                self._run_span(deadline)
                if work_clock() > deadline:
                    break
        except BaseException as error:  # A fault of the harness, raised again by the caller.
            self.crash = error

    def _run_span(self, deadline: float) -> None:
        span, started = self.left[0], work_clock()
        streams = [method_stream(self.job, span.key, method) for method in span.methods]
        source = data_stream(self.job, span.key)
        for replicate in range(span.start, span.stop):
            self._run_replicate(span, replicate, source, streams)
            if self.cancelled or work_clock() > deadline:
                break
        with self._recording:
            if not self.cancelled:
                done = span._replace(stop=replicate + 1)
                self.spent.append((span.key, done.calls, work_clock() - started))
                self.left[:1] = [span._replace(start=done.stop)] if done.stop < span.stop else []

    def _run_replicate(
        self, span: Span, replicate: int, source: Stream, streams: list[Stream]
    ) -> None:
        job = self.job
        self.now = span, replicate, -1
        try:
            data = job.simulate(source.generator(replicate), **span.cell, **job.extra_arguments)
        except (Exception, SystemExit) as error:
            for method in span.methods:
                self._fail(Call(span.key, method, replicate), error, "In simulate: ")
            return
        # One replicate per cell is enough to tell whether two sweeps saw the same data.
        digest = Fingerprint(data, rough=True).digest if replicate == 0 else None
        for index, method in enumerate(span.methods):
            if self.cancelled:
                return
            self.now = span, replicate, index
            call = Call(span.key, method, replicate)
            try:
                rng = streams[index].generator(replicate)
                scores, seconds = estimate_and_score(job, method, data, rng)
                with self._recording:
                    self.rows.add_scores(call, scores, seconds=seconds, data=digest)
            except (Exception, SystemExit) as error:
                self._fail(call, error)

    def _fail(self, call: Call, error: BaseException, stage: str = "") -> None:
        if is_disk_full(error):  # No fault of the method's, so it must not be stored as one.
            raise SweepStoppedError(f"Method {call.method!r} met a full disk: {error}.")
        reason = f"{stage}{type(error).__name__}: {error}"
        with self._recording:
            self.rows.add_failure(call, reason[:500], "".join(traceback.format_exception(error)))

    def abandon(self, thread: threading.Thread) -> Outcome:
        """Record the hung call with where it is stuck, and hand back everything after it."""
        with self._recording:
            self.cancelled = True
            span, replicate, index = self.now
            stack = "".join(traceback.format_stack(sys._current_frames().get(thread.ident or 0)))
            hung = span.methods if index < 0 else span.methods[index : index + 1]
            reason = f"Stopped at the time limit of {self.task.time_limit:g} s."
            for method in hung:
                self.rows.add_failure(Call(span.key, method, replicate), reason, stack)
            later = span.methods[span.methods.index(hung[-1]) + 1 :]
            rest = [Span(span.key, span.cell, later, replicate, replicate + 1)]
            rest.append(span._replace(start=replicate + 1))
            left = [span for span in rest + self.left[1:] if span.calls]
            return Outcome(self.rows.table(), list(self.spent), left, stuck=True)

"""The driver's loop: keep the workers fed, store what comes back, and hunt down fatal calls."""

import logging
import time
from collections import Counter, deque
from dataclasses import dataclass

from raterlab.algorithms.errors import InputError
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.pool import Pool
from raterlab.harness.progress import Progress, duration
from raterlab.harness.replicates import Outcome, Span, Task
from raterlab.harness.rows import Call, Rows
from raterlab.harness.store import PartWriter
from raterlab.harness.tasks import TASK_SECONDS, Backlog, split

TASKS_PER_SLOT = 2
POLL_SECONDS = 0.25
SPLIT_PARTS = 8
DEATHS_TO_CONVICT = 2
MAX_FATAL_CALLS = 25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """In seconds: a task's size, the longest that one call may take, and the wait for workers."""

    task_seconds: float = TASK_SECONDS
    time_limit: float = 3600
    wait: float = 1800

    def __post_init__(self) -> None:
        if not (0 < self.time_limit < 1e9 and self.wait > 0 and self.task_seconds >= 0):
            raise InputError("--time-limit and --wait take a positive number of seconds.")


class Dispatcher:
    """Runs one backlog on one pool."""

    def __init__(
        self, backlog: Backlog, pool: Pool, writer: PartWriter, progress: Progress, limits: Limits
    ) -> None:
        self._backlog, self._pool, self._writer = backlog, pool, writer
        self._progress, self._limits = progress, limits
        self._in_flight = 0
        self._slots = 0
        self._slots_checked = -POLL_SECONDS
        self._idle_since: float | None = None
        # Pieces of tasks whose worker died, and single calls that must now run on their own.
        self._pieces: deque[list[Span]] = deque()
        self._suspects: deque[Span] = deque()
        self._on_trial: Task | None = None
        self._deaths: Counter[Call] = Counter()
        self._fatal_calls = 0

    def run(self) -> None:
        try:
            while self._backlog or self._pieces or self._suspects or self._in_flight:
                self._check_workers()
                self._feed()
                for task, outcome in self._pool.collect(POLL_SECONDS):
                    self._in_flight -= 1
                    self._settle(task, outcome)
                self._writer.flush_if_due()
                self._progress(self._backlog.calls_done, self._backlog.seconds_left(), self._slots)
        finally:
            self._writer.flush()

    def _check_workers(self) -> None:
        now = time.monotonic()
        if now - self._slots_checked < POLL_SECONDS:
            return
        self._slots, self._slots_checked = self._pool.slots(), now
        if self._slots:
            self._idle_since = None
        elif self._idle_since is None:
            self._idle_since = now
            log.info("No workers. Waiting up to %s for one.", duration(self._limits.wait))
        elif now - self._idle_since > self._limits.wait:
            raise SweepStoppedError(f"No worker came for {duration(self._limits.wait)}.")

    def _feed(self) -> None:
        if self._suspects or self._on_trial:
            # With nothing else running, a death cannot be another task's doing.
            if not self._in_flight:
                self._on_trial = self._submit([self._suspects.popleft()])
            return
        seconds = self._backlog.target_seconds(self._slots)
        while self._in_flight < TASKS_PER_SLOT * max(self._slots, 1):
            spans = self._pieces.popleft() if self._pieces else self._backlog.take(seconds)
            if not spans:
                return
            self._submit(spans, seconds)

    def _submit(self, spans: list[Span], seconds: float = 0) -> Task:
        # Twice the estimate, so that only a task that was badly sized hands work back.
        task = Task(spans, 2 * seconds, self._limits.time_limit)
        self._pool.submit(task)
        self._in_flight += 1
        return task

    def _settle(self, task: Task, outcome: Outcome | None) -> None:
        on_trial, self._on_trial = task is self._on_trial, None
        if outcome is not None:
            self._writer.add(outcome.rows)
            self._backlog.count(task.spans, -1)
            self._backlog.count(outcome.left, +1)
            self._backlog.put_back(outcome.left)
            for timing in outcome.spent:
                self._backlog.record(*timing)
            if outcome.stuck:
                self._count_fatal_call()
        elif sum(span.calls for span in task.spans) > 1:
            self._pieces.extend(split(task.spans, SPLIT_PARTS))
        else:
            self._accuse(task.spans[0], alone=on_trial)

    def _accuse(self, span: Span, *, alone: bool) -> None:
        call = Call(span.key, span.methods[0], span.start)
        self._deaths[call] += alone
        if self._deaths[call] < DEATHS_TO_CONVICT:
            self._suspects.append(span)
            return
        rows = Rows()
        rows.add_failure(call, "Killed its worker: it crashed, ran out of memory or froze.")
        self._writer.add(rows.table())
        self._backlog.count([span], -1)
        self._count_fatal_call()

    def _count_fatal_call(self) -> None:
        self._fatal_calls += 1
        if self._fatal_calls >= MAX_FATAL_CALLS:
            raise SweepStoppedError(
                f"{MAX_FATAL_CALLS} calls have hung or killed their workers; `raterlab status`"
                " names them."
            )

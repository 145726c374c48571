"""The driver's loop: keep the workers fed, store what comes back, and hunt down fatal calls."""

import logging
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from raterlab.algorithms.errors import InputError
from raterlab.harness.compute.messages import Death
from raterlab.harness.compute.pool import Pool
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.progress import Progress, duration
from raterlab.harness.replicates import Outcome, Span, Task
from raterlab.harness.rows import Call, Rows
from raterlab.harness.store import PartWriter
from raterlab.harness.tasks import TASK_SECONDS, Backlog, split

POLL_SECONDS = 0.25
SPLIT_PARTS = 8
MAX_FATAL_CALLS = 25
QUIET_WAIT_SECONDS = 1.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    """In seconds: a task's size, the longest that one call may take, and the wait for workers."""

    task_seconds: float = TASK_SECONDS
    time_limit: float = 3600
    wait: float = 1800

    def __post_init__(self) -> None:
        for name, seconds in (("--time-limit", self.time_limit), ("--wait", self.wait)):
            if not seconds > 0:
                raise InputError(f"{name} takes a positive number of seconds, not {seconds}.")
        if not 0 <= self.task_seconds <= 3600:
            raise InputError(f"--task-seconds must be from 0 to 3600, not {self.task_seconds}.")


class Dispatcher:
    """Runs one backlog on one pool."""

    def __init__(
        self, backlog: Backlog, pool: Pool, writer: PartWriter, progress: Progress, limits: Limits
    ) -> None:
        self._backlog, self._pool, self._writer = backlog, pool, writer
        self._progress, self._limits = progress, limits
        self._in_flight = 0
        self._waited, self._checked, self._said = 0.0, time.monotonic(), False
        # Pieces of tasks whose process died, which stay apart from all other work.
        self._pieces: deque[list[Span]] = deque()
        self._blame: defaultdict[Call, float] = defaultdict(float)
        self._fatal_calls = 0

    def run(self) -> None:
        try:
            while self._backlog or self._pieces or self._in_flight:
                self._step()
            self._pool.expect(0)
        except KeyboardInterrupt:
            self._writer.flush()
            log.warning("Interrupted. Finished work is kept; run it again to resume.")
            raise
        finally:
            self._writer.flush()

    def _step(self) -> None:
        slots = self._pool.slots()
        self._mind_the_wait(slots)
        self._feed(slots)
        for task, outcome in self._pool.collect(POLL_SECONDS):
            self._in_flight -= 1
            if isinstance(outcome, Death):
                self._investigate(task.spans, outcome)
            else:
                self._keep(task, outcome)
        self._writer.flush_if_due()
        left = self._backlog.seconds_left()
        self._pool.expect(left)
        self._progress(self._backlog.calls_done, left, slots)
        if self._fatal_calls >= MAX_FATAL_CALLS and self._backlog.calls_left:
            raise SweepStoppedError(
                f"{self._fatal_calls} calls have hung or killed their workers; `raterlab status`"
                " names them."
            )

    def _mind_the_wait(self, slots: int) -> None:
        before, self._checked = self._checked, time.monotonic()
        absence = "" if slots else self._pool.absence()
        if not absence:
            self._waited, self._said = 0.0, False
            return
        # Time for which the driver itself was suspended does not count.
        self._waited += min(self._checked - before, 4 * POLL_SECONDS)
        patience = duration(self._limits.wait)
        if not self._said and self._waited > min(QUIET_WAIT_SECONDS, self._limits.wait):
            self._said = True
            log.warning("%s. Waiting up to %s.", absence, patience)
        if self._waited > self._limits.wait:
            raise SweepStoppedError(f"{absence}. Gave up after waiting {patience}.")

    def _feed(self, slots: int) -> None:
        seconds = self._backlog.target_seconds(slots)
        # A second task in line spares each worker the round trip to the driver.
        room = slots * (2 if self._backlog.is_plentiful(slots) else 1)
        while self._in_flight < room:
            spans = self._pieces.popleft() if self._pieces else self._backlog.take(seconds)
            if not spans:
                return
            # Twice the estimate, so that only a task that was badly sized hands work back.
            self._pool.submit(Task(spans, 2 * seconds, self._limits.time_limit))
            self._in_flight += 1

    def _keep(self, task: Task, outcome: Outcome) -> None:
        self._writer.add(outcome.rows)
        self._backlog.count(task.spans, -1)
        self._backlog.count(outcome.left, +1)
        self._backlog.put_back(outcome.left)
        for timing in outcome.spent:
            self._backlog.record(*timing)
        self._fatal_calls += outcome.stuck

    def _investigate(self, spans: list[Span], death: Death) -> None:
        """Split a task until a single call has died often enough to be the cause."""
        if sum(span.calls for span in spans) > 1:
            self._pieces.extendleft(split(spans, SPLIT_PARTS))
            return
        call = Call(spans[0].key, spans[0].methods[0], spans[0].start)
        self._blame[call] += death.blame
        if self._blame[call] < 1:
            self._pieces.appendleft(spans)
            return
        log.warning("Method %r, replicate %d: %s", call.method, call.replicate, death.reason)
        rows = Rows()
        rows.add_failure(call, death.reason)
        self._writer.add(rows.table())
        self._backlog.count(spans, -1)
        self._fatal_calls += 1

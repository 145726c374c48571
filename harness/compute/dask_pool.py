"""One job's tasks on a Dask client.

All talk with the scheduler happens on the client's event loop. The driver's thread only waits on
a queue, so it stays able to store results, give up or be interrupted whatever the cluster does.
"""

import asyncio
import logging
import pickle
import queue
import time
import uuid
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from raterlab.algorithms.errors import InputError
from raterlab.harness.compute import worker
from raterlab.harness.compute.messages import Broken, Death, Parcel, Refusal
from raterlab.harness.compute.sandbox import POSSIBLE
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.replicates import Outcome, Task

ROLL_CALL_SECONDS = 0.25
SILENT_SCHEDULER_SECONDS = 10
ALL_REFUSED_SECONDS = 5
PARCEL_BYTES_IN_FLIGHT = 200e6

LOST = Death("Killed its worker: the worker was lost each time that it ran this.", POSSIBLE)

log = logging.getLogger(__name__)


@dataclass
class _Member:
    """A worker, from when the scheduler first lists it."""

    address: str
    name: str
    threads: int
    memory: float
    ready: bool = False
    refusal: str = ""
    requests: set[asyncio.Future] = field(default_factory=set)
    load: int = 0


class DaskPool:
    """A worker gets tasks once it holds the job and has proved to be like the driver."""

    def __init__(
        self,
        client: Any,
        driver: str,
        parcel: Parcel,
        *,
        memory: float,
        on_demand: Callable[[float], None],
    ) -> None:
        """`memory` is for workers with no limit of their own. `on_demand` hears `expect`."""
        self._client, self._driver, self._parcel = client, driver, parcel
        self._memory, self.expect = memory, on_demand
        self._members: dict[str, _Member] = {}
        self._slots = 0
        self._ever_ready = False
        self._heard = self._hopeful = time.monotonic()
        self._ended: queue.SimpleQueue[tuple[Task, Outcome | Death] | Exception | None]
        self._ended = queue.SimpleQueue()
        self._deliveries = asyncio.Semaphore(1 + int(PARCEL_BYTES_IN_FLIGHT / len(parcel.packed)))
        self._running: set[asyncio.Task] = set()
        self._loop = client.loop.asyncio_loop
        self._spawn(self._watch())

    def slots(self) -> int:
        if self._client.status == "closed":
            raise SweepStoppedError("The Dask scheduler is gone.")
        return self._slots if self._is_answering() else 0

    def absence(self) -> str:
        if not self._is_answering():
            return "The Dask scheduler is not answering"
        starting = any(not member.refusal for member in list(self._members.values()))
        return "" if starting and not self._ever_ready else "There are no workers"

    def _is_answering(self) -> bool:
        return time.monotonic() - self._heard < SILENT_SCHEDULER_SECONDS

    def submit(self, task: Task) -> None:
        self._spawn(self._run(task))

    def collect(self, timeout: float) -> list[tuple[Task, Outcome | Death]]:
        ended = []
        with suppress(queue.Empty):
            ended.append(self._ended.get(timeout=timeout))
            while not isinstance(ended[-1], Exception):
                ended.append(self._ended.get_nowait())
        if ended and isinstance(ended[-1], Exception):
            if len(ended) == 1:
                raise ended[-1]
            self._ended.put(ended[-1])  # After the finished work has been stored.
        return [entry for entry in ended if isinstance(entry, tuple)]

    def close(self) -> None:
        self._loop.call_soon_threadsafe(lambda: [running.cancel() for running in self._running])

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        def start() -> None:
            running = self._loop.create_task(coroutine)
            self._running.add(running)
            running.add_done_callback(self._finished)

        self._loop.call_soon_threadsafe(start)

    def _finished(self, running: asyncio.Task) -> None:
        self._running.discard(running)
        if not running.cancelled() and isinstance(error := running.exception(), Exception):
            if not isinstance(error, InputError | SweepStoppedError):
                error = SweepStoppedError(f"The cluster could not run a task: {error!r}.")
            self._ended.put(error)

    async def _watch(self) -> None:
        knock = None
        while self._client.status != "closed":
            if self._client.status == "running":
                with suppress(OSError):  # The client reconnects, or closes.
                    await self._roll_call()
                    if not self._members and knock is None:
                        # A cluster that adapts to its scheduler's load starts no worker unasked.
                        knock = self._client.submit(int, pure=False)
            await asyncio.sleep(ROLL_CALL_SECONDS * (1 + len(self._members) / 200))

    async def _roll_call(self) -> None:
        present = await self._client.scheduler.ncores()
        self._heard = time.monotonic()
        for address in self._members.keys() - present.keys():
            self._drop(self._members[address])
        if present.keys() - self._members.keys():
            described = (await self._client.scheduler.identity(n_workers=-1))["workers"]
            for address in described.keys() - self._members.keys():
                facts = described[address]
                memory = 0.9 * (facts["memory_limit"] / facts["nthreads"] or self._memory)
                member = _Member(address, str(facts["name"]), facts["nthreads"], memory)
                self._members[address] = member
                self._spawn(self._greet(member))
        refusals = [member.refusal for member in self._members.values()]
        if self._ever_ready or not (refusals and all(refusals)):
            self._hopeful = self._heard
        elif self._heard - self._hopeful > ALL_REFUSED_SECONDS:
            raise InputError(
                "Every worker was refused. Give them the driver's raterlab and library versions."
            )

    def _drop(self, member: _Member) -> None:
        """Forget a worker. If it is in fact still there, the next roll call greets it afresh."""
        if self._members.get(member.address) is member:
            del self._members[member.address]
        self._set_ready(member, False)
        for request in member.requests:
            request.cancel()

    def _set_ready(self, member: _Member, ready: bool) -> None:
        self._slots += member.threads * (ready - member.ready)
        member.ready = ready
        self._ever_ready |= ready
        self._ended.put(None)  # Wakes the driver.

    async def _greet(self, member: _Member) -> None:
        async with self._deliveries:
            try:
                answer = await self._ask(
                    member, worker.receive, self._driver, self._parcel, member.memory
                )
            except (ImportError, AttributeError, TypeError) as error:
                answer = Refusal(f"raterlab is missing there, or is another release ({error})")
        if answer is True and self._members.get(member.address) is member:
            self._set_ready(member, True)
        elif isinstance(answer, Refusal):
            self._refuse(member, answer.reason)
        elif isinstance(answer, Broken):
            self._refuse(member, answer.reason.strip().splitlines()[-1].rstrip("."))

    def _refuse(self, member: _Member, reason: str) -> None:
        if not member.refusal:
            member.refusal = reason
            log.warning("Refused worker %s at %s: %s.", member.name, member.address, reason)
        self._set_ready(member, False)

    async def _run(self, task: Task) -> None:
        ready = (member for member in self._members.values() if member.ready)
        answer = None
        if member := min(ready, key=lambda member: member.load / member.threads, default=None):
            member.load += 1
            payload = self._driver, self._parcel.key, pickle.dumps(task), task.time_limit
            answer = await self._ask(member, worker.work, *payload)
            member.load -= 1
            if answer is None:
                self._drop(member)
            elif isinstance(answer, Refusal):  # Its code was changed under it.
                self._refuse(member, answer.reason)
            elif isinstance(answer, Broken):
                raise SweepStoppedError(f"On worker {member.name}: {answer.reason}")
        if not isinstance(answer, Outcome | Death):
            answer = Outcome(left=task.spans)
        self._ended.put((task, answer))

    async def _ask(self, member: _Member, function: Callable[..., bytes], *arguments: Any) -> Any:
        """Call a function of `worker` there. The answer is `LOST` if the worker goes first."""
        if self._members.get(member.address) is not member or self._client.status != "running":
            self._drop(member)
            return None
        future = self._client.submit(
            pickle.loads,
            worker.errand(function, *arguments),
            key=f"raterlab-{uuid.uuid4().hex}",
            workers=[member.address],
        )
        request = asyncio.ensure_future(future)
        member.requests.add(request)
        try:
            await asyncio.wait([request])
            if not request.cancelled() and not _is_loss(request.exception()):
                return pickle.loads(request.result())
            self._drop(member)
            return LOST
        finally:
            member.requests.discard(request)
            request.cancel()
            future.release()


def _is_loss(error: BaseException | None) -> bool:
    """Whether Dask is saying that the worker or a connection went away."""
    names = {kind.__name__ for kind in type(error).__mro__}
    return bool(names & {"KilledWorker", "CancelledError", "CommClosedError"})

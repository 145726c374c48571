"""What a Dask worker does for a driver: keep its job, and run its tasks in sandboxes."""

import pickle
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from raterlab.harness.compute.messages import Parcel
from raterlab.harness.compute.sandbox import Sandbox

# A driver that was killed never says goodbye.
ABANDONED_SECONDS = 600


@dataclass
class _Guest:
    """One driver's things in this process."""

    parcel: Parcel | None = None
    memory: float = 0
    sandboxes: list[Sandbox] = field(default_factory=list)
    idle: list[Sandbox] = field(default_factory=list)
    last_seen: float = field(default_factory=time.monotonic)
    gone: threading.Event = field(default_factory=threading.Event)

    def add_sandbox(self) -> None:
        self.sandboxes.append(Sandbox())
        self.idle.append(self.sandboxes[-1])


_guests: dict[str, _Guest] = {}
_turn = threading.RLock()


def admit(driver: str, sandboxes: int = 0) -> _Guest:
    """Make room for a driver, with sandboxes that start ahead of its first task."""
    with _turn:
        if driver not in _guests:
            _guests[driver] = _Guest()
            threading.Thread(target=_outwait, args=(driver, _guests[driver]), daemon=True).start()
        guest = _guests[driver]
        for _ in range(sandboxes):
            guest.add_sandbox()
        return guest


def receive(driver: str, parcel: Parcel, memory: float) -> bytes:
    """Keep a job, and answer as `Sandbox.load` does."""
    guest = admit(driver)
    guest.parcel, guest.memory = parcel, memory
    with _sandbox(guest) as sandbox:
        return pickle.dumps(sandbox.load(parcel, memory))


def work(driver: str, key: str, task: bytes, time_limit: float) -> bytes:
    """Answer as `Sandbox.run` does, or with None if this worker no longer has the job."""
    guest = _guests.get(driver)
    if not (guest and guest.parcel and guest.parcel.key == key):
        return pickle.dumps(None)
    with _sandbox(guest) as sandbox:
        answer = sandbox.run(guest.parcel, task, time_limit, guest.memory)
    return answer if isinstance(answer, bytes) else pickle.dumps(answer)


def dismiss(driver: str) -> None:
    """End a driver's processes, whatever they are doing."""
    with _turn:
        if guest := _guests.pop(driver, None):
            guest.gone.set()
            for sandbox in guest.sandboxes:
                sandbox.close()


@contextmanager
def _sandbox(guest: _Guest) -> Iterator[Sandbox]:
    with _turn:
        if guest.gone.is_set():
            raise RuntimeError("The sweep has ended.")
        if not guest.idle:
            guest.add_sandbox()
        sandbox = guest.idle.pop()
    try:
        yield sandbox
    finally:
        guest.last_seen = time.monotonic()
        guest.idle.append(sandbox)


def _outwait(driver: str, guest: _Guest) -> None:
    while not guest.gone.wait(ABANDONED_SECONDS / 10):
        unused = len(guest.idle) == len(guest.sandboxes)
        if unused and time.monotonic() - guest.last_seen > ABANDONED_SECONDS:
            dismiss(driver)


def errand(function: Callable[..., Any], *arguments: Any) -> bytes:
    """Bytes that make this call when they are unpickled.

    Dask is only ever asked to run `pickle.loads`. So a scheduler needs no raterlab, and a worker
    without it answers with an error where it would otherwise drop its connection.
    """
    return pickle.dumps(_Call(function, arguments))


@dataclass
class _Call:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments

"""What the driver, the workers and their child processes say to one another, besides tasks."""

import pickle
import queue
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO


@dataclass(frozen=True)
class Parcel:
    """A packed job, and the code and versions that a machine must have to run it."""

    key: str
    packed: bytes
    libraries: frozenset[str]
    requirements: dict[str, str]


@dataclass(frozen=True)
class Death:
    """A task's process ended. A call is held to be the cause once its `blame` adds up to 1."""

    reason: str
    blame: float


@dataclass(frozen=True)
class Refusal:
    """How a worker differs from the driver."""

    reason: str


@dataclass(frozen=True)
class Broken:
    """An error outside any method, which another try would not mend."""

    reason: str


@dataclass(frozen=True)
class Note:
    """A sign of life from a child process, with a line for the log if it has one."""

    level: int = 0
    text: str = ""


def send(pipe: BinaryIO, message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def read_messages(pipe: BinaryIO, into: queue.SimpleQueue) -> None:
    """Pass on each message until the pipe ends, and then None."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), pipe:
        while True:
            into.put(pickle.load(pipe))
    into.put(None)

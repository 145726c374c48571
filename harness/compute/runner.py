"""The child process in which a study's code runs. `sandbox` is the other end of its pipes."""

import faulthandler
import logging
import os
import pickle
import queue
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, BinaryIO

import pyarrow as pa

from raterlab.harness.compute.messages import Broken, Note, Parcel, Refusal, read_messages, send
from raterlab.harness.compute.shipment import requirements
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.own_code import unpack
from raterlab.harness.replicates import Job, Task, run_task


def serve() -> None:
    """Answer parcels and tasks until the parent closes the pipe, or dies."""
    # The pipes move out of the way of methods that print or read.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    orders: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox, orders), daemon=True).start()
    tell = partial(_tell, outbox, threading.Lock())
    log = logging.getLogger("raterlab")
    log.addHandler(_Forwarder(tell))
    log.setLevel(logging.INFO)
    log.propagate = False
    pa.array([])  # Arrow imports pandas when first used, which must not count towards a task.
    job = None
    answer: object
    while True:
        order = orders.get()
        try:
            if isinstance(order, Parcel):
                job, answer = _open(order)
            else:
                assert job is not None
                answer = _run(job, pickle.loads(order), tell)
        except SweepStoppedError as error:
            answer = Broken(str(error))
        except BaseException as error:  # The driver reports it.
            answer = Broken("".join(traceback.format_exception(error)))
        tell(answer)


def _run(job: Job, task: Task, tell: Callable[[object], None]) -> tuple[bytes, bool]:
    def pulse() -> None:
        tell(Note())
        # A call that hangs while holding the GIL would outlive a killed parent. This timer is in C.
        faulthandler.dump_traceback_later(min(task.time_limit + 60, 1e8), exit=True)

    try:
        pulse()
        outcome = run_task(job, task, on_pulse=pulse)
    finally:
        faulthandler.cancel_dump_traceback_later()
    return pickle.dumps(outcome), outcome.stuck


def _listen(inbox: BinaryIO, orders: queue.SimpleQueue) -> None:
    read_messages(inbox, orders)
    os._exit(0)


def _tell(outbox: BinaryIO, turn: Any, message: object) -> None:
    with turn:
        try:
            send(outbox, message)
        except OSError:
            os._exit(0)


def _open(parcel: Parcel) -> tuple[Job | None, Any]:
    """The job and an answer of True, unless this machine would compute other numbers."""
    here = requirements(parcel.libraries)
    if differences := [
        f"{name} is {here.get(name)} there and {wanted} here"
        for name, wanted in parcel.requirements.items()
        if here.get(name) != wanted
    ]:
        return None, Refusal("; ".join(differences))
    try:
        return unpack(parcel.packed), True
    except Exception as error:
        return None, Refusal(f"the study does not load there: {error!r}")


class _Forwarder(logging.Handler):
    def __init__(self, tell: Callable[[object], None]) -> None:
        super().__init__()
        self._tell = tell

    def emit(self, record: logging.LogRecord) -> None:
        self._tell(Note(record.levelno, record.getMessage()))

"""A child process for a study's code, so that a crash, a hang or a leak costs only that child."""

import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any, BinaryIO, cast

import psutil

from raterlab.harness.compute.messages import Broken, Death, Note, Parcel, read_messages, send

TICK_SECONDS = 0.1
FROZEN_GRACE_SECONDS = 3
LOAD_SECONDS = 900
START_TRIES = 10

CERTAIN, LIKELY = 1.0, 0.5
# Pre-emption, an administrator and the kernel's hunt for memory all look alike.
POSSIBLE = 0.17

ENVIRONMENT = {
    # One core each, and sums that do not depend on a machine's number of cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    # A method that loops over a set of strings meets them in the same order in every process.
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
}
PROGRAM = (
    "import sys; sys.path += sys.argv[1:]\n"
    "from raterlab.harness.compute.runner import serve; serve()"
)

log = logging.getLogger(__name__)


class Sandbox:
    """Runs one task at a time, and starts a new child whenever the last one has ended."""

    def __init__(self) -> None:
        self._closed = False
        self._starting = threading.Lock()
        self._start()

    def _start(self) -> None:
        environment = os.environ | ENVIRONMENT
        environment.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask's setting slows every large array.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", PROGRAM, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Ctrl-C is for the driver, and whatever a method starts can be ended with it.
            process_group=0,
        )
        self._loaded = ""
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pipe = self._child.stdout
        threading.Thread(target=read_messages, args=(pipe, self._answers), daemon=True).start()

    def load(self, parcel: Parcel, memory: float) -> Any:
        """True once the child holds this job; otherwise a `Refusal` or `Broken`."""
        for _ in range(START_TRIES):
            with self._starting:
                if self._closed:
                    return Broken("The sweep has ended.")
                if self._child.poll() is not None:
                    self._kill()
                    self._start()
            if self._loaded == parcel.key:
                return True
            answer = self._ask(parcel, LOAD_SECONDS, memory)
            if not isinstance(answer, Death):
                self._loaded = parcel.key if answer is True else ""
                return answer
        return Broken(f"The process for the study keeps ending as it starts. {answer.reason}")

    def run(self, parcel: Parcel, task: bytes, time_limit: float, memory: float) -> Any:
        """A pickled task's pickled `Outcome`, or else a `Death`, a `Refusal` or `Broken`."""
        answer = self.load(parcel, memory)
        if answer is True:
            answer = self._ask(task, time_limit, memory)
        if isinstance(answer, tuple):
            answer, stuck = answer
            if stuck:
                self._kill()
        return answer

    def _ask(self, order: object, time_limit: float, memory: float) -> Any:
        with suppress(OSError, ValueError):  # The child has ended, as its answer will show.
            send(cast(BinaryIO, self._child.stdin), order)
        # Counted in ticks, since the clock also runs while this process is suspended.
        silence = 0.0
        while silence < time_limit + FROZEN_GRACE_SECONDS:
            try:
                answer = self._answers.get(timeout=TICK_SECONDS)
            except queue.Empty:
                silence += TICK_SECONDS
                if death := self._check_memory(memory):
                    return death
                if self._child.poll() is None:
                    continue
                answer = None  # A process that the method forked is holding the pipe open.
            if not isinstance(answer, Note):
                return _death(self._kill()) if answer is None else answer
            silence = 0.0
            _log_once(answer)
        # The child keeps the time limit itself, unless a call hangs while holding the GIL.
        self._kill()
        return Death(f"Stopped at the time limit of {time_limit:g} s.", CERTAIN)

    def _check_memory(self, limit: float) -> Death | None:
        """End a child that is over its limit, or over its share of a machine that is full."""
        try:
            used = psutil.Process(self._child.pid).memory_info().rss
        except psutil.Error:
            return None
        machine = psutil.virtual_memory()
        greedy = used > machine.total / (2 * (os.cpu_count() or 1))
        if used < limit and not (greedy and machine.available < 0.05 * machine.total):
            return None
        self._kill()
        return Death(f"Ran out of memory: stopped at {used / 1e9:.1f} GB.", LIKELY)

    def _kill(self) -> int:
        child = self._child
        with suppress(subprocess.TimeoutExpired):
            child.wait(0.01)  # Its own exit status says more than ours would.
        with suppress(OSError):
            if sys.platform == "win32":
                child.kill()
            elif not cast(BinaryIO, child.stdin).closed:
                os.killpg(child.pid, signal.SIGKILL)
        with suppress(OSError):
            cast(BinaryIO, child.stdin).close()
        return child.wait()

    def close(self) -> None:
        """End the child for good, even in the middle of another thread's task."""
        with self._starting:
            self._closed = True
            self._kill()


def _death(status: int) -> Death:
    if status >= 0:
        return Death(f"Killed its worker process: exit status {status}.", LIKELY)
    from_outside = -status in (signal.SIGKILL, signal.SIGTERM)
    reason = f"Killed its worker process: signal {-status} ({signal.strsignal(-status)})."
    return Death(reason, POSSIBLE if from_outside else LIKELY)


@lru_cache(maxsize=1000)
def _log_once(note: Note) -> None:
    """Every child says, for one, that it is waiting for kernels to compile."""
    if note.text:
        log.log(note.level, "%s", note.text)

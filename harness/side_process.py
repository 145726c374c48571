"""A process that serves one module's functions, beside the driver.

It can load a slow library while a sweep computes, and whatever goes wrong in it stays there. It
ends, with any children, as soon as its input closes, so it cannot outlive even a killed driver.
"""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import IO, Any, cast

import psutil

from raterlab.algorithms.sources import PACKAGE


class SideError(Exception):
    """A call failed in the side process. Only the words of its error come back."""


class SideProcess:
    """Calls run one at a time, in the order given."""

    def __init__(self, module: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": _import_path()},
            start_new_session=True,  # Ctrl-C is the driver's to handle.
        )
        self._input = cast(IO[bytes], self._process.stdin)
        self._output = cast(IO[bytes], self._process.stdout)
        self._calls = ThreadPoolExecutor(1)

    def call(self, function: str, *arguments: Any) -> Future:
        return self._calls.submit(self._exchange, pickle.dumps((function, arguments)))

    def _exchange(self, request: bytes) -> Any:
        try:
            # Pickled twice, so that reading a request imports nothing.
            pickle.dump(request, self._input)
            self._input.flush()
            error, result = pickle.load(self._output)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise SideError("its process ended unexpectedly") from None
        if error:
            raise SideError(error)
        return result

    def close(self) -> None:
        """Stop at once, whatever is under way."""
        self._calls.shutdown(wait=False, cancel_futures=True)
        if self._process.poll() is None:
            _kill_children(self._process.pid)
        self._process.kill()
        self._process.wait()
        self._calls.shutdown()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()


def _kill_children(pid: int) -> None:
    with suppress(psutil.Error):
        children = psutil.Process(pid).children(recursive=True)
        for child in children:
            with suppress(psutil.Error):
                child.kill()
        psutil.wait_procs(children, timeout=1)


def _import_path() -> str:
    """This package must be found even if a notebook put it on the path by hand."""
    home = str(PACKAGE.parent)
    by_hand = [] if home.endswith("-packages") else [home]
    return os.pathsep.join(filter(None, [*by_hand, os.environ.get("PYTHONPATH")]))


def _listen(requests: SimpleQueue) -> None:
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    _kill_children(os.getpid())
    os._exit(0)


def _serve(module: str) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the replies.
    requests: SimpleQueue = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,)).start()
    while True:
        reply: tuple[str | None, Any]
        try:
            function, arguments = pickle.loads(requests.get())
            reply = None, getattr(import_module(module), function)(*arguments)
        except Exception as error:
            reply = str(error) or type(error).__name__, None
        with suppress(OSError):
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])

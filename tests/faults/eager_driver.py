"""The real command, storing all the time. It kills itself halfway through write $FATAL_WRITE."""

import itertools
import os
import signal

from raterlab.cli import main
from raterlab.harness import store

writes, sync = itertools.count(1), os.fsync


def sync_or_die(descriptor):
    if next(writes) == int(os.environ["FATAL_WRITE"]):
        os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
        os.kill(os.getpid(), signal.SIGKILL)
    sync(descriptor)


if __name__ == "__main__":
    store.FLUSH_SECONDS, os.fsync = 0, sync_or_die
    main()

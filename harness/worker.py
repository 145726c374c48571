"""What runs inside a cluster's worker, around the task itself."""

import faulthandler
import os
from dataclasses import dataclass
from functools import cached_property, partial

from raterlab.harness.fingerprint import environment
from raterlab.harness.own_code import unpack
from raterlab.harness.replicates import Job, Outcome, Task, run_task

FROZEN_GRACE_SECONDS = 10


@dataclass
class Parcel:
    """A packed job as each worker holds it, with the environment that the driver has."""

    packed: bytes
    environment: dict[str, str]

    @cached_property
    def differences(self) -> list[str]:
        here = environment(self.environment.keys() - {"raterlab", "python"})
        return [
            f"{name} is {here[name]} there and {wanted} here"
            for name, wanted in self.environment.items()
            if here[name] != wanted
        ]

    @cached_property
    def job(self) -> Job:
        return unpack(self.packed)


def run_parcel(parcel: Parcel, task: Task) -> Outcome | list[str]:
    """The task's outcome, or the ways in which this worker differs from the driver."""
    if parcel.differences:
        return parcel.differences
    # Code that hangs while holding the GIL stops the time limit's clock too. This one is in C.
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        seconds = task.time_limit + FROZEN_GRACE_SECONDS
        rearm = partial(faulthandler.dump_traceback_later, seconds, exit=True, file=nowhere)
        try:
            return run_task(parcel.job, task, on_pulse=rearm)
        finally:
            faulthandler.cancel_dump_traceback_later()

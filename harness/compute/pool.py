"""Where tasks run: the interface that the driver uses, and the choice of what is behind it."""

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from raterlab.algorithms.errors import InputError
from raterlab.harness.compute import worker
from raterlab.harness.compute.cluster_file import read_cluster_file
from raterlab.harness.compute.messages import Death
from raterlab.harness.compute.shipment import Shipment
from raterlab.harness.compute.warm_up import warming_up
from raterlab.harness.replicates import Job, Outcome, Task, run_task

if TYPE_CHECKING:
    from raterlab.harness.compute.cluster import Connection
    from raterlab.harness.sweep import Sweep

MAX_LOCAL_WORKERS = 512


class Pool(Protocol):
    """Runs the tasks of one job."""

    def slots(self) -> int:
        """How many tasks can run at once just now."""

    def absence(self) -> str:
        """Why there are no slots, unless it is only that the first workers are getting ready."""

    def expect(self, cpu_seconds: float, /) -> None:
        """Hear how much work is left, or NaN if that is not known yet."""

    def submit(self, task: Task) -> None: ...

    def collect(self, timeout: float) -> list[tuple[Task, Outcome | Death]]:
        """Tasks that have ended, waiting this long for the first."""


class InProcess:
    """Runs each task in the driver, for debugging and for jobs too small to need a cluster."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._tasks: list[Task] = []

    def slots(self) -> int:
        return 1

    def absence(self) -> str:
        return ""

    def expect(self, cpu_seconds: float) -> None:
        pass

    def submit(self, task: Task) -> None:
        self._tasks.append(task)

    def collect(self, timeout: float) -> list[tuple[Task, Outcome | Death]]:
        task = self._tasks.pop(0)
        return [(task, run_task(self._job, task))]


class Compute:
    """The cluster for one or more sweeps. It starts when first needed and closes on exit."""

    def __init__(
        self,
        *,
        workers: int | None = None,
        scheduler: str | os.PathLike[str] | None = None,
        cluster: str | os.PathLike[str] | None = None,
    ) -> None:
        if sum(choice is not None for choice in (workers, scheduler, cluster)) > 1:
            raise InputError("Give only one of --workers, --scheduler and --cluster.")
        if workers is not None and not 0 <= workers <= MAX_LOCAL_WORKERS:
            raise InputError(f"--workers must be from 0 to {MAX_LOCAL_WORKERS}, not {workers}.")
        self._workers = workers
        self._scheduler = None if scheduler is None else os.fspath(scheduler)
        self._file = None if cluster is None else read_cluster_file(Path(cluster))
        self._stack = ExitStack()
        self._connection: Connection | None = None
        self._coming: Sequence[Sweep] = ()

    def __enter__(self) -> "Compute":
        return self

    def __exit__(self, *error: object) -> None:
        self._connection = None
        self._stack.close()

    def expect(self, sweeps: "Sequence[Sweep]") -> None:
        """Name the sweeps to come, so that a local cluster compiles all their kernels at once."""
        self._coming = sweeps

    def _connect(self, first: Shipment) -> "Connection":
        driver = uuid.uuid4().hex
        where = self._file or self._scheduler
        count = self._workers or 0
        if where is None:
            from dask.system import CPU_COUNT

            count = count or CPU_COUNT
            self._stack.callback(worker.dismiss, driver)
            worker.admit(driver, count)  # They start while Dask is being imported.
            later = [sweep for sweep in self._coming if sweep.shipment is not first]
            self._stack.enter_context(warming_up(later))
        from raterlab.harness.compute.cluster import connect

        return self._stack.enter_context(connect(driver, count if where is None else where))

    @contextmanager
    def pool(self, shipment: Shipment) -> Iterator[Pool]:
        if self._workers == 0:
            yield InProcess(shipment.job)
            return
        parcel = shipment.parcel()
        self._connection = self._connection or self._connect(shipment)
        with closing(self._connection.pool(parcel)) as pool:
            yield pool

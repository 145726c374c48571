"""Where tasks run: the interface that the driver uses, and the choice of what is behind it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from raterlab.algorithms.errors import InputError
from raterlab.harness.replicates import Job, Outcome, Task, run_task

MAX_LOCAL_WORKERS = 512


@dataclass(frozen=True)
class Shipment:
    """A job, with the user's modules that must travel with it and the libraries that they use."""

    job: Job
    modules: set[str]
    late_imports: dict[str, ModuleType]
    libraries: set[str]


class Pool(Protocol):
    """Runs the tasks of one job."""

    def slots(self) -> int:
        """How many tasks can run at once just now."""

    def submit(self, task: Task) -> None: ...

    def collect(self, timeout: float) -> list[tuple[Task, Outcome | None]]:
        """Tasks that have ended, waiting this long for the first. None means its worker died."""


class InProcess:
    """Runs each task in the driver, for debugging and for jobs too small to need a cluster."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._tasks: list[Task] = []

    def slots(self) -> int:
        return 1

    def submit(self, task: Task) -> None:
        self._tasks.append(task)

    def collect(self, timeout: float) -> list[tuple[Task, Outcome | None]]:
        task = self._tasks.pop(0)
        return [(task, run_task(self._job, task))]


class Compute:
    """The cluster for one or more sweeps. It starts when first needed and closes on exit."""

    def __init__(
        self,
        *,
        workers: int | None = None,
        scheduler: str | None = None,
        cluster: str | os.PathLike[str] | None = None,
    ) -> None:
        if sum(choice is not None for choice in (workers, scheduler, cluster)) > 1:
            raise InputError("Give only one of --workers, --scheduler and --cluster.")
        if workers is not None and not 0 <= workers <= MAX_LOCAL_WORKERS:
            raise InputError(f"--workers must be from 0 to {MAX_LOCAL_WORKERS}, not {workers}.")
        self._workers, self._scheduler = workers, scheduler
        self._cluster_file = None if cluster is None else Path(cluster)
        self._stack = ExitStack()
        self._client = cache(self._connect)

    def __enter__(self) -> "Compute":
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def _connect(self) -> Any:
        from raterlab.harness.cluster import connect

        return self._stack.enter_context(
            connect(self._workers, self._scheduler, self._cluster_file)
        )

    @contextmanager
    def pool(self, shipment: Shipment) -> Iterator[Pool]:
        if self._workers == 0:
            yield InProcess(shipment.job)
        else:
            from raterlab.harness.cluster import open_pool

            with open_pool(self._client, shipment) as pool:
                yield pool

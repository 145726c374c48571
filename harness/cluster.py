"""Dask: starting or reaching a cluster, and running a job's tasks on it."""

import logging
import pickle
import queue
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import dask
import dask.system
from distributed import Client, Future, KilledWorker, LocalCluster, WorkerPlugin, get_worker

from raterlab.algorithms.errors import InputError
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.fingerprint import environment
from raterlab.harness.own_code import pack
from raterlab.harness.pool import Shipment
from raterlab.harness.replicates import Outcome, Task
from raterlab.harness.worker import Parcel, run_parcel

log = logging.getLogger(__name__)

LOCAL_CONFIG = {
    # Otherwise a worker that is restarting when the timeout passes is dropped for good.
    "distributed.deploy.lost-worker-timeout": "1h",
    # The driver finds out which replicate kills workers; Dask would only repeat the whole task.
    "distributed.scheduler.allowed-failures": 0,
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def connect(workers: int | None, scheduler: str | None, file: Path | None) -> Iterator[Client]:
    """A client of the given scheduler, or of a cluster that is closed with it."""
    with ExitStack() as stack:
        if file:
            raise InputError("--cluster is not available.")
        target = scheduler or stack.enter_context(_local_cluster(workers))
        try:
            client = Client(target, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach the scheduler at {target}: {error}") from None
        yield stack.enter_context(client)


@contextmanager
def _local_cluster(workers: int | None) -> Iterator[LocalCluster]:
    with (
        dask.config.set(LOCAL_CONFIG),
        _main_hidden(),
        LocalCluster(
            n_workers=workers or dask.system.CPU_COUNT,
            # A task that kills its worker would take a second thread's task with it.
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp://",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


@contextmanager
def _main_hidden() -> Iterator[None]:
    """Keep spawned workers from running the user's script again, so that it needs no guard."""
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec


class _Carrier(WorkerPlugin):
    """The scheduler keeps a plugin and gives it to every worker, late and restarted ones too."""

    def __init__(self, parcel: Parcel) -> None:
        self.parcel = parcel


def _work(carrier: str, payload: bytes) -> tuple[str, str, Outcome | list[str]]:
    worker: Any = get_worker()
    task = pickle.loads(payload)
    return worker.address, str(worker.name), run_parcel(worker.plugins[carrier].parcel, task)


class DaskPool:
    """One job's tasks on a cluster. Workers that differ from the driver get none."""

    def __init__(self, client: Client, carrier: str) -> None:
        self._client, self._carrier = client, carrier
        self._tasks: dict[Future, Task] = {}
        self._ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._refused: dict[str, str] = {}
        self._threads: dict[str, int] = {}

    def slots(self) -> int:
        if self._client.status != "running":
            raise SweepStoppedError("The Dask scheduler is gone.")
        workers = self._client.nthreads()
        self._threads = {name: n for name, n in workers.items() if name not in self._refused}
        if workers and not self._threads:
            raise InputError(" ".join(self._refused[name] for name in workers))
        return sum(self._threads.values())

    def submit(self, task: Task) -> None:
        # As bytes, which Dask does not search for futures and keys.
        payload = pickle.dumps(task)
        allowed = list(self._threads) if self._refused else None
        future = self._client.submit(_work, self._carrier, payload, pure=False, workers=allowed)
        self._tasks[future] = task
        future.add_done_callback(self._ended.put)

    def collect(self, timeout: float) -> list[tuple[Task, Outcome | None]]:
        ended = []
        with suppress(queue.Empty):
            ended.append(self._ended.get(timeout=timeout))
            while True:
                ended.append(self._ended.get_nowait())
        return [(task := self._tasks.pop(f), self._outcome(f, task)) for f in ended]

    def _outcome(self, future: Future, task: Task) -> Outcome | None:
        try:
            address, name, outcome = future.result()
        except KilledWorker:
            return None
        except Exception as error:
            raise SweepStoppedError(f"The cluster could not run a task: {error!r}.") from error
        if isinstance(outcome, list):
            self._refuse(address, name, outcome)
            return Outcome(left=task.spans)
        if outcome.stuck:
            self._client.restart_workers([address], raise_for_error=False)
        return outcome

    def _refuse(self, address: str, name: str, differences: list[str]) -> None:
        if address not in self._refused:
            self._refused[address] = (
                f"Refused worker {name} at {address}: {'; '.join(differences)}."
            )
            if self.slots():
                log.warning("%s", self._refused[address])

    def cancel(self) -> None:
        self._client.cancel(list(self._tasks))


@contextmanager
def open_pool(client: Callable[[], Client], shipment: Shipment) -> Iterator[DaskPool]:
    """Send the job to every worker, and take it back afterwards."""
    packed = pack(shipment.job, shipment.modules, shipment.late_imports)
    carrier = f"raterlab-{uuid.uuid4().hex}"
    client().register_plugin(_Carrier(Parcel(packed, environment(shipment.libraries))), carrier)
    pool = DaskPool(client(), carrier)
    try:
        yield pool
    finally:
        with suppress(Exception):  # The scheduler may be gone.
            pool.cancel()
            client().unregister_worker_plugin(carrier)

"""Dask: starting or reaching a cluster, keeping it at strength, and closing it."""

import inspect
import json
import logging
import math
import os
import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

import dask
from distributed import Client, LocalCluster, SpecCluster
from distributed.system import MEMORY_LIMIT
from distributed.versions import VersionMismatchWarning

from raterlab.algorithms.errors import InputError
from raterlab.harness.compute import worker
from raterlab.harness.compute.cluster_file import ClusterFile, Size
from raterlab.harness.compute.dask_pool import DaskPool
from raterlab.harness.compute.messages import Parcel
from raterlab.harness.errors import SweepStoppedError

CONNECT_SECONDS = 10
GOODBYE_SECONDS = 2
OPEN_FILES = 65_536
# Long enough for a nanny to restart its worker.
LOST_JOB_SECONDS = 15

LOOPBACK, ANY_LOOPBACK_PORT = "127.0.0.1", "127.0.0.1:0"
NOISY_LOGS = ("distributed", "dask_jobqueue", "tornado", "asyncio", "bokeh")
CONFIG = {
    # Otherwise a worker that is restarting when the timeout passes is dropped for good.
    "distributed.deploy.lost-worker-timeout": "100d",
    "distributed.admin.large-graph-warning-threshold": "1TB",
    # Every task names its worker, and the study's code runs where Dask cannot profile it.
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.profile.enabled": False,
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Connection:
    """A driver's hold on a cluster. `on_demand` is told the CPU seconds of work left."""

    client: Client
    driver: str
    on_demand: Callable[[float], None]

    def pool(self, parcel: Parcel) -> DaskPool:
        return DaskPool(
            self.client, self.driver, parcel, memory=MEMORY_LIMIT, on_demand=self.on_demand
        )


@contextmanager
def connect(driver: str, where: int | str | ClusterFile) -> Iterator[Connection]:
    """Reach a scheduler, or start a cluster that is closed afterwards: local, or from a file."""
    with ExitStack() as stack:
        stack.enter_context(_quiet())
        stack.enter_context(dask.config.set(CONFIG))
        _allow_many_connections()
        size = None
        if isinstance(where, str):
            target = _scheduler_address(where)
        elif isinstance(where, int):
            target = stack.enter_context(_local_cluster(where))
        else:
            target, size = stack.enter_context(_file_cluster(where)), where.size
        client = stack.enter_context(_client(target))
        if isinstance(where, int):
            # Closing a worker waits for its task, so the tasks must end first.
            stack.callback(worker.dismiss, driver)
        else:
            stack.callback(_say_goodbye, client, driver)
        keeper = stack.enter_context(_Keeper(target, size)) if size else None
        yield Connection(client, driver, keeper.expect if keeper else lambda seconds: None)


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs tracebacks for faults that the driver handles and reports in its own words."""
    names = () if os.environ.get("RATERLAB_DASK_LOG") else NOISY_LOGS
    levels = {name: logging.getLogger(name).level for name in names}
    # Dask gives some of its loggers levels of their own.
    levels |= {
        name: logger.level
        for name, logger in list(logging.root.manager.loggerDict.items())
        if name.startswith(names) and isinstance(logger, logging.Logger)
    }
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    try:
        for name in levels:
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)
        yield
    finally:
        for name, level in levels.items():
            logging.getLogger(name).setLevel(level)


def _allow_many_connections() -> None:
    """A scheduler holds three sockets per worker, and the usual limit is 1,024 open files."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        if 0 < soft < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _scheduler_address(given: str) -> str:
    if not (Path(given).is_file() or given.endswith(".json") or ":" not in given):
        return given
    try:
        return str(json.loads(Path(given).read_bytes())["address"])
    except OSError as error:
        raise InputError(
            f"--scheduler takes an address such as tcp://host:8786, or a scheduler file."
            f" Cannot read {given}: {error.strerror}."
        ) from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{given} is not a Dask scheduler file: it has no address.") from None


@contextmanager
def _client(target: Any) -> Iterator[Client]:
    # In two steps: a client that failed to start must be closed too, or it stalls the exit.
    client = Client.__new__(Client)
    try:
        try:
            Client.__init__(client, target, set_as_default=False, timeout=CONNECT_SECONDS)
        except Exception as error:
            address = getattr(target, "scheduler_address", target)
            hint = " Are Dask's TLS settings given, and right?" * address.startswith("tls")
            cause = str(error.__cause__ or error).rstrip(".")
            raise InputError(f"Cannot reach the scheduler at {address}: {cause}.{hint}") from None
        yield client
    finally:
        with suppress(Exception):  # The scheduler may be gone.
            client.close(timeout=GOODBYE_SECONDS)
        client.status = "closed"


def _say_goodbye(client: Client, driver: str) -> None:
    """Leave nothing running on workers that outlive the driver."""
    with suppress(Exception):
        dismissal = worker.errand(worker.dismiss, driver)
        client.run(pickle.loads, dismissal, on_error="ignore", callback_timeout=GOODBYE_SECONDS)


def _local_cluster(workers: int) -> LocalCluster:
    """The workers only pass tasks to their sandboxes, so they need no processes of their own."""
    settings = {"n_workers": workers, "processes": False, "memory_limit": 0}
    try:
        # After a laptop's sleep, every worker would seem to have been silent for too long.
        with dask.config.set({"distributed.scheduler.worker-ttl": None}):
            return LocalCluster(**_local_settings(settings))
    except (OSError, RuntimeError) as error:
        raise SweepStoppedError(f"Cannot start a cluster: {error.__cause__ or error}.") from error


def _local_settings(settings: dict[str, Any]) -> dict[str, Any]:
    defaults: dict[str, Any] = {
        "threads_per_worker": 1,
        "protocol": "tls://" if settings.get("security") else "tcp://",
        "dashboard_address": ANY_LOOPBACK_PORT,
        "silence_logs": logging.getLogger("distributed").getEffectiveLevel(),
    }
    if "interface" not in settings:
        defaults["host"] = LOOPBACK
    if "dashboard_address" not in settings:
        defaults["scheduler_kwargs"] = {"dashboard": False}
    return defaults | settings


def _queue_settings(start: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """dask-jobqueue listens on every interface, and reads settings from Dask's own files too."""
    name = settings.get("config_name") or start.job_cls.default_config_name()
    usual = dask.config.get(f"jobqueue.{name}", {})
    options = settings.get("scheduler_options") or usual.get("scheduler-options") or {}
    options = {"dashboard_address": ANY_LOOPBACK_PORT} | options
    extra = list(settings.get("worker_extra_args") or usual.get("worker-extra-args") or [])
    interface = settings.get("interface") or usual.get("interface") or options.get("interface")
    if not (interface or "host" in options):
        log.info("The cluster is on loopback. For workers on other nodes, set its interface.")
        options["host"] = LOOPBACK
        extra = ["--host", LOOPBACK, *extra]
    extra = ["--dashboard-address", ANY_LOOPBACK_PORT, *extra]
    return settings | {"scheduler_options": options, "worker_extra_args": extra}


def _with_safe_defaults(file: ClusterFile) -> dict[str, Any]:
    start, settings = file.start, file.settings
    if isinstance(start, type) and issubclass(start, LocalCluster):
        return _local_settings(({"n_workers": 0} if file.size else {}) | settings)
    if getattr(start, "job_cls", None):
        return _queue_settings(start, settings)
    if "scheduler_options" in inspect.signature(start).parameters:
        options = {"dashboard_address": ANY_LOOPBACK_PORT} | settings.get("scheduler_options", {})
        return settings | {"scheduler_options": options}
    return settings


@contextmanager
def _file_cluster(file: ClusterFile) -> Iterator[Any]:
    with ExitStack() as stack:
        stack.enter_context(_main_hidden())
        try:
            cluster = file.start(**_with_safe_defaults(file))
            stack.callback(_close, cluster)
            if file.size:
                _scale(cluster, file.size.workers_for(math.nan))
        except Exception as error:
            raise InputError(f"{file.path}: the cluster did not start: {error}") from None
        if isinstance(cluster, SpecCluster) and not cluster.worker_spec:
            raise InputError(f"{file.path} asks for no workers. Give workers = N, or [adapt].")
        yield cluster


def _close(cluster: Any) -> None:
    try:
        cluster.close()
    except Exception as error:
        log.warning("The cluster did not close cleanly (%r). Check for jobs left behind.", error)


def _scale(cluster: Any, workers: int) -> None:
    """Ask for workers. Dask would only log it if a job queue turned the request down."""

    async def request() -> None:
        cluster.scale(workers)
        await cluster

    if isinstance(cluster, SpecCluster):
        cluster.sync(request)
    else:
        cluster.scale(workers)


@contextmanager
def _main_hidden() -> Iterator[None]:
    """Keep spawned workers from running the user's script again, so that it needs no guard."""
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
    try:
        yield
    finally:
        main.__spec__ = spec


class _Keeper:
    """Sizes a cluster by the work left, and replaces jobs whose workers have gone.

    Dask's own adaptivity goes by the tasks submitted, of which the driver keeps few in flight.
    """

    def __init__(self, cluster: Any, size: Size) -> None:
        self._cluster, self._size = cluster, size
        self._asked = self._wanted = size.workers_for(math.nan)
        self._last_seen: dict[Any, float] = {}
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep, daemon=True)

    def __enter__(self) -> "_Keeper":
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._thread.join(CONNECT_SECONDS)

    def expect(self, cpu_seconds: float) -> None:
        """Workers are given back only between sweeps, since tasks shrink to share out the end."""
        wanted = self._size.workers_for(cpu_seconds)
        self._wanted = max(wanted, self._wanted) if cpu_seconds else wanted

    def _keep(self) -> None:
        while not self._stop.wait(1):
            try:
                if self._remove_lost_jobs() or self._wanted != self._asked:
                    self._asked = self._wanted
                    _scale(self._cluster, self._asked)
            except Exception as error:
                log.warning("Could not ask for %d workers: %s", self._asked, error)

    def _remove_lost_jobs(self) -> bool:
        cluster, now = self._cluster, time.monotonic()
        if not isinstance(cluster, SpecCluster):
            return False  # Kubernetes and the like do this themselves.
        present = {str(facts["name"]) for facts in list(cluster.scheduler_info["workers"].values())}
        lost = []
        for job, spec in list(cluster.worker_spec.items()):
            if any(f"{job}{suffix}" in present for suffix in spec.get("group", [""])):
                self._last_seen[job] = now
            elif now - self._last_seen.get(job, now) > LOST_JOB_SECONDS:
                log.info("Job %s has gone. Asking for another.", job)
                del self._last_seen[job]
                lost.append(job)
        if lost:
            cluster.sync(cluster.scale_down, lost)
        return bool(lost)

"""How large a sweep, and how many workers, one driver can handle.

``python -m benchmarks.evidence.scale [rows | workers]``.
"""

import asyncio
import json
import logging
import math
import multiprocessing
import pickle
import resource
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
import psutil
from distributed import Scheduler, Worker

import raterlab
from raterlab.harness.compute import dask_pool, worker
from raterlab.harness.own_code import unpack
from raterlab.harness.replicates import run_task

SPAWN = multiprocessing.get_context("spawn")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
CALL_SECONDS = 1.0


def simulate(rng, cell: int = 0):
    return rng.random()


def same(data, rng):
    return data


def score(data, estimate, names):
    return dict.fromkeys(names, estimate)


def sweep(cells, replicates, methods, metrics, **options):
    """Run a sweep, and return its number of rows and the times at which its tasks were sent."""
    study = raterlab.Study(
        name="scale",
        simulate=simulate,
        methods={f"method {number}": same for number in range(methods)},
        score=partial(score, names=[f"metric {number}" for number in range(metrics)]),
        grid={"cell": list(range(cells))},
        replicates=replicates,
    )
    sent, submit = [], dask_pool.DaskPool.submit

    def counted(pool, task):
        sent.append((time.monotonic(), time.process_time()))
        submit(pool, task)

    dask_pool.DaskPool.submit = counted
    with TemporaryDirectory() as out:
        tables = raterlab.run(study, out=out, report=False, publish=False, **options)
    return len(tables.results), sent


def measure_rows(*shape, **options):
    started = time.monotonic()
    rows, sent = sweep(*shape, workers=2, **options)
    own, others = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    cpu = [usage.ru_utime + usage.ru_stime for usage in (own, others)]
    return (
        f"| {rows:,} | {len(sent):,} | {time.monotonic() - started:.0f} s | {cpu[0]:.0f} s"
        f" | {cpu[1]:.0f} s | {own.ru_maxrss * 1024 / 1e9:.2f} GB |"
    )


def in_fresh_process(function, *arguments, **options):
    with ProcessPoolExecutor(1, SPAWN) as pool:
        return pool.submit(function, *arguments, **options).result()


def rows():
    print("| Rows | Tasks | Time | Driver's CPU | Workers' CPU | Driver's memory |")
    print("|--:|--:|--:|--:|--:|--:|")
    for cells in (10, 100):
        print(in_fresh_process(measure_rows, cells, 100, 4, 250, task_seconds=0), flush=True)
    for cells in (10, 100):
        print(in_fresh_process(measure_rows, cells, 10_000, 2, 5), flush=True)


class Unboxed:
    """Stands in for a sandbox, since hundreds of processes would not fit on one machine."""

    seconds = 0.0

    def load(self, parcel, memory):
        Unboxed.seconds = 0.0
        return True

    def run(self, parcel, pickled, time_limit, memory):
        """Compute the rows, and claim that each call took `CALL_SECONDS`."""
        task = pickle.loads(pickled)
        outcome = run_task(unpack(parcel.packed), task._replace(seconds=math.inf))
        spent = [(key, calls, calls * CALL_SECONDS) for key, calls, _ in outcome.spent]
        Unboxed.seconds = sum(seconds for *_, seconds in spent)
        return pickle.dumps(replace(outcome, spent=spent))

    def close(self):
        pass


class Dawdler(Executor):
    """Holds each result back for as long as its task claims to have taken, using no thread."""

    def submit(self, function, *arguments):
        future, loop = Future(), asyncio.get_running_loop()
        started, result = loop.time(), function(*arguments)
        loop.call_at(started + Unboxed.seconds, future.set_result, result)
        return future


def allow_many_files():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


def serve_scheduler(file):
    async def serve():
        async with Scheduler(port=0, scheduler_file=file, **LOOPBACK) as scheduler:
            await scheduler.finished()

    logging.disable(logging.ERROR)
    allow_many_files()
    asyncio.run(serve())


def serve_workers(address, count, ready):
    """Real Dask workers, sharing one process. They watch themselves less often than usual."""

    async def serve():
        options = {"nthreads": 1, "memory_limit": 0, "local_directory": folder, **LOOPBACK}
        workers = [await Worker(address, executor=Dawdler(), **options) for _ in range(count)]
        ready.set()
        await workers[0].finished()

    logging.disable(logging.ERROR)
    allow_many_files()
    worker.Sandbox = Unboxed
    calm = {"tick.interval": "1h", "system-monitor.interval": "1h", "tick.cycle": "1h"}
    calm |= {"system-monitor.gil.enabled": False}
    settings = {f"distributed.admin.{key}": value for key, value in calm.items()}
    settings["distributed.worker.profile.enabled"] = False
    with dask.config.set(settings), TemporaryDirectory() as folder:
        asyncio.run(serve())


def measure_workers(count, seconds):
    with TemporaryDirectory() as folder:
        file, ready = Path(folder) / "scheduler.json", SPAWN.Event()
        scheduler = SPAWN.Process(target=serve_scheduler, args=(str(file),), daemon=True)
        scheduler.start()
        while not (file.exists() and file.read_text()):
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        host = SPAWN.Process(target=serve_workers, args=(address, count, ready), daemon=True)
        host.start()
        ready.wait()
        before = sum(psutil.Process(scheduler.pid).cpu_times()[:2])
        _, sent = sweep(1, count * seconds, 1, 10, scheduler=address, wait=20)
        scheduler_cpu = sum(psutil.Process(scheduler.pid).cpu_times()[:2]) - before
        host.terminate()
        scheduler.terminate()
    (start, cpu_start), (end, cpu_end) = sent[0], sent[-1]
    busy = seconds * CALL_SECONDS / (end + CALL_SECONDS - start)
    each = [1e3 * cpu / len(sent) for cpu in (cpu_end - cpu_start, scheduler_cpu)]
    return f"| {count} | {len(sent):,} | {each[0]:.1f} ms | {each[1]:.1f} ms | {busy:.0%} |"


def workers():
    print("| Workers | Tasks | Driver's CPU per task | Scheduler's | Workers busy |")
    print("|--:|--:|--:|--:|--:|")
    print(in_fresh_process(measure_workers, 500, 60))


if __name__ == "__main__":
    for part in (rows, workers):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()

"""Looking into a sweep without running it: its progress, its likely cost, and one replicate."""

import logging
import math
import pickle
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil
from filelock import FileLock, Timeout

from raterlab.algorithms.errors import InputError, unknown
from raterlab.harness import store
from raterlab.harness.analysis import failures_table
from raterlab.harness.compute.messages import Parcel
from raterlab.harness.compute.sandbox import Sandbox
from raterlab.harness.dispatch import Limits
from raterlab.harness.folders import existing_folder
from raterlab.harness.manifest import Manifest, arguments
from raterlab.harness.replicates import (
    Job,
    Outcome,
    Span,
    Task,
    data_stream,
    estimate_and_score,
    method_stream,
)
from raterlab.harness.results import tidy_results
from raterlab.harness.rows import SCHEMA, Call, Rows
from raterlab.harness.sweep import Sweep
from raterlab.harness.tasks import Backlog, work_left

PROBE_SECONDS = 5.0
PROBE_CALL_SECONDS = 30.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Status:
    """How far a sweep has got, counted in method calls. `failures` is as in `Tables`."""

    folder: Path
    state: str
    done: int
    wanted: int
    failures: pd.DataFrame
    undefined: pd.DataFrame
    command: str


def sweep_status(folder: Path) -> Status:
    manifest = store.read_manifest(folder)
    results = tidy_results(manifest, store.read_rows(folder))
    wanted = int(manifest.wanted().sum())
    left = sum(span.calls for span in work_left(manifest, results))
    state = "running" if _is_held(folder) else "unfinished" if left else "complete"
    undefined = results[results["reason"].notna() & ~results["failed"]]
    counts = undefined.groupby(["method", "metric", "reason"], observed=True).size()
    failures = failures_table(folder, manifest, results)
    counted = counts.rename("count").reset_index()
    return Status(folder, state, wanted - left, wanted, failures, counted, manifest.command)


def _is_held(folder: Path) -> bool:
    # Without the file there is no driver, and asking would create it.
    if not (folder / ".lock").exists():
        return False
    try:
        with FileLock(folder / ".lock").acquire(blocking=False):
            return False
    except Timeout:
        return True
    except OSError:  # A folder that we may only read.
        return False


def estimate_cost(sweep: Sweep, out: Path, limits: Limits) -> dict[str, object]:
    """Time a few seconds' sample of the work that is left, and scale it up. Stores nothing."""
    manifest = sweep.manifest
    folder = existing_folder(out, manifest)
    spans = work_left(
        manifest, store.read_rows(folder) if folder else SCHEMA.empty_table().to_pandas()
    )
    backlog = Backlog(spans)
    if spans:
        with closing(Sandbox()) as sandbox:
            _probe(sandbox, sweep.shipment.parcel(), backlog, spans[0], limits)
    seconds = backlog.seconds_left() if spans else 0.0
    # A task holds at least one replicate.
    replicates = sum(span.stop - span.start for span in spans)
    timed = limits.task_seconds and not math.isnan(seconds)
    tasks = min(replicates, seconds / limits.task_seconds) if timed else replicates
    return {
        "study": manifest.study,
        "preset": manifest.preset,
        "cells": len(manifest.cells),
        "methods": len(manifest.methods),
        "calls": int(manifest.wanted().sum()),
        "calls_left": backlog.total_calls,
        "tasks": math.ceil(tasks),
        "cpu_seconds": round(seconds, 1),
    }


def _probe(sandbox: Sandbox, parcel: Parcel, backlog: Backlog, first: Span, limits: Limits) -> None:
    """Time some calls. One that crashes or hangs is reported, and the sample goes on."""
    limit = min(limits.time_limit, PROBE_CALL_SECONDS)
    memory = psutil.virtual_memory().total

    def run(spans: list[Span]) -> Outcome:
        answer = sandbox.run(parcel, pickle.dumps(Task(spans, 0.2, limit)), limit, memory)
        if not isinstance(answer, bytes):
            log.warning("A sampled task did not finish. %s", answer.reason)
            return Outcome()
        outcome = pickle.loads(answer)
        if outcome.stuck:
            log.warning("A call was stopped after %g s, so the estimate is too low.", limit)
            return Outcome(spent=[*outcome.spent, (spans[0].key, 1, limit)])
        return outcome

    # The first replicate also pays for imports, so it counts only if it never ended.
    warm_up = run([first._replace(stop=first.start + 1)])
    if warm_up.spent and not warm_up.rows.num_rows:
        backlog.record(*warm_up.spent[-1])
        return
    deadline = time.monotonic() + PROBE_SECONDS
    while backlog and time.monotonic() < deadline:
        outcome = run(backlog.take(0.1))
        backlog.put_back(outcome.left)
        for timing in outcome.spent:
            backlog.record(*timing)


def pick_call(folder: Path, cell: str | None, method: str | None, replicate: int | None) -> Call:
    """The call that these name. Whatever is left open comes from the first failure that fits."""
    manifest = store.read_manifest(folder)
    for kind, name, known in (("cell", cell, manifest.cells), ("method", method, manifest.methods)):
        if name is not None and name not in known:
            raise unknown(kind, name, known)
    if cell and method and replicate is not None:
        return Call(cell, method, replicate)
    rows = tidy_results(manifest, store.read_rows(folder))
    for column, value in (("cell", cell), ("method", method), ("replicate", replicate)):
        rows = rows if value is None else rows[rows[column] == value]
    if rows.empty:
        raise InputError(f"{folder} has no such replicate.")
    row = rows.iloc[rows["failed"].argmax()]
    return Call(row["cell"], row["method"], int(row["replicate"]))


def replay_call(job: Job, manifest: Manifest, call: Call) -> pd.DataFrame:
    """Rerun one call here, with its own seeds. An error is raised as it is, for the debugger."""
    rng = data_stream(job, call.cell).generator(call.replicate)
    data = job.simulate(rng, **arguments(manifest.cells[call.cell]), **job.extra_arguments)
    rng = method_stream(job, call.cell, call.method).generator(call.replicate)
    scores, seconds = estimate_and_score(job, call.method, data, rng)
    rows = Rows()
    rows.add_scores(call, scores, seconds=seconds, data=None)
    return rows.table().to_pandas()[["cell", "method", "replicate", "metric", "value", "reason"]]

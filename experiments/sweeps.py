"""Running sweeps from Python, and coming back to stored ones."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.experiments.requests import Methods, PathLike, StudyLike, make_request
from raterlab.experiments.views import Views
from raterlab.harness import store
from raterlab.harness.analysis import load_tables
from raterlab.harness.compute.pool import Compute
from raterlab.harness.dispatch import Limits
from raterlab.harness.folders import find_sweep
from raterlab.harness.inspection import Status, pick_call, replay_call, sweep_status
from raterlab.harness.sweep import execute, prepare, ship
from raterlab.harness.tables import Tables

log = logging.getLogger(__name__)


def run(
    study: StudyLike,
    *,
    preset: str | None = None,
    data: Any = None,
    columns: Mapping[str, str] | None = None,
    settings: Mapping[str, Any] | None = None,
    methods: Methods | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    out: PathLike = "results",
    workers: int | None = None,
    scheduler: str | None = None,
    cluster: PathLike | None = None,
    task_seconds: float = Limits.task_seconds,
    time_limit: float = Limits.time_limit,
    wait: float = Limits.wait,
    retry_failed: bool = False,
    report: bool = True,
    publish: bool = True,
    tracking_uri: str | None = None,
) -> Tables:
    """Run a sweep, or whatever is missing of it, and return its tables.

    The options are those of ``raterlab run``. `study` may also be a `Study`, and `data` a
    DataFrame. In `settings`, a list makes a factor. `methods` holds names, to choose among the
    study's own, and functions or ``FILE.py:function`` references, to add yours.

    Raises `InputError` before anything runs, and `SweepStoppedError` if the cluster or the disk
    gives out. Failed replicates raise nothing: they are in the `failures` table.
    """
    limits = Limits(task_seconds, time_limit, wait)
    with Compute(workers=workers, scheduler=scheduler, cluster=cluster) as compute:
        request = make_request(
            study,
            preset=preset,
            data=data,
            columns=columns,
            settings=settings,
            methods=methods,
            replicates=replicates,
            seed=seed,
        )
        sweep = prepare(request)
        with Views(Path(out), report=report, publish=publish, tracking_uri=tracking_uri) as views:
            tables = execute(sweep, compute, Path(out), limits, retry_failed=retry_failed)
            views.add(tables, sweep.study)
            views.finish()
    if failed := tables.failures["count"].sum():
        log.warning("%s method calls failed. See the failures table.", failed)
    return tables


def load(sweep: PathLike | None = None, *, out: PathLike = "results") -> Tables:
    """The tables of a stored sweep: a folder, its name, or the latest of a study or of all."""
    return load_tables(find_sweep(sweep, Path(out)))


def status(sweep: PathLike | None = None, *, out: PathLike = "results") -> Status:
    """How far a sweep has got, and what failed or was undefined in it."""
    return sweep_status(find_sweep(sweep, Path(out)))


def replay(
    sweep: PathLike | None = None,
    *,
    cell: str | None = None,
    method: str | None = None,
    replicate: int | None = None,
    out: PathLike = "results",
    study: StudyLike | None = None,
    data: Any = None,
    methods: Methods | None = None,
) -> pd.DataFrame:
    """Rerun one method on one replicate in this process: by default, the first that failed.

    It uses the stored seeds and today's code. Give `study`, `data` or `methods` if they have moved
    or were never in a file. Whatever the method raises is raised here.
    """
    folder = find_sweep(sweep, Path(out))
    manifest = store.read_manifest(folder)
    call = pick_call(folder, cell, method, replicate)
    inputs = manifest.inputs
    study = study or next(iter(inputs["study"]), None)
    data = next(iter(inputs["data"]), None) if data is None else data
    if study is None or (manifest.identity.data and data is None):
        raise InputError("This sweep's study or data was in no file. Pass it to raterlab.replay.")
    columns = dict(pair.split("=", 1) for pair in inputs["columns"])
    request = make_request(
        study,
        data=data,
        columns=columns,
        methods=methods or inputs["methods"],
        seed=manifest.identity.seed,
    )
    if call.method not in {**request.study.methods, **request.own_methods}:
        raise InputError(f"{call.method!r} was in no file. Pass methods= to raterlab.replay.")
    shipment, identity = ship(request, [call.method])
    if changed := manifest.identity.changes(identity):
        log.info("Changed since the sweep ran: %s.", ", ".join(changed))
    settings = ", ".join(f"{name}={manifest.cells[call.cell][name]}" for name in manifest.factors)
    log.info("Replaying %s on replicate %d. %s", call.method, call.replicate, settings)
    return replay_call(shipment.job, manifest, call)

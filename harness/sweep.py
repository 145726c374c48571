"""A sweep from start to finish: check the request, compute what is missing, and summarise."""

import dataclasses
import logging
import platform
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from raterlab import __version__
from raterlab.algorithms.curves import FAMILIES
from raterlab.algorithms.errors import InputError, unknown
from raterlab.harness import store
from raterlab.harness.analysis import analyse, conclude, save_tables
from raterlab.harness.compute.pool import Compute
from raterlab.harness.compute.shipment import Shipment
from raterlab.harness.dispatch import Dispatcher, Limits
from raterlab.harness.fingerprint import Fingerprint, environment
from raterlab.harness.folders import claim_folder
from raterlab.harness.grids import build_grids
from raterlab.harness.manifest import Identity, Manifest
from raterlab.harness.progress import show_progress
from raterlab.harness.replicates import Job, Span
from raterlab.harness.results import tidy_results
from raterlab.harness.settings import settings_model
from raterlab.harness.study import Study
from raterlab.harness.sweep_file import NO_PRESET, SweepFile
from raterlab.harness.tables import Tables
from raterlab.harness.tasks import Backlog, work_left

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to run. `build_grids` explains `files` and `overrides`, and `Manifest` `inputs`."""

    study: Study
    preset: str = NO_PRESET
    files: Sequence[SweepFile] = ()
    overrides: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    own_methods: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    dataset: Any = None
    seed: int = 0
    command: str = ""
    inputs: dict[str, list[str]] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True)
class Sweep:
    """A request that has passed every check, and is ready to run."""

    study: Study
    dataset: Any
    manifest: Manifest
    shipment: Shipment


def prepare(request: Request) -> Sweep:
    """Raises `InputError` for anything that can be found wrong without running."""
    if request.seed < 0:
        raise InputError(f"The seed must be 0 or more, not {request.seed}.")
    study = _with_methods(request.study, request.own_methods)
    grids, cells = build_grids(
        study,
        request.files,
        overrides=request.overrides,
        own_methods=list(request.own_methods),
        dataset=request.dataset,
    )
    methods = list(dict.fromkeys(method for grid in grids for method in grid.methods))
    shipment, identity = ship(request, methods)
    fields = settings_model(study).model_fields
    manifest = Manifest(
        identity=identity,
        preset=request.preset,
        description=next(
            (file.description for file in reversed(request.files) if file.description),
            study.description,
        ),
        cells=cells,
        grids=grids,
        pooled=list(study.pooled),
        labels={name: field.title for name, field in fields.items() if field.title},
        metrics=dict(study.metrics),
        curves=list(study.curves),
        command=request.command,
        inputs=request.inputs,
        provenance=_provenance(shipment),
    )
    _check_curves(manifest)
    return Sweep(study, request.dataset, manifest.without_clashes(), shipment)


def _with_methods(study: Study, own: Mapping[str, Any]) -> Study:
    for name in own.keys() & study.methods.keys():
        raise InputError(f"{study.name} already has a method named {name!r}. Rename yours.")
    default = study.default_methods or list(study.methods)
    return dataclasses.replace(study, methods={**study.methods, **own}, default_methods=default)


def ship(request: Request, names: list[str]) -> tuple[Shipment, Identity]:
    """The job of running these methods, and the identity of the numbers that it will give."""
    study = request.study
    methods = {name: request.own_methods.get(name) or study.methods[name] for name in names}
    prints = {"simulate": Fingerprint(study.simulate), "score": Fingerprint(study.score)}
    prints |= {f"method {name}": Fingerprint(method) for name, method in methods.items()}
    own = [n for n in names if n in request.own_methods or prints[f"method {n}"].modules]
    extra = {"dataset": request.dataset} if study.load else {}
    shipment = Shipment(
        Job(request.seed, study.simulate, methods, study.score, extra, frozenset(own)),
        modules={name for found in prints.values() for name in found.modules},
        late_imports={k: v for found in prints.values() for k, v in found.late_imports.items()},
        libraries={name for found in prints.values() for name in found.libraries},
    )
    code = environment() | {name: found.digest for name, found in prints.items()}
    data = None if request.dataset is None else Fingerprint(request.dataset).digest
    return shipment, Identity(study=study.name, seed=request.seed, data=data, code=code)


def _provenance(shipment: Shipment) -> dict[str, str]:
    provenance = {
        **environment(shipment.libraries),
        "raterlab": __version__,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    with suppress(OSError, subprocess.SubprocessError):
        git = ["git", "rev-parse", "HEAD"]
        found = subprocess.run(git, capture_output=True, text=True, check=True, timeout=5)
        provenance["commit"] = found.stdout.strip()
    return provenance


def _check_curves(manifest: Manifest) -> None:
    settings = next(iter(manifest.cells.values()))
    for curve in manifest.curves:
        if curve.x not in settings:
            raise unknown("setting for a curve", curve.x, settings)
        for family in set(curve.families) - FAMILIES.keys():
            raise unknown("curve family", family, FAMILIES)


def execute(
    sweep: Sweep, compute: Compute, out: Path, limits: Limits, *, retry_failed: bool = False
) -> Tables:
    """Compute whatever the sweep's folder lacks, then write its results and tables."""
    with claim_folder(out, sweep.manifest) as folder:
        results = complete(sweep, compute, folder, limits, retry_failed=retry_failed)
        store.merge_parts(folder, results)
        tables = analyse(folder, store.read_manifest(folder), results)
        tables = conclude(tables, sweep.study, sweep.dataset)
        save_tables(tables)
        return tables


def complete(
    sweep: Sweep, compute: Compute, folder: Path, limits: Limits, *, retry_failed: bool = False
) -> pd.DataFrame:
    """The sweep's results, after computing those that are not yet in its folder."""
    rows = store.read_rows(folder, repair=True)
    spans = work_left(sweep.manifest, rows[~rows["failed"]] if retry_failed else rows)
    if spans:
        del rows
        _compute(sweep, spans, compute, folder, limits)
        rows = store.read_rows(folder, repair=True)
    else:
        log.info("%s is complete: nothing to compute.", folder.name)
    return tidy_results(sweep.manifest, rows)


def _compute(
    sweep: Sweep, spans: list[Span], compute: Compute, folder: Path, limits: Limits
) -> None:
    manifest = sweep.manifest
    backlog = Backlog(spans, task_seconds=limits.task_seconds)
    total, wanted = backlog.total_calls, int(manifest.wanted().sum())
    stored = f" ({wanted - total:,} more are already stored)" if total < wanted else ""
    log.info(
        "%s: %s method calls in %s cells%s.", folder.name, f"{total:,}", len(manifest.cells), stored
    )
    with compute.pool(sweep.shipment) as pool, show_progress(manifest.study, total) as progress:
        Dispatcher(backlog, pool, store.PartWriter(folder), progress, limits).run()

"""The accuracy gate for a study, and the same comparison between two stored sweeps."""

import logging
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from raterlab.experiments.registry import STUDIES
from raterlab.experiments.requests import Methods, PathLike, StudyLike, make_request
from raterlab.experiments.views import GateLog, gate_log
from raterlab.harness import store
from raterlab.harness.compute.pool import Compute
from raterlab.harness.dispatch import Limits
from raterlab.harness.folders import claim_folder, find_sweep, slug
from raterlab.harness.gate import comparison
from raterlab.harness.gate.baseline import read_baseline, scores_of, write_baseline
from raterlab.harness.gate.comparison import Comparison
from raterlab.harness.results import tidy_results
from raterlab.harness.sweep import Request, complete, prepare

log = logging.getLogger(__name__)


def check(
    study: StudyLike,
    *,
    methods: Methods | None = None,
    baseline: PathLike | None = None,
    update: bool = False,
    seed: int | None = None,
    workers: int | None = 0,
    publish: bool = False,
    tracking_uri: str | None = None,
    out: PathLike = "results",
) -> Comparison:
    """Rerun a study's small seeded suite, and compare it with its committed baseline.

    The suite is the preset `check`, or else the study's own grid, or a sweep file's. With `update`
    the baseline is then rewritten. In a test, call ``check(...).raise_if_failed()``.
    `publish` logs the scores to MLflow: at `tracking_uri`, or else in the folder `out`.
    """
    with Compute(workers=workers) as compute, gate_log(publish, tracking_uri, Path(out)) as logged:
        return run_check(
            study, compute, logged, methods=methods, baseline=baseline, update=update, seed=seed
        )


def run_check(
    study: StudyLike,
    compute: Compute,
    logged: GateLog,
    *,
    methods: Methods | None,
    baseline: PathLike | None,
    update: bool,
    seed: int | None,
) -> Comparison:
    request = make_request(study, methods=methods, seed=seed, default_preset="check")
    path = Path(baseline or _baseline_path(study, request))
    before = None if update and not path.exists() else read_baseline(path)
    sweep = prepare(request)
    manifest = sweep.manifest
    # Nothing is kept, so that a check is always computed afresh.
    with TemporaryDirectory() as out, claim_folder(Path(out), manifest) as folder:
        results = complete(sweep, compute, folder, Limits())
    now = scores_of(manifest, results, manifest.factors)
    if before and request.overrides.get("methods") and not update:
        before = {key: sample for key, sample in before.items() if key[1] in manifest.methods}
    if update:
        kept = before if before and request.overrides.get("methods") else {}
        write_baseline(path, kept | now)
        log.info("Wrote %s.", path)
    checks = comparison.compare(before or {}, now, manifest.metrics)
    found = Comparison(manifest.study, checks, _first_errors(results))
    logged(found, manifest.provenance)
    return found


def _baseline_path(study: StudyLike, request: Request) -> Path:
    """In the package for a built-in study; otherwise beside the user's own file."""
    built_in = isinstance(study, str) and study in STUDIES
    if built_in and not request.own_methods:
        return Path(request.study.presets or ".").parent / "baseline.tsv"
    if not built_in and isinstance(study, str | os.PathLike):
        return Path(study).with_suffix(".baseline.tsv")
    folder = next((Path(file).parent for file in request.inputs["methods"]), Path())
    return (
        folder / f"{'-'.join(map(slug, [request.study.name, *request.own_methods]))}.baseline.tsv"
    )


def _first_errors(results: pd.DataFrame) -> dict[str, str]:
    first = results[results["failed"]].drop_duplicates("method")
    return {row.method: row.traceback or row.reason for row in first.itertuples()}


def compare(before: PathLike, after: PathLike, *, out: PathLike = "results") -> Comparison:
    """The gate's comparison between two stored sweeps, with the first as the baseline."""
    folders = [find_sweep(name, Path(out)) for name in (before, after)]
    manifests = [store.read_manifest(folder) for folder in folders]
    factors = list(dict.fromkeys(manifests[0].factors + manifests[1].factors))
    scores = []
    for folder, manifest in zip(folders, manifests, strict=True):
        results = tidy_results(manifest, store.read_rows(folder))
        scores.append(scores_of(manifest, results, factors))
    checks = comparison.compare(scores[0], scores[1], manifests[0].metrics | manifests[1].metrics)
    return Comparison(manifests[1].study, checks, _first_errors(results))

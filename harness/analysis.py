"""From a sweep's results to its tables, and those tables to and from its folder."""

import dataclasses
import logging
import shlex
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from raterlab.harness import store, summary
from raterlab.harness.atomic import write_atomically
from raterlab.harness.curves import curve_tables
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.findings import general_findings
from raterlab.harness.folders import slug
from raterlab.harness.manifest import Manifest
from raterlab.harness.results import tidy_results
from raterlab.harness.spreadsheet import write_csv
from raterlab.harness.study import Study
from raterlab.harness.tables import Tables

SAVED = ("summary", "differences", "timings", "curves", "fits", "crossings", "failures", "findings")

log = logging.getLogger(__name__)


def analyse(folder: Path, manifest: Manifest, results: pd.DataFrame) -> Tables:
    """Every table that needs no code of the study's."""
    made = []
    for grid in manifest.grids:
        values = summary.grid_values(manifest, grid, results)
        makers = (summary.summary_table, summary.differences_table, summary.timings_table)
        made.append([make(values) for make in makers])
    means, differences, timings = (pd.concat(t, ignore_index=True) for t in zip(*made, strict=True))
    return Tables(
        folder=folder,
        manifest=manifest,
        results=results,
        summary=means,
        differences=differences,
        timings=timings,
        failures=failures_table(folder, manifest, results),
        **curve_tables(manifest, means),
    )


def failures_table(folder: Path, manifest: Manifest, results: pd.DataFrame) -> pd.DataFrame:
    """Failures are alike if their errors begin alike, since the rest may differ every time."""
    failed = results[results["failed"]]
    kind = failed["reason"].astype("str").str.replace(r"(Error|Exception):(?s:.*)", "", regex=True)
    alike = failed.groupby(["cell", "method", kind], observed=True)["replicate"]
    first = failed.assign(count=alike.transform("size")).loc[alike.idxmin()]
    replay = [
        shlex.join(["raterlab", "replay", str(folder), f"--cell={row.cell}"])
        + f" --method {shlex.quote(row.method)} --replicate {row.replicate}"
        for row in first[["cell", "method", "replicate"]].itertuples()
    ]
    table = first[[*manifest.factors, "method", "count", "replicate", "reason", "traceback"]]
    texts = dict.fromkeys(["method", "reason", "traceback", "replay"], "str")
    table = table.assign(replay=replay).astype(texts).rename(columns={"reason": "error"})
    return table.reset_index(drop=True)


def conclude(tables: Tables, study: Study, dataset: Any) -> Tables:
    """Add the study's own tables and findings, and keep them for when its code is not at hand."""
    try:
        extras = dict(study.extras(tables, dataset)) if study.extras else {}
        tables = dataclasses.replace(tables, extras=extras)
        findings = (study.findings or general_findings)(tables)
        for name, table in {**extras, "findings": findings}.items():
            path = _kept(tables) / f"{slug(name)}.parquet"
            store.write_parquet(path, pa.Table.from_pandas(table, preserve_index=False))
    except SweepStoppedError:
        raise
    except Exception:  # A slip in the last step must not cost a night's results their summary.
        log.exception("The study's findings failed, so general ones are given instead.")
        findings = general_findings(tables)
    return _with_findings(tables, findings, tables.extras)


def _kept(tables: Tables) -> Path:
    """Named by the manifest's key, so that a sweep that has grown does not use stale findings."""
    return tables.folder / "study" / tables.manifest.key


def _with_findings(
    tables: Tables, findings: pd.DataFrame, extras: Mapping[str, pd.DataFrame]
) -> Tables:
    sentences = tuple(dict.fromkeys(filter(None, findings.get("sentence", pd.Series()).dropna())))
    findings = findings.drop(columns="sentence", errors="ignore").reset_index(drop=True)
    return dataclasses.replace(tables, findings=findings, sentences=sentences, extras=dict(extras))


def load_tables(folder: Path) -> Tables:
    """Rebuild a stored sweep's tables from its Parquet files, changing nothing."""
    manifest = store.read_manifest(folder)
    tables = analyse(folder, manifest, tidy_results(manifest, store.read_rows(folder)))
    kept = {path.stem: pd.read_parquet(path) for path in sorted(_kept(tables).glob("*.parquet"))}
    findings = kept.pop("findings") if "findings" in kept else general_findings(tables)
    return _with_findings(tables, findings, kept)


def save_tables(tables: Tables) -> None:
    """Write the tables as CSV, for reading. Nothing is ever computed from these."""
    for name, table in {**tables.extras, **{name: getattr(tables, name) for name in SAVED}}.items():
        write_atomically(tables.folder / f"{slug(name)}.csv", partial(write_csv, table))

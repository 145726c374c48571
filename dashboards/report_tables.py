"""The tables that a report shows, as text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import listing
from raterlab.algorithms.intervals import Z95
from raterlab.harness.axes import setting_text
from raterlab.harness.findings import number
from raterlab.harness.manifest import Manifest, varying
from raterlab.harness.tables import Tables

MOST_ROWS = 200


@dataclass(frozen=True)
class Shown:
    """The first rows of a table, and how many it has in all."""

    header: list[str]
    rows: list[list[str]]
    total: int


def shown_tables(tables: Tables) -> dict[str, Shown]:
    manifest = tables.manifest
    whole = {
        "findings": tables.findings,
        "fits": _fits(tables),
        "differences": _mean_differences(tables),
        "undefined": _undefined(tables),
        "failures": tables.failures.drop(columns=["traceback", "replay"]),
        "grids": _grids(manifest),
    }
    return {name: _shown(table, manifest) for name, table in whole.items()}


def _shown(table: pd.DataFrame, manifest: Manifest) -> Shown:
    dull = ["grid"] * (len(manifest.grids) == 1)
    head = table.head(MOST_ROWS).dropna(axis=1, how="all").drop(columns=dull, errors="ignore")
    exact = [name in manifest.factors for name in head]
    rows = [list(map(_cell, row, exact)) for row in head.itertuples(index=False)]
    return Shown([manifest.label(str(name)) for name in head], rows, len(table))


def _cell(value: object, exact: bool) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    return number(value) if isinstance(value, float) and not exact else setting_text(value)[:400]


def _fits(tables: Tables) -> pd.DataFrame:
    chosen = tables.fits[tables.fits["chosen"].astype(bool)]
    values: dict[int, list[str]] = {}
    for curve, name, value in chosen[["curve", "parameter", "value"]].itertuples(index=False):
        values.setdefault(curve, []).append(f"{name} = {number(value)}")
    curves = tables.curves
    labels = curves.loc[:, "grid":"x"]
    return labels.assign(
        family=curves["family"],
        formula=curves["formula"] + ";  " + [", ".join(values[curve]) for curve in curves["curve"]],
        elbow=curves["elbow"],
    )


def _mean_differences(tables: Tables) -> pd.DataFrame:
    """Cells have their own seeds, so the variances of their differences add."""
    pairs = tables.differences
    groups = [pairs[name] for name in ("grid", "metric", "method", "other")]
    difference = pairs["difference"].groupby(groups, sort=False).mean()
    variances = (pairs["se"] ** 2).groupby(groups, sort=False)
    whole = variances.count() == variances.size()
    margin = (Z95 * np.sqrt(variances.sum()) / variances.size()).where(whole)
    table = {"difference": difference, "low": difference - margin, "high": difference + margin}
    return pd.DataFrame(table).reset_index()


def _undefined(tables: Tables) -> pd.DataFrame:
    results = tables.results
    lost = results.loc[
        results["reason"].notna() & ~results["failed"], ["method", "metric", "reason"]
    ]
    counts = lost.groupby(list(lost), observed=True).size()
    return counts.sort_values(ascending=False, kind="stable").reset_index(name="count")


def _grids(manifest: Manifest) -> pd.DataFrame:
    rows = []
    for grid in manifest.grids:
        cells = [manifest.cells[key] for key in grid.cells]
        names = [*varying(cells), *manifest.factors]
        levels = {name: dict.fromkeys(setting_text(cell[name]) for cell in cells) for name in names}
        settings = "; ".join(
            f"{name} = {listing(values, most=20)}" for name, values in levels.items()
        )
        rows.append((grid.name, len(cells), grid.replicates, ", ".join(grid.methods), settings))
    return pd.DataFrame(rows, columns=["grid", "cells", "replicates", "methods", "settings"])

"""The findings that any study gets: targets met, elbows, and the best method."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.intervals import Z95
from raterlab.harness.manifest import Grid, Manifest
from raterlab.harness.tables import Tables

COLUMNS = ["finding", "value", "low", "high", "sentence"]
MOST_SENTENCES = 8


def general_findings(tables: Tables) -> pd.DataFrame:
    manifest = tables.manifest
    rows = [row for grid in manifest.grids for row in _best_methods(tables, grid)]
    rows += [_target(manifest, row) for row in tables.crossings.to_dict("records")]
    steady = tables.curves[tables.curves["elbow"].notna() & (tables.curves["elbow_share"] >= 0.5)]
    rows += [_elbow(manifest, row) for row in steady.to_dict("records")]
    labels = [name for name in manifest.factors if name not in manifest.pooled]
    grid = ["grid"] if len(manifest.grids) > 1 else []
    table = pd.DataFrame(rows, columns=[*grid, *labels, "method", "metric", *COLUMNS])
    table["sentence"] = table["sentence"].where(
        table.groupby("finding").cumcount() < MOST_SENTENCES
    )
    return table


def number(value: float) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"


def with_interval(value: float, low: float, high: float) -> str:
    if np.isnan(low) or np.isnan(high):
        return number(value)
    upper = f"to {number(high)}" if np.isfinite(high) else "or more"
    return f"{number(value)} (95% interval {number(low)} {upper})"


def _subject(manifest: Manifest, row: dict[Any, Any]) -> str:
    grid = next(grid for grid in manifest.grids if grid.name == row["grid"])
    factors = [name for name in manifest.grid_factors(grid) if name != row["x"]]
    where = ", ".join(f"{manifest.label(name)} = {row[name]}" for name in factors)
    return f"With {row['method']}{f' at {where}' if where else ''}, {manifest.label(row['metric'])}"


def _target(manifest: Manifest, row: dict[Any, Any]) -> dict[str, Any]:
    target, x = number(row["target"]), manifest.label(row["x"])
    if np.isinf(row["value"]):
        claim = f"does not reach {target} at any {x} tried"
    else:
        claim = f"reaches {target} by {x} = {with_interval(row['value'], row['low'], row['high'])}"
    sentence = f"{_subject(manifest, row)} {claim}."
    return row | {"finding": f"{row['x']}_for_{row['target']:g}", "sentence": sentence}


def _elbow(manifest: Manifest, row: dict[Any, Any]) -> dict[str, Any]:
    found = {"value": row["elbow"], "low": row["elbow_low"], "high": row["elbow_high"]}
    sentence = (
        f"{_subject(manifest, row)} has its elbow at {manifest.label(row['x'])} ="
        f" {with_interval(**found)}."
    )
    return row | found | {"finding": "elbow", "sentence": sentence}


def _best_methods(tables: Tables, grid: Grid) -> Iterator[dict[str, Any]]:
    """For each metric with a better direction: the winner over the grid, and its paired lead."""
    pairs = tables.differences[tables.differences["grid"] == grid.name]
    for name, metric in tables.manifest.metrics.items():
        rows = pairs[pairs["metric"] == name]
        if metric.better is None or rows.empty:
            continue
        gain = rows["difference"] * (1 if metric.better == "higher" else -1)
        ahead = rows.assign(gain=gain)
        behind = rows.assign(gain=-gain, method=rows["other"], other=rows["method"])
        leads = (
            pd.concat([ahead, behind])
            .groupby(["method", "other"])
            .agg(
                gain=("gain", "mean"), se=("se", lambda se: np.sqrt(np.sum(se.array**2)) / len(se))
            )
            .reset_index()
        )
        closest = leads.loc[leads.groupby("method")["gain"].idxmin()]
        best = closest.loc[closest["gain"].idxmax()]
        low, high = best["gain"] - Z95 * best["se"], best["gain"] + Z95 * best["se"]
        verdict = "is best, ahead of" if low > 0 else "is not clearly ahead of"
        where = f"the {grid.name} grid" if len(tables.manifest.grids) > 1 else "the grid"
        yield {
            **{"grid": grid.name, "method": best["method"], "metric": name, "finding": "lead"},
            **{"value": best["gain"], "low": low, "high": high},
            "sentence": f"On {tables.manifest.label(name)}, averaged over {where}, {best['method']}"
            f" {verdict} {best['other']}: by {with_interval(best['gain'], low, high)}.",
        }

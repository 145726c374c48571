"""What a continuous sweep shows, in numbers and in sentences."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from raterlab.algorithms.intervals import Z95
from raterlab.experiments.continuous.methods import METHODS
from raterlab.harness.findings import general_findings, with_interval
from raterlab.harness.tables import Tables

Row = dict[Any, Any]

MOST_SENTENCES = 3
# Each comparison worth a sentence: its name, the method, and what it is measured against.
RIVALS = [
    ("error_against_paper", "correction", "ordinal", "the paper's ordinal deformation"),
    ("paper_against_baseline", "ordinal", "aligned_mean", "the paper's baseline"),
    ("error_against_mean", "correction", "mean", "the plain mean"),
    ("error_against_mean", "consensus", "mean", "the plain mean"),
]


def findings(tables: Tables) -> pd.DataFrame:
    """The field's own findings, then those of any study, of which only budgets are spoken."""
    general = general_findings(tables)
    own = pd.DataFrame([*_error_ratios(tables), *_coverage(tables)], columns=general.columns)
    if own.empty:
        return general
    own["sentence"] = own["sentence"].where(own.groupby("finding").cumcount() < MOST_SENTENCES)
    guests = set(tables.summary["method"]) - set(METHODS)
    met = general["finding"].str.contains("_for_") & (general["value"] < float("inf"))
    lead = (general["finding"] == "lead") & (general["metric"] == "pearson") & bool(guests)
    spoken = (met & (met.cumsum() <= MOST_SENTENCES)) | lead | general["method"].isin(guests)
    general["sentence"] = general["sentence"].where(spoken)
    return pd.concat([own, general], ignore_index=True)


def _over(tables: Tables, grid: str) -> str:
    return f"Over the {grid} grid" if len(tables.manifest.grids) > 1 else "Over the grid"


def _error_ratios(tables: Tables) -> Iterator[Row]:
    """One method's 1 - r as a share of another's, on the same recordings."""
    scores = tables.results[tables.results["metric"] == "pearson"]
    errors = 1 - scores.pivot(index=["cell", "replicate"], columns="method", values="value")
    cell, replicate = (errors.index.get_level_values(level) for level in (0, 1))
    for (finding, method, other, name), grid in product(RIVALS, tables.manifest.grids):
        if not {method, other} <= set(grid.methods).intersection(errors.columns):
            continue
        rows = errors.loc[cell.isin(grid.cells) & (replicate < grid.replicates), [method, other]]
        ours, theirs = (rows.dropna()[column] for column in (method, other))
        if not (ours.mean() > 0 and theirs.mean() > 0):
            continue
        value = ours.mean() / theirs.mean()
        margin = math.exp(Z95 * (ours / ours.mean() - theirs / theirs.mean()).sem())
        found = {"value": value, "low": value / margin, "high": value * margin}
        yield {
            **{"grid": grid.name, "method": method, "metric": "pearson", "finding": finding},
            **found,
            "sentence": f"{_over(tables, grid.name)}, {method} correlates {1 - ours.mean():.3f}"
            f" with the truth and {name} {1 - theirs.mean():.3f}: its error, 1 - r, is"
            f" {with_interval(**found)} times as large.",
        }


def _coverage(tables: Tables) -> Iterator[Row]:
    summary = tables.summary
    rows = summary[(summary["metric"] == "coverage") & (summary["method"] == "correction")]
    if len(rows):
        value, margin = rows["mean"].mean(), Z95 * (rows["se"] ** 2).sum() ** 0.5 / len(rows)
        yield {
            **{"method": "correction", "metric": "coverage", "finding": "coverage"},
            **{"value": value, "low": value - margin, "high": value + margin},
            "sentence": f"The correction's 95% band holds the truth {value:.0%} of the time.",
        }

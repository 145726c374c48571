"""What a segmentation sweep found: minimum sizes, elbows, and the best boundary estimator."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from raterlab.algorithms.intervals import Z95
from raterlab.algorithms.segmentation.inference import minimum_size
from raterlab.experiments.segmentation.sample import MEASURES
from raterlab.harness.findings import with_interval
from raterlab.harness.tables import Tables

Row = dict[str, Any]

RIVALS = {"random": "chance", "cross": "other movies"}
# The paper's own four; the appendix's detection measures are left to the table.
SPOKEN = ("agreement_index", "surprise_index", "peak_to_peak", "peakiness")
NUMBERS = ["value", "low", "high"]


def findings(tables: Tables) -> pd.DataFrame:
    rows = [*_measure_findings(tables), *_estimator_findings(tables)]
    last = ["grain", "measure", "finding", *NUMBERS, "sentence"]
    first = dict.fromkeys(name for row in rows for name in row if name not in last)
    return pd.DataFrame(rows, columns=[*first, *last])


def measure_name(measure: str) -> str:
    """The measure's label without its unit."""
    return MEASURES[measure].label.partition(" (")[0]


def _measure_findings(tables: Tables) -> Iterator[Row]:
    if (effects := tables.extras.get("effects")) is None:
        return
    factors = [*effects.columns[: effects.columns.get_loc("measure")], "grain"]
    spoken = SPOKEN if len(factors) == 1 else SPOKEN[:1]
    for measure in dict.fromkeys([*SPOKEN, *MEASURES]):
        for values, curve in effects[effects["measure"] == measure].groupby(factors, dropna=False):
            where = dict(zip(factors, values, strict=True))
            rows = [*_minimum_sizes(curve), *_levelling(tables, where, measure)]
            if measure in spoken and (clauses := [row["clause"] for row in rows if row["clause"]]):
                subject = f"{measure_name(measure)}, {_describe(where)}"
                rows[0]["sentence"] = f"{subject}: {'; '.join(clauses)}."
            for row in rows:
                del row["clause"]
                yield where | {"measure": measure} | row


def _minimum_sizes(curve: pd.DataFrame) -> Iterator[Row]:
    for condition, rival in RIVALS.items():
        rows = curve[(curve["condition"] == condition) & curve["t_est"].notna()]
        if len(rows):
            size = minimum_size(*(rows[name].to_numpy() for name in ("n", "t_est", "t_est_se")))
            clause = f"stands out from {rival} at {_viewers(*size)}"
            if math.isinf(size[0]):
                clause = f"does not stand out from {rival} by {rows['n'].max()} viewers"
            yield _row(f"min_n_vs_{condition}", size, clause)


def _levelling(tables: Tables, where: Row, measure: str) -> Iterator[Row]:
    """An elbow counts only if the curve flattens, as the mixed model's quadratic trend tells."""
    if "contrasts" not in tables.extras:
        return
    trend = _select(tables.extras["contrasts"], where, measure=measure, contrast="quadratic trend")
    if not len(trend):
        return
    flattens = trend["z"].iloc[0] * (1 if measure == "peak_to_peak" else -1) > Z95
    curve = _select(tables.curves, where, metric=measure, method="same", x="n")
    if flattens and len(curve) and not math.isnan((fit := curve.iloc[0])["elbow"]):
        elbow = (fit["elbow"], fit["elbow_low"], fit["elbow_high"])
        sizes = f"{fit['x_min']:g}-{fit['x_max']:g}"
        yield _row("elbow", elbow, f"of sizes {sizes}, levels off at {_viewers(*elbow)}")
    else:
        yield _row("elbow", (math.nan,) * 3, "is not seen to level off")
    yield _row("stabilises", (float(flattens), math.nan, math.nan), "")


def _estimator_findings(tables: Tables) -> Iterator[Row]:
    """Each estimator's F1 at the largest size, with a sentence on the best."""
    scores = tables.summary[
        (tables.summary["metric"] == "boundary_f1") & (tables.summary["count"] > 0)
    ]
    for grid in tables.manifest.grids:
        if not len(rows := scores[scores["grid"] == grid.name]):
            continue
        fixed = tables.manifest.cells[grid.cells[0]]
        factors = [name for name in tables.manifest.grid_factors(grid) if name != "n"]
        rows = rows.assign(**{name: fixed[name] for name in ("n", "grain") if name not in rows})
        factors = list(dict.fromkeys([*factors, "grain"]))
        largest = rows[rows["n"] == rows["n"].max()]
        for values, rivals in largest.groupby(factors, dropna=False, observed=True):
            where = dict(zip(factors, values, strict=True))
            for rank, own in enumerate(rivals.sort_values("mean", ascending=False).itertuples()):
                f1 = (own.mean, own.mean - Z95 * own.se, own.mean + Z95 * own.se)
                sentence = (
                    f"Boundaries, {_describe(where)}: the highest F1 with {own.n:g} viewers is "
                    f"{with_interval(*f1)}, by {own.method}."
                )
                yield where | {
                    "measure": "boundary_f1",
                    "finding": f"{own.method}_at_n_{own.n:g}",
                    **dict(zip(NUMBERS, f1, strict=True)),
                    "sentence": sentence if rank == 0 and len(factors) == 1 else None,
                }


def _select(table: pd.DataFrame, where: Row, **more: str) -> pd.DataFrame:
    """Rows that match. A setting that is not a column does not vary, so it matches."""
    for name, value in (where | more).items():
        if name in table:
            table = table[table[name].isna() if pd.isna(value) else table[name] == value]
    return table


def _row(finding: str, numbers: tuple[float, ...], clause: str) -> Row:
    return {"finding": finding, **dict(zip(NUMBERS, numbers, strict=True)), "clause": clause}


def _describe(where: Row) -> str:
    further = [f"{name} {value}" for name, value in where.items() if name != "grain"]
    grain = "all presses" if where["grain"] == "all" else f"{where['grain']} grain"
    return ", ".join([grain, *further])


def _viewers(value: float, low: float, high: float) -> str:
    if not low < high:
        return f"{value:g} viewers"
    return f"{value:g} viewers ({low:g} {'or more' if math.isinf(high) else f'to {high:g}'})"

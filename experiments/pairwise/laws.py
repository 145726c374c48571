"""How the budget grows with the number of items: the paper's law against a constant per item.

Chen et al. (2016) fit ``alpha = a - b N``, where votes = alpha N ln N. Its rival is votes = c N.
"""

import numpy as np
import pandas as pd

from raterlab.algorithms.intervals import Z95
from raterlab.harness.tables import Tables

BUDGETS = ["alpha", "pairs_per_item"]
ENDS = ["value", "low", "high"]


def budgets_needed(tables: Tables) -> pd.DataFrame:
    """The crossings of R² in votes per item, with a column for every setting.

    `bracketed` is false where the target was met from the start or never.
    """
    found = tables.crossings.assign(**tables.manifest.fixed)
    found = found[(found["metric"] == "r2") & found["x"].isin(BUDGETS)]
    smallest = found["curve"].map(tables.curves.set_index("curve")["x_min"])
    found = found.assign(bracketed=np.isfinite(found["value"].astype(float)))
    found["bracketed"] &= found["value"] > smallest
    unit = np.where(found["x"] == "alpha", np.log(found["n_items"].astype(float)), 1.0)
    found[ENDS] = found[ENDS].astype(float).mul(unit, axis=0)
    return found.drop(columns=[*BUDGETS, "curve", "x"])


def conditions(needed: pd.DataFrame, *, apart_from: list[str]) -> list[pd.DataFrame]:
    """Split the budgets into sets whose rows differ only in these columns."""
    labels = needed.columns.difference([*ENDS, "bracketed", *apart_from], sort=False)
    return [rows for _, rows in needed.groupby(list(labels), sort=False, dropna=False)]


def law_tables(tables: Tables) -> dict[str, pd.DataFrame]:
    """`laws` has both fits for each condition with three or more sizes; `scaling` their points."""
    needed = budgets_needed(tables)
    lines = conditions(needed[needed["bracketed"]], apart_from=["n_items"])
    lines = [line for line in lines if len(line) >= 3]
    if not lines:
        return {}
    labels = ["grid", *tables.manifest.factors, "method", "target"]
    labels = [name for name in labels if name not in [*BUDGETS, "n_items"]]
    laws = pd.DataFrame([{**line[labels].iloc[0], **_fit_laws(line)} for line in lines])
    points = [line[[*labels, "n_items", *ENDS]].assign(law=k) for k, line in enumerate(lines)]
    return {"laws": laws.rename_axis("law").reset_index(), "scaling": pd.concat(points)}


def _fit_laws(line: pd.DataFrame) -> dict[str, float]:
    """Least squares on relative errors. A law's `error` is their root mean square."""
    n, per_item = line["n_items"].to_numpy(float), line["value"].to_numpy(float)
    terms = np.column_stack([np.ones_like(n), -n]) * (np.log(n) / per_item)[:, None]
    intercept, slope = np.linalg.lstsq(terms, np.ones_like(n))[0]
    constant = (1 / per_item).sum() / (1 / per_item**2).sum()
    se = (line["high"] - line["low"]).to_numpy(float) / 3.92
    margin = Z95 * np.sqrt((se**2).sum()) / n.size
    return {
        "smallest": n.min(),
        "largest": n.max(),
        "constant": constant,
        "constant_low": constant - margin,
        "constant_high": constant + margin,
        "constant_error": np.sqrt(np.mean((constant / per_item - 1) ** 2)),
        "intercept": intercept,
        "slope": slope,
        "linear_error": np.sqrt(np.mean((terms @ [intercept, slope] - 1) ** 2)),
        "zero_at": intercept / slope if slope > 0 else np.inf,
    }

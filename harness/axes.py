"""What each metric of a grid is shown against, in the report and in MLflow alike."""

import math

import pandas as pd

from raterlab.harness.manifest import Grid, Manifest


def grid_axes(manifest: Manifest, grid: Grid, summary: pd.DataFrame) -> dict[str | None, list[str]]:
    """The metrics to show against each setting: that of their curve, or else the grid's main one.

    The setting is None if no number varies in the grid.
    """
    rows = summary[(summary["grid"] == grid.name) & (summary["count"] > 0)]
    numeric = [
        name
        for name in manifest.grid_factors(grid)
        if pd.api.types.is_any_real_numeric_dtype(rows[name]) and rows[name].nunique() > 1
    ]
    curves = [curve for curve in manifest.curves if curve.x in numeric]
    # A setting that is sometimes unset or infinite would leave those cells off its axis.
    whole = [name for name in numeric if rows[name].abs().lt(math.inf).fillna(False).all()]
    main = curves[0].x if curves else max(whole, key=lambda n: rows[n].nunique(), default=None)
    scored = dict.fromkeys(rows["metric"])
    axes: dict[str | None, list[str]] = {}
    for metric in dict.fromkeys([*(curve.metric for curve in curves), *manifest.metrics, *scored]):
        if metric in scored:
            own: list[str | None] = [curve.x for curve in curves if curve.metric == metric]
            for x in dict.fromkeys(own or [main]):
                axes.setdefault(x, []).append(metric)
    return axes


def setting_text(value: object) -> str:
    """A setting's value as someone would type it."""
    if pd.isna(value):
        return "none"
    return f"{value:.12g}" if isinstance(value, float) else str(value)

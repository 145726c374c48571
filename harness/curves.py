"""Fit a study's curves to its summary, with bootstrap intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from raterlab.algorithms.curves import FAMILIES, Fit, crossing, elbow, fit_curves
from raterlab.algorithms.intervals import interval
from raterlab.harness.manifest import Manifest
from raterlab.harness.seeds import Stream
from raterlab.harness.study import Curve, Metric

DRAWS = 400
DRAWN_POINTS = 40

Row = dict[str, Any]

CURVE_COLUMNS = ["x_min", "x_max", "family", "formula", "family_share"]
CURVE_COLUMNS += ["elbow", "elbow_low", "elbow_high", "elbow_share"]
FIT_COLUMNS = ["curve", "family", "chosen", "bic", "parameter", "value", "low", "high"]
POINT_COLUMNS = ["curve", "x", "mean", "se", "fitted", "low", "high"]


@dataclass(frozen=True)
class Series:
    """One method's means of one metric along x. Rows of `draws` after the first are resampled."""

    labels: Row
    x: np.ndarray
    draws: np.ndarray
    se: np.ndarray
    counts: np.ndarray
    within: float


def curve_tables(manifest: Manifest, summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The `curves`, `fits`, `points` and `crossings` tables."""
    curves, fits, points, crossings = [], [], [], []
    for number, (curve, series) in enumerate(_all_series(manifest, summary)):
        labels = {"curve": number, **series.labels}
        fitted = fit_curves(
            series.x, series.draws, series.counts, within=series.within, families=curve.families
        )
        if fitted:
            winners = np.argmin([fit.bic for fit in fitted], axis=0)
            curves.append(labels | _describe(series, fitted, winners))
            fits += _parameter_rows(number, fitted, fitted[winners[0]])
            points.append(_points(number, series, fitted[winners[0]]))
        metric = manifest.metrics.get(curve.metric, Metric())
        crossings += [labels | _crossing(series, target, metric) for target in curve.targets]
    names = ["curve", *summary.columns[: summary.columns.get_loc("count")], "x"]
    return {
        "curves": pd.DataFrame(curves, columns=names + CURVE_COLUMNS),
        "fits": pd.DataFrame(fits, columns=FIT_COLUMNS),
        "points": pd.DataFrame(
            np.vstack([np.empty((0, 7)), *points]), columns=POINT_COLUMNS
        ).astype({"curve": int}),
        "crossings": pd.DataFrame(crossings, columns=[*names, "target", "value", "low", "high"]),
    }


def _all_series(manifest: Manifest, summary: pd.DataFrame) -> Iterator[tuple[Curve, Series]]:
    labels = list(summary.columns[: summary.columns.get_loc("count")])
    for grid in manifest.grids:
        factors = manifest.grid_factors(grid)
        for curve in manifest.curves:
            if curve.x not in factors or not pd.api.types.is_numeric_dtype(summary[curve.x]):
                continue
            rows = summary[(summary["grid"] == grid.name) & (summary["metric"] == curve.metric)]
            rows = rows[(rows["count"] > 0) & rows[curve.x].notna()]
            rows = rows[rows["method"].isin(curve.methods or grid.methods)]
            others = [name for name in labels if name != curve.x]
            for _, line in rows.groupby(others, sort=False, dropna=False):
                if len(line) >= 3:
                    yield curve, _series(manifest, line.sort_values(curve.x), others, curve.x)


def _series(manifest: Manifest, line: pd.DataFrame, others: list[str], x: str) -> Series:
    labels = {name: line[name].iloc[0] for name in others} | {"x": x}
    mean, se, sd, counts = (line[name].to_numpy(float) for name in ("mean", "se", "sd", "count"))
    # Cells have independent seeds, so their means can be resampled one by one.
    stream = Stream(manifest.identity.seed, ", ".join(map(str, labels.values())), "curve")
    noise = stream.generator().standard_normal((DRAWS, len(line))) * np.nan_to_num(se)
    within = float(np.nansum(sd**2 * (counts - 1)))
    return Series(
        labels, line[x].to_numpy(float), np.vstack([mean, mean + noise]), se, counts, within
    )


def _spread(series: Series, draws: np.ndarray) -> tuple[float, float]:
    """With one replicate there is no telling how uncertain anything is."""
    return (np.nan, np.nan) if np.isnan(series.se).all() else interval(draws[1:])


def _is_flat(series: Series) -> bool:
    """Whether the means differ by no more than noise, by analysis of variance at the 1% level."""
    means, counts = series.draws[0], series.counts
    between = counts @ (means - np.average(means, weights=counts)) ** 2
    freedom = len(means) - 1, counts.sum() - len(means)
    if not series.within:
        return False
    return bool(fdtrc(*freedom, between / freedom[0] / (series.within / freedom[1])) > 0.01)


def _describe(series: Series, fitted: list[Fit], winners: np.ndarray) -> Row:
    predictions = np.array([fit.predict(series.x) for fit in fitted])
    elbows = elbow(series.x, predictions[winners, np.arange(len(winners))])
    if _is_flat(series):
        elbows[:] = np.nan
    low, high = _spread(series, elbows)
    family = fitted[winners[0]].family
    return {
        "x_min": series.x[0],
        "x_max": series.x[-1],
        "family": family,
        "formula": FAMILIES[family].formula,
        "family_share": np.mean(winners[1:] == winners[0]),
        "elbow": elbows[0],
        "elbow_low": low,
        "elbow_high": high,
        "elbow_share": np.isclose(elbows[1:], elbows[0], equal_nan=True).mean(),
    }


def _parameter_rows(number: int, fitted: list[Fit], chosen: Fit) -> list[tuple]:
    return [
        (number, fit.family, fit is chosen, fit.bic[0], name, draws[0], *interval(draws[1:]))
        for fit in fitted
        for name, draws in fit.parameters.items()
    ]


def _points(number: int, series: Series, fit: Fit) -> np.ndarray:
    # Evenly between the tested values, so that the line is smooth on a linear or a log axis.
    steps = max(1, DRAWN_POINTS // (len(series.x) - 1))
    tested = np.arange(len(series.x)) * steps
    x = np.interp(np.arange(tested[-1] + 1), tested, series.x)
    observed = np.full((2, len(x)), np.nan)
    observed[:, tested] = series.draws[0], series.se
    predicted = fit.predict(x)
    band = np.quantile(predicted[1:], [0.025, 0.975], axis=0)
    return np.column_stack([np.full(len(x), number), x, *observed, predicted[0], *band])


def _crossing(series: Series, target: float, metric: Metric) -> Row:
    rising = series.draws[0, -1] > series.draws[0, 0]
    higher = metric.better == "higher" if metric.better else bool(rising)
    found = crossing(series.x, series.draws, target, higher=higher, best=metric.best)
    low, high = _spread(series, found)
    return {"target": target, "value": found[0], "low": low, "high": high}

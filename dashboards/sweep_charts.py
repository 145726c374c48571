"""The charts that every sweep gets: its curves, paired differences and timings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from raterlab.dashboards.curves import Layout, curve_chart, dot_chart
from raterlab.harness.axes import grid_axes, setting_text
from raterlab.harness.findings import number, with_interval
from raterlab.harness.manifest import Grid, Manifest
from raterlab.harness.study import Metric, Picture
from raterlab.harness.tables import Tables

# What a reader can take in. The tables hold everything.
MOST = {"panel": 12, "series": 16, "x": 60}
# While they share a table with the factors, a chart's columns have names that no factor can have.
DRAWN = {"_kind": "kind", "_y": "y", "_text": "text", "low": "low", "high": "high"}


@dataclass(frozen=True)
class Subject:
    """One metric of one grid, against the setting `x` if there is one."""

    tables: Tables
    grid: Grid
    x: str | None
    metric: str
    main: bool

    @property
    def manifest(self) -> Manifest:
        return self.tables.manifest

    @property
    def reading(self) -> Metric:
        return self.manifest.metrics.get(self.metric, Metric())

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["grid"] == self.grid.name) & (table["metric"] == self.metric)]

    def picture(self, suffix: str, title: str, caption: str, chart: object) -> Picture:
        several = len(self.manifest.grids) > 1
        parts = [self.grid.name * several, self.metric, self.x, suffix]
        where = f"{self.grid.description or self.grid.name}: " * several
        return Picture("-".join(filter(None, parts)), where + title, caption, chart)


def subjects(tables: Tables) -> list[Subject]:
    """The main ones first: those with a fitted curve, or else the first three of their grid."""
    manifest, found = tables.manifest, []
    fitted = {(curve.x, curve.metric) for curve in manifest.curves}
    for grid in manifest.grids:
        axes = grid_axes(manifest, grid, tables.summary)
        pairs = [(x, metric) for x, metrics in axes.items() for metric in metrics]
        main = fitted.intersection(pairs) or pairs[:3]
        found += [Subject(tables, grid, *pair, main=pair in main) for pair in pairs]
    return sorted(found, key=lambda subject: not subject.main)


def mean_picture(subject: Subject) -> Picture:
    """Means with their Monte Carlo intervals, and whatever was fitted to them."""
    means = subject.rows(subject.tables.summary)
    means = means[np.isfinite(means["mean"])]
    margin = stdtrit(means["count"] - 1, 0.975) * means["se"]
    means = means.assign(_y=means["mean"], low=means["mean"] - margin, high=means["mean"] + margin)
    means = _short_of_perfect(means, subject.reading)
    label = subject.manifest.label(subject.metric)
    chart, notes = _draw(subject, means, label, _fitted(subject), log_y=subject.reading.log_axis)
    against = f" by {_within_sentence(subject.manifest.label(subject.x))}" if subject.x else ""
    better = f" {subject.reading.better.capitalize()} is better." if subject.reading.better else ""
    return subject.picture("", label + against, f"Points are means{notes}{better}", chart)


def _short_of_perfect(means: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    """No band reaches past a perfect score, such as a correlation of 1."""
    if metric.better == "higher" and metric.best is not None:
        return means.assign(high=means["high"].clip(upper=means["_y"].clip(lower=metric.best)))
    if metric.better == "lower" and metric.best is not None:
        return means.assign(low=means["low"].clip(lower=means["_y"].clip(upper=metric.best)))
    return means


def _within_sentence(label: str) -> str:
    return label[0].lower() + label[1:] if label[1:3].isalpha() and label[1:3].islower() else label


def difference_pictures(shown: Sequence[Subject]) -> Iterator[Picture]:
    """Each method minus the first, on the main metrics that have a better direction."""
    paired = [s for s in shown if s.main and len(s.rows(s.tables.differences))]
    for subject in [s for s in paired if s.reading.better] or paired[:1]:
        pairs = subject.rows(subject.tables.differences)
        first = next(name for name in subject.grid.methods if name in set(pairs["method"]))
        pairs = pairs[(pairs["method"] == first) & np.isfinite(pairs["difference"])]
        pairs = pairs.assign(
            method=pairs["other"], _y=-pairs["difference"], low=-pairs["high"], high=-pairs["low"]
        )
        zero = pairs.assign(_kind="target", _y=0.0, low=np.nan, high=np.nan)
        label = subject.manifest.label(subject.metric)
        chart, notes = _draw(subject, pairs, f"Difference from {first}", [zero], by_method=True)
        side = {"higher": "Above", "lower": "Below", None: ""}[subject.reading.better]
        caption = f"Points are mean differences on the same data{notes}"
        caption += f" {side} zero is better than {first}." * bool(side)
        yield subject.picture("difference", f"{label}, minus that of {first}", caption, chart)


def timing_picture(tables: Tables) -> Picture:
    manifest = tables.manifest
    timings = tables.timings[tables.timings["method"].isin(manifest.methods[: MOST["x"]])]
    spread = (1000 * timings["seconds"]).groupby([timings["grid"], timings["method"]], sort=False)
    rows = spread.agg(y="median", low="min", high="max").reset_index()
    rows = rows.assign(kind="mean", x=rows["method"], series=rows["method"])
    rows["panel"] = rows["grid"] if len(manifest.grids) > 1 else ""
    rows["text"] = [
        f"{number(r.y)} ({number(r.low)} to {number(r.high)})" for r in rows.itertuples()
    ]
    log = rows["high"].max() > 10 * rows["low"].min()
    layout = Layout(
        x="", y="Time per call (ms)", series="Method", every=manifest.methods, log_y=log
    )
    caption = "The median cell, and the range over cells. Simulation and compiling are left out."
    return Picture("time", "Time per method", caption, dot_chart(rows, layout))


def _fitted(subject: Subject) -> list[pd.DataFrame]:
    """The fitted lines, elbows, targets and crossings, each with its factors."""
    tables, x = subject.tables, subject.x
    if x is None:
        return []
    curves, crossings = (subject.rows(t[t["x"] == x]) for t in (tables.curves, tables.crossings))
    points = tables.points[["curve", "x", "fitted"]].rename(columns={"x": "_x", "fitted": "_y"})
    lines = curves.merge(points, on="curve")
    lines = lines.assign(**{x: lines["_x"]})
    elbows = lines[np.isclose(lines[x].astype(float), lines["elbow"].astype(float))]
    elbows = elbows[elbows["elbow_share"] >= 0.5]
    said = _intervals(elbows, "elbow", "elbow_low", "elbow_high")
    met = crossings[np.isfinite(crossings["value"].astype(float))]
    first = subject.rows(tables.summary)[x].min()
    met = met[met["value"] > first]
    return [
        lines.assign(_kind="line"),
        elbows.assign(_kind="elbow", _text=[f"elbow at {text}" for text in said]),
        crossings.assign(_kind="target", _y=crossings["target"], low=np.nan, high=np.nan),
        met.assign(
            **{x: met["value"].map(lambda value: float(f"{value:.4g}"))},
            _kind="crossing",
            low=np.nan,
            high=np.nan,
            _y=met["target"],
            _text=[f"target met at {text}" for text in _intervals(met, "value", "low", "high")],
        ),
    ]


def _intervals(rows: pd.DataFrame, *columns: str) -> list[str]:
    return [with_interval(*values) for values in rows[list(columns)].to_numpy(float)]


def _draw(
    subject: Subject,
    means: pd.DataFrame,
    title: str,
    marks: list[pd.DataFrame],
    *,
    log_y: bool = False,
    by_method: bool = False,
) -> tuple[object, str]:
    """The chart, and the rest of a caption that begins by saying what its points are."""
    manifest, x = subject.manifest, subject.x
    others = [name for name in manifest.grid_factors(subject.grid) if name != x]
    # A lone method leaves colour free for a factor.
    lone = x and others and not by_method and means["method"].nunique() == 1
    series = others.pop() if lone else "method"
    across = x or (others.pop() if others else "method")

    def arranged(rows: pd.DataFrame) -> pd.DataFrame:
        named = [f"{manifest.label(name)}: " + _texts(rows[name]) for name in others]
        drawn = rows.reindex(columns=list(DRAWN)).rename(columns=DRAWN)
        return drawn.assign(
            panel=["\n".join(lines) for lines in zip(*named, strict=True)] or "",
            series=_texts(rows[series]),
            x=rows[across].astype(float) if x else _texts(rows[across]),
        )

    means = means.assign(_kind="mean", _text=_intervals(means, "_y", "low", "high"))
    shown, left_out = _within_limits(arranged(means).replace([np.inf, -np.inf], np.nan))
    rows = _with_marks(shown, [arranged(mark) for mark in marks if len(mark)], joined=bool(x))
    layout = Layout(
        x=manifest.label(across) if across != "method" else "",
        y=title,
        series=manifest.label(series) if lone else "Method",
        every=() if lone else manifest.methods,
        log_y=log_y,
    )
    notes = f" of {means['method'].iloc[0]}" if lone else ""
    notes += _key(rows, marks) + left_out
    return (curve_chart if x else dot_chart)(rows, layout), notes


def _texts(column: pd.Series) -> pd.Series:
    return column.astype(object).map(setting_text).astype("str")


def _within_limits(means: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Of too many panels, series or values of x, evenly spaced ones are kept."""
    notes = ""
    means = means[means["x"].notna()]
    for name, things in {"panel": "panels", "series": "series", "x": "values"}.items():
        levels = means[name].unique()
        if len(levels) > MOST[name]:
            kept = np.linspace(0, len(levels) - 1, MOST[name]).round().astype(int)
            means = means[means[name].isin(levels[kept])]
            notes += f" {MOST[name]} of {len(levels):,} {things} are shown."
    return means, notes


def _with_marks(means: pd.DataFrame, marks: list[pd.DataFrame], *, joined: bool) -> pd.DataFrame:
    """Add the marks of the series that are shown. Means without a fit are joined by a line."""
    line = ["panel", "series"]
    rows = pd.concat([means, *(mark.merge(means[line].drop_duplicates()) for mark in marks)])
    target = rows["kind"] == "target"
    rules = rows.loc[target, ["kind", "panel", "y"]].drop_duplicates()
    fitted = pd.MultiIndex.from_frame(rows.loc[rows["kind"] == "line", line])
    unfitted = means[~pd.MultiIndex.from_frame(means[line]).isin(fitted) & joined]
    joins = unfitted[[*line, "x", "y"]].assign(kind="line")
    return pd.concat([rows[~target], rules, joins], ignore_index=True)


def _key(rows: pd.DataFrame, marks: list[pd.DataFrame]) -> str:
    kinds = set(rows["kind"])
    key = ", with 95% Monte Carlo intervals." if rows["low"].notna().any() else "."
    if any(mark["_kind"].eq("line").any() for mark in marks):
        key += " Smooth lines are fitted curves."
    key += " A ring marks an elbow." * ("elbow" in kinds)
    return key + " Dashed lines show where a target is met." * ("crossing" in kinds)

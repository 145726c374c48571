"""Pictures of continuous traces, their fusion stage by stage, and its accuracy."""

from collections.abc import Iterator, Mapping
from typing import Any

import altair as alt
import pandas as pd

from raterlab.dashboards.theme import BLACK, BLUE, GREEN, ORANGE, PINK, RED, SKY
from raterlab.harness.study import Picture
from raterlab.harness.tables import Tables

MOST_CLIPS = 12
MOST_TRACES = 30
MOST_POINTS = 600
WIDTH = 720

# Each kind of line: its colour, width and dashes.
LOOKS: dict[str, tuple[str, float, list[int]]] = {
    "Annotator": ("#AAAAAA", 0.7, [1, 0]),
    "Left out": (ORANGE, 0.7, [2, 2]),
    "Trapezoid fit": (GREEN, 1.0, [1, 0]),
    "Paper's baseline": (PINK, 1.5, [4, 2]),
    "Ordinal deformation": (RED, 1.8, [1, 0]),
    "Bayesian correction": (BLUE, 1.8, [1, 0]),
    "Fused": (BLUE, 1.8, [1, 0]),
    "Truth": (BLACK, 1.2, [5, 3]),
}
KINDS = {
    "inliers": "Annotator",
    "aligned": "Annotator",
    "outliers": "Left out",
    "trapezoids": "Trapezoid fit",
    "aligned_mean": "Paper's baseline",
    "ordinal": "Ordinal deformation",
    "correction": "Bayesian correction",
    "truth": "Truth",
}
STAGES = {
    "Traces, and the paper's selection": ["outliers", "inliers", "truth"],
    "Inliers warped together, and their mean": ["aligned", "aligned_mean", "truth"],
    "Trapezoid fits, and the flat regions that they vote for": ["trapezoids"],
    "Ordinal deformation": ["aligned_mean", "ordinal", "truth"],
    "Bayesian correction, with its 95% band": ["correction", "truth"],
}


def fusion_chart(clips: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]], total: int) -> Any:
    """For each clip, its signal and band over its traces: ``annotator, used, time, value``."""
    parts = {}
    for clip, (signal, traces) in clips.items():
        kinds = traces["used"].map({True: "Annotator", False: "Left out"})
        lines = [traces.assign(kind=kinds, series=traces["annotator"])]
        lines.append(signal.assign(kind="Fused", series="fused"))
        if "truth" in signal:
            lines.append(signal.assign(kind="Truth", series="truth", value=signal["truth"]))
        parts[clip] = pd.concat(lines)
    present = {kind for lines in parts.values() for kind in lines["kind"].unique()}
    panels = []
    for clip, (signal, _) in clips.items():
        layers = [_band(signal)] if "low" in signal else []
        panel = alt.layer(*layers, _lines(parts[clip], present), width=WIDTH)
        panel = panel.properties(height=260) if total == 1 else panel.properties(height=130)
        panels.append(panel.properties(title=clip) if total > 1 else panel)
    chart = alt.vconcat(*panels)
    more = total > len(clips)
    return chart.properties(title=f"The first {len(clips)} of {total} clips") if more else chart


def study_pictures(tables: Tables) -> Iterator[Picture]:
    if "example_signals" in tables.extras:
        yield Picture(
            "stages",
            "From traces to a signal, stage by stage",
            "One recording, in the manner of Booth and Narayanan's Figures 6 to 8. Comparisons"
            " without anchors do not reveal level or scale, so in the last two panels the truth is"
            " drawn with the fused signal's mean and SD.",
            stage_chart(tables.extras["example_signals"], tables.extras["example_regions"]),
        )
    if "film_ratings" in tables.extras:
        yield Picture(
            "aggregates",
            "Agreement with overall ratings",
            "Booth and Narayanan's Figure 9 on simulated films: five at a time, each rated by its"
            " true peak, and fused on one scale. Bars are means, with 95% intervals.",
            aggregate_chart(tables.extras["film_ratings"]),
        )


def stage_chart(signals: pd.DataFrame, regions: pd.DataFrame) -> Any:
    signals = signals.assign(kind=signals["stage"].map(KINDS))
    present, panels = set(signals["kind"].dropna()), []
    for title, stages in STAGES.items():
        rows = pd.concat([signals[signals["stage"] == stage] for stage in stages])
        layers = []
        for fused in {"ordinal", "correction"}.intersection(stages):
            rows = _truth_matched(rows, fused)
        if "trapezoids" in stages:
            flats = alt.Chart(regions).mark_rect(color=GREEN, opacity=0.13)
            layers.append(flats.encode(x=_time("start"), x2="end:Q"))
        if "correction" in stages:
            edges = signals[signals["stage"] == "band"]
            layers.append(_band(edges.pivot(index="time", columns="series")["value"].reset_index()))
        panels.append(
            alt.layer(*layers, _lines(rows, present), title=title, width=WIDTH, height=120)
        )
    return alt.vconcat(*panels).resolve_scale(x="shared")


def aggregate_chart(ratings: pd.DataFrame) -> Any:
    """`ratings` has ``aggregate, method, mean, low, high``."""
    ratings = ratings.assign(method=ratings["method"].map(KINDS))
    names = list(ratings["method"].unique())
    colours = alt.Scale(domain=names, range=[LOOKS[name][0] for name in names])
    title = "Rank correlation with the ratings"
    base = alt.Chart(ratings).encode(
        x=alt.X("aggregate:N", title="Aggregate", sort=None, axis=alt.Axis(labelAngle=0)),
        xOffset=alt.XOffset("method:N", sort=names),
    )
    bars = base.mark_bar().encode(
        y=alt.Y("mean:Q", title=title),
        color=alt.Color("method:N", scale=colours, legend=alt.Legend(title=None, orient="top")),
        tooltip=["method:N", alt.Tooltip("mean:Q", format=".2f")],
    )
    errors = base.mark_rule(color=BLACK).encode(y=alt.Y("low:Q", title=title), y2="high:Q")
    return alt.layer(bars, errors, width=480, height=240)


def _truth_matched(rows: pd.DataFrame, stage: str) -> pd.DataFrame:
    is_truth, fused = rows["stage"] == "truth", rows.loc[rows["stage"] == stage, "value"]
    truth = rows.loc[is_truth, "value"]
    matched = fused.mean() + fused.std() * (rows["value"] - truth.mean()) / truth.std()
    return rows.assign(value=rows["value"].mask(is_truth, matched))


def _time(column: str) -> Any:
    scale = alt.Scale(nice=False, zero=False)
    return alt.X(f"{column}:Q", title="Time (s)", scale=scale, axis=alt.Axis(grid=False))


def _value(column: str) -> Any:
    axis = alt.Axis(tickCount=4, minExtent=30)
    return alt.Y(f"{column}:Q", title="Value", scale=alt.Scale(zero=False), axis=axis)


def _band(signal: pd.DataFrame) -> Any:
    area = alt.Chart(signal[["time", "low", "high"]]).mark_area(color=SKY, opacity=0.35)
    return area.encode(x=_time("time"), y=_value("low"), y2="high:Q")


def _lines(rows: pd.DataFrame, present: set[str]) -> Any:
    """Lines of the kinds in `LOOKS`, with a legend of all those `present` in the whole chart."""
    kinds = [kind for kind in LOOKS if kind in present]
    legend = alt.Legend(title=None, orient="top", symbolType="stroke", symbolSize=400)
    looks = [
        channel(
            "kind:N",
            scale=alt.Scale(domain=kinds, range=[LOOKS[k][i] for k in kinds]),
            legend=legend,
        )
        for i, channel in enumerate((alt.Color, alt.StrokeWidth, alt.StrokeDash))
    ]
    return (
        alt.Chart(rows[["kind", "series", "time", "value"]])
        .mark_line()
        .encode(_time("time"), _value("value"), *looks, detail="series:N", tooltip=["series:N"])
    )

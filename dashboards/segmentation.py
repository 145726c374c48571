"""Pictures of button presses, and of agreement against the number of viewers."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from raterlab.dashboards.theme import BLUE, GREEN, GREY, ORANGE, RED
from raterlab.harness.study import Metric

MOST_PANELS = 12
MOST_ROWS = 100
MOST_PRESSES = 10_000
WIDTH = 720

CONDITIONS = {
    "same": ("Same movie", BLUE, "circle"),
    "cross": ("Other movies", ORANGE, "square"),
    "random": ("Random presses", GREY, "diamond"),
}
MARKS = {
    "Beats chance": (RED, "circle"),
    "Normative only": (ORANGE, "diamond"),
    "True boundary": (GREEN, "triangle-up"),
}


def press_chart(
    presses: pd.DataFrame,
    density: pd.DataFrame,
    boundaries: pd.DataFrame,
    *,
    truth: pd.DataFrame | None = None,
) -> Any:
    """For each movie and grain, a row of presses per person under the density and its peaks."""
    marks = boundaries.assign(
        mark=np.where(boundaries["significant"], "Beats chance", "Normative only")
    )[["movie", "grain", "time", "height", "p", "mark"]]
    if truth is not None:
        marks = pd.concat([marks, truth.assign(height=0.0, mark="True boundary")])
    styles = {name: style for name, style in MARKS.items() if name in set(marks["mark"])}
    parts = presses.groupby(["movie", "grain"], sort=False)
    panels = []
    for (movie, grain), rows in list(parts)[:MOST_PANELS]:
        curve, peaks = (t[(t["movie"] == movie) & (t["grain"] == grain)] for t in (density, marks))
        end = float(np.ceil(max([rows["time"].max(), *curve["time"].tail(1)])))
        scale = alt.Scale(domain=[0, end], nice=False)
        top = _density_panel(curve, peaks, scale, styles)
        title = movie if grain == "all" else f"{movie}, {grain}"
        panels.append(alt.vconcat(top.properties(title=title), _raster(rows, scale), spacing=4))
    chart = alt.vconcat(*panels, spacing=22)
    if parts.ngroups > MOST_PANELS:
        return chart.properties(title=f"The first {MOST_PANELS} of {parts.ngroups}")
    return chart


def _density_panel(
    curve: pd.DataFrame, peaks: pd.DataFrame, scale: Any, styles: Mapping[str, tuple[str, str]]
) -> Any:
    x = alt.X("time:Q", scale=scale, axis=None)
    axis = alt.Axis(tickCount=3, minExtent=40, grid=False)
    area = (
        alt.Chart(curve[["time", "density"]].round(7))
        .mark_area(color=BLUE, opacity=0.3, line={"color": BLUE, "strokeWidth": 1}, clip=True)
        .encode(x=x, y=alt.Y("density:Q", title="Density (1/s)", axis=axis, stack=None))
    )
    chance = (
        alt.Chart(curve[["threshold"]].head(1))
        .mark_rule(color=GREY, strokeDash=[4, 3])
        .encode(y="threshold:Q")
    )
    dots = (
        alt.Chart(peaks[["time", "height", "p", "mark"]])
        .mark_point(filled=True, size=32, opacity=1)
        .encode(x=x, y="height:Q", tooltip=["time:Q", "p:Q"], **_styled("mark", styles))
    )
    return alt.layer(area, chance, dots).properties(width=WIDTH, height=90)


def _raster(presses: pd.DataFrame, scale: Any) -> Any:
    """People in order of how often they pressed. Of a crowd, evenly spaced ones are shown."""
    people = presses["participant"].value_counts().sort_index().sort_values(kind="stable").index
    count = min(len(people), MOST_ROWS, max(2, MOST_PRESSES * len(people) // len(presses)))
    shown = people[np.linspace(0, len(people) - 1, count).round().astype(int)]
    rows = presses.loc[presses["participant"].isin(shown), ["participant", "time"]].round(2)
    named, pitch = count <= 16, 11 if count <= 16 else max(2, 140 // count)
    title = f"{count} viewers" if count == len(people) else f"{count} of {len(people):,} viewers"
    axis = alt.Axis(labels=named, ticks=False, minExtent=40, labelLimit=60, grid=False)
    return (
        alt.Chart(rows, width=WIDTH, height=pitch * count)
        .mark_tick(color="#222222", thickness=1, size=0.9 * pitch, opacity=0.9, orient="vertical")
        .encode(
            x=alt.X("time:Q", scale=scale, title="Time (s)", axis=alt.Axis(grid=False)),
            y=alt.Y("participant:N", scale=alt.Scale(domain=list(shown)), title=title, axis=axis),
            tooltip=["participant:N", "time:Q"],
        )
    )


def measure_chart(
    effects: pd.DataFrame, values: pd.DataFrame, elbows: pd.DataFrame, metric: Metric
) -> Any:
    """One measure against group size in each condition, with a panel for each grain."""
    scale = alt.Scale(type="log" if metric.log_axis else "linear", nice=False, padding=8)
    floor = effects.loc[effects["q025"] > 0, "q025"].min() if metric.log_axis else -np.inf
    panels = []
    for grain, rows in effects.groupby("grain"):
        rows = rows.assign(q025=rows["q025"].clip(lower=floor))
        dots = values[values["grain"] == grain]
        # A rare value is a thousand times the rest, and would flatten the picture.
        dots = dots[dots["value"].between(rows["q025"].min(), rows["q975"].max())]
        base = _by_condition(rows[["condition", "n", "mean", "q025", "q975"]], effects)
        y: dict[str, Any] = {"scale": scale, "title": metric.label}
        layers = [
            _by_condition(dots[["condition", "n", "value"]].round(4), effects)
            .mark_point(filled=True, size=8, opacity=0.25)
            .encode(y=alt.Y("value:Q", **y)),
            _unshaped(base).mark_rule().encode(y=alt.Y("q025:Q", **y), y2="q975:Q"),
            base.mark_point(filled=True, size=45, opacity=1).encode(
                y=alt.Y("mean:Q", **y), tooltip=["n:Q", alt.Tooltip("mean:Q", format=".3~r")]
            ),
            alt.Chart(elbows.loc[elbows["grain"] == grain, ["value"]].dropna())
            .mark_text(text="^", size=20, dy=-2, fontWeight="bold")
            .encode(x="value:Q", y=alt.value("height")),
        ]
        panels.append(alt.layer(*layers).properties(title=str(grain), width=340, height=240))
    return alt.concat(*panels, columns=2).resolve_scale(color="shared", shape="shared")


def effect_chart(effects: pd.DataFrame, names: Mapping[str, str]) -> Any:
    """t_est against group size beside its critical value, by measure and grain."""
    rows = effects[effects["t_est"].notna() & effects["measure"].isin(list(names))]
    rows = rows.assign(measure=rows["measure"].map(names))
    base = _by_condition(rows[["grain", "measure", "condition", "n", "t_est", "critical"]], rows, 0)
    y = alt.Y("t_est:Q", title="t_est (SDs)")
    critical = (
        alt.Chart(base.data)
        .mark_line(color=RED, strokeDash=[4, 3], strokeWidth=1.2)
        .encode(x="at:Q", y=alt.Y("mean(critical):Q", title="t_est (SDs)"))
    )
    lines = _unshaped(base).mark_line(strokeWidth=1.5).encode(y=y)
    points = base.mark_point(filled=True, size=28, opacity=1).encode(
        y=y, tooltip=["n:Q", alt.Tooltip("t_est:Q", format=".2f")]
    )
    return (
        alt.layer(critical, lines, points)
        .properties(width=160, height=140)
        .facet(
            row=alt.Row("grain:N", title=None),
            column=alt.Column("measure:N", title=None, sort=list(names.values())),
        )
    )


def _by_condition(rows: pd.DataFrame, every: pd.DataFrame, dodge: float = 0.45) -> Any:
    """A chart with group size across, and the conditions in `every` side by side."""
    present = [name for name in CONDITIONS if name in set(every["condition"])]
    styles = {CONDITIONS[name][0]: CONDITIONS[name][1:] for name in present}
    names = rows["condition"].astype(str)
    data = rows.assign(
        at=rows["n"].astype(float) + dodge * names.map({"same": 0, "cross": 1, "random": -1}),
        condition=names.map({name: style[0] for name, style in CONDITIONS.items()}),
    )
    x = alt.X("at:Q", title="Viewers", scale=alt.Scale(nice=False, zero=True, padding=6))
    return alt.Chart(data).encode(x=x, **_styled("condition", styles))


def _unshaped(chart: Any) -> Any:
    """A line or rule with a shape would grow points at its ends."""
    plain = chart.copy(deep=["encoding"])
    plain.encoding.shape = alt.Undefined
    return plain


def _styled(column: str, styles: Mapping[str, tuple[str, str]]) -> dict[str, Any]:
    colours, shapes = ([style[i] for style in styles.values()] for i in (0, 1))
    legend = alt.Legend(title=None, orient="top", symbolOpacity=1)
    return {
        name: channel(
            f"{column}:N", scale=alt.Scale(domain=list(styles), range=looks), legend=legend
        )
        for name, channel, looks in (("color", alt.Color, colours), ("shape", alt.Shape, shapes))
    }

"""Values with intervals, as curves along a setting or as dots beside one another.

A report has dozens of these, so they are written as Vega-Lite directly, which spares Altair's
copying. Columns have fixed names: users' text is only ever data or a title, never a field name.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from raterlab.dashboards.figures import Spec
from raterlab.dashboards.theme import COLOURS, GREY, PANEL, SHAPES

COLUMNS = ["kind", "panel", "series", "x", "y", "low", "high", "text"]
MOST_TICKS = 8
SIZES = {1: {"width": 420, "height": 270}, 2: {"width": 340, "height": 230}}

_DOT = {"type": "point", "filled": True, "size": 42}
_RING = {"type": "point", "size": 190, "strokeWidth": 1.5, "fill": "transparent"}
_DASHED = {"type": "rule", "strokeDash": [4, 3], "color": GREY}
_SHOWN = {"name": "shown", "select": {"type": "point", "fields": ["series"]}}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A chart's titles and scales. `every` fixes each series' colour across charts.

    A `dense` curve has many points, which are drawn smaller.
    """

    x: str
    y: str
    series: str
    every: Sequence[str] = ()
    log_y: bool = False
    dense: bool = False


def curve_chart(rows: pd.DataFrame, layout: Layout) -> Spec:
    """Draw rows with the `COLUMNS`, each according to its kind.

    A `mean` is a point in a band from `low` to `high`; a `line` is a vertex of its series' curve;
    an `elbow` is a ring; a `target` is a level rule; and a `crossing` drops from it to the axis.
    """
    rows, y = _values(rows, layout)
    x = _along(rows.loc[rows["kind"] == "mean", "x"], layout.x)
    colour, shape = _series(rows, layout)
    tips = _tooltips(layout)

    def layer(kind: str, mark: Spec, opacity: float, **channels: Any) -> Spec:
        usual = {"x": x, "y": y, "color": colour, "opacity": _unless_hidden(opacity)}
        return _marks(kind, mark, **usual | channels)

    dot = _DOT | {"size": 20} if layout.dense else _DOT
    layers = [
        _marks("target", _DASHED, y=y),
        layer("mean", {"type": "area"}, 0.2, y=y | {"field": "low"}, y2={"field": "high"}),
        layer("line", {"type": "line", "strokeWidth": 1.6}, 1),
        layer("crossing", _DASHED, 0.9, y2={"value": "height"}, tooltip=tips),
        layer("elbow", _RING, 1, tooltip=tips),
        layer("mean", dot, 1, shape=shape, tooltip=tips),
    ]
    return _panels(layers, rows, SIZES.get(rows["panel"].nunique(), PANEL))


def dot_chart(rows: pd.DataFrame, layout: Layout) -> Spec:
    """Draw `mean` rows whose x is text: a line of the chart for each x, with values across."""
    rows, value = _values(rows, layout)
    names, series = (list(rows[name].dropna().unique()) for name in ("x", "series"))
    colour, shape = _series(rows, layout)
    if rows["x"].dropna().eq(rows["series"].dropna()).all():  # The axis names them already.
        colour, shape = colour | {"legend": None}, shape | {"legend": None}
    axis = {"title": layout.x or None, "labelLimit": 320, "ticks": False, "labelPadding": 6}
    place = {
        "y": {"field": "x", "type": "nominal", "scale": {"domain": names}, "axis": axis},
        "color": colour,
        "opacity": _unless_hidden(1),
    }
    dodged = rows.groupby(["panel", "x"])["series"].nunique().max() > 1
    if dodged:
        place["yOffset"] = {"field": "series", "type": "nominal", "scale": {"domain": series}}
    bar = {"type": "rule", "strokeWidth": 1.5}
    layers = [
        _marks("target", _DASHED, x=value),
        _marks("mean", bar, x=value | {"field": "low"}, x2={"field": "high"}, **place),
        _marks("mean", _DOT, x=value, shape=shape, tooltip=_tooltips(layout), **place),
    ]
    size = SIZES.get(rows["panel"].nunique(), PANEL)
    height = len(names) * (12 + 10 * len(series) if dodged else 22)
    return _panels(layers, rows, size | {"height": height})


def _unless_hidden(opacity: float) -> Spec:
    return {"condition": {"param": "shown", "value": opacity}, "value": 0}


def _marks(kind: str, mark: Spec, **channels: Any) -> Spec:
    only = {"filter": {"field": "kind", "equal": kind}}
    return {"mark": mark, "transform": [only], "encoding": channels}


def _series(rows: pd.DataFrame, layout: Layout) -> tuple[Spec, Spec]:
    """The channels of colour and shape."""
    present = dict.fromkeys(rows["series"].dropna())
    places = {name: at for at, name in enumerate(layout.every or present) if name in present}
    legend = {"title": layout.series, "symbolOpacity": 1, "symbolSize": 70}

    def channel(looks: list[str]) -> Spec:
        scale = {"domain": list(places), "range": [looks[i % len(looks)] for i in places.values()]}
        return {"field": "series", "type": "nominal", "scale": scale, "legend": legend}

    return channel(COLOURS), channel(SHAPES)


def _tooltips(layout: Layout) -> list[Spec]:
    titles = {"series": layout.series, "x": layout.x or "Case", "text": layout.y}
    # Vega-Lite pastes these titles into an expression, and escapes only their quotes.
    return [
        {"field": field, "type": "nominal", "title": re.sub(r"[\\\s]", " ", title)}
        for field, title in titles.items()
    ]


def _values(rows: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, Spec]:
    """The rows and their channel. On a log axis, a band or fit that dips to zero is cut short."""
    least = rows.loc[rows["kind"] == "mean", "y"].min()
    if log := layout.log_y and least > 0:
        rows = rows[rows["y"] > least / 10]
        rows = rows.assign(low=rows["low"].clip(lower=least / 3))
    span = np.nanmin(rows[["y", "low"]]), np.nanmax(rows[["y", "high"]])
    return rows, _channel("y", layout.y, span, log=log)


def _along(x: pd.Series, title: str) -> Spec:
    """Logarithmic if that spaces the values more evenly, with ticks on them if they are few."""
    tested = np.unique(x.to_numpy(float))
    wide = len(tested) > 2 and tested[0] > 0 and tested[-1] >= 6 * tested[0]
    log = wide and _smallest_gap(np.log(tested)) > 1.5 * _smallest_gap(tested)
    channel = _channel("x", title, (tested[0], tested[-1]), log=log)
    if 1 < len(tested) <= MOST_TICKS and _smallest_gap(np.log(tested) if log else tested) > 0.07:
        channel["axis"] |= {"values": tested.tolist(), "tickCount": 100}
    return channel


def _smallest_gap(values: np.ndarray) -> float:
    return float(np.diff(values).min() / np.ptp(values))


def _channel(field: str, title: str, span: tuple[float, float], *, log: bool) -> Spec:
    ordinary = 1e-4 <= max(map(abs, span)) < 1e7 or not any(span)
    axis: Spec = {"format": ",.6~r" if ordinary else ".3~g", "labelOverlap": True, "tickCount": 5}
    if log and span[1] > 4 * span[0]:
        powers = np.arange(np.floor(np.log10(span[0])), np.log10(span[1]) + 1)
        steps = [1, 2, 5] if span[1] < 300 * span[0] else [1]
        ticks = [float(f"{step}e{power:.0f}") for power in powers for step in steps]
        axis |= {"values": ticks, "tickCount": 100}
    scale = {"nice": False, "padding": 11, **({"type": "log"} if log else {"zero": False})}
    if log:
        title = f"{title[:-1]}, log scale)" if title.endswith(")") else f"{title} (log scale)"
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": axis}


def _panels(layers: list[Spec], rows: pd.DataFrame, size: Spec) -> Spec:
    """A panel for each value of `panel`, in the order of the rows. It may have several lines."""
    places, titles = pd.factorize(rows["panel"])
    numbered = np.array([f"{place:03}\n{title}" for place, title in enumerate(titles)])
    table = rows.reindex(columns=COLUMNS).assign(panel=numbered[places]).to_numpy()
    values = [_record(row) for row in table]
    kinds = set(rows["kind"])
    layers = [layer for layer in layers if layer["transform"][0]["filter"]["equal"] in kinds]
    # Layers share the legend of the first that has one, so that layer must own the selection.
    first = next(layer for layer in layers if "color" in layer["encoding"])
    first["params"] = [
        _SHOWN | ({"bind": "legend"} if first["encoding"]["color"]["legend"] else {})
    ]
    data, panel = {"data": {"values": values}}, {"layer": layers}
    if not any(titles):
        return data | panel | size
    header = {"labelExpr": r"slice(split(datum.value, '\n'), 1)", "labelLimit": size["width"]}
    return data | {
        "spec": panel | size,
        "facet": {"field": "panel", "type": "nominal", "title": None, "header": header},
        "columns": 2 if len(titles) == 4 else 3,
        "resolve": {"axis": {"x": "independent"}},
    }


def _record(row: np.ndarray) -> Spec:
    """JSON has no NaN or infinity, and a chart has no use for more than eight digits."""
    return {
        name: float(f"{value:.8g}") if isinstance(value, float) else value
        for name, value in zip(COLUMNS, row, strict=True)
        if not isinstance(value, float) or math.isfinite(value)
    }

"""The picture of a plan: what each budget buys."""

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from raterlab.dashboards.curves import Layout, curve_chart
from raterlab.dashboards.export import specification
from raterlab.dashboards.pages import framed, render
from raterlab.harness.findings import number, with_interval


def plan_chart(curve: pd.DataFrame) -> Any:
    """A chart for each panel of `Plan.curve`: its bands, its target, and where that is met."""
    options = list(dict.fromkeys(curve["option"].astype(str)))
    charts = []
    for (title, unit), rows in curve.groupby(["panel", "unit"], sort=False):
        across = f"{str(unit).removesuffix('s')}s".capitalize()
        up = str(title).replace("_", " ")
        layout = Layout(x=across, y=up, series="Option", every=options, dense=True)
        lines = (part for _, line in rows.groupby("option", sort=False) for part in _marks(line))
        charts.append(curve_chart(pd.concat(lines).assign(panel=""), layout))
    apart = {"scale": {"color": "independent", "shape": "independent"}}
    spec = specification({"concat": charts, "columns": 2, "resolve": apart})
    return alt.ConcatChart.from_dict(spec, validate=False)


def _marks(line: pd.DataFrame) -> Iterator[pd.DataFrame]:
    line = line.sort_values("budget")
    x, y = line["budget"].to_numpy(float), line["mean"].to_numpy(float)
    series, target = str(line["option"].iloc[0]), float(line["target"].iloc[0])
    means = pd.DataFrame({"series": series, "x": x, "y": y})
    yield means.assign(kind="line")
    bands = line[["mean", "low", "high"]].to_numpy(float)
    texts = [with_interval(*band) for band in bands]
    yield means.assign(kind="mean", low=bands[:, 1], high=bands[:, 2], text=texts)
    yield pd.DataFrame([{"kind": "target", "y": target}])
    gap = y - target
    for before in np.flatnonzero(gap[:-1] * gap[1:] <= 0)[:1]:
        share = gap[before] / ((gap[before] - gap[before + 1]) or 1)
        at = x[before] + share * (x[before + 1] - x[before])
        met = {"kind": "crossing", "series": series, "x": at, "y": target}
        yield pd.DataFrame([met | {"text": f"target met at about {number(at)}"}])


def notebook_html(
    sentences: Sequence[str], tables: Sequence[pd.DataFrame], curve: pd.DataFrame
) -> str:
    parts = [f"<p>{escape(sentence)}</p>" for sentence in sentences]
    if len(curve):
        page = render("chart.html", title="Plan", specs=[specification(plan_chart(curve))])
        parts.append(framed(page, height=420))
    return "".join(parts + [table.to_html(index=False, float_format=number) for table in tables])

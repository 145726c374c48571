"""Pictures of pairwise designs, scores and scaling laws."""

from collections.abc import Iterator
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from raterlab.dashboards.theme import BLACK, GREY, PANEL
from raterlab.harness.study import Picture
from raterlab.harness.tables import Tables

MOST_ITEMS = 60
MOST_PANELS = 12
DECADES = alt.Axis(values=[10.0**power for power in range(-6, 8)], format=",~r")

# The figures of Chen et al. (2016): number, grid, x, y, target line and title.
PAPER_FIGURES = [
    (3, "budget", "alpha", "r2", 0.9, "R² against the budget"),
    (5, "budget", "alpha", "seconds", None, "Run time against the budget"),
    (6, "noise", "sigma", "r2", 0.9, "R² against noise"),
    (7, "budget", "alpha", "accuracy", 0.95, "Accuracy against the budget"),
    (8, "noise", "sigma", "accuracy", 0.95, "Accuracy against noise"),
]


def ranking_chart(ranking: pd.DataFrame, *, by: str | None = None) -> Any:
    """Scores and intervals, best on top. Of a long ranking, evenly spaced ranks are shown."""
    groups = ranking.groupby([by, "component"] if by else ["component"], sort=False)
    panels = []
    for (*label, component), rows in list(groups)[:MOST_PANELS]:
        notes = [f"{by}: {value}" for value in label]
        notes += [f"component {component}"] * bool(ranking["component"].any())
        notes += [f"{MOST_ITEMS} of {len(rows):,} items"] * (len(rows) > MOST_ITEMS)
        shown = np.unique(np.linspace(0, len(rows) - 1, MOST_ITEMS).round().astype(int))
        panels.append(_ranking_panel(rows.iloc[shown]).properties(title=", ".join(notes)))
    chart = alt.concat(*panels, columns=3).resolve_scale(x="shared")
    more = groups.ngroups > MOST_PANELS
    return chart.properties(title=f"{MOST_PANELS} of {groups.ngroups} groups") if more else chart


def _ranking_panel(rows: pd.DataFrame) -> Any:
    names = rows["rank"].astype(str) + ". " + rows["item"].astype(str)
    data = rows[["score", "low", "high"]].assign(item=names)
    title = "Score, with 95% interval" if data["low"].notna().any() else "Score"
    base = alt.Chart(data, width=320, height=alt.Step(15)).encode(
        y=alt.Y("item:N", sort=None, title=None, axis=alt.Axis(labelLimit=260)),
        tooltip=[
            "item:N",
            *(alt.Tooltip(f"{c}:Q", format=".3f") for c in ("score", "low", "high")),
        ],
    )
    bars = base.mark_rule().encode(x=alt.X("low:Q", title=title).axis(tickCount=6), x2="high:Q")
    return bars + base.mark_circle(size=45, opacity=1).encode(x=alt.X("score:Q", title=title))


def study_pictures(tables: Tables) -> Iterator[Picture]:
    paper = tables.manifest.preset == "paper"
    if "laws" in tables.extras:
        yield Picture(
            "scaling_law",
            "Figure 4: the budget for a target" if paper else "The budget for a target",
            "Points are simulated, with 95% intervals. The paper's law is a straight line in N, "
            "which must reach zero. A constant number of votes per item is the curve c / ln N.",
            _scaling(tables),
        )
    for number, grid, x, y, target, title in PAPER_FIGURES if paper else []:
        rows = _figure_rows(tables, grid, y)
        if len(rows) and {x, "n_items"} <= set(rows):
            chart = _paper_figure(tables, rows, x, y, target)
            caption = "Means over replicates. Net wins reproduces the paper's own estimates."
            yield Picture(f"paper_figure_{number}", f"Figure {number}: {title}", caption, chart)
    yield Picture(
        "design_graphs",
        "The designs as graphs",
        "One collection of three votes per item for 40 items. Each line is a pair that was asked.",
        _graphs(tables.extras["example_graphs"]),
    )
    yield Picture(
        "true_against_estimated",
        "True against estimated scores",
        "The default fit to one collection of eight votes per item for 300 items, with 95% "
        "intervals. The prior pulls scores towards zero; the intervals allow for that.",
        _scores(tables.extras["example_scores"]),
    )


def _graphs(edges: pd.DataFrame) -> Any:
    def ends(suffix: str) -> dict[str, Any]:
        scale = alt.Scale(domain=[-1.1, 1.1], nice=False)
        return {
            "x": alt.X(f"x{suffix}:Q", axis=None, scale=scale),
            "y": alt.Y(f"y{suffix}:Q", axis=None, scale=scale),
        }

    base = alt.Chart(edges, width=200, height=200)
    lines = base.mark_rule(color=GREY, strokeWidth=0.6).encode(**ends(""), x2="x2:Q", y2="y2:Q")
    nodes = (
        base.mark_circle(size=60, opacity=1).encode(
            **ends(suffix),
            color=alt.Color(f"truth{suffix}:Q", title="True score").scale(scheme="viridis"),
        )
        for suffix in ("", "2")
    )
    return _by_design(alt.layer(lines, *nodes), edges)


def _scores(scores: pd.DataFrame) -> Any:
    base = alt.Chart(scores, width=200, height=200).encode(
        x=alt.X("truth:Q", title="True score, in log odds")
    )
    y: dict[str, Any] = {"title": "Estimated score"}
    layers = alt.layer(
        base.mark_rule(opacity=0.15, color=GREY).encode(y=alt.Y("low:Q", **y), y2="high:Q"),
        base.mark_circle(size=14, opacity=0.8).encode(y=alt.Y("score:Q", **y)),
        base.mark_line(color=BLACK, strokeWidth=1).encode(y=alt.Y("truth:Q", **y)),
    )
    return _by_design(layers, scores).resolve_axis(x="independent")


def _by_design(layers: Any, rows: pd.DataFrame) -> Any:
    """Up to four panels in a row, or else rows of three."""
    columns = 4 if rows["design"].nunique() <= 4 else 3
    return layers.facet(alt.Facet("design:N", title=None), columns=columns)


def _scaling(tables: Tables) -> Any:
    laws = tables.extras["laws"]
    laws = laws[laws["target"] == laws["target"].min()]
    names = [name for name in tables.manifest.factors if name in laws and laws[name].nunique() > 1]
    laws = laws.sort_values("largest", kind="stable").drop_duplicates(
        [*names, "method"], keep="last"
    )
    parts = []
    for law in laws.head(MOST_PANELS).to_dict("records"):
        points = tables.extras["scaling"].query(f"law == {law['law']}")
        points = points[["n_items"]].join(
            points[["value", "low", "high"]].div(np.log(points["n_items"]), axis=0)
        )
        n = np.geomspace(law["smallest"], 10 * law["largest"], 60)
        fits = {
            "Constant votes per item": law["constant"] / np.log(n),
            "The paper's linear law": law["intercept"] - law["slope"] * n,
        }
        lines = pd.DataFrame(fits).assign(n_items=n).melt("n_items", var_name="fit")
        lines = lines[lines["value"].between(0, 1.5 * points["value"].max())]
        settings = ", ".join(f"{name} {law[name]}".removesuffix(".0") for name in names)
        panel = f"{law['method']}, R² {law['target']:g}|{settings}"
        parts.append(pd.concat([points, lines]).assign(panel=panel))
    data = pd.concat(parts).replace(np.inf, np.nan)
    x = alt.X("n_items:Q", title="Items", axis=DECADES).scale(type="log", nice=False, padding=10)
    base = alt.Chart(data, **PANEL).encode(x=x)
    y: dict[str, Any] = {"title": "Votes / (N ln N) needed"}
    seen = base.transform_filter("!isValid(datum.fit)")
    fit: dict[str, Any] = {"shorthand": "fit:N", "title": None, "legend": alt.Legend(orient="top")}
    header = alt.Header(labelExpr="split(datum.value, '|')")
    return (
        alt.layer(
            base.transform_filter("isValid(datum.fit)")
            .mark_line()
            .encode(
                y=alt.Y("value:Q", **y), color=alt.Color(**fit), strokeDash=alt.StrokeDash(**fit)
            ),
            seen.mark_rule(color=BLACK).encode(y=alt.Y("low:Q", **y), y2="high:Q"),
            seen.mark_circle(color=BLACK, opacity=1).encode(y=alt.Y("value:Q", **y)),
        )
        .facet(alt.Facet("panel:N", title=None, header=header), columns=3)
        .resolve_axis(x="independent")
    )


def _figure_rows(tables: Tables, grid: str, y: str) -> pd.DataFrame:
    if y == "seconds":
        rows = tables.timings.rename(columns={"seconds": "mean"})
    else:
        rows = tables.summary[tables.summary["metric"] == y]
    return rows[rows["grid"] == grid]


def _paper_figure(tables: Tables, rows: pd.DataFrame, x: str, y: str, target: float | None) -> Any:
    label, timed = tables.manifest.label, y == "seconds"
    base = alt.Chart(rows[[x, "n_items", "method", "mean"]], **PANEL)
    axis = alt.Y("mean(mean):Q", title="Seconds for one fit" if timed else label(y))
    layers = [
        base.mark_line(point=True).encode(
            x=alt.X(f"{x}:Q", title=label(x)),
            y=axis.scale(type="log").axis(DECADES) if timed else axis.scale(zero=False),
            color=alt.Color("n_items:O", title="Items").scale(scheme="viridis"),
        )
    ]
    if target:
        layers.append(base.mark_rule(strokeDash=[4, 3], color=GREY).encode(y=alt.datum(target)))
    return alt.layer(*layers).facet(alt.Facet("method:N", title=None), columns=3)

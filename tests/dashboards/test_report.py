import logging

import altair as alt
import numpy as np
import pandas as pd
import pytest

import raterlab
from raterlab.dashboards.figures import to_svg
from raterlab.dashboards.report import report_figures, report_page
from raterlab.experiments.planning import Plan
from tests.dashboards import awkward
from tests.harness import toy


def marks(figure, kind):
    rows = pd.DataFrame(figure.spec["data"]["values"])
    return rows[rows["kind"] == kind]


def figures_of(tables, pictures=None):
    return {figure.name: figure for figure in report_figures(tables, pictures)}


def test_charts_show_the_numbers_of_the_tables(tmp_path):
    tables = toy.run(tmp_path, replicates=60, settings={"spread": [1.0, 1.2]})
    figures = figures_of(tables)
    assert list(figures) == ["error-n", "estimate-n", "error-n-difference", "time"]
    curve, summary = figures["error-n"], tables.summary.query("metric == 'error'")
    means = marks(curve, "mean")
    np.testing.assert_allclose(means["y"], summary["mean"], rtol=1e-6)
    np.testing.assert_allclose(means["high"] - means["y"], 2 * summary["se"], rtol=1e-3)
    np.testing.assert_allclose(marks(curve, "line")["y"], tables.points["fitted"], rtol=1e-6)
    steady = tables.curves.query("elbow_share >= 0.5")
    np.testing.assert_allclose(marks(curve, "elbow")["x"], steady["elbow"])
    np.testing.assert_allclose(marks(curve, "crossing")["x"], tables.crossings["value"], rtol=1e-3)
    assert means["panel"].nunique() == 2
    paired = tables.differences.query("metric == 'error'")
    drawn = marks(figures["error-n-difference"], "mean")
    assert set(drawn["series"]) == {"noisy"}
    np.testing.assert_allclose(drawn["y"], -paired["difference"], rtol=1e-6)
    alt.FacetChart.validate(curve.spec)


def fails(data, rng):
    raise ValueError("no")


def undefined(data, estimate):
    return {"error": raterlab.Undefined("never"), "estimate": np.inf, "zero": 0.0}


def sometimes_unset(rng, limit=None, flag: bool = True):
    return rng.normal(size=3)


SHAPES = {
    "one cell": ({"grid": {}}, 4),
    "one method, one replicate": ({"methods": {"mean": toy.mean}, "replicates": 1}, 3),
    "only text factors": ({"grid": {"name": ["a", "b"]}}, 4),
    "no curves or metrics": ({"curves": [], "metrics": {}}, 4),
    "one method fails": ({"methods": {"mean": toy.mean, "fails": fails}}, 3),
    "every method fails": ({"methods": {"fails": fails}}, 0),
    "undefined, infinite and constant": ({"score": undefined}, 3),
    "a target that may never be met": ({"curves": [raterlab.Curve("error", "n", [0.06, 0.1])]}, 4),
    "unset and boolean": (
        {
            "simulate": sometimes_unset,
            "grid": {"limit": [None, 1, 2], "flag": [True, False]},
            "curves": [],
        },
        4,
    ),
}


@pytest.mark.parametrize(("changes", "count"), SHAPES.values(), ids=SHAPES)
def test_any_shape_of_study_gets_a_report(tmp_path, caplog, changes, count):
    tables = toy.run(tmp_path, toy.changed(**changes))
    figures = report_figures(tables, None)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
    assert len([f for f in figures if count or f.section != "time"]) == count
    assert all("role-mark" in to_svg(figure.spec) for figure in figures)
    assert tables.manifest.command in report_page(tables, figures)


def test_factors_may_be_named_like_a_chart_s_columns(tmp_path):
    def simulate(rng, y=1, kind="a", text="a", x="a"):
        return rng.normal(size=y)

    grid = {"y": [1, 2, 3], "kind": ["a", "b"], "text": ["c", "d"], "x": ["e", "f"]}
    curves = [raterlab.Curve("error", "y")]
    tables = toy.run(tmp_path, toy.changed(simulate=simulate, grid=grid, curves=curves))
    figure = figures_of(tables)["error-y"]
    assert set(marks(figure, "mean")["x"]) == {1, 2, 3}
    assert marks(figure, "line")["panel"].nunique() == 8
    assert marks(figure, "mean")["panel"].iloc[0] == "000\nkind: a\ntext: c\nx: e"


def test_a_large_grid_is_thinned_and_says_so(tmp_path):
    methods = {f"m{number}": toy.mean for number in range(17)}
    grid = {"n": [2, 4], "name": list("abcdefghijklm")}
    tables = toy.run(tmp_path, toy.changed(methods=methods, grid=grid, replicates=2))
    figure = figures_of(tables)["error-n"]
    assert marks(figure, "mean")[["panel", "series"]].nunique().tolist() == [12, 16]
    assert "12 of 13 panels" in figure.caption


def test_names_are_text_in_the_page_and_safe_as_files(tmp_path):
    tables = toy.run(tmp_path, awkward.STUDY)
    figures = report_figures(tables, None)
    page = report_page(tables, figures)
    assert page.count("</script>") == 2
    assert "<img src=x" not in page
    assert {path.parent.name for figure in figures for path in figure.paths(tmp_path)} == {
        "figures"
    }
    assert all("評価者 ü" in to_svg(figure.spec) for figure in figures)


def test_a_failing_picture_costs_only_itself(tmp_path, caplog):
    def pictures(tables):
        yield raterlab.Picture("Time", "Mine", "", alt.Chart(tables.summary).mark_point())
        raise KeyError("slip")

    figures = figures_of(toy.run(tmp_path), pictures)
    assert {"error-n", "Time", "time-2"} <= set(figures)
    assert "slip" in caplog.text


def test_a_notebook_shows_the_report_and_the_plan(tmp_path):
    tables = toy.run(tmp_path)
    assert tables.sentences[0] in repr(tables)
    assert "Methods compared" in tables._repr_html_()
    curve = pd.DataFrame({"budget": [10, 20, 40], "mean": [0.5, 0.7, 0.9]}).assign(
        panel="R²", option="<b>", unit="vote", low=0.4, high=1.0, target=0.8
    )
    plan = Plan(curve[["option", "budget"]], curve, pd.DataFrame(), ("It takes <30>.",))
    assert "It takes &lt;30&gt;." in plan._repr_html_()
    rows = pd.DataFrame(next(iter(plan.chart().to_dict()["datasets"].values())))
    assert rows.loc[rows["kind"] == "crossing", "x"].tolist() == [30]


def test_a_report_says_how_many_charts_it_leaves_out(tmp_path, monkeypatch):
    tables = toy.run(tmp_path, replicates=4)
    assert "left out for length" not in report_page(tables, report_figures(tables, None))
    monkeypatch.setattr("raterlab.dashboards.report.MOST_CHARTS", 1)
    figures = figures_of(tables)
    assert "estimate-n" not in figures
    assert "left out for length: 1." in report_page(tables, list(figures.values()))

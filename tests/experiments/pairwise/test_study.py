from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import raterlab
from raterlab import InputError
from raterlab.experiments.pairwise import held_out
from raterlab.experiments.pairwise.study import STUDY
from tests.algorithms.pairwise.samples import random_votes

EXAMPLE = Path(__file__).parents[3] / "examples" / "choix_method.py"


def run(out, **options):
    return raterlab.run("pairwise", out=out, workers=0, report=False, publish=False, **options)


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return run(tmp_path_factory.mktemp("quick"))


def finding(tables, name, **where):
    rows = tables.findings[tables.findings["finding"] == name]
    for column, value in where.items():
        rows = rows[rows[column] == value]
    return rows["value"].item()


def test_the_quick_preset_finds_what_the_paper_missed(quick):
    assert quick.failures.empty
    assert finding(quick, "share_of_votes_for_0.95", design="adaptive") < 0.4
    assert finding(quick, "share_of_random_for_0.9", design="regular", method="net_wins") < 0.8
    assert (
        finding(quick, "share_of_random_for_0.9", design="small_world", method="bradley_terry")
        > 0.97
    )
    law = quick.extras["laws"].iloc[0]
    assert law["constant_error"] < min(law["linear_error"], 0.05)
    assert len(quick.sentences) >= 4


def test_its_pictures_draw(quick):
    pictures = {picture.name: picture.chart.to_dict() for picture in STUDY.pictures(quick)}
    assert {"design_graphs", "true_against_estimated", "scaling_law"} <= pictures.keys()


@pytest.mark.parametrize("design", ["random", "small_world", "scale_free", "adaptive_shape"])
def test_a_design_spends_its_budget_and_is_tested_on_other_pairs(design):
    data = STUDY.simulate(np.random.default_rng(0), n_items=60, pairs_per_item=5.0, design=design)
    asked = set(map(frozenset, zip(data.winner, data.loser, strict=True)))
    assert data.winner.size == 300
    assert not asked & set(map(frozenset, data.truth.test))


def test_only_the_oracle_looks_at_the_truth():
    rng = np.random.default_rng(0)
    data = STUDY.simulate(rng, n_items=100, pairs_per_item=20.0)
    blind = type(data)(data.winner, data.loser, data.n_items)
    for name, method in STUDY.methods.items():
        assert STUDY.score(data, method(data if "oracle" in name else blind, rng))["r2"] > 0.7
    with pytest.raises(ValueError, match=r"shape \(100,\); got \(99,\)"):
        STUDY.score(data, np.zeros(99))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 1}, "both set the budget"),
        ({"pairs_per_item": 1e300}, "may have 50,000,000"),
        ({"n_items": 10}, "small world of 10 items"),
    ],
)
def test_impossible_cells_are_refused_before_anything_runs(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, settings=settings)


def test_the_choix_example_joins_the_study(tmp_path):
    assert len(EXAMPLE.read_text().splitlines()) < 40
    settings = {"grids": "designs", "n_items": 100, "design": "regular"}
    tables = run(tmp_path, methods=[f"{EXAMPLE}:ilsr"], settings=settings, replicates=2)
    r2 = tables.summary.query("metric == 'r2'").groupby("method", observed=True)["mean"].mean()
    assert r2["ilsr"] == pytest.approx(r2["bradley_terry"], abs=0.05)
    assert any("ilsr" in sentence for sentence in tables.sentences)


def test_more_real_votes_predict_better(shared, tmp_path):
    tables = run(tmp_path, data=shared / "pairwise/llmfao.csv", replicates=4)
    loss = tables.summary.query("method == 'bradley_terry' and metric == 'log_loss'")
    loss = loss.set_index("share")["mean"]
    assert loss[1.0] < loss[0.2] < loss[0.05] < np.log(2)
    assert finding(tables, "held_out_accuracy", method="bradley_terry") > 0.65


def test_held_out_votes_are_not_also_fitted():
    counts = pd.DataFrame({"left": ["a"], "right": ["b"], "left_wins": [70], "right_wins": [30]})
    data = held_out.simulate(
        np.random.default_rng(0), share=1.0, held_out=0.2, dataset=held_out.load(counts)
    )
    assert (data.winner.size, data.truth.left.size) == (80, 20)
    test_wins = np.where(data.truth.outcome == 1, data.truth.left, data.truth.right)
    assert np.bincount(np.r_[data.winner, test_wins]).tolist() == [70, 30]


def plan(out, **options):
    return raterlab.plan("pairwise", out=out, workers=0, **options)


def test_a_plan_from_assumptions_agrees_with_the_sweep(quick, tmp_path):
    found = plan(tmp_path, items=500, price=0.1)
    budgets = found.budgets.set_index("design")
    crossings = quick.crossings.query("grid == 'budget' and method == 'bradley_terry'")
    for row in crossings.query("target == 0.9").itertuples():
        assert budgets.loc[row.design, "budget"] == pytest.approx(500 * row.value, rel=0.12)
    assert (budgets["low"] < budgets["budget"]).all()
    assert np.allclose(budgets["cost"], 0.1 * budgets["budget"])
    assert "With no pilot" in found.sentences[-1]


def test_a_plan_from_a_pilot_carries_its_uncertainty(tmp_path):
    winner, loser, _ = random_votes(0, 100, 1000, sd=1.0)
    options = {"items": 50_000, "target": {"kendall": 0.6}}
    fitted = plan(tmp_path, data=pd.DataFrame({"winner": winner, "loser": loser}), **options)
    known = plan(tmp_path, settings={"score_sd": 1.0, "distribution": "gaussian"}, **options)
    a, b = fitted.budgets.iloc[1], known.budgets.iloc[1]
    assert a["low"] < b["budget"] < a["high"]
    assert a["high"] / a["low"] > 1.2 * b["high"] / b["low"]
    assert fitted.assumptions.set_index("name").loc["score_sd", "source"] == "fitted"


@pytest.mark.parametrize("options", [{"target": {"r2": 1.0}}, {"settings": {"careless": 1}}])
def test_an_unreachable_target_is_called_so(tmp_path, options):
    found = plan(
        tmp_path,
        items=200,
        **{**options, "settings": {"batches": 1, **options.get("settings", {})}},
    )
    assert np.isinf(found.budgets["budget"]).all()
    assert "unreachable" in found.sentences[0]


def test_a_pilot_too_small_or_a_senseless_target_is_refused(tmp_path):
    with pytest.raises(InputError, match="at least 30 votes"):
        plan(tmp_path, data=pd.DataFrame({"winner": ["a"], "loser": ["b"]}))
    with pytest.raises(InputError, match=r"above 0\.5"):
        plan(tmp_path, target={"accuracy": 0.4})

import numpy as np
import pandas as pd
import pytest

import raterlab
from raterlab import InputError
from raterlab.experiments.continuous import methods
from raterlab.experiments.continuous.panels import build_panels
from raterlab.experiments.continuous.pilot import HIDDEN, SEEN, fit_pilot
from raterlab.experiments.continuous.simulation import Settings, simulate


def recording(seed, **settings):
    return simulate(np.random.default_rng(seed), **Settings(duration=90, **settings).model_dump())


def pilot(**settings):
    data = recording(0, annotators=5, **settings)
    table = pd.DataFrame(data.traces.T).add_prefix("p")
    return table.assign(time=np.arange(len(table)) / data.rate, truth=data.truth)


@pytest.fixture(scope="module")
def plan(tmp_path_factory):
    out = tmp_path_factory.mktemp("plans")
    return lambda **options: raterlab.plan("continuous", out=out, workers=0, **options)


def test_the_planned_mix_meets_the_target_about_as_often_as_promised(plan):
    found = plan(target={"r": 0.95}, settings={"duration": 90}, price={"annotator": 1.5})
    annotators, comparisons, alone = found.budgets["budget"]
    assert found.budgets["cost"][:2].sum() == pytest.approx(found.budgets["total"][0])
    assert np.isinf(alone)
    met = []
    for seed in range(60):
        data = recording(seed, annotators=int(annotators), comparisons=int(comparisons), batches=5)
        estimate = methods.correction(data, np.random.default_rng(seed))
        met.append(methods.score(data, estimate)["pearson"] >= 0.95)
    assert 0.65 <= np.mean(met) <= 0.95


def test_the_curve_crosses_the_target_at_the_planned_budget(plan):
    found = plan(settings={"duration": 90}, price={"annotator": 1.5})
    annotators, comparisons, _ = found.budgets["budget"]
    line = found.curve[found.curve["option"].str.startswith(f"{annotators:.0f} ")]
    assert line.loc[line["mean"] >= 0.95, "budget"].min() == comparisons
    assert line["mean"].between(line["low"], line["high"]).all()


def test_cheap_annotators_replace_comparisons(plan):
    dear, cheap = (
        plan(settings={"duration": 90}, price={"annotator": price, "comparison": 1}).budgets[
            "budget"
        ]
        for price in (15, 0.5)
    )
    assert cheap[0] > dear[0]
    assert cheap[1] < dear[1]


def test_a_pilot_with_truth_reveals_the_population():
    table = pilot(shape="waves", pace=1.5, lag=3.0, inconsistency=0.2, faulty=0.2, fault="constant")
    fitted = fit_pilot(build_panels(raterlab.read_traces(table)), {})
    assert (fitted.settings["shape"], fitted.faulty, fitted.traces) == ("waves", 1, 5)
    for name, value in {"pace": 1.5, "lag": 3.0, "inconsistency": 0.2}.items():
        assert abs(np.log(fitted.settings[name] / value)) < 2.5 * fitted.doubts[name]
        assert fitted.doubts[name] < np.ptp(np.log((SEEN | HIDDEN)[name])) / 12**0.5


@pytest.mark.slow
def test_a_pilot_without_truth_says_what_it_cannot_reveal(plan):
    found = plan(data=pilot().drop(columns="truth"), target={"r": 0.9999})
    sources = found.assumptions.set_index("name")["source"]
    assert (sources["pace"], sources["lag"]) == ("fitted", "default")
    assert np.isinf(found.budgets["budget"]).all()
    assert all(word in " ".join(found.sentences) for word in ("unreachable", "cannot reveal"))


def test_bad_questions_are_named(plan):
    with pytest.raises(InputError, match="up to 1"):
        plan(target={"r": 2})
    with pytest.raises(InputError, match="two usable annotators"):
        plan(data=pilot()[["time", "p0"]])

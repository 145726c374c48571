import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from raterlab.algorithms.curves import crossing, elbow, fit_curves
from raterlab.algorithms.intervals import interval

X = np.arange(2.0, 33.0, 2.0)
FORMS = {
    "linear": (lambda x, a, b: a + b * x, (1, 0.1)),
    "exponential": (lambda x, a, k: a * np.exp(-k * x), (3, 0.1)),
    "logarithmic": (lambda x, a, b: a + b * np.log(x), (1, 2)),
    "asymptotic": (lambda x, a, p, k: p - (p - a) * np.exp(-k * x), (1, 5, 0.15)),
    "power": (lambda x, a, b: a * x**b, (8, -0.6)),
    "yield_loss": (lambda x, i, a: i * x / (1 + i * x / a), (0.8, 4)),
}


@pytest.mark.parametrize("family", FORMS)
def test_each_family_is_chosen_on_its_own_data_and_matches_a_fit_to_every_value(family):
    form, truth = FORMS[family]
    values = form(X, *truth) + np.random.default_rng(1).normal(0, 0.1, (50, len(X)))
    means = values.mean(axis=0)
    fits = fit_curves(X, means[None], np.full(len(X), 50.0), within=((values - means) ** 2).sum())
    best = min(fits, key=lambda fit: fit.bic[0])
    expected, _ = curve_fit(form, np.tile(X, 50), values.ravel(), truth, xtol=1e-13, ftol=1e-13)
    squares = ((values - form(X, *expected)) ** 2).sum()
    assert best.family == family
    assert [value[0] for value in best.parameters.values()] == pytest.approx(expected, rel=1e-5)
    assert best.bic[0] == pytest.approx(
        800 * np.log(squares / 800) + (len(truth) + 1) * np.log(800)
    )


def test_families_that_cannot_be_fitted_are_left_out():
    fits = fit_curves(np.array([0.0, 1, 2]), np.ones((1, 3)), np.ones(3), within=0)
    assert [fit.family for fit in fits] == ["linear", "exponential"]


def test_a_logarithm_has_its_elbow_at_ten_and_a_line_has_none():
    assert elbow(X, np.array([np.log(X), 3 * X + 1])) == pytest.approx([10, np.nan], nan_ok=True)


def test_crossings_are_exact_for_power_laws_and_mark_both_ends():
    x = np.array([1.0, 10, 100])
    means = np.array([1 - 0.5 / x, [0.95, 0.96, 0.97], [0.1, 0.2, 0.3]])
    assert crossing(x, means, 0.9, best=1) == pytest.approx([5, 1, np.inf])
    assert crossing(x - 1, np.array([[4.0, 2, 0]]), 3, higher=False) == pytest.approx([4.5])


def test_intervals_keep_infinite_draws():
    assert interval(np.array([*range(90), *[np.inf] * 10, np.nan])) == (2, np.inf)


def test_the_authors_own_summary_gives_the_corrected_elbows_and_their_families(shared):
    summary = pd.read_csv(shared / "segmentation/authors_bootstrap_summary.csv")
    targets = pd.read_csv(shared / "segmentation/paper_targets.csv").dropna(subset="best_curve")
    assert len(targets) == 13
    for target in targets.itertuples():
        rows = summary.query(
            "condition == 'same' and dataset == @target.dataset and grain == @target.grain"
            " and measure == @target.measure"
        ).sort_values("n")
        count = 2000.0 if target.dataset == "commercial" else 4000.0
        within = (rows["sd"] ** 2).sum() * (count - 1)
        fits = fit_curves(X, rows["mean"].to_numpy()[None], np.full(16, count), within=within)
        best = min(fits, key=lambda fit: fit.bic[0])
        found = best.family, elbow(X, best.predict(X))[0]
        assert found == (target.best_curve, target.recomputed_from_authors_summary)

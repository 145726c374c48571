import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from raterlab.algorithms import pairwise
from raterlab.algorithms.pairwise import fit_bradley_terry, fit_shape, variance
from raterlab.algorithms.pairwise.measures import coverage, r_squared
from raterlab.algorithms.pairwise.shape import TooFineError
from tests.algorithms.pairwise import reference_propagation, reference_shape
from tests.algorithms.pairwise.samples import compiled_only, random_votes


@pytest.mark.parametrize(("seed", "rows"), [(0, 3), (1, 8), (2, 25)])
def test_means_and_errors_are_close_to_the_exact_posterior(seed, rows):
    winner, loser, _ = random_votes(seed, 4, rows, sd=0.8)
    mean, sd = reference_propagation.moments(winner, loser, 4, 1.0)
    fit = fit_bradley_terry(winner, loser, 4, prior_sd=1.0)
    assert_allclose(fit.mean, mean, atol=0.04)
    assert_allclose(fit.se, np.hypot(sd, mean - fit.scores), rtol=0.05)


@compiled_only
@pytest.mark.parametrize("sd", [0.5, 1.5, 3])
def test_the_width_of_the_prior_is_learnt(sd):
    winner, loser, _ = random_votes(3, 4000, 40_000, sd=sd)
    assert fit_bradley_terry(winner, loser, 4000).prior_sd == pytest.approx(sd, rel=0.07)


def two_leagues():
    """Two dense groups of 100, joined by four votes."""
    (a, b, _), (c, d, _) = (random_votes(seed, 100, 4000, sd=0.7) for seed in (0, 1))
    return np.r_[a, c + 100, 0, 1, 102, 103], np.r_[b, d + 100, 100, 101, 2, 3]


@compiled_only
@pytest.mark.parametrize("votes", [random_votes(0, 200, 3000)[:2], two_leagues()])
@pytest.mark.parametrize("options", [{}, {"reference": 7}, {"prior_sd": 30.0}])
def test_errors_of_many_items_match_the_exact_inverse(monkeypatch, votes, options):
    monkeypatch.setattr(variance, "MOST_EXACT", 0)
    cheap = fit_bradley_terry(*votes, 200, **options).se
    monkeypatch.setattr(variance, "ALWAYS_EXACT", 200)
    exact = fit_bradley_terry(*votes, 200, **options).se
    assert_allclose(cheap, exact, rtol=0.2, atol=1e-6)
    assert cheap.mean() == pytest.approx(exact.mean(), rel=0.1)


def test_an_item_without_votes_has_the_prior_as_its_error():
    fit = fit_bradley_terry([0, 1], [1, 0], 3, prior_sd=2.0)
    assert (fit.scores[2], fit.se[2], fit.component[2]) == (0, 2, 1)


def simulated(seed, n, per_item, design, distribution, sd):
    rng = np.random.default_rng(seed)
    truth = pairwise.true_scores(n, rng, distribution=distribution, sd=sd)
    rater = pairwise.SimulatedRater(truth, rng)
    if design == "adaptive":
        count = per_item * n
        return *pairwise.collect_adaptively(rater, n, count, rng, batch=count // 10), truth
    return *rater.vote(pairwise.regular_design(n, per_item * n, rng)), truth


@compiled_only
@pytest.mark.parametrize("design", ["regular", "adaptive"])
@pytest.mark.parametrize(
    ("n", "distribution", "sd"),
    [
        (1000, "uniform", 2.887),
        (1000, "gaussian", 2.887),
        (1000, "gaussian", 0.5),
        (15, "gaussian", 1),
    ],
)
def test_intervals_cover_92_to_97_percent(design, n, distribution, sd):
    covered = []
    for seed in range(6 if n > 100 else 50):
        winner, loser, truth = simulated(seed, n, 10, design, distribution, sd)
        fit = fit_bradley_terry(winner, loser, n)
        covered.append(coverage(fit.low, fit.high, truth))
    assert 0.92 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("weights", [[1.0], [0.5, 1, 2]])
def test_a_learnt_shape_matches_plain_belief_propagation(weights):
    winner, loser, _ = random_votes(0, 16, 40)
    weight = np.resize(weights, 40)
    fit = fit_shape(winner, loser, 16, weight=weight)
    expected = reference_shape.means(winner, loser, weight, 16, fit.grid, fit.prior)
    assert_allclose(fit.scores, expected - expected.mean(), atol=0.05)


@compiled_only
def test_a_learnt_shape_finds_bounded_scores_and_gains_by_it():
    winner, loser, truth = simulated(0, 2000, 8, "adaptive", "uniform", 2.887)
    fit, normal = fit_shape(winner, loser, 2000), fit_bradley_terry(winner, loser, 2000)
    assert fit.converged
    assert fit.prior[abs(fit.grid) > 6].sum() < 0.01
    assert r_squared(fit.scores, truth) > r_squared(normal.scores, truth) + 0.008
    assert 0.92 <= coverage(fit.low, fit.high, truth) <= 0.97


def test_a_grid_too_coarse_for_the_votes_is_refused():
    with pytest.raises(TooFineError, match="default fit"):
        fit_shape([0, 1], [1, 2], 3, outcome=[0.9, 0.9], weight=[1e7, 1e7])


def test_plain_maximum_likelihood_has_no_posterior():
    fit = fit_bradley_terry([0, 1], [1, 0], 2, prior_sd=math.inf)
    with pytest.raises(ValueError, match="no posterior"):
        _ = fit.posterior

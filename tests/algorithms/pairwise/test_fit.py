import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, log_ndtr

from raterlab import InputError
from raterlab.algorithms.pairwise import fit_bradley_terry, fit_thurstone, mean_wins, net_wins
from raterlab.algorithms.pairwise.links import pull
from tests.algorithms.pairwise import reference_fit as reference
from tests.algorithms.pairwise.samples import compiled_only, random_votes

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 8), st.integers(1, 120), st.sampled_from([0.3, 3.0]), st.booleans())
def test_scores_minimise_the_documented_objective(seed, n, rows, prior_sd, probit):
    left, right, _ = random_votes(seed, n, rows)
    rng = np.random.default_rng(seed)
    outcome, weight = rng.choice([0, 0.2, 0.5, 1, 1], rows), rng.choice([0, 0.3, 1, 4], rows)
    fit = (fit_thurstone if probit else fit_bradley_terry)(
        left, right, n, outcome=outcome, weight=weight, prior_sd=prior_sd
    )
    expected = reference.minimum(
        lambda s: reference.loss(s, left, right, outcome, weight, prior_sd, probit=probit),
        np.zeros(n),
    )
    assert fit.converged
    assert_allclose(fit.scores, expected, atol=1e-5)


@pytest.mark.parametrize("rows", [60, 400])
def test_home_advantage_and_tie_threshold_maximise_the_likelihood(rows):
    left, right, _ = random_votes(1, 5, rows)
    rng = np.random.default_rng(2)
    outcome, home = rng.choice([0, 0.5, 1, 1], rows), rng.choice([-1, 0, 1], rows)
    fit = fit_bradley_terry(
        left, right, 5, outcome=outcome, home=home, ties="model", prior_sd=math.inf
    )
    best = reference.minimum(
        lambda x: reference.tie_loss(x[:5], np.exp(x[6]), left, right, outcome, offset=x[5] * home),
        np.zeros(7),
    )
    assert_allclose(fit.scores, best[:5] - best[:5].mean(), atol=1e-5)
    assert_allclose([fit.home, fit.tie_threshold], [best[5], np.exp(best[6])], atol=1e-5)


@pytest.mark.parametrize("lead", [-200, -30.5, -29.5, -3, 0, 2, 8])
@pytest.mark.parametrize("probit", [False, True])
def test_links_match_finite_differences(lead, probit):
    at = lead + np.array([-1e-3, 0, 1e-3])
    below, here, above = log_ndtr(at) if probit else -np.logaddexp(0, -at)
    expected = (above - below) / 2e-3, (2 * here - above - below) / 1e-6
    assert_allclose(pull(float(lead), probit), expected, rtol=1e-4, atol=1e-7)


@given(st.floats(-40, 40))
def test_the_logistic_series_matches_the_exponential(lead):
    assert_allclose(pull(lead, False), (expit(-lead), expit(lead) * expit(-lead)), rtol=1e-10)


@compiled_only
def test_tiling_the_votes_of_many_items_changes_no_result(monkeypatch):
    n, rows = 40_000, 100_000
    left, right, _ = random_votes(3, n, rows)
    rng = np.random.default_rng(3)
    options = {"outcome": rng.choice([0, 0.5, 1, 1], rows), "home": rng.choice([-1, 0, 1], rows)}
    tiled = fit_bradley_terry(left, right, n, prior_sd=1, **options)
    monkeypatch.setattr("raterlab.algorithms.pairwise.wins.FEWEST_TILED", n + 1)
    plain = fit_bradley_terry(left, right, n, prior_sd=1, **options)
    assert (tiled._model.wins.winner != plain._model.wins.winner).any()
    assert_allclose(tiled.scores, plain.scores, atol=1e-6)
    assert_allclose(tiled.home, plain.home, atol=1e-6)


@compiled_only
def test_a_large_fit_agrees_with_scikit_learn():
    from scipy.sparse import eye
    from sklearn.linear_model import LogisticRegression

    winner, loser, _ = random_votes(0, 1000, 15_000, sd=3)
    sign = np.resize([1, -1], winner.size)
    items = 3 * eye(1000, format="csr")  # The peer's prior has a width of 1.
    peer = LogisticRegression(solver="newton-cg", fit_intercept=False, tol=1e-10)
    peer.fit((items[winner] - items[loser]).multiply(sign[:, None]), sign)
    fit = fit_bradley_terry(winner, loser, 1000, prior_sd=3)
    assert_allclose(fit.scores, 3 * peer.coef_[0], atol=1e-4)


@compiled_only
def test_scores_too_wide_for_one_exponential_an_item():
    n = 200
    chain = np.arange(n - 1)
    fit = fit_bradley_terry(chain, chain + 1, n, outcome=np.full(n - 1, 0.999), prior_sd=math.inf)
    assert_allclose(-np.diff(fit.scores), math.log(999), rtol=1e-6)


@given(seeds, st.integers(2, 12), st.integers(0, 40))
def test_maximum_likelihood_exists_just_when_wins_connect_all_items(seed, n, rows):
    winner, loser, _ = random_votes(seed, n, rows, sd=0.5)
    graph = nx.empty_graph(n, nx.DiGraph)
    graph.add_edges_from(zip(winner, loser, strict=True))
    component = fit_bradley_terry(winner, loser, n).component
    found = {frozenset(np.flatnonzero(component == k)) for k in range(component.max() + 1)}
    assert found == set(map(frozenset, nx.weakly_connected_components(graph)))
    assert (np.diff(np.bincount(component)) <= 0).all()
    if nx.is_strongly_connected(graph):
        assert fit_bradley_terry(winner, loser, n, prior_sd=math.inf).converged
    else:
        with pytest.raises(InputError, match=r"does not exist .*never .*: \d"):
            fit_bradley_terry(winner, loser, n, prior_sd=math.inf)


@pytest.mark.parametrize(
    ("outcome", "home"), [([1, 1, 1, 1], [1, 1, 1, 1]), ([1, 0, 1, 0], [1, 1, -1, -1])]
)
def test_a_home_advantage_without_a_maximum_is_refused(outcome, home):
    votes = [0, 0, 1, 1], [1, 1, 0, 0], 2
    with pytest.raises(InputError, match="home advantage"):
        fit_bradley_terry(*votes, outcome=outcome, home=home, prior_sd=math.inf)
    assert np.isfinite(fit_bradley_terry(*votes, outcome=outcome, home=home).se).all()


@given(seeds, st.integers(2, 10), st.integers(0, 60), st.sampled_from([0.01, 1, 30]))
def test_the_default_is_finite_and_consistent_on_tiny_files(seed, n, rows, sd):
    winner, loser, _ = random_votes(seed, n, rows, sd=sd)
    fit = fit_bradley_terry(winner, loser, n)
    assert fit.converged
    assert (fit.se > 0.05).all()
    assert ((fit.low <= fit.scores) & (fit.scores <= fit.high)).all()
    same = fit_bradley_terry(winner, loser, n, prior_sd=fit.prior_sd)
    assert_allclose(fit.scores, same.scores, atol=1e-8)


def test_the_fit_keeps_its_own_copy_of_the_votes():
    winner, loser, _ = random_votes(0, 20, 100)
    expected = fit_bradley_terry(winner, loser, 20, prior_sd=1).se
    winner = winner.astype(np.uint32)
    fit = fit_bradley_terry(winner, loser, 20, prior_sd=1)
    winner[:] = 0
    assert_allclose(fit.se, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"winner": [0, 3]}, "Item 3 is outside 0 to 2"),
        ({"winner": np.array([0, -1], np.int8)}, "Item -1 is outside"),
        ({"winner": [0.0, 1.0]}, "integers"),
        ({"winner": [0]}, "differ in length"),
        ({"winner": [0, 2]}, "Row 1 compares item 2 with itself"),
        ({"outcome": [1, np.nan]}, "row 1 has nan"),
        ({"weight": [1, -1]}, "weight must be from 0"),
        ({"weight": [1]}, "one value for each"),
        ({"prior_sd": 0}, "prior_sd must be"),
        ({"ties": "halves"}, "Did you mean 'half'"),
        ({"reference": 3}, "reference item 3"),
        ({"n_items": 10**12}, "n_items must be"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        fit_bradley_terry(**{"winner": [0, 1], "loser": [1, 2], "n_items": 3, **change})


def test_counting_wins():
    votes = [0, 0, 1], [1, 2, 2], 4
    assert net_wins(*votes).tolist() == [2, 0, -2, 0]
    assert net_wins(*votes, outcome=[1, 0.5, 0], weight=[3, 1, 1]).tolist() == [3, -4, 1, 0]
    assert mean_wins(*votes, weight=[3, 1, 1]).tolist() == [1, -0.5, -1, 0]

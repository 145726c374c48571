"""One test for each trouble that users of other ranking tools have reported."""

import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

import raterlab
from raterlab import InputError
from raterlab.algorithms.pairwise import fit_bradley_terry, next_pairs
from raterlab.algorithms.pairwise.measures import coverage
from raterlab.algorithms.pairwise.wins import as_wins, merged
from tests.algorithms.pairwise.samples import pair_counts, random_votes


def won(winners, losers):
    return pd.DataFrame({"winner": list(winners), "loser": list(losers)})


def unordered(batch):
    return [frozenset(pair) for pair in batch.to_numpy()]


def test_01_a_tie_is_half_a_win_or_dropped_or_modelled():
    results = ["left"] * 5 + ["right"] + ["tie"] * 4
    votes = pd.DataFrame({"left": "a", "right": "b", "winner": results})
    half, dropped, modelled = (
        raterlab.rank(votes, prior_sd=math.inf, reference="b", ties=ties).iloc[0]
        for ties in ("half", "drop", "model")
    )
    # Ten votes in all, not fourteen.
    assert (half["score"], half["se"]) == pytest.approx((math.log(7 / 3), 2.1**-0.5))
    assert dropped["score"] == pytest.approx(math.log(5))
    assert modelled["score"] == pytest.approx((logit(0.5) - logit(0.1)) / 2)


def test_02_an_unbeaten_item_is_finite_by_default_and_named_under_maximum_likelihood():
    votes = won(["champion", "a", "b", "b"], ["a", "b", "a", "dud"])
    assert np.isfinite(raterlab.rank(votes)[["score", "se"]]).all(axis=None)
    with pytest.raises(InputError, match=r"beaten by the rest: champion; never beat the rest: dud"):
        raterlab.rank(votes, prior_sd=math.inf)


@pytest.mark.parametrize("prior_sd", [None, 1.0, 100.0])
def test_03_a_chain_is_strictly_monotone_and_antisymmetric(prior_sd):
    items = list("abcdefghijklmno")
    ranking = raterlab.rank(won(items[:-1], items[1:]), prior_sd=prior_sd)
    assert ranking["item"].tolist() == items
    assert ranking["rank"].tolist() == list(range(1, 16))
    assert_allclose(ranking["score"], -ranking["score"][::-1], atol=1e-9)


def test_04_a_fit_stops_on_the_gradient_and_says_when_it_has_not(caplog):
    winner, loser, _ = random_votes(0, 30, 300)
    fit = fit_bradley_terry(winner, loser, 30, prior_sd=2)
    upset = 1 / (1 + np.exp(fit.scores[winner] - fit.scores[loser]))
    gradient = np.bincount(winner, upset, 30) - np.bincount(loser, upset, 30) - fit.scores / 4
    assert fit.converged
    assert abs(gradient).max() < 1e-9
    assert not caplog.text
    short = fit_bradley_terry(winner, loser, 30, prior_sd=2, max_steps=1)
    assert (short.converged, short.steps) == (False, 1)
    assert short.residual > 1e-3
    assert "not converged" in caplog.text


def test_05_every_score_has_an_interval_that_covers():
    covered = []
    for seed in range(40):
        winner, loser, truth = random_votes(seed, 40, 400)
        ranking = raterlab.rank(won(winner, loser))
        covered.append(
            coverage(ranking["low"], ranking["high"], truth[ranking["item"].astype(int)])
        )
    assert 0.92 <= np.mean(covered) <= 0.97


def test_06_resampled_votes_stay_finite_and_scores_lie_in_their_own_bars():
    winner, loser, _ = random_votes(0, 12, 40, sd=3)
    for seed in range(30):
        fit = fit_bradley_terry(
            winner, loser, 12, weight=np.random.default_rng(seed).poisson(1, 40)
        )
        assert ((fit.low <= fit.scores) & (fit.scores <= fit.high) & (fit.se < 25)).all()


def test_07_counts_equal_repeated_rows_which_are_merged_and_a_warm_start_saves_steps():
    counts = pd.DataFrame(
        {"left": ["a", "b"], "right": ["b", "c"], "left_wins": [70, 20], "right_wins": [30, 25]}
    )
    rows = won("abbc", "bacb").loc[np.repeat(range(4), [70, 30, 20, 25])]
    numbers = ["score", "se"]
    assert_allclose(raterlab.rank(counts)[numbers], raterlab.rank(rows)[numbers], atol=1e-6)
    winner, loser, _ = random_votes(0, 10, 5000)
    assert merged(as_wins(winner, loser, 10), 10).winner.size <= 90
    cold = fit_bradley_terry(winner, loser, 10, prior_sd=1)
    assert fit_bradley_terry(winner, loser, 10, prior_sd=1, start=cold.scores).steps < cold.steps


def test_08_a_separate_group_is_labelled_and_changes_nothing(caplog):
    votes = won("aabc", "bcca")
    alone = raterlab.rank(votes, prior_sd=2)
    assert not caplog.text
    both = raterlab.rank(pd.concat([votes, won("xxx", "yyy")]), prior_sd=2)
    assert both[["component", "rank"]].to_numpy().T.tolist() == [[0, 0, 0, 1, 1], [1, 2, 3, 1, 2]]
    assert_allclose(both[["score", "se"]][:3], alone[["score", "se"]], atol=2e-3)
    assert_allclose(both["score"][:3], alone["score"], atol=1e-9)
    assert "only within a component" in caplog.text


@pytest.mark.parametrize("ids", [["007", "7", "NA"], [10**12, 5, -3]])
def test_09_the_two_columns_may_hold_different_ids(ids):
    ranking = raterlab.rank(won([ids[0], ids[0], ids[1]], [ids[1], ids[2], ids[2]]))
    assert ranking["item"].tolist() == ids


def test_10_two_items_with_the_winner_always_first():
    votes = pd.DataFrame({"left": list("a" * 7 + "b" * 3), "right": list("b" * 7 + "a" * 3)})
    top = raterlab.rank(votes.assign(winner="left"), prior_sd=math.inf, reference="b").iloc[0]
    assert (top["score"], top["se"]) == pytest.approx((math.log(7 / 3), (1 / 7 + 1 / 3) ** 0.5))


def test_11_probabilities_and_weights_need_no_dense_matrix():
    n = 30_000
    left, right, truth = random_votes(0, n, 12 * n)
    chance = 1 / (1 + np.exp(truth[right] - truth[left]))
    tracemalloc.start()
    fit = fit_bradley_terry(left, right, n, outcome=chance, weight=np.full(12 * n, 1e4), prior_sd=9)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_allclose(fit.scores, truth, atol=1e-2)
    assert peak < 100e6


def test_12_a_round_for_a_hundred_thousand_items():
    rng, n = np.random.default_rng(0), 100_000
    mean = rng.normal(0, 3, n)
    pairs = next_pairs(n, n // 2, rng, mean=mean, variance=np.ones(n))
    assert np.unique(pairs).size == n
    assert abs(np.diff(mean[pairs])).mean() < 1.5


def test_13_no_pair_repeats_and_the_ends_of_the_scale_get_no_more_than_their_turn():
    votes = None
    for _ in range(12):
        batch = raterlab.pairs(range(20), 10, votes=votes).astype(int)
        assert np.unique(batch).size >= 18
        votes = pd.concat([votes, won(batch.max(axis=1), batch.min(axis=1))])
    assert pair_counts(votes.to_numpy()).tolist() == [1] * 120
    assert pair_counts(raterlab.pairs(range(4), 12, max_repeats=2).to_numpy(int)).max() == 2


def test_14_groups_and_excluded_pairs_are_honoured():
    items = pd.DataFrame({"item": list("abcxy"), "group": list("11122")})
    banned = pd.DataFrame({"left": ["b"], "right": ["a"]})
    batch = raterlab.pairs(items, 10, exclude=banned)
    assert sorted(map(sorted, unordered(batch))) == [["a", "c"], ["b", "c"], ["x", "y"]]

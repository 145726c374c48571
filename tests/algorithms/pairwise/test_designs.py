import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from raterlab import InputError
from raterlab.algorithms import pairwise
from raterlab.algorithms.pairwise import design_graph, diagnose, measures, next_pairs
from raterlab.algorithms.pairwise.designs import unseen_pairs
from raterlab.algorithms.pairwise.matching import Ledger
from tests.algorithms.pairwise import reference_matching
from tests.algorithms.pairwise.samples import pair_counts

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 30), st.integers(1, 200))
def test_a_regular_design_has_equal_degrees(seed, n, count):
    pairs = pairwise.regular_design(n, count, default_rng(seed))
    assert pairs.shape == (count, 2)
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert np.ptp(np.bincount(pairs.ravel(), minlength=n)) <= 1


def test_a_random_design_is_uniform_over_pairs():
    counts = pair_counts(pairwise.random_design(5, 20_000, default_rng(0)))
    assert counts.size == 10
    assert abs(counts - 2000).max() < 150


@given(seeds, st.integers(3, 30), st.floats(0, 1), st.floats(0.01, 1))
def test_a_small_world_has_no_loop_or_repeat(seed, n, rewiring, fill):
    count = max(1, int(fill * (n * (n - 1) // 4)))
    pairs = pairwise.small_world_design(n, count, default_rng(seed), rewiring=rewiring)
    assert (pairs[:, 0] != pairs[:, 1]).all()
    assert pair_counts(pairs).size == count


@pytest.mark.parametrize("rewiring", [0, 0.1, 0.5, 1])
def test_a_small_world_is_like_networkx_s(rewiring):
    ours = pairwise.small_world_design(600, 3000, default_rng(0), rewiring=rewiring)
    theirs = np.array(nx.watts_strogatz_graph(600, 10, rewiring, seed=0).edges)
    a, b = diagnose(ours, 600), diagnose(theirs, 600)
    assert a.clustering == pytest.approx(b.clustering, abs=0.03)
    assert a.path_length == pytest.approx(b.path_length, rel=0.06)
    assert np.bincount(ours.ravel()).std() == pytest.approx(
        np.bincount(theirs.ravel()).std(), rel=0.12
    )


def test_any_graph_is_a_design_and_a_ring_has_known_diagnostics():
    pairs = pairwise.graph_design(nx.cycle_graph("abcdef"), 12, default_rng(0))
    assert pair_counts(pairs).tolist() == [2] * 6
    found = diagnose(pairs, 6)
    assert (found.components, found.min_degree, found.max_degree, found.clustering) == (1, 4, 4, 0)
    assert (found.path_length, found.algebraic_connectivity) == pytest.approx((9 / 5, 1))
    assert diagnose(pairs, 7).algebraic_connectivity == 0


def test_unseen_pairs_are_unseen():
    pairs = unseen_pairs(np.array([[0, 1], [2, 1]]), 3, 50, default_rng(0))
    assert set(map(frozenset, pairs.tolist())) == {frozenset((0, 2))}


@given(seeds, st.integers(2, 40))
def test_matching_is_greedy_and_then_rescues_stranded_items(seed, n):
    rng = default_rng(seed)
    used, line = pairwise.random_design(n, 2 * n, rng), rng.permutation(n)
    ledger = Ledger(2 * n)
    ledger.add(used)
    pairs = ledger.match(line, np.zeros(n, np.int64), 1)
    expected = reference_matching.greedy(line, set(map(frozenset, used.tolist())))
    assert pairs.tolist() == expected or len(pairs) > len(expected)
    assert np.unique(pairs).size == pairs.size
    assert not set(map(frozenset, pairs.tolist())) & set(map(frozenset, used.tolist()))


@given(seeds, st.integers(2, 12), st.integers(1, 150), st.integers(1, 2), st.booleans())
def test_next_pairs_keep_every_rule_and_stop_only_when_none_is_left(seed, n, count, most, informed):
    rng = default_rng(seed)
    asked, banned = pairwise.random_design(n, n, rng), pairwise.random_design(n, 3, rng)
    groups = rng.choice(["a", "b"], n, p=[0.8, 0.2])
    belief = {"mean": rng.normal(size=n), "variance": rng.random(n)} if informed else {}
    pairs = next_pairs(
        n, count, rng, asked=asked, exclude=banned, groups=groups, max_repeats=most, **belief
    )
    room = most * (groups[:, None] == groups) * (1 - np.eye(n))
    for a, b in asked:
        room[a, b] = room[b, a] = max(room[a, b] - 1, 0)
    room[tuple(banned.T)] = room[tuple(banned.T[::-1])] = 0
    assert len(pairs) == min(count, room.sum() / 2)
    for a, b in pairs:
        room[a, b] = room[b, a] = room[a, b] - 1
    assert room.min() >= 0


@pytest.mark.parametrize(("n", "count"), [(10, 9), (101, 101), (100, 250), (31, 200)])
def test_a_first_batch_is_connected_and_balanced(n, count):
    pairs = next_pairs(n, count, default_rng(0))
    assert nx.is_connected(design_graph(pairs, n))
    assert np.ptp(np.bincount(pairs.ravel())) <= 1


def test_later_batches_pair_near_items_along_the_whole_scale():
    mean = np.linspace(-10, 10, 400)
    pairs = next_pairs(400, 50, default_rng(0), mean=mean, variance=np.ones(400))
    assert abs(np.diff(mean[pairs])).mean() < 2
    assert np.histogram(mean[pairs], 4)[0].min() >= 10
    assert 0.3 < (np.diff(mean[pairs]) > 0).mean() < 0.7


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: pairwise.random_design(1, 5, rng),
        lambda rng: pairwise.regular_design(10, 10**12, rng),
        lambda rng: pairwise.small_world_design(10, 40, rng),
        lambda rng: pairwise.graph_design(nx.empty_graph(3), 2, rng),
        lambda rng: next_pairs(3, 1, rng, exclude=[[0, 3]]),
        lambda rng: next_pairs(3, 1, rng, groups=[0, 1]),
        lambda rng: pairwise.SimulatedRater(np.zeros(2), rng, sigma=-1),
        lambda rng: pairwise.true_scores(3, rng, distribution="normal"),
    ],
)
def test_impossible_requests_are_refused(call):
    with pytest.raises(InputError):
        call(default_rng(0))


@pytest.mark.parametrize(
    ("options", "chance"),
    [
        ({}, 0.75),
        ({"sigma": 0}, 1),
        ({"sigma": 0.5}, 0.9),
        ({"noise": "legacy"}, 1 - 0.75 * 0.25),
        ({"careless": 0.4}, 0.65),
    ],
)
def test_raters_vote_with_the_stated_chance(options, chance):
    rater = pairwise.SimulatedRater(np.log([3, 1]), default_rng(0), **options)
    first, second = np.zeros(20_000, int), np.ones(20_000, int)
    assert rater(first, second).mean() == pytest.approx(chance, abs=0.01)
    assert rater(second, first).mean() == pytest.approx(1 - chance, abs=0.01)


@pytest.mark.parametrize("distribution", ["uniform", "gaussian", "skewed"])
def test_true_scores_have_the_stated_spread(distribution):
    scores = pairwise.true_scores(50_000, default_rng(0), distribution=distribution, sd=2)
    assert (scores.mean(), scores.std()) == pytest.approx((0, 2), abs=0.04)


def test_measures_by_hand():
    truth = np.array([-1.0, 0, 1])
    assert measures.r_squared(3 * truth + 1, truth) == pytest.approx(1)
    assert measures.r_squared(-truth, truth) == pytest.approx(-1)
    assert measures.r_squared(0 * truth, truth) == measures.kendall_tau(0 * truth, truth) == 0
    assert measures.centred_rmse(2 * truth + 5, truth) == pytest.approx((2 / 3) ** 0.5)
    assert measures.accuracy(np.array([2, 0, -1, -1]), np.array([1, 1, 0, 1])) == 2.5 / 4
    assert measures.log_loss(np.log([3, 3]), np.array([1, 0])) == pytest.approx(-np.log(3 / 16) / 2)
    assert measures.coverage(np.array([-2, 1, 0]), np.array([0, 2, 2]), truth + 9) == 2 / 3

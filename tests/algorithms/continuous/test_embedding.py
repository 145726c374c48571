from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import approx_fprime

from raterlab.algorithms import continuous as c
from raterlab.algorithms.continuous.embedding import _loss
from raterlab.algorithms.errors import InputError
from tests.algorithms.continuous import reference_embedding as reference
from tests.algorithms.continuous.panels import SEEDS

EMBEDDINGS = [c.embed_tste, c.embed_bradley_terry]


@given(SEEDS)
def test_the_loss_and_its_gradient_match_the_definition(seed):
    rng = np.random.default_rng(seed)
    triplets = rng.random((600, 5)).argsort()[:, :3].copy()
    positions, gradient = 3 * rng.normal(size=5), np.empty(5)
    assert _loss(triplets, positions, gradient) == pytest.approx(
        reference.loss(triplets, positions)
    )
    slopes = approx_fprime(positions, lambda moved: reference.loss(triplets, moved), 1e-7)
    assert gradient == pytest.approx(slopes, abs=1e-3)


def test_pairs_are_drawn_without_replacement():
    left, right = c.draw_pairs(9, 1000, np.random.default_rng(0))
    assert sorted(map(tuple, np.sort([left, right], axis=0).T)) == list(combinations(range(9), 2))
    assert c.draw_pairs(1, 5, np.random.default_rng(0))[0].size == 0


def test_the_lesser_region_is_nearer_the_dummy_and_ties_are_left_out():
    triplets = c.pairs_to_triplets([0, 1, 2], [1, 2, 0], [1, 0, 0.5], 3)
    assert triplets.tolist() == [[3, 1, 0], [3, 1, 2]]


@pytest.mark.parametrize("embed", EMBEDDINGS)
@pytest.mark.parametrize("count", [2, 3, 8])
def test_perfect_answers_give_the_true_order(embed, count):
    rng = np.random.default_rng(count)
    truth = rng.permutation(count)
    left, right = c.draw_pairs(count, 100, rng)
    values = embed(left, right, truth[left] > truth[right], count + 1)
    assert list(values[:-1].argsort()) == list(truth.argsort())
    assert np.isnan(values[-1])


@pytest.mark.parametrize("embed", EMBEDDINGS)
def test_no_answers_give_no_values_and_bad_ones_are_named(embed):
    assert np.isnan(embed([], [], [], 3)).all()
    with pytest.raises(InputError, match="0 to 2"):
        embed([0], [3], [1], 3)
    with pytest.raises(InputError, match="itself"):
        embed([1], [1], [1], 3)

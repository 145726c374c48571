import numpy as np
import pandas as pd
import pytest

from raterlab.algorithms.segmentation import inference


def test_t_est_and_its_error_on_skewed_values():
    rng = np.random.default_rng(0)
    pairs = ((4 + rng.gamma(2, 2, 400), rng.gamma(2, 2, 400)) for _ in range(1000))
    t, se = np.transpose([inference.standardised_difference(*pair) for pair in pairs])
    assert t.mean() == pytest.approx(4 / np.sqrt(8), rel=0.01)
    assert se.mean() == pytest.approx(t.std(), rel=0.08)


def test_minimum_size_and_its_limits():
    sizes, se = np.array([2, 4, 6, 8]), np.full(4, 0.1)
    # The critical values are 2.92, 1.94, 1.81 and 1.76.
    assert inference.minimum_size(sizes, np.array([2, 1.9, 1.85, 2.5]), se) == (6, 4, 8)
    assert inference.minimum_size(sizes, np.array([0, 1, np.nan, 1.7]), se) == (np.inf, 8, np.inf)


def test_trend_weights_are_the_papers_and_suit_uneven_sizes():
    linear, quadratic = inference.trend_weights(np.arange(2.0, 33, 2))
    paper = np.arange(-15, 16, 2)
    assert linear / linear[-1] * 15 == pytest.approx(paper)
    assert quadratic / quadratic[-1] * 35 == pytest.approx((paper**2 - 85) / 4)
    sizes = np.array([2.0, 3, 5, 12, 32])
    assert inference.trend_weights(sizes)[1] @ (7 + sizes - 0.3 * sizes**2) == pytest.approx(-0.3)


def test_contrasts_equal_a_fitted_mixed_model():
    from statsmodels.regression.mixed_linear_model import MixedLM

    cells, movies = np.divmod(np.arange(12), 4)
    values = (cells + 3 * movies)[:, None] + np.random.default_rng(0).normal(size=(12, 10))
    design = pd.get_dummies(np.repeat(cells, 10)).to_numpy(float)
    fit = MixedLM(values.ravel(), design, np.repeat(movies, 10)).fit()
    weights = np.array([1.0, -2, 1])
    expected = fit.t_test(weights[None])
    variance = inference.residual_variance(cells, movies, list(values))
    ours = inference.contrast(weights, values.reshape(3, -1).mean(axis=1), np.full(3, 40), variance)
    assert (ours.estimate, ours.se) == pytest.approx((expected.effect[0], expected.sd[0, 0]), 1e-3)

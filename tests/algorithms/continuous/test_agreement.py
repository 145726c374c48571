import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pytest import approx  # noqa: PT013
from scipy import stats

from raterlab.algorithms import continuous as c
from raterlab.algorithms.errors import InputError
from tests.algorithms.continuous import reference_agreement as reference
from tests.algorithms.continuous.panels import SEEDS, stepped_panel

PAIR_MEASURES = [c.pearson, c.spearman, c.kendall_tau, c.ccc, c.sda, c.sda_kappa]


@given(SEEDS)
def test_pair_measures_use_the_shared_samples(seed):
    x, y = stepped_panel(seed, annotators=2, samples=60)
    for tolerance in (0, 1):
        assert c.sda(x, y, tolerance=tolerance) == approx(reference.sda(x, y, tolerance))
        assert c.sda_kappa(x, y, tolerance=tolerance) == approx(reference.kappa(x, y, tolerance))
    both = x[~np.isnan(x + y)], y[~np.isnan(x + y)]
    assert c.pearson(x + 1e9, y) == approx(stats.pearsonr(*both)[0])
    assert c.spearman(x, y) == approx(stats.spearmanr(*both)[0])
    assert c.kendall_tau(x, y) == approx(stats.kendalltau(*both)[0])
    assert c.ccc(x, y) == approx(reference.ccc(*both))


@given(SEEDS)
def test_panel_measures_match_their_definitions(seed):
    panel = stepped_panel(seed, missing=0)
    assert c.cronbach_alpha(panel) == approx(reference.cronbach(panel))
    assert c.correlation_matrix(panel) == approx(np.corrcoef(panel))
    for kind in ("agreement", "consistency"):
        for average in (False, True):
            expected = reference.icc(panel, kind, average)
            assert c.icc(panel, kind=kind, average=average) == approx(expected)


@given(SEEDS)
def test_panel_measures_with_gaps(seed):
    panel = stepped_panel(seed, missing=0.3)
    assert c.krippendorff_alpha(panel) == approx(reference.krippendorff(panel))
    assert c.krippendorff_alpha(panel) == approx(krippendorff.alpha(panel))
    frame = pd.DataFrame(panel.T)
    assert c.correlation_matrix(panel) == approx(frame.corr().to_numpy(), nan_ok=True)
    covariance = frame.cov().to_numpy()
    assert c.cronbach_alpha(panel) == approx(4 / 3 * (1 - covariance.trace() / covariance.sum()))
    pairs = [reference.kappa(panel[i], panel[j], 0) for i in range(4) for j in range(i)]
    assert c.mean_sda(panel, corrected=True) == approx(np.mean(pairs))


def test_icc_recovers_known_variances_when_no_sample_is_complete():
    rng = np.random.default_rng(0)
    bias = stats.zscore(rng.normal(size=40), ddof=1)[:, None]
    panel = 2 * stats.zscore(rng.normal(size=3000)) + bias + rng.normal(size=(40, 3000))
    panel[rng.random(panel.shape) < 0.6] = np.nan
    assert c.icc(panel) == approx(4 / 6, abs=0.01)
    assert c.icc(panel, kind="consistency") == approx(4 / 5, abs=0.01)


def test_a_trace_that_never_moves_scores_high_on_sda_but_not_on_kappa():
    still, moving = np.full(11, 0.1), np.arange(11) > 5
    assert c.sda(still, moving) == approx(0.8)
    assert c.sda_kappa(still, moving) == c.sda_kappa(still, still) == 0
    assert np.isnan([f(still, moving) for f in (c.pearson, c.spearman, c.kendall_tau)]).all()


@pytest.mark.parametrize("measure", PAIR_MEASURES)
def test_traces_that_do_not_overlap_have_no_agreement(measure):
    assert np.isnan(measure([1, 2, np.nan, np.nan], [np.nan, np.nan, 1, 2]))
    with pytest.raises(InputError, match="same length"):
        measure([1, 2], [1, 2, 3])
    with pytest.raises(InputError, match="infinite"):
        measure([1, np.inf], [1, 2])


@pytest.mark.parametrize("measure", [c.cronbach_alpha, c.krippendorff_alpha, c.icc])
@pytest.mark.parametrize("panel", [[[1, 2, 4]], np.full((3, 5), 0.1), np.full((3, 5), np.nan)])
def test_reliability_is_undefined_for_one_annotator_or_no_variation(measure, panel):
    assert np.isnan(measure(panel))

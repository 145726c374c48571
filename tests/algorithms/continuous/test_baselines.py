import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from raterlab.algorithms import continuous as c
from tests.algorithms.continuous import reference_baselines as reference
from tests.algorithms.continuous.panels import SEEDS, plateaus, stepped_panel

TIME = np.arange(1000) / 10


@given(SEEDS)
def test_means_skip_gaps(seed):
    panel = stepped_panel(seed, missing=0.4)
    np.testing.assert_allclose(c.plain_mean(panel), pd.DataFrame(panel).mean())
    np.testing.assert_allclose(c.ewe(panel), reference.ewe(panel), atol=1e-9)
    bins = pd.DataFrame(panel.T).groupby(np.arange(30) // 4).mean().T
    np.testing.assert_allclose(c.bin_means(panel, 4), bins, atol=1e-12)


def test_ewe_gives_no_weight_to_inverted_or_constant_traces():
    z = plateaus(TIME)
    assert c.ewe_weights([z, z, z, -z, 0 * z]) == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0, 0])


@given(SEEDS)
def test_the_information_shift_finds_the_lag_that_explains_most(seed):
    panel = stepped_panel(seed, samples=60)
    panel[0] = c.bridge_gaps(panel[0])
    features = np.random.default_rng(seed).normal(size=(2, 60)).cumsum(axis=1)
    lags = c.mutual_information_shift(panel, features, rate=1).lags
    for trace, lag in zip(panel, lags, strict=True):
        assert lag == np.argmax([reference.explained(trace, features, k) for k in range(11)])


def test_shifting_removes_differences_in_lag_but_not_the_shared_one():
    lags = np.array([0.5, 1.2, 1.5, 2.0, 3.5])
    panel = np.array([plateaus(TIME - lag) for lag in lags] + [0 * TIME])
    panel[1, 300:450] = panel[3, 700:] = np.nan
    np.testing.assert_allclose(c.shift_aligned(panel, rate=10).lags, [*lags - 1.5, 0], atol=0.11)
    assert c.pearson(c.shifted_mean(panel[:5], rate=10), plateaus(TIME - 1.5)) > 0.9999
    oracle = c.mutual_information_shift(panel, plateaus(TIME), rate=10)
    np.testing.assert_allclose(oracle.lags, [*lags, 0])


def test_two_annotators_meet_and_one_stays_put():
    panel = [plateaus(TIME), plateaus(TIME - 2)]
    assert c.shift_aligned(panel, rate=10).lags == pytest.approx([-1, 1])
    assert c.shift_aligned(panel[:1], rate=10).lags == [0]


@pytest.mark.parametrize("task", ["a", "b"])
def test_the_green_tasks_give_the_authors_baselines(shared, task):
    table = pd.read_csv(shared / f"continuous/green/task_{task}.csv")
    theirs = pd.read_csv(shared / f"continuous/green/task_{task}_authors_baselines.csv")
    panel, count = table.filter(like="ann").T, min(len(table), len(theirs))
    oracle = c.mutual_information_shift(panel, table["truth"], rate=10)
    assert c.pearson(c.plain_mean(panel)[:count], theirs["simple_average"][:count]) > 0.9999
    assert c.pearson(c.plain_mean(oracle.traces)[:count], theirs["eval_dep"][:count]) > 0.99

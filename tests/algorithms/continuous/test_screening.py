import numpy as np
import pytest

from raterlab.algorithms import continuous


def panel(seed, shape="plateaus", count=7, **habits):
    rng = np.random.default_rng(seed)
    truth = continuous.simulate_truth(shape, rng, duration=150, rate=4)
    return continuous.simulate_traces(truth, count, rng, rate=4, habits=continuous.Habits(**habits))


@pytest.mark.parametrize("shape", ["plateaus", "waves", "bursts"])
@pytest.mark.parametrize("seed", range(4))
def test_faults_are_named_and_a_good_panel_loses_nobody(shape, seed):
    good, rng = panel(seed, shape), np.random.default_rng(seed)
    assert continuous.screen_traces(good, rate=4) == {}
    crowd = continuous.add_faults(good, rng, rate=4, constant=1, random=1, inverted=1, gaps=0.1)
    assert continuous.screen_traces(crowd, rate=4) == {4: "constant", 5: "random", 6: "inverted"}


def test_being_late_or_timid_is_no_fault():
    traces = panel(0)
    traces[0] = np.append(np.full(14, 0.5), traces[0, :-14])
    traces[1] = 0.5 + traces[1] / 20
    assert continuous.screen_traces(traces, rate=4) == {}


def test_nobody_is_outvoted_without_a_majority():
    traces = panel(0, count=4)
    traces[2:] = 1 - traces[2:]
    assert continuous.screen_traces(traces, rate=4) == {}
    assert continuous.screen_traces(np.random.default_rng(0).random((6, 600)), rate=4) == {}
    assert continuous.screen_traces([[1, 1], [2, 2], [np.nan] * 2], rate=1) == {2: "empty"}


def test_the_consensus_does_not_jump_where_someone_has_a_gap():
    wave = np.sin(np.arange(400) / 10)
    traces = wave + np.array([[-1.0], [0], [1]])
    traces[2, 100:200] = traces[:, 300:310] = np.nan
    found = continuous.find_consensus(traces, rate=4)
    np.testing.assert_allclose(found.mean[:300], wave[:300], atol=0.01)
    np.testing.assert_allclose(found.voices[[0, 150, 305]], [3, 2, 0], atol=0.01)
    assert np.isnan(found.mean[300:310]).all()


def test_scatter_is_the_sd_between_people():
    noise = np.random.default_rng(0).normal(0, 0.1, (4, 2000))
    found = continuous.find_consensus(np.sin(np.arange(2000) / 5) + noise, rate=1)
    assert found.scatter == pytest.approx(0.1, rel=0.05)

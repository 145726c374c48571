import numpy as np
import pytest

from benchmarks.evidence import continuous_realism
from raterlab import InputError
from raterlab.algorithms import continuous
from raterlab.algorithms.continuous import Habits
from tests.algorithms.continuous.reference_annotators import late_and_overshooting

FLAWLESS = Habits(*[0] * len(Habits._fields))._replace(gain=1, overshoot_memory=1e12)
SHAPES = ["plateaus", "waves", "bursts"]


def follow(truth, habits, count=1):
    return continuous.simulate_traces(
        truth, count, np.random.default_rng(1), rate=10, habits=habits
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("pace", [0.01, 1, 10])
def test_truths_vary_within_the_scale(shape, pace):
    truth = continuous.simulate_truth(shape, np.random.default_rng(0), duration=50, pace=pace)
    assert truth.shape == (500,)
    assert 0 < truth.min() < truth.max() < 1


@pytest.mark.parametrize("shape", SHAPES)
def test_lag_and_overshoot_match_their_definition(shape):
    truth = continuous.simulate_truth(shape, np.random.default_rng(0), duration=60)
    (trace,) = follow(truth, FLAWLESS._replace(lag=1.2, overshoot=0.1, overshoot_travel=0.08))
    np.testing.assert_allclose(trace, late_and_overshooting(truth, 12, 0.1, 0.08), atol=0.00501)


def test_transient_overshoot_is_taken_back():
    step = np.repeat([0.5, 0.7], [20, 150])
    habits = FLAWLESS._replace(transient=0.09, transient_share=1, sluggishness=0.3, dead_zone=0.02)
    (trace,) = follow(step, habits)
    assert trace.max() > 0.77
    assert trace[-1] == pytest.approx(0.7, abs=0.025)


@pytest.mark.parametrize(
    "name", ["lag_jitter", "bias", "curvature", "inconsistency", "corrections"]
)
def test_each_habit_adds_error(name):
    truth = continuous.simulate_truth("waves", np.random.default_rng(0), duration=60)
    base = FLAWLESS._replace(lag=0.2, correction_size=0.1, inconsistency_travel=0.2)
    errors = [np.abs(follow(truth, h) - truth).mean() for h in (base, base._replace(**{name: 10}))]
    assert errors[1] > 1.3 * errors[0]


def test_faults_take_the_last_rows_and_gaps_their_share():
    panel = np.tile(np.linspace(0.1, 0.9, 8000), (5, 1))
    rng = np.random.default_rng(0)
    faulty = continuous.add_faults(panel, rng, rate=10, constant=1, random=1, inverted=1)
    np.testing.assert_array_equal(faulty[:2], panel[:2])
    assert np.ptp(faulty[2]) == 0
    assert abs(continuous.pearson(faulty[3], panel[3])) < 0.3
    np.testing.assert_allclose(faulty[4], 1 - panel[4])
    gappy = continuous.add_faults(panel, rng, rate=10, gaps=0.3)
    assert np.isnan(gappy).mean() == pytest.approx(0.3, abs=0.06)


def test_the_rater_is_logistic_in_the_difference_of_means():
    truth, count = np.linspace(0, 1, 101), 4000
    rng = np.random.default_rng(0)
    questions = continuous.make_questions([[5, 4]] * count, [[7, 6]] * count)
    answers = continuous.simulate_answers([truth], questions, rng, rate=10, noise=0.1)
    assert answers.mean() == pytest.approx(1 / (1 + np.exp(-1)), abs=0.02)
    anchors = [[np.nan, value] for value in (0.5, 0.61, 0.7)]
    anchored = continuous.make_questions([[5, 0]] * 3, [[7, 0]] * 3, anchor=anchors)
    exact = continuous.simulate_answers([truth], anchored, rng, rate=10, noise=0, tie_margin=0.02)
    assert exact.tolist() == [1, 0.5, 0]


def test_bad_settings_are_named():
    with pytest.raises(InputError, match="between 0 and 1"):
        follow([0.5, 2.0], FLAWLESS)
    with pytest.raises(InputError, match="lag"):
        follow([0.5, 0.6], Habits(lag=-1))
    with pytest.raises(InputError, match="Faults"):
        continuous.add_faults(np.ones((2, 5)), np.random.default_rng(0), rate=1, random=3)


@pytest.mark.slow
@pytest.mark.parametrize("task", continuous_realism.TASKS)
def test_simulated_panels_resemble_the_real_ones(shared, task):
    habits = continuous_realism.TASKS[task]
    table = continuous_realism.comparison(shared / "continuous", task, habits)
    assert table["inside"].mean() >= 0.8

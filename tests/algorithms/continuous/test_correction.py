import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterlab import InputError
from raterlab.algorithms import continuous
from raterlab.algorithms.continuous import asking, error_model, likelihood, rows
from tests.algorithms.continuous import (
    reference_asking,
    reference_error_model,
    reference_likelihood,
    reference_rows,
)

RATE = 5


def recording(seed, duration=90, **habits):
    rng = np.random.default_rng(seed)
    truth = continuous.simulate_truth("plateaus", rng, duration=duration, rate=RATE, pace=1.5)
    traces = continuous.simulate_traces(
        truth, 5, rng, rate=RATE, habits=continuous.Habits(**habits)
    )
    return truth, traces


def model_of(*panels):
    return continuous.build_error_model([continuous.find_consensus(p, rate=RATE) for p in panels])


def answered(model, truths, count, *, anchors=(), **rater):
    rng = np.random.default_rng(0)
    questions = continuous.choose_questions(continuous.correct(model), count, rng, anchors=anchors)
    outcome = continuous.simulate_answers(truths, questions, rng, rate=RATE, **rater)
    return continuous.correct(model, questions, outcome)


def random_rows(rng, count, width):
    bounds = np.append(0, rng.integers(1, 6, count).cumsum())
    return rows.Rows(bounds, rng.integers(width, size=bounds[-1]), rng.normal(size=bounds[-1]))


def random_covariance(rng, width):
    root = rng.normal(size=(width, width))
    return root @ root.T + np.eye(width)


@given(st.integers(0, 999))
def test_row_products_match_dense_ones(seed):
    rng = np.random.default_rng(seed)
    sparse, matrix, weights = random_rows(rng, 9, 5), random_covariance(rng, 5), rng.random(9)
    full, gram = reference_rows.dense(sparse, 5), np.zeros((5, 5))
    rows.add_gram(sparse, weights, gram)
    np.testing.assert_allclose(gram, full.T * weights @ full, atol=1e-12)
    np.testing.assert_allclose(rows.times(sparse, matrix[0]), full @ matrix[0], atol=1e-12)
    np.testing.assert_allclose(rows.weighted_sum(sparse, weights, 5), weights @ full, atol=1e-12)
    np.testing.assert_allclose(rows.quadratic(sparse, matrix), np.diag(full @ matrix @ full.T))
    np.testing.assert_allclose(error_model.inverse(matrix), np.linalg.inv(matrix), atol=1e-12)


def test_a_question_is_the_difference_of_two_means():
    model = model_of(recording(0, 40)[1], recording(1, 30)[1])
    design = reference_error_model.design(model)
    questions = continuous.make_questions([[2, 10]], [[9, 10]], clip=[[1, 0]])
    sparse, expected, _ = model.differences(questions, 3)
    left, right = model.firsts[1] + np.arange(13, 49), 53
    found = reference_rows.dense(sparse, design.shape[1])[0]
    np.testing.assert_allclose(found, design[left].mean(axis=0) - design[right], atol=1e-12)
    assert expected[0] == pytest.approx(model.base[left].mean() - model.base[right])


@given(st.sampled_from([0.0, 0.5, 1.0]), st.floats(-2, 2), st.floats(0, 1), st.floats(0.3, 3))
def test_the_likelihood_and_its_derivatives(outcome, mean, variance, noise):
    chance, slope, bend = likelihood.likelihood(outcome, mean, variance, noise)
    exact = reference_likelihood.chance(outcome, mean, variance, noise, likelihood.LAPSE)
    assert chance == pytest.approx(exact, abs=0.01 if outcome == 0.5 else 1e-6)
    up, down = (likelihood.likelihood(outcome, mean + h, variance, noise) for h in (1e-5, -1e-5))
    np.testing.assert_allclose(np.subtract(up, down)[:2] / 2e-5, [slope, bend], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_greedy_choice_matches_trying_every_question(seed):
    rng = np.random.default_rng(seed)
    sparse, blur = random_rows(rng, 30, 8), rng.uniform(1, 9, 30)
    covariance, loss = random_covariance(rng, 8), random_covariance(rng, 8)
    expected = reference_asking.greedy(reference_rows.dense(sparse, 8), covariance, loss, blur, 6)
    variance, gain = (
        rows.quadratic(sparse, m) for m in (covariance, covariance @ loss @ covariance)
    )
    chosen = asking._greedy(sparse, covariance, loss, variance, gain, blur, np.empty(0, int), 6)
    assert chosen.tolist() == expected


@pytest.mark.parametrize(("lag", "noise"), [(0.4, 0.03), (3.0, 0.12)])
def test_lag_and_noise_are_learnt(lag, noise):
    truth, traces = recording(2, lag=lag, overshoot=0.03, bias=0, lag_jitter=0.1)
    belief = answered(model_of(traces), [truth], 200, noise=noise)
    assert belief.lag == pytest.approx(lag + 0.7, abs=0.6)  # A slow hand adds to the lag.
    assert noise / 3 < belief.noise < 2 * noise
    assert continuous.pearson(belief.values[0], truth) > 0.95


def test_only_anchors_mend_level_and_scale():
    truth, traces = recording(3, bias=0.15)
    model = model_of(traces)
    (free,) = answered(model, [truth], 100).values
    (held,) = answered(model, [truth], 100, anchors=[0.1, 0.3, 0.5, 0.7, 0.9]).values
    assert traces.min() <= free.min() < free.max() <= traces.max()
    assert free.mean() > truth.mean() + 0.05
    assert held.mean() == pytest.approx(truth.mean(), abs=0.03)
    assert continuous.ccc(held, truth) > 0.93


def test_answers_put_clips_on_one_scale():
    (first, low), (second, high) = recording(4, 60, bias=-0.1), recording(5, 60, bias=0.1)
    model, truth = model_of(low, high), np.append(first, second)
    before, after = (
        continuous.correct(model),
        answered(model, [first, second], 150, tie_margin=0.02),
    )
    errors = [1 - continuous.pearson(np.concatenate(b.values), truth) for b in (before, after)]
    assert errors[1] < errors[0] / 2


def test_units_do_not_matter():
    truth, traces = recording(6)
    belief = answered(model_of(traces), [truth], 30)
    outcome = np.arange(30) % 3 / 2
    (one,), (other,) = (
        continuous.correct(model_of(panel), belief.asked, outcome).bands
        for panel in (traces, 200 * traces - 100)
    )
    np.testing.assert_allclose(other.value, 200 * one.value - 100, atol=1e-5)
    np.testing.assert_allclose(other.se, 200 * one.se, rtol=1e-6)


def test_people_who_agree_exactly_are_left_as_they_are():
    truth, _ = recording(7)
    np.testing.assert_allclose(
        continuous.correct(model_of([truth] * 3)).values[0], truth, atol=1e-9
    )


def test_gaps_stay_gaps_and_are_never_asked_about():
    truth, traces = recording(8)
    traces[:, 100:300] = np.nan
    belief = answered(model_of(traces), [truth], 40)
    gap = np.isnan(belief.bands[0].se)
    assert 190 <= gap.sum() <= 200
    assert not gap[
        np.rint(np.append(belief.asked.start, belief.asked.end) * RATE).astype(int)
    ].any()
    assert len(np.unique(belief.asked.start, axis=0)) == 40


def test_bad_input_is_named():
    model = model_of(recording(0, 10)[1])
    question = continuous.make_questions([[0, 3]], [[1, 4]])
    with pytest.raises(InputError, match="outcome"):
        continuous.correct(model, question, [2])
    with pytest.raises(InputError, match="clip"):
        continuous.correct(model, continuous.make_questions([[0, 3]], [[1, 4]], clip=1), [1])
    with pytest.raises(InputError, match="too short"):
        continuous.choose_questions(
            continuous.correct(model), 5, np.random.default_rng(), excerpt=8
        )

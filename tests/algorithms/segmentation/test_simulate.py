import numpy as np
import pytest

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation import Movie, Viewers, simulate_movie, simulate_presses

MOVIE = Movie(600, np.array([100.0, 400]), np.array([0.3, 0.8]))


def presses(**viewers):
    quiet = {"false_rate": 0, "rate_spread": 0, "lag_spread": 0}
    return simulate_presses(
        MOVIE, 2000, np.random.default_rng(0), viewers=Viewers(**quiet | viewers)
    )


def test_hits_follow_salience_lag_and_jitter():
    times = np.concatenate(presses(lag=1.5, jitter=2))
    late = times[times > 250]
    assert [len(times) - len(late), len(late)] == pytest.approx([600, 1600], abs=60)
    assert (late.mean(), late.std()) == pytest.approx((401.5, 2), abs=0.15)


def test_false_presses_follow_personal_rates():
    group = presses(false_rate=2, rate_spread=0.5)
    counts = np.array([len(person) for person in group])
    assert counts.mean() == pytest.approx(21, rel=0.05)
    assert counts.std() == pytest.approx(np.sqrt(21 + 21**2 * np.expm1(0.25)), rel=0.1)
    assert min(np.diff(person).min(initial=1) for person in group) >= 0.5


def test_careless_viewers_press_as_often_but_anywhere():
    times = np.concatenate(presses(careless=0.5))
    assert len(times) == pytest.approx(2200, abs=80)
    assert np.mean(np.abs(times[:, None] - MOVIE.boundaries).min(axis=1) < 4) == pytest.approx(
        0.51, abs=0.04
    )


def test_a_movie_has_the_events_asked_for():
    movie = simulate_movie(np.random.default_rng(0), duration=60, events=9, miss=0.3)
    assert (np.diff([0, *movie.boundaries, 60]) > 0).sum() == 10
    assert movie.salience.mean() == pytest.approx(0.7)


def test_impossible_viewers_are_refused():
    with pytest.raises(InputError, match="careless"):
        Viewers(careless=2)
    with pytest.raises(InputError, match="presses"):
        simulate_presses(MOVIE, 10**12, np.random.default_rng(0))

"""The tests against chance find what is there, and keep their level when nothing is."""

import numpy as np
import pytest

from raterlab.algorithms.segmentation import (
    Movie,
    Viewers,
    agreement_index,
    compare_groups,
    peak_significance,
    simulate_presses,
)
from raterlab.algorithms.segmentation.boundaries import f1_score
from raterlab.algorithms.segmentation.chance import agreement_beside_chance, group_beside_chance
from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.presses import pack
from tests.algorithms.segmentation.groups import compiled_only

MOVIE = Movie(200, np.array([20.0, 55, 90, 140, 175]), np.full(5, 0.9))
OPTIONS = {"duration": 200, "adjust": 0.1}


def test_significant_peaks_are_the_true_boundaries():
    rng = np.random.default_rng(0)
    group = simulate_presses(MOVIE, 16, rng, viewers=Viewers(lag=0))
    peaks = peak_significance(group, rng, draws=39, **OPTIONS)
    assert peaks.time[peaks.p <= 0.05] == pytest.approx(MOVIE.boundaries, abs=1)
    assert np.array_equal(peaks.p <= 0.05, peaks.height > peaks.threshold)


@compiled_only
def test_bursts_of_unrelated_presses_are_not_boundaries():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        group = [(rng.uniform(0, 200, (3, 1)) + np.arange(4) * 0.6).ravel() % 200 for _ in range(8)]
        alarms += peak_significance(group, rng, draws=39, **OPTIONS).p.min() <= 0.05
    assert 0.01 < alarms / 300 < 0.09


@compiled_only
def test_random_groups_beat_chance_one_time_in_twenty():
    rng, smoothing = np.random.default_rng(0), Smoothing(200.0, 0.1)
    groups = [pack(rng.uniform(0, 200, (5, 15))) for _ in range(150)]
    p = [[row.p for row in group_beside_chance(g, smoothing, 19, rng).values()] for g in groups]
    assert np.mean(np.array(p) <= 0.05, axis=0).max() < 0.11


@compiled_only
def test_a_large_group_with_few_strong_boundaries_beats_chance():
    rng = np.random.default_rng(0)
    group = simulate_presses(MOVIE, 200, rng, viewers=Viewers(false_rate=4))
    found = agreement_beside_chance(pack(group), 200, 99, rng)
    random_group = [rng.uniform(0, 200, len(own)) for own in group]
    assert found.value < agreement_index(random_group, duration=200).mean()
    assert found.p == 0.01
    twins = agreement_index(random_group, against=group, duration=200)
    assert found.chance == pytest.approx(twins.mean(), abs=0.015)


@compiled_only
def test_groups_differ_only_when_they_do():
    rng = np.random.default_rng(0)

    def rejected(movie, viewers, times):
        tests = [
            compare_groups(
                simulate_presses(MOVIE, 8, rng),
                simulate_presses(movie, 12, rng, viewers=viewers),
                rng,
                draws=39,
                **OPTIONS,
            )
            for _ in range(times)
        ]
        return {name: np.mean([test[name].p <= 0.05 for test in tests]) for name in tests[0]}

    assert max(rejected(MOVIE, Viewers(), 150).values()) < 0.11
    moved = rejected(Movie(200, MOVIE.boundaries + 8, MOVIE.salience), Viewers(), 20)
    assert moved["density_distance"] > 0.9 > 0.3 > moved["press_difference"]
    assert rejected(MOVIE, Viewers(false_rate=6), 20)["press_difference"] > 0.8


def test_f1_pairs_each_boundary_once():
    assert f1_score(np.array([9.0, 11, 30]), np.array([10.0, 50]), 2.0) == 2 / 5

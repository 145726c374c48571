"""The measures against values from the authors' own R functions, on their data."""

import numba
import numpy as np
import pandas as pd
import pytest

from raterlab.algorithms import segmentation as measures
from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.person_measures import (
    against_rest,
    bin_scores,
    mean_counts,
    surprises,
)
from raterlab.algorithms.segmentation.presses import pack, to_bins


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=1e-12, nan_ok=True)


def series(path, movie="movieName", time="bpTime"):
    rows = pd.read_csv(path, sep="\t")
    return {key: own.to_numpy() for key, own in rows.groupby([movie, "grain", "subid"])[time]}


@pytest.fixture(scope="module")
def cases(shared):
    folder = shared / "segmentation"
    presses = series(folder / "commercial.txt") | series(folder / "everyday.txt")
    table = pd.concat(pd.read_csv(folder / name) for name in ("public.csv", "full_sample.csv"))
    if numba.config.DISABLE_JIT:
        table = table[(table.n <= 4) & (table.grain == "coarse")].iloc[::8]

    def group(row, movie, people):
        return [presses[movie, row.grain[0], int(person)] for person in people.split()]

    return [
        (
            row,
            group(row, row.movie, row.subjects),
            group(row, row.movie, row.subjects_b),
            group(row, row.cross_movie, row.subjects_cross),
        )
        for row in table.itertuples()
    ]


def test_bandwidth(cases):
    for row, group, _, _ in cases:
        assert measures.sheather_jones(pack(group, row.duration).values) == close(row.bw_sj)


def test_group_measures(cases):
    for row, group, second, cross in cases:
        options = {"duration": row.duration, "adjust": row.adjust}
        assert measures.peakiness(group, **options) == close(row.peakiness_new)
        assert measures.peak_to_peak(group, second, **options) == close(row.p2p_new_floor)
        assert measures.peak_to_peak(group, cross, **options) == close(row.p2p_cross_new_floor)


def test_person_measures(cases):
    for row, group, _, cross in cases:
        each = measures.agreement_index(group, duration=row.duration)
        assert each == close(np.array(row.agreement_each.split(), float))
        across = measures.agreement_index(group, duration=row.duration, against=cross)
        assert across.mean() == close(row.agreement_cross)
        bits = measures.surprise_index(group, duration=row.duration, adjust=row.adjust)
        assert bits.mean() == close(row.surprise_new_floor)


def test_the_papers_own_grid_and_ties(cases):
    for row, group, second, _ in cases:
        old = Smoothing(float(row.duration), row.adjust, old_grid=True)
        presses = pack(group, row.duration)
        smoothed, panel, bins = (
            Smoothed(presses, old),
            against_rest(presses.everyone),
            to_bins(presses),
        )
        assert smoothed.peakiness() == close(row.peakiness_old)
        assert smoothed.peak_to_peak(pack(second, row.duration)) == close(row.p2p_old_floor)
        bits = surprises(presses, presses, panel, mean_counts(presses, panel), old)
        assert bits == close(np.array(row.surprise_old_floor_each.split(), float))
        rates = bin_scores(bins, bins, panel, row.duration, False)[1:4].mean(axis=1)
        assert rates == close([row.hit_rate, row.false_alarm_rate, row.ppv])


def test_debounce_gives_the_published_series(shared):
    raw = series(shared / "segmentation" / "everyday_unfiltered.tsv", "movie", "time")
    published = series(shared / "segmentation" / "everyday.txt")
    assert len(published) == 288
    for key, times in published.items():
        assert measures.debounce(raw[key]) == close(times)

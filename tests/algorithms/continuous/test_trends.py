import numpy as np
import pandas as pd
from numpy import nan
from numpy.testing import assert_array_equal

from raterlab.algorithms.continuous import Trapezoid, flat_regions, segment_trends, vote_trends


def test_a_time_takes_the_trend_of_the_segment_that_it_starts():
    fit = Trapezoid(np.array([0, 2, 4, 4, 6, 6.0]), np.array([0, 0, 5, 5, 1, 1.0]), 0)
    assert_array_equal(segment_trends(fit, range(-1, 8)), [nan, 0, 0, 1, 1, -1, -1, -1, nan])


def test_the_commonest_trend_wins_gaps_abstain_and_ties_are_flat():
    ballots = {
        (1, 1, 0, -1): 1,
        (-1, nan, nan, nan): -1,
        (1, 1, -1, -1): 0,
        (1, 1, 0, 0): 0,
        (-1, 0, nan, nan): 0,
        (nan, nan, nan, nan): nan,
    }
    assert_array_equal(vote_trends(np.transpose(list(ballots))), list(ballots.values()))


def test_flat_runs_and_sharp_turns_are_regions():
    trend = [0, 0, 1, -1, -1, 0, nan, 0, 1, nan, -1, 1, 0]
    assert flat_regions(trend).tolist() == [[0, 1], [3, 3], [5, 5], [7, 7], [11, 11], [12, 12]]
    assert flat_regions([1, 1]).shape == (0, 2)


def test_the_authors_votes_give_their_regions(shared):
    votes = pd.read_csv(shared / "continuous/movie/voted_trend.csv.gz")
    theirs = pd.read_csv(shared / "continuous/movie/flat_regions.csv")
    ours = {
        (clip, *rows["time_s"].to_numpy()[region])
        for clip, rows in votes.groupby("clip")
        for region in flat_regions(rows["trend"])
    }
    found = [tuple(row) in ours for row in theirs[["clip", "start_s", "end_s"]].to_numpy()]
    assert np.mean(found) == 1

import pytest
from numpy import nan

from raterlab.algorithms import continuous as c


def test_aggregates_skip_gaps():
    expected = {"min": 1, "max": 6, "mean": 3, "median": 2, "sum": 9}
    assert {by: c.aggregate([[1, nan, 2, 6]], by=by)[0] for by in expected} == expected
    assert c.rating_correlation([[0, 5], [3, 3], [1, 9]], [1, 2, 3]) == pytest.approx(0.5)


def test_asking_stops_only_when_every_signal_has_settled():
    rising, swapped, shuffled = [1, 2, 3, 4, 5], [2, 1, 3, 4, 5], [3, 1, 2, 5, 4]
    assert c.has_settled([rising, rising], [rising, swapped])
    assert not c.has_settled([rising, rising], [rising, shuffled])
    assert not c.has_settled([rising, rising], [rising, [0] * 5])

import numpy as np
import pytest

from raterlab import InputError
from raterlab.experiments.files import read_tables, times
from raterlab.experiments.files.numbers import numbers


@pytest.fixture
def read(saved):
    def column(cells, separator="\t", **options):
        text = "".join(f"id{separator}{cell}\n" for cell in ["x", *cells]).replace("id", "key", 1)
        (table,) = read_tables(saved(text), {"key": (), "x": ()})
        return numbers(table, "x", optional=True, **options)

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1e3", " +.5 ", "\N{MINUS SIGN}2"], [1000, 0.5, -2]),
        (["1", "", "NA", "#N/A", "nan"], [1, np.nan, np.nan, np.nan, np.nan]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "2,345.5"], [1234, 2345.5]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (["1 234,5", "1\u00a0000"], [1234.5, 1000]),
        (["TRUE", "no"], [1, 0]),
    ],
)
def test_spellings(read, cells, expected):
    np.testing.assert_array_equal(read(cells), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "1,234"], "row 3: x is '1,234', which may be a decimal or thousands"),
        (["0.5", "1,234"], "decimal or thousands"),
        (["0,5", "1.234"], "other rows have decimal commas"),
        (["1", "2 3"], "not a number"),
        (["1:30"], "not a number"),
        (["1", "-inf"], "must be finite"),
        (["1e999"], "must be finite"),
    ],
)
def test_unclear_numbers_are_refused(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_semicolons_settle_decimals_but_not_counts(read):
    assert read(["1,234"], ";") == [1.234]
    with pytest.raises(InputError, match="decimal or thousands"):
        read(["1.234", "5"], ";", whole=True)


def test_clock_times(read):
    assert read(["1:30", "1:00:01,5", "2,5"], clock=True).tolist() == [90, 3601.5, 2.5]


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        *[(name, "ms") for name in ("time_ms", "Time (ms)", "onsetMs", "VideoTime", "TIMEMS")],
        *[(name, "s") for name in ("time_s", "Time [sec]", "Second")],
        *[(name, None) for name in ("time", "times", "onsets", "items", "timestamp")],
    ],
)
def test_units_in_names(name, unit):
    assert times.unit_in_name(name) == unit

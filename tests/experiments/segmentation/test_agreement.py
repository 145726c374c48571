import numpy as np
import pandas as pd
import pytest

import raterlab
from raterlab.algorithms.segmentation import agreement_index, normative_boundaries
from tests.experiments.segmentation.tables import BOUNDARIES, press_table

QUICK = {"duration": 180, "draws": 39, "permutations": 199}


def test_measures_stand_beside_chance():
    table = press_table()
    group = [own.to_numpy() for _, own in table.groupby("participant")["seconds"]]
    result = raterlab.agree(table, **QUICK)
    measures = result.measures.set_index("measure")
    assert len(measures) == 6
    assert (measures["p"] < 0.03).all()
    assert measures["chance"].between(measures["chance_low"], measures["chance_high"]).all()
    expected = agreement_index(group, duration=180).mean()
    assert measures.loc["agreement_index", "value"] == pytest.approx(expected)
    usual = normative_boundaries(group, duration=180, adjust=0.1)
    assert result.boundaries.query("normative")["time"].tolist() == usual.tolist()


def test_an_offset_takes_out_the_reaction_time():
    table = press_table(24, lag=3)
    for offset in (0, 3):
        found = raterlab.agree(table, offset=offset, **QUICK).boundaries.query("significant")
        assert found["time"].to_numpy() == pytest.approx(BOUNDARIES + 3 - offset, abs=1)


def test_careless_and_silent_people_are_flagged():
    table = pd.concat([press_table(14), press_table(2, first=50, careless=1)])
    roster = pd.DataFrame({"participant": [*table["participant"].unique(), "quiet"]})
    people = raterlab.agree(table, roster=roster, **QUICK).people.set_index("participant")
    flags = people.loc[people["flag"] != "", "flag"].to_dict()
    assert flags == {"p50": "at chance", "p51": "at chance", "quiet": "silent"}
    assert np.isnan(people.loc["quiet", "agreement_index"])


def test_groups_are_compared_in_pairs():
    sides = {"a": {}, "b": {"first": 20}, "late": {"first": 40, "shift": 6}}
    table = pd.concat(press_table(8, **how).assign(age=name) for name, how in sides.items())
    tests = raterlab.agree(table, group="age", **QUICK).groups
    p = tests.query("measure == 'density_distance'").set_index(["first", "second"])["p"]
    assert p["a", "b"] > 0.05
    assert p["a", "late"] == p["b", "late"] == 1 / 200


def test_a_movie_is_unaffected_by_other_movies_and_the_order_of_rows():
    tea = press_table()
    both = pd.concat([press_table(movie="bed", shift=5), tea]).sample(frac=1, random_state=0)
    alone, together = (raterlab.agree(table, **QUICK).measures for table in (tea, both))
    pd.testing.assert_frame_equal(together.query("movie == 'tea'").reset_index(drop=True), alone)


def test_two_people_with_a_press_each():
    result = raterlab.agree(pd.DataFrame({"participant": ["a", "b"], "seconds": [5.2, 5.2]}))
    assert result.measures.set_index("measure")["value"]["agreement_index"] == 1
    assert result.boundaries.empty
    assert result.density.empty
    assert len(result.people) == 2


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (press_table(1), {}, "at least 2 participants"),
        (press_table(), {"duration": {"tee": 100}}, "Did you mean 'tea'"),
        (press_table(), {"duration": 1e15}, "duration"),
        (press_table(), {"draws": 3}, "draws"),
        (press_table(), {"offset": np.nan}, "offset"),
        (press_table().assign(age="old"), {"group": "age"}, "it makes 1"),
        (press_table().eval("late = seconds > 90"), {"group": "late"}, "more than one group"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(raterlab.InputError, match=message):
        raterlab.agree(table, **options)

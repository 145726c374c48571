import numpy as np
import pandas as pd
import pytest

import raterlab
from benchmarks.evidence.pairwise_defaults import study
from raterlab import InputError

VOTES = pd.DataFrame({"winner": list("abc"), "loser": list("bcd")})


def test_ten_default_batches_reach_about_095_with_honest_intervals():
    found = [study(2000, 10, "uniform", 2.887, seed, adaptive=True) for seed in range(3)]
    r2, covered = np.mean(found, axis=0)
    assert r2 > 0.945
    assert 0.92 <= covered <= 0.97


def test_the_seed_fixes_the_batch():
    first, again, other = (raterlab.pairs(range(30), 40, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_ids_match_whether_they_are_numbers_or_text():
    votes = pd.DataFrame({"winner": ["1", "2"], "loser": ["2", "3"]})
    assert sorted(raterlab.pairs([1, 2, 3], 3, votes=votes).iloc[0]) == [1, 3]


@pytest.mark.parametrize("method", ["bradley_terry", "learnt_shape"])
def test_new_items_are_asked_about_and_retired_ones_are_not(caplog, method):
    batch = raterlab.pairs(list("bcdx"), 2, votes=VOTES, method=method)
    assert set(batch.to_numpy().ravel()) == set("bcdx")
    assert "not asked about: a" in caplog.text


def test_a_batch_joins_separate_components():
    votes = pd.DataFrame({"winner": list("abcwxy"), "loser": list("bcdxyz")})
    batch = raterlab.pairs(list("abcdwxyz"), 4, votes=votes)
    both = pd.concat([votes, batch.set_axis(["winner", "loser"], axis=1)])
    assert not raterlab.rank(both)["component"].any()


@pytest.mark.parametrize(
    ("items", "count", "options", "message"),
    [
        (["a"], 1, {}, "at least two"),
        (list("ab"), 0, {}, "count must be"),
        (list("ab"), 10**12, {}, "count must be"),
        (list("ab"), 1, {"votes": VOTES}, "raise --max-repeats"),
        (list("xy"), 1, {"votes": VOTES}, "same ids"),
        (list("ab"), 1, {"seed": -1}, "seed"),
    ],
)
def test_impossible_batches_are_explained(items, count, options, message):
    with pytest.raises(InputError, match=message):
        raterlab.pairs(items, count, **options)

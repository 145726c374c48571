import numpy as np
import pandas as pd
import pytest

from benchmarks.evidence.continuous_films import raw_panels
from raterlab.algorithms.continuous import find_regions
from raterlab.algorithms.errors import InputError
from raterlab.experiments.continuous.panels import build_panels
from raterlab.experiments.continuous.read import read_traces


def test_a_wide_table_comes_back_unchanged_with_its_truth(shared):
    path = shared / "continuous/green/task_a.csv"
    (panel,), table = build_panels(read_traces(path)), pd.read_csv(path)
    assert panel.rate == 10
    np.testing.assert_array_equal(panel.time, table["time_s"])
    np.testing.assert_array_equal(panel.traces, table[panel.annotators].T)
    np.testing.assert_array_equal(panel.truth, table["truth"])


def test_each_clip_gets_its_own_grid_and_names_who_was_dropped():
    rows = [("b", "007", t, t) for t in range(11)] + [("b", "NA", 0, 1)]
    rows += [("a", "NA", t / 2, 1) for t in range(4)]
    table = read_traces(pd.DataFrame(rows, columns=["clip", "annotator", "time", "value"]))
    first, second = build_panels(table)
    assert (first.clip, first.annotators, list(first.dropped)) == ("b", ["007"], ["NA"])
    assert (second.clip, second.annotators, second.rate, second.truth) == ("a", ["NA"], 2, None)
    with pytest.raises(InputError, match=r"Clip 'b'.*limit of 100,000,000"):
        build_panels(table, rate=1e9)


def test_a_clip_with_no_values_is_named():
    table = pd.DataFrame({"clip": list("aabb"), "time": [0, 1, 0, 1], "value": [1, 2, None, None]})
    with pytest.raises(InputError, match="Clip 'b'"):
        build_panels(read_traces(table))


def test_every_film_clip_goes_from_its_log_to_flat_regions(shared):
    panels = raw_panels(shared / "continuous")
    assert len(panels) == 43
    assert sum(len(panel.annotators) + len(panel.dropped) for panel in panels) == 527
    for panel in panels:
        clip = find_regions(panel.traces, rate=panel.rate)
        assert 2 <= clip.inliers.sum() < len(panel.annotators)
        assert len(clip.regions)

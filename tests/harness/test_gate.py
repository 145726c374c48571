import numpy as np
import pytest
from scipy import stats

import raterlab
from raterlab.harness.gate.baseline import Sample
from raterlab.harness.gate.comparison import FAILING, compare
from tests.harness import toy

SUITE = toy.changed(methods={"mean": toy.mean}, replicates=200, grid={"n": [4, 16]})


@pytest.fixture
def check(tmp_path):
    """Check a changed suite against the baseline of the unchanged one."""
    path = tmp_path / "baseline.tsv"
    raterlab.check(SUITE, baseline=path, update=True)

    def against_baseline(method=toy.mean, seed=None, **fields):
        study = toy.changed(**vars(SUITE) | {"methods": {"mean": method}} | fields)
        return raterlab.check(study, baseline=path, seed=seed)

    return against_baseline


def verdicts(comparison):
    return comparison.checks.query("cell == 'all'").set_index("metric")["verdict"].to_dict()


def test_unchanged_and_reordered_methods_pass(check):
    for method in (toy.mean, lambda data, rng: sum(data[::-1] / len(data))):
        found = check(method)
        found.raise_if_failed()
        assert verdicts(found) == {"error": "same", "estimate": "same"}
        assert found.checks["paired"].all()


def test_a_worsening_fails_only_beyond_the_tolerance(check):
    assert check(lambda data, rng: data.mean() * 1.002)
    found = check(lambda data, rng: data.mean() * 1.02)
    assert verdicts(found)["error"] == "worse"
    with pytest.raises(AssertionError, match="worse"):
        found.raise_if_failed()


def test_an_improvement_is_reported_and_passes(check):
    found = check(lambda data, rng: data.mean() * 0.9)
    assert found.passed
    assert verdicts(found)["error"] == "better"


@pytest.mark.parametrize("shift", [-0.01, 0.01])
def test_a_measure_with_no_better_direction_fails_on_drift_either_way(check, shift):
    assert verdicts(check(lambda data, rng: data.mean() + shift))["estimate"] == "drifted"


def test_more_failures_more_undefined_values_and_missing_cells_fail(check):
    rare = check(lambda data, rng: np.nan if data[0] > 2 else data.mean())
    assert set(verdicts(rare).values()) == {"more failed"}
    assert "returned NaN" in rare.errors["mean"]
    assert set(verdicts(check(lambda data, rng: 1 / 0)).values()) >= {"more failed"}
    holes = check(score=lambda data, e: toy.score(data, np.nan if data[0] > 2 else e))
    assert set(verdicts(holes).values()) == {"more undefined"}
    assert set(check(grid={"n": [4, 32]}).failures["verdict"]) == {"missing"}
    assert verdicts(check(score=lambda data, e: {"error": e**2}))["estimate"] == "missing"


def test_a_new_metric_passes_and_shows_its_value(check):
    found = check(score=lambda data, estimate: toy.score(data, estimate) | {"extra": 3.0})
    assert found.passed
    assert found.table.query("verdict == 'new'")["now"].tolist() == [3]


def test_other_data_is_compared_unpaired_and_said_to_be(check):
    found = check(seed=1)
    assert found.passed
    assert not found.checks["paired"].any()
    assert "simulated data changed" in repr(found)
    assert verdicts(check(lambda data, rng: data.mean() * 2, seed=1))["error"] == "worse"


def test_standard_errors_match_the_textbook_tests():
    old, new = np.random.default_rng(0).normal(size=(2, 30))
    key, none = ("", "method", "metric"), np.zeros(30, bool)
    for data, test in (("same", stats.ttest_rel), ("other", stats.ttest_ind)):
        row = compare({key: Sample(old, none, "same")}, {key: Sample(new, none, data)}, {}).iloc[0]
        assert row["difference"] / row["se"] == pytest.approx(test(new, old).statistic)


def test_false_alarms_are_rare_with_many_skewed_checks():
    rng = np.random.default_rng(0)

    def scores(data):
        keys = [(str(cell), "method", str(metric)) for cell in range(4) for metric in range(5)]
        return {key: Sample(rng.exponential(size=16), np.zeros(16, bool), data) for key in keys}

    alarms = [
        compare(scores("a"), scores("b"), {})["verdict"].isin(FAILING).any() for _ in range(200)
    ]
    assert sum(alarms) <= 4


def test_two_stored_sweeps_compare_the_same_way(tmp_path):
    before = toy.run(tmp_path, SUITE)
    worse = toy.changed(**vars(SUITE) | {"methods": {"mean": lambda data, rng: data.mean() * 1.1}})
    after = toy.run(tmp_path, worse, replicates=100)
    assert verdicts(raterlab.compare(before.folder, after.folder))["error"] == "worse"
    assert verdicts(raterlab.compare(after.folder, before.folder))["error"] == "better"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "--update"),
        ("", "not a readable baseline"),
        ("# raterlab accuracy baseline, format 1\ncell\n", "no scores"),
        ("# raterlab accuracy baseline, format 99\nnew\nlayout\n", "Upgrade"),
    ],
)
def test_a_baseline_that_cannot_be_used_is_an_error_not_a_pass(tmp_path, text, message):
    if text is not None:
        (tmp_path / "baseline.tsv").write_text(text)
    with pytest.raises(raterlab.InputError, match=message):
        raterlab.check(SUITE, baseline=tmp_path / "baseline.tsv")

import sys

import numpy as np
import pytest

import raterlab
from tests.harness import toy


def fussy(data, rng):
    if data[0] > 0:
        raise ValueError(f"too high: {data[0]}")
    return data.mean()


def test_failures_are_rows_and_the_other_results_are_kept(tmp_path):
    tables = toy.run(tmp_path / "a", methods=[fussy])
    clean = toy.run(tmp_path / "b")
    assert list(toy.values(tables, method="mean")) == list(toy.values(clean, method="mean"))
    rows = tables.summary.query("method == 'fussy' and metric == 'error'")
    assert list(rows["count"] + rows["failed"]) == [10] * 4
    assert list(tables.failures["count"]) == list(rows["failed"])
    assert tables.failures["traceback"].str.contains("in fussy").all()
    status = raterlab.status(tables.folder)
    assert (status.state, status.done, status.wanted) == ("complete", 120, 120)


def test_replay_repeats_the_first_failure_and_any_success(tmp_path):
    tables = toy.run(tmp_path, methods=[fussy])
    with pytest.raises(ValueError, match="too high") as raised:
        raterlab.replay(tables.folder, study=toy.STUDY, methods=[fussy])
    assert tables.failures["error"][0] == f"ValueError: {raised.value}"
    scores = raterlab.replay(tables.folder, study=toy.STUDY, method="noisy", replicate=7)
    assert list(scores["value"]) == list(toy.values(tables, n=2, method="noisy", replicate=7))


@pytest.mark.parametrize(
    ("method", "error"),
    [
        (lambda data, rng: np.nan, "returned NaN"),
        (lambda data, rng: np.array([1.0, np.nan]), "returned NaN"),
        (lambda data, rng: data, "TypeError"),
        (lambda data, rng: None, "TypeError"),
        (lambda data: 0.0, "positional argument"),
        (lambda data, rng: sys.exit(3), "SystemExit"),
    ],
)
def test_a_bad_method_is_reported_by_name(tmp_path, method, error):
    tables = toy.run(tmp_path, methods={"mine": method})
    assert set(tables.failures["method"]) == {"mine"}
    assert tables.failures["error"].str.contains(error).all()
    assert tables.summary.groupby("method")["count"].sum().to_dict() == {
        "mean": 80,
        "noisy": 80,
        "mine": 0,
    }


def test_a_sweep_in_which_everything_fails_still_ends_with_tables(tmp_path):
    tables = toy.run(tmp_path, toy.changed(simulate=lambda rng, n: 1 / 0))
    assert tables.failures["count"].sum() == 80
    assert tables.failures["error"].str.startswith("In simulate: ZeroDivisionError").all()
    assert tables.summary.empty


def test_a_method_that_changes_its_data_changes_nothing_for_the_others(tmp_path):
    def vandal(data, rng):
        data[:] = 0
        return 0.0

    tables = toy.run(tmp_path, toy.changed(methods={"vandal": vandal, "mean": toy.mean}))
    assert toy.values(tables, method="mean").all()


def test_undefined_scores_are_counted_with_their_reason(tmp_path):
    def score(data, estimate):
        return {
            "error": raterlab.Undefined("negative") if estimate < 0 else estimate,
            "odd": np.inf,
        }

    tables = toy.run(tmp_path, toy.changed(score=score))
    assert tables.failures.empty
    assert set(tables.summary["count"] + tables.summary["undefined"]) == {10}
    reasons = raterlab.status(tables.folder).undefined.groupby("reason", observed=True)["count"]
    negative = tables.summary.query("metric == 'error'")["undefined"].sum()
    assert reasons.sum().to_dict() == {"negative": negative, "not finite": 80}


def test_failed_replicates_are_retried_only_on_request(tmp_path):
    needed = tmp_path / "weights.txt"
    methods = {"mine": lambda data, rng: float(needed.read_text())}
    assert toy.run(tmp_path, methods=methods).failures["count"].sum() == 40
    needed.write_text("0.5")
    assert toy.run(tmp_path, methods=methods).failures["count"].sum() == 40
    retried = toy.run(tmp_path, methods=methods, retry_failed=True)
    assert retried.failures.empty
    assert list(toy.values(retried, method="mine", metric="estimate")) == [0.5] * 40

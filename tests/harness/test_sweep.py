import json
import logging

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import raterlab
from tests.harness import toy


def test_numbers_do_not_depend_on_workers_or_task_size(tmp_path):
    expected = toy.run(tmp_path / "in-process")
    for index, (workers, seconds) in enumerate([(1, 2), (2, 0), (0, 0.0001)]):
        found = toy.run(tmp_path / str(index), workers=workers, task_seconds=seconds)
        assert_frame_equal(toy.numbers(found), toy.numbers(expected), check_exact=True)
        for table in ("summary", "differences", "curves", "fits", "findings"):
            assert_frame_equal(getattr(found, table), getattr(expected, table), check_exact=True)


def test_a_cell_has_the_same_numbers_in_any_grid_and_others_under_another_seed(tmp_path):
    where = {"n": 8, "method": "noisy"}
    whole = toy.values(toy.run(tmp_path / "a"), **where)
    part = toy.run(tmp_path / "b", settings={"n": [100, 8]}, methods=["noisy"])
    assert list(toy.values(part, **where)) == list(whole)
    assert not set(toy.values(toy.run(tmp_path / "c", seed=1), **where)) & set(whole)


def test_a_finished_sweep_computes_nothing(tmp_path):
    first = toy.run(tmp_path)
    written = (first.folder / "results.parquet").stat().st_mtime_ns
    again = toy.run(tmp_path)
    # The timings are in these too, and no two runs share them.
    assert_frame_equal(again.results, first.results)
    assert (again.folder / "results.parquet").stat().st_mtime_ns == written


def test_a_sweep_grows_in_place_and_keeps_what_it_has(tmp_path):
    small = toy.run(tmp_path / "a", settings={"n": 4}, methods=["mean"], replicates=3)
    grown = toy.run(tmp_path / "a")
    assert grown.folder == small.folder
    assert_frame_equal(toy.numbers(grown), toy.numbers(toy.run(tmp_path / "b")))
    kept = grown.results.query("n == 4 and method == 'mean' and replicate < 3")
    assert list(kept["seconds"]) == list(small.results["seconds"])


def test_a_smaller_request_borrows_rows_and_leaves_the_first_sweep_whole(tmp_path):
    large = toy.run(tmp_path)
    small = toy.run(tmp_path, replicates=3)
    assert small.folder != large.folder
    assert list(small.results["seconds"]) == list(large.results.query("replicate < 3")["seconds"])
    assert_frame_equal(raterlab.load(large.folder).results, large.results)


def test_changed_code_starts_a_new_sweep_and_says_why(tmp_path, caplog):
    first = toy.run(tmp_path)
    edited = toy.changed(methods={"mean": toy.mean, "noisy": lambda data, rng: 0.0})
    with caplog.at_level(logging.INFO, "raterlab"):
        second = toy.run(tmp_path, edited)
    assert "this changed: method noisy" in caplog.text
    assert second.folder != first.folder
    assert not toy.values(second, method="noisy").any()
    assert list(toy.values(second, method="mean")) == list(toy.values(first, method="mean"))


def test_changed_data_starts_a_new_sweep(tmp_path):
    study = toy.changed(
        simulate=lambda rng, dataset, n=2: rng.choice(dataset["score"], n),
        load=lambda source, columns: source,
    )
    for level in (1.0, 2.0):
        tables = toy.run(tmp_path, study, data=pd.DataFrame({"score": [level] * 3}))
        assert set(toy.values(tables, method="mean", metric="estimate")) == {level}


def test_the_folder_holds_the_promised_files_and_loads_again(tmp_path):
    tables = toy.run(tmp_path)
    assert json.loads((tables.folder / "manifest.json").read_text())["format"] == 1
    assert len(pd.read_parquet(tables.folder / "results.parquet")) == 4 * 2 * 2 * 10
    assert list(pd.read_csv(tables.folder / "summary.csv")["mean"]) == pytest.approx(
        list(tables.summary["mean"])
    )
    findings = pd.read_csv(tables.folder / "findings.csv")
    assert list(findings.columns[-4:]) == ["finding", "value", "low", "high"]
    loaded = raterlab.load("toy", out=tmp_path)
    assert loaded.sentences == tables.sentences
    assert_frame_equal(loaded.summary, tables.summary)


def test_grids_share_cells_and_each_summarises_its_own_replicates(tmp_path):
    presets = tmp_path / "presets"
    presets.mkdir()
    (presets / "quick.toml").write_text(
        "[grids.size]\nreplicates = 3\n"
        "[grids.noise]\nmethods = ['mean']\nsettings = { n = 4, spread = [1, 2] }\n"
    )
    tables = toy.run(tmp_path, toy.changed(presets=presets))
    assert len(tables.manifest.cells) == 5
    shared = tables.summary.query("n == 4 and spread == 1 and metric == 'error'")
    assert shared[["grid", "method", "count"]].to_numpy().tolist() == [
        ["size", "mean", 3],
        ["size", "noisy", 3],
        ["noise", "mean", 10],
    ]


def test_a_factor_may_be_named_like_a_result_column(tmp_path):
    study = toy.changed(
        simulate=lambda rng, sd=1.0: rng.normal(0, sd, 4),
        grid={"sd": [0, 1, 2]},
        curves=[raterlab.Curve("error", "sd")],
    )
    tables = toy.run(tmp_path, study, methods=["mean"])
    errors = tables.summary.query("metric == 'error'")
    assert list(errors["sd setting"]) == [0, 1, 2]
    assert list(errors["sd"] > 0) == [False, True, True]
    assert len(tables.curves) == 1


def test_one_cell_one_method_and_one_replicate_is_a_sweep(tmp_path):
    tables = toy.run(tmp_path, settings={"n": 4}, methods=["mean"], replicates=1)
    assert list(tables.summary["count"]) == [1, 1]
    assert tables.summary["se"].isna().all()
    assert tables.differences.empty


def test_failing_findings_do_not_cost_the_summary(tmp_path, caplog):
    tables = toy.run(tmp_path, toy.changed(findings=lambda tables: 1 / 0))
    assert "ZeroDivisionError" in caplog.text
    assert (tables.folder / "summary.csv").exists()
    assert tables.sentences

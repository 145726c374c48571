import logging

import numpy as np
import pandas as pd
import pytest

import raterlab
from tests.experiments.segmentation.tables import press_table


@pytest.fixture
def run(tmp_path):
    def sweep(**options):
        quiet = {"out": tmp_path, "workers": 0, "report": False, "publish": False}
        tables = raterlab.run("segmentation", **quiet | options)
        assert tables.failures.empty
        return tables

    return sweep


def test_simulated_viewers_beat_chance_and_find_the_boundaries(run):
    tables = run(settings={"n": [2, 6, 12, 24], "grain": "coarse", "movie": 1}, replicates=30)
    found = tables.findings.set_index(["measure", "finding"])["value"]
    assert list(tables.findings) == ["grain", "measure", "finding", "value", "low", "high"]
    assert found["agreement_index", "min_n_vs_random"] in (6, 12)
    assert found["agreement_index", "elbow"] in (6, 12)
    assert found["boundary_f1", "significant_peaks_at_n_24"] > 0.6
    assert tables.sentences[0].startswith("Agreement index, coarse grain: stands out from chance")


def test_a_users_estimator_is_scored_against_the_truth(run, tmp_path):
    def oracle(data, rng):
        return data.truth

    def first_viewer(data, rng):
        return data.group[0]

    def matrix(data, rng):
        return np.ones((2, 2))

    settings = {"n": 4, "grain": "coarse", "movie": 1}
    tables = run(settings=settings, replicates=5, methods=["same", oracle, first_viewer])
    f1 = tables.summary.query("metric == 'boundary_f1'").set_index("method")["mean"]
    assert f1["oracle"] == 1 > f1["first_viewer"] > 0
    options = {"out": tmp_path, "workers": 0, "report": False, "publish": False}
    failed = raterlab.run(
        "segmentation", settings=settings, replicates=1, methods=[matrix], **options
    )
    assert "of shape (boundaries,)" in failed.failures["error"].iloc[0]


def test_one_small_movie_without_a_grain(run, caplog):
    silent = pd.DataFrame({"participant": ["quiet"], "movie": "tea", "seconds": np.nan})
    with caplog.at_level(logging.INFO, "raterlab"):
        tables = run(data=pd.concat([press_table(5), silent]), replicates=20)
    assert "going by the last press of tea" in caplog.text
    sizes = tables.extras["effects"].groupby("measure")["n"].max()
    assert (sizes["agreement_index"], sizes["peak_to_peak"]) == (5, 3)
    assert set(tables.findings["grain"]) == {"all"}
    assert "min_n_vs_cross" not in set(tables.findings["finding"])


def test_effects_restore_the_spread_and_keep_their_sign(run):
    tables = run(data=press_table(8), settings={"n": 7}, replicates=40)
    raw = tables.summary.set_index(["metric", "method"])
    effects = tables.extras["effects"].set_index(["measure", "condition"])
    same, random = (effects.loc["agreement_index", name] for name in ("same", "random"))
    assert same["mean"] == pytest.approx(raw.loc[("agreement_index", "same"), "mean"])
    assert same["sd"] > 2 * raw.loc[("agreement_index", "same"), "sd"]
    pooled = np.sqrt((same["sd"] ** 2 + random["sd"] ** 2) / 2)
    assert random["t_est"] == pytest.approx((same["mean"] - random["mean"]) / pooled)


def test_presses_unrelated_to_the_movie_never_stand_out(run):
    table = pd.concat(
        press_table(20, movie=name, careless=1, seed=i) for i, name in enumerate("ab")
    )
    found = run(data=table, settings={"n": [4, 8, 16]}, replicates=30).findings
    assert np.isinf(found.loc[found["finding"].str.startswith("min_n"), "value"]).all()


@pytest.mark.parametrize(
    ("people", "settings", "message"),
    [
        (2, {}, "at least 3 participants"),
        (5, {"movie": "tee"}, "Did you mean 'tea'"),
        (5, {"n": 30}, "nothing to run"),
        (5, {"n": 1}, "n"),
        (5, {"step": 1e-9}, "step"),
    ],
)
def test_bad_requests_are_named(run, people, settings, message):
    with pytest.raises(raterlab.InputError, match=message):
        run(data=press_table(people), settings=settings)


@pytest.mark.parametrize(("name", "duration"), [("commercial", 566), ("everyday", 273)])
def test_the_published_bootstrap(run, shared, name, duration):
    folder, settings = shared / "segmentation", {"duration": duration, "n": [6, 20]}
    tables = run(data=folder / f"{name}.txt", preset="paper", settings=settings, replicates=60)
    theirs = pd.read_csv(folder / "authors_bootstrap_summary.csv").query("dataset == @name")
    both = tables.extras["effects"].merge(theirs, on=["measure", "grain", "condition", "n"])
    assert len(both) == 44
    assert (abs(both["mean_x"] - both["mean_y"]) < 4 * both["sd_y"] / np.sqrt(both["count"])).all()
    assert np.median(both["sd_x"] / both["sd_y"]) == pytest.approx(1, abs=0.05)

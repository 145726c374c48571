import numpy as np
import pandas as pd
import pytest
from scipy import stats

import raterlab
from tests.harness import toy


def test_the_summary_and_paired_differences_match_their_definitions(tmp_path):
    tables = toy.run(tmp_path, replicates=25)
    for row in tables.summary.itertuples():
        values = toy.values(tables, n=row.n, method=row.method, metric=row.metric)
        expected = [values.mean(), values.std(ddof=1), stats.sem(values)]
        expected += list(np.quantile(values, [0.025, 0.5, 0.975]))
        assert [row.mean, row.sd, row.se, row.q025, row.median, row.q975] == pytest.approx(expected)
    assert len(tables.differences) == 8
    for row in tables.differences.itertuples():
        pair = [toy.values(tables, n=row.n, method=m, metric=row.metric) for m in ("mean", "noisy")]
        expected = stats.ttest_rel(*pair).confidence_interval()
        assert (row.low, row.high) == pytest.approx(tuple(expected))


def test_pooling_counts_differences_between_cells_in_the_sd_but_not_in_the_error(tmp_path):
    study = toy.changed(
        simulate=lambda rng, n, movie: rng.normal(10 * movie, 1, n),
        grid={"n": [2, 4], "movie": [0, 1]},
        pooled=["movie"],
    )
    tables = toy.run(tmp_path, study, methods=["mean"])
    assert "movie" not in tables.summary
    row = tables.summary.query("n == 2 and metric == 'estimate'").iloc[0]
    parts = [toy.values(tables, n=2, movie=movie, metric="estimate") for movie in (0, 1)]
    assert row["count"] == 20
    assert row["sd"] == pytest.approx(np.std(parts, ddof=1))
    assert row["se"] == pytest.approx(np.hypot(*map(stats.sem, parts)) / 2)


def test_intervals_of_fits_and_crossings_cover_the_known_law(tmp_path):
    """The squared error of a mean is 1 / n, which is 0.2 at n = 5."""
    exponents, crossings = [], []
    for seed in range(30):
        tables = toy.run(tmp_path / str(seed), methods=["mean"], replicates=300, seed=seed)
        exponents.append(tables.fits.query("family == 'power' and parameter == 'b'"))
        crossings.append(tables.crossings)
    for found, truth, width in ((pd.concat(exponents), -1, 0.5), (pd.concat(crossings), 5, 1.6)):
        assert ((found["low"] < truth) & (truth < found["high"])).sum() >= 26
        assert (found["high"] - found["low"]).mean() < width
    assert any("reaches 0.2" in sentence for sentence in tables.sentences)


def test_means_that_differ_only_by_noise_have_no_elbow(tmp_path):
    flat = toy.changed(
        simulate=lambda rng, n: rng.normal(5, 1, 4),
        curves=[raterlab.Curve("error", "n", families=["logarithmic"])],
    )
    assert toy.run(tmp_path, flat).curves["elbow"].isna().tolist() == [True, True]
    falling = toy.changed(curves=flat.curves)
    assert toy.run(tmp_path, falling, replicates=200).curves["elbow"].tolist() == [8, 8]


def test_a_target_that_is_never_met_is_said_to_be(tmp_path):
    tables = toy.run(tmp_path, toy.changed(curves=[raterlab.Curve("error", "n", targets=[1e-9])]))
    assert np.isinf(tables.crossings["value"]).all()
    assert any("does not reach" in sentence for sentence in tables.sentences)

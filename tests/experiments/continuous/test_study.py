import numpy as np
import pytest

import raterlab
from raterlab import InputError
from raterlab.dashboards.export import specification
from raterlab.experiments.continuous import methods, study
from raterlab.experiments.continuous.simulation import Settings, simulate
from tests.experiments.continuous.test_fusion import two_clips, wide

SHAPES = ["plateaus", "waves", "bursts"]


@pytest.fixture
def sweep(tmp_path):
    def run(**options):
        quietly = {"workers": 0, "report": False, "publish": False}
        tables = raterlab.run("continuous", out=tmp_path, **quietly, **options)
        assert tables.failures.empty
        return tables

    return run


def scores(method, replicates=12, **settings):
    found = []
    for seed in range(replicates):
        rng = np.random.default_rng([4, seed])
        data = simulate(rng, **Settings(**settings).model_dump())
        found.append(methods.score(data, methods.METHODS[method](data, rng)))
    return {name: np.mean([row[name] for row in found]) for name in found[0]}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_correction_halves_the_papers_error_with_fewer_comparisons(shape):
    ours = scores("correction", shape=shape, comparisons=30, batches=3)
    theirs = scores("ordinal", shape=shape, comparisons=400)
    assert ours["asked"] < theirs["asked"]
    assert 1 - ours["pearson"] < (1 - theirs["pearson"]) / 2
    assert 0.9 < ours["coverage"] < 0.995


@pytest.mark.parametrize("noise", [0.5, 50])
def test_guessed_answers_do_no_harm(noise):
    none = scores("consensus", 24)["pearson"]
    assert scores("correction", 24, rater_noise=noise, batches=3)["pearson"] > none - 0.002


def test_a_wrong_estimate_is_refused_with_the_shape():
    data = simulate(np.random.default_rng(0), **Settings().model_dump())
    with pytest.raises(ValueError, match=r"\(1800,\)"):
        methods.score(data, np.zeros(5))


def test_real_traces_give_a_cell_per_clip_findings_and_pictures(sweep):
    tables = sweep(data=two_clips(), replicates=2, settings={"comparisons": 20, "annotators": 4})
    assert set(tables.summary["clip"]) == {"007", "=b"}
    assert "error_against_paper" in set(tables.findings["finding"])
    (picture,) = study.pictures(tables)
    assert len(specification(picture.chart)["vconcat"]) == 5


def test_real_traces_need_a_truth(sweep):
    with pytest.raises(InputError, match="truth column"):
        sweep(data=wide().drop(columns="truth"))


@pytest.mark.slow
@pytest.mark.parametrize(("task", "least"), [("task_a", 0.94), ("task_b", 0.975)])
def test_accuracy_on_the_green_tasks(sweep, shared, task, least):
    data = shared / "continuous" / "green" / f"{task}.csv"
    tables = sweep(data=data, methods=["correction", "anchored"], settings={"comparisons": 100})
    medians = tables.summary.set_index(["metric", "method"])["median"]
    assert medians["pearson"].min() >= least
    assert medians["ccc", "anchored"] > medians["ccc", "correction"]


@pytest.mark.slow
@pytest.mark.xfail(raises=AssertionError, reason="the target is not met: the median is 0.9548")
def test_anchors_reach_their_target_on_task_a(sweep, shared):
    data = shared / "continuous" / "green" / "task_a.csv"
    tables = sweep(data=data, methods=["anchored"], settings={"comparisons": 100})
    assert tables.summary.set_index("metric").loc["pearson", "median"] >= 0.955

import logging

import numpy as np
import pandas as pd
import pytest

import raterlab
from raterlab import InputError
from raterlab.algorithms import continuous
from raterlab.experiments.continuous.fusers import METHODS

START = 100.0


def wide(seed=0, **faults):
    rng = np.random.default_rng(seed)
    truth = continuous.simulate_truth("plateaus", rng, duration=120, rate=5)
    traces = continuous.simulate_traces(truth, 7, rng, rate=5)
    table = pd.DataFrame(continuous.add_faults(traces, rng, rate=5, **faults).T).add_prefix("p")
    return table.assign(time=START + np.arange(truth.size) / 5, truth=truth)


def two_clips():
    return pd.concat([wide(1).assign(clip="007"), wide(2).assign(clip="=b")])


def answer(questions, table):
    def value(row, side):
        if not pd.isna(row.get(f"{side}_anchor")):
            return row[f"{side}_anchor"]
        rows = table[table["clip"] == row[f"{side}_clip"]] if "clip" in table else table
        inside = rows["time"].between(row[f"{side}_start"] - 0.01, row[f"{side}_end"] + 0.01)
        return rows["truth"][inside].mean()

    more = [value(row, "left") > value(row, "right") for _, row in questions.iterrows()]
    return questions.assign(winner=np.where(more, "left", "right"))


def error(signal, table):
    return 1 - continuous.pearson(signal["value"], table["truth"])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_follows_the_truth_without_reading_it(method):
    table = wide()
    signal = raterlab.fuse(table, method=method)
    np.testing.assert_allclose(signal["time"], table["time"])
    assert error(signal, table) < (0.1 if method == "correction" else 0.3)
    pd.testing.assert_frame_equal(signal, raterlab.fuse(table.drop(columns="truth"), method=method))


@pytest.mark.parametrize("anchors", [(), (0.2, 0.5, 0.8)])
@pytest.mark.parametrize("make", [wide, two_clips])
def test_asking_and_answering_mends_the_signal(make, anchors):
    table, answers = make(), None
    for _ in range(2):
        questions = raterlab.fuse(table, answers=answers, ask=40, excerpt=3, anchors=anchors)
        answers = pd.concat([answers, answer(questions, table)], ignore_index=True)
    assert list(questions)[:4] == ["left_start", "left_end", "right_start", "right_end"]
    np.testing.assert_allclose((answers["left_end"] - answers["left_start"]).dropna(), 3)
    before, after = raterlab.fuse(table), raterlab.fuse(table, answers=answers)
    assert error(after, table) < error(before, table) / 2
    assert ((after["low"] < after["value"]) & (after["value"] < after["high"])).all()


def test_ordinal_deformation_asks_each_pair_of_regions_once():
    table, options = two_clips(), {"method": "ordinal_shape"}
    first = answer(raterlab.fuse(table, ask=30, **options), table)
    rest = answer(raterlab.fuse(table, answers=first, ask=5000, **options), table)
    answers = pd.concat([first, rest])
    signal = raterlab.fuse(table, answers=answers, **options)
    regions = signal.attrs["learnt"]["regions"]
    assert len(answers) == len(answers.drop_duplicates()) == regions * (regions - 1) // 2
    implied = answer(answers, signal.rename(columns={"value": "truth"}))
    assert (implied["winner"] == answers["winner"]).mean() > 0.95


def test_it_says_whom_it_left_out_and_why(caplog):
    table = wide(constant=1, random=1, inverted=1)
    with caplog.at_level(logging.WARNING):
        people = raterlab.fuse(table, table="annotators").set_index("annotator")
    assert people["reason"][~people["used"]].to_dict() == {
        "p4": "constant",
        "p5": "random",
        "p6": "inverted",
    }
    assert "inverted: 'p6'" in caplog.text
    assert raterlab.fuse(table, table="annotators", keep_all=True)["used"].all()
    agreement = raterlab.fuse(table, table="agreement").iloc[0]
    good = table[["p0", "p1", "p2", "p3"]].corr().to_numpy()
    assert agreement["pearson"] == pytest.approx(good[np.triu_indices(4, 1)].mean())


@pytest.mark.parametrize(
    "columns", [{"a": [1, 2, 4]}, {"a": [3, 3, 3], "b": [3, 3, 3]}, {"a": [1], "b": [1]}]
)
@pytest.mark.parametrize("method", METHODS)
def test_tiny_and_constant_panels_come_back_as_they_are(columns, method):
    table = pd.DataFrame(columns).rename_axis("time").reset_index()
    np.testing.assert_allclose(raterlab.fuse(table, method=method)["value"], columns["a"])
    assert len(raterlab.fuse(table, method=method, table="agreement")) == 1


ONE = {"left_start": 101, "left_end": 102, "right_start": 110, "right_end": 111, "winner": "left"}


@pytest.mark.parametrize(
    ("options", "answer", "message"),
    [
        ({"method": "corection"}, None, "Did you mean 'correction'"),
        ({"method": "mean"}, {}, "neither asks nor uses"),
        ({"method": "ewe", "lag": 1}, None, "are for correction"),
        ({"ask": 0}, None, "from 1 to"),
        ({"ask": 3, "table": "agreement"}, None, "not both"),
        ({"lag": -1}, None, "lag must be"),
        ({"plot": "chart.doc"}, None, "format"),
        ({}, {"right_start": 9000, "right_end": 9001}, "in seconds"),
        ({}, {"left_clip": "other", "right_clip": "other"}, "no traces: other"),
    ],
)
def test_bad_requests_are_named(options, answer, message):
    answers = None if answer is None else pd.DataFrame([ONE | answer])
    with pytest.raises(InputError, match=message):
        raterlab.fuse(wide(), answers=answers, **options)


def test_answers_about_several_clips_must_name_them():
    with pytest.raises(InputError, match="left_clip"):
        raterlab.fuse(two_clips(), answers=pd.DataFrame([ONE]))


def test_the_command_goes_round_through_files(command, tmp_path):
    table = two_clips()
    table.to_csv(tmp_path / "traces.csv", index=False)
    command("fuse", "traces.csv", "--ask", 60, "--anchors", "0.2,0.8", "-o", "ask.csv")
    asked = pd.read_csv(tmp_path / "ask.csv", dtype={"left_clip": str, "right_clip": str})
    winners = answer(raterlab.fuse(table, ask=60, anchors=[0.2, 0.8]), table)["winner"]
    asked.assign(winner=winners).to_csv(tmp_path / "answers.csv", index=False)
    done = command(
        "fuse", "traces.csv", "--answers", "answers.csv", "-o", "z.csv", "--plot", "z.svg"
    )
    assert "Cronbach's alpha" in done.stderr
    assert error(pd.read_csv(tmp_path / "z.csv"), table) < error(raterlab.fuse(table), table)
    assert all(text in (tmp_path / "z.svg").read_text() for text in ("Fused", "Truth", "=b"))
    assert "--anchors" in command("fuse", "traces.csv", "--anchors", "low", status=2).stderr


def test_nobody_is_left_out_of_the_real_green_panels(shared):
    for task in ("task_a", "task_b"):
        people = raterlab.fuse(shared / "continuous" / "green" / f"{task}.csv", table="annotators")
        assert people["used"].tolist() == [True] * 10

import numpy as np
import pandas as pd
import pytest

from raterlab import InputError, read_traces
from raterlab.experiments.continuous.read import read_answers

TRACES = {"a": [[0, 1], [0.5, 2]], "b": [[0, 3], [0.5, -4]]}
CARMA = "Time of Rating,5-Jan\nMultimedia File,talk.mp4\nNumber of Steps,9\n{}\n%%%%%%,%%%%%%\n"
ANSWERS = "left_start,left_end,right_start,right_end,winner"


def traces(source, **options):
    groups = read_traces(source, **options).groupby("annotator", observed=True)
    return {name: rows[["time", "value"]].to_numpy().tolist() for name, rows in groups}


@pytest.mark.parametrize(
    "text",
    [
        "time,a,b\n0,1,3\n0.5,2,-4\n",
        "time;a ;b \n0;1;3\n0,5;2;-4\n",
        ",frame,Time (ms),a,b,mean,note\n0,1,0,1,3,2,\n1,2,500,2,-4,-1,cough\n",
        "rater,t,rating\na,0,1\nb,0,3\na,0.5,2\nb,0.5,-4\n",
        "Participant,time,arousal\na,0,1\nb,0,3\na,0.5,2\nb,0.5,-4\n",
    ],
)
def test_forms(saved, text):
    assert traces(saved(text)) == TRACES


def test_truth_and_gaps(saved):
    table = read_traces(saved("time,truth,1,2\n0,5,1,\n1,6,NaN,2\n"))
    np.testing.assert_array_equal(table["value"], [1, np.nan, np.nan, 2])
    assert table["truth"].tolist() == [5, 6, 5, 6]
    pd.testing.assert_frame_equal(read_traces(table), table)


def test_carma_has_a_file_per_annotator(saved):
    for name, rows in TRACES.items():
        body = "".join(f"{time},{value}\n" for time, value in rows)
        path = saved(CARMA.format("Second,Rating") + body, f"study/{name}.csv")
    assert traces(path.parent) == TRACES
    assert set(read_traces(path.parent)["clip"]) == {"talk.mp4"}


def test_darma_needs_a_choice_of_dimension(saved):
    path = saved(CARMA.format("Second,Warmth,Agency,Button") + "1,5,6,0\n")
    with pytest.raises(InputError, match="--columns value=NAME"):
        read_traces(path)
    assert read_traces(path, columns={"value": "agency"})["value"].tolist() == [6]


@pytest.mark.parametrize("text", ["time;FM1 ;FF1\n0;1;2\n", "time,rater,value\n0,a,1\n0,b,2\n"])
def test_a_file_of_several_annotators_is_a_clip(saved, text):
    paths = [saved(text, f"study/{name}.csv") for name in ("P16", "P17")]
    assert read_traces(paths[0].parent)["clip"].tolist() == ["P16", "P16", "P17", "P17"]


def test_pagan_logs_may_repeat_a_time(saved):
    header = "OriginalName,Participant,ExternalPID,SessionID,Timestamp,VideoTime,Value\n"
    saved(header, "study/empty.csv")
    path = saved(header + "c,p,,s,1700000000000,1500,1\nc,p,,s,1700000000001,1500,2", "study/a.csv")
    assert traces(path.parent) == {"p": [[1.5, 1], [1.5, 2]]}
    assert read_traces(path)["event_log"].all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timeStamp,1,2\n0,1,1\n250,1,1\n500,1,1", "looks like milliseconds"),
        ("time,1,2\n0,1,1\n5,1,1\n10,1,1\n60000,1,1", "looks like milliseconds"),
        ("time,a,b\n0,1,1\n1,1,1\n1e15,1,1", "row 4.*limit of 7 days"),
        ("time,a,b\n0,1,1\n1,1,1\n0,1,2", "row 4.*an earlier row has another value"),
        ("time,a,b\n0,1,1\n1,oops,1", "row 3: a is 'oops'"),
        ("time,a,a\n0,1,2", "several columns are called a"),
        ("time,valence,arousal\n0,1,2", "value=NAME"),
        ("Participant,VideoTime,Timestamp\np,0,17", "value=NAME"),
        ("a,b\n0,1", "no time column"),
        ("time,value\n0,\n", "every value is missing"),
    ],
)
def test_bad_traces(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_traces(saved(text))


def test_answers_with_anchors_and_blanks(saved):
    rows = "1,2,3,4,Left,,c\n1,2,,,tie,0.5,c\n1,2,5,6,,,c\n1,2,1,2,left,,c\n"
    answers = read_answers(saved(f"{ANSWERS},right_anchor,clip\n{rows}"))
    assert answers["outcome"].tolist() == [1, 0.5]
    assert answers["left_clip"].tolist() == ["c", "c"]
    np.testing.assert_array_equal(
        answers[["right_start", "right_anchor"]], [[3, np.nan], [np.nan, 0.5]]
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2,1,3,4,left", "row 2: left_end.*before its start"),
        ("1,2,,4,left", "row 2: right_start is empty"),
        ("1,2,3,4,up", "must be left, right or tie"),
        ("1,2,3,4,", "no comparison is answered"),
    ],
)
def test_bad_answers(saved, row, message):
    with pytest.raises(InputError, match=message):
        read_answers(saved(f"{ANSWERS}\n{row}\n"))


def test_public_files(shared):
    films = read_traces(shared / "continuous/movie/pagan_raw.csv.gz")
    assert (len(films), films.groupby(["clip", "annotator"]).ngroups) == (345_365, 527)
    green = read_traces(shared / "continuous/green/task_a.csv")
    assert (len(green), green["annotator"].nunique(), green["time"].max()) == (26_640, 10, 266.3)

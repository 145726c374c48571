import json

import pandas as pd
import pytest

from raterlab import InputError, read_presses

LONG = "participant,time\na,1\na,3\nb,2\nc,\n"
TIMES = {"a": [1, 3], "b": [2], "c": []}


def pressed(source, keys="participant", **options):
    groups = read_presses(source, **options).groupby(keys, observed=True)["time"]
    return {key: time.dropna().tolist() for key, time in groups}


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "Subject;Time (ms)\na;1000\na;3000\nb;2000\nc;NA\n",
        "subid,onset,duration\na,0:01,0.1\na,0:03,0.2\nb,0:02,0.1\nc,,\n",
        "time,a,b,c\n0,0,0,0\n1,1,0,0\n2,0,1,0\n3,1,0,0\n",
        "participant,0,1,2,3\na,0,1,0,1\nb,0,0,1,0\nc,0,0,0,0\n",
        "participant,time,response\na,1,1\na,2,0\na,3,1\nb,1,0\nb,2,1\nc,1,0\nc,2,0\n",
        'participant,press_times\na,"[1, 3]"\nb,[2]\nc,[]\n',
        'trial_type,subject,stimulus,rt\nhtml,a,Hello,812\nvideo,a,m,"[1000,3000]"\n'
        "video,b,m,[2000]\nvideo,c,m,null\n",
    ],
)
def test_forms(saved, text):
    assert pressed(saved(text)) == TIMES


def test_a_file_per_person(saved):
    for name, times in TIMES.items():
        path = saved("\n".join(["time", *map(str, times)]), f"study/{name}.csv")
    assert pressed(path.parent) == TIMES


def test_psychopy(saved, tmp_path):
    header = "\ufeffintro.rt,one.rt,two.rt,participant,\n"
    saved(header + '1.2,,,007,\n,"[1.5, 3.25]",,007,\n,,None,007,\n', "study/x.csv")
    saved(header + "0.9,,,008,\n,None,,008,\n,,[np.float64(2.5)],008,\n", "study/y.csv")
    assert pressed(tmp_path / "study", ["participant", "movie"]) == {
        ("007", "one"): [1.5, 3.25],
        ("007", "two"): [],
        ("008", "one"): [],
        ("008", "two"): [2.5],
    }
    saved((tmp_path / "study/x.csv").read_bytes(), "study/x copy.csv")
    with pytest.raises(InputError, match=r"x copy.csv and .*x.csv both hold participant '007'"):
        read_presses(tmp_path / "study")


def test_psychopy_with_a_loop_over_movies(saved):
    path = saved('movie,keys.rt,participant\nm,"[1, 2]",a\nn,None,a\n')
    assert pressed(path, "movie") == {"m": [1, 2], "n": []}


def test_jspsych_json(saved):
    trials = [
        {"trial_type": "html", "subject": 1, "stimulus": "Hello", "rt": 800},
        {"trial_type": "video", "subject": 1, "stimulus": ["m.mp4"], "rt": [1500, 4000]},
    ]
    path = saved(json.dumps(trials), "a.json")
    assert pressed(path, ["participant", "movie"]) == {("1", "m.mp4"): [1.5, 4]}


def test_milliseconds_are_never_guessed(saved):
    path = saved("participant,onset\na,5000\na,19000\nb,5400\n")
    with pytest.raises(InputError, match=r"looks like milliseconds.*--time-unit ms"):
        read_presses(path)
    expected = {"a": [5, 19], "b": [5.4]}
    assert pressed(path, time_unit="ms") == pressed(path, columns={"time_ms": "onset"}) == expected
    assert pressed(path, time_unit="s")["b"] == [5400]


def test_grains_and_durations(saved):
    table = read_presses(saved("id,condition,time,duration\na,C,1,60\na,Fine,2,60.1\n"))
    assert table["grain"].tolist() == ["coarse", "fine"]
    assert table["duration"].tolist() == [60.1, 60.1]
    pd.testing.assert_frame_equal(read_presses(table), table)
    held = read_presses(saved("id,onset,duration\na,10,0.1\na,20,0.1\n"))
    assert held["duration"].isna().all()
    assert read_presses(saved("time,a,b\n0,0,1\n0.5,1,0\n1,0,0\n"))["duration"][0] == 1.5


def test_rosters(saved):
    presses = saved("participant,movie,time\n1,m,1\n1,n,2\n2,m,3\n")
    keys = ["participant", "movie"]
    known = pressed(presses, keys)
    assert pressed(presses, keys, roster=[1, 2, 3]) == known | {("3", "m"): [], ("3", "n"): []}
    roster = saved("Subject,Movie,Age\n1,m,old\n1,n,old\n2,m,young\n2,n,young\n", "roster.csv")
    assert pressed(presses, keys, roster=roster) == known | {("2", "n"): []}
    groups = read_presses(presses, roster=roster, group="age")["group"]
    assert groups.tolist() == ["old", "old", "young", "young"]
    with pytest.raises(InputError, match="must use the same ids"):
        read_presses(presses, roster=["p1"])
    with pytest.raises(InputError, match="Participant '2' has no age"):
        read_presses(presses, roster=saved("id,age\n1,old\n", "short.csv"), group="age")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "b,-1", "row 6: time is '-1', but a time cannot be negative"),
        (LONG + "b,inf", "row 6: time is 'inf', but it must be finite"),
        (LONG + "b,1e15", "row 6: time is '1e15', which is past the limit of 7 days"),
        (LONG + "b,soon", "row 6: time is 'soon', which is not a number"),
        (LONG + ",4", "row 6: participant is empty"),
        ('id,times\na,[1]\nb,"[2, x]"', "row 3: times is ' ?x'"),
        ('id,times\na,[1]\nb,"[2, 3"', "row 3.*cut off"),
        ("time,a,b\n0,0,0\n1,2,0\n2,0,1", "row 3: a is '2'.*only 0 and 1"),
        ("id,time,pressed\na,1,0\na,1,1", "row 3.*an earlier row has another value"),
        ("id,time,movie_duration\na,1,60\nb,1,60\nc,1,90", "row 4.*another length"),
        ("id,time_ms,movie_duration\na,9000,60", "same unit"),
        ("id\ttime_ms\na\t850\na\t12.345", "row 3.*decimal or thousands"),
        ("who,time\nann,1\nbob,2", "no participant column"),
        ("id,time\na,\n", "nobody pressed"),
    ],
)
def test_bad_presses(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_presses(saved(text))


@pytest.mark.parametrize("name", ["commercial.txt", "everyday.txt", "everyday_unfiltered.tsv"])
def test_public_files(shared, name):
    path = shared / "segmentation" / name
    table, plain = read_presses(path), pd.read_csv(path, sep="\t")
    assert (table["time"] - plain.get("bpTime", plain.get("time"))).abs().max() < 1e-12
    assert table["participant"].astype(int).tolist() == plain["subid"].tolist()
    assert set(table["grain"]) == {"coarse", "fine"}

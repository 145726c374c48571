import numpy as np
import pandas as pd
import pytest

from raterlab import InputError, read_votes
from raterlab.experiments.pairwise.read import read_items, read_pairs


def rows(source, **options):
    return [tuple(row) for row in read_votes(source, **options).to_numpy()]


@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("left,right,winner\nx,y,LEFT\ny,z, Right\nz,x,tie", [1, 0, 0.5]),
        ("left,right,winner\nx,y,x\ny,z,z\nz,x,draw", [1, 0, 0.5]),
        ("left,right,result\nx,y,left\ny,z,right\nz,x,tie", [1, 0, 0.5]),
        ("left,right,outcome\nx,y,0.9\ny,z,0\nz,x,.5", [0.9, 0, 0.5]),
        ("model_a,model_b,winner\nx,y,model_a\ny,z,model_b\nz,x,tie (bothbad)", [1, 0, 0.5]),
        ("item a,item b,choice\nx,y,A\ny,z,B\nz,x,same", [1, 0, 0.5]),
        (
            "model_a,model_b,winner_model_a,winner_model_b,winner_tie\nx,y,0,1,0\ny,z,0,0,1",
            [0, 0.5],
        ),
        ("winner,loser,tie\nx,y,FALSE\ny,z,TRUE", [1, 0.5]),
        ("winner,loser,result\nx,y,win\ny,z,draw", [1, 0.5]),
        ("left,right,winner\nB,A,A\nA,B,A", [0, 1]),
        ("left,right,winner\n2,1,1\n1,3,1", [0, 1]),
        ("left,right,winner\nx,left,left\nx,y,right", [1, 0]),
        ("home,visitor,visitor_result\nx,y,1\ny,z,0.25", [0, 0.75]),
    ],
)
def test_ways_to_name_the_winner(saved, text, outcomes):
    assert read_votes(saved(text))["outcome"].tolist() == outcomes


def test_counts_become_weighted_rows(saved):
    path = saved("home,away,home_wins,away_wins,draws,year\nx,y,4,0,1,1987\nz,w,0,0,0,1987\n")
    assert rows(path, by="Year") == [("x", "y", 1, 4, 1, "1987"), ("x", "y", 0.5, 1, 1, "1987")]
    assert read_votes(path)["left"].cat.categories.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "home"),
    [
        ("winner,loser\nx,y\ny,x", [0, 0]),
        ("home,away,winner,neutral\nx,y,x,0\ny,x,x,1", [1, 0]),
        ("visitor,opponent,visitor_result,opponent_at_home\nx,y,1,1\ny,x,0,0", [-1, 0]),
        ("team,opponent,result,home\nx,y,1,1\ny,x,0,-1", [1, -1]),
    ],
)
def test_who_was_at_home(saved, text, home):
    assert read_votes(saved(text))["home"].tolist() == home


def test_ids_that_look_alike(saved, caplog):
    votes = read_votes(saved("winner,loser\na b,caf\u00e9\ncafe\u0301,a\u00a0b\nA B,a b\n"))
    assert len(votes["left"].cat.categories) == 3
    assert votes["left"][0] == votes["right"][1]
    assert "only letter case differs: A B, a b" in caplog.text


def test_named_columns_beat_usual_names(saved):
    path = saved("p,q,winner,mine\nx,y,left,0.25\n")
    assert rows(path, columns={"left": "P", "right": "q", "outcome": "mine"})[0][2] == 0.25


def test_unanswered_rows_and_self_comparisons_are_skipped_aloud(saved, caplog):
    votes = read_votes(saved("left,right,winner\nx,y,left\nz,z,left\nx,w,\n"))
    assert votes["left"].cat.categories.tolist() == ["x", "y"]
    assert "table.csv: skipping row 3 where an item is compared with itself" in caplog.text
    assert "skipping row 4 where there is no answer yet" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right,winner\nx,y,left\ny,z,x", "row 3: winner is 'x', but must be left, right"),
        ("left,right,winner\nx,y,1\ny,z,0", "--columns outcome=winner"),
        ("item_a,item_b,winner\nB,A,A\nA,B,B", "row 2.*an item or a side"),
        ("left,right,outcome\nx,y,2", "from 0 to 1"),
        ("winner,loser,weight\nx,y,-1", "row 2: weight is '-1'"),
        ("left,right,winner\nx,y,", "no vote between two items"),
        ("winner,loser\nx,x", "no vote between two items"),
    ],
)
def test_bad_votes(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_votes(saved(text))


def test_a_large_file_and_the_readers_own_output(tmp_path):
    ids = np.random.default_rng(0).integers(1000, size=(2, 400_000)) + np.array([[0], [1000]])
    table = pd.DataFrame({"winner": ids[0], "loser": ids[1]}).astype("str").add("-long-name")
    table.to_csv(tmp_path / "votes.csv", index=False)
    votes = read_votes(tmp_path / "votes.csv")
    assert (votes["left"].astype("str") == table["winner"]).all()
    assert (votes["right"].astype("str") == table["loser"]).all()
    pd.testing.assert_frame_equal(read_votes(votes), votes)


def test_items_and_pairs(saved):
    assert read_items(saved("Item\n007\nNA\nDoe, J\n007\n"))["item"].tolist() == [
        "007",
        "NA",
        "Doe, J",
    ]
    assert read_items(range(3))["item"].tolist() == [0, 1, 2]
    assert read_pairs(saved("left;right\nx;y\n")).to_numpy().tolist() == [["x", "y"]]
    with pytest.raises(InputError, match=r"row 4: item is 'x'.*another group"):
        read_items(saved("item,group\nx,1\ny,1\nx,2\n"))
    with pytest.raises(InputError, match="no item column"):
        read_items(saved("pear\nplum\n"))


@pytest.mark.parametrize(("name", "items"), [("llmfao", 59), ("baseball", 7), ("icehockey", 58)])
def test_public_files(shared, name, items):
    assert len(read_votes(shared / "pairwise" / f"{name}.csv")["left"].cat.categories) == items

import subprocess
import sys

import numpy as np
import pandas as pd

from raterlab.cli.output import for_reading


def test_a_terminal_shows_text_as_typed_in_aligned_columns():
    table = pd.DataFrame(
        {"item": ["[b]x", "\x1b[2J", "猫"], "score": [1.5, -0.25, np.nan], "n": [1, 20, 3]}
    )
    assert for_reading(table).split("\n") == [
        "item      score   n",
        "[b]x      1.500   1",
        "\\x1b[2J  -0.250  20",
        "猫                3",
    ]


def test_small_values_do_not_show_as_zero():
    assert "2e-05" in for_reading(pd.DataFrame({"p": [0.5, 0.25, 0.00002]}))


def test_a_long_table_shows_both_ends():
    lines = for_reading(pd.DataFrame({"n": range(1000)})).split("\n")
    assert (lines[1].strip(), lines[-1]) == ("0", "999")
    assert "800 more rows" in lines[101]


def test_a_reader_may_close_the_pipe(tmp_path):
    items = np.arange(5000)
    pd.DataFrame({"winner": items, "loser": items + 1}).to_csv(tmp_path / "votes.csv")
    command = [sys.executable, "-m", "raterlab", "rank", tmp_path / "votes.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline().startswith(b"item,score")
        child.stdout.close()
        assert b"Error" not in child.stderr.read()
    assert child.returncode == 0

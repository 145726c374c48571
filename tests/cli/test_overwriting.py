import shutil
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _samples(tmp_path):
    shutil.copytree(EXAMPLES / "data", tmp_path, dirs_exist_ok=True)
    shutil.copy(EXAMPLES / "rating_study.py", tmp_path)
    (tmp_path / "batches").mkdir()
    shutil.copy(tmp_path / "votes.csv", tmp_path / "batches")


@pytest.mark.parametrize(
    "line",
    [
        "rank votes.csv -o batches/../votes.csv",
        "rank batches -o batches/votes.csv",
        "pairs --items items.csv --count 2 -o items.csv",
        "pairs --items items.csv --count 2 -o votes.csv",
        "agree presses.csv -o presses.csv",
        "fuse traces.csv -o traces.csv",
        "fuse traces.csv --ask 2 -o votes.csv",
        "plan pairwise --data votes.csv -o votes.csv",
        "check --junit rating_study.py",
    ],
)
def test_a_result_never_replaces_an_input_or_answers(command, tmp_path, line):
    *_, name = arguments = line.split()
    before = (tmp_path / name).read_bytes()
    assert name in command(*arguments, status=2).stderr
    assert (tmp_path / name).read_bytes() == before


@pytest.mark.parametrize("name", ["agree", "fuse"])
def test_a_result_is_not_saved_among_peoples_files(command, tmp_path, name):
    assert "read as data" in command(name, "batches", "-o", "batches/new.csv", status=2).stderr
    assert not (tmp_path / "batches" / "new.csv").exists()


def test_unanswered_questions_are_replaced(command, tmp_path):
    for count in 2, 3:
        command("pairs", "--items", "items.csv", "--count", count, "-o", "next.csv")
    assert len((tmp_path / "next.csv").read_text().splitlines()) == 4

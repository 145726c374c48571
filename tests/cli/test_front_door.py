import subprocess
import sys
from pathlib import Path

import pytest

from raterlab.experiments.registry import STUDIES

DATA = Path(__file__).parents[2] / "examples" / "data"
PRINT_MODULES = """
import atexit, sys
from raterlab.cli import main
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


def imported_by(*arguments):
    line = [sys.executable, "-c", PRINT_MODULES, *map(str, arguments)]
    return set(subprocess.run(line, capture_output=True, text=True, check=True).stderr.split())


def test_help_and_a_repeated_list_import_no_numerical_library():
    assert "numpy" not in imported_by("--help")
    imported_by("list")
    assert "numpy" not in imported_by("list")


@pytest.mark.parametrize(
    ("name", "file"), [("rank", "votes.csv"), ("agree", "presses.csv"), ("fuse", "traces.csv")]
)
def test_commands_on_files_import_neither_dask_nor_mlflow(name, file):
    modules = imported_by(name, DATA / file)
    assert "pandas" in modules
    assert not modules & {"dask", "distributed", "mlflow", "altair"}


def test_list_shows_each_study_with_its_presets_methods_and_settings(command):
    text = command("list").stdout
    assert all(f"{study}: " in text for study in STUDIES)
    assert all(word in text for word in ("paper", "methods", "settings", "sigma"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run pairwise --set sigmaa=2", "Did you mean 'sigma'"),
        ("run pairwise --set sigma", "KEY=VALUE"),
        ("run pairwise --preset papr", "Did you mean 'paper'"),
        ("run segmentation --data absent.csv", "absent.csv"),
        ("run --data absent.csv", "Name the study"),
        ("status", "no sweep"),
        ("plan pairwise --items 50 --target 0.9", "METRIC=VALUE"),
        ("plan pairwise --items 50 --target r3=0.9", "Did you mean 'r2'"),
        ("plan pairwise --items 50 --price 0,05", "Write numbers as 0.05"),
        ("plan pairwise --items 50 --price -1", "zero or more"),
    ],
)
def test_bad_input_is_explained_before_anything_starts(command, tmp_path, arguments, message):
    assert message in command(*arguments.split(), status=2).stderr
    assert not (tmp_path / "results").exists()

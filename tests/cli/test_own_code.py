"""Users' own studies and methods, through the real command."""

import io
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.package_copy import copy_package, edit

EXAMPLES = Path(__file__).parents[2] / "examples"
BARE = ("--no-report", "--no-publish")


@pytest.fixture
def study(tmp_path):
    return Path(shutil.copy(EXAMPLES / "rating_study.py", tmp_path))


def test_examples_are_under_forty_lines():
    lengths = [len(path.read_text().splitlines()) for path in EXAMPLES.glob("*.py")]
    assert 0 < max(lengths) < 40


def test_a_failing_method_is_named_with_a_replay_command_that_works(command, study, tmp_path):
    (tmp_path / "mine.py").write_text("def fragile(data, rng):\n    return data['ratings'][3]\n")
    done = command("run", study, "--method", "mine.py:fragile", *BARE, status=1)
    assert "Method 'fragile' failed 200 times" in done.stderr
    assert "IndexError" in done.stderr
    assert "median is best" in done.stdout
    assert "200 failed" in command("status", status=1).stdout
    replay = shlex.split(done.stderr.partition("To rerun it: raterlab")[2])
    assert "IndexError" in command(*replay, status=1).stderr
    edit(tmp_path / "mine.py", "[3]", "[0]")
    assert list(pd.read_csv(io.StringIO(command(*replay).stdout))["metric"]) == ["rmse"]


def test_the_gate_on_a_users_study(command, study, tmp_path):
    options = study, "--workers", 0, "--junit", "gate.xml"
    assert "--update" in command("check", *options, status=2).stderr
    command("check", *options, "--update")
    assert (tmp_path / "rating_study.baseline.tsv").exists()
    edit(study, 'np.median(data["ratings"], axis=0)', 'np.median(data["ratings"][1:], axis=0)')
    table = pd.read_csv(io.StringIO(command("check", *options, status=1).stdout))
    overall = table.query("cell == 'all'").set_index("method")["verdict"]
    assert overall.to_dict() == {"mean": "same", "median": "worse"}
    suite = ElementTree.parse(tmp_path / "gate.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("x = 1\n1 / 0", ["bad.py"], "at line 2"),
        ("def broken(:", ["bad.py"], "SyntaxError"),
        ("x = 1", ["bad.py"], "must define STUDY"),
        ("", ["absent.py"], "no file absent.py"),
        ("def good(d, r): ...", ["rating_study.py", "--method", "bad.py:goood"], "mean 'good'"),
        ("", ["pairwse"], "Did you mean 'pairwise'"),
    ],
)
def test_files_that_do_not_load_are_explained(command, study, tmp_path, text, arguments, message):
    (tmp_path / "bad.py").write_text(text)
    assert message in command("run", *arguments, status=2).stderr
    assert not (tmp_path / "results").exists()


def test_functions_from_a_session_with_no_file_reach_workers_and_edits_are_noticed(tmp_path):
    session = """
import raterlab
offset = 1.0
def shifted(data, rng): return data + offset
study = raterlab.Study(name="s", simulate=lambda rng: 0.0, methods={"m": shifted},
                       score=lambda data, estimate: {"estimate": estimate})
for offset, workers in ((1.0, 1), (2.0, 0)):
    print(raterlab.run(study, workers=workers, report=False, publish=False).summary["mean"][0])
"""
    found = subprocess.check_output([sys.executable, "-"], input=session, cwd=tmp_path, text=True)
    assert found.split() == ["1.0", "2.0"]


def test_an_edit_to_a_kernel_called_from_another_file_gives_the_new_answer(command, tmp_path):
    package, env = copy_package(tmp_path)
    head = "from raterlab.algorithms.jit import kernel\n"
    (package / "algorithms/inner.py").write_text(f"{head}@kernel\ndef inner():\n    return 1.0\n")
    (package / "algorithms/outer.py").write_text(
        f"{head}from raterlab.algorithms.inner import inner\n"
        "@kernel\ndef outer():\n    return 10 * inner()\n"
    )
    (tmp_path / "study.py").write_text(
        "import raterlab\nfrom raterlab.algorithms.outer import outer\n"
        "STUDY = raterlab.Study(name='s', simulate=lambda rng: 0, methods={'m': lambda d, r:"
        " outer()}, score=lambda data, estimate: {'estimate': estimate})"
    )
    command("run", "study.py", "--workers", 0, *BARE, env=env)
    assert list((tmp_path / "cache").rglob("outer.outer*.nbi"))
    edit(package / "algorithms/inner.py", "1.0", "2.00")
    assert "this changed: raterlab" in command("run", "study.py", *BARE, env=env).stderr
    summaries = sorted((tmp_path / "results").glob("*/summary.csv"))
    assert [pd.read_csv(path)["mean"][0] for path in summaries] == [10, 20]

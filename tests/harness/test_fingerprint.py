import subprocess
import sys

import numpy as np
import pytest

from raterlab.harness.fingerprint import Fingerprint
from raterlab.harness.own_code import load_method

METHOD = """
import functools
from dataclasses import dataclass

import numba
import numpy as np

import helper

WEIGHTS = {"first": np.array([1.0, 2.0])}

@dataclass
class Shrink:
    amount: float = 0.25
    def apply(self, value):
        return value * self.amount

@numba.njit
def compiled(value):
    return value + 10

@functools.cache
def cached():
    return 20

def method(data, rng, power=3):
    import late
    chosen = [name for name in WEIGHTS if name in {"first", "second", "third"}]
    return Shrink().apply(compiled(helper.offset() + late.SCALE + cached())) ** power, chosen
"""
FILES = {
    "mine.py": METHOD,
    "helper.py": "def offset():\n    return 30\n",
    "late.py": "SCALE = 40\n",
}


def fingerprint(folder, old="", new=""):
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new))
    return Fingerprint(load_method(f"{folder}/mine.py:method")[1]).digest


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("** power", "* power"),
        ("power=3", "power=4"),
        ("2.0]", "2.5]"),
        ("0.25", "0.26"),
        ("value * self", "value / self"),
        ("+ 10", "+ 11"),
        ("return 20", "return 21"),
        ("return 30", "return 31"),
        ("SCALE = 40", "SCALE = 41"),
    ],
)
def test_an_edit_to_anything_that_a_method_uses_is_noticed(tmp_path, old, new):
    assert fingerprint(tmp_path) != fingerprint(tmp_path, old, new)


def test_comments_and_unrelated_code_do_not_count(tmp_path):
    edit = "import helper", "# Why.\nimport helper\nUNUSED = 1"
    assert fingerprint(tmp_path) == fingerprint(tmp_path, *edit)


def test_the_fingerprint_is_the_same_in_another_process(tmp_path):
    expected = fingerprint(tmp_path)
    code = (
        "from raterlab.harness import fingerprint, own_code\n"
        "print(fingerprint.Fingerprint(own_code.load_method('mine.py:method')[1]).digest)"
    )
    found = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert found.strip() == expected


def test_a_rough_fingerprint_ignores_only_round_off():
    data = np.random.default_rng(0).random(50)
    prints = [Fingerprint({"x": data * k}, rough=True).digest for k in (1, 1 + 1e-15, 1.001)]
    assert prints[0] == prints[1] != prints[2]

import pytest

import raterlab
from raterlab.harness.settings import Typed, cells_of, settings_model
from tests.harness import toy


@pytest.mark.parametrize(
    ("name", "typed", "expected"),
    [
        ("n", "8", [8]),
        ("n", "2, 4,8", [2, 4, 8]),
        ("n", "[2,4]", [2, 4]),
        ("n", "2..8:2", [2, 4, 6, 8]),
        ("spread", "1,2.5,1e-3,.5", [1.0, 2.5, 0.001, 0.5]),
        ("name", "007,1.50,none", ["007", "1.50", "none"]),
        ("name", '"a, b",c', ["a, b", "c"]),
    ],
)
def test_typed_values_take_the_type_of_their_setting(name, typed, expected):
    found = [cell[name] for cell in cells_of(settings_model(toy.STUDY), {name: Typed(typed)})]
    assert [(value, type(value)) for value in found] == [(v, type(v)) for v in expected]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"spred": 1}}, "Unknown setting 'spred'. Did you mean 'spread'"),
        ({"settings": {"n": "many"}}, "n = 'many'"),
        ({"settings": {"n": 2.5}}, "n = 2.5"),
        ({"settings": {"spread": float("nan")}}, "finite"),
        ({"settings": {"n": []}}, "no value"),
        ({"settings": {"grids": "other"}}, "Unknown grid"),
        ({"settings": {"n": range(10**30)}}, "limit"),
        (
            {"settings": dict.fromkeys(["n", "spread", "name"], range(10**4))},
            "1,000,000,000,000 cells",
        ),
        ({"replicates": 10**12}, "limit"),
        ({"replicates": 0}, "replicates"),
        ({"seed": -1}, "seed"),
        ({"methods": ["meen"]}, "Did you mean 'mean'"),
        ({"methods": [toy.mean]}, "already has a method"),
        ({"preset": "paper"}, "Unknown preset"),
        ({"data": "votes.csv"}, "takes no --data"),
        ({"scheduler": "tcp://127.0.0.1:1"}, "only one of"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(raterlab.InputError, match=message):
        toy.run(tmp_path / "results", **options)
    assert not (tmp_path / "results").exists()


def write_sweep(folder, text):
    (folder / "study.py").write_text("from tests.harness.toy import STUDY\n")
    (folder / "mine.toml").write_text(f'study = "study.py"\n{text}')
    return folder / "mine.toml"


def test_options_win_over_a_sweep_file_which_wins_over_the_study(tmp_path):
    path = write_sweep(tmp_path, "seed = 3\nreplicates = 2\n[settings]\nn = [5, 6]\nspread = 9")
    manifest = toy.run(tmp_path, path, settings={"spread": 2}).manifest
    assert list(manifest.cells.values()) == [{"n": n, "spread": 2, "name": "plain"} for n in (5, 6)]
    assert (manifest.identity.seed, manifest.grids[0].replicates) == (3, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("replicate = 3", "mine.toml: Unknown key 'replicate'. Did you mean 'replicates'"),
        ("replicates = ", "not valid TOML"),
        ("[grids.a]\nsetings = {}", "Did you mean 'settings'"),
        ("[settings]\nn = [[1]]", "Bad setting n"),
    ],
)
def test_a_bad_sweep_file_is_explained(tmp_path, text, message):
    with pytest.raises(raterlab.InputError, match=message):
        toy.run(tmp_path, write_sweep(tmp_path, text))

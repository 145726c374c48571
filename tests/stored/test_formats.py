"""Folders and baselines that earlier releases wrote must open whole. Never edit the fixtures."""

import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import raterlab
from raterlab.harness import manifest
from raterlab.harness.gate import baseline
from tests.harness import toy

HERE = Path(__file__).parent
FORMATS = sorted(HERE.glob("format-*"))


@pytest.fixture(params=FORMATS, ids=lambda path: path.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


def test_the_current_formats_have_fixtures():
    assert (HERE / f"format-{manifest.FORMAT}" / "sweep").is_dir()
    assert (HERE / f"format-{baseline.FORMAT}" / "baseline.tsv").is_file()


@pytest.mark.parametrize("as_part", [False, True])
def test_a_stored_sweep_gives_the_tables_that_it_was_saved_with(stored, as_part):
    folder = stored / "sweep"
    rows = pd.read_parquet(folder / "results.parquet")
    if as_part:
        (folder / "parts").mkdir()
        (folder / "results.parquet").rename(folder / "parts" / "1.parquet")
    tables = raterlab.load(folder)
    assert_frame_equal(tables.results[rows.columns].astype(object), rows.astype(object))
    for name in ("summary", "findings"):
        saved = pd.read_csv(folder / f"{name}.csv").select_dtypes("number")
        assert_frame_equal(getattr(tables, name)[saved.columns], saved, check_dtype=False)
    status = raterlab.status(folder)
    assert status.state == "complete"
    assert status.failures["count"].sum() == rows["failed"].sum() > 0


def test_a_stored_sweep_gets_a_report_and_can_be_compared(stored, command):
    command("report", stored / "sweep")
    assert "centre" in (stored / "sweep" / "report.html").read_text()
    table = pd.read_csv(io.StringIO(command("compare", stored / "sweep", stored / "sweep").stdout))
    assert set(table["verdict"]) == {"same"}


def test_a_stored_baseline_holds_every_value(stored):
    lines = pd.read_csv(stored / "baseline.tsv", sep="\t", skiprows=1)
    scores = baseline.read_baseline(stored / "baseline.tsv")
    assert [sample.defined.mean() for sample in scores.values()] == pytest.approx(
        list(lines["mean"]), rel=1e-4
    )
    assert {len(sample.values) for sample in scores.values()} == {6}


def test_a_folder_in_a_newer_format_is_refused_untouched(tmp_path, command):
    folder = toy.run(tmp_path).folder
    content = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(content | {"format": manifest.FORMAT + 1}))

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    with pytest.raises(raterlab.InputError, match="Upgrade raterlab"):
        toy.run(tmp_path)
    for name in ("status", "report", "publish", "replay"):
        assert "Upgrade raterlab" in command(name, folder, status=2).stderr
    assert files() == before

import numpy as np
import openpyxl
import pandas as pd
import pytest

from raterlab import InputError
from raterlab.experiments.files import write, write_table

TABLE = pd.DataFrame(
    {"=name": ["=1+1", "@x", "{=A1}", "http://a.b"], "score": [-1, 0, 2.5, np.nan]}
)


def test_text_is_never_a_formula_in_a_workbook(tmp_path):
    write_table(TABLE, tmp_path / "a.XLSX")
    names, scores = openpyxl.load_workbook(tmp_path / "a.XLSX").active.columns
    assert [cell.value for cell in names] == ["=name", *TABLE["=name"]]
    assert {cell.data_type for cell in names} == {"s"}
    assert [cell.value for cell in scores] == ["score", -1, 0, 2.5, None]


def test_a_failed_write_keeps_the_old_file(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(write, "EXCEL_ROWS", 2)
    path = saved("old", "a.xlsx")
    with pytest.raises(InputError, match="Excel holds 2 rows"):
        write_table(TABLE, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private_and_a_link_stays_a_link(saved, tmp_path):
    path, link = saved("old"), tmp_path / "link.csv"
    path.chmod(0o600)
    link.symlink_to(path)
    write_table(TABLE, link)
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.read_text().startswith("'=name,score")


def test_unwritable_paths(saved, tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_table(TABLE, saved("a file") / "a.csv")
    with pytest.raises(InputError, match=r"End it in \.csv"):
        write_table(TABLE, tmp_path / "a.doc")

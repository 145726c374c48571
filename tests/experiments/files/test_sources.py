import gzip
import os

import pandas as pd
import pytest

from raterlab import InputError, read_votes
from raterlab.experiments.files import sources, write_table

CLEAN = "winner,loser,weight\n007,NA,1.5\nZoë,007,2\n"
ROWS = [["007", "NA", 1.5], ["Zoë", "007", 2.0]]


def rows(source, **options):
    return read_votes(source, **options)[["left", "right", "weight"]].to_numpy().tolist()


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN + "Total,,3.5\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("1.5", '"1,5"'),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Winner of each round, 2024\nExported by,Ann\n\n" + CLEAN,
        'WINNER, "Loser", Weight\n"007", "NA", 1.5\n"Zoë", "007", 2\n',
        "winner,loser,weight\n007,NA,1.5\n\ufeffwinner,loser,weight\nZoë,007,2\n",
        ',winner,loser,weight,note\n0,007,NA,1.5,"two\nlines"\n1,Zoë,007,2,5" tall\n',
    ],
)
def test_ordinary_variants_give_the_clean_result(saved, text):
    assert rows(saved(text)) == ROWS


@pytest.mark.parametrize("ending", ["csv", "tsv", "txt", "csv.gz", "xlsx", "parquet", "jsonl"])
def test_each_format_returns_what_was_written(tmp_path, ending):
    ids = ["007", "NA", "=1+1", "'=x", "-a", "+1", "@b", "a,b;c", 'say "hi"', "1e3", "猫", "x\ny"]
    table = pd.DataFrame({"winner": ids, "loser": ids[::-1], "weight": 1.25e-20})
    write_table(table, tmp_path / f"votes.{ending}")
    assert rows(tmp_path / f"votes.{ending}") == table.to_numpy().tolist()


def test_a_workbook_has_a_title_numeric_ids_and_other_sheets(tmp_path):
    path = tmp_path / "votes.xlsx"
    votes = pd.DataFrame({"Winner": [7, 8], "Loser": [8, 9], "weight": [1, 2]})
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["A study"]}).to_excel(book, sheet_name="notes")
        votes.to_excel(book, sheet_name="votes", startrow=3, startcol=1, index=False)
    assert rows(path) == [["7", "8", 1], ["8", "9", 2]]
    votes.assign(weight=[1, "x"]).to_excel(path, startrow=3, index=False)
    with pytest.raises(InputError, match="row 6: weight is 'x'"):
        rows(path)
    with pd.ExcelWriter(path) as book:
        for sheet in ("may", "june"):
            votes.to_excel(book, sheet_name=sheet)
    with pytest.raises(InputError, match="several sheets that fit: may, june"):
        rows(path)


def test_a_folder_joins_its_tables_and_skips_the_rest(saved):
    saved("winner,loser\n7,b\n", "votes/1.csv")
    saved(gzip.compress(b'{"Winner": 8, "Loser": 7}\n'), "votes/2.jsonl.gz")
    saved("winner,loser\n", "votes/3.csv")
    saved("About these", "votes/README.txt")
    assert rows(saved(b"\xff", "votes/.hidden.csv").parent) == [["7", "b", 1], ["8", "7", 1]]


def test_a_pipe():
    out, into = os.pipe()
    os.write(into, CLEAN.encode())
    os.close(into)
    assert rows(f"/dev/fd/{out}") == ROWS
    os.close(out)


def test_a_dataframe_keeps_integer_ids_and_is_not_changed():
    table = pd.DataFrame({" Winner": [10, 2, None], "loser": [2, 2**40, None]}, index=[5, 5, 1])
    before = table.copy()
    assert read_votes(table)["left"].cat.categories.tolist() == [2, 10, 2**40]
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "a.csv is empty"),
        ("\ufeff\n \n", "a.csv", "a.csv is empty"),
        ("winner,loser\n,\n", "a.csv", "no rows of data"),
        (CLEAN.encode("cp1252"), "a.csv", "UTF-8.*Save it as"),
        (CLEAN.encode("utf-16"), "a.csv", "UTF-8.*Save it as"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "a.csv.gz", "Cannot read"),
        (CLEAN, "a.xlsx", "not a readable .xlsx"),
        (CLEAN, "a.parquet", "not a readable .parquet"),
        ('{"winner": 1, "loser": 2}\n{', "a.jsonl", "line 2: not valid JSON"),
        ('\n\n{"winner": 1, "loser": null}', "a.jsonl", "row 3: loser is empty"),
        ("Title\n\nwinner,loser\na,b\n\n,\nc,\n", "a.csv", "a.csv, row 7: loser is empty"),
        (CLEAN.replace("1.5", "1,5"), "a.csv", "row 2: it has 4 values.*decimal commas"),
        ('winner,loser\na,"b\nc,d\n', "a.csv", "row 2: a quote is not closed"),
        ('winner,loser\n"a,b\n"c,d\n', "a.csv", "row 2: a quote is not closed"),
        ("winner,loser,Loser\na,b,c\n", "a.csv", "several columns could be loser"),
        ("winner,loser,loser\na,b,c\n", "a.csv", "several columns could be loser"),
        ("x,y\np,q\n", "a.csv", "among the columns 'x', 'y'.*--columns"),
    ],
)
def test_bad_files_name_the_cause(saved, content, name, message):
    with pytest.raises(InputError, match=message):
        read_votes(saved(content, name))


def test_missing_files_and_columns(saved, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_votes(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="holds no table"):
        read_votes(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'loser'"):
        read_votes(saved(CLEAN), columns={"loser": "looser"})
    with pytest.raises(InputError, match="Unknown column role 'looser'"):
        read_votes(saved(CLEAN), columns={"looser": "loser"})


def test_the_size_limit_applies_after_unzipping(saved, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read_votes(saved(gzip.compress(CLEAN.encode() * 100), "a.csv.gz"))

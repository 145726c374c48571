"""Save a table, in the format that its file's ending names."""

import os
from functools import partial
from pathlib import Path

import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.harness.atomic import write_atomically
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.spreadsheet import write_csv

EXCEL_ROWS = 1_048_575


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write .csv, .tsv, .csv.gz, .xlsx, .parquet or .jsonl. Text stays text in spreadsheets."""
    path = Path(path)
    writers = {
        ".csv": partial(write_csv, table),
        ".tsv": partial(write_csv, table, sep="\t"),
        ".csv.gz": partial(write_csv, table, compression="gzip"),
        ".xlsx": partial(_write_excel, table),
        ".parquet": partial(table.to_parquet, index=False),
        ".jsonl": partial(
            table.to_json, orient="records", lines=True, force_ascii=False, double_precision=15
        ),
    }
    ending = next((ending for ending in writers if path.name.lower().endswith(ending)), None)
    if ending is None:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(writers)}.")
    try:
        write_atomically(path, writers[ending])
    except SweepStoppedError as error:
        raise InputError(str(error)) from None


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    if len(table) > EXCEL_ROWS:
        raise InputError(f"Excel holds {EXCEL_ROWS:,} rows, not {len(table):,}. Save as .csv.")
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with path.open("wb") as file:
        table.to_excel(file, index=False, engine="xlsxwriter", engine_kwargs={"options": options})

"""Save a table, in the format that its file's ending names."""

import gzip
import json
import os
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.harness.atomic import write_atomically
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.spreadsheet import write_csv

EXCEL_ROWS = 1_048_575


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write the whole file or nothing. Text stays text in spreadsheets."""
    path = Path(path)
    writers: dict[str, Callable[[Path], object]] = {
        ".csv": partial(write_csv, table),
        ".tsv": partial(write_csv, table, separator="\t"),
        ".csv.gz": partial(_write_gzip, table),
        ".xlsx": partial(_write_excel, table),
        ".parquet": partial(table.to_parquet, index=False),
        ".jsonl": partial(_write_json, table),
        ".txt": partial(write_csv, table, separator="\t"),
    }
    ending = next((ending for ending in writers if path.name.lower().endswith(ending)), None)
    if ending is None:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(writers)}.")

    def write(draft: Path) -> None:
        draft.touch()
        if path.is_file():
            shutil.copymode(path, draft)  # A private file stays private.
        writers[ending](draft)

    try:
        write_atomically(path.resolve(), write)
    except SweepStoppedError as error:
        raise InputError(str(error)) from None


def _write_gzip(table: pd.DataFrame, path: Path) -> None:
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
        write_csv(table, zipped)


def _write_json(table: pd.DataFrame, path: Path) -> None:
    """pandas' own writer rounds to 15 decimals, which turns a small p-value into 0."""
    known = table.notna() & ~table.isin([float("inf"), -float("inf")])
    with path.open("w", encoding="utf-8") as file:
        for record in table.astype(object).where(known, None).to_dict("records"):
            file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    if len(table) > EXCEL_ROWS:
        raise InputError(f"Excel holds {EXCEL_ROWS:,} rows, not {len(table):,}. Save as .csv.")
    options = {"strings_to_formulas": False, "strings_to_urls": False}
    with path.open("wb") as file:
        table.to_excel(file, index=False, engine="xlsxwriter", engine_kwargs={"options": options})

"""A file, a folder of files or a DataFrame, as tables with their blank rows gone."""

import dataclasses
import gzip
import io
import json
import logging
import os
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError, listing
from raterlab.experiments.files.delimited import (
    HEADER_SEARCH_ROWS,
    header_row,
    read_delimited,
    unique_names,
)
from raterlab.experiments.files.table import Roles, Table, plain
from raterlab.harness.spreadsheet import unescape

MAX_BYTES = 2_000_000_000
EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
ENDINGS = (".csv", ".tsv", ".txt", *EXCEL, *PARQUET, *JSON)

log = logging.getLogger(__name__)


def read_tables(source: Any, roles: Roles, given: Iterable[str] = ()) -> list[Table]:
    """One table per file. The names in `roles` and `given` tell the header from a title."""
    if isinstance(source, pd.DataFrame):
        return [_not_empty(_trimmed(_from_frame(source)))]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path or a DataFrame, not {type(source).__name__}.")
    path = Path(source)
    names = {plain(name) for name in (*given, *(n for r in roles.values() for n in r))}
    if not path.is_dir():
        return [_not_empty(_read_file(path, names))]
    # Names that start with ~$ are Excel's lock files.
    files = [file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))]
    if skipped := [file.name for file in files if _ending(file) not in ENDINGS]:
        log.info("%s: skipping what is not a table: %s.", path, listing(skipped, most=4))
    tables = [
        dataclasses.replace(_read_file(file, names), stem=Path(_unzipped_name(file)).stem)
        for file in files
        if file.name not in skipped
    ]
    if not any(len(table.frame) for table in tables):
        raise InputError(f"{path} holds no table with any rows.")
    return tables


def _not_empty(table: Table) -> Table:
    if not len(table.frame):
        raise table.error("there are no rows of data.")
    return table


def _from_frame(frame: pd.DataFrame) -> Table:
    labels = frame.index
    frame = frame.reset_index(drop=not any(labels.names) or labels.names[0] in frame)
    frame.columns = pd.Index(unique_names(frame.columns))
    return Table(frame, "The DataFrame", line=lambda position: labels[position])


def _unzipped_name(path: Path) -> str:
    return path.stem if path.suffix.lower() == ".gz" else path.name


def _ending(path: Path) -> str:
    return Path(_unzipped_name(path)).suffix.lower()


def _read_file(path: Path, names: Collection[str]) -> Table:
    raw, ending = _read_bytes(path), _ending(path)
    if ending in EXCEL + PARQUET:
        try:
            table = _read_excel(raw, path, names) if ending in EXCEL else _read_parquet(raw, path)
        except InputError:
            raise
        except Exception as error:  # Each library has its own errors for a broken file.
            raise InputError(f"{path} is not a readable {ending} file: {error}") from None
    elif ending in JSON:
        table = _read_json(_decoded(raw, path), path)
    else:
        table = _unescaped(read_delimited(_decoded(raw, path), str(path), names))
    return _trimmed(table)


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path} is over the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise too_large
        pieces, size = [], 0
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while piece := file.read(1 << 26):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_BYTES:
                    raise too_large
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
        ) from None
    return b"".join(pieces)


def _decoded(raw: bytes, path: Path) -> str:
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f'{path} is not text in the UTF-8 encoding. Save it as "CSV UTF-8".')
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    return text


def _read_parquet(raw: bytes, path: Path) -> Table:
    frame = _from_frame(pd.read_parquet(io.BytesIO(raw))).frame
    return Table(frame, str(path), line=lambda position: position + 1)


def _read_json(text: str, path: Path) -> Table:
    """JSON Lines, or one array of records as jsPsych saves."""
    lines = [text] if text.lstrip().startswith("[") else text.split("\n")
    records = []
    for number, line in enumerate(lines, 1):
        try:
            found = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not valid JSON: {error}.") from None
        records += found if isinstance(found, list) else [found]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} must hold one JSON object for each row.")
    return Table(pd.DataFrame(records, dtype=object), str(path), line=lambda position: position + 1)


def _read_excel(raw: bytes, path: Path, names: Collection[str]) -> Table:
    """The one sheet whose header fits best."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    sheets = {
        n: book.get_sheet_by_name(n).to_python(skip_empty_area=False) for n in book.sheet_names
    }
    headers = {name: header_row(rows[:HEADER_SEARCH_ROWS], names) for name, rows in sheets.items()}
    best = max(known for (known, _), _ in headers.values())
    fitting = [name for name, ((known, _), _) in headers.items() if known == best and sheets[name]]
    if len(fitting) != 1:
        problem = f"has several sheets that fit: {listing(fitting)}" if fitting else "is empty"
        raise InputError(f"{path} {problem}. Save the table that you want as a file of its own.")
    rows, top = sheets[fitting[0]], headers[fitting[0]][1]
    columns = unique_names(map(_cell_text, rows[top]))
    frame = pd.DataFrame([map(_cell_text, row) for row in rows[top + 1 :]], columns=columns)
    return Table(frame.astype("str").astype("category"), str(path), lambda index: index + top + 2)


def _cell_text(cell: object) -> str:
    """Excel keeps every number as a float, the id 7 included."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _unescaped(table: Table) -> Table:
    """Undo the apostrophes that our own CSV files put before text such as =1+1."""
    for name, column in table.frame.items():
        labels = column.cat.categories.to_series()
        if len(labels) and labels.str.startswith("'").any():
            table.frame[name] = pd.Categorical(unescape(labels).array.take(column.cat.codes))
    return table


def _is_blank(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        # CARMA closes its header with a row of percent signs.
        blank = column.cat.categories.astype("str").str.fullmatch(r"\s*|%%%+")
        return np.append(blank, True)[column.cat.codes]
    return (column.isna() | column.isin([""])).to_numpy()


def _trimmed(table: Table) -> Table:
    """Without empty rows, and without empty columns that have no name."""
    frame = table.frame
    empty = [c for c in frame if c.startswith("Unnamed: ") and _is_blank(frame[c]).all()]
    blank = np.ones(len(frame), dtype=bool)
    for name in frame:
        if blank.any():
            blank &= _is_blank(frame[name])
    frame = frame.drop(columns=empty)
    return dataclasses.replace(table, frame=frame[~blank] if blank.any() else frame)

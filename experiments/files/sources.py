"""A file, a folder of files or a DataFrame, as tables with their blank rows gone."""

import dataclasses
import gzip
import io
import json
import logging
import os
import re
import zlib
from collections.abc import Collection, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from raterlab.algorithms.errors import InputError, listing
from raterlab.experiments.files.delimited import (
    HEADER_SEARCH_ROWS,
    find_header,
    notes_in,
    read_delimited,
    unique_names,
)
from raterlab.experiments.files.numbers import texts
from raterlab.experiments.files.table import UNNAMED, Roles, Table, plain

MAX_BYTES = 1_000_000_000
EXCEL = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".jsonl", ".ndjson", ".json")
ENDINGS = (".csv", ".tsv", ".txt", *EXCEL, *PARQUET, *JSON)
FOOTERS = ("total", "totals", "grand total", "```")

log = logging.getLogger(__name__)


def read_tables(source: Any, roles: Roles, given: Iterable[str] = ()) -> list[Table]:
    """One table per file. The names in `roles` and `given` tell the header from a title."""
    if isinstance(source, pd.DataFrame):
        return [_not_empty(_trimmed(_from_frame(source, source_name(source))))]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a path or a DataFrame, not {type(source).__name__}.")
    path = Path(source)
    names = {plain(name) for name in chain(roles, given, *roles.values())}
    if not path.is_dir():
        return [_not_empty(_read_file(path, names))]
    # Names that start with ~$ are Excel's lock files.
    files = [file for file in sorted(path.iterdir()) if not file.name.startswith((".", "~$"))]
    if skipped := [file.name for file in files if not _is_table(file)]:
        log.info("%s: skipping what is not a table: %s.", path, listing(skipped, most=4))
    tables = [
        dataclasses.replace(_read_file(file, names), stem=Path(_unzipped_name(file)).stem)
        for file in files
        if file.name not in skipped
    ]
    if not any(len(table.frame) for table in tables):
        raise InputError(f"{path} holds no table with any rows.")
    return tables


def source_name(source: Any) -> str:
    """What a message calls a path or a DataFrame."""
    return "The DataFrame" if isinstance(source, pd.DataFrame) else str(source)


def as_source(source: Any, column: str) -> Any:
    """A plain list of ids as a table with one column. Other sources are as they were."""
    is_list = isinstance(source, list | tuple | range | np.ndarray | pd.Series | pd.Index)
    return pd.DataFrame({column: list(source)}) if is_list else source


def _not_empty(table: Table) -> Table:
    if not len(table.frame):
        raise table.error("there are no rows of data.")
    return table


def _is_table(path: Path) -> bool:
    return _ending(path) in ENDINGS and not path.name.lower().startswith(("readme", "license"))


def _from_frame(frame: pd.DataFrame, origin: str) -> Table:
    labels = frame.index
    frame = frame.reset_index(drop=not any(labels.names) or any(n in frame for n in labels.names))
    if (names := unique_names(frame.columns, origin)) != frame.columns.tolist():
        frame.columns = pd.Index(names)
    return Table(frame, origin, line=lambda position: labels[position], kind="frame")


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
    else:
        _check_text(raw, path)
        table = _read_json(raw, path) if ending in JSON else read_delimited(raw, str(path), names)
    return _without_footer(_trimmed(table))


def _read_bytes(path: Path) -> bytes:
    too_large = InputError(f"{path} is over the limit of {MAX_BYTES / 1e9:g} GB. Split it.")
    try:
        if (stored := path.stat().st_size) > MAX_BYTES:
            raise too_large
        pieces, size = [], 0
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while piece := file.read(max(stored, 1 << 18)):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_BYTES:
                    raise too_large
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', '') or error}."
        ) from None
    return b"".join(pieces)


def _check_text(raw: bytes, path: Path) -> None:
    if re.fullmatch(rb"(?:\xef\xbb\xbf)?\s*", raw):
        raise InputError(f"{path} is empty.")
    not_text = InputError(f'{path} is not text in the UTF-8 encoding. Save it as "CSV UTF-8".')
    if b"\0" in raw:
        raise not_text
    try:
        if not raw.isascii():  # Decoding would copy a large file.
            raw.decode()
    except UnicodeDecodeError:
        raise not_text from None


def _read_parquet(raw: bytes, path: Path) -> Table:
    frame = _from_frame(pd.read_parquet(io.BytesIO(raw)), str(path)).frame
    return Table(frame, str(path), line=lambda position: position + 1)


def _read_json(raw: bytes, path: Path) -> Table:
    """JSON Lines, or one array of records as jsPsych saves."""
    text = raw.decode("utf-8-sig")
    lines = [text] if text.lstrip().startswith("[") else io.StringIO(text, newline=None)
    records: list[Any] = []
    numbers: list[int] = []
    for number, line in enumerate(lines, 1):
        try:
            found = json.loads(line) if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not valid JSON: {error}.") from None
        records += found if isinstance(found, list) else [found]
        numbers += range(1, len(found) + 1) if isinstance(found, list) else [number]
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} must hold one JSON object for each row.")
    frame = _from_frame(pd.DataFrame(records, dtype=object), str(path)).frame
    return Table(frame, str(path), line=numbers.__getitem__)


def _read_excel(raw: bytes, path: Path, names: Collection[str]) -> Table:
    """The one sheet whose header fits best."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
    sheets = {}
    for name in book.sheet_names:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        sheets[name] = [list(map(_cell_text, row)) for row in rows]
    headers = {
        n: find_header(rows[:HEADER_SEARCH_ROWS], names) for n, rows in sheets.items() if rows
    }
    if not headers:
        raise InputError(f"{path} is empty.")
    best = max(header.known for header in headers.values())
    sheet, *others = (name for name, header in headers.items() if header.known == best)
    if others:
        raise InputError(
            f"{path} has several sheets that fit: {listing([sheet, *others])}. Save the one that"
            " you want as a file of its own."
        )
    if len(headers) > 1:
        log.info("%s: reading the sheet %r.", path, sheet)
    cells, top = sheets[sheet], headers[sheet].row
    frame = pd.DataFrame(cells[top + 1 :], columns=unique_names(cells[top], str(path)), dtype="str")
    return Table(frame, str(path), lambda index: index + top + 2, notes=notes_in(cells[:top]))


def _cell_text(cell: object) -> str:
    """Excel keeps every number as a float, the id 7 included."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _trimmed(table: Table) -> Table:
    """Without empty rows, repeats of the header, and empty columns that have no name."""
    frame = table.frame
    if empty := [c for c in frame if c.startswith(UNNAMED) and (texts(frame[c]) == "").all()]:
        frame = frame.drop(columns=empty)
    if frame.shape[1] and (doubtful := _may_be_filler(frame[frame.columns[0]])).any():
        rows = frame[doubtful]
        for name in frame:
            cells = texts(rows[name]).str.lstrip("\ufeff")
            heading = (cells == name) & (len(name) > 1) & (frame.shape[1] > 1)
            # CARMA closes its header with a row of percent signs.
            rows = rows[heading | (cells == "") | cells.str.startswith("%%%")]
            if not len(rows):
                break
        frame = frame.drop(index=rows.index)
    return dataclasses.replace(table, frame=frame)


def _without_footer(table: Table) -> Table:
    """A last row of totals would otherwise be one more participant or item."""
    frame = table.frame
    if min(frame.shape) < 2 or str(last := frame.iloc[-1, 0]).strip().lower() not in FOOTERS:
        return table
    alike = (frame.iloc[:, 0] == last).to_numpy()
    if alike.sum() > 1:
        return table
    return dataclasses.replace(table, frame=frame[~table.skip(alike, f"it says {last}")])


def _may_be_filler(first: pd.Series) -> np.ndarray:
    """A quick look at the first column, so that few rows need a full one."""
    if not isinstance(first.array, pd.arrays.ArrowStringArray):
        return np.full(len(first), True) if first.dtype == object else pd.isna(first.array)
    cells = pa.array(first.array)
    # Nothing, spaces and percent signs all sort before an ampersand.
    doubtful = pc.or_(pc.less(cells, "&"), pc.ends_with(cells, str(first.name)))
    return np.asarray(doubtful.fill_null(True))

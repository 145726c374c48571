"""Text tables: find the separator and the header, below any title, and parse the rest fast."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.csv

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files.table import UNNAMED, Table, plain

SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 60
MAX_COLUMNS = 50_000

Rows = Sequence[Sequence[str]]


class Header(NamedTuple):
    """How many of a row's cells are known names, how many are filled, and which row it is."""

    known: int
    filled: int
    row: int


def find_header(rows: Rows, names: Collection[str]) -> Header:
    """The first row with two known names, or else the widest with one."""
    best = Header(0, 0, 0)
    for number, row in enumerate(rows):
        cells = [cell for cell in map(str.strip, row) if cell]
        words = (plain(cell) for cell in cells if not cell.replace(".", "").isdigit())
        known = len({word for word in words if word in names})
        if known > 1:
            return Header(known, len(cells), number)
        # Without a known name, a wide row further down is data rather than a better header.
        header = Header(known, len(cells) if known else min(len(cells), 2), number)
        best = header if header[:2] > best[:2] else best
    return best


def notes_in(rows: Rows) -> dict[str, str]:
    return {plain(row[0]): row[1].strip() for row in rows if len(row) > 1}


def unique_names(header: Iterable[object], origin: str) -> list[str]:
    """Repeats end in a tab and their position, which `Table` knows to ignore."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = str(cell).strip() or f"{UNNAMED}{position}"
        names[f"{name}\t{position}" if name in names else name] = None
    if len(names) > MAX_COLUMNS:
        raise InputError(f"{origin} is over the limit of {MAX_COLUMNS:,} columns. Use long form.")
    return list(names)


def read_delimited(raw: bytes, origin: str, names: Collection[str]) -> Table:
    """Every column is text, so that ids stay as typed. `raw` is valid UTF-8."""
    separator, above, lines_above = _layout(raw, names)
    columns = unique_names(above[-1], origin)
    top = re.match(rb"(?:[^\r\n]*(?:\r\n|\r|\n|$)){%d}" % lines_above, raw)
    start = top.end() if top else 0

    def records(strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        reader, line = _reader(raw[start:], separator, strict=strict), lines_above + 1
        try:
            for row in reader:
                if row:
                    yield line, row
                line = lines_above + reader.line_num + 1
        except csv.Error:
            raise InputError(f"{origin}, row {line}: a quote is not closed. Close it.") from None

    # Arrow is quick, but takes only even rows, and quotes that hug their separators.
    quoted = raw.find(b'"', start) >= 0
    untidy = separator == " " or (quoted and f'{separator} "'.encode() in raw)
    cells = None if untidy else _parse_even(memoryview(raw)[start:], separator, columns, quoted)
    # A stray quote would silently swallow the rows after it.
    if quoted and (cells is None or _spans_lines(cells)):
        strict = any("\n" in cell or "\r" in cell for _, row in records() for cell in row)
        cells = _parse_ragged(records(strict), columns, origin)
    elif cells is None:
        cells = _parse_ragged(records(), columns, origin)
    return Table(
        cells.to_pandas(),
        origin,
        line=lambda index: next(islice(records(), index, None))[0],
        kind="text",
        comma_is_decimal=separator == ";" and len(columns) > 1,
        notes=notes_in(above[:-1]),
    )


def _reader(raw: bytes, separator: str, *, strict: bool = False) -> Any:
    csv.field_size_limit(2**31 - 1)
    lines = io.TextIOWrapper(io.BytesIO(raw), "utf-8-sig", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _layout(raw: bytes, names: Collection[str]) -> tuple[str, Rows, int]:
    """The separator, the rows down to the header, and the number of lines that they take."""
    options = []
    for separator in SEPARATORS + " ":
        reader = _reader(raw, separator)
        numbered = [(row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)]
        rows = [row for row, _ in numbered]
        known, filled, top = find_header(rows, names)
        fitting = sum(len(row) == len(rows[top]) for row in rows[top:])
        # Spaces are also inside names and titles, so they separate only if nothing else does.
        score = (known, filled, fitting) if separator != " " else (min(known, 0.5), 0, 0)
        options.append((score, (separator, rows[: top + 1], numbered[top][1])))
        if known and filled > 1 and top == 0 and fitting == len(rows) > 1:
            break
    return max(options, key=lambda option: option[0])[1]


def _parse_even(body: memoryview, separator: str, columns: list[str], quoted: bool) -> Any:
    text = dict.fromkeys(columns, pa.large_string())
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=columns),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted),
            pyarrow.csv.ConvertOptions(column_types=text, check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None


def _spans_lines(cells: pa.Table) -> bool:
    buffers = (chunk.buffers()[2] for column in cells.columns for chunk in column.chunks)
    return any(b"\n" in text or b"\r" in text for text in map(bytes, filter(None, buffers)))


def _parse_ragged(
    records: Iterator[tuple[int, list[str]]], columns: list[str], origin: str
) -> pa.Table:
    cells, width = [], len(columns)
    for line, row in records:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{origin}, row {line}: it has {len(row)} values, but the header has {width}."
                    " If values hold the separator, as decimal commas may, put them in quotes."
                )
            row = (row + [""] * width)[:width]
        cells += row
    text = pa.large_string()
    return pa.table([pa.array(cells[at::width], text) for at in range(width)], columns)

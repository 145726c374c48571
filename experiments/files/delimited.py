"""Text tables: find the separator and the header, below any title, and parse the rest fast."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files.table import Table, plain

SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 40
HEADER_SEARCH_CHARACTERS = 1_000_000

_TEXT = pa.dictionary(pa.int32(), pa.string())


def header_row(rows: Sequence[Sequence[object]], names: Collection[str]) -> tuple[tuple, int]:
    """A score and the position of the likeliest header: most known names, then most cells."""
    scores = [
        (len({plain(cell) for cell in row} & set(names)), sum(str(c).strip() != "" for c in row))
        for row in rows
    ]
    # Without one known name, a wide row further down is data rather than a better header.
    scores = [(known, filled if known else min(filled, 2)) for known, filled in scores]
    best = max(scores, default=(0, 0))
    return best, scores.index(best) if scores else 0


def unique_names(header: Iterable[object]) -> list[str]:
    """Repeats get a trailing space, so that they are still recognised as the same name."""
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = str(cell).strip() or f"Unnamed: {position}"
        while name in names:
            name += " "
        names.append(name)
    return names


def read_delimited(text: str, origin: str, names: Collection[str]) -> Table:
    """Every column is categorical text, so that ids stay as typed and cleaning is per value."""
    separator, (*title, header), lines_above = _layout(text[:HEADER_SEARCH_CHARACTERS], names)
    columns = unique_names(header)
    above = re.compile(rf"(?:[^\r\n]*(?:\r\n|\r|\n|$)){{{lines_above}}}").match(text)
    body = text[above.end() if above else 0 :]
    # A quote that never closes would silently swallow the rest of the file.
    open_quote = body.count('"') % 2 == 1

    def records() -> Iterator[tuple[int, list[str]]]:
        reader = _reader(body, separator, strict=open_quote)
        try:
            yield from ((lines_above + reader.line_num, row) for row in reader if row)
        except csv.Error as error:
            line = lines_above + reader.line_num
            raise InputError(f"{origin}, row {line}: {error}. Check its quotes.") from None

    # Arrow is quick but takes only even rows, and quotes that hug their separators.
    untidy = open_quote or ('"' in body and f'{separator} "' in body)
    frame = None if untidy else _parse_even(body, separator, columns)
    if frame is None:
        frame = _parse_ragged(records(), columns, origin)
    return Table(
        frame,
        origin,
        line=lambda index: next(islice(records(), index, None))[0],
        comma_is_decimal=separator == ";",
        title=title,
    )


def _reader(text: str, separator: str, *, strict: bool = False) -> Any:
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _layout(sample: str, names: Collection[str]) -> tuple[str, list[list[str]], int]:
    """The separator, the rows down to the header, and the number of lines that they take."""
    options = []
    for separator in SEPARATORS:
        reader = _reader(sample, separator)
        rows = [(row, reader.line_num) for row in islice(reader, HEADER_SEARCH_ROWS)]
        score, position = header_row([row for row, _ in rows], names)
        header, line = rows[position]
        fitting = sum(len(row) == len(header) for row, _ in rows[position:])
        top = [row for row, _ in rows[: position + 1]]
        options.append(((*score, fitting), (separator, top, line)))
    return max(options, key=lambda option: option[0])[1]


def _parse_even(body: str, separator: str, columns: list[str]) -> pd.DataFrame | None:
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body.encode()),
            # Large blocks, since each has its own dictionaries and merging them is slow.
            pyarrow.csv.ReadOptions(column_names=columns, block_size=1 << 25),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in body),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, _TEXT)),
        )
    except pa.ArrowInvalid:
        return None
    return table.to_pandas()


def _parse_ragged(
    records: Iterator[tuple[int, list[str]]], columns: list[str], origin: str
) -> pd.DataFrame:
    rows, width = [], len(columns)
    for line, row in records:
        if "".join(row[width:]).strip():
            raise InputError(
                f"{origin}, row {line}: it has {len(row)} values, but the header has {width}. If"
                " they hold commas, as decimal commas do, put them in quotes or separate with ;."
            )
        rows.append((row + [""] * width)[:width])
    cells = np.array(rows, dtype=object).reshape(-1, width)
    return pd.DataFrame(cells, columns=columns).astype("str").astype("category")

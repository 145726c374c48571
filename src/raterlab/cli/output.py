"""Tables for a person at a terminal, or as CSV for a pipe or a file."""

import logging
import os
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from raterlab.experiments.files import write_table
from raterlab.harness.spreadsheet import write_csv

log = logging.getLogger(__name__)

MOST_ROWS = 200


def show(table: pd.DataFrame, output: Path | None) -> None:
    """Save the table to `output`, or else print it: aligned on a terminal, as CSV on a pipe."""
    if output is not None and str(output) not in ("-", "/dev/stdout"):
        write_table(table, output)
        log.info("Saved %s rows to %s.", f"{len(table):,}", output)
        return
    try:
        if sys.stdout.isatty():
            print(for_reading(table))
        else:
            write_csv(table, sys.stdout.buffer)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has had enough. Python flushes again at exit, which must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def for_reading(table: pd.DataFrame) -> str:
    """Aligned columns. A long table shows its two ends."""
    half, hidden = MOST_ROWS // 2, len(table) - MOST_ROWS
    shown = pd.concat([table.head(half), table.tail(half)]) if hidden > 0 else table
    columns = [_aligned(str(name), column) for name, column in shown.items()]
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if hidden > 0:
        lines.insert(half + 1, f"... {hidden:,} more rows; -o FILE saves them all ...")
    return "\n".join(lines)


def _aligned(name: str, column: pd.Series) -> list[str]:
    from rich.cells import cell_len

    style = _style(column) if column.dtype.kind == "f" else ""
    cells = [name, *("" if pd.isna(cell) is True else _text(cell, style) for cell in column)]
    # Control characters in someone's text would steer the terminal.
    cells = ["".join(c if c.isprintable() else repr(c)[1:-1] for c in cell) for cell in cells]
    width = max(map(cell_len, cells))
    padded = ((cell, " " * (width - cell_len(cell))) for cell in cells)
    return [pad + cell if column.dtype.kind in "iuf" else cell + pad for cell, pad in padded]


def _text(cell: Any, style: str) -> str:
    """A small p-value must not read as 0."""
    return format(cell, ".0e" if style == ".3f" and 1e-12 < abs(cell) < 5e-4 else style)


def _style(column: pd.Series) -> str:
    """The same decimals down a column, unless that would hide its small values."""
    sizes = column.dropna().abs()
    if (sizes % 1 == 0).all() and (sizes < 1e15).all():
        return ".0f"
    return ".3f" if sizes[sizes > 0].median() >= 0.01 else ".3g"

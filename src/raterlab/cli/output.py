"""Tables for a person at a terminal, or as CSV for a pipe or a file."""

import sys
from pathlib import Path

import pandas as pd

from raterlab.experiments.files import write_table
from raterlab.harness.spreadsheet import write_csv

ROWS_ON_SCREEN = 200


def show(table: pd.DataFrame, output: Path | None) -> None:
    """Save the table if there is an `output`, and otherwise print it."""
    if output is not None and str(output) != "-":
        write_table(table, output)
        print(f"Wrote {len(table):,} rows to {output}.", file=sys.stderr)
    elif sys.stdout.isatty():
        print(_for_reading(table))
    else:
        write_csv(table, sys.stdout)


def _for_reading(table: pd.DataFrame) -> str:
    shown = table.head(ROWS_ON_SCREEN).astype(object).map(_cell)
    text = shown.to_string(index=False) if len(table) else "  ".join(table.columns)
    if len(table) > ROWS_ON_SCREEN:
        text += f"\n... {len(table) - ROWS_ON_SCREEN:,} more rows. Save them all with -o FILE."
    return text


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 100 else f"{value:.2f}".removesuffix(".00")
    # Control characters in an id must not steer the terminal.
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))

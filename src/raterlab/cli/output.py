"""Tables for a person at a terminal, or as CSV for a pipe or a file."""

import sys
from pathlib import Path

import pandas as pd

from raterlab.harness.spreadsheet import write_csv


def show(table: pd.DataFrame, output: Path | None) -> None:
    if output is None and sys.stdout.isatty():
        print(table.to_string(index=False))
    else:
        write_csv(table, output or sys.stdout)

"""Lists of times in one cell, and 0/1 series, rearranged to a row for each press."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from raterlab.experiments.files import Table
from raterlab.experiments.files.numbers import is_number, numbers, texts

# The columns that rearranging adds. Their names show in messages.
TIME, MOVIE, PARTICIPANT, PRESSED = "a time", "the movie", "the participant", "a bin"


def holds_lists(table: Table, column: str) -> bool:
    cells = table.frame[column]
    if pd.api.types.is_numeric_dtype(cells):
        return False
    text = cells if cells.dtype == "str" else texts(cells)
    return bool(text.str.lstrip().str.startswith("[").any())


def psychopy_columns(tables: Collection[Table]) -> set[str]:
    """The NAME.rt columns with a list in any file. The others are plain key presses."""
    return {
        column.lower()
        for table in tables
        for column in table.frame
        if column.lower().endswith(".rt") and holds_lists(table, column)
    }


def from_psychopy(table: Table, columns: list[str]) -> Table:
    """A movie for each column. An empty cell is another routine's row; None is no press."""
    parts = []
    for column in columns:
        cells = texts(table.frame[column])
        # pandas reads None as missing, so the routine's row may show only by its start time.
        started = table.find({"started": (f"{column[:-3]}.started",)}, None).get("started")
        ran = (cells != "") | (texts(table.frame[started]) != "" if started else False)
        parts.append(table.frame.assign(**{TIME: cells, MOVIE: column[:-3]})[ran])
    return exploded(replace(table, frame=pd.concat(parts)), TIME)


def from_lists(table: Table, column: str, movie: str | None) -> Table:
    """jsPsych's rows with a list. Other rows are other screens, unless they show the same movie."""
    kept = texts(table.frame[column]).str.startswith("[")
    frame = table.frame
    if movie:
        # Its video plug-ins give the stimulus as a list of files.
        shown = texts(frame[movie]).str.replace(r"""^\[["'](.*?)["'].*\]$""", r"\1", regex=True)
        kept |= shown.isin(shown[kept]) & (shown != "")
        frame = frame.assign(**{movie: shown})
    return exploded(replace(table, frame=frame[kept]), column)


def exploded(table: Table, column: str) -> Table:
    """A row for each entry of the lists. The rows keep their numbers, for messages."""
    cells = texts(table.frame[column])
    opened = cells.str.startswith("[")
    table.refuse(opened & ~cells.str.endswith("]"), column, "a list that is cut off. Complete it")
    inner = cells.str.replace(r"""np\.float\d+\(|[\[\])"']""", "", regex=True)
    # Beside semicolons, a comma is a decimal comma.
    entries = [
        text.split(";" if ";" in text or not is_list else ",")
        for text, is_list in zip(inner, opened, strict=True)
    ]
    rows = np.repeat(np.arange(len(entries)), [len(entry) for entry in entries])
    flat = pd.array([time for entry in entries for time in entry], dtype="str")
    return replace(table, frame=table.frame.iloc[rows].assign(**{column: flat}))


def series_columns(table: Table, taken: Collection[str]) -> list[str]:
    """The other columns, if they are people's 0/1 series: all numbers, and mostly 0."""
    spare = [c for c in table.spare(taken) if is_number(texts(table.frame[c])).any()]
    zeros = [(texts(table.frame[c]).str.fullmatch(r"(?i)0([.,]0*)?|false")).mean() for c in spare]
    return spare if len(spare) > 1 and np.median(zeros) > 0.3 else []


def bin_columns(table: Table, taken: Collection[str]) -> list[str]:
    """The columns whose names are times, where each row is one person's 0/1 series."""
    spare = pd.Series(table.spare(taken), dtype="str")
    return list(spare[is_number(spare)]) if is_number(spare).sum() > 2 else []


def melted(table: Table, columns: list[str], name: str) -> Table:
    """A row for each filled bin, with its column's heading under `name`."""
    table.refuse_repeats(columns)
    pressed = np.concatenate([pressed_flags(table, column) for column in columns])
    rows = np.tile(np.arange(len(table.frame)), len(columns))
    headings = pd.Categorical(columns).repeat(len(table.frame))
    frame = table.frame.drop(columns=columns).iloc[rows]
    frame = frame.assign(**{name: headings, PRESSED: pressed})
    return replace(table, frame=frame[~np.isnan(pressed)])


def pressed_flags(table: Table, column: str) -> np.ndarray:
    flags = numbers(table, column, optional=True)
    problem = "but a binned series holds only 0 and 1. Correct it, or remove the column"
    table.refuse((flags != 0) & (flags != 1) & ~np.isnan(flags), column, problem)
    return flags

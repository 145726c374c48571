"""The forms that presses come in. Each gives a row per press, and a NaN row for silence."""

import dataclasses
import logging
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from raterlab.experiments.files import Table
from raterlab.experiments.files.table import plain
from raterlab.experiments.files.values import (
    labels,
    numbers,
    refuse_milliseconds,
    seconds,
    stated_unit,
    time_column,
)

# Nobody's typical wait between presses is this many seconds, or this few milliseconds.
LONGEST_USUAL_GAP = 250
_LIST = r"\s*\[[\d\s.,eE+-]*\]\s*"

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Presses:
    """A table with a row per press, its times, and any ids that were in column names."""

    table: Table
    time: np.ndarray
    ids: dict[str, str] = dataclasses.field(default_factory=dict)


def list_columns(table: Table) -> list[str]:
    """The columns in which some cell is a list of numbers."""
    return [name for name in table.frame if _is_list(table.frame[name]).any()]


def _is_list(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return np.zeros(len(column), dtype=bool)
    if column.dtype == object:
        column = column.map(
            lambda cell: str(cell.tolist() if isinstance(cell, np.ndarray) else cell)
        )
    return column.astype("category").str.fullmatch(_LIST).eq(True).to_numpy()


def find_presses(
    table: Table, found: dict[str, str], unit: str | None, movies: Iterable[str]
) -> list[Presses]:
    """`movies` are the NAME.rt columns that hold a list in any file of the study."""
    column, stated = time_column(found, unit)
    lists = list_columns(table)
    if movies and column is None:
        return [press for name in movies for press in _psychopy(table, name, found, unit)]
    from_jspsych = "trialtype" in map(plain, table.frame)
    if column not in lists and len(lists) == 1 and (column is None or from_jspsych):
        column, stated = lists[0], stated_unit(lists[0], unit)
    if from_jspsych and not stated:
        log.info("%s: reading jsPsych's times as milliseconds.", table.origin)
        stated = "ms"
    if column in lists:
        table = _exploded(table.only(_is_list(table.frame[column])), column)
    elif binned := _binned(table, found, column, stated):
        return binned
    if column is None:
        raise table.lacks("press times", "time=NAME")
    time = seconds(table, column, stated, optional=True)
    if not stated:
        series = [labels(table, found[r]) for r in ("participant", "movie", "grain") if r in found]
        _check_unit(table, column, time, series)
    return [Presses(table, time)]


def _check_unit(table: Table, column: str, time: np.ndarray, series: list[pd.Categorical]) -> None:
    times = pd.Series(time).sort_values()
    gaps = times.groupby([s.codes[times.index] for s in series]).diff() if series else times.diff()
    typical = gaps[gaps > 0].median() if (gaps > 0).any() else times.median() / 20
    refuse_milliseconds(table, column, typical, longest=LONGEST_USUAL_GAP)


def _exploded(table: Table, column: str) -> Table:
    """A row for each number in a list, and an empty one for an empty list."""
    parts = [
        re.findall(r"[\d.eE+-]+", cell) if isinstance(cell, str) else list(cell)
        for cell in table.frame[column]
    ]
    frame = table.frame.assign(**{column: pd.Series(parts, table.frame.index, dtype=object)})
    return dataclasses.replace(table, frame=frame.explode(column))


def _psychopy(table: Table, name: str, found: dict[str, str], unit: str | None) -> list[Presses]:
    """One keyboard component. PsychoPy writes None, under rt or keys, if nobody pressed."""
    stem = name[: -len(".rt")]
    frame = table.frame if name in table.frame else table.frame.assign(**{name: ""})
    pressed = _is_list(frame[name])
    cells = frame[[c for c in frame if c.lower() in (name.lower(), f"{stem}.keys".lower())]]
    silent = cells.astype("str").apply(lambda c: c.str.strip().str.lower()).eq("none").any(axis=1)
    if not (pressed | silent).any():
        return []
    frame = frame.assign(**{name: frame[name].astype(object).where(pressed, "[]")})
    table = dataclasses.replace(table, frame=frame[pressed | silent])
    ids = {"movie": stem}
    if "movie" in found and not labels(table, found["movie"], optional=True).isna().any():
        ids = {}
    elif "grain" not in found and (grain := re.search(r"(?i)(^|_)(coarse|fine)(_|$)", stem)):
        ids = {"movie": stem.replace(grain[0], "_").strip("_") or "movie", "grain": grain[2]}
    keys = [found[r] for r in ("participant", "movie", "grain") if r in found and r not in ids]
    again = table.frame.assign(one="").duplicated([*keys, "one"])
    table.refuse(again, name, "a second list for the same person and movie. Add a movie column")
    table = _exploded(table, name)
    return [Presses(table, seconds(table, name, unit, optional=True), ids)]


def _binned(
    table: Table, found: dict[str, str], column: str | None, unit: str | None
) -> list[Presses]:
    """0/1 series: one column of them, a column per person, or a row per person."""
    others = [name for name in table.frame if name not in found.values()]
    if column is None and "bin" not in found:
        numbered = {
            n: int(m[1]) for n in others if (m := re.fullmatch(r"(?i)(?:bin|[tsv])?_?(\d+)", n))
        }
        if len(numbered) < 10:
            return []
        centres = _centres(table, np.array(list(numbered.values()), float))
        return [_marked(table, name, t) for name, t in zip(numbered, centres, strict=True)]
    if "pressed" in found:
        series = {found["pressed"]: {}}
    elif "participant" not in found and others and all(_is_binary(table, n) for n in others):
        series = {name: {"participant": name} for name in others}
    else:
        return []
    if column is None:
        time = _centres(table, seconds(table, found["bin"], "s"))
    else:
        time = seconds(table, column, unit)
        if not unit and len(steps := np.diff(np.unique(time))):
            refuse_milliseconds(table, column, float(np.median(steps)), longest=20)
    return [dataclasses.replace(_marked(table, n, time), ids=ids) for n, ids in series.items()]


def _centres(table: Table, bins: np.ndarray) -> np.ndarray:
    log.info("%s: reading bins as 1 s each. For another width, give a time column.", table.origin)
    return bins - min(bins.min(), 1) + 0.5


def _is_binary(table: Table, name: str) -> bool:
    values = set(labels(table, name, optional=True).categories.astype("str").str.lower())
    binary = {"0", "1", "0.0", "1.0", "0,0", "1,0", "true", "false"}
    return values <= binary | {"na"} and not (values <= {"1"} and table.stem)


def _marked(table: Table, column: str, time: np.ndarray | float) -> Presses:
    """An empty cell is a bin that the person did not see."""
    marks = numbers(table, column, optional=True)
    seen = ~np.isnan(marks)
    table.refuse(seen & ~np.isin(marks, (0, 1)), column, "but a binned series holds 0 and 1")
    return Presses(table.only(seen), np.where(marks == 1, time, np.nan)[seen])

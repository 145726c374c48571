"""Times in seconds. A unit comes from the user or the column's name, and is never guessed."""

import re
from collections.abc import Mapping

import numpy as np

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files.numbers import numbers
from raterlab.experiments.files.table import Table, plain

MAX_SECONDS = 7 * 24 * 3600
# Samples further apart than this are more often milliseconds (10, 40, 100) than seconds.
LONGEST_SAMPLE = 9
# Steps of 1 to 9 could be either, but then a recording longer than this is not in seconds.
LONGEST_RECORDING = 4 * 3600
ROLES = ("time", "time_s", "time_ms")

_UNITS = {
    "s": ("s", "sec", "secs", "second", "seconds"),
    "ms": ("ms", "msec", "millis", "millisecond", "milliseconds"),
    "min": ("min", "mins", "minute", "minutes"),
}
_PER_SECOND = {None: 1, "s": 1, "ms": 1000, "min": 1 / 60}


def roles(*names: str) -> dict[str, tuple[str, ...]]:
    """The roles of a time column: `names`, each also with a unit after it, and the usual rest."""
    units = ("", *(word for words in _UNITS.values() for word in words))
    every = [f"{name} {unit}" for name in (*names, "timestamp", "t") for unit in units]
    return {"time": (*every, "second", "seconds", "sec", "ms"), "time_s": (), "time_ms": ()}


def checked(unit: str | None) -> str | None:
    if unit not in (None, "s", "ms"):
        raise InputError(f"The time unit must be s or ms, not {unit!r}.")
    return unit


def chosen(
    found: Mapping[str, str], given: Mapping[str, str], unit: str | None
) -> tuple[str | None, str | None]:
    """The time column and its unit, as far as the user or its name says."""
    unit = checked(unit)
    role = next((role for among in (given, found) for role in ROLES if role in among), None)
    if role is None:
        return None, unit
    by_role = role.partition("_")[2] if role in given else None
    return found[role], unit or by_role or unit_in_name(found[role])


def unit_in_name(column: str) -> str | None:
    """The last word of time_ms, Time (s) or onsetMs. PAGAN's VideoTime is in milliseconds."""
    if plain(column) in ("videotime", "timems"):
        return "ms"
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower())
    return next((unit for unit, names in _UNITS.items() if words and words[-1] in names), None)


def seconds(
    table: Table,
    column: str,
    unit: str | None,
    *,
    optional: bool = False,
    series: np.ndarray | None = None,
    longest: float = LONGEST_SAMPLE,
) -> np.ndarray:
    """Times from the start of a recording, where 1:30 is 90 seconds.

    With no `unit`, they are refused if the usual step within each of `series` is over `longest`.
    """
    found = (
        numbers(table, column, optional=optional, clock=unit in (None, "s"), whole=unit == "ms")
        / _PER_SECOND[unit]
    )
    table.refuse(found < 0, column, "but a time cannot be negative. Correct or remove the row")
    limit = "which is past the limit of 7 days. Give times from the start of the recording"
    table.refuse(found > MAX_SECONDS * 1000, column, limit)
    if unit is None and series is not None:
        step, end = typical_step(found, series), np.nanmax(found, initial=0)
        if step > longest or (step >= 1 and end > LONGEST_RECORDING):
            raise table.error(
                f"{column} moves in steps of about {step:.0f} up to {end:.0f}, which looks like"
                " milliseconds. Say --time-unit ms or --time-unit s (or, with any command,"
                f" --columns time_ms={column} or time_s={column})."
            )
    table.refuse(found > MAX_SECONDS, column, limit)
    return found


def typical_step(time: np.ndarray, series: np.ndarray) -> float:
    """The median step between the distinct times of a series, or else the median time."""
    steps, moves = np.diff(time), np.diff(series)
    if (moves < 0).any() or (steps[moves == 0] < 0).any():
        order = np.lexsort((time, series))
        steps, moves = np.diff(time[order]), np.diff(series[order])
    steps = steps[(moves == 0) & (steps > 0)]
    steps = steps if len(steps) else time[time > 0]
    return float(np.median(steps)) if len(steps) else 0.0

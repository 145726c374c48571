"""Button presses, from files or DataFrames, as one row for each press."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError, listing
from raterlab.experiments.files import Table, as_source, read_tables, times
from raterlab.experiments.files.ids import (
    combinations,
    labels,
    labels_or,
    stack,
    unite,
    warn_of_letter_case,
)
from raterlab.experiments.files.numbers import texts
from raterlab.experiments.files.table import plain
from raterlab.experiments.segmentation import layouts

log = logging.getLogger(__name__)

WHO = {
    "participant": (
        *("participant id", "subject", "subject id", "subid", "subj", "sub", "viewer", "rater"),
        *("person", "annotator", "observer", "worker id", "prolific pid", "pid", "run id", "id"),
    ),
    "movie": (
        *("movie name", "movie id", "movie file", "video", "video name", "video id", "film"),
        *("clip", "stimulus", "story"),
    ),
    "grain": ("granularity", "segmentation grain"),
}
ROLES = {
    **WHO,
    **times.roles("press time", "press times", "bp time", "time", "times", "onset", "rt"),
    "pressed": ("press", "boundary", "is boundary", "response", "value"),
    "duration": ("movie duration", "total movie dur", "movie length", "video duration"),
}
GRAINS = {"c": "coarse", "coarse": "coarse", "f": "fine", "fine": "fine"}
KEYS = list(WHO)
# Ten minutes between presses is far beyond the coarsest segmentation, and under any in ms.
LONGEST_EVENT = 600


def read_presses(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    roster: Any = None,
    group: str | None = None,
) -> pd.DataFrame:
    """Presses as ``participant, movie, grain, time, duration``, and ``group`` if one is named.

    Times are in seconds, neither debounced nor cut. Someone who never pressed has one row whose
    time is NaN; `roster` lists such people. `duration` is NaN unless the file states it.
    """
    given = dict(columns or {})
    tables = read_tables(source, ROLES, given.values())
    chosen = {given[role].lower() for role in times.ROLES if role in given}
    lists = {name for name in layouts.psychopy_columns(tables) if name in chosen or not chosen}
    listed = None if roster is None else _roster(roster, given, group)
    own_group = None if listed is not None and "group" in listed else group
    parts = [_presses(table, given, time_unit, lists, own_group) for table in tables]
    presses = stack(parts, tables, KEYS)
    if presses["time"].isna().all():
        raise tables[0].error("nobody pressed.")
    if listed is not None:
        presses = _with_roster(presses, listed)
    if presses["duration"].notna().any():
        presses["duration"] = presses.groupby("movie", observed=True)["duration"].transform("max")
    if group and (ungrouped := presses.loc[presses["group"].isna(), "participant"]).size:
        raise InputError(f"Participant {str(ungrouped.iloc[0])!r} has no {group}. Give each one.")
    for key in KEYS:
        warn_of_letter_case(presses[key].array, tables[0].origin)
    return _one_row_for_silence(presses)


def _one_row_for_silence(presses: pd.DataFrame) -> pd.DataFrame:
    silent = np.isnan(presses["time"].to_numpy())
    if not silent.any():
        return presses
    series = combinations(presses[key].array for key in KEYS)
    needed = ~np.isin(series, series[~silent]) & ~pd.Index(series).duplicated()
    return presses[~silent | needed].reset_index(drop=True)


def _presses(
    table: Table, given: Mapping[str, str], unit: str | None, lists: set[str], group: str | None
) -> pd.DataFrame:
    table, found, unit = _arranged(table, given, unit, lists)
    if "participant" not in found and not table.stem:
        raise table.lacks("participant column (or give a folder, a file each)", "participant=NAME")
    if not len(table.frame) and not found.keys() & WHO.keys():
        # In a folder with a file each, a header alone is someone who never pressed.
        table = replace(table, frame=table.frame.reindex([0]))
    elif not len(table.frame):
        log.warning("%s has no presses. To count its participant, give a roster.", table.origin)
    ids = {
        "participant": labels_or(table, found.get("participant"), table.stem or ""),
        "movie": labels_or(table, found.get("movie"), "movie"),
        "grain": _grains(table, found.get("grain")),
    }
    series = combinations(ids.values())
    binned = "pressed" in found
    longest = times.LONGEST_SAMPLE if binned else LONGEST_EVENT
    time = times.seconds(table, found["time"], unit, optional=True, series=series, longest=longest)
    duration = _durations(table, found, ids["movie"].codes, time, unit, named="duration" in given)
    if binned:
        flags = layouts.pressed_flags(table, found["pressed"])
        table.refuse_conflicts([series, time], flags, found["pressed"], "participant and time")
        step = times.typical_step(time, series)
        if "duration" not in found and step > 0 and (flags == 0).any():
            duration = time + step
        time = np.where(flags == 1, time, np.nan)
    elif np.isnan(time).any():
        lost = np.isnan(time) & np.isin(series, series[~np.isnan(time)])
        table.skip(lost, "someone who pressed has no time")
    groups = {} if group is None else {"group": labels(table, table.column(group))}
    return pd.DataFrame({**ids, "time": time, "duration": duration, **groups}, copy=False)


def _arranged(
    table: Table, given: Mapping[str, str], unit: str | None, lists: set[str]
) -> tuple[Table, dict[str, str], str | None]:
    """The table with a row for each press or bin, its columns, and its unit of time if known."""
    found = _find(table, given)
    if recorded := [column for column in table.frame if column.lower() in lists]:
        movie = found.get("movie", layouts.MOVIE) if len(lists) == 1 else layouts.MOVIE
        found = {role: found[role] for role in ("participant", "grain") if role in found}
        found |= {"movie": movie, "time": layouts.TIME}
        return layouts.from_psychopy(table, recorded), found, times.checked(unit) or "s"
    column, unit = times.chosen(found, given, unit)
    if column is None:
        if not (bins := layouts.bin_columns(table, found.values())):
            raise table.lacks("time column", "time=NAME")
        found |= {"time": layouts.TIME, "pressed": layouts.PRESSED}
        return layouts.melted(table, bins, layouts.TIME), found, unit
    found["time"] = column
    if plain(column) == "rt" and table.find({"trial type": ("trial index",)}, None):
        unit = unit or "ms"  # jsPsych
    if layouts.holds_lists(table, column):
        found.pop("pressed", None)
        table = layouts.from_lists(table, column, found.get("movie"))
    elif not found.keys() & {"participant", "pressed"} and (
        people := layouts.series_columns(table, found.values())
    ):
        found |= {"participant": layouts.PARTICIPANT, "pressed": layouts.PRESSED}
        table = layouts.melted(table, people, layouts.PARTICIPANT)
    return table, found, unit


def _find(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """Names such as response and condition mean many things, so their values must fit too."""
    found = table.find(ROLES, given)
    if "pressed" in found and "pressed" not in given:
        cells = texts(table.frame[found["pressed"]]).str.lower()
        if not cells.str.fullmatch(r"0([.,]0*)?|false|no").any():
            del found["pressed"]
    condition = table.find({"condition": ()}, None).get("condition")
    if condition and "grain" not in found and len(table.frame):
        kinds = set(texts(table.frame[condition]).str.lower().unique()) - {""}
        found |= {"grain": condition} if kinds and kinds <= GRAINS.keys() else {}
    return found


def _grains(table: Table, column: str | None) -> pd.Categorical:
    typed = labels_or(table, column, "all")
    if column is None:
        return typed
    usual = [GRAINS.get(plain(name), str(name)) for name in typed.categories]
    return pd.Categorical(usual).take(typed.codes)


def _durations(
    table: Table,
    found: dict[str, str],
    movie: np.ndarray,
    time: np.ndarray,
    unit: str | None,
    *,
    named: bool,
) -> np.ndarray | float:
    if "duration" not in found:
        return np.nan
    column = found["duration"]
    length = times.seconds(table, column, times.unit_in_name(column) or unit, optional=True)
    movies = pd.DataFrame({"length": length, "time": time}).groupby(movie)
    usual, last = movies["length"].transform("median"), movies["time"].transform("max")
    # Software logs the time that playing took, which differs a little between people.
    varies = np.abs(length - usual) > 1 + 0.02 * usual
    unfit = (length < movies["time"].transform("median")) | (length > 200 * last.clip(lower=10))
    if plain(column) == "duration" and not named and (varies | unfit).any():
        return np.nan  # How long the key was held, or the event lasted.
    table.refuse(varies, column, "but other rows give this movie another length. Correct it")
    table.refuse(unfit, column, "which does not fit the presses. Give both in the same unit")
    return length


def _roster(roster: Any, given: Mapping[str, str], group: str | None) -> pd.DataFrame:
    roles = {role: (*([given[role]] if role in given else []), *WHO[role]) for role in WHO}
    parts = []
    for table in read_tables(as_source(roster, "participant"), roles):
        found = table.find(roles | ({group: ()} if group else {}), None)
        if "participant" not in found:
            raise table.lacks("participant column", None)
        part = {
            "group" if role == group else role: (_grains if role == "grain" else labels)(
                table, name
            )
            for role, name in found.items()
        }
        parts.append(pd.DataFrame(part))
    return stack(parts).drop_duplicates()


def _with_roster(presses: pd.DataFrame, listed: pd.DataFrame) -> pd.DataFrame:
    """Add those who watched and never pressed.

    A roster of names alone does not say who saw what, so it adds only people with no press at
    all, and adds them to every movie and grain.
    """
    keys = [key for key in KEYS if key in listed]
    for key in keys:
        presses[key], listed[key] = unite([presses[key].array, listed[key].array])
    unlisted = presses.loc[~presses["participant"].isin(listed["participant"]), "participant"]
    if len(unlisted) == len(presses):
        raise InputError(
            f"Nobody who pressed ({listing(unlisted.unique(), most=3)}) is on the roster"
            f" ({listing(listed['participant'], most=3)}). They must use the same ids."
        )
    if len(unlisted):
        log.warning("Not on the roster, but kept: %s.", listing(unlisted.unique()))
    shown = presses[["movie", "grain"]].drop_duplicates()
    watched = listed.merge(shown, on=keys[1:]) if keys[1:] else listed.merge(shown, how="cross")
    pressed = pd.MultiIndex.from_frame(presses[keys])
    silent = watched[~pd.MultiIndex.from_frame(watched[keys]).isin(pressed)]
    if len(silent):
        cases = (f"{who} ({movie}, {grain})" for who, movie, grain in silent[KEYS].to_numpy())
        log.info(
            "On the roster, so counted as watching without a press: %s.", listing(cases, most=6)
        )
    if "group" in listed:
        presses = presses.merge(listed, on=keys, how="left")
    return pd.concat([presses, silent], ignore_index=True)

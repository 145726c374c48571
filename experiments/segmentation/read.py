"""Button presses, from the tables that people have."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files import Table, read_tables
from raterlab.experiments.files.table import plain
from raterlab.experiments.files.values import (
    PERSON_NAMES,
    TIME_NAMES,
    UNIT_ROLES,
    labels,
    labels_or,
    numbers,
    stack,
)
from raterlab.experiments.segmentation.press_forms import Presses, find_presses, list_columns

ID_ROLES = {
    "participant": (*PERSON_NAMES, "id"),
    "movie": ("movie", "movie_name", "video", "film", "stimulus", "clip"),
    "grain": ("grain", "granularity"),
}
ROLES = {
    **ID_ROLES,
    **UNIT_ROLES,
    "time": (
        *TIME_NAMES,
        *("bp_time", "press_time", "press_times", "press_time_s", "press_time_ms", "onset"),
        *("onset_s", "onset_ms", "presses", "timestamp", "rt", "rts", "rt_ms"),
    ),
    "duration": ("movie_duration", "total_movie_dur", "duration"),
    "bin": ("bin", "time_bin"),
    "pressed": ("pressed", "press", "boundary"),
}
GRAINS = {"c": "coarse", "coarse": "coarse", "f": "fine", "fine": "fine"}
SERIES = list(ID_ROLES)


def read_presses(
    source: Any,
    *,
    columns: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    roster: Any = None,
    group: str | None = None,
) -> pd.DataFrame:
    """Presses in any supported form, as `participant, movie, grain, time, duration`.

    Times are in seconds, and neither debounced nor truncated. Someone who never pressed has one
    row with no time; `roster` adds such people. `duration` is the movie's length where the file
    states it. With `group`, that column of the file or the roster comes back as `group`.
    """
    tables = read_tables(source, ROLES, (columns or {}).values())
    movies = sorted({n for t in tables for n in list_columns(t) if n.lower().endswith(".rt")})
    frames = [_read_one(table, columns, time_unit, movies, group) for table in tables]
    _refuse_repeats(frames, tables)
    presses = stack(frames)
    if roster is not None:
        presses = stack([presses, _absent(presses, _read_roster(roster, group))])
    if presses["time"].isna().all():
        raise InputError(f"{tables[0].origin}: nobody pressed, so there is nothing to measure.")
    if group:
        presses["group"] = _groups(presses, _read_roster(roster, group), group)
    silent = presses.groupby(SERIES, observed=True)["time"].transform("count") == 0
    keep = presses["time"].notna() | (silent & ~presses.duplicated(SERIES))
    return presses[keep].reset_index(drop=True)


def _read_one(
    table: Table,
    columns: Mapping[str, str] | None,
    unit: str | None,
    movies: list[str],
    group: str | None,
) -> pd.DataFrame:
    found = table.find(ROLES, columns)
    if not len(table.frame):  # In a folder, a header alone is someone who never pressed.
        return pd.DataFrame()
    parts = find_presses(table, found, unit, movies)
    return stack([_labelled(part, found, group) for part in parts] or [pd.DataFrame()])


def _labelled(presses: Presses, found: dict[str, str], group: str | None) -> pd.DataFrame:
    table = presses.table
    defaults = {"participant": table.stem, "movie": "movie", "grain": "all"} | presses.ids
    if not defaults["participant"] and "participant" not in found:
        raise table.lacks("participant (or give a folder with a file each)", "participant=NAME")
    frame = pd.DataFrame(
        {
            role: labels_or(table, None if role in presses.ids else found.get(role), default or "")
            for role, default in defaults.items()
        }
    )
    frame["grain"] = _grains(frame["grain"])
    frame["time"], frame["duration"] = presses.time, _durations(presses, found)
    if group:
        frame["group"] = _group_column(table, group)
    return frame


def _grains(grain: pd.Series) -> pd.Series:
    return grain.map(lambda name: GRAINS.get(str(name).lower(), name)).astype("category")


def _durations(presses: Presses, found: dict[str, str]) -> Any:
    if "duration" not in found:
        return np.nan
    stated = numbers(presses.table, found["duration"], optional=True, clock=True)
    # Event files use the same word for how long the key was held.
    is_movies = np.nanmean(stated >= np.nan_to_num(presses.time)) > 0.9 if len(stated) else False
    if is_movies and np.nanmin(stated) > 200 * np.nanmax(presses.time, initial=5):
        raise presses.table.error(f"{found['duration']} must be in seconds. Convert or remove it.")
    return stated if is_movies else np.nan


def _group_column(table: Table, group: str) -> Any:
    if plain(group) in map(plain, table.frame):
        return labels(table, table.column(group), optional=True).astype(object)
    return None


def _refuse_repeats(frames: list[pd.DataFrame], tables: list[Table]) -> None:
    """A copy of a file, or a second session under the same id, would be merged unseen."""
    first: dict[tuple, str] = {}
    for frame, table in zip(frames, tables, strict=True):
        series = frame[SERIES].drop_duplicates().to_numpy() if len(frame) else []
        for person, movie, grain in series:
            earlier = first.setdefault((person, movie, grain), table.origin)
            if earlier != table.origin:
                raise table.error(
                    f"participant {person} on {movie} ({grain}) is also in {earlier}. Remove one"
                    " file, or give it another id, movie or grain."
                )


def _read_roster(roster: Any, group: str | None) -> pd.DataFrame | None:
    if roster is None:
        return None
    if isinstance(roster, list | tuple | range | np.ndarray | pd.Series):
        roster = pd.DataFrame({"participant": list(roster)})
    frames = []
    for table in read_tables(roster, ID_ROLES):
        found = table.find(ID_ROLES, None)
        if "participant" not in found:
            raise table.error("a roster needs a participant column.")
        frame = pd.DataFrame({role: labels(table, column) for role, column in found.items()})
        frames.append(frame.assign(group=_group_column(table, group)) if group else frame)
    people = stack(frames)
    return people.assign(grain=_grains(people["grain"])) if "grain" in people else people


def _absent(presses: pd.DataFrame, roster: Any) -> pd.DataFrame:
    """The series that the roster promises and the presses lack.

    Without a movie column it is not known who saw what, so only people with no press at all count.
    """
    have = presses[SERIES].drop_duplicates().astype("str")
    keys = [role for role in SERIES if role in roster]
    wanted = roster[keys].astype("str").drop_duplicates()
    if not wanted["participant"].isin(have["participant"]).any():
        raise InputError("Nobody in the roster is in the presses. Write their ids the same way.")
    wanted = wanted[~pd.MultiIndex.from_frame(wanted).isin(pd.MultiIndex.from_frame(have[keys]))]
    shown = have[["movie", "grain"]].drop_duplicates()
    wanted = wanted.merge(shown) if len(keys) > 1 else wanted.merge(shown, how="cross")
    for role in SERIES:
        if presses[role].cat.categories.dtype.kind in "iu" and wanted[role].str.isdigit().all():
            wanted[role] = wanted[role].astype(int)
    return wanted[SERIES].astype("category").assign(time=np.nan, duration=np.nan)


def _groups(presses: pd.DataFrame, roster: pd.DataFrame | None, name: str) -> pd.Series:
    groups = presses["group"]
    if roster is not None:
        known = roster.dropna(subset="group").drop_duplicates("participant")
        by_person = dict(zip(known["participant"].astype("str"), known["group"], strict=True))
        groups = groups.fillna(presses["participant"].astype("str").map(by_person))
    if groups.isna().all():
        raise InputError(f"There is no column {name!r} with each participant's group.")
    if groups.isna().any():
        person = presses["participant"][groups.isna()].iloc[0]
        raise InputError(f"Participant {person} has no {name}. Add it to the file or the roster.")
    return groups.astype("str").astype("category")

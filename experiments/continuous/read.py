"""Annotators' traces and comparison answers, from the tables that people have."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files import Table, read_tables
from raterlab.experiments.files.outcomes import WINNER_NAMES, answered, left_shares
from raterlab.experiments.files.table import plain
from raterlab.experiments.files.values import (
    PERSON_NAMES,
    TIME_NAMES,
    UNIT_ROLES,
    labels,
    labels_or,
    numbers,
    refuse_milliseconds,
    seconds,
    stack,
    time_column,
)

ROLES = {
    **UNIT_ROLES,
    "time": ("video_time", *TIME_NAMES, "timestamp", "t"),
    "clip": ("clip", "original_name", "video", "movie", "recording", "stimulus"),
    "annotator": PERSON_NAMES,
    "session": ("session", "session_id"),
    "value": ("value", "rating", "annotation", "score"),
    "truth": ("truth", "ground_truth"),
}
_EXCERPT = [
    f"{side}_{part}" for side in ("left", "right") for part in ("clip", "start", "end", "anchor")
]
ANSWER_ROLES = {name: (name,) for name in _EXCERPT} | {"winner": WINNER_NAMES}

ONLY_CLIP = "clip"
# Nobody samples a trace less often than this many seconds, or more often in milliseconds.
LONGEST_USUAL_STEP = 9
_NOT_ANNOTATORS = ("frame", "index", "sample", "row")


def read_traces(
    source: Any, *, columns: Mapping[str, str] | None = None, time_unit: str | None = None
) -> pd.DataFrame:
    """Traces in any supported form, as `clip, annotator, session, time, value, event_log`.

    Rows keep their order, times are in seconds, and NaN is a gap. `event_log` is true where rows
    mark changes, as in PAGAN, rather than samples. `truth` is there if the file has it.
    """
    tables = read_tables(source, ROLES, (columns or {}).values())
    frames = [_traces(t, t.find(ROLES, columns), time_unit) for t in tables if len(t.frame)]
    traces = stack(frames) if len(frames) > 1 else frames[0]
    if traces["value"].isna().all():
        raise InputError(f"{tables[0].origin}: every rating is empty.")
    return traces


def _traces(table: Table, found: dict[str, str], unit: str | None) -> pd.DataFrame:
    column, unit = time_column(found, unit)
    if column is None:
        raise table.lacks("time", "time=NAME")
    time = seconds(table, column, unit)
    series = _value_columns(table, found)
    # A folder holds either a file per annotator, or a file of all annotators per clip.
    per_clip = len(series) > 1 or (
        "annotator" in found and labels(table, found["annotator"]).categories.size > 1
    )
    clip = _media_name(table) or (per_clip and table.stem) or ONLY_CLIP
    shared = pd.DataFrame(
        {
            "clip": labels_or(table, found.get("clip"), clip),
            "annotator": labels_or(table, found.get("annotator"), table.stem or series[0]),
            "session": labels_or(table, found.get("session"), "1"),
            "time": time,
        }
    )
    event_log = plain(column) == "videotime"
    values = np.array([numbers(table, name, optional=True) for name in series])
    if not event_log:
        _check_times(table, column, shared, values, has_unit=unit is not None)
    if "truth" in found:
        shared["truth"] = numbers(table, found["truth"], optional=True)
    if len(series) > 1:
        shared = shared.take(np.tile(np.arange(len(time)), len(series))).reset_index(drop=True)
        codes = np.repeat(np.arange(len(series), dtype=np.int32), len(time))
        shared["annotator"] = pd.Categorical.from_codes(codes, pd.Index(series))
    shared.insert(4, "value", values.ravel())
    return shared.assign(event_log=event_log)


def _value_columns(table: Table, found: dict[str, str]) -> list[str]:
    if "value" in found:
        return [found["value"]]
    ignored = {*found.values(), *(c for c in table.frame if plain(c) in _NOT_ANNOTATORS)}
    others = [c for c in table.frame if c not in ignored and not c.startswith("Unnamed: ")]
    # With annotators in rows, or DARMA's Button column, several columns are several dimensions.
    one_per_row = "annotator" in found or "button" in map(plain, others)
    if not others or (one_per_row and len(others) > 1):
        raise table.lacks("single column of ratings", "value=NAME")
    for name in others:
        if name != name.rstrip():
            raise table.error(f"two columns are named {name.rstrip()!r}. Rename or remove one.")
    return others


def _media_name(table: Table) -> str | None:
    """CARMA names the recording in a row above the header."""
    rows = (row for row in table.title if len(row) > 1 and plain(row[0]) == "multimediafile")
    return next((row[1].strip() for row in rows), None)


def _check_times(
    table: Table, column: str, keys: pd.DataFrame, values: np.ndarray, *, has_unit: bool
) -> None:
    """Refuse two different ratings of one moment, and times that look like milliseconds."""
    trace = keys.groupby(["clip", "annotator", "session"], observed=True).ngroup().to_numpy()
    time = keys["time"].to_numpy()
    order = np.lexsort((time, trace))
    steps = np.where(np.diff(trace[order]) == 0, np.diff(time[order]), np.nan)
    repeats = np.flatnonzero(steps == 0)
    differ = (np.abs(values[:, order[repeats]] - values[:, order[repeats + 1]]) > 0).any(axis=0)
    table.refuse(
        np.isin(np.arange(len(time)), order[repeats[differ] + 1]),
        column,
        "which the same annotator has already rated differently. Remove one row, or add a clip or"
        " session column",
    )
    if not has_unit and (steps > 0).any():
        refuse_milliseconds(table, column, np.median(steps[steps > 0]), longest=LONGEST_USUAL_STEP)


def read_answers(source: Any, *, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Comparisons of excerpts: each side's `clip, start, end, anchor`, and left's `outcome`.

    An anchor is a known value that stands in for a side's excerpt. What is absent is NaN.
    """
    tables = read_tables(source, ANSWER_ROLES, (columns or {}).values())
    return stack([_answers(t, t.find(ANSWER_ROLES, columns)) for t in tables if len(t.frame)])


def _answers(table: Table, found: dict[str, str]) -> pd.DataFrame:
    for role in ("left_start", "left_end", "right_start", "right_end", "winner"):
        if role not in found:
            raise table.lacks(role, f"{role}=NAME")
    table = answered(table, found["winner"])
    answers = pd.DataFrame(_excerpts(table, found, "left") | _excerpts(table, found, "right"))
    return answers.assign(outcome=left_shares(table, found["winner"]))


def _excerpts(table: Table, found: dict[str, str], side: str) -> dict[str, Any]:
    clip, start, end, anchor = (f"{side}_{part}" for part in ("clip", "start", "end", "anchor"))
    nothing = np.full(len(table.frame), np.nan)
    anchors = numbers(table, found[anchor], optional=True) if anchor in found else nothing
    starts, ends = (seconds(table, found[role], "s", optional=True) for role in (start, end))
    for role, times in ((start, starts), (end, ends)):
        table.refuse(np.isnan(times) & np.isnan(anchors), found[role], "but it needs a time")
    table.refuse(ends < starts, found[end], "which is before the excerpt starts. Correct it")
    clips = labels(table, found[clip], optional=True).astype(object) if clip in found else nothing
    return {clip: clips, start: starts, end: ends, anchor: anchors}

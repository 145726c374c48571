"""Traces, and answers to comparisons of excerpts, from files or DataFrames."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import listing
from raterlab.experiments.files import Table, outcomes, read_tables, times
from raterlab.experiments.files.ids import (
    combinations,
    labels,
    labels_or,
    stack,
    warn_of_letter_case,
)
from raterlab.experiments.files.numbers import is_number, numbers, texts
from raterlab.experiments.files.table import plain

log = logging.getLogger(__name__)

ROLES = {
    "clip": ("clip id", "original name", "video", "video id", "movie", "recording", "stimulus"),
    "annotator": (
        *("annotator id", "rater", "rater id", "participant", "participant id", "subject"),
        *("subject id", "coder", "observer", "worker", "worker id"),
    ),
    "session": ("session id",),
    **times.roles("video time", "time"),
    "value": ("rating", "annotation", "score", "response"),
    "truth": ("ground truth", "true value"),
    "event_log": (),
}
SIDES = ("left", "right")
ANSWER_ROLES: dict[str, tuple[str, ...]] = {
    **{f"{side}_{part}": () for side in SIDES for part in ("clip", "anchor")},
    **{f"{side}_{end}": (f"{side} {end} s",) for side in SIDES for end in ("start", "end")},
    "clip": (),
    **outcomes.ROLES,
}
# Columns of a wide table that are not people.
DIMENSIONS = {"valence", "arousal", "dominance", "button"}
NOT_PEOPLE = {"mean", "average", "avg", "median", "sd", "std", "frame", "index", "sample", "row"}
NOT_PEOPLE |= set(map(plain, ROLES["time"]))


def read_traces(
    source: Any, *, columns: Mapping[str, str] | None = None, time_unit: str | None = None
) -> pd.DataFrame:
    """Traces as ``clip, annotator, session, time, value, event_log``, and ``truth`` if present.

    Rows are raw and in the file's order, with times in seconds and NaN for missing values.
    `event_log` is true where rows mark changes, as PAGAN's do, rather than regular samples.
    """
    tables = read_tables(source, ROLES, (columns or {}).values())
    if empty := [table.origin for table in tables if not len(table.frame)]:
        log.info("Skipping files with no rows: %s.", listing(empty, most=4))
    tables = [table for table in tables if len(table.frame)]
    parts = [_traces(table, columns or {}, time_unit) for table in tables]
    traces = stack(parts, tables, ["clip", "annotator", "session"])
    if traces["value"].isna().all():
        raise tables[0].error("every value is missing.")
    for key in ("clip", "annotator"):
        warn_of_letter_case(traces[key].array, tables[0].origin)
    return traces


def _traces(table: Table, given: Mapping[str, str], unit: str | None) -> pd.DataFrame:
    found = table.find(ROLES, given)
    column, unit = times.chosen(found, given, unit)
    if column is None:
        raise table.lacks("time column", "time=NAME")
    people = [found["value"]] if "value" in found else _value_columns(table, found)
    wide = len(people) > 1
    alone = table.stem or ("1" if "value" in found else people[0])
    annotator = labels_or(table, found.get("annotator"), alone)
    # In a folder, a file of several annotators is one clip.
    several = wide or len(annotator.categories) > 1
    clip = table.notes.get("multimediafile") or (several and table.stem) or "clip"
    rows: dict[str, Any] = {
        "clip": labels_or(table, found.get("clip"), clip),
        "annotator": annotator,
        "session": labels_or(table, found.get("session"), "1"),
    }
    series = combinations(rows.values())
    rows["time"] = time = times.seconds(table, column, unit, series=series)
    rows["event_log"] = np.full(len(time), plain(column) == "videotime" and "session" in found)
    if "event_log" in found:
        rows["event_log"] = numbers(table, found["event_log"]) != 0
    if "truth" in found:
        rows["truth"] = numbers(table, found["truth"], optional=True)
    values = np.array([numbers(table, person, optional=True) for person in people])
    if not rows["event_log"].any():
        same = "clip, annotator and time (name a clip column with --columns clip=NAME)"
        table.refuse_conflicts([series, time], values.T, column, same)
    if wide:
        rows = {name: _tiled(cells, len(people)) for name, cells in rows.items()}
        rows["annotator"] = pd.Categorical(people).repeat(len(time))
    traces = pd.DataFrame(rows, copy=False)
    traces.insert(4, "value", pd.Series(values.ravel(), copy=False))
    return traces


def _tiled(cells: np.ndarray | pd.Categorical, copies: int) -> np.ndarray | pd.Categorical:
    if isinstance(cells, np.ndarray):
        return np.tile(cells, copies)
    return pd.Categorical.from_codes(
        np.tile(cells.codes, copies), dtype=cells.dtype, validate=False
    )


def _value_columns(table: Table, found: dict[str, str]) -> list[str]:
    """With no column called value: the one column of numbers, or one for each annotator."""
    spare = table.spare(found.values())
    people = [
        column
        for column in spare
        if plain(column) not in NOT_PEOPLE and _holds_numbers(table.frame[column])
    ]
    several = "annotator" in found or any(plain(column) in DIMENSIONS for column in people)
    if not people or (several and len(people) > 1):
        raise table.lacks("single value column", "value=NAME")
    if others := [column for column in spare if column not in people]:
        log.info("%s: not taken as annotators: %s.", table.origin, listing(others))
    table.refuse_repeats(people)
    return people


def _holds_numbers(cells: pd.Series) -> bool:
    if pd.api.types.is_numeric_dtype(cells):
        return bool(cells.notna().any())
    return bool(re.fullmatch(r"-?[\d.,]+", str(cells.iloc[0])) or is_number(texts(cells)).any())


def read_answers(source: Any, *, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Answers as each side's ``_clip, _start, _end, _anchor``, and the left side's ``outcome``.

    A side is an excerpt, or an anchor: a known value. Clips are missing if the file names none.
    """
    tables = read_tables(source, ANSWER_ROLES, (columns or {}).values())
    answers = stack([_answers(table, columns or {}) for table in tables if len(table.frame)])
    if not len(answers):
        raise tables[0].error("no comparison is answered. Put left, right or tie under winner.")
    return answers


def _answers(table: Table, given: Mapping[str, str]) -> pd.DataFrame:
    found = table.find(ANSWER_ROLES, given)
    if "outcome" in given:
        found.pop("winner", None)
    needed = [f"{side}_{end}" for side in SIDES for end in ("start", "end")]
    needed += [] if "outcome" in found else ["winner"]
    if missing := [role for role in needed if role not in found]:
        raise table.lacks(" or ".join(missing), f"{missing[0]}=NAME")
    left, right = (_excerpts(table, found, side) for side in SIDES)
    answers = pd.concat([left.add_prefix("left_"), right.add_prefix("right_")], axis=1)
    answers["outcome"] = share = outcomes.outcomes(table, found)
    same = (left.astype(object).fillna("") == right.astype(object).fillna("")).all(axis=1)
    skipped = table.skip(same.to_numpy(), "an excerpt is compared with itself")
    return answers[~(skipped | table.skip(np.isnan(share), "there is no answer yet"))]


def _excerpts(table: Table, found: dict[str, str], side: str) -> pd.DataFrame:
    nothing = np.full(len(table.frame), np.nan)
    anchor, clip = found.get(f"{side}_anchor"), found.get(f"{side}_clip", found.get("clip"))
    known = numbers(table, anchor, optional=True) if anchor else nothing
    part = {"clip": labels(table, clip, optional=True) if clip else pd.Categorical(nothing)}
    for end in ("start", "end"):
        column = found[f"{side}_{end}"]
        part[end] = times.seconds(table, column, times.unit_in_name(column), optional=True)
        table.refuse(np.isnan(part[end]) & np.isnan(known), column, "but needs a time. Fill it in")
    backwards = part["end"] < part["start"]
    table.refuse(backwards, found[f"{side}_end"], "which is before its start. Correct it")
    return pd.DataFrame(part | {"anchor": known})

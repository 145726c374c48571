"""Between tables of comparisons, in the clips' own names and times, and `Questions`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raterlab.algorithms.continuous.comparisons import Questions, make_questions
from raterlab.algorithms.continuous.traces import Integers
from raterlab.algorithms.errors import InputError, listing
from raterlab.experiments.continuous.panels import Panel

SIDES = ("left", "right")
# Cleaning may trim a clip a little, so an excerpt may overhang it by this many seconds.
OVERHANG = 2.0


def to_questions(answers: pd.DataFrame, panels: Sequence[Panel]) -> Questions:
    """From the table that `read_answers` gives. Every excerpt must lie in one of the clips."""
    start, end, anchor = (
        answers[[f"{side}_{part}" for side in SIDES]].to_numpy(np.float64)
        for part in ("start", "end", "anchor")
    )
    shown = np.isnan(anchor)
    clip = np.column_stack(
        [_numbers(answers[f"{side}_clip"], shown[:, i], panels) for i, side in enumerate(SIDES)]
    )
    first, last = np.array([panel.time[[0, -1]] for panel in panels]).T[:, clip]
    slack = np.maximum(OVERHANG, np.array([1 / panel.rate for panel in panels]))[clip]
    outside = shown & ((start < first - slack) | (end > last + slack))
    if outside.any():
        at = tuple(np.argwhere(outside)[0])
        raise InputError(
            f"An answer is about {start[at]:g} to {end[at]:g} s, but the traces of"
            f" {panels[clip[at]].clip!r} run from {first[at]:g} to {last[at]:g} s."
            " Give the answers' times in seconds, on the clock of the traces."
        )
    return make_questions(start - first, end - first, clip=clip, anchor=anchor)


def question_table(questions: Questions, panels: Sequence[Panel]) -> pd.DataFrame:
    """Each side's start and end, then its clip if there are several, and any anchors."""
    shown = np.isnan(questions.anchor)
    first = np.where(shown, np.array([panel.time[0] for panel in panels])[questions.clip], np.nan)
    times = {"start": (first + questions.start).round(6), "end": (first + questions.end).round(6)}
    columns = {f"{s}_{part}": times[part][:, i] for i, s in enumerate(SIDES) for part in times}
    if len(panels) > 1:
        names = np.where(shown, np.array([p.clip for p in panels], object)[questions.clip], np.nan)
        columns |= {f"{side}_clip": names[:, i] for i, side in enumerate(SIDES)}
    if not shown.all():
        columns |= {f"{side}_anchor": questions.anchor[:, i] for i, side in enumerate(SIDES)}
    return pd.DataFrame(columns)


def _numbers(names: pd.Series, needed: np.ndarray, panels: Sequence[Panel]) -> Integers:
    known = [panel.clip for panel in panels]
    unnamed = names.isna().to_numpy()
    if len(panels) > 1 and (unnamed & needed).any():
        raise InputError(
            f"The traces have {len(panels)} clips, so each answer needs a left_clip and a"
            " right_clip."
        )
    numbers = np.where(unnamed | ~needed, 0, pd.Index(known).get_indexer(names.astype(object)))
    if (numbers < 0).any():
        raise InputError(
            f"The answers name clips that have no traces: {listing(names[numbers < 0].unique())}."
            f" The traces have: {listing(known)}."
        )
    return numbers

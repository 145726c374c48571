"""Questions of the form "which of these two has more?", and a simulated rater to answer them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import Floats, Integers, as_trace, positive
from raterlab.algorithms.errors import InputError


@dataclass(frozen=True)
class Questions:
    """A row for each comparison, and a column for each side: left, then right.

    A side is an excerpt of the clip with that number, from `start` to `end` seconds after its
    first sample. Where `anchor` is not NaN, the side is a reference of that known value instead.
    """

    clip: Integers
    start: Floats
    end: Floats
    anchor: Floats

    def __len__(self) -> int:
        return len(self.start)

    def take(self, rows: ArrayLike) -> "Questions":
        """Some of the questions, by number or by mask."""
        return Questions(*(part[np.asarray(rows)] for part in vars(self).values()))

    def __add__(self, other: "Questions") -> "Questions":
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        return Questions(*map(np.concatenate, parts))


def make_questions(
    start: ArrayLike, end: ArrayLike, *, clip: ArrayLike = 0, anchor: ArrayLike = np.nan
) -> Questions:
    """Check and complete `Questions`. `start` and `end` have the shape (questions, 2)."""
    starts = np.array(start, dtype=np.float64)
    if starts.ndim != 2 or starts.shape[1] != 2 or np.shape(end) != starts.shape:
        raise InputError("start and end need a row per question and two columns, left and right.")
    anchors = np.full(starts.shape, anchor, dtype=np.float64)
    known = ~np.isnan(anchors)
    starts, ends = np.where(known, 0, starts), np.where(known, 0, np.asarray(end, np.float64))
    if not (np.isfinite(ends - starts) & (ends >= starts) & ~np.isinf(anchors)).all():
        raise InputError("Each side needs a finite anchor, or a start and an end no earlier.")
    return Questions(np.where(known, 0, clip).astype(np.int64), starts, ends, anchors)


NO_QUESTIONS = make_questions(np.empty((0, 2)), np.empty((0, 2)))


def simulate_answers(
    truths: Sequence[ArrayLike],
    questions: Questions,
    rng: Generator,
    *,
    rate: float,
    noise: float = 0.055,
    tie_margin: float = 0.0,
) -> Floats:
    """The left side's share of each win: 1, 0, or 0.5 for a tie. `truths` has a signal per clip.

    The rater sees the difference between the excerpts' means plus logistic noise of scale `noise`,
    and calls it a tie within `tie_margin`. One careful person on a scale from 0 to 1 had 0.055.
    """
    values = questions.anchor.copy()
    for clip, truth in enumerate(truths):
        sums = np.append(0, as_trace(truth, "truth").cumsum())
        here = (questions.clip == clip) & np.isnan(questions.anchor)
        first, last = (
            np.rint(seconds[here] * positive(rate, "rate")).clip(0, sums.size - 2).astype(int)
            for seconds in (questions.start, questions.end)
        )
        values[here] = (sums[last + 1] - sums[first]) / (last + 1 - first)
    if np.isnan(values).any():
        raise InputError("Every excerpt needs a truth without gaps.")
    # The floor makes a perfect rater guess between equals, whatever the rounding of the sums.
    blur = max(positive(noise, "noise", or_zero=True), 1e-9)
    seen = values[:, 0] - values[:, 1] + blur * rng.logistic(size=len(values))
    return np.where(np.abs(seen) < tie_margin, 0.5, seen > 0)

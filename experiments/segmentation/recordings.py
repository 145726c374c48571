"""A table of presses, prepared for the measures: debounced, cut to length and packed."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation.presses import DEBOUNCE, Presses, check_duration, trim

log = logging.getLogger(__name__)

ADJUST = {"coarse": 0.1, "fine": 0.05}
# Between the published data's fine events (5-8 s on average) and coarse ones (24-30 s).
COARSE_SECONDS = 13


@dataclass(frozen=True, eq=False)
class Recording:
    """Everyone's presses for one movie at one grain.

    `duration` is the movie's length if `stated`, and otherwise the next whole second after its
    last press at any grain. `groups` holds each participant's group, if the table has groups.
    """

    movie: str
    grain: str
    participants: np.ndarray
    presses: Presses
    duration: float
    stated: bool
    groups: np.ndarray | None = None

    def cut(
        self, duration: float, *, debounce: float = DEBOUNCE, offset: float = 0.0
    ) -> "Recording":
        """Move the presses `offset` seconds earlier, debounce, and keep those within `duration`."""
        moved = Presses(self.presses.values - offset, self.presses.starts)
        kept = trim(moved, check_duration(duration), float(debounce))
        return replace(self, presses=kept, duration=float(duration))


def recordings(table: pd.DataFrame) -> list[Recording]:
    """Split the reader's table by movie and grain, in an order that does not depend on the rows'."""
    ends = table.groupby("movie", observed=True)[["time", "duration"]].max()
    parts = table.groupby(["movie", "grain"], observed=True)
    found = [
        _recording(str(movie), str(grain), rows, *ends.loc[movie]) for (movie, grain), rows in parts
    ]
    return sorted(found, key=lambda recording: (recording.movie, recording.grain))


def _recording(movie: str, grain: str, rows: pd.DataFrame, last: float, stated: float) -> Recording:
    codes, names = pd.factorize(rows["participant"].astype(str), sort=True)
    times = rows["time"].to_numpy(np.float64)
    order = np.lexsort((times, codes))
    order = order[~np.isnan(times[order])]
    presses = Presses(times[order], np.searchsorted(codes[order], np.arange(len(names) + 1)))
    known = not math.isnan(stated)
    duration = stated if known else max(2.0, math.floor(np.nan_to_num(last)) + 1.0)
    groups = _groups(rows, codes, len(names)) if "group" in rows else None
    return Recording(movie, grain, np.asarray(names, object), presses, duration, known, groups)


def _groups(rows: pd.DataFrame, codes: np.ndarray, people: int) -> np.ndarray:
    labels, groups = rows["group"].astype(object).fillna("").to_numpy(), np.empty(people, object)
    groups[codes] = labels
    if (mixed := groups[codes] != labels).any():
        row = rows[mixed].iloc[0]
        raise InputError(
            f"Participant {row['participant']!r} is in more than one group for movie "
            f"{row['movie']!r}. Groups are compared between people, so each needs exactly one."
        )
    return groups


def usual_adjust(same_grain: Sequence[Recording]) -> float:
    """The paper's bandwidth factor for a grain, or for the one whose press rate is nearer."""
    grain = same_grain[0].grain
    if grain in ADJUST:
        return ADJUST[grain]
    watched = sum(one.duration * len(one.participants) for one in same_grain)
    presses = sum(len(one.presses.values) for one in same_grain)
    return ADJUST["coarse" if watched >= COARSE_SECONDS * presses else "fine"]


def explain_adjust(grain: str, adjust: float) -> None:
    if grain not in ADJUST:
        like = "coarse" if adjust == ADJUST["coarse"] else "fine"
        log.info(
            f"Grain {grain!r} is smoothed as {like} (adjust={adjust:g}), going by how often people "
            "pressed."
        )

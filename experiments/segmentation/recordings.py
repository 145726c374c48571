"""A table of presses, prepared for the measures: debounced, cut to length and packed."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError, listing, unknown
from raterlab.algorithms.segmentation.presses import DEBOUNCE, Presses, check_duration, trim
from raterlab.experiments.files import source_name

log = logging.getLogger(__name__)

ADJUST = {"coarse": 0.1, "fine": 0.05}
# Between the published data's fine events (5-8 s on average) and coarse ones (24-30 s).
COARSE_SECONDS = 13
MOST_PEOPLE = 5000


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

    @property
    def name(self) -> str:
        return self.movie if self.grain == "all" else f"{self.movie} ({self.grain})"

    @property
    def pressed(self) -> int:
        """How many people pressed at all."""
        return int(np.count_nonzero(self.presses.counts))

    def cut(
        self, duration: float, *, debounce: float = DEBOUNCE, offset: float = 0.0
    ) -> "Recording":
        """Move the presses `offset` seconds earlier, debounce, and keep those in `duration`."""
        moved = Presses(self.presses.values - offset, self.presses.starts)
        kept = trim(moved, check_duration(duration), float(debounce))
        return replace(self, presses=kept, duration=float(duration))


def recordings(table: pd.DataFrame) -> list[Recording]:
    """Split the reader's table by movie and grain, in an order of its own."""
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
    labels, groups = rows["group"].to_numpy(object), np.empty(people, object)
    groups[codes] = labels
    if (mixed := groups[codes] != labels).any():
        row = rows[mixed].iloc[0].astype(str)
        raise InputError(
            f"Participant {row['participant']!r} is in more than one group for movie "
            f"{row['movie']!r}. Groups are compared between people, so each needs exactly one."
        )
    return groups


def with_company(found: Sequence[Recording], fewest: int, source: Any) -> list[Recording]:
    """The recordings in which at least `fewest` people pressed. Errors name their `source`."""
    usable = [one for one in found if one.pressed >= fewest]
    if not usable:
        best = max(one.pressed for one in found)
        raise InputError(
            f"{source_name(source)}: this needs at least {fewest} participants who pressed during "
            f"the same movie; found {best}. Add participants, or name their column with "
            "--columns participant=NAME."
        )
    if (most := max(len(one.participants) for one in usable)) > MOST_PEOPLE:
        raise InputError(
            f"{source_name(source)}: one movie has {most:,} participants, and the limit is "
            f"{MOST_PEOPLE:,}. Check their column, or name it with --columns participant=NAME."
        )
    if small := [one.name for one in found if one.pressed < fewest]:
        log.warning(f"Left out, since fewer than {fewest} people pressed: {listing(small)}.")
    return usable


def cut_to_length(
    found: Sequence[Recording],
    duration: float | Mapping[str, float] | None,
    debounce: float = DEBOUNCE,
    offset: float = 0.0,
    *,
    option: str = "--duration ",
) -> list[Recording]:
    """Cut each movie to its given length or its own, and say what was guessed and dropped."""
    movies = {one.movie: one for one in found}
    if isinstance(duration, Mapping):
        given = {str(movie): seconds for movie, seconds in duration.items()}
    else:
        given = {} if duration is None else dict.fromkeys(movies, duration)
    for movie in sorted(given.keys() - movies.keys()):
        raise unknown("movie", movie, movies)
    guessed = [one for movie, one in movies.items() if not (one.stated or movie in given)]
    if guessed:
        lengths = listing((f"{one.movie} {one.duration:g} s" for one in guessed), most=6)
        log.info(
            f"Taking each movie to end at its last press ({lengths}), or give {option}SECONDS."
        )
    cut = [
        one.cut(given.get(one.movie, one.duration), debounce=debounce, offset=offset)
        for one in found
    ]
    for movie, seconds in given.items():
        warn_if_overlong(movies[movie], seconds)
    before, after = (sum(len(one.presses.values) for one in part) for part in (found, cut))
    if after < before:
        log.info(
            f"Dropped {before - after:,} of {before:,} presses that are outside the movie or less "
            f"than {debounce:g} s after another."
        )
    return cut


def warn_if_overlong(recording: Recording, duration: float) -> None:
    if duration > recording.duration * (1.01 if recording.stated else 1.25):
        log.warning(
            f"{recording.movie} seems to end at {recording.duration:g} s. The silence from there "
            f"to {duration:g} s will count as agreement."
        )


def adjust_by_grain(found: Sequence[Recording], adjust: float | None = None) -> dict[str, float]:
    """The given bandwidth factor, or the paper's for each grain or the one nearer in press rate."""
    factors = {}
    for grain in sorted({one.grain for one in found}):
        own = [one for one in found if one.grain == grain]
        watched = sum(one.duration * len(one.participants) for one in own)
        presses = sum(len(one.presses.values) for one in own)
        like = (
            grain
            if grain in ADJUST
            else "coarse"
            if watched >= COARSE_SECONDS * presses
            else "fine"
        )
        factors[grain] = ADJUST[like] if adjust is None else adjust
        if adjust is None and like != grain:
            log.info(
                f"Smoothing grain {grain!r} as {like} (adjust={ADJUST[like]:g}), since people "
                f"pressed every {watched / presses:.0f} s."
            )
    return factors

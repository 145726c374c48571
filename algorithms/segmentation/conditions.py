"""One resampled group, measured against its own movie, against chance and against other movies.

There are two schemes. The published one draws with replacement, so that people meet copies of
themselves. The default draws distinct people and matches group sizes across conditions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.person_measures import (
    Panel,
    against_rest,
    bin_scores,
    defined_means,
    detection_scores,
    mean_counts,
    surprises,
)
from raterlab.algorithms.segmentation.presses import (
    Presses,
    join,
    random_bins,
    random_times,
    take,
    to_bins,
)

MOST_OTHER_MOVIES = 3

# A measure's value, or the reason that it has none.
Measures = dict[str, float | str]


class OtherMovie(NamedTuple):
    """Its viewers' rows, and the row there of each viewer of this movie (-1 if they have none)."""

    rows: np.ndarray
    partners: np.ndarray


@dataclass(frozen=True, eq=False)
class Pool:
    """The viewers of one movie: `size` rows of `presses`, from `first` on.

    `smallest` is the fewest viewers of any movie, and `crossed` says that everyone saw them all.
    """

    presses: Presses
    bins: Presses
    first: int
    size: int
    others: Sequence[OtherMovie]
    smallest: int
    crossed: bool


@dataclass(frozen=True, eq=False)
class Draw:
    """Rows of a pool: the group to measure, and a `second` for peak-to-peak distance if any."""

    pool: Pool
    people: np.ndarray
    second: np.ndarray | None
    smoothing: Smoothing
    paper: bool


def make_pools(movies: Sequence[Presses], viewers: Sequence[np.ndarray]) -> list[Pool]:
    """A pool for each movie. `viewers` numbers each movie's people, alike across movies."""
    presses = join(movies)
    bins, sizes = to_bins(presses), [len(people) for people in viewers]
    firsts = np.cumsum([0, *sizes]).tolist()
    rows = [np.arange(first, first + size) for first, size in zip(firsts, sizes, strict=False)]
    seats = np.full((len(movies), max(people.max() for people in viewers) + 1), -1)
    for seat, people, own in zip(seats, viewers, rows, strict=True):
        seat[people] = own
    crossed = all(np.array_equal(seat >= 0, seats[0] >= 0) for seat in seats[1:])
    pools = []
    for i, people in enumerate(viewers):
        others = [OtherMovie(rows[j], seats[j, people]) for j in range(len(movies)) if j != i]
        pools.append(Pool(presses, bins, firsts[i], sizes[i], others, min(sizes), crossed))
    return pools


def draw(pool: Pool, n: int, smoothing: Smoothing, rng: Generator, *, paper: bool) -> Draw:
    if paper:
        both = pool.first + _with_replacement(pool.size, (2, n), rng)
        both.sort()
        return Draw(pool, both[0], both[1], smoothing, paper)
    order = pool.first + rng.permutation(pool.size)
    second = order[n : 2 * n] if 2 * n <= pool.smallest else None
    return Draw(pool, order[:n], second, smoothing, paper)


def same(drawn: Draw) -> Measures:
    """Each person against the rest of the group, and the group against a second one."""
    presses, bins, panel = drawn.pool.presses, drawn.pool.bins, against_rest(drawn.people)
    second = None if drawn.second is None else take(presses, drawn.second)
    return (
        _group_measures(drawn, take(presses, drawn.people), second)
        | _surprise(
            surprises(presses, presses, panel, mean_counts(presses, panel), drawn.smoothing)
        )
        | _binned(_mean_bin_scores(drawn, bins, bins, panel))
    )


def random(drawn: Draw, rng: Generator, *, most_judged: int | None = None) -> Measures:
    """As `same`, with everyone replaced by a twin who presses as often, at random.

    The surprise index is the mean over the first `most_judged` twins, by default all.
    """
    presses, duration = drawn.pool.presses, drawn.smoothing.duration
    twins = random_times(presses, drawn.people, duration, rng)
    second = None if drawn.second is None else random_times(presses, drawn.second, duration, rng)
    panel = Panel(twins.everyone[:most_judged], twins.everyone[None], True)
    return (
        _group_measures(drawn, twins, second)
        | _surprise(surprises(twins, twins, panel, mean_counts(twins, panel), drawn.smoothing))
        | _binned(_random_bin_scores(drawn, rng))
    )


def cross(drawn: Draw, rng: Generator) -> Measures:
    """Each person, and the group, against viewers of up to three other movies."""
    presses, bins, others = drawn.pool.presses, drawn.pool.bins, drawn.pool.others
    if not others:
        return {"agreement_index": "there is no other movie"}
    if len(others) > MOST_OTHER_MOVIES:
        others = [others[i] for i in rng.permutation(len(others))[:MOST_OTHER_MOVIES]]
    choose = _published_rivals if drawn.paper else _distinct_rivals
    panels, seconds = zip(*(choose(drawn, other, rng) for other in others), strict=True)
    counts = [mean_counts(presses, panel) for panel in panels]
    if drawn.paper and not drawn.pool.crossed:
        counts = [sum(counts[1:], counts[0])] * len(counts)  # The published analysis adds them.
    bits = [
        surprises(presses, presses, panel, count, drawn.smoothing)
        for panel, count in zip(panels, counts, strict=True)
    ]
    measures = _surprise(np.concatenate(bits)) | _binned(
        _mean_bin_scores(drawn, bins, bins, *panels)
    )
    if drawn.second is not None:
        group = Smoothed(take(presses, drawn.people), drawn.smoothing)
        distances = [group.peak_to_peak(take(presses, second)) for second in seconds]
        measures |= _peak_to_peak(sum(distances) / len(distances))
    return measures


def _with_replacement(size: int, shape: tuple[int, int], rng: Generator) -> np.ndarray:
    return (rng.random(shape) * size).astype(np.int64)  # Thrice as fast as rng.integers.


def _published_rivals(drawn: Draw, other: OtherMovie, rng: Generator) -> tuple[Panel, np.ndarray]:
    """The very same people if all saw both movies, and otherwise a fresh group for each slot."""
    people = drawn.people
    if drawn.pool.crossed:
        selves = other.partners[people - drawn.pool.first]
        return Panel(people, selves[None], False), selves
    groups = other.rows[0] + _with_replacement(len(other.rows), (len(people) + 1, len(people)), rng)
    return Panel(people, groups[1:], False), groups[0]


def _distinct_rivals(drawn: Draw, other: OtherMovie, rng: Generator) -> tuple[Panel, np.ndarray]:
    """For each slot, n - 1 people who are not that person; for the group, n who are not in it."""
    members = other.partners[drawn.people - drawn.pool.first]
    absent = members < 0
    free = np.ones(len(other.rows), bool)
    free[members[~absent] - other.rows[0]] = False
    strangers = rng.permutation(other.rows[free])
    members[absent] = strangers[: np.count_nonzero(absent)]
    return Panel(drawn.people, members[None], True), strangers[: len(members)]


def _random_bin_scores(drawn: Draw, rng: Generator) -> list[float]:
    bins, people, duration = drawn.pool.bins, drawn.people, drawn.smoothing.duration
    if drawn.paper and not drawn.pool.crossed:
        # New twins for every slot. Against those, the person is as random as their own twin.
        n = len(people)
        twins = random_bins(
            bins, np.tile(people, n).reshape(n, n)[~np.eye(n, dtype=bool)], duration, rng
        )
        panel = Panel(people, twins.everyone.reshape(n, n - 1), False)
        return _mean_bin_scores(drawn, bins, twins, panel)
    twins = random_bins(bins, people, duration, rng)
    panel = against_rest(twins.everyone)
    scores = _mean_bin_scores(drawn, twins, twins, panel)
    if drawn.paper:  # Its detection measures set the real person against the twins.
        scores[1:] = _mean_bin_scores(drawn, bins, twins, Panel(people, panel.groups, True))[1:]
    return scores


def _mean_bin_scores(drawn: Draw, judged: Presses, judges: Presses, *panels: Panel) -> list[float]:
    bins = math.ceil(drawn.smoothing.duration)
    scores = [bin_scores(judged, judges, panel, bins, not drawn.paper) for panel in panels]
    return defined_means(np.concatenate(scores, axis=1)).tolist()


def _group_measures(drawn: Draw, presses: Presses, second: Presses | None) -> Measures:
    group = Smoothed(presses, drawn.smoothing)
    reason = "the density collapsed between grid points" if group.defined else "no bandwidth"
    measures = {"peakiness": _or(group.peakiness(keep_collapsed=drawn.paper), reason)}
    return measures if second is None else measures | _peak_to_peak(group.peak_to_peak(second))


def _peak_to_peak(distance: float) -> Measures:
    return {"peak_to_peak": _or(distance, "a group has no boundaries")}


def _surprise(bits: np.ndarray) -> Measures:
    return {"surprise_index": _or(sum(bits.tolist()) / len(bits), "no bandwidth")}


def _binned(means: list[float]) -> Measures:
    accuracy, value = detection_scores(*means[1:4])
    return {
        "agreement_index": _or(means[0], "fewer than two people pressed"),
        "detection_accuracy": _or(accuracy, "a rate is 0 or 1"),
        "predictive_value": _or(value, "a rate is 0 or 1"),
    }


def _or(value: float, reason: str) -> float | str:
    return reason if math.isnan(value) else value

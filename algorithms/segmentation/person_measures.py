"""How well one person agrees with a group: agreement index, surprise index and detection."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel
from raterlab.algorithms.segmentation.density import Smoothing, boundaries, check_smoothing
from raterlab.algorithms.segmentation.presses import (
    Group,
    Presses,
    check_duration,
    pack,
    take,
    to_bins,
)

WINDOW = 1.0


class Panel(NamedTuple):
    """Who is judged against whom.

    Slot i holds person ``people[i]``. Its group is row i of `groups`, or the only row if there is
    just one; with `leave_out`, that is without its member i.
    """

    people: np.ndarray
    groups: np.ndarray
    leave_out: bool | np.bool_


class Detection(NamedTuple):
    """Each person's rates of marking the bins that the group marked most."""

    hit_rate: np.ndarray
    false_alarm_rate: np.ndarray
    precision: np.ndarray

    @property
    def accuracy(self) -> float:
        """z(mean hit rate) - z(mean false-alarm rate), or NaN if either is 0 or 1."""
        return detection_scores(*defined_means(np.array(self)))[0]

    @property
    def predictive_value(self) -> float:
        """2 z(mean precision), or NaN if that is 0 or 1."""
        return detection_scores(*defined_means(np.array(self)))[1]


def agreement_index(group: Group, *, duration: float, against: Group | None = None) -> np.ndarray:
    """Each person's correlation with the rest, in one-second bins, scaled to its possible range.

    0 is the least that so many presses could agree, and 1 the most. It is NaN for someone who never
    pressed. With `against`, each person is compared with that whole group instead of the rest.
    """
    return _binned(group, against, duration)[0]


def detection(group: Group, *, duration: float, against: Group | None = None) -> Detection:
    """How well each person detects the bins that the rest, or the group `against`, marked most.

    There are as many such bins as that group's members marked on average. Tied bins share credit.
    """
    return Detection(*_binned(group, against, duration)[1:4])


def surprise_index(
    group: Group, *, duration: float, adjust: float, against: Group | None = None, step: float = 1.0
) -> np.ndarray:
    """How unlikely, in bits, each person's hits on the rest's normative boundaries are by chance.

    A hit is a press within half a second of a boundary. It is NaN if the rest have no bandwidth.
    With `against`, each person is compared with that whole group instead of the rest.
    """
    smoothing = check_smoothing(duration, adjust, step)
    judged, judges, panel = _panel(group, against, duration)
    return surprises(judged, judges, panel, mean_counts(judges, panel), smoothing)


def against_rest(people: np.ndarray) -> Panel:
    return Panel(people, people[None], True)


def detection_scores(hits: float, false_alarms: float, precision: float) -> tuple[float, float]:
    """Detection accuracy and predictive value, from mean rates."""
    return _z(hits) - _z(false_alarms), 2 * _z(precision)


def _z(rate: float, normal: NormalDist = NormalDist()) -> float:  # noqa: B008
    return normal.inv_cdf(rate) if 0 < rate < 1 else math.nan


def _panel(group: Group, against: Group | None, duration: float) -> tuple[Presses, Presses, Panel]:
    judged = pack(group, duration)
    if against is not None:
        judges = pack(against, duration)
        return judged, judges, Panel(judged.everyone, judges.everyone[None], False)
    if len(judged.starts) < 3:
        raise InputError("Comparing each person with the rest needs at least two people; got one.")
    return judged, judged, against_rest(judged.everyone)


def _binned(group: Group, against: Group | None, duration: float) -> np.ndarray:
    judged, judges, panel = _panel(group, against, check_duration(duration))
    return bin_scores(to_bins(judged), to_bins(judges), panel, math.ceil(duration), True)


@kernel
def defined_means(rows: np.ndarray) -> np.ndarray:
    """The mean of each row, without its NaNs."""
    means = np.empty(len(rows))
    for i in range(len(rows)):
        total = count = 0.0
        for value in rows[i]:
            if not math.isnan(value):
                total, count = total + value, count + 1
        means[i] = total / count if count else math.nan
    return means


@kernel
def mean_counts(judges: Presses, panel: Panel) -> np.ndarray:
    """The mean number of presses in each slot's group."""
    starts, (people, groups, leave_out) = judges.starts, panel
    means = np.empty(len(people))
    total = 0
    for slot in range(len(people)):
        if slot < len(groups):
            total = 0
            for member in groups[slot]:
                total += starts[member + 1] - starts[member]
        own = starts[groups[0, slot] + 1] - starts[groups[0, slot]] if leave_out else 0
        means[slot] = (total - own) / (groups.shape[1] - int(leave_out))
    return means


@kernel
def bin_scores(
    judged: Presses, judges: Presses, panel: Panel, bins: int, share_ties: bool | np.bool_
) -> np.ndarray:
    """A column per slot: agreement index, hit rate, false-alarm rate, precision, and chance.

    The last is the mean agreement index of as many random presses against the same group.
    """
    people, groups, leave_out = panel
    scores = np.empty((5, len(people)))
    votes, levels = np.empty(bins, np.uint32), np.empty(groups.shape[1] + 1, np.int64)
    marks = 0
    for slot, person in enumerate(people):
        if slot < len(groups):
            marks = _tally(judges, groups[slot], votes, levels)
        member = groups[0, slot] if leave_out else 0
        absent = judges.values[judges.starts[member] : judges.starts[member + int(leave_out)]]
        for b in absent:
            levels[votes[b]] -= 1
            votes[b] -= 1
            levels[votes[b]] += 1
        own = judged.values[judged.starts[person] : judged.starts[person + 1]]
        count = (marks - len(absent)) // (groups.shape[1] - int(leave_out))
        hits = _hits(own, votes, levels, count, share_ties)
        scores[0, slot], scores[4, slot] = _agreement(own, votes, levels, marks - len(absent))
        scores[1, slot] = hits / count if count else math.nan
        scores[2, slot] = (len(own) - hits) / (bins - count) if count < bins else math.nan
        scores[3, slot] = hits / len(own) if len(own) else math.nan
        for b in absent:
            levels[votes[b]] -= 1
            votes[b] += 1
            levels[votes[b]] += 1
    return scores


@kernel
def _tally(judges: Presses, members: np.ndarray, votes: np.ndarray, levels: np.ndarray) -> int:
    """Count the votes for each bin, and the bins with each number of votes."""
    for b in range(len(votes)):
        votes[b] = 0
    for level in range(len(levels)):
        levels[level] = 0
    marks = 0
    for member in members:
        own = judges.values[judges.starts[member] : judges.starts[member + 1]]
        marks += len(own)
        for i in range(len(own)):
            votes[own[i]] += 1
    for b in range(len(votes)):
        levels[votes[b]] += 1
    return marks


@kernel
def _agreement(
    own: np.ndarray, votes: np.ndarray, levels: np.ndarray, marks: int
) -> tuple[float, float]:
    """The scaled correlation, which reduces to where a sum of votes lies in its possible range."""
    total = least = most = 0
    for b in own:
        total += int(votes[b])
    from_below = from_above = len(own)
    for level in range(len(levels)):
        top = len(levels) - 1 - level
        low, high = min(from_below, levels[level]), min(from_above, levels[top])
        least, most = least + low * level, most + high * top
        from_below, from_above = from_below - low, from_above - high
    span = most - least if most > least else math.nan
    return (total - least) / span, (len(own) * marks / len(votes) - least) / span


@kernel
def _hits(
    own: np.ndarray, votes: np.ndarray, levels: np.ndarray, count: int, share_ties: bool | np.bool_
) -> float:
    """How many of a person's bins are among the `count` with most votes."""
    level, places = len(levels) - 1, count
    while level > 0 and levels[level] <= places:
        places -= levels[level]
        level -= 1
    credit, end = places / max(levels[level], 1), len(votes)
    if not share_ties:
        credit, end = 1.0, 0
        while places > 0:
            places -= int(votes[end] == level)
            end += 1
    clear = tied = 0
    for b in own:
        clear += int(votes[b] > level)
        tied += int((votes[b] == level) & (b < end))
    return clear + credit * tied


@kernel
def surprises(
    judged: Presses, judges: Presses, panel: Panel, counts: np.ndarray, smoothing: Smoothing
) -> np.ndarray:
    """Each slot's surprise index, against at most ``counts[slot]`` boundaries."""
    people, groups, leave_out = panel
    bits = np.empty(len(people))
    members = groups[0, int(leave_out) :].copy()
    marks, defined = bits[:0], False
    for slot, person in enumerate(people):
        if leave_out and slot:
            members[slot - 1] = groups[0, slot - 1]
        # Neighbouring copies of one person have the same rest, so they share its boundaries.
        if slot < len(groups) or (leave_out and groups[0, slot] != groups[0, slot - 1]):
            pooled = take(judges, members if leave_out else groups[slot]).values
            marks, defined = boundaries(pooled, int(counts[slot]), smoothing)
        own = judged.values[judged.starts[person] : judged.starts[person + 1]]
        chance = len(own) * len(marks) * WINDOW / smoothing.duration
        bits[slot] = poisson_bits(near(own, marks, WINDOW / 2), chance) if defined else math.nan
    return bits


@kernel
def near(times: np.ndarray, marks: np.ndarray, reach: float) -> int:
    """How many of the sorted `times` are within `reach` of one of the sorted `marks`."""
    i = j = hits = 0
    while i < len(times) and j < len(marks):
        gap = times[i] - marks[j]
        hits += int(abs(gap) <= reach)
        i, j = i + int(gap <= reach), j + int(gap > reach)
    return hits


@kernel
def poisson_bits(k: int, mean: float) -> float:
    """-log2 P(X >= k), summing whichever tail is the smaller so that nothing underflows."""
    if k == 0:
        return 0.0
    upper = k > mean
    i = k if upper else k - 1
    log_first = i * math.log(mean) - mean - math.lgamma(i + 1.0)
    total = term = 1.0
    while term > 1e-17 * total:
        term *= mean / (i + 1) if upper else i / mean
        i += 1 if upper else -1
        total += term
    log_tail = log_first + math.log(total)
    return -(log_tail if upper else math.log1p(-math.exp(log_tail))) / math.log(2)

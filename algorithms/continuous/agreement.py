"""Agreement between two traces, and within a panel.

Every measure uses the samples that are present, and is NaN where it is undefined.
"""

import math
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import (
    Flags,
    Floats,
    Integers,
    as_pair,
    as_panel,
    positive,
    value_range,
)
from raterlab.algorithms.errors import unknown
from raterlab.algorithms.jit import kernel


def sda(x: ArrayLike, y: ArrayLike, *, tolerance: float = 0.0) -> float:
    """Signed differential agreement: twice the share of steps with the same sign, minus one.

    A step no larger than `tolerance` is level. The result depends on that and on the rate.
    """
    return _sign_agreement(*as_pair(x, y), positive(tolerance, "tolerance", or_zero=True))[0]


def sda_kappa(x: ArrayLike, y: ArrayLike, *, tolerance: float = 0.0) -> float:
    """`sda` corrected for chance: Cohen's kappa of the steps' signs. A constant trace scores 0."""
    return _sign_agreement(*as_pair(x, y), positive(tolerance, "tolerance", or_zero=True))[1]


def step_tolerance(values: ArrayLike) -> float:
    """The pipeline's tolerance for `sda`: 0.005 on a scale from 0 to 1, and so in proportion."""
    # A little over, so that rounding does not decide for steps of exactly this size.
    return 0.005000001 * value_range(np.asarray(values, dtype=np.float64))


def pearson(x: ArrayLike, y: ArrayLike) -> float:
    """Pearson's correlation."""
    _, _, x_variance, y_variance, covariance = _moments(*as_pair(x, y))
    return _ratio(covariance, math.sqrt(x_variance * y_variance))


def ccc(x: ArrayLike, y: ArrayLike) -> float:
    """Lin's concordance correlation, which also falls with differences in level and scale."""
    _, offset, x_variance, y_variance, covariance = _moments(*as_pair(x, y))
    return _ratio(2 * covariance, x_variance + y_variance + offset**2)


def spearman(x: ArrayLike, y: ArrayLike) -> float:
    """Spearman's rank correlation, with average ranks for ties."""
    first, second = _shared(x, y)
    return pearson(_ranks(first, first.argsort()), _ranks(second, second.argsort()))


def kendall_tau(x: ArrayLike, y: ArrayLike) -> float:
    """Kendall's tau-b, in O(n log n) time."""
    first, second = _shared(x, y)
    return _kendall(first, first.argsort(), second, second.argsort())


def mean_sda(traces: ArrayLike, *, tolerance: float = 0.0, corrected: bool = False) -> float:
    """The mean `sda`, or `sda_kappa` if `corrected`, over pairs of annotators who overlap."""
    tolerance = positive(tolerance, "tolerance", or_zero=True)
    pairs = combinations(as_panel(traces), 2)
    return _mean(np.array([_sign_agreement(x, y, tolerance)[int(corrected)] for x, y in pairs]))


def correlation_matrix(traces: ArrayLike) -> Floats:
    """Pearson's correlation for each pair of annotators, over the samples that both have."""
    return _pairwise(as_panel(traces))[1]


def cronbach_alpha(traces: ArrayLike) -> float:
    """Cronbach's alpha with annotators as items, each covariance over the samples both have."""
    covariance, _ = _pairwise(as_panel(traces))
    variances = covariance.diagonal().copy()
    np.fill_diagonal(covariance, np.nan)
    count, shared = np.count_nonzero(~np.isnan(variances)), _mean(covariance)
    return _ratio(count * shared, _mean(variances) + (count - 1) * shared)


def krippendorff_alpha(traces: ArrayLike) -> float:
    """Krippendorff's alpha for interval data. Samples that only one annotator has are ignored."""
    panel = as_panel(traces)
    pairable = np.count_nonzero(~np.isnan(panel), axis=0) > 1
    values, present = _centred(panel if pairable.all() else panel[:, pairable])
    counts, sums, squares = present.sum(axis=0), values.sum(axis=0), (values**2).sum(axis=0)
    total = counts.sum()
    if not total:
        return math.nan
    within = ((counts * squares - sums**2) / (counts - 1)).sum() / total
    return 1 - _ratio(within, (squares.sum() - sums.sum() ** 2 / total) / (total - 1))


def icc(
    traces: ArrayLike,
    *,
    kind: Literal["agreement", "consistency"] = "agreement",
    average: bool = False,
) -> float:
    """The two-way intraclass correlation: ICC(2,1) for "agreement", ICC(3,1) for "consistency".

    With `average` it is the reliability of the panel's mean, ICC(2,k) or ICC(3,k). The variances
    come from equating sums of squares with their expectations, which is the usual analysis of
    variance for a complete panel and loses no sample of one with gaps.
    """
    if kind not in ("agreement", "consistency"):
        raise unknown("kind of ICC", kind, ("agreement", "consistency"))
    values, present = _centred(as_panel(traces))
    per_time, per_person = present.sum(axis=0), present.sum(axis=1)
    times, people, total = np.count_nonzero(per_time), np.count_nonzero(per_person), per_time.sum()
    if min(times, people) < 2 or total < times + people:
        return math.nan
    squares = np.array(
        [
            (values.sum(axis=0) ** 2 / np.maximum(per_time, 1)).sum(),
            (values.sum(axis=1) ** 2 / np.maximum(per_person, 1)).sum(),
            np.vdot(values, values),
        ]
    )
    counts = np.array([[total, times, times], [people, total, people], [total, total, total]])
    expected = counts - [per_time @ per_time / total, per_person @ per_person / total, 1]
    signal, bias, noise = np.linalg.solve(expected, squares - values.sum() ** 2 / total)
    error = noise + bias if kind == "agreement" else noise
    if average:
        error *= np.mean(1 / per_time[per_time > 0])
    return _ratio(signal, signal + error)


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 0 else math.nan


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return _ratio(known.sum(), known.size)


def _shared(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    first, second = as_pair(x, y)
    missing = np.isnan(first) | np.isnan(second)
    return (first[~missing], second[~missing]) if missing.any() else (first, second)


def _centred(panel: Floats) -> tuple[Floats, Flags]:
    """Values less the lowest, with 0 in gaps. Unlike a mean, that makes a constant exactly 0."""
    values = panel - np.fmin.reduce(panel, axis=None, initial=np.inf)
    return np.fmax(values, 0, out=values), ~np.isnan(panel)


@kernel
def _sign_agreement(x: Floats, y: Floats, tolerance: float) -> tuple[float, float]:
    steps = same = x_up = x_down = y_up = y_down = 0
    for k in range(x.size - 1):
        dx, dy = x[k + 1] - x[k], y[k + 1] - y[k]
        known = not math.isnan(dx + dy)
        a, b = known & (dx > tolerance), known & (dx < -tolerance)
        c, d = known & (dy > tolerance), known & (dy < -tolerance)
        steps += known
        same += known & (a == c) & (b == d)
        x_up, x_down, y_up, y_down = x_up + a, x_down + b, y_up + c, y_down + d
    if steps == 0:
        return math.nan, math.nan
    level = (steps - x_up - x_down) * (steps - y_up - y_down)
    chance = x_up * y_up + x_down * y_down + level
    kappa = (same * steps - chance) / (steps * steps - chance) if chance < steps * steps else 0.0
    return 2 * same / steps - 1, kappa


@kernel(fastmath={"reassoc"})
def _moments(x: Floats, y: Floats) -> tuple[float, float, float, float, float]:
    """Of the shared samples: the count, the difference of means, both variances, the covariance."""
    first = 0
    while first < x.size and math.isnan(x[first] + y[first]):
        first += 1
    if first == x.size:
        return 0.0, math.nan, math.nan, math.nan, math.nan
    # Measuring from a sample avoids cancellation, and gives a constant no variance at all.
    x0, y0 = x[first], y[first]
    n = sx = sy = sxx = syy = sxy = 0.0
    for k in range(x.size):
        known = not math.isnan(x[k] + y[k])
        a, b = (x[k] if known else x0) - x0, (y[k] if known else y0) - y0
        n += 1.0 if known else 0.0
        sx, sy, sxx, syy, sxy = sx + a, sy + b, sxx + a * a, syy + b * b, sxy + a * b
    sx, sy = sx / n, sy / n
    return n, x0 - y0 + sx - sy, sxx / n - sx * sx, syy / n - sy * sy, sxy / n - sx * sy


@kernel
def _pairwise(panel: Floats) -> tuple[Floats, Floats]:
    """The unbiased covariance and the correlation of each pair of traces."""
    count = panel.shape[0]
    covariance, correlation = np.empty((count, count)), np.empty((count, count))
    for i in range(count):
        for j in range(i + 1):
            n, _, x_variance, y_variance, shared = _moments(panel[i], panel[j])
            scale = math.sqrt(x_variance * y_variance)
            covariance[i, j] = covariance[j, i] = shared * n / (n - 1) if n > 1 else math.nan
            correlation[i, j] = correlation[j, i] = shared / scale if scale > 0 else math.nan
    return covariance, correlation


@kernel(inline="always")
def _tie_end(values: Floats, order: Integers, start: int) -> int:
    end = start + 1
    while end < order.size and values[order[end]] == values[order[start]]:
        end += 1
    return end


@kernel
def _ranks(values: Floats, order: Integers) -> Floats:
    ranks = np.empty(values.size)
    start = 0
    while start < values.size:
        end = _tie_end(values, order, start)
        for k in range(start, end):
            ranks[order[k]] = (start + end + 1) / 2
        start = end
    return ranks


@kernel
def _kendall(x: Floats, x_order: Integers, y: Floats, y_order: Integers) -> float:
    """Go up through x, counting the earlier samples below and above each y in a Fenwick tree."""
    n = x.size
    level = np.empty(n, np.int64)
    start, levels, y_pairs = 0, 0, 0
    while start < n:
        end = _tie_end(y, y_order, start)
        levels += 1
        for k in range(start, end):
            level[y_order[k]] = levels
        y_pairs += start * (end - start)
        start = end
    tree, equal = np.zeros(levels + 1, np.int64), np.zeros(levels + 1, np.int64)
    start, x_pairs, balance = 0, 0, 0
    while start < n:
        end = _tie_end(x, x_order, start)
        for k in range(start, end):
            node = level[x_order[k]]
            balance += equal[node] - start
            node -= 1
            while node > 0:
                balance += 2 * tree[node]
                node &= node - 1
        for k in range(start, end):
            node = level[x_order[k]]
            equal[node] += 1
            while node <= levels:
                tree[node] += 1
                node += node & -node
        x_pairs += start * (end - start)
        start = end
    return balance / math.sqrt(float(x_pairs) * y_pairs) if x_pairs and y_pairs else math.nan

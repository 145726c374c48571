"""Finding the traces that are constant, random or inverted, and no others."""

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.agreement import correlation_matrix, pearson
from raterlab.algorithms.continuous.baselines import plain_mean
from raterlab.algorithms.continuous.traces import Floats, as_panel, bin_means, positive, value_range

# Agreement is read at about this rate, from the values and from their changes over CHANGE steps.
RATE = 2.0
CHANGE = 4
MOST_SHIFT = 8
LEAST_STEPS = 20
# A trace is suspect when it follows the panel less than this share as well as the better half do.
SUSPECT = 0.45
# Under this loading the better half hardly agree, so they are no standard for the rest.
LEAST_STANDARD = 0.45


def screen_traces(traces: ArrayLike, *, rate: float) -> dict[int, str]:
    """The rows to leave out, each with its reason: empty, constant, random or inverted.

    Each is judged against the better half of the panel, so a panel of equals loses nobody however
    noisy it is, and being late is no fault. With fewer than three moving traces, or as many
    inverted as upright, nobody can be outvoted. If no trace moves, the constant ones are kept.
    """
    panel = as_panel(traces)
    empty = np.isnan(panel).all(axis=1)
    moving = np.array([value_range(trace) > 0 for trace in panel])
    reasons = dict.fromkeys(np.flatnonzero(empty).tolist(), "empty")
    if moving.any():
        reasons |= dict.fromkeys(np.flatnonzero(~moving & ~empty).tolist(), "constant")
    rows = np.flatnonzero(moving)
    coarse = bin_means(panel, max(round(positive(rate, "rate") / RATE), 1))[rows]
    if rows.size >= 3 and coarse.shape[1] >= LEAST_STEPS:
        reasons |= {int(rows[row]): reason for row, reason in _outvoted(coarse).items()}
    return dict(sorted(reasons.items()))


def _outvoted(panel: Floats) -> dict[int, str]:
    loadings = _loadings(panel)
    standard = np.median(np.sort(np.abs(loadings))[len(panel) // 2 :])
    strong = np.abs(loadings) >= SUSPECT * standard
    majority = np.sign(np.sign(loadings[strong]).sum())
    if standard < LEAST_STANDARD or not majority:
        return {}
    trusted = strong & (majority * loadings > 0)
    if trusted.all():
        return {}
    centred = panel[trusted] - np.nanmean(panel[trusted], axis=1, keepdims=True)
    mean, reasons = plain_mean(centred), {}
    for row in np.flatnonzero(~trusted):
        if np.count_nonzero(~np.isnan(panel[row] + mean)) < LEAST_STEPS:
            continue
        fits = [_fit(panel[row], mean, shift) for shift in range(-MOST_SHIFT, MOST_SHIFT + 1)]
        if -min(fits) > max(*fits, SUSPECT * standard):
            reasons[int(row)] = "inverted"
        elif max(fits) < SUSPECT * standard:
            reasons[int(row)] = "random"
    return reasons


def _loadings(panel: Floats) -> Floats:
    """Each trace's correlation with the one factor that best explains their agreement."""
    agreement = np.nan_to_num(correlation_matrix(panel) + correlation_matrix(_changes(panel))) / 2
    np.fill_diagonal(agreement, 0)
    np.fill_diagonal(agreement, np.abs(agreement).max(axis=1))
    values, vectors = np.linalg.eigh(agreement)
    return vectors[:, -1] * np.sqrt(max(values[-1], 0))


def _fit(trace: Floats, mean: Floats, shift: int) -> float:
    moved = trace.take(np.arange(shift, shift + trace.size), mode="clip")
    both = pearson(moved, mean) + pearson(_changes(moved), _changes(mean))
    return 0.0 if np.isnan(both) else both / 2


def _changes(values: Floats) -> Floats:
    """Two unrelated traces often drift alike by chance, but seldom turn at the same moments."""
    return values[..., CHANGE:] - values[..., :-CHANGE]

"""Bending the baseline of each clip so that its regions take their embedded values."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import Floats, Integers, as_trace
from raterlab.algorithms.errors import InputError


def region_means(signal: ArrayLike, regions: ArrayLike) -> Floats:
    """The mean of the signal from each region's first sample to its last, skipping gaps."""
    values = as_trace(signal, "signal")
    edges = (_as_regions(regions, values.size) + np.array([0, 1])).ravel()
    present = np.append(~np.isnan(values), False)
    sums = np.add.reduceat(np.where(present, np.append(values, 0), 0), edges)[::2]
    counts = np.add.reduceat(present, edges, dtype=np.int64)[::2]
    return np.divide(sums, counts, out=np.full(sums.size, np.nan), where=counts > 0)


def deform(
    baselines: Sequence[ArrayLike],
    regions: Sequence[ArrayLike],
    values: ArrayLike,
    *,
    keep_shape: bool = True,
) -> list[Floats]:
    """Give each region its value, on one scale for all clips. Gaps stay gaps.

    Parameters
    ----------
    baselines, regions
        For each clip, its signal and its rows of first and last samples, in order of time.
    values
        One per region, numbered on through the clips. Their scale is arbitrary, so they are
        given the mean and spread of the baselines over the regions. A region whose value is NaN
        is passed over, and a clip with no other keeps its baseline.
    keep_shape
        Add to the baseline a correction that is constant in regions and linear between them.
        If false, as in the paper, the signal itself is constant and linear.
    """
    if len(baselines) != len(regions) or not len(baselines):
        raise InputError("Give a baseline and an array of regions for each of one or more clips.")
    signals = [as_trace(baseline, "baseline") for baseline in baselines]
    spans = [_as_regions(own, signal.size) for own, signal in zip(regions, signals, strict=True)]
    means = np.concatenate(list(map(region_means, signals, spans)))
    targets = as_trace(values, "values")
    if targets.size != means.size:
        raise InputError(f"There are {means.size} regions but {targets.size} values.")
    targets = _rescaled(targets, means) - (means if keep_shape else 0)
    by_clip = np.split(targets, np.cumsum([len(own) for own in spans])[:-1])
    return [_bend(*clip, keep_shape) for clip in zip(signals, spans, by_clip, strict=True)]


def _as_regions(regions: ArrayLike, samples: int) -> Integers:
    spans = np.asarray(regions)
    if not spans.size:
        return np.empty((0, 2), np.int64)
    if spans.ndim != 2 or spans.shape[1] != 2 or spans.dtype.kind not in "iu":
        raise InputError("regions must be rows of two sample numbers: the first and the last.")
    if spans.min() < 0 or spans.max() >= samples or (spans[:, 0] > spans[:, 1]).any():
        raise InputError(f"Each region must run forwards, within samples 0 to {samples - 1}.")
    return spans.astype(np.int64)


def _rescaled(values: Floats, means: Floats) -> Floats:
    known = ~np.isnan(values + means)
    if not known.any() or not np.ptp(values[known]):
        return np.full(values.size, np.nan)
    scores = (values - values[known].mean()) / values[known].std()
    # Where the baseline is level throughout, the answers still order the regions.
    spread = means[known].std() if np.ptp(means[known]) > 1e-12 * abs(means[known][0]) else 1.0
    return np.where(known, means[known].mean() + spread * scores, np.nan)


def _bend(signal: Floats, regions: Integers, targets: Floats, keep_shape: bool) -> Floats:
    if (regions[1:, 0] <= regions[:-1, 1]).any():
        raise InputError("A clip's regions must be in order of time, and must not overlap.")
    known = ~np.isnan(targets)
    if not known.any():
        return signal.copy()
    line = np.interp(np.arange(signal.size), regions[known].ravel(), targets[known].repeat(2))
    return signal + line if keep_shape else np.where(np.isnan(signal), np.nan, line)

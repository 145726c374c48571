"""Choosing the annotators who agree, and putting them on one timing."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.agreement import sda, sda_kappa, step_tolerance
from raterlab.algorithms.continuous.baselines import plain_mean
from raterlab.algorithms.continuous.traces import Flags, Floats, as_panel, bin_means, positive
from raterlab.algorithms.continuous.warping import warp_onto, warp_together
from raterlab.algorithms.errors import InputError

BAND_SECONDS = 5.0
# Trends are read at about this rate: over shorter steps a hand is mostly at rest.
TREND_RATE = 1.0


@dataclass(frozen=True)
class Selection:
    """Who is kept, and the agreement of each pair of annotators once warped together."""

    inliers: Flags
    agreement: Floats

    @property
    def reference(self) -> int:
        """The inlier who agrees best with the other inliers."""
        rows = np.flatnonzero(self.inliers)
        return int(rows[self.agreement[np.ix_(rows, rows)].sum(axis=1).argmax()])


def trend_width(rate: float) -> int:
    """How many samples make one step of a trend."""
    return max(round(positive(rate, "rate") / TREND_RATE), 1)


def warped_agreement(
    traces: ArrayLike, *, rate: float, band: float = BAND_SECONDS, corrected: bool = True
) -> Floats:
    """`sda_kappa` at about 1 Hz for each pair of traces, warped within `band` seconds.

    Pairs who do not overlap get 0. Plain `sda`, with `corrected` false, favours annotators who
    never move.
    """
    width = trend_width(rate)
    panel = bin_means(traces, width)
    samples = round(positive(band, "band", or_zero=True) * rate / width)
    measure, tolerance = sda_kappa if corrected else sda, step_tolerance(panel)
    agreement = np.eye(len(panel))
    for i, j in combinations(np.flatnonzero(~np.isnan(panel).all(axis=1)), 2):
        x, y = warp_together(panel[i], panel[j], band=samples)
        agreement[i, j] = agreement[j, i] = measure(x, y, tolerance=tolerance)
    return np.nan_to_num(agreement)


def spectral_inliers(agreement: ArrayLike) -> Flags:
    """Split annotators in two by normalised spectral clustering, and keep the closer group.

    `agreement` is symmetric, from -1 to 1. The split is the least normalised cut along the second
    eigenvector, so it needs no seed. A group of one never wins; two annotators are both kept.
    """
    affinity = (as_panel(agreement) + 1) / 2
    count = len(affinity)
    if affinity.shape != (count, count) or not (affinity >= 0).all():
        raise InputError("agreement must be a square matrix of numbers from -1 to 1.")
    if count < 3:
        return np.ones(count, bool)
    np.fill_diagonal(affinity, 0)
    degree = np.maximum(affinity.sum(axis=1), 1e-12)
    root = np.sqrt(degree)
    # With the leading eigenvector pushed to the bottom, the second is the top one even in a tie.
    normalised = affinity / np.outer(root, root) - 3 * np.outer(root, root) / degree.sum()
    position = np.linalg.eigh(normalised)[1][:, -1] / root
    position *= np.sign(position[np.abs(position).argmax()])
    sides = np.arange(1, count)[:, None] > position.argsort(kind="stable").argsort()
    cuts = ((sides @ affinity) * ~sides).sum(axis=1)
    side = sides[(cuts / (sides @ degree) + cuts / (~sides @ degree)).argmin()]

    def closeness(group: Flags) -> float:
        size = np.count_nonzero(group)
        return float(group @ affinity @ group) / (size * (size - 1)) if size > 1 else -1.0

    return max(side, ~side, key=closeness)


def select_inliers(
    traces: ArrayLike, *, rate: float, band: float = BAND_SECONDS, keep_all: bool = False
) -> Selection:
    """The `spectral_inliers` by `warped_agreement`. An empty trace is never one.

    The split leaves someone out even when all are good; `keep_all` skips it.
    """
    panel = as_panel(traces)
    inliers = np.count_nonzero(~np.isnan(panel), axis=1) > 0
    if not inliers.any():
        raise InputError("traces has no values: every sample is NaN.")
    agreement = warped_agreement(panel, rate=rate, band=band)
    if not keep_all:
        inliers[inliers.copy()] = spectral_inliers(agreement[np.ix_(inliers, inliers)])
    return Selection(inliers, agreement)


def align_inliers(
    traces: ArrayLike, selection: Selection, *, rate: float, band: float = BAND_SECONDS
) -> Floats:
    """The inliers' traces, warped onto the reference's timing. The reference's own lag remains."""
    panel = as_panel(traces)
    if len(panel) != selection.inliers.size:
        raise InputError(f"The selection is of {selection.inliers.size} traces, not {len(panel)}.")
    samples = round(positive(band, "band", or_zero=True) * positive(rate, "rate"))
    reference = panel[selection.reference]
    return np.array([warp_onto(row, reference, band=samples) for row in panel[selection.inliers]])


def aligned_mean(
    traces: ArrayLike, *, rate: float, band: float = BAND_SECONDS, keep_all: bool = False
) -> Floats:
    """The paper's baseline: the mean after `select_inliers` and `align_inliers`."""
    selection = select_inliers(traces, rate=rate, band=band, keep_all=keep_all)
    return plain_mean(align_inliers(traces, selection, rate=rate, band=band))

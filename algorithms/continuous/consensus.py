"""What a panel's traces say together, and how much they disagree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.baselines import ewe_weights, shift_aligned
from raterlab.algorithms.continuous.screening import screen_traces
from raterlab.algorithms.continuous.traces import Floats, as_panel
from raterlab.algorithms.errors import InputError

OFFSET_ROUNDS = 6


@dataclass(frozen=True)
class Consensus:
    """One clip's screened, aligned and weighted mean, which is NaN where nobody has a value.

    At each sample, `voices` is the effective number of annotators and `variance` the variance
    between them (NaN for one alone). `lags`, in seconds after the median annotator, and `weights`
    have a value for each row of the panel. `left_out` gives the reason for each row not used,
    and `limits` the lowest and highest rating in the others.
    """

    mean: Floats
    rate: float
    voices: Floats
    variance: Floats
    lags: Floats
    weights: Floats
    left_out: dict[int, str]
    limits: tuple[float, float]

    @property
    def scatter(self) -> float:
        """The SD between annotators over the whole clip, or NaN if no two overlap."""
        known = self.variance[~np.isnan(self.variance)]
        return float(np.sqrt(known.mean())) if known.size else np.nan


def find_consensus(traces: ArrayLike, *, rate: float, screen: bool = True) -> Consensus:
    """Screen a panel, shift its traces into line, and average them.

    Personal offsets are taken out first, so that the mean does not jump where someone has a gap.
    """
    panel = as_panel(traces)
    if screen:
        left_out = screen_traces(panel, rate=rate)
    else:
        left_out = dict.fromkeys(np.flatnonzero(np.isnan(panel).all(axis=1)).tolist(), "empty")
    kept = [row for row in range(len(panel)) if row not in left_out]
    if not kept:
        raise InputError("traces has no values: every sample is NaN.")
    shifted = shift_aligned(_levelled(panel[kept]), rate=rate)
    lags, weights = np.full(len(panel), np.nan), np.zeros(len(panel))
    # The floor lets a poor annotator speak where nobody else does.
    shares = np.maximum(ewe_weights(shifted.traces), 0.01 / len(kept))
    lags[kept], weights[kept] = shifted.lags, shares / shares.sum()
    mean, voices, variance = _pool(shifted.traces, weights[kept])
    limits = float(np.nanmin(panel[kept])), float(np.nanmax(panel[kept]))
    return Consensus(mean, float(rate), voices, variance, lags, weights, left_out, limits)


def _levelled(traces: Floats) -> Floats:
    """The traces less each person's offset from the rest, fitted over the times they share."""
    mask = (~np.isnan(traces)).astype(np.float64)
    values = np.where(mask, traces, 0)
    sums, counts = values.sum(axis=0), np.maximum(mask.sum(axis=0), 1)
    levels, lengths, offsets = values.sum(axis=1), mask.sum(axis=1), np.zeros(len(traces))
    for _ in range(OFFSET_ROUNDS):
        offsets = (levels - mask @ ((sums - offsets @ mask) / counts)) / lengths
    return traces - (offsets - offsets.mean())[:, None]


def _pool(traces: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    mask = (~np.isnan(traces)).astype(np.float64)
    values, total = np.where(mask, traces, 0), weights @ mask
    total[total == 0] = np.nan
    mean, voices = weights @ values / total, total**2 / np.maximum(weights**2 @ mask, 1e-300)
    squares = weights @ (mask * (values - mean) ** 2) / total
    variance = squares * voices / np.where(voices > 1.1, voices - 1, np.nan)
    return mean, np.nan_to_num(voices), variance

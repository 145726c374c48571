"""Fusion from the traces alone: means, weighted means and constant shifts in time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.agreement import correlation_matrix
from raterlab.algorithms.continuous.traces import (
    Floats,
    Integers,
    as_panel,
    bridge_gaps,
    positive,
    value_range,
)
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel

SHIFT_ROUNDS = 3


@dataclass(frozen=True)
class Shifted:
    """Traces moved earlier by their `lags`, in seconds, with the end values held."""

    traces: Floats
    lags: Floats


def plain_mean(traces: ArrayLike) -> Floats:
    """The mean of the annotators present at each sample; NaN where there are none."""
    panel = as_panel(traces)
    return _weighted_mean(panel, np.ones(len(panel)))


def ewe_weights(traces: ArrayLike) -> Floats:
    """Each annotator's mean correlation with the others, or 0 if negative, scaled to sum to 1."""
    correlations = correlation_matrix(traces)
    np.fill_diagonal(correlations, np.nan)
    known = np.count_nonzero(~np.isnan(correlations), axis=1)
    weights = np.maximum(np.nansum(correlations, axis=1) / np.maximum(known, 1), 0)
    return weights / weights.sum() if weights.any() else np.full(weights.size, 1 / weights.size)


def ewe(traces: ArrayLike) -> Floats:
    """The evaluator-weighted estimator: the mean with `ewe_weights`, over those present."""
    panel = as_panel(traces)
    return _weighted_mean(panel, ewe_weights(panel))


def shift_aligned(traces: ArrayLike, *, rate: float, max_lag: float = 5.0) -> Shifted:
    """Shift each trace, by up to `max_lag` seconds, to correlate best with the others' mean.

    The median lag is held at zero: the delay that annotators share cannot be seen in their traces.
    A trace that is constant, or correlates at no lag, stays where it is.
    """
    panel = as_panel(traces)
    reach = _reach(panel, rate, max_lag)
    lags = np.zeros(len(panel), np.int64)
    moving = [row for row, trace in enumerate(panel) if value_range(trace) > 0]
    shifted = panel.copy()
    for _ in range(SHIFT_ROUNDS if len(moving) > 1 else 0):
        before = lags.copy()
        present = ~np.isnan(shifted[moving])
        sums, counts = np.where(present, shifted[moving], 0).sum(axis=0), present.sum(axis=0)
        matched = []
        # One at a time, or two annotators would only swap places.
        for row in moving:
            _tally(sums, counts, shifted[row], -1)
            others = np.divide(sums, counts, out=np.full(sums.size, np.nan), where=counts > 0)
            covariance, variance = _lagged_moments(panel[row], others[None], -reach, reach)
            fit = covariance[:, 0] / np.sqrt(variance[:, 0, 0])
            lags[row] = 0
            if fit.max() > 1e-6:
                lags[row] = fit.argmax() - reach
                matched.append(row)
            shifted[row] = _shift(panel[row], lags[row])
            _tally(sums, counts, shifted[row], 1)
        if matched:
            lags[matched] -= int(np.median(lags[matched]))
        shifted = _shift_all(panel, lags)
        if (lags == before).all():
            break
    return Shifted(shifted, lags / rate)


def shifted_mean(traces: ArrayLike, *, rate: float, max_lag: float = 5.0) -> Floats:
    """The mean after `shift_aligned`."""
    return plain_mean(shift_aligned(traces, rate=rate, max_lag=max_lag).traces)


def mutual_information_shift(
    traces: ArrayLike, features: ArrayLike, *, rate: float, max_lag: float = 10.0
) -> Shifted:
    """Move each trace earlier by the lag at which it shares most information with the stimulus.

    `features` is one signal on the traces' grid, or a row for each of several. The information
    is Gaussian, ``-log(1 - R**2) / 2``. The mean of the result is known as EvalDep. When the
    feature is the truth itself, as in the green-intensity study, this is an oracle.
    """
    panel, stimulus = as_panel(traces), as_panel(np.atleast_2d(features))
    if stimulus.shape[1] != panel.shape[1]:
        raise InputError(
            f"features has {stimulus.shape[1]} samples and traces has {panel.shape[1]}. "
            "Give a row per feature, on the traces' grid."
        )
    reach = _reach(panel, rate, max_lag)
    lags = np.zeros(len(panel), np.int64)
    for row, trace in enumerate(panel):
        if value_range(trace) > 0:
            covariance, variance = _lagged_moments(trace, stimulus, 0, reach)
            slopes = np.linalg.solve(variance, covariance[..., None])[..., 0]
            lags[row] = (slopes * covariance).sum(axis=1).argmax()
    return Shifted(_shift_all(panel, lags), lags / rate)


def _reach(panel: Floats, rate: float, max_lag: float) -> int:
    """The largest lag in samples. Past a quarter of the recording, a match would be luck."""
    samples = positive(max_lag, "max_lag", or_zero=True) * positive(rate, "rate")
    return min(round(samples), panel.shape[1] // 4)


def _shift(trace: Floats, lag: int) -> Floats:
    return trace.take(np.arange(lag, lag + trace.size), mode="clip")


def _shift_all(panel: Floats, lags: Integers) -> Floats:
    return np.array([_shift(trace, lag) for trace, lag in zip(panel, lags, strict=True)])


def _tally(sums: Floats, counts: Integers, trace: Floats, sign: int) -> None:
    present = ~np.isnan(trace)
    sums += sign * np.where(present, trace, 0)
    counts += sign * present


def _lagged_moments(trace: Floats, signals: Floats, least: int, most: int) -> tuple[Floats, Floats]:
    """For each delay of the signals: their covariances with the trace, and among themselves.

    Both are over the samples that the trace has, in standard units.
    """
    present = ~np.isnan(trace)
    count = np.count_nonzero(present)
    delayed = np.arange(-most, trace.size - least)
    padded = np.array([_standard(bridge_gaps(row)).take(delayed, mode="clip") for row in signals])
    products = padded[:, None] * padded[None]
    lags = most - least + 1
    if count == trace.size:
        means, squares = _window_sums(padded, lags), _window_sums(products, lags)
    else:
        means, squares = _slide(present, padded, lags), _slide(present, products, lags)
    means, squares = means.T[::-1] / count, squares.T[::-1] / count
    # The ridge keeps constant and repeated signals from dividing by zero.
    variance = squares - means[:, :, None] * means[:, None] + 1e-9 * np.eye(len(signals))
    return _slide(_standard(trace), padded, lags).T[::-1] / count, variance


def _standard(trace: Floats) -> Floats:
    """Standard scores, with 0 in gaps and for a constant."""
    present = ~np.isnan(trace)
    if not value_range(trace):
        return np.zeros(trace.size)
    centred = np.where(present, trace - trace[present].mean(), 0)
    return centred / math.sqrt(centred @ centred / np.count_nonzero(present))


def _slide(window: ArrayLike, signals: Floats, places: int) -> Floats:
    """The window's dot product with each signal, at each of the first few offsets."""
    unit = 1 << max(signals.shape[-1].bit_length() - 3, 0)
    size = -(-signals.shape[-1] // unit) * unit  # Mostly factors of two, for a quick transform.
    spectrum = np.fft.rfft(signals, size) * np.fft.rfft(np.asarray(window), size).conj()
    return np.fft.irfft(spectrum, size)[..., :places]


def _window_sums(signals: Floats, places: int) -> Floats:
    """`_slide` for a window of ones."""
    width = signals.shape[-1] - places + 1
    first = signals[..., :width].sum(axis=-1, keepdims=True)
    changes = signals[..., width:] - signals[..., : places - 1]
    return np.concatenate([first, changes], axis=-1).cumsum(axis=-1)


@kernel
def _weighted_mean(traces: Floats, weights: Floats) -> Floats:
    samples = traces.shape[1]
    sums, totals = np.zeros(samples), np.zeros(samples)
    for row in range(traces.shape[0]):
        trace, weight = traces[row], weights[row]
        for k in range(samples):
            known = not math.isnan(trace[k])
            sums[k] += weight * trace[k] if known else 0.0
            totals[k] += weight if known else 0.0
    for k in range(samples):
        sums[k] = sums[k] / totals[k] if totals[k] > 0 else math.nan
    return sums

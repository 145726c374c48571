"""The arrays that every stage takes.

A trace is one annotator's values on a uniform grid, with NaN for gaps. A panel is a stack of
them, ``traces[annotator, sample]``.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from raterlab.algorithms.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def as_trace(values: ArrayLike, name: str = "trace") -> Floats:
    """One trace, in the form that kernels take."""
    return _as_floats(values, name, 1, "one value per sample")


def as_panel(traces: ArrayLike) -> Floats:
    """A panel of at least one annotator and one sample, in the form that kernels take."""
    panel = _as_floats(traces, "traces", 2, "a row per annotator and a column per sample")
    if not panel.size:
        raise InputError(f"traces is empty: its shape is {panel.shape}.")
    return panel


def as_pair(
    x: ArrayLike, y: ArrayLike, names: tuple[str, str] = ("x", "y")
) -> tuple[Floats, Floats]:
    """Two traces of one length."""
    first, second = as_trace(x, names[0]), as_trace(y, names[1])
    if first.size != second.size:
        raise InputError(
            f"{names[0]} has {first.size} values and {names[1]} has {second.size}. "
            "They need the same length."
        )
    return first, second


def positive(value: float, name: str, *, or_zero: bool = False) -> float:
    """A setting that must be a finite number above zero."""
    if not (0 < value < math.inf or (or_zero and value == 0)):
        least = "zero or more" if or_zero else "above zero"
        raise InputError(f"{name} must be a finite number, {least}, not {value}.")
    return float(value)


def value_range(values: Floats) -> float:
    """The largest value minus the smallest, or 0 if there are none."""
    spread = np.fmax.reduce(values, None, initial=-np.inf) - np.fmin.reduce(
        values, None, initial=np.inf
    )
    return max(float(spread), 0.0)


def bridge_gaps(trace: ArrayLike) -> Floats:
    """Cross each gap by a straight line and hold the end values. An empty trace stays empty."""
    values = as_trace(trace)
    missing = np.isnan(values)
    if not missing.any() or missing.all():
        return values
    bridged, known = values.copy(), np.flatnonzero(~missing)
    bridged[missing] = np.interp(np.flatnonzero(missing), known, values[known])
    return bridged


def bin_means(traces: ArrayLike, width: int) -> Floats:
    """Lower a panel's rate by averaging each `width` samples, skipping gaps."""
    panel = as_panel(traces)
    if positive(width, "width") == 1:
        return panel
    return run_means(panel, np.arange(0, panel.shape[1], width))


def run_means(values: Floats, starts: Integers) -> Floats:
    """Along the last axis, the mean from each start up to the next, skipping gaps."""
    # Summing offsets from each run's lowest value keeps a held value exactly level.
    lowest = np.fmin.reduceat(values, starts, axis=-1)
    offsets = values - np.repeat(lowest, np.diff(starts, append=values.shape[-1]), axis=-1)
    counts = np.add.reduceat(~np.isnan(values), starts, axis=-1, dtype=np.int64)
    return lowest + np.add.reduceat(np.fmax(offsets, 0), starts, axis=-1) / np.maximum(counts, 1)


def _as_floats(values: ArrayLike, name: str, dimensions: int, layout: str) -> Floats:
    try:
        array = np.ascontiguousarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, with {layout}: {error}") from None
    if array.ndim != dimensions:
        raise InputError(f"{name} must have {layout}, not shape {array.shape}.")
    if np.count_nonzero(np.isinf(array)):
        raise InputError(f"{name} holds an infinite value. Use NaN for a missing one.")
    # A read-only array, as pandas gives, would compile each kernel a second time.
    return array if array.flags.writeable else array.copy()

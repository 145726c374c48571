"""One recording taken through every stage, as tables for the report to draw."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.selection import trend_width
from raterlab.algorithms.continuous.traces import Floats
from raterlab.algorithms.intervals import Z95
from raterlab.experiments.continuous import methods
from raterlab.experiments.continuous.simulation import Recording

MOST_SECONDS = 300
MOST_TRACES = 12
MOST_COMPARISONS = 1000


def example_tables(data: Recording, rng: Generator) -> dict[str, pd.DataFrame]:
    """`example_signals` has ``stage, series, time, value``; `example_regions` ``start, end``."""
    samples = round(MOST_SECONDS * data.rate)
    budget = {"comparisons": min(data.asking.comparisons, MOST_COMPARISONS)}
    traces, truth = data.traces[:MOST_TRACES, :samples], data.truth[:samples]
    if np.isnan(traces).all() or np.isnan(truth).all():
        return {}
    data = Recording(traces, data.rate, data.asking.model_copy(update=budget), truth)
    clip = continuous.find_regions(data.traces, rate=data.rate)
    stride = max(round(data.rate / 2), 1)
    time = np.arange(0, truth.size, stride) / data.rate
    signals = [
        pd.DataFrame({"stage": stage, "series": series, "time": time, "value": value[::stride]})
        for stage, series, value in _stages(data, clip, rng)
    ]
    return {
        "example_signals": pd.concat(signals, ignore_index=True),
        "example_regions": pd.DataFrame(clip.regions / data.rate, columns=["start", "end"]),
    }


def _stages(
    data: Recording, clip: continuous.Segmented, rng: Generator
) -> Iterator[tuple[str, str, Floats]]:
    yield "truth", "truth", data.truth
    for row, trace in enumerate(data.traces):
        yield "inliers" if clip.inliers[row] else "outliers", str(row + 1), trace
    selection = continuous.select_inliers(data.traces, rate=data.rate)
    samples, width = np.arange(data.truth.size), trend_width(data.rate)
    for row, trace in enumerate(continuous.align_inliers(data.traces, selection, rate=data.rate)):
        yield "aligned", str(row + 1), trace
        known = samples[::width][~np.isnan(trace[::width])]
        if known.size:
            fit = continuous.search_trapezoid(known, trace[known])
            yield "trapezoids", str(row + 1), np.interp(samples, fit.knot_times, fit.knot_values)
    yield "aligned_mean", "aligned_mean", clip.baseline
    yield "ordinal", "ordinal", methods.ordinal(data, rng).value
    fused = methods.correction(data, rng)
    assert fused.se is not None
    yield "correction", "correction", fused.value
    yield "band", "low", fused.value - Z95 * fused.se
    yield "band", "high", fused.value + Z95 * fused.se

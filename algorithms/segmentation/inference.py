"""From resampled values to the paper's statistics: t_est, minimum size, and linear contrasts."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from raterlab.algorithms.intervals import Z95

# Drawing a share f of a pool without replacement leaves about 1 - k f of the variance of fresh
# samples. k is 1 for a plain mean, and less the more a measure hangs on who is drawn together.
# These were fitted on simulated pools; benchmarks/evidence/segmentation_schemes.py tests them.
SHRINKAGE = {
    "agreement_index": 0.95,
    "peakiness": 0.9,
    "surprise_index": 0.75,
    "detection_accuracy": 0.75,
    "predictive_value": 0.8,
    "peak_to_peak": 0.65,
}


class Contrast(NamedTuple):
    estimate: float
    se: float
    z: float
    p: float


def restore_spread(values: np.ndarray, measure: str, share: float) -> np.ndarray:
    """Widen values from subsets of a pool to the spread that fresh samples would have."""
    mean = values.mean()
    return mean + (values - mean) / math.sqrt(1 - SHRINKAGE.get(measure, 1.0) * share)


def standardised_difference(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """t_est, the difference of the means over the pooled SD, and its Monte Carlo standard error."""
    if min(len(first), len(second)) < 2:
        return math.nan, math.nan
    a, b = first - first.mean(), second - second.mean()
    freedom = len(a) + len(b) - 2
    sd = math.sqrt((a @ a + b @ b) / freedom)
    if not sd > 0:
        return math.nan, math.nan
    t = (first.mean() - second.mean()) / sd
    # Each value's influence on t, through the means and through the SD.
    influences = (x / (sd * len(x)) - t * x * x / (2 * sd * sd * freedom) for x in (a, -b))
    return t, math.sqrt(sum(len(x) * x.var() for x in influences))


def critical_value(n: np.ndarray) -> np.ndarray:
    """The one-sided 5% point of Student's t for two groups of n."""
    return stdtrit(2 * n - 2, 0.95)


def minimum_size(sizes: np.ndarray, t: np.ndarray, se: np.ndarray) -> tuple[float, float, float]:
    """The first of the rising `sizes` at which t_est is significant, and its 95% limits.

    The limits show what the number of replicates leaves open. Infinity means none of the sizes.
    """
    value, low, high = (
        min(sizes[t + z * se > critical_value(sizes)], default=math.inf) for z in (0, Z95, -Z95)
    )
    return float(value), float(low), float(high)


def residual_variance(cells: np.ndarray, movies: np.ndarray, blocks: list[np.ndarray]) -> float:
    """The variance left by cell and movie means, for blocks of values labelled with both.

    In a balanced design this is the residual variance of the mixed model with a random intercept
    for the movie, so no optimiser is needed.
    """
    counts = np.array([len(block) for block in blocks])
    rest = np.array([block.mean() for block in blocks])
    for labels in (cells, movies):
        rest -= (np.bincount(labels, rest * counts) / np.bincount(labels, counts))[labels]
    squares = sum(len(block) * block.var() for block in blocks) + counts @ rest**2
    freedom = counts.sum() - cells.max() - movies.max() - 1
    return float(squares / freedom) if freedom > 0 else math.nan


def contrast(
    weights: np.ndarray, means: np.ndarray, counts: np.ndarray, variance: float
) -> Contrast:
    """A two-sided z test of a weighted sum of cell means."""
    estimate = float(weights @ means)
    se = math.sqrt(variance * np.sum(weights**2 / counts))
    z = estimate / se if se > 0 else math.nan
    return Contrast(estimate, se, z, float(2 * ndtr(-abs(z))))


def trend_weights(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Orthogonal weights that give the slope per viewer, and the coefficient of n squared."""
    linear = sizes - sizes.mean()
    square = linear**2 - np.mean(linear**2)
    square -= linear * (square @ linear) / (linear @ linear)
    return linear / (linear @ linear), square / (square @ square)

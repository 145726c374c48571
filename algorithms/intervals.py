"""95% intervals, from a standard error or from draws."""

import numpy as np

# The standard errors on either side of a normal estimate.
Z95 = 1.959963984540054


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The central 95% of the draws that are not NaN. Infinite draws count."""
    ordered = np.sort(draws[~np.isnan(draws)])
    if not len(ordered):
        return np.nan, np.nan
    tail = int(0.025 * len(ordered))
    return float(ordered[tail]), float(ordered[-1 - tail])

"""The binned density and its peaks in plain NumPy, with R's FFT."""

import numpy as np

from tests.algorithms.segmentation.reference_bandwidth import bandwidth


def density(x, duration, adjust, pad=None):
    h = adjust * bandwidth(x)
    pad = int(np.ceil(2 * h)) if pad is None else pad
    times = np.arange(1 - pad, duration + pad + 1)
    points = 2 ** int(np.ceil(np.log2(max(512, len(times)))))
    grid, spacing = np.linspace(times[0] - 4 * h, times[-1] + 4 * h, points, retstep=True)
    left, share = np.divmod((x - grid[0]) / spacing, 1)
    left = left.astype(int)
    weights = np.bincount(left, 1 - share, 2 * points) + np.bincount(left + 1, share, 2 * points)
    lags = np.minimum(np.arange(2 * points), np.arange(2 * points, 0, -1)) * spacing
    bell = np.exp(-((lags / h) ** 2) / 2) / (h * np.sqrt(2 * np.pi) * len(x))
    smooth = np.fft.irfft(np.fft.rfft(weights) * np.fft.rfft(bell))[:points]
    return times, np.interp(times, grid, np.maximum(smooth, 0)), pad


def ranked_peaks(times, y):
    """Peak times from the highest down."""
    y = np.where(y < 1e-12 * y.max(), 0, y)
    at = 1 + np.flatnonzero((y[1:-1] > y[:-2]) & (y[1:-1] > y[2:]))
    return times[at[np.argsort(-y[at], kind="stable")]]


def boundaries(group, duration, adjust):
    x = np.concatenate(group)
    if len(x) == 1:
        return x
    return np.sort(ranked_peaks(*density(x, duration, adjust)[:2])[: len(x) // len(group)])

"""The Sheather-Jones bandwidth in plain NumPy, written from its definition."""

import numpy as np


def equation(x):
    """The function whose root is the bandwidth, and the top of the first bracket."""
    n, width = len(x), 1.01 * np.ptp(x) / 1000
    cells = (x / width).astype(int)
    counts = np.bincount(cells - cells.min()).astype(float)
    pairs = np.correlate(counts, counts, "full")[len(counts) - 1 :]
    pairs[1:] *= 2
    lags = np.arange(len(pairs)) * width

    def functional(g, polynomial, power):
        u = (lags / g) ** 2
        total = pairs @ (np.polyval(polynomial, u) * np.exp(-u / 2))
        return total / (n * (n - 1) * np.sqrt(2 * np.pi) * g**power)

    lower, upper = np.quantile(x, [0.25, 0.75])
    scale = min(x.std(ddof=1), (upper - lower) / 1.349)
    s = functional(1.24 * scale * n ** (-1 / 7), [1, -6, 3], 5)
    t = functional(1.23 * scale * n ** (-1 / 9), [-1, 15, -45, 15], 7)
    alpha = 1.357 * (s / t) ** (1 / 7)

    def excess(h):
        return (
            2 * np.sqrt(np.pi) * n * functional(alpha * h ** (5 / 7), [1, -6, 3], 5)
        ) ** -0.2 - h

    return excess, 1.144 * scale * n**-0.2


def bandwidth(x):
    f, high = equation(x)
    low, widenings = high / 10, 0
    while (f_low := f(low)) * (f_high := f(high)) > 0:
        low, high = (low / 1.2, high) if widenings % 2 else (low, high * 1.2)
        widenings += 1
    return brent(f, (low, f_low), (high, f_high), low / 10)


def brent(f, before, best, tolerance):
    """Points are (x, f(x)). `opposite` is always on the other side of the root from `best`."""
    opposite = before
    while True:
        last = abs(best[0] - before[0])
        if abs(opposite[1]) < abs(best[1]):
            before, best, opposite = best, opposite, best
        least, gap = 2**-51 * abs(best[0]) + tolerance / 2, opposite[0] - best[0]
        if abs(gap) / 2 <= least or best[1] == 0:
            return best[0]
        step = gap / 2
        if last >= least and abs(before[1]) > abs(best[1]):
            guess = inverse_interpolation({before, best, opposite}) - best[0]
            if guess * gap >= 0 and abs(guess) < min(0.75 * abs(gap) - least / 2, last / 2):
                step = guess
        x = best[0] + np.sign(gap) * max(abs(step), least)
        before, best = best, (x, f(x))
        if best[1] * opposite[1] > 0:
            opposite = before


def inverse_interpolation(points):
    """Lagrange's polynomial through the points, with x as a function of y, at y = 0."""
    total = 0
    for x, y in points:
        for _, other in points - {(x, y)}:
            x *= other / (other - y)
        total += x
    return total

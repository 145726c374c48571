"""The Sheather-Jones bandwidth, step for step as R's ``bw.SJ`` finds it.

A bootstrap calls this millions of times, so its loops are shaped for the compiler to vectorise.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.jit import kernel
from raterlab.algorithms.segmentation.presses import pack

CELLS = 1000
LAGS = 1024
LANES = 32
RATIOS = LAGS + LANES
SQUARES = np.arange(float(LAGS)) ** 2
EPSILON = 2.0**-52
ANY_ORDER = {"reassoc", "contract"}


def sheather_jones(times: ArrayLike) -> float:
    """The solve-the-equation bandwidth of Sheather and Jones for pooled press times.

    It equals R's ``bw.SJ``, whose root finder stops up to 1% short of the exact root. The result
    is NaN where R fails: for fewer than two presses, or when most of them coincide.
    """
    return float(bandwidth(pack([times]).values))


@kernel
def bandwidth(x: np.ndarray) -> float:
    n = len(x)
    if n < 2:
        return math.nan
    low, high, sd = _range_and_sd(x)
    width = (high - low) * 1.01 / CELLS
    if not width > 1e-12 * high:
        return math.nan
    cells = _cell_counts(x, low, width)
    scale = _scale(x, cells, width, sd)
    if not scale > 0:
        return math.nan
    pairs, work = _pair_counts(cells), np.empty(2 * RATIOS)
    # A plain True or False would have the callee compiled once for each.
    s = _functional(pairs, work, n, width, 1.24 * scale * n ** (-1 / 7), np.bool_(False))
    t = _functional(pairs, work, n, width, 1.23 * scale * n ** (-1 / 9), np.bool_(True))
    if not (0 < t < math.inf and 0 < s < math.inf):
        return math.nan
    return _solve((pairs, work, n, width, 1.357 * (s / t) ** (1 / 7)), 1.144 * scale * n**-0.2)


@kernel(fastmath=ANY_ORDER)
def _range_and_sd(x: np.ndarray) -> tuple[float, float, float]:
    # Times are not negative, so their bits sort as they do, and integer extremes vectorise.
    bits = x.view(np.int64)
    least = most = bits[0] & 0x7FFFFFFFFFFFFFFF
    total = squares = 0.0
    for i in range(len(x)):
        least = min(least, bits[i] & 0x7FFFFFFFFFFFFFFF)
        most = max(most, bits[i])
        total += x[i]
    mean = total / len(x)
    for i in range(len(x)):
        squares += (x[i] - mean) * (x[i] - mean)
    low, high = np.int64(least).view(np.float64), np.int64(most).view(np.float64)
    return low, high, math.sqrt(squares / (len(x) - 1))


@kernel
def _cell_counts(x: np.ndarray, low: float, width: float) -> np.ndarray:
    """Cells are anchored at time zero; the first one returned is that of the earliest press."""
    first = np.floor(low / width)
    cell = np.empty(len(x), np.uint32)
    for i in range(len(x)):
        cell[i] = np.int32(np.floor(x[i] / width) - first)
    counts = np.zeros(LAGS, np.int32)
    for i in range(len(x)):
        counts[cell[i]] += 1
    return counts


@kernel
def _scale(x: np.ndarray, cells: np.ndarray, width: float, sd: float) -> float:
    """The lesser of the SD and IQR / 1.349. The cells nearly always show that it is the SD."""
    n = len(x)
    lower = upper = seen = 0
    for start in range(0, LAGS, 16):
        for i in range(16):
            seen += cells[start + i]
        lower += seen <= (n - 1) // 4 + 1
        upper += seen <= 3 * (n - 1) // 4
    if (upper - lower - 1) * 16 * width > 1.349 * sd:
        return sd
    spread, shuffled = 0.0, x.copy()
    for position, sign in ((0.25 * (n - 1), -1.0), (0.75 * (n - 1), 1.0)):
        below, above = _select(shuffled, int(position)), _select(shuffled, int(position) + 1)
        spread += sign * (below + position % 1 * (above - below))
    return min(sd, spread / 1.349)


@kernel
def _select(x: np.ndarray, rank: int) -> float:
    """Hoare's selection, in place. Numba's own takes many seconds to compile."""
    first, last = 0, len(x) - 1
    while first < last:
        pivot, i, j = x[rank], first, last
        while i <= j:
            while x[i] < pivot:
                i += 1
            while pivot < x[j]:
                j -= 1
            if i <= j:
                x[i], x[j] = x[j], x[i]
                i, j = i + 1, j - 1
        first, last = i if j < rank else first, j if rank < i else last
    return x[rank]


@kernel
def _pair_counts(cells: np.ndarray) -> np.ndarray:
    """How many ordered pairs of presses lie each number of cells apart."""
    occupied = np.empty(LAGS + 8, np.uint16)
    size = squares = 0
    for i in range(LAGS):
        occupied[size] = i
        size += cells[i] > 0
        squares += np.int64(cells[i]) * cells[i]
    for i in range(8):
        occupied[size + i] = LAGS - 1  # Always empty, so it fills the last batch harmlessly.
    # No lag has more pairs than lag zero, and short integers are four times as fast.
    if squares < 2**16:
        return _correlate(cells, occupied, size, np.zeros(3 * LAGS + 128, np.uint16))
    return _correlate(cells, occupied, size, np.zeros(3 * LAGS + 128, np.int64))


@kernel
def _correlate(cells: np.ndarray, at: np.ndarray, size: int, work: np.ndarray) -> np.ndarray:
    """Add up shifted copies of the counts, for eight occupied cells at a time."""
    sums, c = work[:LAGS], work[LAGS:]
    for i in range(LAGS):
        c[i] = cells[i]
    for i in range(0, size, 8):
        p, q, r, s = at[i], at[i + 1], at[i + 2], at[i + 3]
        t, u, v, w = at[i + 4], at[i + 5], at[i + 6], at[i + 7]
        cp, cq, cr, cs, ct, cu, cv, cw = c[p], c[q], c[r], c[s], c[t], c[u], c[v], c[w]
        for k in range((CELLS - 8 - np.int64(p) + 127) // 128 * 128):
            sums[k] += (cp * c[p + k] + cq * c[q + k] + cr * c[r + k] + cs * c[s + k]) + (
                ct * c[t + k] + cu * c[u + k] + cv * c[v + k] + cw * c[w + k]
            )
    pairs = np.empty(LAGS)
    for k in range(LAGS):
        pairs[k] = 2.0 * sums[k]
    pairs[0] = sums[0]
    return pairs


@kernel(fastmath=ANY_ORDER)
def _functional(
    pairs: np.ndarray, work: np.ndarray, n: int, width: float, g: float, sixth: np.bool_
) -> float:
    """The estimated integral of the density's squared second derivative, or its third's."""
    a = (width / g) * (width / g)
    lags = (int(min(math.sqrt(90 / a), CELLS - 1.0)) // LANES + 1) * LANES
    # exp(-a k^2 / 2) by products: work[k] holds it, and work[RATIOS + k] its ratio LANES later.
    bell, step = 1.0, math.exp(-a / 2)
    ratio, ratio_step = math.exp(-a * LANES * LANES / 2), math.exp(-a * LANES)
    turn, leap = step * step, ratio * ratio
    for k in range(LANES):
        work[k], work[RATIOS + k] = bell, ratio
        bell, step, ratio = bell * step, step * turn, ratio * ratio_step
    c3, c2, c1, c0 = (-1.0, 15.0, -45.0, 15.0) if sixth else (0.0, 1.0, -6.0, 3.0)
    total = 0.0
    for k in range(lags):
        bell, ratio, u = work[k], work[RATIOS + k], a * SQUARES[k]
        work[k + LANES], work[RATIOS + k + LANES] = bell * ratio, ratio * leap
        total += pairs[k] * bell * (((c3 * u + c2) * u + c1) * u + c0)
    power = g * g * g * g * g * (g * g if sixth else 1.0)
    return total / (n * (n - 1.0) * math.sqrt(2 * math.pi) * power)


Equation = tuple[np.ndarray, np.ndarray, int, float, float]


@kernel
def _excess(equation: Equation, h: float) -> float:
    pairs, work, n, width, alpha = equation
    s = _functional(pairs, work, n, width, alpha * h ** (5 / 7), np.bool_(False))
    return (2 * math.sqrt(math.pi) * n * s) ** -0.2 - h


@kernel
def _solve(equation: Equation, b: float) -> float:
    """Widen a bracket from b / 10 to b, then follow Brent's steps to R's tolerance."""
    a = 0.1 * b
    fa, fb = _excess(equation, a), _excess(equation, b)
    for widening in range(99):
        if not fa * fb > 0:
            break
        if widening % 2:
            a /= 1.2
            fa = _excess(equation, a)
        else:
            b *= 1.2
            fb = _excess(equation, b)
    if not fa * fb <= 0:
        return math.nan
    tolerance, c, fc = 0.1 * a, a, fa
    for _ in range(1000):
        last = b - a
        if abs(fc) < abs(fb):
            a, b, c, fa, fb, fc = b, c, b, fb, fc, fb
        least, step = 2 * EPSILON * abs(b) + tolerance / 2, (c - b) / 2
        if abs(step) <= least or fb == 0:
            return b
        if abs(last) >= least and abs(fa) > abs(fb):
            if a == c:
                guess = fb * (b - a) / (fa - fb)
            else:
                guess = fb / (fa - fc) * ((a - b) * fc / (fa - fb) - (c - b) * fa / (fc - fb))
            if guess * step >= 0 and abs(guess) < min(1.5 * abs(step) - least / 2, abs(last) / 2):
                step = guess
        a, fa = b, fb
        b += step if abs(step) >= least else math.copysign(least, c - b)
        fb = _excess(equation, b)
        if fb * fc > 0:
            c, fc = a, fa
    return math.nan

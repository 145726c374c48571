"""Growth and decay curves: six families, the choice among them, elbows and target crossings.

Everything works on rows of means, so that one call handles an estimate and its bootstrap draws.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Family:
    """``level + slope * shape(x, bend)``, so that least squares is a search over one number.

    `bend` turns a position in [-1, 1] into the non-linear parameter, given the tested x.
    `named` turns (level, slope, bend) into the parameters of `formula`.
    """

    formula: str
    parameters: tuple[str, ...]
    shape: Callable[[Floats, Floats], Floats]
    named: Callable[[Floats, Floats, Floats], tuple[Floats, ...]]
    has_level: bool
    bend: Callable[[Floats, Floats], Floats] | None = None
    positive_x: bool = False


def _widest(x: Floats) -> float:
    return float(np.abs(x).max())


FAMILIES = {
    "linear": Family("a + b x", ("a", "b"), lambda x, _: x, lambda a, b, _: (a, b), has_level=True),
    "exponential": Family(
        "a exp(-k x)",
        ("a", "k"),
        lambda x, k: np.exp(-k * x),
        lambda _, a, k: (a, k),
        has_level=False,
        bend=lambda position, x: np.sinh(5 * position) / _widest(x),
    ),
    "logarithmic": Family(
        "a + b ln x",
        ("a", "b"),
        lambda x, _: np.log(x),
        lambda a, b, _: (a, b),
        has_level=True,
        positive_x=True,
    ),
    "asymptotic": Family(
        "p - (p - a) exp(-k x)",
        ("a", "p", "k"),
        lambda x, k: np.exp(-k * x),
        lambda p, slope, k: (p + slope, p, k),
        has_level=True,
        bend=lambda position, x: np.exp(5 * position) / _widest(x),
    ),
    "power": Family(
        "a x^b",
        ("a", "b"),
        lambda x, b: np.exp(b * np.log(x)),
        lambda _, a, b: (a, b),
        has_level=False,
        bend=lambda position, _: np.sinh(2.5 * position),
        positive_x=True,
    ),
    "yield_loss": Family(
        "i x / (1 + i x / a)",
        ("i", "a"),
        lambda x, half: x / (half + x),
        lambda _, a, half: (a / half, a),
        has_level=False,
        bend=lambda position, x: np.exp(8 * position) * np.sqrt(x.min() * x.max()),
        positive_x=True,
    ),
}


@dataclass(frozen=True)
class Fit:
    """One family fitted to each row of means."""

    family: str
    level: Floats
    slope: Floats
    bend: Floats
    bic: Floats

    @property
    def parameters(self) -> dict[str, Floats]:
        family = FAMILIES[self.family]
        values = family.named(self.level, self.slope, self.bend)
        return dict(zip(family.parameters, values, strict=True))

    def predict(self, x: Floats) -> Floats:
        """The fitted values: a row per row of means, a column per x."""
        shape = FAMILIES[self.family].shape(x, self.bend[:, None])
        return self.level[:, None] + self.slope[:, None] * shape


def fit_curves(
    x: Floats, means: Floats, counts: Floats, *, within: float, families: Sequence[str] = ()
) -> list[Fit]:
    """Least-squares fits to all the values behind each row of `means`, with their BIC.

    `counts` values lie behind each mean, and `within` is their sum of squares about the means.
    A family is left out if it would pass through every point, or if it needs x > 0 and some is not.
    """
    fits = []
    total = counts.sum()
    # Round-off must not decide between families that fit perfectly.
    floor = 1e-16 * float(np.mean(means**2)) * total + 1e-300
    for name in families or FAMILIES:
        family = FAMILIES[name]
        if len(family.parameters) < len(x) and not (family.positive_x and x.min() <= 0):
            bend = _best_bend(family, x, means, counts)
            level, slope, misfit = _solve(family, x, means, counts, bend)
            variance = np.maximum(within + misfit, floor) / total
            bic = total * np.log(variance) + (len(family.parameters) + 1) * np.log(total)
            fits.append(Fit(name, level, slope, bend, bic))
    return fits


def _centred(family: Family, rows: Floats, counts: Floats) -> tuple[Floats, Floats]:
    centre = rows @ counts / counts.sum() * family.has_level
    return rows - centre[..., None], centre


def _solve(
    family: Family, x: Floats, means: Floats, counts: Floats, bend: Floats
) -> tuple[Floats, Floats, Floats]:
    """The best level and slope of each row at its bend, and the weighted misfit that remains."""
    shape, shape_centre = _centred(family, family.shape(x, bend[..., None]), counts)
    values, centre = _centred(family, means, counts)
    slope = (shape * values) @ counts / (shape**2 @ counts + 1e-300)
    misfit = (values - slope[..., None] * shape) ** 2 @ counts
    return centre - slope * shape_centre, slope, misfit


def _best_bend(family: Family, x: Floats, means: Floats, counts: Floats) -> Floats:
    """Scan the whole range, since there may be several minima; then refine by parabolas."""
    if family.bend is None:
        return np.zeros(len(means))
    positions, step = np.linspace(-1, 1, 201, retstep=True)
    shapes, _ = _centred(family, family.shape(x, family.bend(positions, x)[:, None]), counts)
    values, _ = _centred(family, means, counts)
    explained = ((values * counts) @ shapes.T) ** 2 / (shapes**2 @ counts + 1e-300)
    position = positions[explained.argmax(axis=1)]
    for width in (step, step / 8, step / 512):
        around = family.bend(position + width * np.array([[-1.0], [0.0], [1.0]]), x)
        left, middle, right = _solve(family, x, means, counts, around)[2]
        curvature = left - 2 * middle + right
        move = np.divide(left - right, 2 * curvature, np.zeros_like(left), where=curvature > 0)
        position = position + width * move.clip(-1, 1)
    return family.bend(position, x)


def elbow(x: Floats, fitted: Floats) -> Floats:
    """The x at which each row lies farthest from its chord. A straight row has none: NaN."""
    along = (x - x[0]) / (x[-1] - x[0])
    gap = np.abs(fitted - fitted[:, :1] - along * (fitted[:, -1:] - fitted[:, :1]))
    bent = gap.max(axis=1) > 1e-7 * np.abs(fitted).max(axis=1)
    return np.where(bent, x[gap.argmax(axis=1)], np.nan)


def crossing(
    x: Floats, means: Floats, target: float, *, higher: bool = True, best: float | None = None
) -> Floats:
    """The x at which each row first meets `target`: infinite if never, x[0] if from the start.

    Errors tend to fall as a power of the budget. So between tested points, where it can be, the
    logarithm of the distance from `best` is interpolated against the logarithm of x.
    """
    met = means >= target if higher else means <= target
    after = met.argmax(axis=1)
    before = np.maximum(after - 1, 0)
    rows = np.arange(len(means))
    start, end = means[rows, before], means[rows, after]
    with np.errstate(all="ignore"):
        share = (target - start) / (end - start)
        if best is not None:
            gain = np.log((best - end) / (best - start))
            in_logs = np.log((best - target) / (best - start)) / gain
            share = np.where(np.isfinite(gain) & np.isfinite(in_logs), in_logs, share)
        low, high = x[before], x[after]
        between = np.where(low > 0, low * (high / low) ** share, low + share * (high - low))
    return np.where(met.any(axis=1), np.where(after == 0, x[0], between), np.inf)

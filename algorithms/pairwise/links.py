"""How a lead in score becomes a chance of winning: logistic, or probit for Thurstone's model."""

import math

import numpy as np

from raterlab.algorithms.jit import kernel


@kernel
def pull(lead: float, probit: bool) -> tuple[float, float]:
    """The slope of the log chance of a win at this lead, and minus its second derivative."""
    if not probit:
        odds = math.exp(-abs(lead))
        larger = 1 / (1 + odds)
        return larger * (odds if lead > 0 else 1.0), odds * larger * larger
    if lead < -30:  # The normal tail underflows soon after; its expansion is good to 1e-9 here.
        excess = -(1 - 2 / lead**2 + 10 / lead**4) / lead
        return excess - lead, (excess - lead) * excess
    slope = math.sqrt(2 / math.pi) * math.exp(-lead * lead / 2) / math.erfc(-lead / math.sqrt(2))
    return slope, slope * (slope + lead)


def win_chance(lead: np.ndarray) -> np.ndarray:
    """The logistic function, safe for any lead."""
    return 0.5 + 0.5 * np.tanh(lead / 2)

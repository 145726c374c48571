"""How a lead in score becomes a chance of winning: logistic, or probit for Thurstone's model."""

import math

import numpy as np

from raterlab.algorithms.jit import kernel


@kernel(inline="always")
def _logistic_pull(lead: float) -> tuple[float, float]:
    """`pull` for the logistic link, in plain arithmetic so that loops take several leads at once.

    The odds are a series for their 1,024th root, squared ten times: good to 1e-10 up to e^40.
    """
    x = min(abs(lead), 700.0) / 1024
    odds = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    smaller = 1 / (1 + odds**1024)
    return (smaller if lead > 0 else 1 - smaller), smaller * (1 - smaller)


@kernel
def pull(lead: float, probit: bool) -> tuple[float, float]:
    """The slope of the log chance of a win at this lead, and minus its second derivative."""
    if not probit:
        return _logistic_pull(lead)
    if lead < -30:  # The normal tail underflows soon after; its expansion is good to 1e-9 here.
        excess = -(1 - 2 / lead**2 + 10 / lead**4) / lead
        return excess - lead, (excess - lead) * excess
    slope = math.sqrt(2 / math.pi) * math.exp(-lead * lead / 2) / math.erfc(-lead / math.sqrt(2))
    return slope, slope * (slope + lead)


@kernel(fastmath={"contract"})
def pull_each(
    leads: np.ndarray, scales: np.ndarray, probit: bool, slopes: np.ndarray, bends: np.ndarray
) -> None:
    """Fill in `pull` at each scaled lead. The logistic has its own loop, which runs in vectors."""
    if probit:
        for k in range(leads.size):
            slopes[k], bends[k] = pull(leads[k] * scales[k], probit)
    else:
        for k in range(leads.size):
            slopes[k], bends[k] = _logistic_pull(leads[k] * scales[k])


def win_chance(lead: np.ndarray) -> np.ndarray:
    """The logistic function, safe for any lead."""
    return 0.5 + 0.5 * np.tanh(lead / 2)

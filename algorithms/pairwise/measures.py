"""How well estimated scores match the true ones, or predict votes."""

import numpy as np


def r_squared(estimate: np.ndarray, truth: np.ndarray) -> float:
    """R² after the best shift and scale. It is 0 for a constant, and negative for a reversal."""
    estimate, truth = estimate - estimate.mean(), truth - truth.mean()
    shared, total = estimate @ truth, (estimate @ estimate) * (truth @ truth)
    return float(shared * abs(shared) / total) if total else 0.0


def centred_rmse(estimate: np.ndarray, truth: np.ndarray) -> float:
    """The root mean square error after the best shift. Unlike R², it shows a wrong scale."""
    return float(np.std(estimate - truth))


def kendall_tau(estimate: np.ndarray, truth: np.ndarray) -> float:
    """Kendall's tau-b, or 0 for a constant."""
    from scipy.stats import kendalltau

    return float(kendalltau(estimate, truth).statistic) if np.ptp(estimate) else 0.0


def accuracy(lead: np.ndarray, outcome: np.ndarray, *, weight: np.ndarray | None = None) -> float:
    """The share of wins that go to the side with the estimated `lead`. No lead earns half."""
    return float(np.average(0.5 + np.sign(lead) * (outcome - 0.5), weights=weight))


def log_loss(lead: np.ndarray, outcome: np.ndarray, *, weight: np.ndarray | None = None) -> float:
    """Minus the mean log likelihood of the outcomes, taking `lead` as log odds."""
    return float(np.average(np.logaddexp(0, lead) - outcome * lead, weights=weight))


def coverage(low: np.ndarray, high: np.ndarray, truth: np.ndarray) -> float:
    """The share of intervals that hold the centred true score."""
    truth = truth - truth.mean()
    return float(np.mean((low <= truth) & (truth <= high)))

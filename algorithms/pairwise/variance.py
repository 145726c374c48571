"""Variances of scores, from the diagonal of the inverse of a sparse precision matrix.

They are variances of a score minus the mean of its component, or minus a reference item's score.
"""

import numpy as np

from raterlab.algorithms.pairwise.connectivity import centred
from raterlab.algorithms.pairwise.newton import DIAGONAL, FORCE, solve
from raterlab.algorithms.pairwise.wins import Wins

ALWAYS_EXACT = 100
MOST_EXACT = 1_000
SAMPLES = 100
# The share of all variance that one direction may hold before messages along rows miss too much.
SLOW_SHARE = 0.02


class Precision:
    """`prior` times the identity, plus the Laplacian of `wins` weighted by `curvature`."""

    def __init__(self, wins: Wins, curvature: np.ndarray, prior: float, component: np.ndarray):
        self.wins, self.curvature, self.prior, self.component = wins, curvature, prior, component
        self.size = component.size
        self.items = np.empty((self.size, 3))
        self.items[:, DIAGONAL] = prior + self._by_item(curvature, 1)

    def variances(self, *, by_messages: np.ndarray | None, reference: int | None) -> np.ndarray:
        """Use the cheap `by_messages` where the graph allows, or else invert, or else sample."""
        if self.size <= ALWAYS_EXACT:
            return self._exact(reference)
        if by_messages is not None and reference is None and self._well_mixed(by_messages):
            return by_messages.copy()
        return self._exact(reference) if self.size <= MOST_EXACT else self._sampled(reference)

    def _by_item(self, values: np.ndarray, sign: int) -> np.ndarray:
        winner, loser, _, _ = self.wins
        return np.bincount(winner, values, self.size) + sign * np.bincount(loser, values, self.size)

    def solve(self, force: np.ndarray, tolerance: float) -> np.ndarray:
        """The shift in the scores that balances `force`."""
        self.items[:, FORCE] = centred(force, self.component)
        step = solve(self.wins, self.curvature, self.prior, self.items, tolerance)
        return centred(step, self.component)

    def _well_mixed(self, variances: np.ndarray) -> bool:
        """Estimate the largest eigenvalue of the covariance by two steps of the power method."""
        sizes = np.bincount(self.component)
        if sizes[sizes > 1].size != 1:
            return False
        once = self.solve(np.random.default_rng(0).normal(size=self.size), 0.03)
        twice = self.solve(once, 0.1)
        return bool(twice @ twice < (SLOW_SHARE * variances.sum()) * (once @ twice))

    def _exact(self, reference: int | None) -> np.ndarray:
        n, (winner, loser, _, _) = self.size, self.wins
        links = np.bincount(winner.astype(np.intp) * n + loser, self.curvature, n * n).reshape(n, n)
        links = links + links.T
        diagonal = self.prior + links.sum(axis=1)
        # Stiffening each component's mean makes the matrix invertible and changes no contrast.
        together = (self.component[:, None] == self.component) / np.bincount(self.component)[
            self.component
        ]
        stiffness = diagonal.mean() + 1e-100
        covariance = np.linalg.inv(np.diag(diagonal) - links + stiffness * together)
        covariance -= together / (self.prior + stiffness)
        variances = np.diag(covariance)
        if reference is not None:
            variances = variances + variances[reference] - 2 * covariance[reference]
        return np.maximum(variances, 0)

    def _sampled(self, reference: int | None) -> np.ndarray:
        """Average over normal draws, taking each item's variance given its neighbours exactly."""
        rng = np.random.default_rng(0)
        winner, loser, _, _ = self.wins
        n, diagonal, root = self.size, self.items[:, DIAGONAL], np.sqrt(self.curvature)
        total = np.zeros(n)
        for _ in range(SAMPLES):
            force = self._by_item(root * rng.standard_normal(root.size, np.float32), -1)
            draw = self.solve(force + rng.normal(size=n) * self.prior**0.5, 1e-3)
            around = np.bincount(winner, self.curvature * draw[loser], n)
            around += np.bincount(loser, self.curvature * draw[winner], n)
            total += (around / diagonal - (0 if reference is None else draw[reference])) ** 2
        variances = total / SAMPLES + 1 / diagonal
        sizes = np.bincount(self.component)[self.component]
        variances *= 1 - 1 / sizes
        if reference is not None:
            variances[reference] = 0
        return variances

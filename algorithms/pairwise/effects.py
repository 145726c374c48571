"""The posterior mode, with effects that all rows share: a home advantage and a tie threshold.

In Rao and Kupper's tie model a win needs a lead beyond a threshold t. The chance of a tie is then
``exp(2t) - 1`` times the chances of a win for each side, so a tie is two rows and a term in t.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.pairwise.newton import DIAGONAL, FORCE, derivatives, minimise, solve
from raterlab.algorithms.pairwise.wins import Wins

# Under a prior on scores, effects get a weak one too, so that they stay finite.
EFFECT_SD = 3.0
# Without that prior, an effect this much less stiff than the rows is one that votes cannot fix.
FLAT = 1e-6


class Local(NamedTuple):
    """The objective's second derivatives at a point, and minus its gradient in the effects."""

    items: np.ndarray
    curvature: np.ndarray
    force: np.ndarray
    response: np.ndarray  # How fast the best scores fall as each effect rises.
    stiffness: np.ndarray  # The Hessian in the effects, when the scores follow them.


@dataclass(frozen=True)
class Model:
    """Wins, and a row of `covariates` for each effect. The threshold, if any, comes last."""

    wins: Wins
    covariates: np.ndarray
    tie_total: float
    probit: bool

    def at(self, effects: np.ndarray) -> Wins:
        """The wins with these effects folded into their offsets."""
        return self.wins._replace(offset=effects @ self.covariates) if effects.size else self.wins

    def first_effects(self) -> np.ndarray:
        effects = np.zeros(len(self.covariates))
        if self.tie_total:
            effects[-1] = 4 * self.tie_total / self.wins.weights().sum()
        return effects

    def mode(
        self,
        scores: np.ndarray,
        effects: np.ndarray,
        precision: float,
        tolerance: float,
        steps: int,
    ) -> tuple[int, float]:
        """Move `scores` and `effects` to the mode. Returns the steps taken and the residual."""
        taken = 0
        while True:
            wins = self.at(effects)
            used, residual = minimise(
                wins, scores, precision, self.probit, tolerance, steps - taken
            )
            taken += used
            if not effects.size:
                return taken, residual
            local = self.local(scores, effects, precision)
            least = FLAT * local.curvature.sum() + FLAT**2
            if not precision and not np.linalg.eigvalsh(local.stiffness)[0] > least:
                return taken, math.inf
            step = np.linalg.solve(local.stiffness, local.force)
            residual = max(residual, np.abs(step).max())
            if residual <= tolerance or taken >= steps:
                return taken, residual
            step /= max(1.0, np.abs(step).max())
            if self.tie_total:
                step /= max(1.0, -2 * step[-1] / effects[-1])
            effects += step
            scores -= step @ local.response
            taken += 1

    def local(self, scores: np.ndarray, effects: np.ndarray, precision: float) -> Local:
        wins, n = self.at(effects), scores.size
        items = np.empty((n, 3))
        curvature = np.empty(wins.winner.size, np.float32)
        slope = np.empty(wins.winner.size if effects.size else 0)
        derivatives(wins, scores, precision, self.probit, items, curvature, slope)
        prior = EFFECT_SD**-2 if precision else 0.0
        weighted = self.covariates * curvature
        force = self.covariates @ slope - prior * effects if effects.size else effects
        stiffness = weighted @ self.covariates.T + prior * np.eye(effects.size)
        if self.tie_total:
            rise = -math.expm1(-2 * effects[-1])
            force[-1] += 2 * self.tie_total / rise
            stiffness[-1, -1] += 4 * self.tie_total * (1 - rise) / rise**2
        response, work = np.empty((effects.size, n)), np.empty((n, 3))
        work[:, DIAGONAL] = items[:, DIAGONAL]
        coupling = np.empty_like(response)
        for k, row in enumerate(weighted):
            coupling[k] = np.bincount(wins.winner, row, n) - np.bincount(wins.loser, row, n)
            work[:, FORCE] = coupling[k]
            response[k] = solve(wins, curvature, precision, work, 1e-9)
        return Local(items, curvature, force, response, stiffness - coupling @ response.T)

"""Scores from pairwise votes, under the Bradley-Terry or the Thurstone model."""

import logging
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.errors import InputError, unknown
from raterlab.algorithms.intervals import Z95
from raterlab.algorithms.pairwise.connectivity import centred, components, require_maximum
from raterlab.algorithms.pairwise.effects import Local, Model
from raterlab.algorithms.pairwise.propagation import CLEAR_SD, USUAL_SD, Posterior, posterior
from raterlab.algorithms.pairwise.variance import Precision
from raterlab.algorithms.pairwise.warp import unwarped
from raterlab.algorithms.pairwise.wins import as_wins, merged, row_values, tally, tiled

log = logging.getLogger(__name__)

Ties = Literal["half", "drop", "model"]
TIE_WEIGHTS = {"half": 1.0, "drop": 0.0, "model": 2.0}


class Options(TypedDict, total=False):
    """The options of `fit_bradley_terry`."""

    prior_sd: float | None
    outcome: ArrayLike | None
    weight: ArrayLike | None
    home: ArrayLike | None
    ties: Ties
    reference: int | None
    start: ArrayLike | None
    tolerance: float | None
    max_steps: int


@dataclass(frozen=True)
class Fit:
    """A fitted model. Standard errors, intervals and components are worked out on first use.

    Attributes
    ----------
    scores
        The mode, with mean zero in each component, or with zero for the reference item.
    prior_sd
        The prior's standard deviation, as given or as learnt.
    home, tie_threshold
        The home advantage and the tie model's threshold, in units of score, or None.
    converged, residual, steps
        The residual is the largest entry of the gradient over the Hessian's diagonal: the
        furthest that any one score would still move by itself.
    """

    scores: np.ndarray
    prior_sd: float
    home: float | None
    tie_threshold: float | None
    converged: bool
    residual: float
    steps: int
    _model: Model = field(repr=False)
    _effects: np.ndarray = field(repr=False)
    _reference: int | None = field(repr=False)
    _learnt: Posterior | None = field(repr=False)

    @cached_property
    def component(self) -> np.ndarray:
        """Each item's connected set, from 0 for the largest. Scores compare only within one."""
        return components(self._model.wins.winner, self._model.wins.loser, self.scores.size)

    @cached_property
    def posterior(self) -> Posterior:
        """EP's means and variances under the normal prior: cheap, and enough to choose pairs."""
        if self.prior_sd == math.inf:
            raise InputError("Plain maximum likelihood has no posterior. Use a prior.")
        wins, mode = self._model.at(self._effects), self.scores - self.scores.mean()
        return self._learnt or posterior(
            wins, mode, prior_sd=self.prior_sd, learn=False, probit=self._model.probit
        )

    @cached_property
    def mean(self) -> np.ndarray:
        """Posterior means. A learnt prior is also corrected for skew and for its tails."""
        if self.prior_sd == math.inf:
            return self.scores
        learnt = self._learnt
        return self._relative(unwarped(learnt, self._matrix) if learnt else self.posterior.mean)

    @cached_property
    def se(self) -> np.ndarray:
        """Each score's root mean square error under the posterior, or its classical standard error.

        It is relative to the mean of the item's component, or to the reference item. An item with
        no votes gets the prior's standard deviation.
        """
        return np.hypot(self._sd, self.mean - self.scores)

    @property
    def low(self) -> np.ndarray:
        """The lower ends of 95% intervals, which lie about `mean` and always hold the score."""
        return np.minimum(self.mean - Z95 * self._sd, self.scores)

    @property
    def high(self) -> np.ndarray:
        """The upper ends of 95% intervals."""
        return np.maximum(self.mean + Z95 * self._sd, self.scores)

    @property
    def home_se(self) -> float | None:
        """The standard error of the home advantage."""
        return None if self.home is None else math.sqrt(np.linalg.inv(self._local.stiffness)[0, 0])

    @cached_property
    def _local(self) -> Local:
        return self._model.local(self.scores, self._effects, self.prior_sd**-2)

    @cached_property
    def _matrix(self) -> Precision:
        prior = self.prior_sd**-2
        curvature = self.posterior.curvature if prior else self._local.curvature
        return Precision(self._model.wins, curvature, prior, self.component)

    @cached_property
    def _sd(self) -> np.ndarray:
        by_messages = self.posterior.variance if self._matrix.prior else None
        variance = self._matrix.variances(by_messages=by_messages, reference=self._reference)
        if self._effects.size:
            response = np.array([self._relative(row) for row in self._local.response])
            variance += (response * np.linalg.solve(self._local.stiffness, response)).sum(axis=0)
        if self._matrix.prior:
            variance[np.bincount(self.component)[self.component] == 1] = self.prior_sd**2
        return np.sqrt(variance)

    def _relative(self, values: np.ndarray) -> np.ndarray:
        values = centred(values, self.component)
        return values if self._reference is None else values - values[self._reference]


def fit_bradley_terry(
    winner: ArrayLike, loser: ArrayLike, n_items: int, **options: Unpack[Options]
) -> Fit:
    """Fit scores such that item i beats item j with chance ``1 / (1 + exp(s[j] - s[i]))``.

    The scores maximise the log likelihood minus ``sum(s**2) / (2 * prior_sd**2)``.

    Parameters
    ----------
    winner, loser
        Item numbers from 0 to ``n_items - 1``. With `outcome` they are simply the two sides.
    prior_sd
        None (the default) learns it from the votes; ``math.inf`` is plain maximum likelihood.
    outcome
        The first side's share of each win, from 0 to 1. A tie is 0.5.
    weight
        How many votes each row stands for.
    home
        1 where the first side is at home or shown first, -1 where the second is, else 0.
    ties
        "half" a win each (the default), "drop" them, or "model" them with a threshold.
    reference
        The item whose score is zero, and against which standard errors are measured.
    start
        Scores to start from, such as those of an earlier fit.
    tolerance, max_steps
        Stop when `Fit.residual` is this small (1e-7; 1e-11 without a prior or up to 100 items), or
        after so many Newton steps (200).

    Raises
    ------
    InputError
        For bad arrays, and for plain maximum likelihood where it does not exist.
    """
    return _fit(winner, loser, n_items, probit=False, **options)


def fit_thurstone(
    winner: ArrayLike, loser: ArrayLike, n_items: int, **options: Unpack[Options]
) -> Fit:
    """Like `fit_bradley_terry`, but item i beats item j with chance ``Phi(s[i] - s[j])``."""
    if options.get("ties") == "model":
        raise InputError("The tie model needs the Bradley-Terry link. Use ties 'half' or 'drop'.")
    return _fit(winner, loser, n_items, probit=True, **options)


def _fit(
    winner: ArrayLike,
    loser: ArrayLike,
    n_items: int,
    *,
    probit: bool,
    prior_sd: float | None = None,
    outcome: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    home: ArrayLike | None = None,
    ties: Ties = "half",
    reference: int | None = None,
    start: ArrayLike | None = None,
    tolerance: float | None = None,
    max_steps: int = 200,
) -> Fit:
    if prior_sd is not None and not (1e-6 <= prior_sd <= 1e6 or prior_sd == math.inf):
        raise InputError(f"prior_sd must be from 1e-6 to 1e6, or infinite; got {prior_sd}.")
    model = _model(winner, loser, n_items, outcome, weight, home, ties, probit)
    if reference is not None and not 0 <= reference < n_items:
        raise InputError(f"The reference item {reference} is outside 0 to {n_items - 1}.")
    if prior_sd == math.inf:
        require_maximum(model.wins, n_items)
    if tolerance is None:
        tolerance = 1e-11 if prior_sd == math.inf or n_items <= 100 else 1e-7
    scores, effects, belief = _first_scores(model, n_items, start), model.first_effects(), None
    if prior_sd is None:
        belief = _learn_prior(model, scores, effects)
        prior_sd = belief.prior_sd
    steps, residual = model.mode(scores, effects, prior_sd**-2, float(tolerance), int(max_steps))
    converged = bool(residual <= tolerance) and (belief is None or belief.converged)
    if prior_sd == math.inf and effects.size and not converged:
        raise InputError(
            "Plain maximum likelihood cannot settle the home advantage or the tie threshold from "
            "these votes. Use a prior, as the default does."
        )
    if not converged:
        log.warning("The fit has not converged: residual %.2g after %d steps.", residual, steps)
    return Fit(
        scores=scores if reference is None else scores - scores[reference],
        prior_sd=float(prior_sd),
        home=float(effects[0]) if effects.size > bool(model.tie_total) else None,
        tie_threshold=float(effects[-1]) if model.tie_total else None,
        converged=converged,
        residual=float(residual),
        steps=steps,
        _model=model,
        _effects=effects,
        _reference=reference,
        _learnt=belief,
    )


def _model(
    winner: ArrayLike,
    loser: ArrayLike,
    n_items: int,
    outcome: ArrayLike | None,
    weight: ArrayLike | None,
    home: ArrayLike | None,
    ties: Ties,
    probit: bool,
) -> Model:
    if ties not in TIE_WEIGHTS:
        raise unknown("way to count ties", ties, TIE_WEIGHTS)
    wins = as_wins(
        winner, loser, n_items, outcome=outcome, weight=weight, home=home,
        tie_weight=TIE_WEIGHTS[ties],
    )  # fmt: skip
    wins = tiled(merged(wins, n_items), n_items)
    covariates = [wins.offset] if wins.offset.any() else []
    tie_total = 0.0
    if ties == "model" and outcome is not None:
        tied = np.asarray(outcome, dtype=float) == 0.5
        tie_total = float(tied.sum() if weight is None else tied @ np.asarray(weight, dtype=float))
    if tie_total:
        covariates.append(-np.ones(wins.winner.size))
    table = np.array(covariates).reshape(len(covariates), wins.winner.size)
    return Model(wins._replace(offset=np.empty(0)), table, tie_total, probit)


def _first_scores(model: Model, n_items: int, start: ArrayLike | None) -> np.ndarray:
    if start is None:
        won, lost = tally(model.wins, n_items).T
        scores = np.log((won + 0.5) / (lost + 0.5)) * (0.5 if model.probit else 1.0)
    else:
        scores = row_values("start", start, n_items, -1e6, 1e6)
    return scores - scores.sum() / n_items


def _learn_prior(model: Model, scores: np.ndarray, effects: np.ndarray) -> Posterior:
    """Effects and the prior's width depend on each other weakly, so two turns settle both."""
    # A close first guess saves sweeps. Log odds of winning understate a wide spread, so their
    # variance is nearer to it than their SD is.
    prior_sd = min(max(USUAL_SD, float(scores.var())), CLEAR_SD)
    for _ in range(2 if effects.size else 1):
        model.mode(scores, effects, prior_sd**-2, 0.05, 50)
        belief = posterior(
            model.at(effects), scores, prior_sd=prior_sd, learn=True, probit=model.probit
        )
        prior_sd, scores[:] = belief.prior_sd, belief.mean
    return belief

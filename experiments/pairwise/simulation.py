"""One simulated collection of votes, and how an estimate from it is scored."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.pairwise import designs, measures
from raterlab.algorithms.pairwise.adaptive import collect_adaptively
from raterlab.algorithms.pairwise.raters import (
    PAPER_SD,
    Distribution,
    Noise,
    SimulatedRater,
    true_scores,
)
from raterlab.experiments.pairwise.methods import Comparisons, as_estimate
from raterlab.harness.study import Cell, Metric

Design = Literal["random", "regular", "small_world", "scale_free", "adaptive", "adaptive_shape"]

DEFAULT_PAIRS_PER_ITEM = 10
MAX_VOTES = 50_000_000
TEST_PAIRS = 10_000


class Settings(BaseModel):
    """One cell of the pairwise study."""

    n_items: int = Field(1000, ge=5, le=2_000_000, title="Items", description="N, items to score.")
    pairs_per_item: float | None = Field(
        None, gt=0, title="Votes per item", description="Votes / N; 10 if alpha is not set either."
    )
    alpha: float | None = Field(
        None, gt=0, title="Votes / (N ln N)", description="The budget in the paper's unit."
    )
    design: Design = Field("regular", title="Design", description="How pairs are chosen.")
    rewiring: float = Field(
        0.1, ge=0, le=1, title="Rewiring probability", description="For the small_world design."
    )
    batches: int = Field(
        10, ge=1, le=10_000, title="Batches", description="Refits in an adaptive design."
    )
    distribution: Distribution = Field(
        "uniform", title="True scores", description="The shape of the true scores."
    )
    score_sd: float = Field(
        PAPER_SD, gt=0, le=1e3, title="Spread of scores", description="Their standard deviation."
    )
    sigma: float = Field(
        1.0, ge=0, le=1e3, title="Noise, sigma", description="0 means the higher score always wins."
    )
    noise: Noise = Field(
        "logistic", title="Noise law", description="legacy is that of the paper's scripts."
    )
    careless: float = Field(
        0.0, ge=0, le=1, title="Careless share", description="Votes that are coin tosses."
    )

    @property
    def n_pairs(self) -> int:
        if self.alpha is not None:
            return int(max(self.alpha * math.log(self.n_items), 1) * self.n_items)
        return max(1, round((self.pairs_per_item or DEFAULT_PAIRS_PER_ITEM) * self.n_items))


@dataclass(frozen=True)
class Truth:
    """What only `score` and oracles may see. `test` holds pairs that were not asked.

    `logistic` says that votes follow the fitted model, so that scores / sigma are true log odds.
    """

    scores: np.ndarray
    score_sd: float
    sigma: float
    logistic: bool
    test: np.ndarray
    left_wins: np.ndarray


METRICS = {
    "r2": Metric("higher", "R²", best=1.0),
    "accuracy": Metric("higher", "Accuracy on the true order", best=1.0),
    "kendall": Metric("higher", "Kendall's tau", best=1.0),
    "vote_accuracy": Metric("higher", "Accuracy on new votes", best=1.0),
    "log_loss": Metric("lower", "Log loss on new votes"),
    "rmse": Metric("lower", "Root mean square error"),
    "coverage": Metric(None, "Coverage of 95% intervals"),
    "width": Metric(None, "Width of 95% intervals"),
}


def check_cell(cell: Cell, dataset: None) -> list[Cell]:
    """Refuse what no replicate could run, before a cluster starts."""
    settings = Settings.model_validate(cell)
    if settings.alpha is not None and settings.pairs_per_item is not None:
        raise InputError(
            "alpha and pairs_per_item both set the budget. Keep one, and set the other to none."
        )
    if max(settings.alpha or 0, settings.pairs_per_item or 0) > MAX_VOTES or (
        settings.n_pairs > MAX_VOTES
    ):
        raise InputError(f"A replicate may have {MAX_VOTES:,} votes. Lower n_items or the budget.")
    if settings.design == "small_world":
        designs.check_small_world(settings.n_items, settings.n_pairs)
    return [cell]


def simulate(rng: np.random.Generator, **cell: Any) -> Comparisons:
    settings = Settings(**cell)
    n = settings.n_items
    scores = true_scores(n, rng, distribution=settings.distribution, sd=settings.score_sd)
    rater = SimulatedRater(scores, rng, settings.sigma, settings.noise, settings.careless)
    winner, loser = _collect(settings, rater, rng)
    test = designs.unseen_pairs(np.column_stack([winner, loser]), n, TEST_PAIRS, rng)
    if not len(test):  # Few items can meet in every possible pair.
        test = designs.random_design(n, TEST_PAIRS, rng)
    logistic = settings.sigma > 0 and settings.noise == "logistic" and not settings.careless
    truth = Truth(scores, settings.score_sd, settings.sigma, logistic, test, rater(*test.T))
    return Comparisons(winner, loser, n, truth=truth)


def _collect(
    settings: Settings, rater: SimulatedRater, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    n, count = settings.n_items, settings.n_pairs
    match settings.design:
        case "adaptive" | "adaptive_shape":
            batch, shape = -(-count // settings.batches), settings.design == "adaptive_shape"
            return collect_adaptively(rater, n, count, rng, batch=batch, shape=shape)
        case "random":
            pairs = designs.random_design(n, count, rng)
        case "regular":
            pairs = designs.regular_design(n, count, rng)
        case "small_world":
            pairs = designs.small_world_design(n, count, rng, rewiring=settings.rewiring)
        case "scale_free":
            import networkx as nx

            links = min(-(-count // n), n - 1)
            graph = nx.barabasi_albert_graph(n, links, seed=int(rng.integers(2**32)))
            pairs = designs.graph_design(graph, count, rng)
    return rater.vote(pairs)


def score(data: Comparisons, result: Any) -> dict[str, float]:
    """Errors of scale, and intervals, are scored only where both sides are in log odds."""
    estimate, truth = as_estimate(result, data.n_items), data.truth
    left, right = truth.test.T
    lead = estimate.scores[left] - estimate.scores[right]
    found = {
        "r2": measures.r_squared(estimate.scores, truth.scores),
        "accuracy": measures.accuracy(lead, truth.scores[left] > truth.scores[right]),
        "kendall": measures.kendall_tau(estimate.scores, truth.scores),
        "vote_accuracy": measures.accuracy(lead, truth.left_wins),
    }
    if estimate.log_odds:
        found["log_loss"] = measures.log_loss(lead, truth.left_wins)
    if estimate.log_odds and truth.logistic:
        log_odds = truth.scores / truth.sigma
        found["rmse"] = measures.centred_rmse(estimate.scores, log_odds)
        if estimate.low is not None and estimate.high is not None:
            found["coverage"] = measures.coverage(estimate.low, estimate.high, log_odds)
            found["width"] = float(np.mean(estimate.high - estimate.low))
    return found

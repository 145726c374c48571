"""Simulated items and simulated raters."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from raterlab.algorithms.errors import InputError, unknown
from raterlab.algorithms.pairwise.links import win_chance
from raterlab.algorithms.pairwise.wins import check_item_count

Distribution = Literal["uniform", "gaussian", "skewed"]
Noise = Literal["logistic", "legacy"]

# The spread of scores that are uniform from -5 to 5, as in Chen et al. (2016).
PAPER_SD = 5 / math.sqrt(3)


def true_scores(
    n_items: int,
    rng: np.random.Generator,
    *,
    distribution: Distribution = "uniform",
    sd: float = PAPER_SD,
) -> np.ndarray:
    """Draw from a population with mean zero and this spread. "skewed" is a gamma of shape 4."""
    check_item_count(n_items)
    if distribution == "uniform":
        return sd * math.sqrt(3) * rng.uniform(-1, 1, n_items)
    if distribution == "gaussian":
        return sd * rng.standard_normal(n_items)
    if distribution == "skewed":
        return sd * (rng.standard_gamma(4, n_items) - 4) / 2
    raise unknown("distribution", distribution, get_args(Distribution))


@dataclass(frozen=True)
class SimulatedRater:
    """Call it with two arrays of item numbers, and it says where the left item wins.

    Under "logistic" noise the left item wins with chance q, the logistic function of its lead over
    `sigma`. "legacy" is the milder noise of the scripts behind Chen et al. (2016), which reverse
    the true order with chance q (1 - q). A `careless` share of the votes are coin tosses.
    """

    scores: np.ndarray
    rng: np.random.Generator
    sigma: float = 1.0
    noise: Noise = "logistic"
    careless: float = 0.0

    def __post_init__(self) -> None:
        if self.noise not in get_args(Noise):
            raise unknown("noise", self.noise, get_args(Noise))
        if not (self.sigma >= 0 and 0 <= self.careless <= 1):
            raise InputError(
                "sigma must be at least 0, and careless from 0 to 1; "
                f"got {self.sigma} and {self.careless}."
            )

    def chance(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """The chance that the left item wins."""
        lead = self.scores[left] - self.scores[right]
        chance = win_chance(lead / self.sigma) if self.sigma else (1 + np.sign(lead)) / 2
        if self.noise == "legacy":
            chance = 0.5 + np.sign(lead) * (0.5 - chance * (1 - chance))
        return chance + self.careless * (0.5 - chance)

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return self.rng.random(len(left)) < self.chance(left, right)

    def vote(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The winners and losers of a design's pairs."""
        left, right = pairs[:, 0], pairs[:, 1]
        left_wins = self(left, right)
        return np.where(left_wins, left, right), np.where(left_wins, right, left)

"""Calibration of ``raterlab plan pairwise``: plan from simulated pilots, then run the study."""

import tempfile
from dataclasses import dataclass

import numpy as np
import pandas as pd

import raterlab
from raterlab.algorithms import pairwise
from raterlab.algorithms.curves import crossing
from raterlab.algorithms.pairwise.measures import r_squared

PILOTS, PILOT_ITEMS, ITEMS = 50, 200, 1000


@dataclass(frozen=True)
class Population:
    name: str
    sd: float
    target: float
    pilot_votes: int
    distribution: str = "gaussian"
    careless: float = 0.0
    heavy_tails: bool = False
    second_taste: float = 0.0

    def rater(self, n, rng):
        """True scores, and a crowd. With `second_taste`, half of it leans each way on each item."""
        truth = pairwise.true_scores(n, rng, distribution=self.distribution, sd=self.sd)
        if self.heavy_tails:
            truth = self.sd * rng.standard_t(4, n) / 2**0.5
        lean = rng.normal(0, self.second_taste, n)
        a, b = (
            pairwise.SimulatedRater(scores, rng, careless=self.careless)
            for scores in (truth + lean, truth - lean)
        )
        return truth, lambda *pair: np.where(rng.random(len(pair[0])) < 0.5, a(*pair), b(*pair))


POPULATIONS = [
    Population("Uniform, as in the paper", 2.887, 0.9, 3000, "uniform"),
    Population("Gaussian, spread 1.2", 1.2, 0.9, 3000),
    Population("Gaussian, spread 0.53", 0.53, 0.8, 4000),
    Population("Unmodelled: 25% careless votes", 2.887, 0.9, 3000, "uniform", careless=0.25),
    Population("Unmodelled: heavy tails (t, 4)", 1.5, 0.9, 3000, heavy_tails=True),
    Population("Unmodelled: two camps of raters", 1.5, 0.9, 3000, second_taste=1.5),
]


def collect(population, n, count, design, rng):
    truth, rater = population.rater(n, rng)
    if design == "adaptive":
        return *pairwise.collect_adaptively(rater, n, count, rng, batch=-(-count // 10)), truth
    left, right = pairwise.regular_design(n, count, rng).T
    left_wins = rater(left, right)
    return np.where(left_wins, left, right), np.where(left_wins, right, left), truth


def achieved(population, count, design, rng):
    winner, loser, truth = collect(population, ITEMS, int(count), design, rng)
    return r_squared(pairwise.fit_bradley_terry(winner, loser, ITEMS).scores, truth)


def true_minimum(population, near, design, rng):
    counts = near * np.array([0.7, 1, 1.4, 2, 3])
    means = [np.mean([achieved(population, k, design, rng) for _ in range(20)]) for k in counts]
    return crossing(counts, np.array([means]), population.target, best=1.0)[0]


def planned(population, rng, out):
    winner, loser, _ = collect(population, PILOT_ITEMS, population.pilot_votes, "regular", rng)
    pilot, target = pd.DataFrame({"winner": winner, "loser": loser}), {"r2": population.target}
    plan = raterlab.plan("pairwise", data=pilot, items=ITEMS, target=target, out=out, workers=0)
    return plan.budgets


def main():
    print("| Population | Design | True minimum | Median plan | Plan meets target (50%) |"
          " Upper end meets it (97.5%) |\n" + "|---" * 6 + "|")  # fmt: skip
    for number, population in enumerate(POPULATIONS):
        rng = np.random.default_rng([2000, number])
        with tempfile.TemporaryDirectory() as out:
            plans = pd.concat(planned(population, rng, out) for _ in range(PILOTS))
        for design in "regular", "adaptive":
            rows = plans[plans["design"] == design]
            median = rows["budget"].median()
            minimum = true_minimum(population, median, design, rng)
            met, met_high = (
                np.mean([achieved(population, k, design, rng) >= population.target for k in counts])
                for counts in (rows["budget"], rows["high"])
            )
            print(
                f"| {population.name} | {design} | {minimum:,.0f} | {median / minimum - 1:+.0%} |",
                f"{met:.0%} | {met_high:.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

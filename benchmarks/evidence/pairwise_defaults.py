"""The defaults of `pairs` and `rank`, on simulated raters: accuracy, coverage and scale."""

import sys

import numpy as np
import pandas as pd

import raterlab
from benchmarks.timing import python
from raterlab.algorithms import pairwise
from raterlab.algorithms.pairwise.measures import coverage, r_squared

BATCHES = 10
# Items, votes per item, the scores' shape and spread, and the number of studies.
POPULATIONS = [
    (2000, 10, "uniform", 2.887, 20),
    (2000, 4, "uniform", 2.887, 20),
    (2000, 30, "uniform", 2.887, 10),
    (2000, 10, "gaussian", 2.887, 20),
    (2000, 10, "skewed", 2.887, 20),
    (2000, 10, "gaussian", 0.53, 60),
    (2000, 40, "gaussian", 0.53, 20),
    (2000, 20, "uniform", 0.32, 60),
    (100, 10, "gaussian", 1.0, 100),
    (10, 4, "gaussian", 1.0, 200),
]


def study(items, per_item, distribution, sd, seed, *, adaptive):
    """R² and coverage of one collection. Without votes, `pairs` gives the regular design."""
    rng = np.random.default_rng([1000, seed])
    truth = pairwise.true_scores(items, rng, distribution=distribution, sd=sd)
    rater, batches, votes = pairwise.SimulatedRater(truth, rng), BATCHES if adaptive else 1, None
    for _ in range(batches):
        batch = raterlab.pairs(range(items), per_item * items // batches, votes=votes, seed=seed)
        left_wins = rater(*batch.to_numpy().astype(int).T)
        votes = pd.concat([votes, batch.assign(winner=np.where(left_wins, "left", "right"))])
    ranking = raterlab.rank(votes)
    truth = truth[ranking["item"].astype(int)]
    score, low, high = ranking[["score", "low", "high"]].to_numpy().T
    return r_squared(score, truth), coverage(low, high, truth)


def million_items():
    rng = np.random.default_rng(0)
    truth = pairwise.true_scores(10**6, rng)
    pairs = pairwise.regular_design(10**6, 8 * 10**6, rng)
    winner, loser = pairwise.SimulatedRater(truth, rng).vote(pairs)
    fit = pairwise.fit_bradley_terry(winner, loser, 10**6)
    assert fit.converged
    assert 0.92 < coverage(fit.low, fit.high, truth) < 0.97


def main():
    print("| Items | Votes per item | Scores, spread | R², regular | R², adaptive | Gain ± s.e. |"
          " Coverage, regular | Coverage, adaptive |\n" + "|---" * 8 + "|")  # fmt: skip
    for *population, seeds in POPULATIONS:
        regular, adaptive = (
            np.array([study(*population, seed, adaptive=adaptive) for seed in range(seeds)])
            for adaptive in (False, True)
        )
        gain = adaptive[:, 0] - regular[:, 0]
        (r2, covered), (r2_adaptive, covered_adaptive) = regular.mean(0), adaptive.mean(0)
        print(
            "| {:,} | {} | {}, {} |".format(*population),
            f"{r2:.3f} | {r2_adaptive:.3f} | {gain.mean():+.3f} ± {gain.std() / seeds**0.5:.3f} |",
            f"{covered:.1%} | {covered_adaptive:.1%} |",
            flush=True,
        )
    used = python("-m", "benchmarks.evidence.pairwise_defaults", "million")
    print(
        "\nA million items and 8 million votes, simulated and fitted with intervals: "
        f"{used.cpu_seconds:.0f} CPU-seconds, {used.peak_bytes / 1e9:.2f} GB."
    )


if __name__ == "__main__":
    million_items() if "million" in sys.argv else main()

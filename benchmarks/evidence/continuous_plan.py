"""Are continuous plans calibrated?

``python -m benchmarks.evidence.continuous_plan [PILOTS [POPULATION ...]]``

For each known population, 50 pilots of 5 annotators each give a plan. Fresh recordings, asked in
five equal batches, show how often each mix really meets the target, and which is really cheapest.
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from scipy.special import ndtr

import raterlab
from raterlab.experiments.continuous import methods
from raterlab.experiments.continuous.simulation import Settings, simulate

TARGET, ASSURANCE, SECONDS = 0.95, 0.8, 120
PRICES = {"annotator": 1.0, "comparison": 0.1}
# The settings of each population, and whether its pilots come with their truth.
POPULATIONS = {
    "as assumed, no truth": ({"inconsistency": 0.13}, False),
    "slow, on quick waves, with truth": ({"shape": "waves", "pace": 1.3, "lag": 2.2}, True),
    "unseen lag, bent scale and noisy rater": (
        {"lag": 3.0, "curvature": 2.0, "transient": 0.09, "rater_noise": 0.12},
        False,
    ),
}
PANELS, BUDGETS, RECORDINGS = [1, 2, 3, 5, 8], [5, 10, 20, 40, 80, 160], 50


def recording(rng, population, **changes):
    cell = Settings(duration=SECONDS, batches=5, **population, **changes).model_dump()
    return simulate(rng, **cell)


def correlation(rng, population, annotators, comparisons) -> float:
    data = recording(rng, population, annotators=int(annotators), comparisons=int(comparisons))
    return methods.score(data, methods.correction(data, rng))["pearson"]


def true_minimum(rng, population) -> float:
    """The cheapest total on a grid of mixes, interpolating the budget for each panel."""
    totals, fine = [], np.geomspace(BUDGETS[0], BUDGETS[-1], 200)
    for size in PANELS:
        r = [[correlation(rng, population, size, k) for _ in range(RECORDINGS)] for k in BUDGETS]
        logs = np.log(1 - np.array(r))
        # A smooth curve, or the least of several noisy totals would be too low.
        mean = np.polyval(np.polyfit(np.log(BUDGETS), logs.mean(axis=1), 2), np.log(fine))
        spread = np.polyval(np.polyfit(np.log(BUDGETS), logs.std(axis=1, ddof=1), 1), np.log(fine))
        enough = fine[ndtr((np.log(1 - TARGET) - mean) / spread) >= ASSURANCE]
        totals.append(
            size * PRICES["annotator"] + enough.min(initial=np.inf) * PRICES["comparison"]
        )
    return min(totals)


def planned(rng, population, has_truth, seed) -> dict[str, float]:
    data = recording(rng, population, annotators=5)
    pilot = pd.DataFrame(data.traces.T).add_prefix("a")
    pilot["time"] = np.arange(data.truth.size) / data.rate
    if has_truth:
        pilot["truth"] = data.truth
    with tempfile.TemporaryDirectory() as out:
        question = {"data": pilot, "target": {"r": TARGET}, "price": PRICES, "seed": seed}
        budgets = raterlab.plan("continuous", **question, out=out, workers=0).budgets
    annotators, comparisons = budgets["budget"][:2]
    met = np.nan
    if np.isfinite(annotators):
        r = [correlation(rng, population, annotators, comparisons) for _ in range(20)]
        met = np.mean(np.array(r) >= TARGET)
    return {"met": met, **budgets.loc[0, ["total", "total_low", "total_high"]]}


def main(pilots: int = 50, *numbers: int) -> None:
    for number in numbers or range(len(POPULATIONS)):
        name, (population, has_truth) = list(POPULATIONS.items())[number]
        rng = np.random.default_rng([8, number])
        least = true_minimum(rng, population)
        plans = pd.DataFrame([planned(rng, population, has_truth, seed) for seed in range(pilots)])
        covered = ((plans["total_low"] <= least) & (least <= plans["total_high"])).mean()
        print(
            f"{name}: met {plans['met'].mean():.0%} of the time (promised {ASSURANCE:.0%});"
            f" median plan {plans['total'].median():.2f}, true minimum {least:.2f},"
            f" inside {covered:.0%} of intervals; {plans['met'].isna().sum()} unreachable.",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

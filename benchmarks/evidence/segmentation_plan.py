"""Do plans from pilots keep their promise?

    python -m benchmarks.evidence.segmentation_plan [PILOTS] [FOLDER]

Each population gives PILOTS (default 50) pilots of 10 viewers. The truth is found by collecting
groups of every size from the population itself. FOLDER, holding the public commercial.txt, adds
its 64 real viewers of one movie as a population. Each pilot takes about two CPU-seconds.
"""

import logging
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import raterlab
from raterlab.algorithms.segmentation import Viewers, simulate_movie, simulate_presses
from raterlab.algorithms.segmentation.chance import beats_chance
from raterlab.algorithms.segmentation.pilot import stability
from raterlab.algorithms.segmentation.presses import pack, take

DURATION, PILOT, TARGET, CROWD, GROUPS = 300.0, 10, 0.8, 5000, 1000


def populations(rng, folder):
    """A name, and a crowd to draw viewers from."""

    def crowd(events, miss, people=CROWD, **viewers):
        movie = simulate_movie(rng, duration=DURATION, events=events, miss=miss)
        return simulate_presses(movie, people, rng, viewers=Viewers(**viewers))

    yield "coarse", crowd(17, 0.55, jitter=1.2, false_rate=1.0)
    yield "fine", crowd(60, 0.5, jitter=0.8, false_rate=3.0)
    yield "a third careless", crowd(17, 0.5, careless=1 / 3)
    # Two camps see different boundaries, and press with their own delays and heavy-tailed errors.
    camps = crowd(12, 0.3, CROWD // 2, lag_spread=0.8) + crowd(20, 0.5, CROWD // 2, lag_spread=0.8)
    yield "two camps", [np.abs(own + 0.3 * rng.standard_t(2, len(own))) for own in camps]
    if folder:
        rows = pd.read_csv(Path(folder) / "commercial.txt", sep="\t").query("movieName == '3Iron'")
        yield (
            "real",
            [own.to_numpy() for _, own in rows.query("grain == 'f'").groupby("subid").bpTime],
        )


def calibrate(crowd, pilots, rng, out):
    presses = pack(crowd, DURATION)

    def groups(n, count):
        people = rng.choice(len(crowd), (count, n), replace=False)
        return [take(presses, row) for row in people]

    @cache
    def achieved(goal, n):
        if np.isinf(n) or 2 * n > len(crowd):
            return np.nan
        if goal == "power":
            return np.mean([beats_chance(*groups(n, 1), DURATION, rng) for _ in range(GROUPS)])
        return np.mean([stability(*groups(n, 2), DURATION) for _ in range(GROUPS // 5)])

    plans = []
    for seed in range(pilots):
        pilot = groups(PILOT, 1)[0]
        table = pd.DataFrame(
            {"participant": np.repeat(pilot.everyone, pilot.counts), "seconds": pilot.values}
        )
        options = {"settings": {"duration": DURATION}, "columns": {"time": "seconds"}}
        plan = raterlab.plan("segmentation", data=table, seed=seed, workers=0, out=out, **options)
        plans.append(plan.budgets)
    for goal, rows in pd.concat(plans).groupby("goal"):
        truth = next((n for n in range(2, 257) if achieved(goal, n) >= TARGET), np.nan)
        reached = pd.Series([achieved(goal, n if np.isinf(n) else int(n)) for n in rows["budget"]])
        yield {
            "goal": goal,
            "true minimum": truth,
            "median plan": rows["budget"].median(),
            "mean achieved": reached.mean(),
            "plans that reach it": np.mean(rows["budget"] >= truth),
            "upper limits that do": np.mean(rows["high"] >= truth),
            "intervals that cover": np.mean((rows["low"] <= truth) & (truth <= rows["high"])),
            "unreachable": np.isinf(rows["budget"]).sum(),
        }


def main(pilots=50, folder=None, seed=11):
    logging.disable(logging.WARNING)
    rng = np.random.default_rng(int(seed))
    for name, crowd in populations(rng, folder):
        with tempfile.TemporaryDirectory() as out:
            table = pd.DataFrame(calibrate(crowd, int(pilots), rng, out))
        print(f"\n{name}\n{table.round(2).to_string(index=False)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

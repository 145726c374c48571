"""Which resampling scheme tells the truth about a known population?

Pools of 40 simulated viewers are resampled as real data would be. Each scheme's mean and SD are
set against those of groups of fresh viewers: a ratio of 1 is right. About 25 CPU-seconds.
"""

import numpy as np
import pandas as pd

from raterlab.algorithms.segmentation import conditions
from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.inference import restore_spread
from raterlab.algorithms.segmentation.simulate import Viewers, simulate_movie, watch

DURATION, POOL, POOLS, DRAWS, FRESH = 400.0, 40, 60, 40, 2000
SIZES = (4, 8, 16, 24, 32)
MEASURES = ["agreement_index", "surprise_index", "peak_to_peak", "peakiness"]
# Events, share missed, bandwidth factor and viewers: none of them used to fit the correction.
POPULATIONS = {
    "coarse": (24, 0.55, 0.1, Viewers(jitter=1.0, false_rate=1.0, careless=0.1)),
    "fine": (85, 0.45, 0.05, Viewers(jitter=0.7, false_rate=3.0, rate_spread=0.5)),
}


def resample(pool, n, smoothing, rng, *, count, paper=False):
    draws = (conditions.draw(pool, n, smoothing, rng, paper=paper) for _ in range(count))
    table = pd.DataFrame(map(conditions.same, draws)).filter(MEASURES)
    return table.apply(pd.to_numeric, errors="coerce")


def ratios(events, miss, adjust, viewers, rng):
    movie = simulate_movie(rng, duration=DURATION, events=events, miss=miss)
    smoothing = Smoothing(DURATION, adjust)
    everyone, *pools = (
        conditions.make_pools([watch(movie, size, viewers, rng)], [np.arange(size)])[0]
        for size in [10_000] + [POOL] * POOLS
    )
    for n in SIZES:
        fresh = resample(everyone, n, smoothing, rng, count=FRESH)
        for pool in pools:
            distinct = resample(pool, n, smoothing, rng, count=DRAWS)
            schemes = {
                "with replacement (paper)": resample(
                    pool, n, smoothing, rng, count=DRAWS, paper=True
                ),
                "distinct": distinct,
                "distinct, spread restored (default)": distinct.apply(
                    lambda values, n=n: restore_spread(values, values.name, n / POOL)
                ),
            }
            for scheme, table in schemes.items():
                for measure, values in table.items():
                    truth = fresh[measure]
                    yield (
                        measure,
                        scheme,
                        n,
                        values.mean() / truth.mean(),
                        values.var() / truth.var(),
                    )


def main():
    rng = np.random.default_rng(7)
    for name, population in POPULATIONS.items():
        rows = pd.DataFrame(
            ratios(*population, rng), columns=["measure", "scheme", "n", "mean", "sd"]
        )
        table = rows.groupby(["measure", "scheme", "n"]).mean()
        table["sd"] **= 0.5
        print(f"\n{name}\n{table.unstack().round(2).to_string()}")


if __name__ == "__main__":
    main()

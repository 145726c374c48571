"""Each method on fresh simulated recordings: ``python -m benchmarks.evidence.continuous_methods``.

Every method gets the same recordings. The ordinal methods may ask 400
comparisons, and the correction 100.
"""

import numpy as np
import pandas as pd

from raterlab.algorithms import continuous
from raterlab.experiments.continuous import methods
from raterlab.experiments.continuous.simulation import Settings, simulate

SHAPES = ["plateaus", "waves", "bursts"]
RECORDINGS = 30
ROWS = {
    **{name: (name, {}) for name in ("mean", "aligned_mean", "oracle_lags", "consensus")},
    **{name: (name, {"comparisons": 400}) for name in ("ordinal", "ordinal_shape")},
    **{name: (name, {}) for name in ("correction", "anchored")},
    "correction, 25": ("correction", {"comparisons": 25}),
    "correction, near chance": ("correction", {"rater_noise": 0.5}),
    "correction, guessing": ("correction", {"rater_noise": 50}),
}


def recording(shape: str, seed: int, **settings):
    rng = np.random.default_rng([2024, SHAPES.index(shape), seed])
    return simulate(rng, **Settings(shape=shape, batches=5, **settings).model_dump()), rng


def accuracy() -> pd.DataFrame:
    rows = []
    for label, (method, settings) in ROWS.items():
        for shape in SHAPES:
            for seed in range(RECORDINGS):
                data, rng = recording(shape, seed, **settings)
                found = methods.score(data, methods.METHODS[method](data, rng))
                rows.append({"method": label, "shape": shape, **found})
    values = ["pearson", "ccc", "asked", "coverage"]
    return pd.DataFrame(rows).pivot_table(values, "method", "shape", sort=False)


def screening() -> str:
    good = lost = caught = 0
    panels = [(shape, seed) for shape in SHAPES for seed in range(100)]
    for shape, seed in panels:
        population = ("unpredictable", "predictable")[seed % 2]
        data, rng = recording(shape, seed, annotators=3 + seed % 8, population=population)
        lost += len(continuous.screen_traces(data.traces, rate=data.rate))
        good += len(data.traces)
        crowd = np.vstack([data.traces, data.traces[:3]])
        crowd = continuous.add_faults(crowd, rng, rate=data.rate, constant=1, random=1, inverted=1)
        caught += sum(
            row >= len(data.traces) for row in continuous.screen_traces(crowd, rate=data.rate)
        )
    bad = 3 * len(panels)
    return f"Screening lost {lost} of {good} good traces, and caught {caught} of {bad} bad."


if __name__ == "__main__":
    print(accuracy().round(3).to_string(na_rep=""))
    print(screening())

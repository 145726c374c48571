"""How many ratings per item, and how to average them, if some simulated raters are careless?"""

import numpy as np

import raterlab


def simulate(rng, raters: int = 5, careless: float = 0.2):
    truth = rng.uniform(1, 7, size=50)
    ratings = truth + rng.normal(0, 0.8, size=(raters, 50))
    guessing = rng.random(raters) < careless
    ratings[guessing] = rng.uniform(1, 7, size=(guessing.sum(), 50))
    return {"ratings": ratings, "truth": truth}


def mean(data, rng):
    return data["ratings"].mean(axis=0)


def median(data, rng):
    return np.median(data["ratings"], axis=0)


def score(data, estimate):
    return {"rmse": np.sqrt(np.mean((estimate - data["truth"]) ** 2))}


STUDY = raterlab.Study(
    name="ratings",
    simulate=simulate,
    methods={"mean": mean, "median": median},
    score=score,
    grid={"raters": [3, 5, 9, 15, 25, 41], "careless": [0.0, 0.3]},
    replicates=100,
    metrics={"rmse": raterlab.Metric(better="lower", label="RMS error", best=0)},
    curves=[raterlab.Curve("rmse", x="raters", targets=[0.4])],
)

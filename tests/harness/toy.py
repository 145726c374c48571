"""A study whose answers are known: estimate the centre of a normal sample."""

import dataclasses

import numpy as np

import raterlab


def simulate(rng, n: int = 4, spread: float = 1.0, name: str = "plain"):
    return rng.normal(0, spread, n)


def mean(data, rng):
    return data.mean()


def noisy(data, rng):
    return data.mean() + rng.normal(0, 0.1)


def score(data, estimate):
    return {"error": estimate**2, "estimate": estimate}


STUDY = raterlab.Study(
    name="toy",
    simulate=simulate,
    methods={"mean": mean, "noisy": noisy},
    score=score,
    grid={"n": [2, 4, 8, 16]},
    replicates=10,
    metrics={"error": raterlab.Metric("lower", best=0), "estimate": raterlab.Metric()},
    curves=[raterlab.Curve("error", "n", targets=[0.2])],
)


def changed(**fields):
    return dataclasses.replace(STUDY, **fields)


def run(out, study=STUDY, **options):
    quiet = {"workers": 0, "report": False, "publish": False}
    return raterlab.run(study, out=out, **quiet | options)


def numbers(tables):
    """The results without the timings, which differ from run to run."""
    return tables.results.drop(columns="seconds")


def values(tables, **where):
    rows = tables.results
    return rows.loc[np.all([rows[k] == v for k, v in where.items()], axis=0), "value"].to_numpy()

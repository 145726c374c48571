"""The paper's test of validity on simulated films: do the fused signals order them as rated?"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.evaluation import AGGREGATES
from raterlab.algorithms.continuous.traces import Floats
from raterlab.algorithms.intervals import Z95
from raterlab.experiments.continuous.simulation import RATE

PEAKS = np.array([0.5, 0.6, 0.7, 0.8, 0.9])
REPLICATES = 20
SECONDS, ANNOTATORS, COMPARISONS = 150, 10, 400


def film_ratings(rng: Generator) -> pd.DataFrame:
    """``method, aggregate, mean, low, high`` of the rank correlation with the films' true peaks."""
    rows = [
        (method, by, continuous.rating_correlation(signals, PEAKS, by=by))
        for _ in range(REPLICATES)
        for method, signals in _fused_films(rng).items()
        for by in AGGREGATES
    ]
    table = pd.DataFrame(rows, columns=["method", "aggregate", "rho"])
    found = table.groupby(["method", "aggregate"], sort=False)["rho"].agg(["mean", "sem"])
    margin = Z95 * found.pop("sem")
    high = (found["mean"] + margin).clip(upper=1)
    return found.assign(low=found["mean"] - margin, high=high).reset_index()


def _fused_films(rng: Generator) -> dict[str, list[Floats]]:
    truths, panels = zip(*(_film(peak, rng) for peak in PEAKS), strict=True)
    clips = [continuous.find_regions(panel, rate=RATE) for panel in panels]
    owner = np.repeat(np.arange(len(clips)), [len(clip.regions) for clip in clips])
    seconds = np.vstack([clip.regions for clip in clips]) / RATE
    pairs = np.column_stack(continuous.draw_pairs(owner.size, COMPARISONS, rng))
    questions = continuous.make_questions(seconds[pairs, 0], seconds[pairs, 1], clip=owner[pairs])
    answers = continuous.simulate_answers(truths, questions, rng, rate=RATE)
    paper: dict[str, Any] = {"embedding": "tste", "keep_shape": False}
    model = continuous.build_error_model([continuous.find_consensus(p, rate=RATE) for p in panels])
    belief = continuous.correct(model)
    batch = continuous.choose_questions(belief, COMPARISONS, rng)
    outcome = continuous.simulate_answers(truths, batch, rng, rate=RATE)
    return {
        "aligned_mean": [clip.baseline for clip in clips],
        "ordinal": continuous.ordinal_signal(clips, pairs[:, 0], pairs[:, 1], answers, **paper),
        "correction": continuous.correct(model, batch, outcome).values,
    }


def _film(peak: float, rng: Generator) -> tuple[Floats, Floats]:
    bursts = continuous.simulate_truth("bursts", rng, duration=SECONDS, rate=RATE)
    truth = np.interp(bursts, [bursts.min(), bursts.max()], [bursts.min(), peak])
    traces = continuous.simulate_traces(truth, ANNOTATORS, rng, rate=RATE)
    return truth, continuous.add_faults(traces, rng, rate=RATE, constant=2, random=1)

"""What each mix of annotators and comparisons buys, from one small sweep.

A replicate asks in doubling batches and is scored after each, so it covers every budget. The
logarithm of 1 - r is nearly normal, and nearly linear in one over the root of the panel's size.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import create_model
from scipy.special import ndtr, ndtri
from scipy.stats import binom

from raterlab.algorithms.continuous import bridge_gaps, pearson
from raterlab.algorithms.continuous.traces import Floats, Integers
from raterlab.experiments.continuous import simulation
from raterlab.experiments.continuous.methods import corrections
from raterlab.experiments.continuous.pilot import HIDDEN, SEEN
from raterlab.harness.study import Study
from raterlab.harness.tables import Tables

PANELS = [1, 2, 4, 10]
REPLICATES = 40
ANNOTATORS = np.arange(1, 31)
FIRST_BATCH = 8
UNCERTAIN = [*SEEN, *HIDDEN]

_DOUBTS: dict[str, Any] = {f"{name}_doubt": (float, 0.0) for name in UNCERTAIN}
_Settings = create_model("Settings", __base__=simulation.Settings, **_DOUBTS)


@dataclass(frozen=True)
class Surface:
    """The log of 1 - r, by the number of good `ANNOTATORS` (rows) and of `comparisons` (columns).

    `luck` is its SD between recordings, `doubt` the SD that the pilot leaves, and `error` the
    simulation's own standard error.
    """

    comparisons: Integers
    mean: Floats
    luck: Floats
    doubt: Floats
    error: Floats

    def chance(self, target: float, faulty: float, draw: float | None = None) -> Floats:
        """How often a recording meets the target, by the number of annotators hired.

        `draw`, a standard normal, picks one of the worlds that the evidence allows.
        """
        mean, spread = self._world(draw)
        met = ndtr((math.log(max(1 - target, 1e-300)) - mean) / spread)
        if not faulty:
            return met
        good = binom.pmf(ANNOTATORS, ANNOTATORS[:, None], 1 - faulty)
        # One good annotator cannot outvote a bad one.
        good[1:, 0] = 0
        return good @ met

    def reached(self, share: float, draw: float | None = None) -> Floats:
        """The r that this share of recordings reach, by the number of good annotators."""
        mean, spread = self._world(draw)
        return 1 - np.exp(mean + ndtri(share) * spread)

    def _world(self, draw: float | None) -> tuple[Floats, Floats]:
        if draw is None:
            return self.mean, np.hypot(self.luck, self.doubt)
        return self.mean + draw * np.hypot(self.doubt, self.error), self.luck


def planning_study(settings: dict[str, Any], doubts: dict[str, float]) -> Study:
    """`settings` has the largest budget, as `comparisons`. Each replicate redraws doubtful ones."""
    widths = {f"{name}_doubt": width for name, width in doubts.items()}
    return Study(
        name="continuous-plan",
        simulate=_simulate,
        methods={"correction": _signals},
        score=_score,
        settings=_Settings,
        grid={**settings, **widths, "annotators": PANELS},
        replicates=REPLICATES,
    )


def fit_surface(tables: Tables) -> Surface:
    scores = tables.results.pivot(
        index=["annotators", "replicate"], columns="metric", values="value"
    )
    budgets = np.array([0, *_budgets(int(tables.manifest.fixed["comparisons"] or 0))])
    logs = np.log(np.maximum(1 - scores[[f"r_{k}" for k in budgets]].to_numpy(), 1e-9))
    draws = scores[[name for name in UNCERTAIN if name in scores]].to_numpy()
    sizes = _by_size(scores.index.get_level_values("annotators").to_numpy(float))
    design = np.column_stack([sizes, draws])
    slopes = np.linalg.lstsq(design, logs)[0]
    variance = ((logs - design @ slopes) ** 2).sum(axis=0) / (len(design) - design.shape[1])
    shares = np.linalg.inv(design.T @ design)
    # Noise alone would give the slopes on the draws some size, so that much is taken off.
    doubt = np.maximum((slopes[2:] ** 2).sum(axis=0) - shares.diagonal()[2:].sum() * variance, 0)
    every = _by_size(ANNOTATORS)
    mean = np.minimum.accumulate(np.minimum.accumulate(every @ slopes[:2], axis=0), axis=1)
    error = np.outer(((every @ shares[:2, :2]) * every).sum(axis=1), variance)
    fine = np.unique(np.geomspace(4, budgets[-1] + 4, 120).round().astype(np.int64)) - 4
    units = np.eye(budgets.size)
    between = np.array([np.interp(np.log(fine + 4), np.log(budgets + 4), unit) for unit in units])
    luck, doubt, error = (np.sqrt(part @ between) for part in (variance + 1e-12, doubt, error))
    return Surface(fine, mean @ between, luck, doubt, error)


def _by_size(annotators: np.ndarray) -> Floats:
    return np.column_stack([np.ones(annotators.size), annotators**-0.5])


def _budgets(most: int) -> list[int]:
    return [FIRST_BATCH << step for step in range((most // FIRST_BATCH).bit_length())]


def _simulate(rng: Generator, **cell: Any) -> tuple[simulation.Recording, dict[str, float]]:
    draws = {name: rng.standard_normal() for name in UNCERTAIN if cell[f"{name}_doubt"]}
    drawn = {name: cell[name] * math.exp(z * cell[f"{name}_doubt"]) for name, z in draws.items()}
    return simulation.simulate(rng, **cell | drawn), draws


def _signals(data: tuple[simulation.Recording, Any], rng: Generator) -> dict[int, Floats]:
    beliefs = corrections(data[0], rng, _budgets(data[0].asking.comparisons))
    return {len(belief.asked): bridge_gaps(belief.values[0]) for belief in beliefs}


def _score(data: tuple[simulation.Recording, Any], signals: dict[int, Floats]) -> dict[str, float]:
    recording, draws = data
    return draws | {
        f"r_{k}": np.nan_to_num(pearson(v, recording.truth)) for k, v in signals.items()
    }

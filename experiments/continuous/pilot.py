"""Fitting the simulator to pilot traces, by simulating many pilots like it.

Each simulated pilot has its own settings and is reduced to a few statistics. The kind of signal is
the one whose statistics are likeliest, and a regression from statistics to settings gives the rest
together with their uncertainty.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_args

import numpy as np

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.selection import trend_width
from raterlab.algorithms.continuous.traces import Floats, value_range
from raterlab.algorithms.continuous.truths import Shape
from raterlab.algorithms.errors import InputError
from raterlab.experiments.continuous.panels import Panel
from raterlab.experiments.continuous.simulation import Settings, simulate

# The range of each setting that a pilot can reveal, and of those that also need its truth.
SEEN = {"pace": (0.25, 4.0), "inconsistency": (0.03, 0.35)}
HIDDEN = {"lag": (0.2, 5.0), "overshoot": (0.03, 0.4)}
PILOTS_PER_SHAPE = 150
SHORTEST, LONGEST, MOST_PEOPLE, MOST_CLIPS = 45, 300, 10, 50
# A pilot this many SDs from the simulated ones is unlike all of them.
UNLIKE = 5.0


@dataclass(frozen=True)
class Pilot:
    """`doubts` are the SDs of the logarithms of fitted `settings`."""

    settings: dict[str, Any]
    doubts: dict[str, float]
    traces: int
    faulty: int
    has_truth: bool
    is_typical: bool


def fit_pilot(panels: Sequence[Panel], stated: dict[str, Any]) -> Pilot:
    """`stated` settings of the simulator are held fixed."""
    panels = panels[:: -(-len(panels) // MOST_CLIPS)]
    clips = [continuous.find_consensus(panel.traces, rate=panel.rate) for panel in panels]
    usable = [
        (panel, clip)
        for panel, clip in zip(panels, clips, strict=True)
        if clip.scatter >= 0 and value_range(clip.mean) and clip.mean.size >= SHORTEST * clip.rate
    ]
    if not usable:
        raise InputError(
            f"A pilot needs a clip of at least {SHORTEST} s that two usable annotators rated."
            " Without one, leave out --data and state assumptions with --set."
        )
    has_truth = all(p.truth is not None and value_range(p.truth) for p, _ in usable)
    seen = np.mean([_describe(c, p.truth if has_truth else None) for p, c in usable], axis=0)
    duration = float(np.median([clip.mean.size / clip.rate for _, clip in usable]))
    people = round(np.median([np.count_nonzero(clip.weights) for _, clip in usable]))
    free = tuple(name for name in [*SEEN, *(HIDDEN if has_truth else ())] if name not in stated)
    like = {"duration": min(round(duration), LONGEST), "annotators": min(people, MOST_PEOPLE)}
    tables = {
        shape: _simulated(tuple((stated | like | {"shape": shape}).items()), free, has_truth)
        for shape in ([stated["shape"]] if "shape" in stated else get_args(Shape))
    }
    shape = min(tables, key=lambda shape: sum(_misfit(tables[shape][1], seen)))
    fitted, doubts = _regress(free, *tables[shape], seen)
    return Pilot(
        settings={"shape": shape, "duration": round(duration), **fitted},
        doubts=doubts,
        traces=sum(len(panel.traces) + len(panel.dropped) for panel in panels),
        faulty=sum(len(c.left_out) + len(p.dropped) for p, c in zip(panels, clips, strict=True)),
        has_truth=has_truth,
        is_typical=_misfit(tables[shape][1], seen)[0] < UNLIKE**2,
    )


def _describe(clip: continuous.Consensus, truth: Floats | None) -> Floats:
    """Statistics that do not depend on the units of the ratings."""
    mean = continuous.bridge_gaps(clip.mean)
    signal = mean if truth is None else continuous.bridge_gaps(truth)
    width = trend_width(clip.rate)
    coarse = continuous.bin_means([(signal - signal.mean()) / (signal.std() or 1)], width)[0]
    moves = np.abs(np.diff(coarse)) * clip.rate / width + 1e-6
    found = [
        np.log(moves.mean()),
        np.log(moves.std() / moves.mean() + 0.1),
        np.mean(moves < moves.mean() / 4),
        np.log1p(abs(np.mean(coarse**3))),
        np.log(np.nan_to_num(clip.scatter) / (mean.std() or 1) + 0.02),
    ]
    if truth is not None:
        shifted = continuous.mutual_information_shift([mean], signal, rate=clip.rate)
        error = 1 - np.nan_to_num(continuous.pearson(shifted.traces[0], signal))
        found += [np.log(shifted.lags[0] + 0.5), np.log(error + 0.003)]
    return np.array(found)


@lru_cache(maxsize=12)
def _simulated(
    fixed: tuple[tuple[str, Any], ...], free: tuple[str, ...], has_truth: bool
) -> tuple[Floats, Floats]:
    """The logarithms of the free settings, and the statistics, of many pilots."""
    rng = np.random.default_rng(0)
    low, high = _bounds(free)
    logs = rng.uniform(low, high, (PILOTS_PER_SHAPE, len(free)))
    statistics = []
    for row in np.exp(logs):
        drawn = dict(zip(free, row, strict=True))
        data = simulate(rng, **Settings().model_dump() | dict(fixed) | drawn)
        clip = continuous.find_consensus(data.traces, rate=data.rate, screen=False)
        statistics.append(_describe(clip, data.truth if has_truth else None))
    return logs, np.array(statistics)


def _bounds(free: tuple[str, ...]) -> Floats:
    return np.log([(SEEN | HIDDEN)[name] for name in free]).reshape(-1, 2).T


def _misfit(statistics: Floats, seen: Floats) -> tuple[float, float]:
    """The two parts of a normal deviance: the squared distance, and the log of the volume."""
    covariance = np.cov(statistics.T) + 1e-6 * np.eye(seen.size)
    away = seen - statistics.mean(axis=0)
    return away @ np.linalg.solve(covariance, away), np.linalg.slogdet(covariance)[1]


def _regress(
    free: tuple[str, ...], logs: Floats, statistics: Floats, seen: Floats
) -> tuple[dict[str, float], dict[str, float]]:
    """A linear fit that weighs the simulated pilots nearest the real one most."""
    away = (statistics - seen) / (statistics.std(axis=0) + 1e-9)
    distance = (away**2).sum(axis=1)
    weights = np.exp(-distance / np.median(distance))
    design, root = np.column_stack([np.ones(len(away)), away]), np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq(root * design, root * logs)[0]
    freedom = 1 - design.shape[1] * (weights @ weights) / weights.sum() ** 2
    spread = np.sqrt(weights @ (logs - design @ slopes) ** 2 / weights.sum() / freedom)
    values = np.exp(slopes[0].clip(*_bounds(free)))
    fitted, doubts = (dict(zip(free, v.round(3).tolist(), strict=True)) for v in (values, spread))
    return fitted, doubts

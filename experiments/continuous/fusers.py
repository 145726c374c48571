"""The ways to fuse people's own traces, each behind the same few calls."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.random import Generator

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.asking import EXCERPT
from raterlab.algorithms.continuous.comparisons import NO_QUESTIONS, Questions
from raterlab.algorithms.continuous.traces import Flags, Floats, Integers
from raterlab.algorithms.errors import InputError, unknown
from raterlab.experiments.continuous.panels import Panel

log = logging.getLogger(__name__)

NOT_AN_INLIER = "outside the closer of two clusters"


@dataclass(frozen=True)
class Fused:
    """One clip's signal, why any rows of its panel were left out, and what else is known."""

    value: Floats
    left_out: dict[int, str]
    se: Floats | None = None
    lags: Floats | None = None
    weights: Floats | None = None


@dataclass(frozen=True)
class Fusion:
    """Every clip's signal, what was learnt on the way, and how to choose further questions."""

    clips: list[Fused]
    learnt: dict[str, float]
    ask: Callable[[int, Generator], Questions] | None = None


@dataclass(frozen=True)
class Choices:
    """How to fuse."""

    method: str = "correction"
    keep_all: bool = False
    lag: float | None = None
    excerpt: float | None = None
    anchors: Sequence[float] = ()

    def check(self, *, compares: bool) -> None:
        """Refuse what the method would have to ignore."""
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        if compares and self.method in _AVERAGES:
            able = ", ".join(name for name in METHODS if name not in _AVERAGES)
            raise InputError(f"{self.method} neither asks nor uses comparisons. These do: {able}.")
        special = self.lag is not None or self.excerpt is not None or len(self.anchors)
        if special and self.method != "correction":
            raise InputError(f"lag, excerpt and anchors are for correction, not {self.method}.")


def fuse_panels(
    panels: Sequence[Panel],
    choices: Choices,
    questions: Questions = NO_QUESTIONS,
    outcome: Sequence[float] | Floats = (),
) -> Fusion:
    if choices.method in _AVERAGES:
        return Fusion([_AVERAGES[choices.method](panel, choices) for panel in panels], {})
    return _COMPARING[choices.method](panels, choices, questions, np.asarray(outcome, np.float64))


def _correction(
    panels: Sequence[Panel], choices: Choices, questions: Questions, outcome: Floats
) -> Fusion:
    clips = [
        continuous.find_consensus(panel.traces, rate=panel.rate, screen=not choices.keep_all)
        for panel in panels
    ]
    model = continuous.build_error_model(clips)
    belief = continuous.correct(model, questions, outcome, lag=choices.lag)
    fused = [
        Fused(band.value, clip.left_out, band.se, clip.lags, clip.weights)
        for clip, band in zip(clips, belief.bands, strict=True)
    ]
    learnt = {"lag": belief.lag} | ({"rater_noise": belief.noise} if outcome.size else {})
    excerpt = EXCERPT if choices.excerpt is None else choices.excerpt
    ask = partial(continuous.choose_questions, belief, excerpt=excerpt, anchors=choices.anchors)
    return Fusion(fused, learnt, ask)


def _ordinal(
    panels: Sequence[Panel],
    choices: Choices,
    questions: Questions,
    outcome: Floats,
    *,
    embedding: Literal["bradley_terry", "tste"],
    keep_shape: bool,
) -> Fusion:
    clips = [
        continuous.find_regions(panel.traces, rate=panel.rate, select=not choices.keep_all)
        for panel in panels
    ]
    owner = np.repeat(np.arange(len(clips)), [len(clip.regions) for clip in clips])
    seconds = np.vstack([c.regions / p.rate for c, p in zip(clips, panels, strict=True)])
    asked = _regions_asked(questions, owner, seconds)
    signals = [clip.baseline for clip in clips]
    if outcome.size:
        signals = continuous.ordinal_signal(
            clips, asked[:, 0], asked[:, 1], outcome, embedding=embedding, keep_shape=keep_shape
        )

    def ask(count: int, rng: Generator) -> Questions:
        pairs = np.column_stack(continuous.draw_pairs(owner.size, count + len(asked), rng))
        keys, seen = (np.sort(both, axis=1) @ [owner.size, 1] for both in (pairs, asked))
        pairs = pairs[~np.isin(keys, seen)][:count]
        if len(pairs) < count:
            log.warning(f"Only {len(pairs):,} pairs of the {owner.size:,} flat regions are left.")
        return continuous.make_questions(seconds[pairs, 0], seconds[pairs, 1], clip=owner[pairs])

    fused = [Fused(s, _outliers(c.inliers)) for s, c in zip(signals, clips, strict=True)]
    return Fusion(fused, {"regions": owner.size}, ask)


def _regions_asked(questions: Questions, owner: Integers, seconds: Floats) -> Integers:
    """The flat region that holds the middle of each excerpt."""
    middle, found = (questions.start + questions.end) / 2, np.full(questions.clip.shape, -1)
    for clip in np.unique(owner):
        own, here = np.flatnonzero(owner == clip), questions.clip == clip
        nearest = own[(np.searchsorted(seconds[own, 0], middle[here] + 1e-3) - 1).clip(min=0)]
        inside = np.abs(middle[here] - middle[here].clip(*seconds[nearest].T)) < 1e-3
        found[here] = np.where(inside, nearest, -1)
    if (found < 0).any() or not np.isnan(questions.anchor).all():
        raise InputError(
            "Ordinal deformation can use only answers about its own flat regions. Ask with the"
            " same method and options, or use correction, which takes any excerpts."
        )
    return found


def _outliers(inliers: Flags) -> dict[int, str]:
    return dict.fromkeys(np.flatnonzero(~inliers).tolist(), NOT_AN_INLIER)


def _mean(panel: Panel, choices: Choices) -> Fused:
    return Fused(continuous.plain_mean(panel.traces), {})


def _ewe(panel: Panel, choices: Choices) -> Fused:
    return Fused(continuous.ewe(panel.traces), {}, weights=continuous.ewe_weights(panel.traces))


def _shifted_mean(panel: Panel, choices: Choices) -> Fused:
    shifted = continuous.shift_aligned(panel.traces, rate=panel.rate)
    return Fused(continuous.plain_mean(shifted.traces), {}, lags=shifted.lags)


def _aligned_mean(panel: Panel, choices: Choices) -> Fused:
    selection = continuous.select_inliers(panel.traces, rate=panel.rate, keep_all=choices.keep_all)
    aligned = continuous.align_inliers(panel.traces, selection, rate=panel.rate)
    return Fused(continuous.plain_mean(aligned), _outliers(selection.inliers))


_AVERAGES = {
    "mean": _mean,
    "ewe": _ewe,
    "shifted_mean": _shifted_mean,
    "aligned_mean": _aligned_mean,
}
_COMPARING: dict[str, Callable[..., Fusion]] = {
    "correction": _correction,
    "ordinal": partial(_ordinal, embedding="tste", keep_shape=False),
    "ordinal_shape": partial(_ordinal, embedding="bradley_terry", keep_shape=True),
}
METHODS = [*_COMPARING, *_AVERAGES]

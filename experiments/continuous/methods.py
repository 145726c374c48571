"""The methods of the continuous study, and how they are scored."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.random import Generator

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.selection import trend_width
from raterlab.algorithms.continuous.traces import Floats, bridge_gaps, value_range
from raterlab.algorithms.intervals import Z95
from raterlab.experiments.continuous.simulation import Recording
from raterlab.harness.study import Metric, Undefined

# Where the references lie in the range of values that the annotators used.
ANCHORS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])

METRICS = {
    "pearson": Metric("higher", "Correlation with the truth", best=1.0),
    "spearman": Metric("higher", "Rank correlation with the truth", best=1.0),
    "ccc": Metric("higher", "Concordance with the truth", best=1.0),
    "sda": Metric("higher", "Agreement with the truth's trends (SDA)", best=1.0),
    "coverage": Metric(None, "Share of the truth inside the 95% band"),
    "asked": Metric(None, "Comparisons asked"),
    "used": Metric(None, "Annotators used"),
    "regions": Metric(None, "Flat regions"),
    "flat_share": Metric(None, "Share of the time in flat regions"),
    "agreement": Metric(None, "Mean kappa of the annotators, warped together", tolerance=0.002),
    "learnt_lag": Metric(None, "Learnt lag (s)"),
    "learnt_noise": Metric(None, "Learnt noise of the rater"),
}


@dataclass(frozen=True)
class Estimate:
    """A fused signal, with any standard errors, and further numbers to store as scores.

    A signal that is not `anchored` claims nothing about level and scale, so its band is checked
    against the truth brought to the same mean and SD.
    """

    value: Floats
    se: Floats | None = None
    anchored: bool = False
    facts: Mapping[str, float] = field(default_factory=dict)


def score(data: Recording, result: Any) -> dict[str, float | Undefined]:
    estimate = result if isinstance(result, Estimate) else Estimate(np.asarray(result, float))
    value, truth = estimate.value, data.truth
    if value.shape != truth.shape or not np.isfinite(value).all():
        raise ValueError(
            f"Expected a finite value for each sample, shape {truth.shape}; got {value.shape}."
        )
    coarse = continuous.bin_means([value, truth], trend_width(data.rate))
    found = {
        # A constant says nothing about the truth, which is a bad result and not a missing one.
        "pearson": np.nan_to_num(continuous.pearson(value, truth)),
        "spearman": np.nan_to_num(continuous.spearman(value, truth)),
        "ccc": continuous.ccc(value, truth),
        "sda": continuous.sda(*coarse, tolerance=continuous.step_tolerance(truth)),
    }
    if estimate.se is not None:
        if not estimate.anchored:
            truth = value.mean() + value.std() * (truth - np.nanmean(truth)) / np.nanstd(truth)
        found["coverage"] = np.mean((np.abs(value - truth) <= Z95 * estimate.se)[~np.isnan(truth)])
    return {**found, **estimate.facts}


def mean(data: Recording, rng: Generator) -> Floats:
    """The plain mean."""
    return bridge_gaps(continuous.plain_mean(data.traces))


def ewe(data: Recording, rng: Generator) -> Floats:
    """The mean, weighted by agreement with the others."""
    return bridge_gaps(continuous.ewe(data.traces))


def shifted_mean(data: Recording, rng: Generator) -> Floats:
    """The mean after shifting the traces into line."""
    return bridge_gaps(continuous.shifted_mean(data.traces, rate=data.rate))


def aligned_mean(data: Recording, rng: Generator) -> Estimate:
    """The paper's baseline: the mean of the inliers, warped together."""
    value = continuous.aligned_mean(data.traces, rate=data.rate)
    agreement = continuous.warped_agreement(data.traces, rate=data.rate)
    pairs = agreement[np.triu_indices_from(agreement, 1)]
    return Estimate(bridge_gaps(value), facts={"agreement": pairs.mean()} if pairs.size else {})


def oracle_lags(data: Recording, rng: Generator) -> Floats:
    """An oracle (EvalDep): the mean after shifting each trace to match the truth."""
    shifted = continuous.mutual_information_shift(data.traces, data.truth, rate=data.rate)
    return bridge_gaps(continuous.plain_mean(shifted.traces))


def ordinal(data: Recording, rng: Generator) -> Estimate:
    """The paper's ordinal deformation: t-STE on random pairs of flat regions."""
    return _deformed(data, rng, embedding="tste", keep_shape=False)


def ordinal_shape(data: Recording, rng: Generator) -> Estimate:
    """Ordinal deformation with Bradley-Terry, keeping the baseline's shape."""
    return _deformed(data, rng, embedding="bradley_terry", keep_shape=True)


def consensus(data: Recording, rng: Generator) -> Estimate:
    """What `raterlab fuse` gives with no answers."""
    return as_estimate(next(corrections(data, rng, [])))


def correction(data: Recording, rng: Generator) -> Estimate:
    """The Bayesian correction, choosing its own comparisons."""
    *_, last = corrections(data, rng, _totals(data))
    return as_estimate(last)


def anchored(data: Recording, rng: Generator) -> Estimate:
    """The correction, which may also show the rater five references of known value."""
    anchors = np.nanmin(data.traces) + ANCHORS * value_range(data.traces)
    *_, last = corrections(data, rng, _totals(data), anchors=list(anchors))
    return as_estimate(last)


def corrections(
    data: Recording, rng: Generator, totals: Iterable[int], *, anchors: Sequence[float] = ()
) -> Iterator[continuous.Correction]:
    """The correction with no answers, and then each time that they reach one of `totals`."""
    model = continuous.build_error_model([continuous.find_consensus(data.traces, rate=data.rate)])
    belief, outcome = continuous.correct(model), np.empty(0)
    yield belief
    for total in totals:
        questions = continuous.choose_questions(
            belief, total - outcome.size, rng, excerpt=data.asking.excerpt, anchors=anchors
        )
        outcome = np.append(outcome, data.ask(questions, rng))
        belief = continuous.correct(model, belief.asked + questions, outcome)
        yield belief


def as_estimate(belief: continuous.Correction) -> Estimate:
    (band,), (clip,) = belief.bands, belief.model.clips
    facts = {"used": float(np.count_nonzero(clip.weights)), "learnt_lag": belief.lag}
    if len(belief.asked):
        facts |= {"asked": len(belief.asked), "learnt_noise": belief.noise}
    return Estimate(bridge_gaps(band.value), bridge_gaps(band.se), belief.anchored, facts)


def ask_regions(
    data: Recording, clip: continuous.Segmented, rng: Generator
) -> tuple[np.ndarray, np.ndarray, Floats]:
    """Random pairs of the clip's flat regions, and the rater's answers."""
    left, right = continuous.draw_pairs(len(clip.regions), data.asking.comparisons, rng)
    seconds = clip.regions[np.column_stack([left, right])] / data.rate
    return left, right, data.ask(continuous.make_questions(seconds[..., 0], seconds[..., 1]), rng)


def _deformed(
    data: Recording,
    rng: Generator,
    *,
    embedding: Literal["bradley_terry", "tste"],
    keep_shape: bool,
) -> Estimate:
    clip = continuous.find_regions(data.traces, rate=data.rate)
    answers = ask_regions(data, clip, rng)
    (value,) = continuous.ordinal_signal(
        [clip], *answers, embedding=embedding, keep_shape=keep_shape
    )
    facts = {"asked": answers[0].size, "used": clip.inliers.sum(), "regions": len(clip.regions)}
    facts["flat_share"] = (np.diff(clip.regions) + 1).sum() / value.size
    return Estimate(bridge_gaps(value), facts=facts)


def _totals(data: Recording) -> list[int]:
    totals = np.linspace(0, data.asking.comparisons, data.asking.batches + 1)
    return np.unique(totals.round().astype(int))[1:].tolist()


METHODS: dict[str, Callable[[Recording, Generator], Any]] = {
    method.__name__: method
    for method in (
        *(mean, ewe, shifted_mean, aligned_mean, oracle_lags),
        *(ordinal, ordinal_shape, consensus, correction, anchored),
    )
}

"""One replicate of the continuous study: a truth, a panel that followed it, and a rater to ask."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.random import Generator
from pydantic import BaseModel, Field

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.asking import EXCERPT, MOST_QUESTIONS
from raterlab.algorithms.continuous.comparisons import Questions
from raterlab.algorithms.continuous.traces import Floats
from raterlab.algorithms.continuous.truths import Shape

RATE = 10.0
POPULATIONS = {"unpredictable": continuous.UNPREDICTABLE, "predictable": continuous.PREDICTABLE}
FAULTS = ("constant", "random", "inverted")


def setting(default: Any, title: str, description: str, **bounds: Any) -> Any:
    return Field(default, title=title, description=description, **bounds)


def _habit(title: str, description: str, most: float, least: float = 0) -> Any:
    return setting(None, title, f"{description} Unset: the population's.", ge=least, le=most)


class Asking(BaseModel):
    """The comparisons that a method may ask for, and the simulated rater who answers."""

    comparisons: int = setting(
        100, "Comparisons", "The most that a method may ask.", ge=0, le=MOST_QUESTIONS
    )
    batches: int = setting(10, "Batches", "Rounds of asking, for adaptive methods.", ge=1, le=1000)
    excerpt: float = setting(
        EXCERPT, "Excerpt length (s)", "What the correction shows the rater.", gt=0, le=20
    )
    rater_noise: float = setting(
        0.055, "Rater's noise", "A logistic scale: 0.055 is careful, 0.5 near chance.", ge=0, le=1e6
    )
    tie_margin: float = setting(
        0.0, "Tie margin", "Differences that seem smaller are called ties.", ge=0, le=1e6
    )


class Settings(Asking):
    """One cell of the study. Values are on a scale from 0 to 1."""

    shape: Shape = setting("plateaus", "Kind of signal", "The truth that annotators follow.")
    duration: float = setting(180.0, "Duration (s)", "The recording's length.", ge=45, le=36_000)
    pace: float = setting(1.0, "Pace", "How fast the truth changes.", ge=0.01, le=10)
    contrast: float = setting(1.0, "Contrast", "Shrinks the truth's range.", gt=0, le=1)
    annotators: int = setting(10, "Annotators", "The panel's size.", ge=1, le=200)
    faulty: float = setting(
        0.0, "Share of bad annotators", "At least one is always good.", ge=0, lt=1
    )
    fault: Literal["mixed", "constant", "random", "inverted"] = setting(
        "mixed", "Kind of fault", "What bad annotators do."
    )
    gaps: float = setting(0.0, "Share missing", "Of every trace.", ge=0, le=0.8)
    population: Literal["unpredictable", "predictable"] = setting(
        "unpredictable", "Population", "The real task whose errors the habits below start from."
    )
    lag: float | None = _habit("Lag (s)", "The median reaction time.", 10)
    lag_spread: float | None = _habit("Spread of lags", "The SD of log lag between people.", 2)
    lag_jitter: float | None = _habit("Jitter of lag", "The SD of log lag within a person.", 2)
    gain: float | None = _habit("Gain", "The slope of the response.", 5)
    gain_spread: float | None = _habit("Spread of gains", "Its SD between people.", 2)
    bias: float | None = _habit("Bias", "The offset of the response.", 0.5, -0.5)
    bias_spread: float | None = _habit("Spread of biases", "Its SD between people.", 1)
    curvature: float | None = _habit("Curvature", "How S-shaped the response is.", 10)
    overshoot: float | None = _habit("Overshoot", "The lasting error after a move.", 1)
    transient: float | None = _habit("Transient overshoot", "One that is soon taken back.", 1)
    inconsistency: float | None = _habit("Inconsistency", "The SD of errors of valuation.", 1)
    corrections: float | None = _habit("Spurious corrections a minute", "Moves for no cause.", 60)
    sluggishness: float | None = _habit("Sluggishness (s)", "The hand's time constant.", 10)


@dataclass(frozen=True)
class Recording:
    """What a method is given. It returns the fused signal: a finite value for each sample.

    `traces[annotator, sample]` has `rate` samples a second and NaN in gaps. A method may put up to
    ``asking.comparisons`` questions to `ask`. `truth` is for the rater, the score and oracles.
    """

    traces: Floats
    rate: float
    asking: Asking
    truth: Floats

    def ask(self, questions: Questions, rng: Generator) -> Floats:
        """The simulated rater's answers: the left side's share of each win."""
        return continuous.simulate_answers(
            [continuous.bridge_gaps(self.truth)],
            questions,
            rng,
            rate=self.rate,
            noise=self.asking.rater_noise,
            tie_margin=self.asking.tie_margin,
        )


def simulate(rng: Generator, **cell: Any) -> Recording:
    given = Settings.model_construct(**cell)
    truth = continuous.simulate_truth(
        given.shape, rng, duration=given.duration, rate=RATE, pace=given.pace
    )
    truth = 0.5 + given.contrast * (truth - 0.5)
    changes = {name: cell[name] for name in continuous.Habits._fields if cell.get(name) is not None}
    habits = POPULATIONS[given.population]._replace(**changes)
    traces = continuous.simulate_traces(truth, given.annotators, rng, rate=RATE, habits=habits)
    if given.faulty or given.gaps:
        count = min(round(given.faulty * given.annotators), given.annotators - 1)
        kinds = list(rng.choice(FAULTS if given.fault == "mixed" else [given.fault], count))
        counts = {kind: kinds.count(kind) for kind in FAULTS}
        traces = continuous.add_faults(traces, rng, rate=RATE, gaps=given.gaps, **counts)
    return Recording(traces, RATE, given, truth)

"""What the simulated and the real segmentation study share: their methods, scores and settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field

from raterlab.algorithms.segmentation import conditions
from raterlab.algorithms.segmentation.boundaries import LEVEL, f1_score, peak_significance
from raterlab.algorithms.segmentation.density import normative_boundaries
from raterlab.algorithms.segmentation.group_measures import mean_distance
from raterlab.algorithms.segmentation.presses import LONGEST_MOVIE, take
from raterlab.harness.study import Curve, Metric, Undefined

TOLERANCE = 2.0
MOST_VIEWERS = 1000

MEASURES = {
    "peakiness": Metric(label="Peakiness", log_axis=True),
    "peak_to_peak": Metric(label="Peak-to-peak distance (s)", log_axis=True),
    "agreement_index": Metric(label="Agreement index"),
    "surprise_index": Metric(label="Surprise index (bits)"),
    "detection_accuracy": Metric(label="Detection accuracy"),
    "predictive_value": Metric(label="Predictive value"),
}
ACCURACY = {
    "boundary_f1": Metric("higher", "F1 against the true boundaries", best=1.0),
    "boundary_error": Metric("lower", "Distance from the true boundaries (s)", best=0.0),
}
PAPER_FAMILIES = ("linear", "exponential", "logarithmic", "asymptotic", "power", "yield_loss")
CURVES = [Curve(name, "n", families=PAPER_FAMILIES, methods=("same",)) for name in MEASURES]

Duration = Annotated[float, Field(ge=2, le=LONGEST_MOVIE)]


class SharedSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    n: int = Field(16, ge=2, le=MOST_VIEWERS, title="Viewers", description="People in a group.")
    adjust: float | None = Field(
        None,
        ge=0.001,
        le=10,
        title="Bandwidth factor",
        description="Times the Sheather-Jones bandwidth. By default 0.1 if coarse, 0.05 if fine.",
    )
    step: float = Field(
        1.0, gt=0, title="Density step (s)", description="Seconds between the density's points."
    )


@dataclass(frozen=True)
class Sample:
    """What a method is given: a `group` of viewers, the movie's `duration`, and `adjust`.

    `truth` holds the simulated boundaries, for scoring only, and is None for real data.
    """

    drawn: conditions.Draw
    truth: np.ndarray | None = None

    @property
    def group(self) -> list[np.ndarray]:
        """One sorted array of press times per person."""
        return take(self.drawn.pool.presses, self.drawn.people).split()

    @property
    def duration(self) -> float:
        return self.drawn.smoothing.duration

    @property
    def adjust(self) -> float:
        return self.drawn.smoothing.adjust


def same(data: Sample, rng: Generator) -> conditions.Measures:
    """Agreement among viewers of the same movie."""
    return conditions.same(data.drawn)


def random(data: Sample, rng: Generator) -> conditions.Measures:
    """Agreement among people who press as often, at random."""
    return conditions.random(data.drawn, rng)


def cross(data: Sample, rng: Generator) -> conditions.Measures:
    """Agreement with viewers of other movies."""
    return conditions.cross(data.drawn, rng)


def highest_peaks(data: Sample, rng: Generator) -> np.ndarray:
    """The paper's normative boundaries: as many of the highest peaks as people press on average."""
    step = data.drawn.smoothing.step
    return normative_boundaries(data.group, duration=data.duration, adjust=data.adjust, step=step)


def significant_peaks(data: Sample, rng: Generator) -> np.ndarray:
    """The peaks that are higher than chance would make any."""
    step = data.drawn.smoothing.step
    peaks = peak_significance(
        data.group, rng, duration=data.duration, adjust=data.adjust, draws=99, step=step
    )
    return peaks.time[peaks.p <= LEVEL]


CONDITIONS = {"same": same, "random": random, "cross": cross}
ESTIMATORS = {"highest_peaks": highest_peaks, "significant_peaks": significant_peaks}


def score(data: Sample, estimate: Any) -> dict[str, float | Undefined]:
    """Measures are their own scores, and boundary times are scored against the truth."""
    if isinstance(estimate, Mapping):
        return {
            name: Undefined(value) if isinstance(value, str) else value
            for name, value in estimate.items()
        }
    found = np.asarray(estimate, np.float64)
    if found.ndim != 1 or not np.isfinite(found).all():
        raise ValueError(
            "Expected finite boundary times in seconds, of shape (boundaries,), or a dict of "
            f"measures; got shape {found.shape}."
        )
    if data.truth is None:
        return dict.fromkeys(ACCURACY, Undefined("real data has no known boundaries"))
    found = np.sort(found)
    error = mean_distance(found, data.truth) if len(found) else Undefined("no boundaries found")
    return {"boundary_f1": f1_score(found, data.truth, TOLERANCE), "boundary_error": error}

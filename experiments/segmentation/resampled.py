"""The study on real presses: groups are drawn from the people who watched each movie."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from raterlab.algorithms.errors import InputError, unknown
from raterlab.algorithms.segmentation.conditions import Pool, draw, make_pools
from raterlab.algorithms.segmentation.density import Smoothing, check_smoothing
from raterlab.algorithms.segmentation.presses import DEBOUNCE
from raterlab.experiments.segmentation.agreement import Part
from raterlab.experiments.segmentation.read import read_presses
from raterlab.experiments.segmentation.recordings import (
    Recording,
    adjust_by_grain,
    recordings,
    warn_if_overlong,
    with_company,
)
from raterlab.experiments.segmentation.sample import Duration, Sample, SharedSettings
from raterlab.harness.study import Cell

log = logging.getLogger(__name__)

FEWEST_VIEWERS = 3


class Settings(SharedSettings):
    movie: str | None = Field(None, title="Movie", description="By default, each in the data.")
    grain: str | None = Field(None, title="Grain", description="By default, each in the data.")
    duration: Duration | None = Field(
        None, title="Duration (s)", description="Seconds kept. By default, the shortest movie's."
    )
    scheme: Literal["distinct", "paper"] = Field(
        "distinct",
        title="Scheme",
        description="Draw distinct people, or with replacement and all else as published.",
    )
    debounce: float = Field(
        DEBOUNCE, ge=0, title="Debounce (s)", description="Drop presses this soon after another."
    )


@dataclass(frozen=True, eq=False)
class Dataset:
    recordings: tuple[Recording, ...]
    adjust: dict[str, float]

    def at(self, grain: str) -> list[Recording]:
        return [one for one in self.recordings if one.grain == grain]

    @property
    def shortest(self) -> Recording:
        return min(self.recordings, key=lambda one: one.duration)


def load(source: Any, *, columns: Mapping[str, str] | None = None) -> Dataset:
    found = with_company(recordings(read_presses(source, columns=columns)), FEWEST_VIEWERS, source)
    return Dataset(tuple(found), adjust_by_grain(found))


def expand(cell: Cell, dataset: Dataset) -> Iterator[Cell]:
    """A cell for each movie and grain that has enough viewers."""
    settings = Settings.model_validate(cell)
    duration = settings.duration or dataset.shortest.duration
    check_smoothing(duration, 1.0, settings.step)
    chosen = list(dataset.recordings)
    for name in ("movie", "grain"):
        if (wanted := cell[name]) is not None:
            known = sorted({getattr(one, name) for one in chosen})
            if wanted not in known:
                raise unknown(name, wanted, known)
            chosen = [one for one in chosen if getattr(one, name) == wanted]
    _explain_length(dataset, settings.duration)
    for one in chosen:
        filled: Cell = {**cell, "movie": one.movie, "grain": one.grain, "duration": duration}
        smallest = _pool(dataset, filled).smallest
        if settings.scheme == "distinct" and 2 * settings.n > smallest:
            _explain_sizes(dataset, one.grain, smallest)
        if settings.scheme == "paper" or settings.n < smallest:
            yield filled


def simulate(rng: Generator, *, dataset: Dataset, **cell: Any) -> Sample:
    pool, smoothing = _pool(dataset, cell), _smoothing(dataset, cell)
    return Sample(draw(pool, cell["n"], smoothing, rng, paper=cell["scheme"] == "paper"))


def pool_size(dataset: Dataset, cell: Cell) -> int:
    return _pool(dataset, cell).size


def examples(cells: Iterable[Any], dataset: Dataset) -> list[Part]:
    """The first two recordings in the sweep, with everyone who watched."""
    by_name = {(cell["movie"], cell["grain"]): cell for cell in cells}
    return [
        Part(one.cut(cell["duration"], debounce=cell["debounce"]), _smoothing(dataset, cell))
        for one in [one for one in dataset.recordings if (one.movie, one.grain) in by_name][:2]
        for cell in [by_name[one.movie, one.grain]]
    ]


def _pool(dataset: Dataset, cell: Any) -> Pool:
    return _pools(dataset, cell["grain"], cell["duration"], cell["debounce"])[cell["movie"]]


def _smoothing(dataset: Dataset, cell: Any) -> Smoothing:
    adjust = cell["adjust"] or dataset.adjust[cell["grain"]]
    return check_smoothing(cell["duration"], adjust, cell["step"])


@lru_cache(maxsize=16)
def _pools(dataset: Dataset, grain: str, duration: float, debounce: float) -> dict[str, Pool]:
    movies = [one.cut(duration, debounce=debounce) for one in dataset.at(grain)]
    names = np.unique(np.concatenate([one.participants for one in movies]))
    viewers = [np.searchsorted(names, one.participants) for one in movies]
    made = make_pools([one.presses for one in movies], viewers)
    return {one.movie: pool for one, pool in zip(movies, made, strict=True)}


# These two are cached so that each speaks once for a data set, not once for each cell.
@lru_cache(maxsize=16)
def _explain_length(dataset: Dataset, duration: float | None) -> None:
    shortest = dataset.shortest
    times = np.concatenate([one.presses.values for one in dataset.recordings])
    late = np.count_nonzero(times >= (duration or shortest.duration))
    if late == len(times):
        raise InputError(
            f"No press comes before {duration or shortest.duration:g} s. Set a longer duration."
        )
    if duration is None:
        source = "stated length" if shortest.stated else "last press"
        log.info(
            f"Using the first {shortest.duration:g} s of each movie, going by the {source} of "
            f"{shortest.movie}; {late:,} of {len(times):,} presses come later. "
            "Change this with --set duration=SECONDS."
        )
    else:
        warn_if_overlong(shortest, duration)


@lru_cache(maxsize=16)
def _explain_sizes(dataset: Dataset, grain: str, smallest: int) -> None:
    log.info(
        f"Grain {grain}: {smallest} viewers allow groups of up to {smallest - 1}, and peak-to-peak "
        f"distance between groups of up to {smallest // 2}."
    )

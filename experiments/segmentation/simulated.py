"""The study on simulated viewers, whose movies have known boundaries."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation.conditions import Pool, draw, make_pools
from raterlab.algorithms.segmentation.density import check_smoothing
from raterlab.algorithms.segmentation.presses import pack
from raterlab.algorithms.segmentation.simulate import Movie, Viewers, simulate_movie, watch
from raterlab.experiments.segmentation.agreement import Part
from raterlab.experiments.segmentation.recordings import ADJUST, Recording
from raterlab.experiments.segmentation.sample import Duration, Sample, SharedSettings
from raterlab.harness.study import Cell

# Seconds per true event, which give about the press rates of the published data.
EVENT_SECONDS = {"coarse": 18.0, "fine": 5.0}


class Settings(SharedSettings):
    movie: int = Field(1, ge=0, title="Movie", description="Each number has its own boundaries.")
    grain: Literal["coarse", "fine"] = Field("coarse", title="Grain", description="Event size.")
    duration: Duration = Field(300.0, title="Duration (s)", description="The movie's length.")
    scheme: Literal["fresh", "distinct", "paper"] = Field(
        "fresh",
        title="Scheme",
        description="New viewers for every group, or groups drawn from one pool as for real data.",
    )
    pool: int = Field(
        64, ge=3, le=10_000, title="Pool", description="Viewers to draw from, unless fresh."
    )
    event_seconds: float | None = Field(
        None, ge=1, title="Event length (s)", description="By default 18 if coarse, 5 if fine."
    )
    miss: float = Field(
        0.5, ge=0, le=1, title="Share missed", description="Boundaries a typical viewer misses."
    )
    false_share: float = Field(
        0.3, ge=0, le=0.95, title="Share of false presses", description="Presses at random times."
    )
    jitter: float = Field(
        0.8, ge=0, le=100, title="Jitter (s)", description="SD of a press's time."
    )
    lag: float = Field(0.5, ge=0, le=100, title="Lag (s)", description="Mean reaction time.")
    rate_spread: float = Field(
        0.4, ge=0, le=3, title="Spread of press rates", description="SD of viewers' log rates."
    )
    careless: float = Field(
        0.0, ge=0, le=1, title="Share careless", description="Viewers who press at random."
    )


def expand(cell: Cell, dataset: None) -> Iterator[Cell]:
    settings = Settings.model_validate(cell)
    check_smoothing(settings.duration, 1.0, settings.step)
    if settings.scheme == "distinct" and settings.n >= settings.pool:
        raise InputError(f"n={settings.n} distinct viewers need a pool above {settings.pool}.")
    yield cell


def simulate(rng: Generator, *, dataset: None = None, **cell: Any) -> Sample:
    settings, movies, viewers, pool = _world(**cell)
    pool = pool or _audience(movies, 2 * settings.n, viewers, rng)
    adjust = settings.adjust or ADJUST[settings.grain]
    smoothing = check_smoothing(settings.duration, adjust, settings.step)
    drawn = draw(pool, settings.n, smoothing, rng, paper=settings.scheme == "paper")
    return Sample(drawn, movies[0].boundaries)


def examples(cells: Iterable[Cell]) -> tuple[list[Part], pd.DataFrame]:
    """A large group at each grain in the sweep, and the true boundaries of its movie."""
    largest = {cell["grain"]: cell for cell in sorted(cells, key=lambda cell: cell["n"] or 0)}
    parts, truth = [], []
    for grain, cell in sorted(largest.items()):
        sample = simulate(np.random.default_rng(0), dataset=None, **cell)
        presses = pack(sample.group)
        names = (presses.everyone + 1).astype(str)
        one = Recording(f"Movie {cell['movie']}", str(grain), names, presses, sample.duration, True)
        parts.append(Part(one, sample.drawn.smoothing))
        truth.append(pd.DataFrame({"movie": one.movie, "grain": grain, "time": sample.truth}))
    return parts, pd.concat(truth, ignore_index=True)


@lru_cache(maxsize=8)
def _world(**cell: Any) -> tuple[Settings, list[Movie], Viewers, Pool | None]:
    """The movie, another for the cross condition, and any pool: fixed by the movie's number."""
    settings = Settings(**cell)
    duration, miss, false = settings.duration, settings.miss, settings.false_share
    events = max(1, round(duration / (settings.event_seconds or EVENT_SECONDS[settings.grain])))
    rng = np.random.default_rng([settings.movie, events])
    movies = [simulate_movie(rng, duration=duration, events=events, miss=miss) for _ in range(2)]
    viewers = Viewers(
        jitter=settings.jitter,
        lag=settings.lag,
        false_rate=60 * events / duration * (1 - miss) * false / (1 - false),
        rate_spread=settings.rate_spread,
        careless=settings.careless,
    )
    pool = None if settings.scheme == "fresh" else _audience(movies, settings.pool, viewers, rng)
    return settings, movies, viewers, pool


def _audience(movies: list[Movie], people: int, viewers: Viewers, rng: Generator) -> Pool:
    presses = [watch(movie, people, viewers, rng) for movie in movies]
    return make_pools(presses, [np.arange(people)] * len(movies))[0]

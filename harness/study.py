"""The study contract: what an author declares, and nothing about scheduling or storage."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import pandas as pd
    from numpy.random import Generator
    from pydantic import BaseModel

    from raterlab.harness.tables import Tables

Value = bool | int | float | str | None
Cell = dict[str, Value]


@dataclass(frozen=True)
class Undefined:
    """A score that does not exist for this replicate. It is stored and counted with its reason."""

    reason: str


@dataclass(frozen=True)
class Metric:
    """How to read one score.

    `better` is None for a measure with no better direction. The accuracy gate lets a mean worsen
    by `tolerance`, as a share of its distance from `best` (or of its size, if `best` is None).
    `best` is the value of a perfect method, such as 1 for a correlation.
    """

    better: Literal["higher", "lower"] | None = None
    label: str = ""
    best: float | None = None
    tolerance: float = 0.01
    log_axis: bool = False


@dataclass(frozen=True)
class Curve:
    """Fit `metric` against the setting `x`, wherever a sweep has three or more values of it.

    There is one fit per method and combination of the other factors. `families` and `methods`
    default to all. The curve's elbow is reported, and the x at which it meets each of `targets`.
    """

    metric: str
    x: str
    targets: Sequence[float] = ()
    families: Sequence[str] = ()
    methods: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    """An Altair chart for the report. `name` becomes the name of its SVG and PDF files."""

    name: str
    title: str
    caption: str
    chart: Any


@dataclass(frozen=True, kw_only=True)
class Study:
    """A simulation, the methods to compare on it, and how to score them.

    Attributes
    ----------
    simulate
        ``simulate(rng, **cell) -> data``: one replicate of one grid cell.
    methods
        ``method(data, rng) -> estimate``. Every method gets the same data and must not change it.
        An exception, or an estimate that is a number or array with NaN in it, is a failure.
    score
        ``score(data, estimate) -> {metric: float | Undefined}``.
    metrics
        How to read each score. One that is not listed has no better direction.
    grid, replicates
        What to run when no preset says. A list makes a setting a factor; a single value fixes it.
    settings
        A pydantic model of one cell: names, types, bounds, defaults, and titles for axes.
        By default it is made from the keyword parameters of `simulate`.
    presets
        A folder of sweep files, ``NAME.toml``. The one named ``check`` is the accuracy gate's.
    default_methods
        The methods that run when no preset says. By default, all.
    pooled
        Factors, such as the movie, that summaries and curves pool over.
    load
        ``load(source, *, columns) -> dataset`` reads ``--data``, a path or a DataFrame, on the
        driver. `simulate` then also gets ``dataset=``, which is None in a run without data.
    with_data
        The study to run instead when there is ``--data``, if that is a different experiment.
    expand
        ``expand(cell, dataset) -> cells`` completes a cell before anything runs: it may fill in
        settings from the data, give several cells or none, or raise `InputError`.
    extras
        ``extras(tables, dataset) -> {name: DataFrame}``: further tables, kept in ``tables.extras``.
    findings
        ``findings(tables) -> DataFrame`` with any factor columns, then ``finding, value, low,
        high``, and a plain ``sentence`` on the rows worth saying aloud. By default: the elbows and
        targets of the curves, and the best method.
    pictures
        ``pictures(tables) -> pictures`` to show beside the charts that every study gets.
    """

    name: str
    simulate: Callable[..., Any]
    methods: Mapping[str, Callable[[Any, Generator], Any]]
    score: Callable[[Any, Any], Mapping[str, float | Undefined]]
    description: str = ""
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    grid: Mapping[str, Value | Sequence[Value]] = field(default_factory=dict)
    replicates: int = 20
    curves: Sequence[Curve] = ()
    settings: type[BaseModel] | None = None
    presets: Path | None = None
    default_methods: Sequence[str] = ()
    pooled: Sequence[str] = ()
    load: Callable[..., Any] | None = None
    with_data: Study | None = None
    expand: Callable[[Cell, Any], Iterable[Cell]] | None = None
    extras: Callable[[Tables, Any], Mapping[str, pd.DataFrame]] | None = None
    findings: Callable[[Tables], pd.DataFrame] | None = None
    pictures: Callable[[Tables], Iterable[Picture]] | None = None

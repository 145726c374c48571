"""Everything a finished sweep has to say, as tidy tables."""

from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pandas as pd

from raterlab.harness.manifest import Manifest
from raterlab.harness.tasks import work_left


@dataclass(frozen=True, repr=False)
class Tables:
    """The tables of one sweep. FACTORS below stands for the columns in `manifest.factors`.

    A sweep has one or more named grids. A cell that is in two of them is computed once and
    appears under both. Tables other than `results` pool over `manifest.pooled` and omit those
    columns. Intervals (`low`, `high`) are 95%.

    Attributes
    ----------
    results
        Every value: FACTORS, method, replicate, metric, value, reason, failed, traceback, seconds,
        cell (its key) and data (a digest of the first replicate's data).
        `value` is NaN where there is a `reason`; `failed` tells an error from an undefined score.
    summary
        grid, FACTORS, method, metric, count, mean, sd, se, q025, median, q975, undefined, failed.
        `se` is the Monte Carlo standard error of `mean`, and `count` the number of defined values.
    differences
        grid, FACTORS, metric, method, other, count, difference, se, low, high: the paired mean of
        `method` minus `other`, for each pair of methods.
    timings
        grid, FACTORS, method, seconds, se: the mean time of one call, without compilation.
    curves
        One row per fitted curve: curve (its number), grid, FACTORS, method, metric, x (the
        setting's name, whose own column is empty), x_min, x_max, family, formula, family_share,
        elbow, elbow_low, elbow_high, elbow_share. A share is how often the bootstrap agrees.
    fits
        Every family tried: curve, family, chosen, bic, parameter, value, low, high.
    points
        The chosen fit, for drawing: curve, x, mean, se, fitted, low, high. `mean` and `se` are
        NaN between the tested values of x.
    crossings
        curve, grid, FACTORS, method, metric, x, target, value, low, high: the x at which the mean
        meets a target, interpolated between tested values. It is infinite if never met, and the
        smallest x if met from the start.
    failures
        One row per cell, method and cause: FACTORS, method, count, replicate (the first), error,
        traceback, replay (the command that reruns it).
    findings
        The study's factor columns, then finding, value, low, high.
    sentences
        The findings in plain words.
    extras
        The study's own further tables, by name.
    """

    folder: Path
    manifest: Manifest
    results: pd.DataFrame
    summary: pd.DataFrame
    differences: pd.DataFrame
    timings: pd.DataFrame
    curves: pd.DataFrame
    fits: pd.DataFrame
    points: pd.DataFrame
    crossings: pd.DataFrame
    failures: pd.DataFrame
    findings: pd.DataFrame = field(default_factory=pd.DataFrame)
    sentences: tuple[str, ...] = ()
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def calls_left(self) -> int:
        """How many method calls an unfinished sweep still lacks."""
        return sum(span.calls for span in work_left(self.manifest, self.results))

    def __repr__(self) -> str:
        return "\n  - ".join([f"Tables of {self.folder}", *self.sentences])

    def _repr_html_(self) -> str:
        # A notebook asks the object itself, so this is the one place where the harness looks up.
        return import_module("raterlab.dashboards.report").notebook_html(self)

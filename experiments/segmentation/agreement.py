"""How well the viewers in one table of presses agree: the analysis behind ``raterlab agree``."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from raterlab.algorithms.errors import InputError, listing
from raterlab.algorithms.segmentation.boundaries import LEVEL, check_draws, judge_peaks
from raterlab.algorithms.segmentation.chance import group_beside_chance, people_beside_chance
from raterlab.algorithms.segmentation.compare import compare_groups
from raterlab.algorithms.segmentation.density import Smoothing, check_smoothing, highest
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.person_measures import against_rest, mean_counts, surprises
from raterlab.algorithms.segmentation.presses import DEBOUNCE, take
from raterlab.algorithms.sources import digest
from raterlab.experiments.segmentation.read import read_presses
from raterlab.experiments.segmentation.recordings import (
    Recording,
    adjust_by_grain,
    cut_to_length,
    recordings,
    with_company,
)

log = logging.getLogger(__name__)

ORDER = (
    "agreement_index",
    "surprise_index",
    "peak_to_peak",
    "peakiness",
    "detection_accuracy",
    "predictive_value",
)
MOST_GROUPS = 12
ABOVE_CHANCE = 1.645


class Part(NamedTuple):
    recording: Recording
    smoothing: Smoothing


@dataclass(frozen=True, eq=False, repr=False)
class Agreement:
    """The tables of `agree`, each worked out when first used. All start with `movie, grain`."""

    _parts: Sequence[Part]
    _draws: int
    _permutations: int
    _seed: int

    @cached_property
    def measures(self) -> pd.DataFrame:
        """people, measure, value, chance, chance_low, chance_high, p."""

        def rows(recording: Recording, smoothing: Smoothing, rng: Generator) -> pd.DataFrame:
            found = group_beside_chance(recording.presses, smoothing, self._draws, rng)
            people = len(recording.participants)
            if math.isnan(found["peakiness"].value):
                log.warning(
                    f"{recording.name} has no peakiness: its presses are too tightly bunched for a "
                    f"density every {smoothing.step:g} s. A smaller --step may help."
                )
            return pd.DataFrame(
                {"people": people, "measure": name, **found[name]._asdict()} for name in ORDER
            )

        return self._table("measures", rows)

    @cached_property
    def boundaries(self) -> pd.DataFrame:
        """time, height, p, normative, significant: the peaks that are either or both."""
        peaks = self._peaks[self._peaks["normative"] | self._peaks["significant"]]
        return peaks.drop(columns="threshold").reset_index(drop=True)

    @cached_property
    def people(self) -> pd.DataFrame:
        """Each person against the rest. `overall_z` and `flag` draw on all that they watched."""

        def rows(recording: Recording, smoothing: Smoothing, rng: Generator) -> pd.DataFrame:
            presses, panel = recording.presses, against_rest(recording.presses.everyone)
            return pd.DataFrame(
                {"participant": recording.participants, "presses": presses.counts}
                | people_beside_chance(presses, smoothing.duration, self._permutations, rng)
            ).assign(
                surprise_index=surprises(
                    presses, presses, panel, mean_counts(presses, panel), smoothing
                )
            )

        table = self._table("people", rows)
        z = table.groupby("participant")["z"]
        overall = z.transform("mean") * np.sqrt(z.transform("count"))
        flag = np.select(
            [table["presses"] == 0, overall < ABOVE_CHANCE], ["silent", "at chance"], ""
        )
        return table.assign(overall_z=overall, flag=flag)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """first, second, first_people, second_people, measure, value, chance, p."""
        if self._parts[0].recording.groups is None:
            raise InputError("To compare groups, name their column: --group COLUMN, or group=.")
        return self._table("groups", lambda *part: pd.DataFrame(self._comparisons(*part)))

    @cached_property
    def density(self) -> pd.DataFrame:
        """time, density, and the `threshold` that a significant peak exceeds."""

        def rows(recording: Recording, smoothing: Smoothing, rng: Generator) -> pd.DataFrame:
            time, value, _ = Smoothed(recording.presses, smoothing).curve()
            return pd.DataFrame({"time": time, "density": value})

        thresholds = self._peaks[["movie", "grain", "threshold"]].drop_duplicates()
        return self._table("density", rows).merge(thresholds, how="left")

    @cached_property
    def presses(self) -> pd.DataFrame:
        """participant, time: the presses that were analysed."""

        def rows(recording: Recording, smoothing: Smoothing, rng: Generator) -> pd.DataFrame:
            who = np.repeat(recording.participants, recording.presses.counts)
            return pd.DataFrame({"participant": who, "time": recording.presses.values})

        return self._table("presses", rows)

    def chart(self) -> Any:
        """An Altair chart of everyone's presses under the group's density and boundaries."""
        from raterlab.dashboards.segmentation import press_chart

        return press_chart(self.presses, self.density, self.boundaries)

    def __repr__(self) -> str:
        return repr(self.measures)

    def _repr_html_(self) -> str:
        return self.measures.to_html(index=False, float_format="{:.3g}".format)

    @cached_property
    def _peaks(self) -> pd.DataFrame:
        def rows(recording: Recording, smoothing: Smoothing, rng: Generator) -> pd.DataFrame:
            presses = recording.presses
            peaks = judge_peaks(presses, Smoothed(presses, smoothing), self._permutations, rng)
            usual = highest(peaks.time, peaks.height, len(presses.values) // len(presses.counts))
            return pd.DataFrame(peaks._asdict()).assign(
                normative=np.isin(peaks.time, usual), significant=peaks.p <= LEVEL
            )

        return self._table("peaks", rows)

    def _comparisons(
        self, recording: Recording, smoothing: Smoothing, rng: Generator
    ) -> Iterator[dict[str, Any]]:
        for (first, ours), (second, theirs) in combinations(_members(recording).items(), 2):
            tests = compare_groups(
                take(recording.presses, ours).split(),
                take(recording.presses, theirs).split(),
                rng,
                duration=smoothing.duration,
                adjust=smoothing.adjust,
                step=smoothing.step,
                draws=self._permutations,
            )
            sides = {"first": first, "second": second}
            sizes = {"first_people": len(ours), "second_people": len(theirs)}
            yield from (sides | sizes | {"measure": k, **v._asdict()} for k, v in tests.items())

    def _table(
        self, name: str, rows: Callable[[Recording, Smoothing, Generator], pd.DataFrame]
    ) -> pd.DataFrame:
        """Each part has its own random stream, so its rows do not depend on what else is asked."""
        tables = {}
        for recording, smoothing in self._parts:
            key = recording.movie, recording.grain
            rng = np.random.default_rng([self._seed, int(digest(name, *key), 16)])
            tables[key] = rows(recording, smoothing, rng)
        filled = {key: table for key, table in tables.items() if len(table)} or tables
        return (
            pd.concat(filled, names=["movie", "grain", None])
            .reset_index([0, 1])
            .reset_index(drop=True)
        )


def agree(
    presses: Any,
    *,
    columns: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    roster: Any = None,
    group: str | None = None,
    duration: float | Mapping[str, float] | None = None,
    offset: float = 0.0,
    debounce: float = DEBOUNCE,
    adjust: float | None = None,
    step: float = 1.0,
    draws: int = 199,
    permutations: int = 999,
    seed: int = 0,
) -> Agreement:
    """Measure how well viewers agree on event boundaries, for each movie and grain.

    Parameters
    ----------
    presses, columns, time_unit, roster
        A DataFrame, file or folder, and how to read it. A roster keeps people who never pressed.
    group
        A column that divides the participants into groups, to be compared in `.groups`.
    duration
        Seconds of each movie, or a mapping by movie. By default, what the table states, or else up
        to the last press.
    offset
        A reaction time in seconds, taken from every press.
    debounce
        A press less than this many seconds after the one before is dropped.
    adjust, step
        The bandwidth factor (by default 0.1 if coarse, 0.05 if fine) and the density's time step.
    draws, permutations
        Random groups behind the measures' chance levels, and random orders behind the other tests.

    Returns
    -------
    Agreement
        With the tables `.measures`, `.boundaries`, `.people`, `.groups` and `.density`.
    """
    if not (math.isfinite(offset) and 0 <= debounce < math.inf and seed >= 0):
        raise InputError("offset must be finite, and debounce and seed cannot be negative.")
    check_draws(draws)
    check_draws(permutations, "permutations")
    table = read_presses(presses, columns=columns, time_unit=time_unit, roster=roster, group=group)
    found = with_company(cut_to_length(recordings(table), duration, debounce, offset), 2, presses)
    if group is not None:
        _check_groups(found, group)
    adjusts = adjust_by_grain(found, adjust)
    parts = [Part(one, check_smoothing(one.duration, adjusts[one.grain], step)) for one in found]
    return Agreement(parts, draws, permutations, seed)


def _members(recording: Recording) -> dict[str, np.ndarray]:
    """The people in each group of two or more."""
    assert recording.groups is not None
    labels = recording.groups.astype(str)
    members = {str(name): np.flatnonzero(labels == name) for name in np.unique(labels)}
    return {name: people for name, people in members.items() if len(people) >= 2}


def _check_groups(found: Sequence[Recording], column: str) -> None:
    counts = [len(_members(one)) for one in found]
    if not 2 <= max(counts) <= MOST_GROUPS:
        raise InputError(
            f"Column {column!r} must divide a movie's viewers into 2 to {MOST_GROUPS} groups of at "
            f"least two people; it makes {max(counts)}."
        )
    if lone := [one.name for one, count in zip(found, counts, strict=True) if count < 2]:
        log.warning(f"No two groups of at least two people watched {listing(lone)}.")

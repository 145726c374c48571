"""How many viewers it takes to beat chance, and to get boundaries that another group would too."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.intervals import Z95
from raterlab.algorithms.segmentation.chance import beats_chance
from raterlab.algorithms.segmentation.pilot import Population, fit_pilot, stability
from raterlab.algorithms.segmentation.presses import Presses
from raterlab.algorithms.segmentation.simulate import watch
from raterlab.experiments.planning import Plan, Question
from raterlab.experiments.segmentation.read import read_presses
from raterlab.experiments.segmentation.recordings import cut_to_length, recordings, with_company
from raterlab.experiments.segmentation.sample import MOST_VIEWERS, Duration
from raterlab.harness.findings import number, with_interval
from raterlab.harness.study import Cell, Study

GOALS = {
    "power": "beat chance with {:.0%} power",
    "stability": "get boundaries that correlate {:g} with another group's",
}
DEFAULT_TARGETS = {"power": 0.8, "stability": 0.8}
FEWEST_PILOTS = 4
SCOUTS = 20
# A yes or no says far less than a correlation does.
REPLICATES = {"power": 300, "stability": 60}


class Assumptions(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    duration: Duration = 300.0
    presses: float = Field(15.0, ge=0.1)
    hit_rate: float = Field(0.5, ge=0, le=1)
    jitter: float = Field(1.0, ge=0, le=100)
    rate_spread: float = Field(0.4, ge=0, le=3)
    most_viewers: int = Field(256, ge=4, le=MOST_VIEWERS)


class _Subject(NamedTuple):
    """A movie at one grain, and its `fitted` population, with `weak` and `strong` from a pilot."""

    name: str
    labels: dict[str, str]
    cases: dict[str, Population]
    sources: dict[str, str]


# The mean and standard error of a goal's metric, by the number of viewers.
Curves = dict[tuple[Population, str], pd.DataFrame]


def plan(question: Question) -> Plan:
    stated = question.stated(Assumptions)
    targets = question.goals(GOALS, DEFAULT_TARGETS)
    prices = question.price_list("viewer")
    for goal, target in targets.items():
        if not 0 < target <= 1:
            raise InputError(f"The target {goal} must be above 0 and at most 1; got {target:g}.")
    subjects = [_assumed(stated)] if question.data is None else list(_fitted(question, stated))
    populations = {case for subject in subjects for case in subject.cases.values()}
    if crowded := [one for one in populations if one.presses > one.duration]:
        raise InputError(
            f"{crowded[0].presses:g} presses in {crowded[0].duration:g} s is too many."
        )
    curves = _search(question, sorted(populations), targets, stated.most_viewers)
    budgets = pd.DataFrame(
        subject.labels
        | {"goal": goal, "target": target, "unit": "viewers"}
        | _budget(subject, goal, target, curves)
        for subject in subjects
        for goal, target in targets.items()
    )
    if prices:
        budgets["cost"] = budgets["budget"] * prices["viewer"]
    return Plan(
        budgets,
        pd.concat(_drawn(subjects, targets, curves), ignore_index=True),
        pd.DataFrame(_assumptions(subjects), columns=["name", "value", "source"]),
        tuple(_sentences(subjects, budgets, stated.most_viewers)),
    )


def _assumed(stated: Assumptions) -> _Subject:
    fields = Population._fields
    population = Population(*(getattr(stated, name) for name in fields))
    sources = {name: "stated" if name in stated.model_fields_set else "default" for name in fields}
    return _Subject("", {}, {"fitted": population}, sources)


def _fitted(question: Question, stated: Assumptions) -> Iterator[_Subject]:
    given = stated.model_dump(include=stated.model_fields_set & set(Population._fields))
    found = recordings(read_presses(question.data, columns=question.columns))
    cut = cut_to_length(found, given.get("duration"), option="--set duration=")
    for one in with_company(cut, FEWEST_PILOTS, question.data):
        fits = fit_pilot(one.presses, one.duration, np.random.default_rng(question.seed))
        source = f"fitted to {len(one.participants)} viewers"
        sources = dict.fromkeys(Population._fields, source)
        sources["duration"] = "stated in the pilot" if one.stated else "the pilot's last press"
        yield _Subject(
            one.name,
            {"movie": one.movie, "grain": one.grain},
            {case: fit._replace(**given) for case, fit in fits.items()},
            sources | dict.fromkeys(given, "stated"),
        )


def _search(
    question: Question, populations: list[Population], targets: Mapping[str, float], most: int
) -> Curves:
    """Scout doubling sizes with a few replicates, then look closely near each crossing."""
    doubling = sorted({min(2**k, most) for k in range(1, most.bit_length() + 1)})
    wanted = {(population, goal): doubling for population in populations for goal in targets}
    rough = _sweep(question, "scout", wanted, SCOUTS)
    close: Curves = {}
    for goal, target in targets.items():
        wanted = {key: _sizes_near(rough[key], goal, target) for key in rough if key[1] == goal}
        close |= _sweep(question, goal, wanted, REPLICATES[goal])
    return {key: close[key].combine_first(curve) for key, curve in rough.items()}


def _sizes_near(curve: pd.DataFrame, goal: str, target: float) -> list[int]:
    """A few sizes across the range in which the scouts leave the crossing."""
    first, last = (_crossing(curve["mean"] + z * curve["se"], target) for z in (2, -2))
    if math.isinf(first):
        return [2]
    if goal == "power" and target > 0.9:  # The scouts can all succeed while one in ten would not.
        last *= 1.5
    first, last = max(2, math.floor(0.9 * first)), min(curve.index[-1], 1.1 * last, 4 * first)
    return sorted({round(size) for size in np.geomspace(first, math.ceil(last), 5)})


def _sweep(
    question: Question,
    stage: str,
    wanted: Mapping[tuple[Population, str], list[int]],
    replicates: int,
) -> Curves:
    cells: list[Cell] = [
        {**population._asdict(), "goal": goal, "n": n}
        for (population, goal), sizes in wanted.items()
        for n in sizes
    ]
    study = Study(
        name=f"segmentation-{stage}",
        simulate=_simulate,
        methods={"measure": _measure},
        score=_score,
        grid=cells[0],
        expand=lambda cell, dataset: cells,
        replicates=replicates,
        findings=lambda tables: pd.DataFrame(columns=["finding", "value", "low", "high"]),
    )
    tables = question.sweep(study)
    summary = tables.summary.assign(**tables.manifest.fixed)
    return {
        (Population(*key[:-1]), key[-1]): rows.set_index("n")[["mean", "se"]].sort_index()
        for key, rows in summary.groupby([*Population._fields, "goal"], observed=True)
    }


_build = lru_cache(maxsize=8)(Population.build)


def _simulate(
    rng: Generator, *, goal: str, n: int, **population: float
) -> tuple[list[Presses], float]:
    """One group to set against chance, or two to set against each other."""
    movie, viewers = _build(Population(**population))
    groups = [watch(movie, n, viewers, rng) for _ in range(1 if goal == "power" else 2)]
    return groups, movie.duration


def _measure(data: tuple[list[Presses], float], rng: Generator) -> dict[str, float]:
    groups, duration = data
    if len(groups) == 1:
        return {"power": float(beats_chance(groups[0], duration, rng))}
    return {"stability": float(np.nan_to_num(stability(groups[0], groups[1], duration)))}


def _score(data: Any, estimate: dict[str, float]) -> dict[str, float]:
    return estimate


def _crossing(values: pd.Series, target: float) -> float:
    """Where a rising curve meets the target, between the sizes that were tried."""
    met = np.flatnonzero(values.to_numpy() >= target)
    if target >= 1 or not len(met):
        return math.inf
    around = values.iloc[max(met[0] - 1, 0) : met[0] + 1]
    return float(np.exp(np.interp(target, around, np.log(around.index))))


def _band(subject: _Subject, goal: str, curves: Curves) -> dict[str, pd.Series]:
    """The metric by size, with limits from the pilot's uncertainty, or else the simulation's."""
    fitted = curves[subject.cases["fitted"], goal]
    if "weak" in subject.cases:
        low, high = (curves[subject.cases[case], goal]["mean"] for case in ("weak", "strong"))
    else:
        low, high = (fitted["mean"] + z * fitted["se"] for z in (-Z95, Z95))
    return {"mean": fitted["mean"], "low": low, "high": high}


def _budget(subject: _Subject, goal: str, target: float, curves: Curves) -> dict[str, float]:
    band = _band(subject, goal, curves)
    sizes = [np.ceil(_crossing(band[name], target) - 1e-9) for name in ("mean", "low", "high")]
    return {"budget": sizes[0], "low": min(sizes), "high": max(sizes)}


def _drawn(
    subjects: list[_Subject], targets: Mapping[str, float], curves: Curves
) -> Iterator[pd.DataFrame]:
    for subject in subjects:
        for goal, target in targets.items():
            band = _band(subject, goal, curves)
            sizes = band["mean"].index.to_numpy()
            lines = [np.interp(np.log(sizes), np.log(line.index), line) for line in band.values()]
            yield pd.DataFrame(
                {"panel": goal, "option": subject.name or "assumed viewers", "unit": "viewers"}
                | {"budget": sizes, "metric": goal, "mean": lines[0]}
                | {"low": np.min(lines, axis=0), "high": np.max(lines, axis=0), "target": target}
            )


def _assumptions(subjects: list[_Subject]) -> Iterator[tuple[str, float, str]]:
    for subject in subjects:
        for name, value in subject.cases["fitted"]._asdict().items():
            label = f"{subject.name}: {name}" if len(subjects) > 1 else name
            yield label, value, subject.sources[name]


def _sentences(subjects: list[_Subject], budgets: pd.DataFrame, most: int) -> Iterator[str]:
    for goal, rows in budgets.groupby("goal", sort=False):
        hardest = int(np.lexsort((rows["high"], rows["budget"]))[-1])
        row = rows.iloc[hardest]
        aim = GOALS[str(goal)].format(row["target"])
        where = f" for {subjects[hardest].name}, which needs most" if len(rows) > 1 else ""
        if math.isinf(row["budget"]):
            yield f"Unreachable with up to {most} viewers: to {aim}{where}."
        else:
            cost = f", costing {number(row['cost'])}" if "cost" in row else ""
            need = with_interval(row["budget"], row["low"], row["high"])
            yield f"Viewers needed to {aim}: {need}{where}{cost}."
    yield (
        "Power is that of the agreement index's 5% test in `raterlab agree`. The correlation is of "
        "presses per second, smoothed over a second."
    )
    if "weak" in subjects[0].cases:
        yield "The plan holds for this movie and for viewers like the pilot's."
    else:
        yield "Without a pilot, the intervals take the assumptions as certain."

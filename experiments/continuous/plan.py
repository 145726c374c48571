"""The cheapest mix of annotators and comparisons whose fused signal meets a target."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from raterlab.algorithms.continuous.asking import EXCERPT
from raterlab.algorithms.continuous.traces import Floats
from raterlab.algorithms.continuous.truths import Shape
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.intervals import Z95, interval
from raterlab.experiments.continuous.panels import build_panels
from raterlab.experiments.continuous.pilot import SHORTEST, Pilot, fit_pilot
from raterlab.experiments.continuous.read import read_traces
from raterlab.experiments.continuous.simulation import POPULATIONS
from raterlab.experiments.continuous.surface import ANNOTATORS, Surface, fit_surface, planning_study
from raterlab.experiments.planning import Plan, Question
from raterlab.harness.findings import number, with_interval

DRAWS = 400
LONGEST_SIMULATED = 480
# The second, longer sweep runs only if the first is not enough.
MOST_COMPARISONS = (128, 1024)
SECONDS_TO_ANSWER = 2.0
MIX, TRACES_ONLY = "cheapest mix", "traces only"
NOT_SIMULATED = {"assurance", "faulty"}


class Assumptions(BaseModel):
    """What a plan simulates. `assurance` is how often a recording is to meet the target."""

    assurance: float = Field(0.8, ge=0.5, le=0.99)
    duration: float = Field(180.0, ge=SHORTEST, le=1e7)
    shape: Shape = "plateaus"
    pace: float = Field(1.0, ge=0.01, le=10)
    population: Literal["unpredictable", "predictable"] = "unpredictable"
    inconsistency: float | None = Field(None, ge=0, le=1)
    lag: float | None = Field(None, ge=0, le=10)
    overshoot: float | None = Field(None, ge=0, le=1)
    faulty: float = Field(0.0, ge=0, lt=1)
    rater_noise: float = Field(0.055, ge=0, le=1e6)
    excerpt: float = Field(EXCERPT, gt=0, le=20)


def plan(question: Question) -> Plan:
    target = question.goals(["r"], {"r": 0.95})["r"]
    if not 0 < target <= 1:
        raise InputError("The target for r must be above 0, and up to 1.")
    given = question.price_list("annotator", "comparison")
    assumed, sources, pilot = _assume(question)
    prices = _prices(assumed, given)
    simulated = assumed.model_dump(exclude=NOT_SIMULATED)
    simulated["duration"] = min(assumed.duration, LONGEST_SIMULATED)
    for most in MOST_COMPARISONS:
        study = planning_study(simulated | {"comparisons": most}, pilot.doubts if pilot else {})
        surface = fit_surface(question.sweep(study))
        comparisons = np.ceil(surface.comparisons * assumed.duration / simulated["duration"])
        enough = surface.chance(target, assumed.faulty) >= assumed.assurance
        if _cheapest(enough, comparisons, prices)[1] < 0.8 * comparisons[-1]:
            break
    rng = np.random.default_rng(question.seed)
    shares = np.full(DRAWS, assumed.faulty)
    if pilot and sources["faulty"] == "fitted":
        shares = rng.beta(pilot.faulty + 0.5, pilot.traces - pilot.faulty + 0.5, DRAWS)
    worlds = zip([assumed.faulty, *shares], [None, *rng.standard_normal(DRAWS)], strict=True)
    chances = np.array([surface.chance(target, share, draw) for share, draw in worlds])
    budgets = _budgets(chances >= assumed.assurance, comparisons, prices, priced=bool(given))
    rows = [(name, value, sources[name]) for name, value in assumed]
    rows += [
        (
            f"{unit} ({'price' if given else 'minutes'})",
            price,
            "stated" if unit in given else "time",
        )
        for unit, price in prices.items()
    ]
    return Plan(
        budgets,
        _curve(surface, comparisons, budgets, target, assumed.assurance),
        pd.DataFrame(rows, columns=["name", "value", "source"]),
        (*_answer(budgets, target, assumed, comparisons[-1]), *_limits(assumed, sources, pilot)),
    )


def _assume(question: Question) -> tuple[Assumptions, dict[str, str], Pilot | None]:
    stated = question.stated(Assumptions)
    given = stated.model_fields_set
    fitted: dict[str, Any] = {}
    pilot = None
    if question.data is not None:
        panels = build_panels(read_traces(question.data, columns=question.columns))
        pilot = fit_pilot(panels, stated.model_dump(include=given - NOT_SIMULATED))
        fitted = pilot.settings | {"faulty": pilot.faulty / pilot.traces}
        fitted = {name: value for name, value in fitted.items() if name not in given}
    habits = POPULATIONS[stated.population]
    usual = {name: getattr(habits, name) for name, value in stated if value is None}
    sources = {
        name: "stated" if name in given else "fitted" if name in fitted else "default"
        for name in Assumptions.model_fields
    }
    return stated.model_copy(update=usual | fitted), sources, pilot


def _prices(assumed: Assumptions, given: dict[str, float]) -> dict[str, float]:
    """Minutes of a person's time. A missing price is at the other's rate of pay."""
    seconds = {"annotator": assumed.duration, "comparison": 2 * assumed.excerpt + SECONDS_TO_ANSWER}
    pay = next((price / seconds[unit] for unit, price in given.items()), 1 / 60)
    return {unit: given.get(unit, pay * time) for unit, time in seconds.items()}


def _cheapest(
    enough: np.ndarray, comparisons: Floats, prices: dict[str, float]
) -> tuple[float, float, float]:
    """Annotators, comparisons and their total price: infinite if no mix is `enough`."""
    if not enough.any():
        return math.inf, math.inf, math.inf
    totals = prices["annotator"] * ANNOTATORS[:, None] + prices["comparison"] * comparisons
    row, column = np.unravel_index(np.where(enough, totals, np.inf).argmin(), totals.shape)
    return ANNOTATORS[row], comparisons[column], totals[row, column]


def _budgets(
    enough: np.ndarray, comparisons: Floats, prices: dict[str, float], *, priced: bool
) -> pd.DataFrame:
    """`enough` is for the best guess, and then for each world that the evidence allows."""
    rows = []
    for option, width in ((MIX, comparisons.size), (TRACES_ONLY, 1)):
        mixes = np.array([_cheapest(e[:, :width], comparisons[:width], prices) for e in enough])
        annotators, asked, total = map(_with_ends, mixes.T)
        rows.append((option, "annotator", *annotators, *total))
        if option == MIX:
            rows.append((option, "comparison", *asked, *total))
    names = ["option", "unit", "budget", "low", "high", "total", "total_low", "total_high"]
    table = pd.DataFrame(rows, columns=names)
    table["low"], table["high"] = np.floor(table["low"]), np.ceil(table["high"])
    if priced:
        cost = (table["budget"] * table["unit"].map(prices)).fillna(np.inf)
        table.insert(5, "cost", cost)
    return table


def _with_ends(values: Floats) -> tuple[float, float, float]:
    low, high = interval(values[1:])
    return values[0], min(low, values[0]), max(high, values[0])


def _curve(
    surface: Surface, comparisons: Floats, budgets: pd.DataFrame, target: float, share: float
) -> pd.DataFrame:
    """The r that this share of recordings reach, with its interval, for a few sizes of panel."""
    chosen = int(min(budgets["budget"].iloc[0], ANNOTATORS[-1]))
    reached = [surface.reached(share, draw) for draw in (None, Z95, -Z95)]
    title = f"r reached by {share:.0%} of recordings"
    parts = []
    for size in sorted({1, 3, 10, chosen}):
        mean, low, high = (r[size - 1, 1:] for r in reached)
        labels = {"panel": title, "option": _count(size, "good annotator")}
        values = {"mean": mean, "low": low.clip(min=0), "high": high, "target": target}
        asked = {"unit": "comparison", "budget": comparisons[1:], "metric": "r"}
        parts.append(pd.DataFrame(labels | asked | values))
    return pd.concat(parts, ignore_index=True)


def _count(count: float, unit: str) -> str:
    return f"{count:,.0f} {unit}{'s' * int(count != 1)}"


def _answer(budgets: pd.DataFrame, target: float, assumed: Assumptions, most: float) -> list[str]:
    annotators, asked, alone = budgets.itertuples()
    goal = f"r {target:g} in {assumed.assurance:.0%} of recordings of {number(assumed.duration)} s"
    if math.isinf(asked.budget):
        return [
            f"With {ANNOTATORS[-1]} annotators and {most:,.0f} comparisons, {goal} is unreachable."
        ]
    total = with_interval(asked.total, asked.total_low, asked.total_high)
    price = f"costs {total}" if "cost" in budgets else f"takes {total} minutes of people's time"
    said = [
        f"The cheapest way to {goal} is {_count(annotators.budget, 'annotator')} and"
        f" {_count(asked.budget, 'comparison')} for each, which {price}."
    ]
    if asked.budget:
        said.append("Choose the comparisons with `raterlab fuse --ask`, in five or more batches.")
        said.append(
            f"From traces alone it takes {_count(alone.budget, 'annotator')}."
            if math.isfinite(alone.budget)
            else f"From traces alone it is unreachable even with {ANNOTATORS[-1]} annotators,"
            " because averaging keeps the errors that they share."
        )
    return said


def _limits(assumed: Assumptions, sources: dict[str, str], pilot: Pilot | None) -> list[str]:
    said = []
    if pilot is None:
        said.append(
            "With no pilot, what you did not state is like people tracking the brightness of a"
            " screen. A subjective quality is harder: give --data."
        )
    elif not pilot.has_truth:
        said.append(
            "A pilot without truth shows how the signal moves and how much annotators disagree. It"
            " cannot reveal what they all get wrong: their shared lag, overshoot, or a bent scale."
            " Those are assumed, and are not in the interval; try others with --set lag=3."
        )
    if pilot and not pilot.is_typical:
        said.append("This pilot is unlike any that the simulator makes, so the plan is rough.")
    if sources["rater_noise"] == "default":
        said.append(
            "Traces say nothing of how well people compare excerpts. This assumes a careful rater;"
            " for a crowd, try --set rater_noise=0.3."
        )
    if assumed.duration > LONGEST_SIMULATED:
        said.append(
            f"Comparisons are scaled up in proportion from {LONGEST_SIMULATED} s. That errs on the"
            " safe side, since the annotators' shared habits need learning only once."
        )
    return said

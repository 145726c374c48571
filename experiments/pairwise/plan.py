"""How many votes a ranking needs, by design.

Accuracy depends on votes per item, hardly on the number of items, so a few hundred are simulated.
Its signal-to-noise ratio is nearly a power of the budget, so a few budgets are enough. Budgets and
spreads come from fixed ladders, so that later plans reuse stored results.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.intervals import interval
from raterlab.algorithms.pairwise.raters import PAPER_SD, Distribution
from raterlab.experiments.pairwise import simulation
from raterlab.experiments.pairwise.methods import bradley_terry
from raterlab.experiments.pairwise.pilot import Population, fit_population
from raterlab.experiments.pairwise.read import read_votes
from raterlab.experiments.planning import Plan, Question
from raterlab.harness.findings import with_interval
from raterlab.harness.study import Cell, Study
from raterlab.harness.tables import Tables

DESIGNS = ["adaptive", "regular", "random"]
# Each metric's value for scores that are pure noise.
CHANCE = {"r2": 0.0, "kendall": 0.0, "accuracy": 0.5}
DRAWS = 2000
SIMULATED_ITEMS = 400
TOP_RUNG = 256
MOST_PER_ITEM = 10_000


class Assumptions(BaseModel):
    """What a plan simulates. A pilot supplies all but `careless` and `batches`."""

    items: int = Field(1000, ge=5, le=10**9)
    score_sd: float = Field(PAPER_SD, gt=0, le=1e3)
    sigma: float = Field(1.0, ge=0, le=1e3)
    distribution: Distribution = "uniform"
    ties: float = Field(0.0, ge=0, lt=1)
    careless: float = Field(0.0, ge=0, le=1)
    batches: int = Field(10, ge=1, le=100)


@dataclass(frozen=True)
class Ladder:
    """Log signal-to-noise ratios by log budget, and how far one study strays from them."""

    budget: np.ndarray
    ratio: np.ndarray
    stray: float
    levels_off: bool

    def at(self, budget: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """Beyond the rungs, a straight line: in proportion upwards, unless it may level off."""
        slopes = np.diff(self.ratio) / np.diff(self.budget)
        below, above = (
            np.minimum(budget - self.budget[0], 0),
            np.maximum(budget - self.budget[-1], 0),
        )
        mean = np.interp(budget, self.budget, self.ratio)
        mean += max(slopes[0], 0.5) * below + (min(slopes[-1], 1) if self.levels_off else 1) * above
        return mean + luck[:, None] * self.stray


def plan(question: Question) -> Plan:
    goals = question.goals(CHANCE, {"r2": 0.9})
    for metric, target in goals.items():
        if not CHANCE[metric] < target <= 1:
            raise InputError(
                f"The target for {metric} must be above {CHANCE[metric]}, and up to 1."
            )
    price = question.price_list("vote").get("vote")
    rng = np.random.default_rng(question.seed)
    assumed, sources, spreads = _assume(question, rng)
    rungs = _spread_rungs(spreads)
    tables = question.sweep(_study(assumed, rungs, goals))
    luck = np.append(0, rng.standard_normal(DRAWS))
    per_item = np.linspace(math.log(0.5), math.log(MOST_PER_ITEM), 200)
    votes = np.exp(per_item) * assumed.items / (1 - assumed.ties)
    budgets, curves = [], []
    for design in DESIGNS:
        needed = np.zeros(luck.size)
        for metric, target in goals.items():
            ladders = [_ladder(tables, design, metric, rung, assumed.items) for rung in rungs]
            ratios = _ratios(ladders, rungs, spreads, per_item, luck)
            needed = np.maximum(needed, _first_met(votes, ratios, _to_ratio(metric, target)))
            curves.append(_curve(design, metric, target, votes, ratios))
        needed = np.ceil(needed)
        budgets.append((design, "vote", needed[0], *interval(needed[1:])))
    table = pd.DataFrame(budgets, columns=["design", "unit", "budget", "low", "high"])
    if price is not None:
        table["cost"] = (
            (table["budget"] * price).round(6).where(np.isfinite(table["budget"]), np.inf)
        )
    curve = pd.concat(curves, ignore_index=True)
    shown = table["budget"].clip(upper=votes[-1])
    curve = curve[curve["budget"].between(shown.min() / 8, shown.max() * 4)].reset_index(drop=True)
    rows = [(name, value, sources[name]) for name, value in assumed]
    assumptions = pd.DataFrame(rows, columns=["name", "value", "source"])
    return Plan(table, curve, assumptions, _sentences(table, goals, assumed, sources))


def _assume(
    question: Question, rng: np.random.Generator
) -> tuple[Assumptions, dict[str, str], np.ndarray]:
    """The assumptions, their sources, and spreads in log odds: the best guess, then draws."""
    stated = question.stated(Assumptions)
    given = stated.model_fields_set
    fitted: dict[str, Any] = {}
    population: Population | None = None
    if question.data is not None:
        if given & {"sigma", "careless"} and "score_sd" not in given:
            raise InputError(
                "A pilot's votes already hold its raters' noise and carelessness. "
                "Leave out sigma and careless, or state score_sd too."
            )
        votes = read_votes(question.data, columns=question.columns)
        population = fit_population(votes, DRAWS, rng)
        fitted = {"items": len(votes["left"].cat.categories), "score_sd": population.sd}
        fitted |= {"distribution": population.distribution, "ties": population.ties}
        fitted = {name: value for name, value in fitted.items() if name not in given}
    assumed = stated.model_copy(update=fitted)
    if assumed.items < 5:
        raise InputError("A plan needs at least 5 items. Say how many with --items.")
    sources = {
        name: "stated" if name in given else "fitted" if name in fitted else "default"
        for name in Assumptions.model_fields
    }
    spreads = np.full(DRAWS + 1, assumed.score_sd / max(assumed.sigma, 1e-3 * assumed.score_sd))
    if population and "score_sd" in fitted:
        spreads[1:] = population.sd_draws
    return assumed, sources, np.clip(spreads, 1e-6, 1e3)


def _spread_rungs(spreads: np.ndarray) -> list[float]:
    """Up to five powers of the square root of 2. Under 1/4 the budget follows a known law."""
    if np.ptp(spreads) == 0:
        return [max(float(spreads[0]), 0.25)]
    centre = 2 * math.log2(spreads[0])
    ends = np.clip(2 * np.log2(interval(spreads)), centre - 1.5, centre + 1.5).clip(min=-4)
    return [2 ** (step / 2) for step in range(math.floor(ends[0]), math.ceil(ends[1]) + 1)]


def _study(assumed: Assumptions, spreads: list[float], goals: dict[str, float]) -> Study:
    ratio = min(max(math.exp(_to_ratio(metric, target)) for metric, target in goals.items()), 1e9)

    def budgets(cell: Cell, dataset: None) -> list[Cell]:
        """Four rungs around a rough formula: the information in a vote, or what sorting takes."""
        variance = float(cell["score_sd"] or 0) ** 2
        blur = 1.25 if cell["design"] == "adaptive" else math.sqrt(1 + variance * math.pi / 4)
        guess = math.hypot(2 * blur * ratio / variance, 1.5 * math.sqrt(ratio))
        guess /= max(1 - assumed.careless, 0.1) ** 3
        top = min(2 ** math.floor(math.log2(guess) + 2), TOP_RUNG)
        return [cell | {"pairs_per_item": max(top, 8) / 2**step} for step in range(4)]

    n_items = min(assumed.items, SIMULATED_ITEMS)
    shared = assumed.model_dump(include={"distribution", "careless", "batches"})
    return Study(
        name="pairwise-plan",
        simulate=simulation.simulate,
        methods={"bradley_terry": bradley_terry},
        score=simulation.score,
        settings=simulation.Settings,
        grid={"n_items": n_items, "design": DESIGNS, "score_sd": spreads, **shared},
        replicates=min(max(4800 // n_items, 12), 60),
        expand=budgets,
    )


def _to_ratio(metric: str, value: Any) -> Any:
    """The log of signal over noise variance. For rank measures it is exact for normal scores."""
    if metric != "r2":
        value = (
            np.sin(np.pi / 2 * np.maximum(2 * value - 1 if metric == "accuracy" else value, 0)) ** 2
        )
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(value, 1e-9)) - np.log1p(-value)


def _from_ratio(metric: str, ratio: np.ndarray) -> np.ndarray:
    r2 = 1 / (1 + np.exp(-ratio))
    kendall = np.arcsin(np.sqrt(r2)) * 2 / np.pi
    return {"r2": r2, "kendall": kendall, "accuracy": (1 + kendall) / 2}[metric]


def _ladder(tables: Tables, design: str, metric: str, spread: float, items: int) -> Ladder:
    rows = tables.results.assign(**tables.manifest.fixed)
    rows = rows[(rows["design"] == design) & (rows["metric"] == metric)]
    rows = rows[np.isclose(rows["score_sd"].astype(float), spread)]
    values = rows.groupby("pairs_per_item", observed=True)["value"]
    mean, sd = values.mean().clip(upper=1 - 1e-6), values.std()
    # A study of more items than were simulated strays less; the simulation's own error adds.
    sd *= np.sqrt(rows["n_items"].iloc[0] / items + 1 / values.count())
    step = 1e-3 * (1 - mean)
    stray = (_to_ratio(metric, mean) - _to_ratio(metric, mean - step)) * sd / step
    ratio = np.maximum.accumulate(_to_ratio(metric, mean).to_numpy())
    budget, careless = np.log(mean.index.to_numpy(float)), bool(rows["careless"].iloc[0])
    return Ladder(budget, ratio, min(stray.mean(), 1.5), careless)


def _ratios(
    ladders: list[Ladder],
    rungs: list[float],
    spreads: np.ndarray,
    per_item: np.ndarray,
    luck: np.ndarray,
) -> np.ndarray:
    """A row for each draw of the spread and of luck, a column for each budget."""
    place, known = np.log(spreads), np.log(rungs)
    shares = [np.interp(place, known, unit)[:, None] for unit in np.eye(len(rungs))]
    ratios = sum(
        share * ladder.at(per_item, luck) for share, ladder in zip(shares, ladders, strict=True)
    )
    # Past the rungs: a vote's signal grows as the variance of the scores, until votes saturate.
    beyond = np.log(spreads**2 / (1 + spreads**2)) - np.log(
        (edge := spreads.clip(rungs[0], rungs[-1])) ** 2 / (1 + edge**2)
    )
    return ratios + beyond[:, None]


def _first_met(votes: np.ndarray, ratios: np.ndarray, goal: float) -> np.ndarray:
    return np.array([np.exp(np.interp(goal, row, np.log(votes), right=np.inf)) for row in ratios])


def _curve(
    design: str, metric: str, target: float, votes: np.ndarray, ratios: np.ndarray
) -> pd.DataFrame:
    ratios = ratios[:, ::4]
    low, high = _from_ratio(metric, np.quantile(ratios[1:], [0.025, 0.975], axis=0))
    labels = {"panel": simulation.METRICS[metric].label, "option": design, "unit": "vote"}
    values = {"mean": _from_ratio(metric, ratios[0]), "low": low, "high": high, "target": target}
    return pd.DataFrame({**labels, "budget": votes[::4], "metric": metric, **values})


def _sentences(
    table: pd.DataFrame, goals: dict[str, float], assumed: Assumptions, sources: dict[str, str]
) -> tuple[str, ...]:
    goal = " and ".join(f"{metric} {target:g}" for metric, target in goals.items())
    said = []
    for row in table.itertuples():
        how = f"the {row.design} design"
        how += f" (`raterlab pairs`, in {assumed.batches} batches)" * (row.design == "adaptive")
        if math.isinf(row.budget):
            said.append(
                f"With {how}, {goal} is unreachable within {MOST_PER_ITEM:,} votes an item."
            )
            continue
        cost = f", and cost {row.cost:,.2f}" if "cost" in table else ""
        said.append(
            f"With {how}, {assumed.items:,} items reach {goal} at "
            f"{with_interval(row.budget, row.low, row.high)} votes{cost}."
        )
    if np.isfinite(table["budget"]).any():
        said.append(
            "A study of that size meets the target about half of the time, and one at the top of "
            "the interval about 39 times in 40, if raters share one scale."
        )
    if sources["score_sd"] == "fitted" and (table["high"] > 3 * table["low"]).any():
        said.append("The interval is wide. A pilot with more items and votes would narrow it.")
    if sources["score_sd"] == sources["sigma"] == "default":
        said.append(
            "With no pilot, this assumes the clear differences of Chen et al. (2016). Crowds that "
            "judge subtle traits can need ten times the votes: give --data, or try --set sigma=5."
        )
    return tuple(said)

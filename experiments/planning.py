"""How many do I need? The question and the answer that every field's planner shares."""

import math
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from pydantic import BaseModel

from raterlab.algorithms.errors import InputError, unknown
from raterlab.experiments.registry import STUDIES
from raterlab.harness.compute.pool import Compute
from raterlab.harness.dispatch import Limits
from raterlab.harness.errors import SweepStoppedError
from raterlab.harness.settings import cells_of
from raterlab.harness.study import Study
from raterlab.harness.sweep import Request, execute, prepare
from raterlab.harness.tables import Tables

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Plan:
    """The budgets that meet a target.

    Attributes
    ----------
    budgets
        A row per option (a design, say): the field's own label columns, then `unit`, `budget`,
        `low`, `high` and, given a price, `cost`. The interval is 95%, and includes the pilot's
        uncertainty. `budget` is infinite where the target is unreachable.
    curve
        panel, option, unit, budget, metric, mean, low, high, target: what each budget buys.
    assumptions
        name, value, source: what was simulated, and whether it was stated, fitted or a default.
    sentences
        The answer and its limits, in plain words.
    """

    budgets: pd.DataFrame
    curve: pd.DataFrame
    assumptions: pd.DataFrame
    sentences: tuple[str, ...]

    def chart(self) -> Any:
        """An Altair chart of what each budget buys, with the target and where it is met."""
        from raterlab.dashboards.plans import plan_chart

        return plan_chart(self.curve)

    def _repr_html_(self) -> str:
        from raterlab.dashboards.plans import notebook_html

        return notebook_html(self.sentences, [self.budgets, self.assumptions], self.curve)


@dataclass(frozen=True)
class Question:
    """What the user asked. A field's ``plan(question) -> Plan`` answers it.

    ``sweep(study, dataset=None)`` runs a study's own grid on the user's cluster.
    """

    data: Any
    columns: Mapping[str, str] | None
    targets: Mapping[str, float]
    prices: Mapping[str | None, float]
    settings: Mapping[str, Any]
    seed: int
    sweep: Callable[..., Tables]

    def stated(self, model: type[Model]) -> Model:
        """The user's assumptions, checked. `model_fields_set` tells which ones were given."""
        cell, *more = cells_of(model, self.settings)
        if more:
            raise InputError("A plan takes one value for each setting.")
        return model.model_validate({name: cell[name] for name in self.settings})

    def goals(self, known: Collection[str], default: Mapping[str, float]) -> dict[str, float]:
        """The targets, which must be for known metrics."""
        for name in self.targets.keys() - set(known):
            raise unknown("target", name, known)
        return dict(self.targets or default)

    def price_list(self, *units: str) -> dict[str, float]:
        """The prices given for these units. A bare number is for the first."""
        prices = {unit or units[0]: price for unit, price in self.prices.items()}
        for name in prices.keys() - set(units):
            raise unknown("unit to price", name, units)
        return prices


def plan(
    study: str,
    *,
    data: Any = None,
    columns: Mapping[str, str] | None = None,
    target: Mapping[str, float] | None = None,
    items: int | None = None,
    price: float | Mapping[Any, float] | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] = "results",
    workers: int | None = None,
    scheduler: str | None = None,
    cluster: str | os.PathLike[str] | None = None,
) -> Plan:
    """The smallest budget that meets `target`, such as ``{"r2": 0.9}``.

    The simulator is fitted to the pilot in `data`, a path or a DataFrame; `settings` states
    assumptions instead. `items` is short for the setting of that name.
    """
    if study not in STUDIES:
        raise unknown("study", study, STUDIES)
    prices: Mapping[Any, float] = {}
    if price is not None:
        prices = price if isinstance(price, Mapping) else {None: price}
    if not all(0 <= value < math.inf for value in prices.values()):
        raise InputError("A price must be a finite number, zero or more.")
    if not all(map(math.isfinite, (target or {}).values())):
        raise InputError("A target must be a finite number.")
    stated = {**(settings or {}), **({} if items is None else {"items": items})}
    planner = import_module(f"{STUDIES[study].rpartition('.')[0]}.plan").plan
    with Compute(workers=workers, scheduler=scheduler, cluster=cluster) as compute:

        def sweep(planned: Study, dataset: Any = None) -> Tables:
            request = Request(study=planned, dataset=dataset, seed=seed)
            return _checked(execute(prepare(request), compute, Path(out) / "plans", Limits()))

        return planner(Question(data, columns, target or {}, prices, stated, seed, sweep))


def _checked(tables: Tables) -> Tables:
    """A plan from only the replicates that happened to work would be biased."""
    if len(tables.failures):
        raise SweepStoppedError(
            f"The simulation failed: {tables.failures['error'].iloc[0]} See {tables.folder}."
        )
    return tables

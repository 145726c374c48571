"""Scores and ranks from a table of votes."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from raterlab.algorithms import pairwise
from raterlab.algorithms.errors import InputError, unknown
from raterlab.algorithms.pairwise.connectivity import NoMaximumError, components
from raterlab.algorithms.pairwise.fit import Ties
from raterlab.experiments.pairwise.read import read_votes

log = logging.getLogger(__name__)

MODELS = {"bradley_terry": pairwise.fit_bradley_terry, "thurstone": pairwise.fit_thurstone}
COUNTS = {"net_wins": pairwise.net_wins, "mean_wins": pairwise.mean_wins}
METHODS = [*MODELS, "learnt_shape", *COUNTS]
COLUMNS = ["item", "score", "se", "low", "high", "rank", "component"]
FITTED = ["prior_sd", "home", "home_se", "tie_threshold", "converged", "residual", "steps"]
# Scores closer than this differ only by rounding, and share a rank.
SAME_SCORE = 1e-10


@dataclass(frozen=True)
class Choices:
    """How to fit."""

    method: str
    prior_sd: float | None
    ties: Ties
    home: bool
    reference: object

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown("method", self.method, METHODS)
        plain = self.prior_sd is None and self.reference is None and not self.home
        if self.method not in MODELS and not (plain and self.ties in ("half", "drop")):
            raise InputError(
                f"{self.method} takes no prior width, tie model, home advantage or reference item. "
                f"Those need {' or '.join(MODELS)}."
            )


class Group(NamedTuple):
    """Votes that are ranked together. `left` and `right` are places in `names`."""

    names: np.ndarray
    left: np.ndarray
    right: np.ndarray
    outcome: np.ndarray
    weight: np.ndarray
    home: np.ndarray


def rank(
    votes: Any,
    *,
    columns: Mapping[str, str] | None = None,
    by: str | None = None,
    method: str = "bradley_terry",
    prior_sd: float | None = None,
    ties: Ties = "half",
    home: bool = False,
    reference: object = None,
) -> pd.DataFrame:
    """Score every item in `votes`, a path or a DataFrame. The options are ``raterlab rank``'s.

    Returns ``item, score, se, low, high, rank, component``, best first, after the `by` column if
    there is one. Scores and ranks compare only within a component. ``attrs["fits"]`` lists each
    fit's prior width, home advantage, tie threshold and convergence. ``prior_sd=math.inf`` asks
    for plain maximum likelihood.
    """
    table = read_votes(votes, columns=columns, by=by)
    return rank_table(table, by, Choices(method, prior_sd, ties, home, reference))


def rank_table(table: pd.DataFrame, by: str | None, choices: Choices) -> pd.DataFrame:
    """`rank`, for votes that have been through `read_votes`."""
    if by in COLUMNS:
        raise InputError(f"The ranking has its own column {by!r}. Rename that of the votes.")
    if choices.home and not table["home"].any():
        raise InputError(
            "These votes do not say which side was at home or shown first. A home advantage "
            "needs columns such as home and away, or left and right."
        )
    parts, fits = [], []
    for label, group in _groups(table, by):
        try:
            found, fit = _estimate(group, choices)
        except InputError as error:
            cause = error.naming(group.names) if isinstance(error, NoMaximumError) else error
            raise InputError(f"For {by} {label[by]}: {cause}" if by else str(cause)) from None
        labels = {name: np.full(len(group.names), value) for name, value in label.items()}
        parts.append(_ranked({**labels, "item": group.names, **found}))
        fits.append(label | fit)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    ranking = pd.DataFrame(columns)
    ranking.attrs["fits"] = fits
    _report(columns["component"], fits)
    return ranking


def _groups(table: pd.DataFrame, by: str | None) -> Iterator[tuple[dict[str, Any], Group]]:
    names = np.asarray(table["left"].array.categories)
    left, right = (table[side].array.codes for side in ("left", "right"))
    rest = [table[name].to_numpy() for name in ("outcome", "weight", "home")]
    if by is None:
        yield {}, Group(names, left, right, *rest)
        return
    for label, at in table.groupby(by, observed=True).indices.items():
        numbers, present = pd.factorize(np.concatenate([left[at], right[at]]), sort=True)
        sides = numbers[: at.size], numbers[at.size :]
        yield {by: label}, Group(names[present], *sides, *(values[at] for values in rest))


def _estimate(group: Group, choices: Choices) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The columns for one group, and the facts of its fit."""
    names, left, right, outcome, weight, home = group
    n, method = len(names), choices.method
    if choices.ties == "drop":
        weight = weight * (outcome != 0.5)
    fit: pairwise.Fit | pairwise.ShapeFit
    if method in COUNTS:
        scores = COUNTS[method](left, right, n, outcome=outcome, weight=weight)
        first, second = (side[weight > 0].astype(np.uint32) for side in (left, right))
        blank = dict.fromkeys(["se", "low", "high"], np.full(n, np.nan))
        return {"score": scores, **blank, "component": components(first, second, n)}, {}
    if method in MODELS:
        fit = MODELS[method](
            left,
            right,
            n,
            outcome=outcome,
            weight=weight,
            prior_sd=choices.prior_sd,
            ties=choices.ties,
            home=home if choices.home else None,
            reference=_number(choices.reference, names),
        )
    else:
        fit = pairwise.fit_shape(left, right, n, outcome=outcome, weight=weight)
    found = {name: getattr(fit, name) for name in ("se", "low", "high", "component")}
    return {"score": fit.scores, **found}, {name: getattr(fit, name, None) for name in FITTED}


def _number(item: object, names: np.ndarray) -> int | None:
    if item is None:
        return None
    at = np.flatnonzero(names.astype(str) == str(item))
    if not at.size:
        raise unknown("reference item", item, names)
    return int(at[0])


def _ranked(found: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Sort by component and score. Equal scores share the best of their ranks."""
    order = np.lexsort((-found["score"], found["component"]))
    found = {name: values[order] for name, values in found.items()}
    component, place = found.pop("component"), np.arange(order.size)
    first = np.searchsorted(component, component)
    drops = (np.diff(found["score"], prepend=np.inf) < -SAME_SCORE) | (place == first)
    return found | {
        "rank": np.maximum.accumulate(place * drops) - first + 1,
        "component": component,
    }


def _report(component: np.ndarray, fits: list[dict[str, Any]]) -> None:
    if component.any():
        log.warning(
            "The votes fall into separate components, with no comparison between them. Scores "
            "and ranks compare only within a component; `raterlab pairs` can join them."
        )
    for fit in fits:
        where = "".join(f" for {name} {fit[name]}" for name in fit if name not in FITTED)
        if fit.get("home") is not None:
            effect = f"{fit['home']:.3f} (standard error {fit['home_se']:.3f})"
            log.info("Home advantage%s: %s.", where, effect)
        if fit.get("tie_threshold") is not None:
            log.info("Tie threshold%s: %.3f.", where, fit["tie_threshold"])

"""Scores and ranks from a table of votes."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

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
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    plain = prior_sd is None and not home and reference is None and ties in ("half", "drop")
    if method not in MODELS and not plain:
        raise InputError(
            f"{method} takes no prior width, tie model, home advantage or reference item. "
            f"Those need {' or '.join(MODELS)}."
        )
    if by in COLUMNS:
        raise InputError(f"The ranking has its own column {by!r}. Rename that of the votes.")
    table = read_votes(votes, columns=columns, by=by)
    if home and not table["home"].any():
        raise InputError(
            "These votes do not say which side was at home or shown first. A home advantage "
            "needs columns such as home and away, or left and right."
        )
    parts, fits = [], []
    for label, rows, names, left, right in _groups(table, by):
        try:
            found, fit = _estimate(
                rows, names, left, right, method, prior_sd, ties, home, reference
            )
        except InputError as error:
            named = (
                NoMaximumError(error.groups, names) if isinstance(error, NoMaximumError) else error
            )
            raise InputError(f"For {by} {label[by]}: {named}" if by else str(named)) from None
        parts.append(_ranked({**{k: np.full(len(names), v) for k, v in label.items()}, **found}))
        fits.append(label | fit)
    ranking = pd.DataFrame({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})
    ranking.attrs["fits"] = fits
    _report(ranking, fits)
    return ranking


def _groups(table: pd.DataFrame, by: str | None) -> Iterator[tuple]:
    """Each group's label, rows, item names and two columns of item numbers."""
    names = np.asarray(table["left"].cat.categories)
    left, right = (table[side].cat.codes.to_numpy() for side in ("left", "right"))
    rows = {name: table[name].to_numpy() for name in ("outcome", "weight", "home")}
    if by is None:
        yield {}, rows, names, left, right
        return
    for label, at in table.groupby(table.columns[-1], observed=True).indices.items():
        numbers, present = pd.factorize(np.concatenate([left[at], right[at]]), sort=True)
        part = {name: values[at] for name, values in rows.items()}
        yield {by: label}, part, names[present], numbers[: at.size], numbers[at.size :]


def _estimate(
    rows: dict[str, np.ndarray],
    names: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    method: str,
    prior_sd: float | None,
    ties: Ties,
    home: bool,
    reference: object,
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The columns for one group, and the facts of its fit."""
    n, outcome, weight = len(names), rows["outcome"], rows["weight"]
    if ties == "drop":
        weight = weight * (outcome != 0.5)
    fit: pairwise.Fit | pairwise.ShapeFit
    if method in COUNTS:
        scores = COUNTS[method](left, right, n, outcome=outcome, weight=weight)
        first, second = (side[weight > 0].astype(np.uint32) for side in (left, right))
        blank = dict.fromkeys(["se", "low", "high"], np.full(n, np.nan))
        return {
            "item": names,
            "score": scores,
            **blank,
            "component": components(first, second, n),
        }, {}
    if method in MODELS:
        fit = MODELS[method](
            left, right, n, outcome=outcome, weight=weight, prior_sd=prior_sd, ties=ties,
            home=rows["home"] if home else None, reference=_number(reference, names),
        )  # fmt: skip
    else:
        fit = pairwise.fit_shape(left, right, n, outcome=outcome, weight=weight)
    found = {name: getattr(fit, name) for name in ("se", "low", "high", "component")}
    facts = {name: getattr(fit, name, None) for name in FITTED}
    return {"item": names, "score": fit.scores, **found}, facts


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


def _report(ranking: pd.DataFrame, fits: list[dict[str, Any]]) -> None:
    if ranking["component"].any():
        log.warning(
            "The votes fall into separate components, with no comparison between them. Scores "
            "and ranks compare only within a component; `raterlab pairs` can join them."
        )
    for fit in fits[:1] if len(fits) == 1 else []:
        if fit.get("home") is not None:
            log.info("Home advantage: %.3f (standard error %.3f).", fit["home"], fit["home_se"])
        if fit.get("tie_threshold") is not None:
            log.info("Tie threshold: %.3f.", fit["tie_threshold"])

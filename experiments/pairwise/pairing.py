"""The next pairs to ask, from a table of items and the votes so far."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError, listing, unknown
from raterlab.algorithms.pairwise import fit_bradley_terry, fit_shape, next_pairs
from raterlab.algorithms.pairwise.adaptive import SHAPE_JITTER, SHAPE_SHARE
from raterlab.experiments.pairwise.read import read_items, read_pairs, read_votes

log = logging.getLogger(__name__)

METHODS = ["bradley_terry", "learnt_shape"]
MAX_COUNT = 10_000_000


def pairs(
    items: Any,
    count: int,
    *,
    votes: Any = None,
    exclude: Any = None,
    columns: Mapping[str, str] | None = None,
    max_repeats: int = 1,
    method: str = "bradley_terry",
    seed: int = 0,
) -> pd.DataFrame:
    """Propose `count` pairs, ``left, right``. The options are those of ``raterlab pairs``.

    `items`, `votes` and `exclude` are paths or DataFrames; `items` may also be a list of ids, and
    `columns` is for `votes`. With a `group` column in `items`, pairs stay within groups. There
    are fewer pairs than `count`, and a warning, only if no more are allowed.
    """
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"The count must be from 1 to {MAX_COUNT:,}; got {count}.")
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if seed < 0:
        raise InputError(f"The seed must be 0 or more; got {seed}.")
    listed = read_items(items)
    names = pd.Index(listed["item"])
    if len(names) < 2:
        raise InputError("Pairs need at least two items.")
    known = {} if votes is None else _knowledge(read_votes(votes, columns=columns), names, method)
    # Each batch needs new jitter, or an item would always be pushed the same way.
    rng = np.random.default_rng([seed, int(np.sum(known.get("times_asked", 0)))])
    chosen = next_pairs(
        len(names),
        count,
        rng,
        exclude=() if exclude is None else _excluded(read_pairs(exclude), names),
        groups=pd.factorize(listed["group"])[0] if "group" in listed else None,
        max_repeats=max_repeats,
        **known,
    )
    cause = (
        f"excluded, across groups, or already at the limit of {max_repeats} a pair. "
        "To ask pairs again, raise --max-repeats."
    )
    if not len(chosen):
        raise InputError(f"No pair is left: each is {cause}")
    if len(chosen) < count:
        log.warning("Only %d of %d pairs can be asked. The rest are %s", len(chosen), count, cause)
    return pd.DataFrame({"left": names[chosen[:, 0]], "right": names[chosen[:, 1]]})


def _numbers(ids: pd.Index, names: pd.Index) -> np.ndarray:
    """Places in `names`, or -1. Ids match as text, since a file's 7 is a DataFrame's 7."""
    return names.astype(str).get_indexer(ids.astype(str))


def _knowledge(votes: pd.DataFrame, names: pd.Index, method: str) -> dict[str, Any]:
    """Items that have left the list still inform the fit, but are not asked about."""
    voted = votes["left"].cat.categories
    number = _numbers(voted, names)
    retired = number < 0
    if retired.all():
        raise InputError(
            f"No item in the votes ({listing(voted, most=3)}) is in the list of items "
            f"({listing(names, most=3)}). They must use the same ids."
        )
    if retired.any():
        log.warning("Not in the list of items, so not asked about: %s.", listing(voted[retired]))
    n = len(names)
    number[retired] = n + np.arange(retired.sum())
    asked = np.column_stack([number[votes[side].cat.codes] for side in ("left", "right")])
    weight = votes["weight"].to_numpy()
    sides = asked[:, 0], asked[:, 1], n + int(retired.sum())
    listed = np.maximum(asked[:, 0], asked[:, 1]) < n
    known = {"asked": asked[listed], "times_asked": np.ceil(weight[listed])}
    if method == "learnt_shape":
        fit = fit_shape(*sides, outcome=votes["outcome"], weight=weight)
        rounds = {"jitter": SHAPE_JITTER, "share": SHAPE_SHARE}
        return {**known, **rounds, "mean": fit.scores[:n], "variance": fit.se[:n] ** 2}
    belief = fit_bradley_terry(*sides, outcome=votes["outcome"], weight=weight).posterior
    return known | {"mean": belief.mean[:n], "variance": belief.variance[:n]}


def _excluded(table: pd.DataFrame, names: pd.Index) -> np.ndarray:
    ids = table[["left", "right"]].to_numpy().ravel()
    numbers = _numbers(pd.Index(ids), names)
    if (numbers < 0).any():
        log.warning(
            "Excluded, but not in the list of items: %s.", listing(pd.unique(ids[numbers < 0]))
        )
    rows = numbers.reshape(-1, 2)
    return rows[(rows.min(axis=1) >= 0) & (rows[:, 0] != rows[:, 1])]

"""Votes, lists of items and lists of pairs, from files or DataFrames."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files import Table, as_source, outcomes, read_tables
from raterlab.experiments.files.ids import labels, shared_labels, stack, unite, warn_of_letter_case
from raterlab.experiments.files.numbers import numbers
from raterlab.experiments.files.table import plain

MAX_WEIGHT = 1e12

_THINGS = ("item", "model", "player", "team", "option", "stimulus", "image", "video", "id")


def _side_names(side: str, letter: str, digit: str, *others: str) -> tuple[str, ...]:
    joined = (name for t in _THINGS for name in (side + t, t + side, t + letter, t + digit))
    # A visitor is the right side against a home team, and the left side against an opponent.
    return (side, *joined, letter, *others, "visitor")


SIDES = {
    "left": _side_names("left", "a", "1", "first", "team", "player", "home team", "home"),
    "right": _side_names("right", "b", "2", "second", "away team", "away", "opponent"),
}
ROLES = {
    **SIDES,
    **outcomes.ROLES,
    "right_result": (),
    "loser": ("loser id", "loser name", "rejected", "worse", "less"),
    "left_wins": ("wins left", "wins a", "a wins", "wins 1", "win 1"),
    "right_wins": ("wins right", "wins b", "b wins", "wins 2", "win 2"),
    "ties": ("tie", "draws", "draw", "winner tie"),
    "weight": ("weights", "count", "frequency", "freq"),
    "home": ("left at home", "at home"),
    "right_at_home": (),
    "neutral": (),
}
ITEM_ROLES = {"item": ("items", "item id", "id", "name", "model", "stimulus"), "group": ()}


def read_votes(
    source: Any, *, columns: Mapping[str, str] | None = None, by: str | None = None
) -> pd.DataFrame:
    """Votes as ``left, right, outcome, weight, home``, and then the `by` column.

    `outcome` is the left side's share of the win. `home` is 1 if the left side was at home or
    shown first, -1 if the right was, and otherwise 0. Win counts become weighted rows.
    """
    if by in ("left", "right", "outcome", "weight", "home"):
        raise InputError(f"Votes cannot be grouped by a column called {by!r}. Rename it.")
    tables = read_tables(source, ROLES, (columns or {}).values())
    parts = [_votes(table, columns or {}, by) for table in tables if len(table.frame)]
    votes = stack(parts)
    if len(parts) > 1:
        votes["left"], votes["right"] = unite([votes["left"].array, votes["right"].array])
    if not votes["weight"].to_numpy().any():
        raise tables[0].error("there is no vote between two items. Fill in the winners or counts.")
    warn_of_letter_case(votes["left"].array, tables[0].origin)
    return votes


def _find(table: Table, given: Mapping[str, str]) -> dict[str, str]:
    """The columns, some of which are named after the sides, as home_wins is."""
    found = table.find(ROLES, given)
    if "left" in found and "right" in found:
        left, right = found["left"], found["right"]
        after_sides = {
            "left_wins": (f"{left} wins", f"wins {left}", f"winner {left}"),
            "right_wins": (f"{right} wins", f"wins {right}", f"winner {right}"),
            "outcome": (f"{left} result",),
            "right_result": (f"{right} result",),
            "home": (f"{left} at home",),
            "right_at_home": (f"{right} at home",),
        }
        found = table.find(ROLES | after_sides, found)
    forms = ({"winner", "loser"}, {"outcome"}, {"right_result"}, {"left_wins", "right_wins"})
    if chosen := [form for form in forms if form & given.keys()]:
        others = set().union(*forms) - set().union(*chosen)
        found = {role: column for role, column in found.items() if role not in others}
    return found


def _votes(table: Table, given: Mapping[str, str], by: str | None) -> pd.DataFrame:
    found = _find(table, given)
    mirrored = "right_result" in found and not found.keys() & outcomes.ROLES
    found |= {"outcome": found["right_result"]} if mirrored else {}
    counted = {"left_wins", "right_wins"} <= found.keys()
    sided = {"left", "right"} <= found.keys() and (counted or bool(found.keys() & outcomes.ROLES))
    if not sided and not {"winner", "loser"} <= found.keys():
        needed = "winner and loser, or left and right with a winner or win counts,"
        raise table.lacks(needed, "left=NAME,right=NAME,winner=NAME")
    first, second = (found["left"], found["right"]) if sided else (found["winner"], found["loser"])
    left, right = shared_labels(table, first, second)
    skipped = table.skip(left.codes == right.codes, "an item is compared with itself")
    rows = len(table.frame)
    votes = {
        "left": left,
        "right": right,
        "outcome": np.ones(rows),
        "weight": _amounts(table, found["weight"]) if "weight" in found else np.ones(rows),
        "home": np.full(rows, _home(table, found) if sided else 0, np.int8),
    }
    if by is not None:
        votes[by] = labels(table, table.column(by))
    if sided and counted:
        return _compacted(_from_counts(table, found, pd.DataFrame(votes), skipped))
    if sided:
        votes["outcome"] = outcomes.outcomes(table, found, (left, right), mirrored=mirrored)
    elif "outcome" in found:
        votes["outcome"] = np.where(outcomes.ties(table, found["outcome"]), 0.5, 1.0)
    if "ties" in found:
        tied = _flags(table, found["ties"], (0, 1)) == 1
        votes["outcome"] = np.where(tied, 0.5, votes["outcome"])
    skipped |= table.skip(np.isnan(votes["outcome"]), "there is no answer yet")
    frame = pd.DataFrame(votes, copy=False)
    return _compacted(frame[~skipped]) if skipped.any() else frame


def _compacted(votes: pd.DataFrame) -> pd.DataFrame:
    """Without the items whose rows were all left out."""
    left, right = unite([votes["left"].array, votes["right"].array])
    return votes.assign(left=left, right=right)


def _from_counts(
    table: Table, found: dict[str, str], votes: pd.DataFrame, skipped: np.ndarray
) -> pd.DataFrame:
    parts = []
    for role, outcome in {"left_wins": 1.0, "right_wins": 0.0, "ties": 0.5}.items():
        if role in found:
            weight = votes["weight"] * _amounts(table, found[role])
            parts.append(votes.assign(outcome=outcome, weight=weight)[(weight > 0) & ~skipped])
    return pd.concat(parts).sort_index(kind="stable")


def _amounts(table: Table, column: str) -> np.ndarray:
    found = numbers(table, column, whole=table.comma_is_decimal)
    problem = f"but must be from 0 to {MAX_WEIGHT:g}. Correct or remove the row"
    table.refuse((found < 0) | (found > MAX_WEIGHT), column, problem)
    return found


def _flags(table: Table, column: str, allowed: tuple[int, ...]) -> np.ndarray:
    found = np.nan_to_num(numbers(table, column, optional=True))
    choices = " or ".join(map(str, allowed))
    table.refuse(~np.isin(found, allowed), column, f"but must be {choices}. Correct it")
    return found


def _home(table: Table, found: dict[str, str]) -> np.ndarray | int:
    home: np.ndarray | int = -1 if plain(found["left"]).startswith(("visitor", "away")) else 1
    if "home" in found:
        home = _flags(table, found["home"], (-1, 0, 1))
    if "right_at_home" in found:
        home = (home if "home" in found else 0) - _flags(table, found["right_at_home"], (0, 1))
    return home * (1 - _flags(table, found["neutral"], (0, 1))) if "neutral" in found else home


def read_items(source: Any) -> pd.DataFrame:
    """A table or list of items as ``item``, and ``group`` if it has one. Repeats count once."""
    tables = read_tables(as_source(source, "item"), ITEM_ROLES)
    items = stack([_items(table) for table in tables if len(table.frame)])
    items = items.drop_duplicates("item", ignore_index=True)
    return items.astype({name: ids.cat.categories.dtype for name, ids in items.items()})


def _items(table: Table) -> pd.DataFrame:
    found = table.find(ITEM_ROLES, None)
    if "item" not in found:
        raise table.lacks("item column", None)
    items = pd.DataFrame({role: labels(table, column) for role, column in found.items()})
    if "group" in items:
        conflict = items.duplicated("item") & ~items.duplicated()
        table.refuse(conflict, found["item"], "which is above in another group. Keep one row")
    return items


def read_pairs(source: Any) -> pd.DataFrame:
    """A list of pairs as ``left, right``."""
    return stack([_pairs(table) for table in read_tables(source, SIDES) if len(table.frame)])


def _pairs(table: Table) -> pd.DataFrame:
    found = table.find(SIDES, None)
    if len(found) < 2:
        raise table.lacks("left and right", None)
    return pd.DataFrame(
        dict(zip(SIDES, shared_labels(table, found["left"], found["right"]), strict=True))
    )

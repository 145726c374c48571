"""Votes, items and pairs, from the tables that people have."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from raterlab.experiments.files import Table, read_tables
from raterlab.experiments.files.outcomes import WINNER_NAMES, answered, left_shares
from raterlab.experiments.files.values import labels, numbers, stack, unite

_THINGS = ("item", "model", "player", "team", "option", "stimulus", "image", "video", "id")


def _side_names(side: str, letter: str, digit: str, *others: str) -> tuple[str, ...]:
    joined = [name for t in _THINGS for name in (side + t, t + side, t + letter, t + digit)]
    return (side, *joined, letter, *others)


SIDES = {
    "left": _side_names("left", "a", "1", "first", "home", "home_team", "visitor"),
    "right": _side_names("right", "b", "2", "second", "away", "away_team", "opponent"),
}
ROLES = SIDES | {
    "winner": (*WINNER_NAMES, "winner_id"),
    "loser": ("loser", "loser_id", "rejected"),
    "outcome": ("outcome", "left_result", "visitor_result", "result", "probability"),
    "left_wins": ("left_wins", "wins_left", "a_wins", "wins_a", "wins1", "win1", "home_wins"),
    "right_wins": ("right_wins", "wins_right", "b_wins", "wins_b", "wins2", "win2", "away_wins"),
    "ties": ("ties", "tie", "draws", "draw"),
    "weight": ("weight", "count"),
    "left_at_home": ("left_at_home", "at_home"),
    "right_at_home": ("right_at_home", "opponent_at_home"),
}
ITEM_ROLES = {"item": ("item", "item_id", "id", "name"), "group": ("group",)}
MAX_WEIGHT = 1e12


def read_votes(
    source: Any, *, columns: Mapping[str, str] | None = None, by: str | None = None
) -> pd.DataFrame:
    """Votes in any supported form, as `left, right, outcome, weight, home` and the `by` column.

    `outcome` is the left item's share of the win. `home` is 1 where left was at home or shown
    first, -1 where right was, and otherwise 0. Win counts become weighted rows.
    """
    named = [*(columns or {}).values(), *filter(None, [by])]
    tables = [table for table in read_tables(source, ROLES, named) if len(table.frame)]
    frames = [_votes(table, table.find(ROLES, columns), by) for table in tables]
    votes = frames[0] if len(frames) == 1 else stack(frames)
    if len(frames) > 1:
        votes["left"], votes["right"] = unite([votes["left"].array, votes["right"].array])
    return votes


def _votes(table: Table, found: dict[str, str], by: str | None) -> pd.DataFrame:
    has_sides = SIDES.keys() <= found.keys()
    if not has_sides and not {"winner", "loser"} <= found.keys():
        raise table.lacks("winner and loser, or left and right", "left=NAME,right=NAME,winner=NAME")
    counted = has_sides and {"left_wins", "right_wins"} <= found.keys()
    if has_sides and not counted:
        verdict = found.get("winner") or found.get("outcome")
        if verdict is None:
            raise table.lacks("winner, outcome, or left_wins and right_wins", "winner=NAME")
        table = answered(table, verdict)
    sides = (found["left"], found["right"]) if has_sides else (found["winner"], found["loser"])
    left, right = _pairs(table, sides)
    votes = pd.DataFrame({"left": left, "right": right, "outcome": 1.0})
    votes["weight"] = _counts(table, found["weight"]) if "weight" in found else 1.0
    votes["home"] = _home(table, found) if has_sides else np.int8(0)
    if by:
        if by in votes:
            raise table.error(f"--by cannot be a column named {by!r}. Rename it.")
        votes[by] = labels(table, table.column(by))
    if counted:
        votes = _from_counts(table, found, votes)
    elif has_sides:
        votes["outcome"] = _outcomes(table, found, sides, (left, right))
    elif "ties" in found:
        tied = np.nan_to_num(numbers(table, found["ties"], optional=True))
        table.refuse(~np.isin(tied, (0, 1)), found["ties"], "but beside a winner it must be 0 or 1")
        votes["outcome"] = 1 - tied / 2
    if not votes["weight"].any():
        raise table.error("every count is zero, so there are no votes.")
    return votes


def _pairs(table: Table, sides: tuple[str, str]) -> list[pd.Categorical]:
    left, right = unite([labels(table, side) for side in sides])
    table.refuse(left.codes == right.codes, sides[0], "on both sides. Remove that self-comparison")
    return [left, right]


def _counts(table: Table, column: str) -> np.ndarray:
    counts = numbers(table, column)
    table.refuse((counts < 0) | (counts > MAX_WEIGHT), column, "but it must be from 0 to 1e12")
    return counts


def _home(table: Table, found: dict[str, str]) -> Any:
    signs = {"left_at_home": 1, "right_at_home": -1}
    if flags := [(numbers(table, found[r]) > 0) * s for r, s in signs.items() if r in found]:
        return np.sum(flags, axis=0).astype(np.int8)
    return np.int8(-1 if found["left"].lower() == "visitor" else 1)


def _from_counts(table: Table, found: dict[str, str], votes: pd.DataFrame) -> pd.DataFrame:
    outcomes = {"left_wins": 1.0, "right_wins": 0.0, "ties": 0.5}
    parts = [
        votes.assign(outcome=outcome, weight=_counts(table, found[role]))
        for role, outcome in outcomes.items()
        if role in found
    ]
    votes = pd.concat(parts, ignore_index=True)
    return votes[votes["weight"] > 0].reset_index(drop=True)


def _outcomes(table: Table, found: dict[str, str], sides: Any, items: Any) -> np.ndarray:
    column = found.get("winner") or found["outcome"]
    words = labels(table, column).categories.astype("str").str.fullmatch(r"(?i)[a-z_ ()-]+")
    if "winner" in found or (words.all() and table.frame[column].dtype != bool):
        return left_shares(table, column, sides, items)
    shares = numbers(table, column)
    problem = f"but it must be the share of the win that goes to {sides[0]}, from 0 to 1"
    table.refuse((shares < 0) | (shares > 1), column, problem)
    return shares


def read_items(source: Any) -> pd.DataFrame:
    """The `item` column without repeats, and `group` if there is one. A list of ids also works."""
    if isinstance(source, list | tuple | range | np.ndarray | pd.Series | pd.Index):
        source = pd.DataFrame({"item": list(source)})
    frames = []
    for table in read_tables(source, ITEM_ROLES):
        found = table.find(ITEM_ROLES, None)
        if "item" not in found:
            raise table.error("there is no item column. Put the word item above the ids.")
        items = pd.DataFrame({role: labels(table, column) for role, column in found.items()})
        clash = items.duplicated("item") & ~items.duplicated()
        table.refuse(clash, found["item"], "which is already in another group. Keep one row")
        frames.append(items)
    items = stack(frames).drop_duplicates("item", ignore_index=True)
    return items.astype({name: kind.categories.dtype for name, kind in items.dtypes.items()})


def read_pairs(source: Any) -> pd.DataFrame:
    """The columns `left` and `right`."""
    frames = []
    for table in read_tables(source, SIDES):
        found = table.find(SIDES, None)
        if len(found) < 2:
            raise table.error("a list of pairs needs the columns left and right.")
        pairs = _pairs(table, (found["left"], found["right"]))
        frames.append(pd.DataFrame(dict(zip(SIDES, pairs, strict=True))))
    return stack(frames)

"""Who won each comparison: a side's name, an item's id, or the left side's share."""

import numpy as np
import pandas as pd

from raterlab.experiments.files.ids import labels
from raterlab.experiments.files.numbers import numbers
from raterlab.experiments.files.table import Table, plain

ROLES = {
    "winner": (
        *("winner id", "winner name", "preferred", "chosen", "choice", "selected"),
        *("better", "more", "vote", "answer", "response"),
    ),
    "outcome": ("result", "left_result", "left_share", "p_left", "probability"),
}
TIES = ("tie", "tied", "draw", "equal", "same", "both", "neither", "tiebothbad", "bothbad")


def outcomes(
    table: Table,
    found: dict[str, str],
    sides: tuple[pd.Categorical, pd.Categorical] | None = None,
    *,
    mirrored: bool = False,
) -> np.ndarray:
    """The left side's share of each win, and NaN where unanswered.

    `sides` lets an id be the winner. With `mirrored`, the table has the right side's share.
    """
    column = found.get("winner") or found["outcome"]
    words = _words(found.get("left", "left"), found.get("right", "right"))
    if "winner" not in found and not _holds_words(table, column, words):
        share = numbers(table, column, optional=True)
        problem = "but a share of the win must be from 0 to 1, with 0.5 for a tie"
        table.refuse((share < 0) | (share > 1), column, problem)
        return 1 - share if mirrored else share
    winner = labels(table, column, optional=True)
    meanings = [words.get(plain(name), np.nan) for name in winner.categories]
    by_word = np.append(meanings, np.nan)[winner.codes]
    share = by_word if sides is None else _with_ids(table, column, winner, by_word, sides)
    expected = "left, right, tie or one of that row's two items" if sides else "left, right or tie"
    table.refuse(
        np.isnan(share) & (winner.codes >= 0),
        column,
        f"but must be {expected}. Correct it, or if it is the left side's share of the win, say"
        f" --columns outcome={column}",
    )
    return share


def ties(table: Table, column: str) -> np.ndarray:
    """The rows in which a column of words says tie."""
    words = labels(table, column, optional=True)
    return np.array([*(plain(word) in TIES for word in words.categories), False])[words.codes]


def _words(left: str, right: str) -> dict[str, float]:
    words = dict.fromkeys(TIES, 0.5) | {"left": 1.0, "right": 0.0}
    left, right = plain(left), plain(right)
    if (left[-1:], right[-1:]) == ("a", "b"):
        words |= {"a": 1.0, "b": 0.0}
    return {left: 1.0, right: 0.0} | words


def _holds_words(table: Table, column: str, words: dict[str, float]) -> bool:
    return any(plain(cell) in words for cell in table.frame[column].head(100))


def _with_ids(
    table: Table,
    column: str,
    winner: pd.Categorical,
    by_word: np.ndarray,
    sides: tuple[pd.Categorical, pd.Categorical],
) -> np.ndarray:
    """An item may be called A or tie, so a reading that fits every row goes first."""
    left, right = sides
    items = left.categories.astype("str").get_indexer(winner.categories.astype("str"))
    if (items < 0).all():
        return by_word
    item = np.append(items, -1)[winner.codes]
    by_id = np.select([item == left.codes, item == right.codes], [1.0, 0.0], np.nan)
    by_id = np.where(np.isnan(by_id) & (by_word == 0.5), 0.5, by_id)
    answered = winner.codes >= 0
    complete = [share for share in (by_word, by_id) if not np.isnan(share[answered]).any()]
    if len(complete) == 1:
        return complete[0]
    table.refuse(
        (np.abs(by_word - by_id) > 0) & (left.codes != right.codes),
        column,
        "which could be an item or a side. Rename that item, or give an outcome column instead",
    )
    return np.where(np.isnan(by_id), by_word, by_id)

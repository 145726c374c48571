"""Who won each comparison, from a column that names a side, a tie or the winning item."""

import logging

import numpy as np
import pandas as pd

from raterlab.experiments.files.table import Table, plain
from raterlab.experiments.files.values import labels

WINNER_NAMES = ("winner", "choice", "chosen", "preferred", "selected", "answer", "response", "vote")
TIES = ("tie", "tied", "draw", "equal", "same", "tiebothbad", "bothbad", "both", "neither")

log = logging.getLogger(__name__)


def answered(table: Table, column: str) -> Table:
    """Without the rows that nobody has answered yet, as in a batch that is half done."""
    done = labels(table, column, optional=True).codes >= 0
    if not done.any():
        raise table.error(f"{column} is empty in every row. Fill it with left, right or tie.")
    if not done.all():
        log.info("%s: skipping %d rows with no %s.", table.origin, (~done).sum(), column)
    return table if done.all() else table.only(done)


def left_shares(
    table: Table,
    column: str,
    sides: tuple[str, str] = ("left", "right"),
    items: tuple[pd.Categorical, pd.Categorical] | None = None,
) -> np.ndarray:
    """1, 0 or 0.5. `sides` are the two sides' own column names, and `items` their ids."""
    winner = labels(table, column)
    words = dict.fromkeys(("left", "l", "a", "first", plain(sides[0])), 1.0)
    words |= dict.fromkeys(("right", "r", "b", "second", plain(sides[1])), 0.0)
    words |= dict.fromkeys(TIES, 0.5)
    meanings = pd.Series(winner.categories.astype("str")).str.lower()
    meanings = meanings.str.replace(r"[ _()-]", "", regex=True).map(words)
    by_word = meanings.to_numpy(float)[winner.codes]
    by_id = _by_id(winner, *items) if items else np.full(len(by_word), np.nan)
    # Items may be called A, B or left. The reading that explains every row is the right one.
    ids_explain = not np.isnan(by_id[by_word != 0.5]).any()
    if not ids_explain and not np.isnan(by_word).any():
        return by_word
    if not ids_explain or not np.isnan(by_word).any():
        clash = ~np.isnan(by_word + by_id) & (by_word != by_id)
        table.refuse(clash, column, "which is both a side and an item. Write left, right or tie")
    shares = np.where(np.isnan(by_id), by_word, by_id)
    choices = "left, right, tie or one of the row's two items" if items else "left, right or tie"
    table.refuse(np.isnan(shares), column, f"but it must be {choices}")
    return shares


def _by_id(winner: pd.Categorical, left: pd.Categorical, right: pd.Categorical) -> np.ndarray:
    codes = left.categories.astype("str").get_indexer(winner.categories.astype("str"))
    if (codes < 0).all():
        return np.full(len(winner), np.nan)
    named = codes[winner.codes]
    return np.select([named == left.codes, named == right.codes], [1.0, 0.0], np.nan)

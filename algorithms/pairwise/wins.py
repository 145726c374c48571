"""Votes in the one form that the kernels take: weighted wins between numbered items."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel

MAX_ITEMS = 20_000_000
MAX_WEIGHT = 1e15
# Two blocks of 2^12 items fit a core's own cache. Few items are there already.
BLOCK_BITS, MOST_BLOCKS, FEWEST_TILED = 12, 64, 30_000


class Wins(NamedTuple):
    """One win a row. `offset` adds to the winner's lead. Empty arrays mean weight 1, offset 0."""

    winner: np.ndarray
    loser: np.ndarray
    weight: np.ndarray
    offset: np.ndarray

    def weights(self) -> np.ndarray:
        return self.weight if self.weight.size else np.ones(self.winner.size)


def check_item_count(n_items: int, *, least: int = 1) -> None:
    if not isinstance(n_items, int | np.integer) or not least <= n_items <= MAX_ITEMS:
        raise InputError(
            f"n_items must be a whole number from {least} to {MAX_ITEMS:,}; got {n_items!r}."
        )


def item_pairs(first: ArrayLike, second: ArrayLike, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """Check two columns of item numbers, and copy them to the kernels' type."""
    check_item_count(n_items)
    first, second = _item_numbers(first, n_items), _item_numbers(second, n_items)
    if first.size != second.size:
        raise InputError(f"The two sides differ in length: {first.size} and {second.size}.")
    same = first == second
    if same.any():
        row = same.argmax()
        raise InputError(f"Row {row} compares item {first[row]} with itself. Remove it.")
    return first, second


def _item_numbers(values: ArrayLike, n_items: int) -> np.ndarray:
    numbers = np.asarray(values)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise InputError(
            f"Items must be a flat array of integers; got {numbers.dtype}, shape {numbers.shape}. "
            "For other ids use raterlab.rank."
        )
    if numbers.size:
        # Read as unsigned, a negative number is huge, so one pass checks both ends.
        wide = numbers if numbers.itemsize >= 4 else numbers.astype(np.int32)
        if wide.view(wide.dtype.str.replace("i", "u")).max() >= n_items:
            bad = numbers[(numbers < 0) | (numbers >= n_items)][0]
            raise InputError(f"Item {bad} is outside 0 to {n_items - 1}. Check n_items.")
    return numbers.astype(np.uint32)


def row_values(name: str, values: ArrayLike, rows: int, low: float, high: float) -> np.ndarray:
    """Check one number a row, and copy them to the kernels' type."""
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers: {error}") from None
    if numbers.shape != (rows,):
        raise InputError(f"{name} needs one value for each of {rows} rows; got {numbers.shape}.")
    if rows and not low <= numbers.min() <= numbers.max() <= high:
        row = np.argmin((numbers >= low) & (numbers <= high))
        raise InputError(f"{name} must be from {low:g} to {high:g}; row {row} has {numbers[row]}.")
    return numbers


def as_wins(
    winner: ArrayLike,
    loser: ArrayLike,
    n_items: int,
    *,
    outcome: ArrayLike | None = None,
    weight: ArrayLike | None = None,
    home: ArrayLike | None = None,
    tie_weight: float = 1.0,
) -> Wins:
    """Check votes, and split each shared outcome into a win for either side.

    The result's `offset` holds `home` from the winner's side. Ties weigh `tie_weight` times more.
    """
    first, second = item_pairs(winner, loser, n_items)
    rows, nothing = first.size, np.empty(0)
    weights = _unless_ones("weight", weight, rows, MAX_WEIGHT)
    shares = _unless_ones("outcome", outcome, rows, 1)
    sides = nothing if home is None else row_values("home", home, rows, -1, 1)
    wins = Wins(first, second, weights, sides)
    if not (weights.size or shares.size):
        return wins
    wins = _split(wins, shares if shares.size else np.ones(rows), float(tie_weight))
    return wins._replace(weight=nothing) if (wins.weight == 1).all() else wins


def _unless_ones(name: str, values: ArrayLike | None, rows: int, high: float) -> np.ndarray:
    """Tables often come with a column of ones, which is not worth copying."""
    if values is None or (np.shape(values) == (rows,) and (np.asarray(values) == 1).all()):
        return np.empty(0)
    return row_values(name, values, rows, 0, high)


@kernel
def _split(votes: Wins, shares: np.ndarray, tie_weight: float) -> Wins:
    first, second, weights, sides = votes
    size = shares.size + 1
    for share in shares:
        size += 0 < share < 1
    winner, loser = np.empty(size, np.uint32), np.empty(size, np.uint32)
    weight, offset = np.empty(size), np.empty(size if sides.size else 0)
    kept = 0
    for row, share in enumerate(shares):
        total = (weights[row] if weights.size else 1.0) * (tie_weight if share == 0.5 else 1.0)
        # Both directions are written and an empty one overwritten: outcomes defeat a branch.
        for i, j, part, sign in (
            (first[row], second[row], share, 1.0),
            (second[row], first[row], 1 - share, -1.0),
        ):
            winner[kept], loser[kept], weight[kept] = i, j, total * part
            if sides.size:
                offset[kept] = sign * sides[row]
            kept += total * part > 0
    return Wins(winner[:kept], loser[:kept], weight[:kept], offset[:kept])


def merged(wins: Wins, n_items: int) -> Wins:
    """Add up repeated rows, where there are more rows than ordered pairs of items."""
    sides = wins.offset
    layers = 3 if sides.size else 1
    if wins.winner.size < layers * n_items**2 or (sides != sides.round()).any():
        return wins
    key = wins.winner.astype(np.intp) * n_items + wins.loser
    if sides.size:
        key = 3 * key + sides.astype(np.intp) + 1
    totals = np.bincount(key, wins.weight if wins.weight.size else None)
    key = np.flatnonzero(totals)
    winner, loser = np.divmod(key // layers, n_items)
    sides = key % 3 - 1.0 if sides.size else sides
    return Wins(winner.astype(np.uint32), loser.astype(np.uint32), totals[key] * 1.0, sides)


def tiled(wins: Wins, n_items: int) -> Wins:
    """The rows grouped by their two blocks of items, so that a pass seldom waits for memory."""
    if n_items < FEWEST_TILED:
        return wins
    bits = max(BLOCK_BITS, int(n_items // MOST_BLOCKS).bit_length())
    return _tiled(wins, bits, int(n_items >> bits) + 1)


@kernel
def _tiled(wins: Wins, bits: int, blocks: int) -> Wins:
    winner, loser, weight, offset = wins
    starts = np.zeros(blocks * blocks + 1, np.int64)
    for row in range(winner.size):
        starts[(winner[row] >> bits) * blocks + (loser[row] >> bits) + 1] += 1
    for tile in range(blocks * blocks):
        starts[tile + 1] += starts[tile]
    moved = Wins(
        np.empty_like(winner), np.empty_like(loser), np.empty_like(weight), np.empty_like(offset)
    )
    for row in range(winner.size):
        tile = (winner[row] >> bits) * blocks + (loser[row] >> bits)
        to = starts[tile]
        starts[tile] += 1
        moved.winner[to], moved.loser[to] = winner[row], loser[row]
        if weight.size:
            moved.weight[to] = weight[row]
        if offset.size:
            moved.offset[to] = offset[row]
    return moved


@kernel
def tally(wins: Wins, n_items: int) -> np.ndarray:
    """Each item's total weight of wins and of losses, as two columns."""
    winner, loser, weight, _ = wins
    totals = np.zeros((n_items, 2))
    for row in range(winner.size):
        count = weight[row] if weight.size else 1.0
        totals[winner[row], 0] += count
        totals[loser[row], 1] += count
    return totals

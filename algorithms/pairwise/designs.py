"""Designs fixed in advance. Each is an array with a row of two item numbers for every pair."""

from typing import TYPE_CHECKING

import numpy as np

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.pairwise.wins import check_item_count

if TYPE_CHECKING:
    import networkx as nx

MAX_PAIRS = 100_000_000


def check_pair_count(n_items: int, n_pairs: int) -> None:
    check_item_count(n_items, least=2)
    if not isinstance(n_pairs, int | np.integer) or not 1 <= n_pairs <= MAX_PAIRS:
        raise InputError(
            f"The number of pairs must be a whole number from 1 to {MAX_PAIRS:,}; got {n_pairs!r}."
        )


def check_small_world(n_items: int, n_pairs: int) -> None:
    if n_pairs > n_items * (n_items - 1) // 4:
        raise InputError(
            f"A small world of {n_items} items can use half of all pairs, "
            f"{n_items * (n_items - 1) // 4}; got {n_pairs}. Use the regular design."
        )


def random_design(n_items: int, n_pairs: int, rng: np.random.Generator) -> np.ndarray:
    """Pairs of distinct items, drawn uniformly and independently, so a pair may repeat."""
    check_pair_count(n_items, n_pairs)
    first, second = rng.integers(n_items, size=n_pairs), rng.integers(n_items - 1, size=n_pairs)
    return np.column_stack([first, second + (second >= first)])


def regular_design(n_items: int, n_pairs: int, rng: np.random.Generator) -> np.ndarray:
    """Random perfect matchings in turn, so degrees differ by at most one. A pair may repeat."""
    check_pair_count(n_items, n_pairs)
    turns = -(-2 * n_pairs // n_items)
    line = rng.permuted(np.broadcast_to(np.arange(n_items), (turns, n_items)), axis=1)
    if n_items % 2:  # One pair straddles every other pair of turns, and may hold one item twice.
        clash = 2 * np.flatnonzero(line[:-1:2, -1] == line[1::2, 0]) + 1
        line[clash, :2] = line[clash, 1::-1]
    return line.ravel()[: 2 * n_pairs].reshape(n_pairs, 2)


def small_world_design(
    n_items: int, n_pairs: int, rng: np.random.Generator, *, rewiring: float = 0.1
) -> np.ndarray:
    """Watts and Strogatz's graph: a ring lattice, each far end moved with chance `rewiring`.

    No pair repeats. Places on the ring are random, so they say nothing about the items.
    """
    check_pair_count(n_items, n_pairs)
    if not 0 <= rewiring <= 1:
        raise InputError(f"rewiring must be from 0 to 1; got {rewiring}.")
    check_small_world(n_items, n_pairs)
    reach, near = np.divmod(np.arange(n_pairs), n_items)
    far = (near + reach + 1) % n_items
    moving = np.flatnonzero(rng.random(n_pairs) < rewiring)
    used = np.sort(np.delete(pair_keys(near, far, n_items), moving))
    while moving.size:
        far[moving] = rng.integers(n_items, size=moving.size)
        keys, first = np.unique(pair_keys(near[moving], far[moving], n_items), return_index=True)
        fresh = (near[moving] != far[moving])[first] & ~among(keys, used)
        used = np.sort(np.concatenate([used, keys[fresh]]), kind="stable")
        moving = np.delete(moving, first[fresh])
        if not fresh.any():  # An item may have met all the others; then its end moves too.
            near[moving] = rng.integers(n_items, size=moving.size)
    return rng.permutation(n_items)[np.column_stack([near, far])]


def graph_design(graph: "nx.Graph", n_pairs: int, rng: np.random.Generator) -> np.ndarray:
    """The edges of any NetworkX graph in random order, again and again until there are enough.

    Items are numbered in the order of ``graph.nodes``. Loops are left out.
    """
    check_pair_count(len(graph), n_pairs)
    number = {node: i for i, node in enumerate(graph)}
    edges = np.array([(number[a], number[b]) for a, b in graph.edges() if a != b])
    if not len(edges):
        raise InputError("The graph has no edge between two different nodes.")
    return np.resize(rng.permutation(edges), (n_pairs, 2))


def unseen_pairs(
    seen: np.ndarray, n_items: int, n_pairs: int, rng: np.random.Generator
) -> np.ndarray:
    """Uniform pairs that are not in `seen`: those left of `n_pairs` draws, so possibly none."""
    pairs = random_design(n_items, n_pairs, rng)
    used = np.sort(pair_keys(seen[:, 0], seen[:, 1], n_items))
    return pairs[~among(pair_keys(pairs[:, 0], pairs[:, 1], n_items), used)]


def pair_keys(first: np.ndarray, second: np.ndarray, n_items: int) -> np.ndarray:
    """One number for each pair, whichever way round it is."""
    return np.minimum(first, second).astype(np.int64) * n_items + np.maximum(first, second)


def among(keys: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """Like `np.isin`, and much faster, for a second array that is already sorted."""
    if not ordered.size:
        return np.zeros(keys.size, bool)
    return ordered.take(ordered.searchsorted(keys), mode="clip") == keys

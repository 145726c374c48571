"""Which items the votes connect, and whether plain maximum likelihood exists."""

import numpy as np

from raterlab.algorithms.errors import InputError, listing
from raterlab.algorithms.jit import kernel
from raterlab.algorithms.pairwise.wins import Wins


class NoMaximumError(InputError):
    """Plain maximum likelihood has no finite solution. `groups` holds the items at fault."""

    def __init__(self, groups: dict[str, np.ndarray]):
        super().__init__(groups)
        self.groups = groups

    def __str__(self) -> str:
        causes = "; ".join(f"{cause}: {listing(items)}" for cause, items in self.groups.items())
        return (
            f"Plain maximum likelihood does not exist for these votes ({causes}). "
            "Use a prior, as the default does, or collect more votes."
        )

    def naming(self, names: np.ndarray) -> "NoMaximumError":
        """The same error, with names for the item numbers."""
        return NoMaximumError({cause: names[items] for cause, items in self.groups.items()})


def require_maximum(wins: Wins, n_items: int) -> None:
    """Raise unless a chain of wins leads from every item to every other."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((wins.weights(), (wins.winner, wins.loser)), shape=(n_items, n_items))
    count, group = connected_components(graph, connection="strong")
    if count == 1:
        return
    across = group[wins.winner] != group[wins.loser]
    won = np.isin(group, group[wins.winner[across]])
    lost = np.isin(group, group[wins.loser[across]])
    outside = group != np.bincount(group).argmax() if count < n_items else np.ones(n_items, bool)
    causes = {
        "never beaten by the rest": outside & won & ~lost,
        "never beat the rest": outside & lost & ~won,
        "never compared with the rest": outside & ~won & ~lost,
    }
    raise NoMaximumError({cause: np.flatnonzero(at) for cause, at in causes.items() if at.any()})


def components(first: np.ndarray, second: np.ndarray, n_items: int) -> np.ndarray:
    """Number the sets of items that comparisons connect, from 0 for the largest."""
    roots = _roots(first, second, n_items)
    by_size = np.argsort(-np.bincount(roots), kind="stable")
    return np.argsort(by_size)[roots]


@kernel
def _roots(first: np.ndarray, second: np.ndarray, n_items: int) -> np.ndarray:
    """Union-find, in which every item's parent has a number no larger than its own."""
    parent = np.arange(n_items)
    apart = n_items
    for row in range(first.size):
        a, b = np.int64(first[row]), np.int64(second[row])
        while parent[a] != a:
            parent[a] = parent[parent[a]]
            a = parent[a]
        while parent[b] != b:
            parent[b] = parent[parent[b]]
            b = parent[b]
        parent[max(a, b)] = min(a, b)
        apart -= a != b
        if apart == 1:
            break
    for i in range(n_items):
        parent[i] = parent[parent[i]]
    return parent


def centred(values: np.ndarray, component: np.ndarray) -> np.ndarray:
    """Subtract each component's mean."""
    return values - (np.bincount(component, values) / np.bincount(component))[component]

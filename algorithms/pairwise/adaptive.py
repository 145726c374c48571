"""Choose the next pairs from what the votes so far say: a Swiss tournament with jitter."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.pairwise.designs import check_pair_count
from raterlab.algorithms.pairwise.fit import fit_bradley_terry
from raterlab.algorithms.pairwise.matching import FORBIDDEN, Ledger
from raterlab.algorithms.pairwise.shape import ShapeFit, refine_shape
from raterlab.algorithms.pairwise.wins import item_pairs, row_values

# Pairing only equals leaves the scale free to warp. Jitter, in units of score, holds it straight.
JITTER = 1.0
# The share of the items, the least certain, that play in each round.
SHARE = 0.7
# A learnt shape holds the scale itself, so its rounds can be narrower and more selective.
SHAPE_JITTER = 0.6
SHAPE_SHARE = 0.3

Rater = Callable[[np.ndarray, np.ndarray], np.ndarray]


def next_pairs(
    n_items: int,
    count: int,
    rng: np.random.Generator,
    *,
    mean: ArrayLike | None = None,
    variance: ArrayLike | None = None,
    asked: ArrayLike = (),
    times_asked: ArrayLike | None = None,
    exclude: ArrayLike = (),
    groups: ArrayLike | None = None,
    max_repeats: int = 1,
    jitter: float = JITTER,
    share: float = SHARE,
) -> np.ndarray:
    """Up to `count` pairs, as rows of two item numbers; fewer only if no more are allowed.

    Pairs come in rounds, in each of which an item plays at most once. The least certain `share`
    of the items line up by `mean` plus normal noise of size `jitter`, and neighbours meet. With
    no `mean` and `variance`, the design is connected and gives every item equally many pairs.

    `asked` and `exclude` are rows of two item numbers. No pair is asked more than `max_repeats`
    times in all, and with `groups`, a label for each item, none crosses groups.
    """
    check_pair_count(n_items, count)
    if max_repeats < 1:
        raise InputError(f"max_repeats must be at least 1; got {max_repeats}.")
    asked, exclude = _rows(asked, n_items), _rows(exclude, n_items)
    ledger = Ledger(min(len(asked) + len(exclude) + count + n_items, n_items**2))
    if times_asked is None:
        ledger.add(asked)
    else:
        ledger.add(asked, row_values("times_asked", times_asked, len(asked), 0, np.inf).round())
    ledger.add(exclude, FORBIDDEN)
    group = np.zeros(n_items, np.int64) if groups is None else _codes(groups, n_items)
    rounds = _Rounds(ledger, group, max_repeats, rng, jitter)
    if mean is None or variance is None:
        rounds.lay_path(count)
        share = 0.0
    else:
        rounds.mean = row_values("mean", mean, n_items, -1e9, 1e9)
        rounds.variance = row_values("variance", variance, n_items, 0, 1e18)
        # Items with like records have like variances. Chance should order them, not rounding.
        rounds.variance *= rng.uniform(0.99, 1.01, n_items)
    while (left := count - rounds.count) > 0:
        # A batch that fits into one round is one round.
        whole = share == 0 or 2 * count <= n_items
        players = max(math.ceil(share * n_items / 2), left if whole else min(left, 8))
        if not rounds.play(2 * players, left):
            break
    pairs = np.concatenate(rounds.played)
    swap = rng.random(len(pairs)) < 0.5  # Raters favour a side, so the side must say nothing.
    return np.where(swap[:, None], pairs[:, ::-1], pairs)


class _Rounds:
    """The rounds of one batch. Each shrinks the variances as its votes are expected to."""

    def __init__(
        self, ledger: Ledger, group: np.ndarray, most: int, rng: np.random.Generator, jitter: float
    ):
        self.ledger, self.group, self.most, self.rng, self.jitter = ledger, group, most, rng, jitter
        self.mean, self.variance = np.zeros(group.size), np.ones(group.size)
        self.played, self.count = [np.empty((0, 2), np.int64)], 0

    def lay_path(self, count: int) -> None:
        """Two rounds that chain each group together."""
        line = self._line(np.arange(self.group.size), self.rng.random(self.group.size))
        links = np.column_stack([line[:-1], line[1:]])
        for pairs in links[::2], links[1::2]:
            inside = self.group[pairs[:, 0]] == self.group[pairs[:, 1]]
            self._keep(
                pairs[inside & (self.ledger.add(pairs, 0) < self.most)][: count - self.count]
            )

    def play(self, players: int, most_pairs: int) -> bool:
        """Add a round among the least certain items, or among all if those have mostly met."""
        n = self.group.size
        place = self.mean + self.jitter * self.rng.standard_normal(n)
        pool = np.arange(n)
        if players < n:
            doubt = self.variance * (1 + 1e-9 * self.rng.random(n))
            pool = np.argpartition(-doubt, players)[:players]
        pairs = self.ledger.match(self._line(pool, place), self.group, self.most)
        if players < n and len(pairs) < min(most_pairs, 0.45 * players):
            pairs = self.ledger.match(self._line(np.arange(n), place), self.group, self.most)
        if len(pairs) > most_pairs:
            a, b = pairs.T
            spread = 1 + (self.variance[a] + self.variance[b]) * math.pi / 8
            close = 1 - np.tanh((place[a] - place[b]) / np.sqrt(spread) / 2) ** 2
            gain = (self.variance[a] ** 2 + self.variance[b] ** 2) * close / spread
            pairs = pairs[np.argsort(-gain)[:most_pairs]]
        # Left in the order of their scores, a batch cut short would miss one end of the scale.
        self._keep(pairs[self.rng.permutation(len(pairs))])
        return len(pairs) > 0

    def _line(self, pool: np.ndarray, place: np.ndarray) -> np.ndarray:
        line = pool[np.argsort(place[pool])]
        return line[np.argsort(self.group[line], kind="stable")]

    def _keep(self, pairs: np.ndarray) -> None:
        self.ledger.add(pairs)
        self.played.append(pairs)
        self.count += len(pairs)
        before = self.variance[pairs]
        self.variance[pairs] = before / (1 + before / (5 + 1.5 * before))


def _rows(pairs: ArrayLike, n_items: int) -> np.ndarray:
    rows = np.asarray(pairs)
    if not rows.size:
        return np.empty((0, 2), np.int64)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError(f"Pairs must be rows of two item numbers; got shape {rows.shape}.")
    item_pairs(rows[:, 0], rows[:, 1], n_items)
    return rows


def _codes(groups: ArrayLike, n_items: int) -> np.ndarray:
    if np.shape(groups) != (n_items,):
        raise InputError(f"groups needs one label for each of {n_items} items.")
    return np.unique(groups, return_inverse=True)[1].astype(np.int64)


def repeats_needed(n_items: int, n_pairs: int) -> int:
    """A cap on repeats that leaves an adaptive design twice as many pairs as it needs."""
    return max(1, math.ceil(4 * n_pairs / (n_items * (n_items - 1))))


def collect_adaptively(
    rater: Rater,
    n_items: int,
    n_pairs: int,
    rng: np.random.Generator,
    *,
    batch: int,
    shape: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Ask `rater` for `n_pairs` votes, refitting after each `batch`. Returns winners and losers.

    ``rater(left, right)`` says where the left item wins. With `shape`, the refits also learn the
    shape of the prior.
    """
    check_pair_count(n_items, n_pairs)
    if batch < 1:
        raise InputError(f"batch must be at least 1; got {batch}.")
    votes = np.empty((0, 2), np.int64)
    mean = variance = None
    learnt: ShapeFit | None = None
    jitter, share = (SHAPE_JITTER, SHAPE_SHARE) if shape else (JITTER, SHARE)
    while len(votes) < n_pairs:
        if len(votes) and shape:
            learnt = refine_shape(votes[:, 0], votes[:, 1], n_items, learnt)
            mean, variance = learnt.scores, learnt.se**2
        elif len(votes):
            fit = fit_bradley_terry(votes[:, 0], votes[:, 1], n_items, start=mean)
            mean, variance = fit.posterior.mean, fit.posterior.variance
        # Before each item has had two votes there is little to adapt to.
        count = min(batch if len(votes) else max(batch, n_items), n_pairs - len(votes))
        pairs = next_pairs(
            n_items, count, rng, mean=mean, variance=variance, asked=votes,
            max_repeats=repeats_needed(n_items, n_pairs), jitter=jitter, share=share,
        )  # fmt: skip
        left_wins = rater(pairs[:, 0], pairs[:, 1])
        votes = np.concatenate([votes, np.where(left_wins[:, None], pairs, pairs[:, ::-1])])
    return votes[:, 0], votes[:, 1]

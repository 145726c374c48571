"""Pair neighbours in a line of items, passing over pairs that have been used up."""

import numpy as np

from raterlab.algorithms.jit import kernel

FORBIDDEN = 2**30
SWAPS_TRIED = 64


class Ledger:
    """How often each pair has been asked, in a hash table with room for `size` pairs."""

    def __init__(self, size: int):
        slots = 1 << (3 * int(size) // 2 + 8).bit_length()
        self.keys, self.counts = np.zeros(slots, np.int64), np.zeros(slots, np.int32)

    def add(self, pairs: np.ndarray, times: int | np.ndarray = 1) -> np.ndarray:
        """Count each pair so many more times, and return its total so far."""
        times = np.full(len(pairs), np.minimum(times, FORBIDDEN), np.int64)
        return _add(self.keys, self.counts, np.ascontiguousarray(pairs, np.int64), times)

    def match(self, line: np.ndarray, group: np.ndarray, most: int) -> np.ndarray:
        """Disjoint pairs of near neighbours in `line`, each asked fewer than `most` times.

        Pairs stay within a group, and the members of a group must be adjacent in the line.
        """
        return _match(self.keys, self.counts, line, group, min(most, FORBIDDEN))


@kernel
def _slot(keys: np.ndarray, a: int, b: int) -> tuple[int, int]:
    """Where a pair is or would go, and its key, which is never zero."""
    low, high = int(min(a, b)), int(max(a, b))
    key = (low << 32) + high
    slot = ((low * 2654435761 + high * 2246822519 + low * high) >> 7) & (keys.size - 1)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & (keys.size - 1)
    return slot, key


@kernel
def _add(keys: np.ndarray, counts: np.ndarray, pairs: np.ndarray, times: np.ndarray) -> np.ndarray:
    totals = np.empty(len(pairs), np.int64)
    for row in range(len(pairs)):
        slot, key = _slot(keys, pairs[row, 0], pairs[row, 1])
        totals[row] = min(counts[slot] + times[row], FORBIDDEN)
        keys[slot], counts[slot] = key, totals[row]
    return totals


@kernel
def _match(
    keys: np.ndarray, counts: np.ndarray, line: np.ndarray, group: np.ndarray, most: int
) -> np.ndarray:
    pairs, taken = np.empty((line.size // 2, 2), np.int64), np.zeros(line.size, np.bool_)
    found, stranded = 0, -1
    for here, a in enumerate(line):
        if taken[here]:
            continue
        partner, there = -1, here + 1
        while partner < 0 and there < line.size and group[line[there]] == group[a]:
            if not taken[there] and counts[_slot(keys, a, line[there])[0]] < most:
                partner, taken[there] = line[there], True
            there += 1
        if partner < 0 and stranded >= 0 and group[stranded] == group[a]:
            # Two items are left that have met. Break up a pair to give each a partner.
            for row in range(found - 1, max(found - SWAPS_TRIED, 0) - 1, -1):
                c, d = pairs[row, 0], pairs[row, 1]
                used = max(counts[_slot(keys, stranded, c)[0]], counts[_slot(keys, a, d)[0]])
                if group[c] == group[a] and used < most:
                    pairs[row, 1], partner, stranded = stranded, d, -1
                    break
        if partner < 0:
            stranded = a
        else:
            pairs[found, 0], pairs[found, 1] = a, partner
            found += 1
    return pairs[:found]

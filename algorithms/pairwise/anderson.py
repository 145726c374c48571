"""Anderson mixing, which speeds up a fixed-point iteration that creeps or oscillates."""

import numpy as np

DEPTH = 4
LONGEST_LEAP = 20.0


class Anderson:
    """Combines the last few iterates so that their moves cancel as far as possible."""

    def __init__(self, size: int):
        self.moves, self.targets = np.empty((DEPTH, size)), np.empty((DEPTH, size))
        self.kept = 0
        self.length = np.inf

    def next(self, state: np.ndarray, move: np.ndarray) -> np.ndarray:
        """The state to try next, given that the plain iteration would go to ``state + move``."""
        before, self.length = self.length, move @ move
        if self.length > 2 * before:  # The history misled: forget it, and step with care.
            self.kept = 0
            return state + move / 2
        target = state + move
        self.moves[self.kept % DEPTH], self.targets[self.kept % DEPTH] = move, target
        self.kept += 1
        moves, targets = self.moves[: self.kept], self.targets[: self.kept]
        products = moves @ moves.T
        products.flat[:: len(moves) + 1] *= 1 + 1e-4
        shares = np.linalg.solve(products, np.ones(len(moves)))
        leap = (shares / shares.sum()) @ targets - target
        return target + leap / max(1.0, np.sqrt(leap @ leap / self.length) / LONGEST_LEAP)

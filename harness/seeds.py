"""Random streams keyed by what they are for, never by where or when they run."""

import hashlib
import json

import numpy as np

from raterlab.algorithms.sources import digest
from raterlab.harness.study import Cell


def cell_key(cell: Cell) -> str:
    """Names a cell by its typed values, in any order."""
    return digest(json.dumps(cell, sort_keys=True))


class Stream:
    """A named source of randomness in one cell, with an independent generator per replicate."""

    def __init__(self, seed: int, cell: str, name: str) -> None:
        hashed = hashlib.blake2b(json.dumps([seed, cell, name]).encode(), digest_size=16)
        # A fixed number of 32-bit words: NumPy lets seeds of different lengths collide.
        self._words = np.frombuffer(hashed.digest() + bytes(4), dtype="<u4")

    def generator(self, replicate: int = 0) -> np.random.Generator:
        words = self._words.copy()
        words[-1] = replicate
        return np.random.Generator(np.random.PCG64(words))

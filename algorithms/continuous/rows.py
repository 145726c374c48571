"""Sparse rows of weights on an error model's terms, and the few products that are needed of them.

SciPy's sparse arrays cost more per call than these take in all, at the usual sizes.
"""

from typing import NamedTuple

import numpy as np

from raterlab.algorithms.continuous.traces import Floats, Integers
from raterlab.algorithms.jit import kernel


class Rows(NamedTuple):
    """Row i has `values` at `columns`, from ``bounds[i]`` up to ``bounds[i + 1]``. Repeats add."""

    bounds: Integers
    columns: Integers
    values: Floats


@kernel
def times(rows: Rows, vector: Floats) -> Floats:
    """``A @ vector``."""
    bounds, columns, values = rows
    result = np.empty(bounds.size - 1)
    for i in range(result.size):
        total = 0.0
        for k in range(np.uint64(bounds[i]), np.uint64(bounds[i + 1])):
            total += values[k] * vector[np.uint64(columns[k])]
        result[i] = total
    return result


@kernel
def weighted_sum(rows: Rows, weights: Floats, width: int) -> Floats:
    """``weights @ A``."""
    bounds, columns, values = rows
    result = np.zeros(width)
    for i in range(weights.size):
        for k in range(bounds[i], bounds[i + 1]):
            result[columns[k]] += weights[i] * values[k]
    return result


@kernel
def add_gram(rows: Rows, weights: Floats, matrix: Floats) -> None:
    """``matrix += A.T @ diag(weights) @ A``."""
    bounds, columns, values = rows
    for i in range(weights.size):
        first, stop = np.uint64(bounds[i]), np.uint64(bounds[i + 1])
        for k in range(first, stop):
            line, scaled = matrix[columns[k]], weights[i] * values[k]
            for j in range(first, stop):
                line[np.uint64(columns[j])] += scaled * values[j]


@kernel(fastmath={"reassoc"})
def quadratic(rows: Rows, matrix: Floats) -> Floats:
    """The diagonal of ``A @ matrix @ A.T``, for a symmetric matrix."""
    bounds, columns, values = rows
    result = np.empty(bounds.size - 1)
    for i in range(result.size):
        first, total = np.uint64(bounds[i]), 0.0
        for k in range(first, np.uint64(bounds[i + 1])):
            line = matrix[columns[k]]
            inner = 0.5 * values[k] * line[columns[k]]
            for j in range(first, k):
                inner += values[j] * line[np.uint64(columns[j])]
            total += values[k] * inner
        result[i] = 2 * total
    return result

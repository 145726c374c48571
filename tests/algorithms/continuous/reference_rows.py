"""Sparse rows, written out in full."""

import numpy as np


def dense(rows, width):
    matrix = np.zeros((len(rows.bounds) - 1, width))
    for i in range(len(matrix)):
        for k in range(rows.bounds[i], rows.bounds[i + 1]):
            matrix[i, rows.columns[k]] += rows.values[k]
    return matrix

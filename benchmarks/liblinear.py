"""Bradley-Terry by scikit-learn's liblinear: ``python -m benchmarks.liblinear VOTES.csv``."""

import sys

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression


def liblinear(winner, loser, n_items, prior_sd, *, tolerance):
    """Every other row is turned round, because a classifier needs two classes."""
    rows = len(winner)
    sign = np.ones(rows)
    sign[::2] = -1
    columns = np.column_stack([winner, loser]).astype(np.int32).ravel()
    starts = np.arange(0, 2 * rows + 1, 2, dtype=np.int32)
    matrix = csr_matrix((np.column_stack([sign, -sign]).ravel(), columns, starts), (rows, n_items))
    model = LogisticRegression(
        C=prior_sd**2, solver="liblinear", fit_intercept=False, tol=tolerance
    )
    return model.fit(matrix, sign).coef_[0]


def liblinear_on_table(votes):
    numbers, items = pd.factorize(pd.concat([votes["winner"], votes["loser"]]))
    scores = liblinear(*numbers.reshape(2, -1), len(items), 0.12**-0.5, tolerance=1e-6)
    return pd.DataFrame({"item": items, "score": scores}).sort_values("score", ascending=False)


if __name__ == "__main__":
    liblinear_on_table(pd.read_csv(sys.argv[1])).to_csv(sys.stdout, index=False)

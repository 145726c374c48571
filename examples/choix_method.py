"""Enter an estimator from another library into the pairwise study.

    pip install choix
    raterlab run pairwise --method examples/choix_method.py:ilsr --set grids=designs

It gets the same votes as the built-in methods, so the comparison with them is paired.
"""

import choix


def ilsr(data, rng):
    """Iterative Luce spectral ranking. A method returns one score for each item, in log odds.

    In vote k, item ``data.winner[k]`` beat item ``data.loser[k]``.
    """
    votes = list(zip(data.winner, data.loser, strict=True))
    # choix adds alpha to every pair's rate, so this is a third of a vote for each item.
    return choix.ilsr_pairwise(data.n_items, votes, alpha=0.3 / data.n_items, tol=1e-4)

"""The pairwise field beside scikit-learn, choix, evalica and NetworkX.

liblinear is the fastest peer that minimises our objective. It runs at the loosest tolerance that
brings every score within 0.001 of the optimum, and the case "same accuracy" asks that of us too.
"""

import math
import tempfile
from functools import partial
from itertools import takewhile
from pathlib import Path

import choix
import evalica
import networkx as nx
import numpy as np
import pandas as pd

import raterlab
from benchmarks.liblinear import liblinear, liblinear_on_table
from benchmarks.timing import Case, command, python
from raterlab.algorithms import pairwise

PRIOR_SD = 0.12**-0.5
PAPER_SIZES = {500: 10_844, 10_000: 321_684, 100_000: 4_018_011}


def wins(n_items, n_votes, sd=PRIOR_SD):
    rng = np.random.default_rng(n_items)
    rater = pairwise.SimulatedRater(pairwise.true_scores(n_items, rng, sd=sd), rng)
    return *rater.vote(pairwise.random_design(n_items, n_votes, rng)), n_items


def table(n_items, n_votes):
    winner, loser, _ = wins(n_items, n_votes)
    names = np.array([f"item {k}" for k in range(n_items)], dtype=object)
    return pd.DataFrame({"winner": names[winner], "loser": names[loser]})


def loosest(fit, optimum):
    """`fit`, with its tolerance loosened from 1e-6 for as long as it stays accurate enough."""

    def accurate(tolerance):
        found = fit(tolerance=tolerance)
        return abs(getattr(found, "scores", found) - optimum).max() < 1e-3

    return partial(fit, tolerance=max(takewhile(accurate, np.logspace(-6, -3, 7))))


def with_intervals(fit, votes, **options):
    return fit(*votes, **options).low


def fits():
    for n_items, n_votes in PAPER_SIZES.items():
        votes = wins(n_items, n_votes)
        ours = partial(pairwise.fit_bradley_terry, *votes, prior_sd=PRIOR_SD)
        optimum = ours(tolerance=1e-10).scores
        peers = {"liblinear": loosest(partial(liblinear, *votes, PRIOR_SD), optimum)}
        case = partial(Case, size=n_votes, unit="votes", peers=peers)
        yield case("fit_bradley_terry, fixed prior, same accuracy", ours=loosest(ours, optimum))
        if n_items < 100_000:  # The peer takes seconds for each timing there.
            yield case("fit_bradley_terry, fixed prior, to 1e-7", ours=ours)
        default = partial(with_intervals, pairwise.fit_bradley_terry, votes)
        yield case("fit_bradley_terry, learnt prior and intervals (peer: neither)", ours=default)


def other_fits():
    for n_items, n_votes in (50, 1000), (500, 10_844):
        winner, loser, _ = votes = wins(n_items, n_votes)
        listed = list(zip(winner.tolist(), loser.tolist(), strict=True))
        case = partial(Case, size=n_votes, unit="votes")
        ep = {"choix ep_pairwise": partial(choix.ep_pairwise, n_items, listed, 0.12, "probit")}
        thurstone = partial(with_intervals, pairwise.fit_thurstone, votes)
        yield case(
            "fit_thurstone with intervals", ours=thurstone, peers=ep if n_items < 100 else {}
        )
    for n_items, n_votes in (60, 9000), (600, 90_000):
        winner, loser, _ = wins(n_items, n_votes, sd=0.7)
        sides = winner.tolist(), loser.tolist()
        results, index = [evalica.Winner.X] * n_votes, pd.Index(range(n_items))
        yield Case(
            "fit_bradley_terry, maximum likelihood",
            n_votes,
            "votes",
            partial(pairwise.fit_bradley_terry, winner, loser, n_items, prior_sd=math.inf),
            {
                "evalica": partial(evalica.bradley_terry, *sides, results, index=index),
                "choix": partial(choix.ilsr_pairwise, n_items, list(zip(*sides, strict=True))),
                "liblinear": partial(liblinear, winner, loser, n_items, 1e3, tolerance=1e-6),
            },
        )
        for ours, peer in (pairwise.net_wins, evalica.counting), (
            pairwise.mean_wins, evalica.average_win_rate,
        ):  # fmt: skip
            peers = {"evalica": partial(peer, *sides, results, index=index)}
            yield Case(
                ours.__name__, n_votes, "votes", partial(ours, winner, loser, n_items), peers
            )
    for n in 1000, 10_000:
        yield Case("fit_shape", 8 * n, "votes", partial(pairwise.fit_shape, *wins(n, 8 * n)))


def designs():
    rng = np.random.default_rng(0)
    for n in 500, 10_000:
        count = 10 * n
        case = partial(Case, size=count, unit="pairs")
        for ours, peer in {
            pairwise.random_design: partial(nx.gnm_random_graph, n, count),
            pairwise.regular_design: partial(nx.random_regular_graph, 20, n),
            pairwise.small_world_design: partial(nx.watts_strogatz_graph, n, 20, 0.1),
            pairwise.next_pairs: partial(nx.random_regular_graph, 20, n),
        }.items():
            yield case(ours.__name__, ours=partial(ours, n, count, rng), peers={"NetworkX": peer})
        graph = nx.gnm_random_graph(n, count, seed=0)
        yield case("graph_design", ours=partial(pairwise.graph_design, graph, count, rng))
        pairs = pairwise.regular_design(n, count, rng)
        yield case("diagnose", ours=partial(pairwise.diagnose, pairs, n))
        rater = pairwise.SimulatedRater(pairwise.true_scores(n, rng), rng)
        yield case("SimulatedRater", ours=partial(rater, *pairs.T))
        collect = partial(pairwise.collect_adaptively, rater, n, count, rng, batch=n)
        yield case("collect_adaptively, ten batches", ours=collect)


def tables_and_commands():
    peer = "pandas and liblinear"
    for n_items, n_votes in (50, 1000), (10_000, 321_684):
        votes = table(n_items, n_votes)
        peers = {peer: partial(liblinear_on_table, votes)}
        yield Case("raterlab.rank", n_votes, "votes", partial(raterlab.rank, votes), peers)
        items = pd.DataFrame({"item": [f"item {k}" for k in range(n_items)]})
        batch = partial(raterlab.pairs, items, n_items, votes=votes)
        yield Case("raterlab.pairs", n_votes, "votes", batch)
    with tempfile.TemporaryDirectory() as folder:
        votes, items = Path(folder) / "votes.csv", Path(folder) / "items.csv"
        for n_items, n_votes in (50, 1000), (100_000, 5_000_000):
            table(n_items, n_votes).to_csv(votes, index=False)
            items.write_text("item\n" + "".join(f"item {k}\n" for k in range(n_items)))
            peers = {peer: partial(python, "-m", "benchmarks.liblinear", votes)}
            yield Case("raterlab rank", n_votes, "votes", partial(command, "rank", votes), peers)
            options = "--items", items, "--votes", votes, "--count", n_items
            yield Case("raterlab pairs", n_votes, "votes", partial(command, "pairs", *options))


def plans():
    def plan(*options):
        with tempfile.TemporaryDirectory() as out:
            return command("plan", "pairwise", "--out", out, *options)

    yield Case("raterlab plan pairwise", 5000, "items", partial(plan, "--items", 5000))


def cases():
    for group in fits, other_fits, designs, tables_and_commands, plans:
        yield from group()

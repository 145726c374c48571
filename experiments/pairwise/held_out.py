"""The study of real votes: how well a share of them predicts others that were held out."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.intervals import Z95
from raterlab.algorithms.pairwise import measures
from raterlab.algorithms.pairwise.wins import as_wins
from raterlab.experiments.pairwise.methods import METHODS, Comparisons, as_estimate
from raterlab.experiments.pairwise.read import read_votes
from raterlab.harness.findings import general_findings, with_interval
from raterlab.harness.study import Curve, Metric, Study, Undefined
from raterlab.harness.tables import Tables

FEWEST_VOTES = 20
MAX_VOTES = 50_000_000


class Settings(BaseModel):
    """One cell of the study of real votes."""

    share: float = Field(
        1.0, gt=0, le=1, title="Share of the training votes", description="How many are fitted."
    )
    held_out: float = Field(
        0.2, gt=0, le=0.9, title="Share held out", description="The votes kept for the test."
    )


class Votes(NamedTuple):
    """Single votes: none weighs more than one."""

    left: np.ndarray
    right: np.ndarray
    outcome: np.ndarray
    weight: np.ndarray


def load(source: Any, *, columns: Mapping[str, str] | None = None) -> Votes:
    """Counts are spread out into single votes, so that a row can lie on both sides of a split."""
    table = read_votes(source, columns=columns)
    weight = table["weight"].to_numpy(float)
    copies = np.ceil(weight)
    if not FEWEST_VOTES <= copies.sum() <= MAX_VOTES:
        raise InputError(
            f"Holding votes out takes from {FEWEST_VOTES} to {MAX_VOTES:,} of them; "
            f"there are {copies.sum():,.0f}. `raterlab rank` has no such limits."
        )
    rows = np.repeat(np.arange(len(table)), copies.astype(int))
    left, right = (table[side].cat.codes.to_numpy(np.int32)[rows] for side in ("left", "right"))
    return Votes(left, right, table["outcome"].to_numpy(float)[rows], weight[rows] / copies[rows])


def simulate(
    rng: np.random.Generator, *, share: float, held_out: float, dataset: Votes
) -> Comparisons:
    order = rng.permutation(dataset.left.size)
    tests = max(1, round(held_out * order.size))
    used = order[tests:][: max(1, round(share * (order.size - tests)))]
    test, train = (Votes(*(column[rows] for column in dataset)) for rows in (order[:tests], used))
    n_items = int(max(dataset.left.max(), dataset.right.max())) + 1
    wins = as_wins(train.left, train.right, n_items, outcome=train.outcome, weight=train.weight)
    weight = wins.weight if wins.weight.size else None
    return Comparisons(wins.winner.astype(int), wins.loser.astype(int), n_items, weight, test)


def score(data: Comparisons, result: Any) -> dict[str, float | Undefined]:
    """Accuracy leaves ties out, since no order predicts them. Log loss counts them as halves."""
    estimate, test = as_estimate(result, data.n_items), data.truth
    lead = estimate.scores[test.left] - estimate.scores[test.right]
    decided = test.weight * (test.outcome != 0.5)
    found: dict[str, float | Undefined] = {"vote_accuracy": Undefined("only ties were held out")}
    if decided.any():
        found["vote_accuracy"] = measures.accuracy(lead, test.outcome, weight=decided)
    if estimate.log_odds:
        found["log_loss"] = measures.log_loss(lead, test.outcome, weight=test.weight)
    return found


def findings(tables: Tables) -> pd.DataFrame:
    """The accuracy that most votes give, then what every study says."""
    rows = tables.summary[(tables.summary["metric"] == "vote_accuracy")].dropna(subset="mean")
    if "share" in rows:
        rows = rows[rows["share"] == rows["share"].max()]
    rows = rows.assign(finding="held_out_accuracy", value=rows["mean"])
    rows = rows.assign(low=rows["mean"] - Z95 * rows["se"], high=rows["mean"] + Z95 * rows["se"])
    rows["sentence"] = [
        f"{row.method} predicts a share of {with_interval(row.value, row.low, row.high)} of the "
        "decided votes that it has not seen."
        for row in rows.itertuples()
    ]
    general = general_findings(tables)
    return pd.concat([rows[general.columns], general], ignore_index=True)


STUDY = Study(
    name="pairwise",
    description="Held-out accuracy and log loss against the share of real votes used.",
    simulate=simulate,
    methods=METHODS,
    default_methods=["mean_wins", "bradley_terry", "thurstone"],
    score=score,
    metrics={
        "vote_accuracy": Metric("higher", "Accuracy on held-out votes", best=1.0),
        "log_loss": Metric("lower", "Log loss on held-out votes"),
    },
    settings=Settings,
    presets=Path(__file__).parent / "presets_with_data",
    curves=[Curve("vote_accuracy", "share"), Curve("log_loss", "share")],
    load=load,
    findings=findings,
)

"""The pairwise study: how many votes a ranking needs, by design and estimator."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from raterlab.experiments.pairwise import held_out, simulation
from raterlab.experiments.pairwise.examples import example_tables
from raterlab.experiments.pairwise.findings import findings
from raterlab.experiments.pairwise.laws import law_tables
from raterlab.experiments.pairwise.methods import METHODS, oracle_prior
from raterlab.harness.study import Curve, Picture, Study
from raterlab.harness.tables import Tables


def extras(tables: Tables, dataset: None) -> dict[str, pd.DataFrame]:
    return law_tables(tables) | example_tables(tables.manifest)


def pictures(tables: Tables) -> Iterable[Picture]:
    from raterlab.dashboards.pairwise import study_pictures

    return study_pictures(tables)


STUDY = Study(
    name="pairwise",
    description="Scores from pairwise votes: the budget, the design and the estimator.",
    simulate=simulation.simulate,
    methods={**METHODS, "oracle_prior": oracle_prior},
    default_methods=["net_wins", "bradley_terry"],
    score=simulation.score,
    metrics=simulation.METRICS,
    settings=simulation.Settings,
    presets=Path(__file__).parent / "presets",
    curves=[
        Curve("r2", "pairs_per_item", targets=[0.9, 0.95]),
        Curve("r2", "alpha", targets=[0.9]),
        Curve("accuracy", "alpha", targets=[0.9]),
        Curve("r2", "sigma"),
        Curve("accuracy", "sigma"),
    ],
    expand=simulation.check_cell,
    with_data=held_out.STUDY,
    extras=extras,
    findings=findings,
    pictures=pictures,
)

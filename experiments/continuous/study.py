"""The continuous study: how well each way of fusing traces recovers a known signal."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from raterlab.experiments.continuous import real_traces, simulation
from raterlab.experiments.continuous.examples import example_tables
from raterlab.experiments.continuous.findings import findings
from raterlab.experiments.continuous.methods import METHODS, METRICS, score
from raterlab.experiments.continuous.panels import Panel
from raterlab.experiments.continuous.simulated_films import film_ratings
from raterlab.harness.manifest import arguments
from raterlab.harness.study import Curve, Picture, Study
from raterlab.harness.tables import Tables

TYPICAL_BUDGET = 100


def extras(tables: Tables, dataset: dict[str, Panel] | None) -> dict[str, pd.DataFrame]:
    """An example from the first cell of those whose budget is most typical."""
    cells = [arguments(cell) for cell in tables.manifest.cells.values()]
    cell = min(cells, key=lambda cell: abs(int(cell["comparisons"] or 0) - TYPICAL_BUDGET))
    rng = np.random.default_rng(tables.manifest.identity.seed)
    if dataset is not None:
        return example_tables(_WITH_DATA.simulate(rng, dataset=dataset, **cell), rng)
    found = example_tables(STUDY.simulate(rng, **cell), rng)
    if tables.manifest.preset == "paper":
        found["film_ratings"] = film_ratings(rng)
    return found


def pictures(tables: Tables) -> Iterable[Picture]:
    from raterlab.dashboards.continuous import study_pictures

    return study_pictures(tables)


_SIMULATED = Study(
    name="continuous",
    description="A signal from continuous ratings: the method, the annotators, the comparisons.",
    simulate=simulation.simulate,
    methods=METHODS,
    default_methods=["mean", "ordinal", "consensus", "correction"],
    score=score,
    metrics=METRICS,
    settings=simulation.Settings,
    presets=Path(__file__).parent / "presets",
    curves=[
        Curve("pearson", "comparisons", targets=[0.95, 0.98]),
        Curve("pearson", "annotators", targets=[0.95]),
        Curve("pearson", "overshoot"),
        Curve("pearson", "faulty"),
    ],
    extras=extras,
    findings=findings,
    pictures=pictures,
)
_WITH_DATA = replace(
    _SIMULATED,
    description="Each method on real traces with a known truth, and simulated answers.",
    simulate=real_traces.simulate,
    settings=real_traces.Settings,
    presets=Path(__file__).parent / "presets_with_data",
    curves=_SIMULATED.curves[:2],
    load=real_traces.load,
    expand=real_traces.expand,
)
STUDY = replace(_SIMULATED, with_data=_WITH_DATA)

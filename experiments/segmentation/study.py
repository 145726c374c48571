"""Event segmentation: how many viewers it takes for their agreement to mean something."""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path

import pandas as pd

from raterlab.experiments.segmentation import resampled, simulated
from raterlab.experiments.segmentation.effects import effect_tables
from raterlab.experiments.segmentation.findings import findings
from raterlab.experiments.segmentation.pictures import example_tables, pictures
from raterlab.experiments.segmentation.sample import (
    ACCURACY,
    CONDITIONS,
    CURVES,
    ESTIMATORS,
    MEASURES,
    score,
)
from raterlab.harness.study import Curve, Study
from raterlab.harness.tables import Tables

PRESETS = Path(__file__).parent / "presets"


def _real_extras(tables: Tables, dataset: resampled.Dataset) -> dict[str, pd.DataFrame]:
    shown = resampled.examples(tables.manifest.cells.values(), dataset)
    return effect_tables(tables, partial(resampled.pool_size, dataset)) | example_tables(shown)


def _simulated_extras(tables: Tables, dataset: None) -> dict[str, pd.DataFrame]:
    shown, truth = simulated.examples(tables.manifest.cells.values())
    example = example_tables(shown) | {"example_truth": truth}
    return effect_tables(tables, itemgetter("pool")) | example


_RESAMPLED = Study(
    name="segmentation",
    description="Agreement on event boundaries against the number of viewers, on real presses.",
    load=resampled.load,
    expand=resampled.expand,
    simulate=resampled.simulate,
    settings=resampled.Settings,
    methods=CONDITIONS,
    score=score,
    metrics=MEASURES,
    curves=CURVES,
    presets=PRESETS / "with_data",
    pooled=("movie",),
    extras=_real_extras,
    findings=findings,
    pictures=pictures,
)

STUDY = replace(
    _RESAMPLED,
    description="Agreement on event boundaries against the number of viewers.",
    load=None,
    with_data=_RESAMPLED,
    expand=simulated.expand,
    simulate=simulated.simulate,
    settings=simulated.Settings,
    methods={**CONDITIONS, **ESTIMATORS},
    metrics=MEASURES | ACCURACY,
    curves=[*CURVES, Curve("boundary_f1", "n", targets=(0.8,))],
    presets=PRESETS,
    extras=_simulated_extras,
)

"""Event segmentation: how many viewers it takes for their agreement to mean something."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from raterlab.experiments.segmentation import resampled, simulated
from raterlab.experiments.segmentation.effects import effect_tables
from raterlab.experiments.segmentation.findings import findings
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


def _extras(tables: Tables, dataset: resampled.Dataset | None) -> dict[str, pd.DataFrame]:
    def pool_size(cell: Any) -> int:
        if dataset is None:
            return cell["pool"]
        pools = resampled.pools(dataset, cell["grain"], cell["duration"], cell["debounce"])
        return pools[cell["movie"]].size

    return effect_tables(tables, pool_size)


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
    extras=_extras,
    findings=findings,
)

STUDY = replace(
    _RESAMPLED,
    description="Agreement on event boundaries against the number of viewers.",
    load=None,
    with_data=_RESAMPLED,
    expand=simulated.expand,
    simulate=simulated.simulate,
    settings=simulated.Settings,
    methods=CONDITIONS | ESTIMATORS,
    metrics=MEASURES | ACCURACY,
    curves=[*CURVES, Curve("boundary_f1", "n", targets=(0.8,))],
    presets=PRESETS,
)

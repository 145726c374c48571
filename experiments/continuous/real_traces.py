"""The continuous study on real traces with a known truth. Only the answers are simulated."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.continuous.traces import value_range
from raterlab.algorithms.errors import InputError, listing, unknown
from raterlab.experiments.continuous.panels import Panel, build_panels
from raterlab.experiments.continuous.read import read_traces
from raterlab.experiments.continuous.simulation import Asking, Recording, setting
from raterlab.harness.study import Cell


class Settings(Asking):
    """One cell of the study of real traces. The rater's noise is in the units of the truth."""

    clip: str | None = setting(None, "Clip", "Unset: each clip in turn.")
    annotators: int | None = setting(None, "Annotators", "Drawn at random. Unset: all.", ge=1)


def load(source: Any, *, columns: Mapping[str, str] | None = None) -> dict[str, Panel]:
    panels = build_panels(read_traces(source, columns=columns))
    lacking = [p.clip for p in panels if p.truth is None or not value_range(p.truth)]
    if lacking:
        raise InputError(
            f"The study needs a truth column that varies, and there is none for {listing(lacking)}."
            " Name it with --columns truth=NAME. For traces without a truth, use `raterlab fuse`."
        )
    return {panel.clip: panel for panel in panels}


def expand(cell: Cell, dataset: dict[str, Panel]) -> Iterator[Cell]:
    """A cell for each clip. A panel size beyond a clip's means all of its annotators."""
    if cell["clip"] is not None and cell["clip"] not in dataset:
        raise unknown("clip", cell["clip"], dataset)
    for name, panel in dataset.items():
        if cell["clip"] in (None, name):
            count = min(int(cell["annotators"] or len(panel.traces)), len(panel.traces))
            yield cell | {"clip": name, "annotators": count}


def simulate(
    rng: Generator, *, clip: str, annotators: int, dataset: dict[str, Panel], **asking: Any
) -> Recording:
    panel = dataset[clip]
    assert panel.truth is not None
    rows = np.sort(rng.choice(len(panel.traces), annotators, replace=False))
    return Recording(panel.traces[rows], panel.rate, Asking.model_construct(**asking), panel.truth)

"""The manifest: what a sweep is, what it should hold, and where its numbers came from."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
from pydantic import BaseModel, ConfigDict

from raterlab.algorithms.sources import digest
from raterlab.harness.study import Cell, Curve, Metric, Value

FORMAT = 1

# A factor becomes a column beside these. If it has one of their names, it gets a suffix.
COLUMN_NAMES = frozenset(
    "cell count curve data difference elbow error failed family finding formula grid high low mean"  # noqa: SIM905
    " median method metric other reason replay replicate sd se seconds sentence target traceback"
    " undefined value x".split()
)
SUFFIX = " setting"


class Grid(BaseModel):
    """Cells that belong in one chart, each to be run with these methods so many times."""

    name: str
    description: str
    cells: list[str]
    methods: list[str]
    replicates: int


class Identity(BaseModel):
    """Two sweeps with the same identity give the same number for the same replicate."""

    study: str
    seed: int
    data: str | None
    code: dict[str, str]

    def changes(self, new: "Identity") -> list[str]:
        """What would make the new numbers differ. A method that only one of them has does not."""
        before = {"the seed": self.seed, "the data": self.data, **self.code}
        after = {"the seed": new.seed, "the data": new.data, **new.code}
        return [name for name, value in after.items() if before.get(name, value) != value]


class Manifest(BaseModel):
    """Enough to summarise, report and publish a sweep without its study's code.

    `cells` are by key, `labels` are the settings' titles, and `inputs` says where the study, its
    data, their column names and the user's own methods came from.
    """

    model_config = ConfigDict(ser_json_inf_nan="constants")

    format: int = FORMAT
    identity: Identity
    preset: str
    description: str
    cells: dict[str, Cell]
    grids: list[Grid]
    pooled: list[str]
    labels: dict[str, str]
    metrics: dict[str, Metric]
    curves: list[Curve]
    command: str
    inputs: dict[str, list[str]]
    provenance: dict[str, str]

    @property
    def study(self) -> str:
        return self.identity.study

    @cached_property
    def key(self) -> str:
        """Names this sweep wherever its folder is. It changes when the sweep grows."""
        return digest(self.model_dump_json(include={"identity", "preset", "grids"}))

    @cached_property
    def factors(self) -> list[str]:
        """The settings that vary in the sweep."""
        return varying(self.cells.values())

    @cached_property
    def fixed(self) -> dict[str, Value]:
        """The settings that are the same in every cell."""
        first = next(iter(self.cells.values()))
        return {name: value for name, value in first.items() if name not in self.factors}

    @cached_property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for grid in self.grids for method in grid.methods))

    def wanted(self) -> np.ndarray:
        """How many replicates the sweep should hold: a row per cell, a column per method."""
        row = {key: index for index, key in enumerate(self.cells)}
        counts = np.zeros((len(row), len(self.methods)), dtype=np.int32)
        for grid in self.grids:
            columns = [self.methods.index(method) for method in grid.methods]
            block = np.ix_([row[key] for key in grid.cells], columns)
            counts[block] = np.maximum(counts[block], grid.replicates)
        return counts

    def without_clashes(self) -> "Manifest":
        """The same sweep, with a suffix on any factor that is named like a result column."""
        new = {name: name + SUFFIX for name in COLUMN_NAMES.intersection(self.factors)}
        changes = {
            "cells": {
                key: {new.get(name, name): value for name, value in cell.items()}
                for key, cell in self.cells.items()
            },
            "pooled": [new.get(name, name) for name in self.pooled],
            "labels": self.labels | {new[name]: self.labels.get(name, name) for name in new},
            "curves": [replace(curve, x=new.get(curve.x, curve.x)) for curve in self.curves],
        }
        fields = {name: getattr(self, name) for name in Manifest.model_fields}
        return Manifest.model_validate(fields | changes)

    def grid_factors(self, grid: Grid) -> list[str]:
        """The settings that vary within one grid and are not pooled over."""
        names = varying(self.cells[key] for key in grid.cells)
        return [name for name in names if name not in self.pooled]

    def label(self, name: str) -> str:
        """A setting's or metric's name as it should read on an axis."""
        metric = self.metrics.get(name)
        return (metric and metric.label) or self.labels.get(name) or name


def arguments(cell: Cell) -> Cell:
    """A stored cell's settings, under the names that the study gave them."""
    return {name.removesuffix(SUFFIX): value for name, value in cell.items()}


def varying(cells: Iterable[Cell]) -> list[str]:
    """The settings that take more than one value in these cells."""
    first, *rest = cells
    return [name for name in first if any(cell[name] != first[name] for cell in rest)]

"""The manifest: what a sweep is, what it should hold, and where its numbers came from."""

from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from raterlab.algorithms.sources import digest
from raterlab.harness.study import Cell, Curve, Metric, Value

FORMAT = 1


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


class Manifest(BaseModel):
    """Enough to summarise, report and publish a sweep without its study's code."""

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

    def grid_factors(self, grid: Grid) -> list[str]:
        """The settings that vary within one grid and are not pooled over."""
        names = varying(self.cells[key] for key in grid.cells)
        return [name for name in names if name not in self.pooled]

    def label(self, name: str) -> str:
        """A setting's or metric's name as it should read on an axis."""
        metric = self.metrics.get(name)
        return (metric and metric.label) or self.labels.get(name) or name


def varying(cells: Iterable[Cell]) -> list[str]:
    """The settings that take more than one value in these cells."""
    first, *rest = cells
    return [name for name in first if any(cell[name] != first[name] for cell in rest)]

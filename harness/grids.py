"""From a study, a preset and overrides to the grids of cells that a sweep should hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from raterlab.algorithms.errors import InputError, unknown
from raterlab.harness.manifest import Grid
from raterlab.harness.seeds import cell_key
from raterlab.harness.settings import cells_of, check_cell_count, levels, settings_model
from raterlab.harness.study import Cell, Study
from raterlab.harness.sweep_file import GridFile, SweepFile

MAX_CALLS = 50_000_000


def build_grids(
    study: Study,
    files: Sequence[SweepFile],
    *,
    overrides: Mapping[str, Any],
    own_methods: Sequence[str],
    dataset: Any,
) -> tuple[list[Grid], dict[str, Cell]]:
    """The grids, and their cells by key. Later files win over earlier, and overrides over all.

    Besides settings, `overrides` may hold `grids`, `methods` and `replicates`. `own_methods` run
    in every grid, beside the others.
    """
    settings = dict(overrides)
    names, methods, replicates = (settings.pop(k, None) for k in ("grids", "methods", "replicates"))
    base = GridFile(
        replicates=study.replicates,
        methods=list(study.default_methods or study.methods),
        settings=dict(study.grid),
    )
    last = GridFile.model_construct(
        replicates=_replicates(replicates),
        methods=None if methods is None else list(levels("methods", methods, text=True)),
        settings=settings,
    )
    model = settings_model(study)
    grids: list[Grid] = []
    cells: dict[str, Cell] = {}
    for name in _chosen_grids(files, names):
        layers = [layer for file in files for layer in (file, file.grids.get(name)) if layer]
        merged = _merge([base, *layers, last])
        found = _expanded(study, cells_of(model, merged.settings), dataset)
        cells |= found
        check_cell_count(len(cells))
        if found:
            grid = Grid(
                name=name,
                description=merged.description,
                cells=list(found),
                methods=_known_methods(study, [*(merged.methods or []), *own_methods]),
                replicates=merged.replicates or 1,
            )
            grids.append(grid)
    _check_size(grids)
    return grids, cells


def _replicates(given: Any) -> int | None:
    if given is None:
        return None
    count, *more = levels("replicates", given)
    if more or not isinstance(count, int) or count < 1:
        raise InputError(f"Bad setting replicates = {given!r}: give one whole number, 1 or more.")
    return count


def _chosen_grids(files: Sequence[SweepFile], names: Any) -> list[str]:
    known = next((list(file.grids) for file in reversed(files) if file.grids), ["main"])
    chosen = known if names is None else list(dict.fromkeys(levels("grids", names, text=True)))
    for name in chosen:
        if name not in known:
            raise unknown("grid", name, known)
    return chosen


def _merge(layers: Sequence[GridFile]) -> GridFile:
    merged = GridFile()
    for layer in layers:
        merged.description = layer.description or merged.description
        merged.replicates = layer.replicates or merged.replicates
        merged.methods = layer.methods or merged.methods
        merged.settings |= layer.settings
    return merged


def _expanded(study: Study, cells: list[Cell], dataset: Any) -> dict[str, Cell]:
    if study.expand:
        cells = [_plain(full) for cell in cells for full in study.expand(cell, dataset)]
    return {cell_key(cell): cell for cell in cells}


def _plain(cell: Cell) -> Cell:
    """Values read from a data set may be NumPy's, which JSON does not take."""
    return {
        k: value.item() if isinstance(value, np.generic) else value for k, value in cell.items()
    }


def _known_methods(study: Study, names: list[str]) -> list[str]:
    for name in names:
        if name not in study.methods:
            raise unknown("method", name, study.methods)
    return list(dict.fromkeys(names))


def _check_size(grids: list[Grid]) -> None:
    calls = sum(len(grid.cells) * len(grid.methods) * grid.replicates for grid in grids)
    if not calls:
        raise InputError("These settings leave nothing to run: no cell or no method fits the data.")
    if calls > MAX_CALLS:
        raise InputError(
            f"Cells x methods x replicates is {calls:,}; the limit is {MAX_CALLS:,}. Lower"
            " --replicates, or split the sweep."
        )

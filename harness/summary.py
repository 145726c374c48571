"""Means with Monte Carlo errors, paired differences between methods, and timings."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from raterlab.harness.manifest import Grid, Manifest
from raterlab.harness.results import cell_table

QUANTILES = {"q025": 0.025, "median": 0.5, "q975": 0.975}


@dataclass(frozen=True)
class GridValues:
    """One grid as dense arrays. Cells that are pooled together are the members of a group."""

    groups: pd.DataFrame
    methods: list[str]
    metrics: list[str]
    values: np.ndarray  # group, method, metric, member, replicate; NaN where there is none
    scored: np.ndarray  # group, method, metric: the number of scores, defined or not
    failed: np.ndarray  # group, method
    seconds: np.ndarray  # group, method, member, replicate


def grid_values(manifest: Manifest, grid: Grid, results: pd.DataFrame) -> GridValues:
    groups, group_of, member_of = _pool_cells(manifest, grid)
    place = pd.Index(grid.methods).get_indexer(manifest.methods)
    cell, replicate = results["cell"].cat.codes.to_numpy(), results["replicate"].to_numpy()
    method = place.astype(np.int32)[results["method"].cat.codes.to_numpy()]
    metric = results["metric"].cat.codes.to_numpy()
    inside = (group_of[cell] >= 0) & (method >= 0) & (replicate < grid.replicates)

    shape = len(groups), len(grid.methods)
    sample = member_of.max() + 1, grid.replicates
    metrics = list(results["metric"].cat.categories)
    seconds, failed = np.full((*shape, *sample), np.nan, np.float32), np.zeros(shape, int)
    values = np.full((*shape, len(metrics), *sample), np.nan)
    scored = np.zeros(values.shape[:3], int)
    # In pieces, since the index arrays would take more memory than the results themselves.
    for start in range(0, len(results), 1_000_000):
        at = start + np.flatnonzero(inside[start : start + 1_000_000])
        where = group_of[cell[at]], method[at]
        seconds[*where, member_of[cell[at]], replicate[at]] = results["seconds"].to_numpy()[at]
        np.add.at(failed, where, results["failed"].to_numpy()[at].astype(int))
        at = at[metric[at] >= 0]
        which = group_of[cell[at]], method[at], metric[at]
        values[*which, member_of[cell[at]], replicate[at]] = results["value"].to_numpy()[at]
        np.add.at(scored, which, 1)
    return GridValues(groups, grid.methods, metrics, values, scored, failed, seconds)


def _pool_cells(manifest: Manifest, grid: Grid) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The groups' factors, and each cell's group (-1 outside the grid) and place in it."""
    names = [name for name in manifest.factors if name not in manifest.pooled]
    position = {key: index for index, key in enumerate(manifest.cells)}
    members: dict[tuple, list[int]] = {}
    for key in grid.cells:
        members.setdefault(tuple(manifest.cells[key][n] for n in names), []).append(position[key])
    group_of, member_of = np.full((2, len(position)), -1, np.int32)
    for group, cells in enumerate(members.values()):
        group_of[cells], member_of[cells] = group, range(len(cells))
    groups = cell_table(manifest).iloc[[cells[0] for cells in members.values()]][names]
    groups.insert(0, "grid", grid.name)
    return groups.reset_index(drop=True), group_of, member_of


def moments(values: np.ndarray) -> dict[str, np.ndarray]:
    """Count, mean, SD and standard error over the last two axes, member and replicate.

    Members are fixed rather than sampled, so their differences are in the SD but not the error.
    """
    defined = ~np.isnan(values)
    counts = defined.sum(axis=-1)
    count = counts.sum(axis=-1)
    filled = np.where(defined, values, 0.0)
    with np.errstate(all="ignore"):
        sums = filled.sum(axis=-1)
        means, mean = sums / np.maximum(counts, 1), sums.sum(axis=-1) / count
        filled -= means[..., None]
        filled *= defined
        within = np.square(filled, out=filled).sum(axis=(-2, -1))
        between = (counts * (means - mean[..., None]) ** 2).sum(axis=-1)
        sd = np.sqrt((within + between) / (count - 1))
        se = np.sqrt(within / (count - (counts > 0).sum(axis=-1)) / count)
    return {"count": count, "mean": mean, "sd": sd, "se": se}


def _quantiles(values: np.ndarray, count: np.ndarray) -> dict[str, np.ndarray]:
    ordered = np.sort(values.reshape(*count.shape, np.prod(values.shape[-2:])), axis=-1)
    found = {}
    for name, share in QUANTILES.items():
        place = share * np.maximum(count - 1, 0)[..., None]
        low = np.take_along_axis(ordered, np.floor(place).astype(int), axis=-1)
        high = np.take_along_axis(ordered, np.ceil(place).astype(int), axis=-1)
        found[name] = (low + (high - low) * (place % 1))[..., 0]
    return found


def _tidy(
    groups: pd.DataFrame,
    axes: dict[str, list[str]],
    columns: dict[str, np.ndarray],
    keep: np.ndarray,
) -> pd.DataFrame:
    """A row for each true entry of `keep`, whose axes are the groups and then `axes`."""
    group, *positions = np.nonzero(keep)
    table = groups.iloc[group].reset_index(drop=True)
    for (name, labels), position in zip(axes.items(), positions, strict=True):
        table[name] = pd.array(labels, dtype="str").take(position)
    return table.assign(**{k: np.broadcast_to(v, keep.shape)[keep] for k, v in columns.items()})


def summary_table(grid: GridValues) -> pd.DataFrame:
    columns = moments(grid.values)
    columns |= _quantiles(grid.values, columns["count"])
    columns |= {"undefined": grid.scored - columns["count"], "failed": grid.failed[..., None]}
    # A method that always failed still gets a row for each metric that the others have.
    silent = ~grid.scored.any(axis=2, keepdims=True) & (columns["failed"] > 0)
    keep = (grid.scored > 0) | (silent & grid.scored.any(axis=(0, 1)))
    return _tidy(grid.groups, {"method": grid.methods, "metric": grid.metrics}, columns, keep)


def differences_table(grid: GridValues) -> pd.DataFrame:
    tables = []
    # With one method there is no pair; comparing it with itself gives the empty table's columns.
    for first, second in list(combinations(range(len(grid.methods)), 2)) or [(0, 0)]:
        paired = moments(grid.values[:, first] - grid.values[:, second])
        count, mean, se = paired["count"], paired["mean"], paired["se"]
        margin = stdtrit(count - 1, 0.975) * se
        columns = {
            "method": np.array(grid.methods[first]),
            "other": np.array(grid.methods[second]),
            "count": count,
            "difference": mean,
            "se": se,
            "low": mean - margin,
            "high": mean + margin,
        }
        keep = (count > 0) & (first != second)
        tables.append(_tidy(grid.groups, {"metric": grid.metrics}, columns, keep))
    return pd.concat(tables, ignore_index=True)


def timings_table(grid: GridValues) -> pd.DataFrame:
    timed = moments(grid.seconds.astype(float))
    columns = {"seconds": timed["mean"], "se": timed["se"]}
    return _tidy(grid.groups, {"method": grid.methods}, columns, timed["count"] > 0)

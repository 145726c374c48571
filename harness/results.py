"""The results table: stored rows in one fixed order, with their cells' factors beside them."""

import numpy as np
import pandas as pd

from raterlab.harness.manifest import Manifest
from raterlab.harness.tasks import locate


def cell_table(manifest: Manifest) -> pd.DataFrame:
    """A row per cell and a column per factor."""
    cells = manifest.cells.values()
    columns = {name: _column([cell[name] for cell in cells]) for name in manifest.factors}
    return pd.DataFrame(columns, index=list(manifest.cells))


def _column(values: list) -> list:
    """Parquet needs one type per column, so a factor that mixes types becomes text."""
    kinds = {float if type(value) is int else type(value) for value in values if value is not None}
    return values if len(kinds) == 1 else [None if v is None else str(v) for v in values]


def tidy_results(manifest: Manifest, rows: pd.DataFrame) -> pd.DataFrame:
    """Sort by cell, method, metric and replicate, so that no sum depends on arrival order.

    Empties `rows` as it goes, which halves the memory needed.
    """
    seen = set(rows["metric"].cat.remove_unused_categories().cat.categories)
    metrics = [name for name in manifest.metrics if name in seen]
    metrics += sorted(seen - set(metrics))
    for name, labels in (
        ("cell", manifest.cells),
        ("method", manifest.methods),
        ("metric", metrics),
    ):
        rows[name] = rows[name].cat.set_categories(list(labels))
    order = _order(manifest, rows)
    columns = {name: rows.pop(name).array.take(order) for name in list(rows.columns)}
    for name in ("reason", "traceback", "data"):
        used = columns[name].remove_unused_categories()
        columns[name] = used.reorder_categories(sorted(used.categories))
    factors = {
        name: _compact(values).take(columns["cell"].codes)
        for name, values in cell_table(manifest).items()
    }
    return pd.DataFrame(factors | columns, copy=False)


def _compact(values: pd.Series) -> pd.api.extensions.ExtensionArray:
    if pd.api.types.is_numeric_dtype(values):
        return values.array
    return pd.Categorical(values, categories=values.dropna().unique())


def _order(manifest: Manifest, rows: pd.DataFrame) -> np.ndarray:
    """Positions in sorted order. A repeated row counts once, and a success ousts a failure."""
    cell, method, keep = locate(manifest, rows)
    replicate, failed = rows["replicate"].to_numpy(), rows["failed"].to_numpy()
    most = int(replicate.max(initial=0)) + 1
    key = cell.astype(np.int64) * len(manifest.methods) + method
    if failed.any():
        call = key * most + replicate
        keep[failed] &= ~np.isin(call[failed], call[~failed])
    key *= len(rows["metric"].cat.categories) + 1
    key += rows["metric"].cat.codes.to_numpy()
    key *= most
    key += replicate
    order = np.argsort(key, kind="stable")
    order = order[keep[order]]
    key = key[order]
    return order[np.append(key[1:] != key[:-1], True)[: len(order)]]

"""A table's columns as ids, and the tables of several files as one."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from raterlab.algorithms.errors import InputError, listing
from raterlab.experiments.files.table import Table
from raterlab.harness.spreadsheet import unescape

log = logging.getLogger(__name__)

# Codes into distinct values, with -1 where there is none. Cleaning is then per value, not per row.
Coded = tuple[np.ndarray, pa.Array]
ROWS_WORTH_A_THREAD = 200_000


def shared_labels(table: Table, *columns: str, optional: bool = False) -> list[pd.Categorical]:
    """Ids as typed, without the spaces around them, over one sorted list for all `columns`."""
    cells = [table.frame[column].array for column in columns]
    if len(table.frame) < ROWS_WORTH_A_THREAD:
        coded = list(map(_coded, cells))
    else:
        with ThreadPoolExecutor() as pool:
            coded = list(pool.map(_coded, cells))
    found = _merged([(codes, _cleaned(values, table)) for codes, values in coded])
    found = _lookalikes_merged(found, table)
    for column, ids in () if optional else zip(columns, found, strict=True):
        table.refuse(ids.codes < 0, column, "but every row needs one. Fill it in or remove the row")
    return found


def labels(table: Table, column: str, *, optional: bool = False) -> pd.Categorical:
    return shared_labels(table, column, optional=optional)[0]


def labels_or(table: Table, column: str | None, default: str) -> pd.Categorical:
    """The column's ids, or one id for all rows if the table has no such column."""
    if column:
        return labels(table, column)
    return pd.Categorical.from_codes(np.zeros(len(table.frame), np.int8), pd.Index([default]))


def combinations(parts: Iterable[pd.Categorical]) -> np.ndarray:
    """A number for each row's combination of ids, counted in order of first appearance."""
    first, *others = sorted(parts, key=lambda part: -len(part.categories))
    numbers = first.codes.astype(np.int64)
    for part in others:
        if len(part.categories) > 1:
            numbers = numbers * len(part.categories) + part.codes
    return pd.factorize(numbers)[0]


def unite(parts: Sequence[pd.Categorical]) -> list[pd.Categorical]:
    """The same ids over one sorted list of those that occur. Numbers among text become text."""
    return _merged([_coded(part) for part in parts])


def _coded(cells: pd.api.extensions.ExtensionArray) -> Coded:
    if isinstance(cells, pd.Categorical):
        used = np.bincount(cells.codes + 1, minlength=len(cells.categories) + 1)[1:] > 0
        return cells.codes, pc.if_else(used, _as_ids(cells.categories), None)
    if isinstance(cells, pd.arrays.ArrowStringArray) and len(cells):
        encoded = pa.chunked_array(pc.dictionary_encode(pa.array(cells), null_encoding="encode"))
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
        return codes, encoded.chunks[-1].dictionary
    try:
        codes, values = cells.factorize()
    except TypeError:  # Cells that hold lists.
        codes, values = cells.astype("str").factorize()
    return codes, _as_ids(values)


def _as_ids(values: pd.Index | pd.api.extensions.ExtensionArray) -> pa.Array:
    """Whole numbers, which pandas turns into floats beside a missing value, or else text."""
    if values.dtype == object:
        values = pd.Index(values.tolist(), tupleize_cols=False)
    if values.dtype.kind in "iuf":
        numbers = np.asarray(values)
        if (np.abs(numbers) < 2**63).all() and (numbers % 1 == 0).all():
            return pa.array(numbers.astype(np.int64))
    return pa.chunked_array(pa.array(pd.array(values, dtype="str"))).combine_chunks()


def _cleaned(values: pa.Array, table: Table) -> pa.Array:
    if values.type == pa.int64() and table.kind == "frame":
        return values
    text = pc.utf8_trim_whitespace(values.cast(pa.large_string()))
    text = pc.if_else(pc.binary_length(text).cast(pa.bool_()), text, None)
    return unescape(text) if table.kind == "text" else text


def _merged(parts: Sequence[Coded]) -> list[pd.Categorical]:
    kinds = {values.type for _, values in parts if values.null_count < len(values)}
    kind = pa.int64() if kinds == {pa.int64()} else pa.large_string()
    lists = [values.cast(kind) for _, values in parts]
    every = pa.concat_arrays(lists).dictionary_encode()
    order = pc.array_sort_indices(every.dictionary).to_numpy()
    names = every.dictionary.take(order)
    dtype = pd.CategoricalDtype(pd.Index(names, dtype=np.int64 if kind == pa.int64() else "str"))
    ranks = np.full(len(order) + 1, -1, np.int32)
    ranks[order] = np.arange(len(order))
    new = np.split(ranks[every.indices.fill_null(-1)], np.cumsum([len(v) for v in lists[:-1]]))
    return [
        pd.Categorical.from_codes(np.append(to, ranks[-1])[codes], dtype=dtype, validate=False)
        for (codes, _), to in zip(parts, new, strict=True)
    ]


def _lookalikes_merged(parts: list[pd.Categorical], table: Table) -> list[pd.Categorical]:
    """Ids that differ invisibly, by a no-break space or the way an accent is stored, are one."""
    if parts[0].categories.dtype.kind == "i":
        return parts
    names = pa.array(parts[0].categories.array)
    if pc.all(pc.string_is_ascii(names), min_count=0).as_py():
        return parts
    looks = parts[0].categories.str.replace("[\u00a0\u202f]", " ", regex=True).str.normalize("NFC")
    _, first, same = np.unique(looks.factorize()[0], return_index=True, return_inverse=True)
    if len(first) == len(names):
        return parts
    return _merged([(part.codes, names.take(first[same])) for part in parts])


def warn_of_letter_case(ids: pd.Categorical, origin: str) -> None:
    """Apple and apple may be a slip or two ids, so they stay apart, and the user is told."""
    names = ids.categories
    if names.dtype.kind != "i" and len(names) > 1:
        lower = pc.utf8_lower(pa.array(names.array))
        if len(lower.unique()) < len(names):
            alike = listing(names[names.str.lower().duplicated(keep=False)], most=6)
            log.warning("%s: kept apart, though only letter case differs: %s.", origin, alike)


def stack(
    frames: Sequence[pd.DataFrame], tables: Sequence[Table] = (), keys: Sequence[str] = ()
) -> pd.DataFrame:
    """The files of a folder as one table. No two of `tables` may have rows with the same `keys`."""
    if len(frames) == 1:
        return frames[0].reset_index(drop=True)
    frames = [frame.copy(deep=False) for frame in frames]
    for name in frames[0].select_dtypes("category"):
        having = [frame for frame in frames if name in frame]
        for frame, part in zip(having, unite([f[name].array for f in having]), strict=True):
            frame[name] = part
    stacked = pd.concat(frames, ignore_index=True)
    if keys:
        file = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
        _refuse_overlap(stacked[list(keys)].assign(file=file).drop_duplicates(), tables, keys)
    return stacked


def _refuse_overlap(held: pd.DataFrame, tables: Sequence[Table], keys: Sequence[str]) -> None:
    """A copy of a file, or a second sitting under the same id, would be merged unseen."""
    first = held.groupby(list(keys), observed=True)["file"].transform("first")
    if (again := held["file"] != first).any():
        row = held[again].iloc[0]
        what = ", ".join(f"{key} {str(row[key])!r}" for key in keys)
        raise InputError(
            f"{tables[first[again].iloc[0]].origin} and {tables[row['file']].origin} both hold"
            f" {what}. Remove one file, or give them a column that tells them apart."
        )

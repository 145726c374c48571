"""CSV that is safe to open in a spreadsheet, where text that starts with = would be a formula."""

from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# An apostrophe marks text. Text that already looks marked gets another, so that marking inverts.
_FORMULA = r"'*[=+\-@\t\r]"
_NEGATIVE = r"^-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
ROWS_AT_ONCE = 200_000


def write_csv(
    table: pd.DataFrame, target: Path | BinaryIO | BufferedIOBase, *, separator: str = ","
) -> None:
    """Write UTF-8, with an apostrophe before any text that a spreadsheet would evaluate."""
    if isinstance(target, Path):
        with target.open("wb") as file:
            return write_csv(table, file, separator=separator)
    header = _cells(table.columns.to_series().astype("str"), separator)
    target.write((separator.join(header.to_pylist()) + "\n").encode())
    for start in range(0, len(table), ROWS_AT_ONCE):
        part = table.iloc[start : start + ROWS_AT_ONCE]
        columns = [_cells(column, separator) for _, column in part.items()]
        lines = pc.binary_join_element_wise(*columns, separator, null_handling="replace")
        target.write(("\n".join(lines.to_pylist()) + "\n").encode())
    return None


def _cells(column: pd.Series, separator: str) -> pa.Array:
    """Arrow formats numbers several times faster than pandas does, to the same digits."""
    if column.dtype.kind in "iuf":
        text = pa.array(column, from_pandas=True).cast(pa.string())
        if column.dtype.kind == "f":
            text = _wrapped(text, pc.ascii_is_decimal(pc.ascii_ltrim(text, "-")), "", ".0")
        return text
    text = pa.array(column.astype("str")).cast(pa.string())
    formula = pc.match_substring_regex(text, f"^{_FORMULA}")
    text = _wrapped(text, pc.and_not(formula, pc.match_substring_regex(text, _NEGATIVE)), "'", "")
    # Where a spreadsheet splits at semicolons or tabs, what follows one must not start a cell.
    special = pc.match_substring_regex(text, f'[{separator};\t"\r\n]')
    return _wrapped(pc.replace_substring(text, '"', '""'), special, '"', '"')


def _wrapped(text: pa.Array, where: pa.Array, before: str, after: str) -> pa.Array:
    if not pc.any(where).as_py():
        return text
    return pc.if_else(where, pc.binary_join_element_wise(before, text, after, ""), text)


def unescape(text: pa.Array) -> pa.Array:
    """The text as it was before `write_csv` marked it."""
    if not pc.any(pc.starts_with(text, "'")).as_py():
        return text
    return pc.replace_substring_regex(text, f"^'({_FORMULA})", r"\1", max_replacements=1)

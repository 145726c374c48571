"""CSV that is safe to open in a spreadsheet, where text that starts with = would be a formula."""

from pathlib import Path
from typing import IO, Any

import pandas as pd

# An apostrophe marks text. Text that already looks marked gets another, so that marking inverts.
_FORMULA = r"^('*[=+\-@\t\r])"
_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"


def write_csv(table: pd.DataFrame, target: Path | IO[str], **options: Any) -> None:
    """Write a table, with an apostrophe before any text that a spreadsheet would evaluate."""
    safe = table.copy(deep=False)
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            safe[name] = _escape(column)
    safe.columns = pd.Index(_escape(table.columns.to_series()))
    safe.to_csv(target, index=False, lineterminator="\n", **options)


def _escape(column: pd.Series) -> pd.Series:
    text = column.astype("str")
    return text.mask(text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)


def unescape(column: pd.Series) -> pd.Series:
    """The text as it was before `write_csv` marked it."""
    return column.mask(column.str.match("'" + _FORMULA[1:]), column.str[1:])

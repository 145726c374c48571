"""A table's columns as numbers, however they are spelled. What could mean two things is refused."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from raterlab.experiments.files.table import Table

MISSING = ["", "na", "nan", "n/a", "#n/a", "<na>", "none", "null", ".", "-"]
FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}

_NUMBER = r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf|infinity)"
_COMMA_DECIMAL = r"[+-]?(?:\d*|\d{1,3}(?:\.\d{3})+),\d+(?:e[+-]?\d+)?"
_COMMA_GROUPS = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"
_DOT_GROUPS = r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+"
_SPACES = "[ '\u00a0\u202f\u2019]"
_SPACE_GROUPS = rf"[+-]?[1-9]\d{{0,2}}(?:{_SPACES}\d{{3}})+(?:[.,]\d*)?"
_CLOCK = r"(?:\d{1,9}:)?\d{1,9}:[0-5]\d(?:[.,]\d+)?"
_EITHER = "which may be a decimal or thousands. Write numbers as 1234 or 1.2340"


def texts(column: pd.Series) -> pd.Series:
    """Cells as text without the spaces around it, and empty where missing."""
    if column.dtype == object:
        column = column.map(_cell_text, na_action="ignore")
    return column.astype("str").fillna("").str.strip()


def _cell_text(cell: object) -> str:
    return str(np.asarray(cell, object).tolist() if isinstance(cell, np.ndarray | tuple) else cell)


def is_number(text: pd.Series) -> pd.Series:
    return text.str.lower().str.fullmatch(f"(?:{_NUMBER}|{_COMMA_DECIMAL}|true|false)")


def numbers(
    table: Table, column: str, *, optional: bool = False, clock: bool = False, whole: bool = False
) -> np.ndarray:
    """Finite numbers, and NaN for missing ones if `optional`.

    With `clock`, 1:30 is 90. With `whole`, numbers are usually whole, so 1.234 is suspect.
    """
    values = table.frame[column]
    if values.dtype.kind in "iufb":
        found = values.to_numpy(float, copy=True, na_value=np.nan)
    elif values.dtype.kind == "m" and clock:
        found = values.dt.total_seconds().to_numpy()
    else:
        if whole:
            _refuse_thousands(table, column)
        found = _parsed(table, column, values, clock)
    table.refuse(np.isinf(found), column, "but it must be finite. Correct or remove the row")
    if not optional:
        table.refuse(np.isnan(found), column, "but it needs a number. Fill it in or remove the row")
    return found


def _refuse_thousands(table: Table, column: str) -> None:
    text = texts(table.frame[column])
    marked = text.str.contains("[.,]")
    if text[marked].str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}").all():
        table.refuse(marked, column, _EITHER)


def _parsed(table: Table, column: str, values: pd.Series, clock: bool) -> np.ndarray:
    if isinstance(values.array, pd.arrays.ArrowStringArray):
        cells = pa.array(values.array)
        if pc.min(lengths := pc.binary_length(cells)).as_py() == 0:
            cells = pc.if_else(lengths.cast(pa.bool_()), cells, None)
        with suppress(pa.ArrowInvalid):
            return np.array(cells.cast(pa.float64()).to_numpy(zero_copy_only=False))
    codes, distinct = pd.factorize(texts(values))
    text = pd.Series(distinct).str.lower().str.replace("\N{MINUS SIGN}", "-")
    text = text.mask(text.isin(MISSING)).replace(FLAGS)
    if clock and (clocks := text.str.fullmatch(_CLOCK)).any():
        text = text.mask(clocks, text[clocks].map(_clock_seconds))
    if (spaced := text.str.fullmatch(_SPACE_GROUPS)).any():
        text = text.mask(spaced, text.str.replace(_SPACES, "", regex=True))
    if text.str.contains(",").any():
        text = _without_commas(table, column, codes, text)
    unreadable = (text.notna() & ~text.str.fullmatch(_NUMBER)).to_numpy()
    table.refuse(unreadable[codes], column, "which is not a number. Correct it")
    return text.astype(float).to_numpy()[codes]


def _without_commas(table: Table, column: str, codes: np.ndarray, text: pd.Series) -> pd.Series:
    """A value such as 1,5 or 1,234.5 settles what the commas of its column mean."""
    decimal, grouped = text.str.fullmatch(_COMMA_DECIMAL), text.str.fullmatch(_COMMA_GROUPS)
    if (grouped & ~decimal).any():
        return text.mask(grouped, text.str.replace(",", ""))
    if not table.comma_is_decimal and not (decimal & ~grouped).any():
        table.refuse(grouped.to_numpy()[codes], column, _EITHER)
        return text
    dotted = text.str.contains(".", regex=False)
    if (dotted & decimal).any():
        decimal |= text.str.fullmatch(_DOT_GROUPS)
    # Beside decimal commas 1.5 can only be a decimal, but 1.500 may be thousands.
    unclear = text.str.fullmatch(_DOT_GROUPS) & ~decimal
    table.refuse(
        unclear.to_numpy()[codes], column, "but other rows have decimal commas. Use one kind"
    )
    return text.mask(decimal, text.str.replace(".", "").str.replace(",", "."))


def _clock_seconds(text: str) -> str:
    parts = reversed(text.replace(",", ".").split(":"))
    # Four decimals or more, so that the result is never taken for thousands.
    return f"{sum(float(part) * 60**place for place, part in enumerate(parts)):.9f}"

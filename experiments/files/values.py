"""A table's columns as ids, numbers and times. What could mean two things is refused."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.experiments.files.table import Table, plain

MAX_SECONDS = 7 * 24 * 3600
_UNITS = {"time_ms": "ms", "time_s": "s"}
# Roles that only the user assigns, to name the time column and its unit at once.
UNIT_ROLES: dict[str, tuple[str, ...]] = dict.fromkeys(_UNITS, ())
TIME_NAMES = (
    "time",
    "time_s",
    "time_ms",
    "time_sec",
    "time_seconds",
    "time_msec",
    "seconds",
    "second",
)
PERSON_NAMES = (
    *("participant", "participant_id", "subid", "subject", "subject_id", "annotator"),
    *("annotator_id", "rater", "rater_id", "viewer", "person", "worker", "worker_id", "pid"),
)
MISSING = ["", "na", "nan", "n/a", "#n/a", "none", "null", ".", "-"]

_NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
_COMMA_DECIMAL = r"[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+(e[+-]?\d+)?"
_COMMA_GROUPS = r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"
_DOT_GROUPS = r"[+-]?[1-9]\d{0,2}(\.\d{3})+"
_CLOCK = r"(\d+:)?\d+:[0-5]\d([.,]\d+)?"


def _distinct(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes into the distinct values; -1 where there is none."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # Cells that hold lists.
        codes, values = pd.factorize(column.astype("str"))
    return codes, pd.Index(values.tolist()) if values.dtype == object else values


def labels(table: Table, column: str, *, optional: bool = False) -> pd.Categorical:
    """Ids as typed, without the spaces around them. A column of whole numbers stays numbers."""
    codes, values = _distinct(table.frame[column])
    if values.dtype.kind == "f" and (values % 1 == 0).all():
        values = values.astype(np.int64)
    if values.dtype.kind not in "iu":
        values = values.astype("str").str.strip()
        values = values.where(values != "")
    merged, names = pd.factorize(values)
    found = pd.Categorical.from_codes(
        np.append(merged, -1).astype(np.int32)[codes], names, validate=False
    )
    if not optional:
        table.refuse(
            found.codes < 0, column, "but every row needs one. Fill it in or remove the row"
        )
    return found


def labels_or(table: Table, column: str | None, default: str) -> pd.Categorical:
    """The column's ids, or one id for all rows if the table has no such column."""
    if column:
        return labels(table, column)
    return pd.Categorical.from_codes(np.zeros(len(table.frame), np.int8), pd.Index([default]))


def unite(parts: Sequence[pd.Categorical]) -> list[pd.Categorical]:
    """The same ids over one sorted list of those that occur. Numbers among text become text."""
    used = [
        part.categories[np.bincount(part.codes + 1, minlength=len(part.categories) + 1)[1:] > 0]
        for part in parts
    ]
    if len({names.dtype.kind in "iu" for names in used if len(names)}) > 1:
        return unite([part.rename_categories(part.categories.astype("str")) for part in parts])
    present = [names for names in used if len(names)] or used[:1]
    names = present[0].append(present[1:]).unique().sort_values()
    return [part.set_categories(names) for part in parts]


def stack(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The files of a folder as one table."""
    frames = [frame for frame in frames if len(frame)] or list(frames[:1])
    names = [name for name, kind in frames[0].dtypes.items() if kind == "category"]
    for name in names:
        united = unite([frame[name].array for frame in frames])
        frames = [frame.assign(**{name: p}) for frame, p in zip(frames, united, strict=True)]
    return pd.concat(frames, ignore_index=True)


def numbers(
    table: Table, column: str, *, optional: bool = False, clock: bool = False
) -> np.ndarray:
    """Finite numbers, and NaN for missing ones if `optional`. With `clock`, 1:30 is 90."""
    values = table.frame[column]
    if pd.api.types.is_numeric_dtype(values):
        found = values.to_numpy(float, na_value=np.nan)
    elif values.dtype.kind == "m":
        found = values.dt.total_seconds().to_numpy()
    else:
        codes, texts = _distinct(values)
        found = np.append(_parse(table, column, codes, texts, clock), np.nan)[codes]
    table.refuse(np.isinf(found), column, "but it must be finite. Correct or remove the row")
    if not optional:
        table.refuse(np.isnan(found), column, "but it needs a number. Fill it in or remove the row")
    return found


def _parse(
    table: Table, column: str, codes: np.ndarray, texts: pd.Index, clock: bool
) -> np.ndarray:
    used = np.bincount(codes + 1, minlength=len(texts) + 1)[1:] > 0
    text = pd.Series(texts.astype("str")).where(used, "")
    try:
        return text.replace("", None).astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    except ValueError:
        text = text.str.strip().str.lower().str.replace("\N{MINUS SIGN}", "-")

    def refuse(bad: pd.Series, problem: str) -> None:
        table.refuse(np.append(bad, False)[codes], column, problem)

    text = text.mask(text.isin(MISSING)).replace({"true": "1", "false": "0"})
    if clock and (clocks := text.str.fullmatch(_CLOCK)).any():
        text = text.mask(clocks, text[clocks].map(_clock_seconds))
    text = text.str.replace("(\\d)[ '\u00a0\u202f\u2019](\\d{3})", r"\1\2", regex=True)
    decimal, grouped = text.str.fullmatch(_COMMA_DECIMAL), text.str.fullmatch(_COMMA_GROUPS)
    dotted = text.str.contains(".", regex=False) & ~decimal
    if (decimal & ~grouped).any() or (table.comma_is_decimal and decimal.any()):
        thousands = decimal | text.str.fullmatch(_DOT_GROUPS)
        mixed = (dotted & ~thousands) | (dotted & ~text[decimal].str.contains(r"\.").any())
        refuse(
            mixed & text.str.fullmatch(_NUMBER), "but other rows have decimal commas. Use one kind"
        )
        text = text.mask(thousands, text.str.replace(".", "").str.replace(",", "."))
    elif grouped.any():
        if not dotted.any() and not (grouped & ~decimal).any():
            refuse(grouped, "which may be a decimal or thousands. Write it as 1.234 or 1234")
        text = text.mask(grouped, text.str.replace(",", ""))
    refuse(text.notna() & ~text.str.fullmatch(_NUMBER), "which is not a number. Correct it")
    return text.astype(float).to_numpy()


def _clock_seconds(text: str) -> str:
    parts = reversed(text.replace(",", ".").split(":"))
    return repr(sum(float(part) * 60**place for place, part in enumerate(parts)))


def time_column(found: dict[str, str], option: str | None) -> tuple[str | None, str | None]:
    """The column of times, and its unit if the user or its name says."""
    role = next((role for role in (*UNIT_ROLES, "time") if role in found), None)
    return (
        (found[role], stated_unit(found[role], option or _UNITS.get(role)))
        if role
        else (None, option)
    )


def stated_unit(column: str, option: str | None) -> str | None:
    if option not in (None, "s", "ms"):
        raise InputError(f"The time unit must be s or ms, not {option!r}.")
    name = plain(column)
    in_ms = name.endswith(("ms", "msec", "millis", "milliseconds")) or name == "videotime"
    in_seconds = name in ("times", "onsets") and name != column.strip().casefold()
    in_seconds |= name.endswith(("sec", "secs", "second", "seconds"))
    return option or ("ms" if in_ms else "s" if in_seconds else None)


def seconds(table: Table, column: str, unit: str | None, *, optional: bool = False) -> np.ndarray:
    """Times from the start of a recording, in seconds."""
    found = numbers(table, column, optional=optional, clock=unit != "ms")
    found = found / 1000 if unit == "ms" else found
    table.refuse(found < 0, column, "but a time cannot be negative. Correct or remove the row")
    table.refuse(
        found > MAX_SECONDS,
        column,
        "which is past the limit of 7 days. Give times from the start of the recording, and say"
        " if they are milliseconds with --columns time_ms=NAME",
    )
    return found


def refuse_milliseconds(table: Table, column: str, step: float, *, longest: float) -> None:
    """For a column with no stated unit, whose typical step is too long to be seconds."""
    if step > longest:
        raise table.error(
            f"{column} moves in steps of about {step:.0f}, which looks like milliseconds. Say which"
            f" it is: --columns time_ms={column} or --columns time_s={column}."
        )

"""The rows that a sweep stores, and the cheap way to gather them one call at a time."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from raterlab.harness.study import Undefined

_TEXT = pa.dictionary(pa.int32(), pa.string())

# A call that failed, or that gave no score at all, has one row with no metric.
SCHEMA = pa.schema(
    {
        "method": _TEXT,
        "replicate": pa.int32(),
        "metric": _TEXT,
        "value": pa.float64(),
        "reason": _TEXT,
        "failed": pa.bool_(),
        "traceback": _TEXT,
        "seconds": pa.float32(),
        "cell": _TEXT,
        "data": _TEXT,
    }
)


class Call(NamedTuple):
    """One method on one replicate of one cell."""

    cell: str
    method: str
    replicate: int


class Rows:
    """Collects scores and failures, then hands them over as one Arrow table."""

    def __init__(self) -> None:
        self._calls: list[tuple[str, str, int, float, str | None, str | None, int]] = []
        self._metrics: list[str | None] = []
        self._values: list[float] = []
        self._reasons: list[str | None] = []

    def add_scores(
        self, call: Call, scores: Mapping[str, Any], *, seconds: float, data: str | None
    ) -> None:
        """Raises if a score is not a number, and then adds nothing."""
        values, reasons = [], []
        for score in scores.values():
            value = math.nan if isinstance(score, Undefined) else float(score)
            defined = math.isfinite(value)
            values.append(value if defined else math.nan)
            reasons.append(None if defined else getattr(score, "reason", "not finite"))
        self._metrics += map(str, scores) if values else [None]
        self._values += values or [math.nan]
        self._reasons += reasons or [None]
        self._calls.append((*call, seconds, data, None, len(values) or 1))

    def add_failure(self, call: Call, reason: str, traceback: str = "") -> None:
        self._metrics.append(None)
        self._values.append(math.nan)
        self._reasons.append(_storable(reason))
        self._calls.append((*call, math.nan, None, _storable(traceback), 1))

    def table(self) -> pa.Table:
        if not self._calls:
            return SCHEMA.empty_table()
        cell, method, replicate, seconds, data, traceback, sizes = zip(*self._calls, strict=True)
        per_call = {
            "cell": _text(cell),
            "method": _text(method),
            "replicate": pa.array(replicate, pa.int32()),
            "seconds": pa.array(seconds, pa.float32()),
            "data": _text(data),
            "traceback": _text(traceback),
        }
        per_call["failed"] = per_call["traceback"].is_valid()
        call_of_row = pa.array(np.repeat(np.arange(len(sizes)), sizes))
        columns = {name: column.take(call_of_row) for name, column in per_call.items()}
        columns["metric"] = _text(self._metrics)
        columns["value"] = pa.array(self._values, pa.float64())
        columns["reason"] = _text(self._reasons)
        return pa.table(columns, schema=SCHEMA)


def _text(values: Any) -> pa.Array:
    return pa.array(values, pa.string()).dictionary_encode()


def _storable(text: str) -> str:
    """Valid UTF-8 of a sane length, whatever an exception put in its message."""
    return text[-20_000:].encode(errors="backslashreplace").decode()

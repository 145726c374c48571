"""From the raw rows of one clip to a panel on a uniform grid."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import Floats, Integers, as_pair, positive, run_means
from raterlab.algorithms.errors import InputError, unknown
from raterlab.algorithms.jit import kernel

Gaps = Literal["mask", "hold"]

MOST_CELLS = 100_000_000
EVENT_LOG_RATE = 10.0
LONGEST_SILENCE = 1.0


@dataclass(frozen=True)
class Cleaned:
    """A panel, with the annotator number of each row in `kept`.

    `dropped` says why each other annotator was left out, and `notes` what was left out of a
    trace that was kept.
    """

    traces: Floats
    time: Floats
    rate: float
    kept: list[int]
    dropped: dict[int, str]
    notes: dict[int, str]


def clean_traces(
    annotator: ArrayLike,
    time: ArrayLike,
    value: ArrayLike,
    *,
    session: ArrayLike | None = None,
    event_log: bool = False,
    rate: float | None = None,
    gaps: Gaps = "mask",
    shortest: float = 0.2,
    most_cells: int = MOST_CELLS,
) -> Cleaned:
    """Sort one clip's rows, drop unusable traces, and `resample` the rest onto one grid.

    Parameters
    ----------
    annotator, time, value
        One entry per row, in any order: a whole number, seconds, and a value or NaN.
    session
        A whole number per row. Only each annotator's longest session is kept, since a second
        viewing is another trace and interleaving the two would zigzag between them.
    rate
        Of the grid, in Hz. By default that of the samples, or 10 for an event log.
    shortest
        A trace shorter than this share of the longest is dropped.
    most_cells
        A larger panel (annotators times samples) is refused.
    """
    times, values = as_pair(time, value, ("time", "value"))
    sessions = None if session is None else _labels(session, "session", times.size)
    rows: dict[int, tuple[Floats, Floats]] = {}
    dropped: dict[int, str] = {}
    notes: dict[int, str] = {}
    for who, own in _groups(_labels(annotator, "annotator", times.size)):
        visits = [own] if sessions is None else [own[part] for _, part in _groups(sessions[own])]
        found = [_in_order(times[visit], values[visit]) for visit in visits]
        found = [visit for visit in found if visit[0].size]
        if not found:
            dropped[who] = "has no values"
            continue
        rows[who] = max(found, key=lambda visit: visit[0][-1] - visit[0][0])
        if len(found) > 1:
            notes[who] = f"only the longest of {len(found)} sessions is used"
    if not rows:
        raise InputError("No row has both a time and a value.")

    spans = {who: float(own[-1] - own[0]) for who, (own, _) in rows.items()}
    longest = max(spans.values())
    for who, span in spans.items():
        if span < min(shortest, 1.0) * longest:
            dropped[who] = f"covers only {span:g} s of {longest:g} s"
            del rows[who]
            notes.pop(who, None)

    clocks = [own for own, _ in rows.values()]
    if rate is None:
        rate = EVENT_LOG_RATE if event_log else _sampling_rate(clocks)
    grid = _grid(clocks, positive(rate, "rate"), event_log, most_cells)
    traces = np.empty((len(rows), grid.size))
    for row, (own_time, own_value) in enumerate(rows.values()):
        traces[row] = resample(own_time, own_value, grid, event_log=event_log, gaps=gaps)
    return Cleaned(traces, grid, float(rate), list(rows), dropped, notes)


def resample(
    time: ArrayLike,
    value: ArrayLike,
    grid: ArrayLike,
    *,
    event_log: bool = False,
    gaps: Gaps = "mask",
) -> Floats:
    """Interpolate one trace linearly at the rising times in `grid`, keeping its gaps.

    Rows that share a time are averaged. A NaN value is a gap. So is a silence: in an `event_log`,
    whose rows mark changes, one of over a second between different values; in regular samples,
    one of over a second and over 2.5 usual steps. `gaps` "hold" fills them with the last value.
    Before the first value and after the last, the result is NaN.
    """
    if gaps not in ("mask", "hold"):
        raise unknown("way to treat gaps", gaps, ("mask", "hold"))
    times, values = _in_order(*as_pair(time, value, ("time", "value")))
    wanted = np.array(grid, dtype=np.float64)
    if wanted.ndim != 1 or not (np.diff(wanted) > 0).all():
        raise InputError("grid must be a row of rising times.")
    silence, snap = LONGEST_SILENCE, 1e-3
    if times.size > 1:
        step = float(np.median(np.diff(times)))
        silence = silence if event_log else max(silence, 2.5 * step)
        snap = min(snap, step / 20)
    return _resample(times, values, wanted, silence, snap, bool(event_log), gaps == "hold")


def _labels(labels: ArrayLike, name: str, size: int) -> Integers:
    array = np.asarray(labels)
    if array.shape != (size,) or (size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must hold a whole number for each of the {size} rows.")
    return array


def _groups(labels: Integers) -> Iterator[tuple[int, Integers]]:
    """Each label with its row numbers."""
    if labels.size:
        order = np.argsort(labels, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
            yield int(labels[rows[0]]), rows


def _in_order(time: Floats, value: Floats) -> tuple[Floats, Floats]:
    """One row per time, rising, from the first value to the last."""
    if not (time[1:] > time[:-1]).all() or np.isnan(time[:1]).any():
        order = np.argsort(time, kind="stable")[: np.count_nonzero(~np.isnan(time))]
        time, value = time[order], value[order]
        starts = np.flatnonzero(np.diff(time, prepend=-np.inf))
        time, value = time[starts], run_means(value, starts)
    valued = np.flatnonzero(~np.isnan(value))
    inside = slice(valued[0], valued[-1] + 1) if valued.size else slice(0)
    return time[inside], value[inside]


def _sampling_rate(clocks: list[Floats]) -> float:
    steps = np.concatenate([np.diff(clock) for clock in clocks])
    if not steps.size:
        return 1.0
    # Rounded times make steps uneven (33, 34 and 33 ms), so average those near the usual one.
    usual = np.quantile(steps, 0.5, method="lower")
    rate = 1 / float(steps[np.abs(steps - usual) < usual / 2].mean())
    return float(round(rate)) if abs(rate - round(rate)) < 2e-4 * rate else float(f"{rate:.9g}")


def _grid(clocks: list[Floats], rate: float, event_log: bool, most_cells: int) -> Floats:
    start, end = min(clock[0] for clock in clocks), max(clock[-1] for clock in clocks)
    if event_log:
        start = math.floor(start * rate) / rate
    samples = (end - start) * rate + 1
    if samples * len(clocks) > most_cells:
        raise InputError(
            f"{len(clocks)} traces from {start:g} s to {end:g} s at {rate:g} Hz need "
            f"{samples * len(clocks):.3g} values, over the limit of {most_cells:,}. "
            "Look for a stray time or a wrong time unit, or choose a lower rate."
        )
    return np.round(start + np.arange(int(samples + 0.05)) / rate, 9)


@kernel
def _resample(
    time: Floats,
    value: Floats,
    grid: Floats,
    silence: float,
    snap: float,
    event_log: bool,
    hold: bool,
) -> Floats:
    """A row within `snap` seconds of a grid time counts as on it: logged times are rounded."""
    trace = np.empty(grid.size)
    row, last = -1, math.nan
    for k in range(grid.size):
        while row + 1 < time.size and time[row + 1] <= grid[k] + snap:
            row += 1
            if not math.isnan(value[row]):
                last = value[row]
        if row >= 0 and grid[k] <= time[row] + snap:
            trace[k] = last if hold else value[row]
        elif row < 0 or row + 1 == time.size:
            trace[k] = math.nan
        else:
            span, rise = time[row + 1] - time[row], value[row + 1] - value[row]
            if math.isnan(rise) or (span > silence + 1e-9 and not (event_log and rise == 0)):
                trace[k] = last if hold else math.nan
            else:
                trace[k] = value[row] + rise * (grid[k] - time[row]) / span
    return trace

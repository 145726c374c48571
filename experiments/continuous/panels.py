"""From the table that `read_traces` gives to a panel for each clip."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from raterlab.algorithms.continuous.cleaning import MOST_CELLS, Gaps, clean_traces, resample
from raterlab.algorithms.continuous.traces import Floats
from raterlab.algorithms.errors import InputError


@dataclass(frozen=True)
class Panel:
    """One clip's ``traces[annotator, sample]`` at the seconds in `time`, with NaN for gaps.

    `dropped` says why each annotator who is not among `annotators` was left out, and `notes`
    what was left out of a trace that was kept. `truth` is there if the table had it.
    """

    clip: str
    annotators: list[str]
    time: Floats
    rate: float
    traces: Floats
    truth: Floats | None
    dropped: dict[str, str]
    notes: dict[str, str]


def build_panels(
    table: pd.DataFrame, *, rate: float | None = None, gaps: Gaps = "mask"
) -> list[Panel]:
    """Clean and resample each clip, in order of first appearance.

    `rate` and `gaps` are as in `clean_traces`. All panels together may hold 100 million values.
    """
    panels, room = [], MOST_CELLS
    for clip, rows in table.groupby("clip", sort=False, observed=True):
        try:
            panels.append(_panel(str(clip), rows, rate, gaps, room))
        except InputError as error:
            raise InputError(f"Clip {str(clip)!r}: {error}") from None
        room -= panels[-1].traces.size
    return panels


def _panel(clip: str, rows: pd.DataFrame, rate: float | None, gaps: Gaps, room: int) -> Panel:
    codes, names = pd.factorize(rows["annotator"])
    time = rows["time"].to_numpy(np.float64)
    event_log = bool(rows["event_log"].any())
    cleaned = clean_traces(
        codes,
        time,
        rows["value"].to_numpy(np.float64),
        session=pd.factorize(rows["session"])[0],
        event_log=event_log,
        rate=rate,
        gaps=gaps,
        most_cells=room,
    )
    truth = None
    if "truth" in rows and rows["truth"].notna().any():
        known = rows["truth"].to_numpy(np.float64)
        truth = resample(time, known, cleaned.time, event_log=event_log)
    return Panel(
        clip=clip,
        annotators=[str(names[code]) for code in cleaned.kept],
        time=cleaned.time,
        rate=cleaned.rate,
        traces=cleaned.traces,
        truth=truth,
        dropped={str(names[code]): why for code, why in cleaned.dropped.items()},
        notes={str(names[code]): note for code, note in cleaned.notes.items()},
    )

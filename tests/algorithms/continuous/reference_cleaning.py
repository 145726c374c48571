"""Resampling an event log, one grid time at a time."""

import numpy as np


def value_at(when, time, value, hold):
    rows = {t: value[time == t].mean() for t in time}
    if when in rows:
        return rows[when]
    if not min(rows) < when < max(rows):
        return np.nan
    before, after = max(t for t in rows if t < when), min(t for t in rows if t > when)
    if after - before > 1 and rows[before] != rows[after]:
        return rows[before] if hold else np.nan
    return np.interp(when, [before, after], [rows[before], rows[after]])

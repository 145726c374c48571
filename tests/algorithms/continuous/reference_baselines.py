"""Weighted means and lags, by direct search."""

import numpy as np
import pandas as pd


def ewe(panel):
    frame = pd.DataFrame(panel.T)
    weights = frame.corr().mask(np.eye(len(panel), dtype=bool)).mean().fillna(0).clip(lower=0)
    weights = weights if weights.any() else weights + 1
    return ((frame * weights).sum(axis=1) / (frame.notna() * weights).sum(axis=1)).to_numpy()


def explained(trace, features, lag):
    """R squared of the trace on the features as they were `lag` samples before."""
    times = np.flatnonzero(~np.isnan(trace))
    design = np.column_stack([np.ones(times.size), *features[:, np.maximum(times - lag, 0)]])
    fitted = design @ np.linalg.lstsq(design, trace[times])[0]
    return fitted.var() / trace[times].var()

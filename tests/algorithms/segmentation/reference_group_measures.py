"""Peakiness and peak-to-peak distance, from their definitions."""

import numpy as np

from tests.algorithms.segmentation.reference_density import density, ranked_peaks


def peakiness(group, duration, adjust):
    x = np.concatenate(group)
    _, real, pad = density(x, duration, adjust)
    _, even, _ = density(np.linspace(0, duration, len(x)), duration, adjust, pad)
    return np.sqrt(np.mean(np.diff(real) ** 2) / np.mean(np.diff(even) ** 2))


def peak_to_peak(group, other, duration, adjust):
    times, ours, pad = density(np.concatenate(group), duration, adjust)
    _, theirs, _ = density(np.concatenate(other), duration, adjust, pad)
    first, second = ranked_peaks(times, ours), ranked_peaks(times, theirs)
    usual = np.mean([np.mean([len(person) for person in side]) for side in (group, other)])
    count = min(len(first), len(second), round(usual))
    gaps = np.abs(first[:count, None] - second[None, :count])
    return (gaps.min(axis=0).mean() + gaps.min(axis=1).mean()) / 2

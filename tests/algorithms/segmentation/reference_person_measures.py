"""The measures of one person against a group, from their definitions."""

import numpy as np
from scipy.special import pdtrc

from tests.algorithms.segmentation.reference_density import boundaries


def binned(times, duration):
    return np.bincount(np.asarray(times).astype(int), minlength=duration) > 0


def rests(group):
    return [(person, group[:i] + group[i + 1 :]) for i, person in enumerate(group)]


def agreement_index(person, group, duration):
    own = binned(person, duration).astype(float)
    share = np.mean([binned(other, duration) for other in group], axis=0)
    if np.ptp(own) == 0 or np.ptp(share) == 0:
        return np.nan
    r = np.corrcoef(own, share)[0, 1]
    most = np.corrcoef(np.sort(own), np.sort(share))[0, 1]
    least = np.corrcoef(np.sort(own), np.sort(share)[::-1])[0, 1]
    return (r - least) / (most - least)


def surprise_index(person, group, duration, adjust):
    marks = boundaries(group, duration, adjust)
    hits = np.sum((np.abs(person[:, None] - marks) <= 0.5).any(axis=1))
    return -np.log2(pdtrc(hits - 1, len(person) * len(marks) / duration)) if hits else 0.0


def detection(person, group, duration):
    """Hit rate, false-alarm rate and precision, with ties sharing the places that are left."""
    own = binned(person, duration)
    votes = np.sum([binned(other, duration) for other in group], axis=0)
    count = votes.sum() // len(group)
    cut = np.sort(votes)[::-1][count - 1]
    credit = (votes > cut) + (votes == cut) * (count - np.sum(votes > cut)) / np.sum(votes == cut)
    hits = credit[own].sum()
    return hits / count, (own.sum() - hits) / (duration - count), hits / own.sum()

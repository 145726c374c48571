"""Ordinal deformation (Booth and Narayanan, 2024) in two calls: before and after the asking."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.baselines import plain_mean
from raterlab.algorithms.continuous.deformation import deform
from raterlab.algorithms.continuous.embedding import embed_bradley_terry, embed_tste
from raterlab.algorithms.continuous.selection import align_inliers, select_inliers, trend_width
from raterlab.algorithms.continuous.traces import (
    Flags,
    Floats,
    Integers,
    as_panel,
    bin_means,
    value_range,
)
from raterlab.algorithms.continuous.trapezoid import search_trapezoid
from raterlab.algorithms.continuous.trends import flat_regions, segment_trends, vote_trends
from raterlab.algorithms.errors import unknown

EMBEDDINGS = {"bradley_terry": embed_bradley_terry, "tste": embed_tste}
# A trace longer than the paper's clips is fitted in pieces, to keep the time linear.
LONGEST_WHOLE = 900
PIECE = 240
# Each piece is fitted with this many of its neighbours' samples, or a step at a seam is lost.
OVERLAP = 10


@dataclass(frozen=True)
class Segmented:
    """A clip's aligned mean, the first and last sample of each flat region, and who was used."""

    baseline: Floats
    regions: Integers
    inliers: Flags


def find_regions(
    traces: ArrayLike, *, rate: float, select: bool = True, warp: bool = True
) -> Segmented:
    """Select and align the annotators, fit a trapezoid to each at about 1 Hz, and vote.

    Without `select` all are kept. Without `warp` the traces are taken to be aligned already.
    """
    panel, width = as_panel(traces), trend_width(rate)
    selection = select_inliers(panel, rate=rate, keep_all=not select)
    aligned = align_inliers(panel, selection, rate=rate) if warp else panel[selection.inliers]
    steps = flat_regions(vote_trends([_trends(trace) for trace in bin_means(aligned, width)]))
    regions = np.minimum(steps * width + [0, width - 1], panel.shape[1] - 1)
    return Segmented(plain_mean(aligned), regions, selection.inliers)


def ordinal_signal(
    clips: Sequence[Segmented],
    left: ArrayLike,
    right: ArrayLike,
    outcome: ArrayLike,
    *,
    embedding: Literal["bradley_terry", "tste"] = "bradley_terry",
    keep_shape: bool = True,
) -> list[Floats]:
    """Embed the answers and `deform` each clip's baseline to match.

    Regions are numbered on through the clips, and `outcome` is the left one's share of the win.
    The paper's own method is ``embedding="tste", keep_shape=False``.
    """
    if embedding not in EMBEDDINGS:
        raise unknown("embedding", embedding, EMBEDDINGS)
    regions = [clip.regions for clip in clips]
    values = EMBEDDINGS[embedding](left, right, outcome, sum(map(len, regions)))
    return deform([clip.baseline for clip in clips], regions, values, keep_shape=keep_shape)


def _trends(trace: Floats) -> Floats:
    trends, known = np.full(trace.size, np.nan), np.flatnonzero(~np.isnan(trace))
    pieces = known.size // PIECE if known.size > LONGEST_WHOLE else 1
    for piece in np.array_split(known, pieces) if known.size else ():
        first = np.searchsorted(known, piece[0])
        wide = known[max(first - OVERLAP, 0) : first + piece.size + OVERLAP]
        fit = search_trapezoid(wide, trace[wide], scale=value_range(trace) or None)
        trends[piece] = segment_trends(fit, piece)
    return trends

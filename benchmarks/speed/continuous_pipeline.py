"""The stages of the continuous pipeline, the baselines and the agreement measures."""

from collections.abc import Iterator
from functools import partial

import krippendorff
import numpy as np
import pandas as pd
import pingouin
from dtaidistance import dtw as dtaidistance
from scipy import stats
from sklearn.cluster import spectral_clustering
from sklearn.metrics import cohen_kappa_score

from benchmarks.timing import Case
from raterlab.algorithms import continuous as c
from raterlab.experiments.continuous.panels import build_panels

RATE = 10


def panel(samples: int, annotators: int = 10) -> np.ndarray:
    """Late, noisy copies of plateaus and ramps, on 101 levels."""
    rng = np.random.default_rng(samples)
    knots = rng.uniform(20, 140, samples // 20).cumsum()
    levels = rng.random(knots.size).repeat(2)[: knots.size]
    lags = rng.integers(5, 25, (annotators, 1))
    errors = rng.normal(0, 0.04, (annotators, samples // 30 + 1)).repeat(30, axis=1)[:, :samples]
    return (np.interp(np.arange(samples) - lags, knots, levels) + errors).clip(0, 1).round(2)


def long_table(traces: np.ndarray) -> pd.DataFrame:
    annotator, sample = np.indices(traces.shape).reshape(2, -1)
    table = pd.DataFrame({"annotator": annotator, "time": sample / RATE, "value": traces.ravel()})
    table = table.assign(clip="clip", session="1", event_log=False)
    return table.astype(dict.fromkeys(["clip", "annotator", "session"], "category"))


def _kappa(x: np.ndarray, y: np.ndarray) -> float:
    return cohen_kappa_score(np.sign(np.diff(x)), np.sign(np.diff(y)))


def measures(samples: int) -> Iterator[tuple]:
    traces = panel(samples)
    x, y = traces[:2]
    yield "pearson", partial(c.pearson, x, y), {"NumPy": partial(np.corrcoef, x, y)}
    yield "spearman", partial(c.spearman, x, y), {"SciPy": partial(stats.spearmanr, x, y)}
    yield "kendall_tau", partial(c.kendall_tau, x, y), {"SciPy": partial(stats.kendalltau, x, y)}
    yield "sda_kappa", partial(c.sda_kappa, x, y), {"scikit-learn": partial(_kappa, x, y)}
    yield "sda", partial(c.sda, x, y), {}
    yield "ccc", partial(c.ccc, x, y), {}
    yield "mean_sda", partial(c.mean_sda, traces), {}
    gapped = traces.copy()
    gapped[::3, samples // 3 : samples // 2] = np.nan
    wide = pd.DataFrame(gapped.T)
    yield "correlation_matrix", partial(c.correlation_matrix, gapped), {"pandas": wide.corr}
    peers = {"pingouin": partial(pingouin.cronbach_alpha, wide)}
    yield "cronbach_alpha", partial(c.cronbach_alpha, gapped), peers
    peers = {"krippendorff": partial(krippendorff.alpha, gapped)}
    yield "krippendorff_alpha", partial(c.krippendorff_alpha, gapped), peers
    peers = {"NumPy": partial(np.nanmean, gapped, axis=0)}
    yield "plain_mean", partial(c.plain_mean, gapped), peers
    # The peer fits a column per sample, and needs many minutes for the larger panel.
    long = long_table(traces)
    peers = {"pingouin": partial(pingouin.intraclass_corr, long, "time", "annotator", "value")}
    yield "icc", partial(c.icc, traces), peers if samples < 1000 else {}


def one_trace(samples: int) -> Iterator[tuple]:
    x, y = panel(samples)[:2]
    band, time = samples // 120, np.arange(samples)
    peers = {"dtaidistance": partial(dtaidistance.warping_path_fast, x, y, window=band + 1)}
    yield "dtw, classic", partial(c.dtw, x, y, band=band, steps="classic"), peers
    yield "dtw, symmetric", partial(c.dtw, x, y, band=band), peers
    yield "warp_together", partial(c.warp_together, x, y, band=band), {}
    yield "warp_onto", partial(c.warp_onto, x, y, band=band), {}
    yield "fit_trapezoid, 20 segments", partial(c.fit_trapezoid, time, x, segments=20), {}
    yield "resample", partial(c.resample, time / 9, x, time / RATE), {}
    yield "bridge_gaps", partial(c.bridge_gaps, np.where(time % 50 < 5, np.nan, x)), {}
    slow = c.bin_means([x], RATE)[0]
    seconds = np.arange(slow.size)
    yield "search_trapezoid at 1 Hz", partial(c.search_trapezoid, seconds, slow), {}
    yield "segment_trends", partial(c.segment_trends, c.search_trapezoid(seconds, slow), time), {}


def whole_panel(samples: int) -> Iterator[tuple]:
    traces = panel(samples)
    yield "build_panels", partial(build_panels, long_table(traces)), {}
    yield "bin_means", partial(c.bin_means, traces, RATE), {}
    yield "ewe", partial(c.ewe, traces), {}
    for stage in (c.shifted_mean, c.select_inliers, c.aligned_mean, c.find_regions):
        yield stage.__name__, partial(stage, traces, rate=RATE), {}
    shift = partial(c.mutual_information_shift, traces, traces[0], rate=RATE)
    yield "mutual_information_shift", shift, {}
    trends = np.sign(np.diff(traces))
    yield "vote_trends, flat_regions", lambda: c.flat_regions(c.vote_trends(trends)), {}
    yield "has_settled", partial(c.has_settled, traces[:5], traces[5:]), {}
    yield "rating_correlation", partial(c.rating_correlation, traces, range(10)), {}


def annotators(count: int) -> Iterator[tuple]:
    agreement = c.warped_agreement(panel(3000, count), rate=RATE)
    peer = partial(spectral_clustering, (agreement + 1) / 2, n_clusters=2, random_state=0)
    peers = {"scikit-learn": partial(peer, assign_labels="discretize")}
    yield "spectral_inliers", partial(c.spectral_inliers, agreement), peers


def answers(count: int) -> Iterator[tuple]:
    rng, regions = np.random.default_rng(count), count // 20
    yield "draw_pairs", partial(c.draw_pairs, regions, count, rng), {}
    left, right = c.draw_pairs(regions, count, rng)
    truth = rng.normal(size=regions)
    outcome = truth[left] - truth[right] > rng.logistic(size=count)
    for embed in (c.embed_tste, c.embed_bradley_terry):
        yield embed.__name__, partial(embed, left, right, outcome, regions), {}
    spans = np.arange(regions)[:, None] * 100 + [0, 50]
    clip = c.Segmented(panel(100 * regions, 1)[0], spans, np.ones(1, bool))
    yield "deform", partial(c.deform, [clip.baseline], [spans], truth), {}
    yield "ordinal_signal", partial(c.ordinal_signal, [clip], left, right, outcome), {}


def cases() -> Iterator[Case]:
    groups = [
        (measures, "samples", (600, 6000)),
        (one_trace, "samples", (600, 6000)),
        (whole_panel, "samples of 10 traces", (3000, 30_000)),
        (annotators, "annotators", (10, 100)),
        (answers, "answers", (2000, 20_000)),
    ]
    for jobs, unit, sizes in groups:
        for size in sizes:
            for name, ours, peers in jobs(size):
                yield Case(name, size, unit, ours, peers)

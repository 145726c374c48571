"""Continuous annotation: alignment, segmentation, fusion, agreement and simulated annotators."""

from raterlab.algorithms.continuous.agreement import (
    ccc,
    correlation_matrix,
    cronbach_alpha,
    icc,
    kendall_tau,
    krippendorff_alpha,
    mean_sda,
    pearson,
    sda,
    sda_kappa,
    spearman,
    step_tolerance,
)
from raterlab.algorithms.continuous.annotators import (
    PREDICTABLE,
    UNPREDICTABLE,
    Habits,
    add_faults,
    simulate_traces,
)
from raterlab.algorithms.continuous.asking import choose_questions
from raterlab.algorithms.continuous.baselines import (
    Shifted,
    ewe,
    ewe_weights,
    mutual_information_shift,
    plain_mean,
    shift_aligned,
    shifted_mean,
)
from raterlab.algorithms.continuous.cleaning import Cleaned, clean_traces, resample
from raterlab.algorithms.continuous.comparisons import Questions, make_questions, simulate_answers
from raterlab.algorithms.continuous.consensus import Consensus, find_consensus
from raterlab.algorithms.continuous.correction import Band, Correction, correct
from raterlab.algorithms.continuous.deformation import deform, region_means
from raterlab.algorithms.continuous.embedding import (
    draw_pairs,
    embed_bradley_terry,
    embed_tste,
    fit_tste,
    pairs_to_triplets,
)
from raterlab.algorithms.continuous.error_model import ErrorModel, build_error_model
from raterlab.algorithms.continuous.evaluation import (
    aggregate,
    has_settled,
    rating_correlation,
    stability,
)
from raterlab.algorithms.continuous.ordinal import Segmented, find_regions, ordinal_signal
from raterlab.algorithms.continuous.screening import screen_traces
from raterlab.algorithms.continuous.selection import (
    Selection,
    align_inliers,
    aligned_mean,
    select_inliers,
    spectral_inliers,
    warped_agreement,
)
from raterlab.algorithms.continuous.traces import bin_means, bridge_gaps
from raterlab.algorithms.continuous.trapezoid import Trapezoid, fit_trapezoid, search_trapezoid
from raterlab.algorithms.continuous.trends import flat_regions, segment_trends, vote_trends
from raterlab.algorithms.continuous.truths import simulate_truth
from raterlab.algorithms.continuous.warping import Warp, dtw, warp_onto, warp_together

__all__ = [
    "PREDICTABLE",
    "UNPREDICTABLE",
    "Band",
    "Cleaned",
    "Consensus",
    "Correction",
    "ErrorModel",
    "Habits",
    "Questions",
    "Segmented",
    "Selection",
    "Shifted",
    "Trapezoid",
    "Warp",
    "add_faults",
    "aggregate",
    "align_inliers",
    "aligned_mean",
    "bin_means",
    "bridge_gaps",
    "build_error_model",
    "ccc",
    "choose_questions",
    "clean_traces",
    "correct",
    "correlation_matrix",
    "cronbach_alpha",
    "deform",
    "draw_pairs",
    "dtw",
    "embed_bradley_terry",
    "embed_tste",
    "ewe",
    "ewe_weights",
    "find_consensus",
    "find_regions",
    "fit_trapezoid",
    "fit_tste",
    "flat_regions",
    "has_settled",
    "icc",
    "kendall_tau",
    "krippendorff_alpha",
    "make_questions",
    "mean_sda",
    "mutual_information_shift",
    "ordinal_signal",
    "pairs_to_triplets",
    "pearson",
    "plain_mean",
    "rating_correlation",
    "region_means",
    "resample",
    "screen_traces",
    "sda",
    "sda_kappa",
    "search_trapezoid",
    "segment_trends",
    "select_inliers",
    "shift_aligned",
    "shifted_mean",
    "simulate_answers",
    "simulate_traces",
    "simulate_truth",
    "spearman",
    "spectral_inliers",
    "stability",
    "step_tolerance",
    "vote_trends",
    "warp_onto",
    "warp_together",
    "warped_agreement",
]

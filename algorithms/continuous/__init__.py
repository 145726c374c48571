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
from raterlab.algorithms.continuous.deformation import deform, region_means
from raterlab.algorithms.continuous.embedding import (
    draw_pairs,
    embed_bradley_terry,
    embed_tste,
    fit_tste,
    pairs_to_triplets,
)
from raterlab.algorithms.continuous.evaluation import (
    aggregate,
    has_settled,
    rating_correlation,
    stability,
)
from raterlab.algorithms.continuous.ordinal import Segmented, find_regions, ordinal_signal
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
from raterlab.algorithms.continuous.warping import Warp, dtw, warp_onto, warp_together

__all__ = [
    "Cleaned",
    "Segmented",
    "Selection",
    "Shifted",
    "Trapezoid",
    "Warp",
    "aggregate",
    "align_inliers",
    "aligned_mean",
    "bin_means",
    "bridge_gaps",
    "ccc",
    "clean_traces",
    "correlation_matrix",
    "cronbach_alpha",
    "deform",
    "draw_pairs",
    "dtw",
    "embed_bradley_terry",
    "embed_tste",
    "ewe",
    "ewe_weights",
    "find_regions",
    "fit_trapezoid",
    "fit_tste",
    "flat_regions",
    "has_settled",
    "icc",
    "kendall_tau",
    "krippendorff_alpha",
    "mean_sda",
    "mutual_information_shift",
    "ordinal_signal",
    "pairs_to_triplets",
    "pearson",
    "plain_mean",
    "rating_correlation",
    "region_means",
    "resample",
    "sda",
    "sda_kappa",
    "search_trapezoid",
    "segment_trends",
    "select_inliers",
    "shift_aligned",
    "shifted_mean",
    "spearman",
    "spectral_inliers",
    "stability",
    "step_tolerance",
    "vote_trends",
    "warp_onto",
    "warp_together",
    "warped_agreement",
]

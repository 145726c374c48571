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
from raterlab.algorithms.continuous.traces import bin_means, bridge_gaps

__all__ = [
    "Cleaned",
    "Shifted",
    "bin_means",
    "bridge_gaps",
    "ccc",
    "clean_traces",
    "correlation_matrix",
    "cronbach_alpha",
    "ewe",
    "ewe_weights",
    "icc",
    "kendall_tau",
    "krippendorff_alpha",
    "mean_sda",
    "mutual_information_shift",
    "pearson",
    "plain_mean",
    "resample",
    "sda",
    "sda_kappa",
    "shift_aligned",
    "shifted_mean",
    "spearman",
    "step_tolerance",
]

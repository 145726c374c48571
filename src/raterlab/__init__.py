"""Simulation and benchmarking for studies that collect human judgements."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that a small command does not wait for Numba, Dask or MLflow.
_HOMES = {
    "Curve": "harness.study",
    "InputError": "algorithms.errors",
    "Metric": "harness.study",
    "Picture": "harness.study",
    "PublishError": "harness.errors",
    "Study": "harness.study",
    "SweepStoppedError": "harness.errors",
    "Tables": "harness.tables",
    "Undefined": "harness.study",
    "agree": "experiments.segmentation.agreement",
    "check": "experiments.checks",
    "compare": "experiments.checks",
    "fuse": "experiments.continuous.fusion",
    "list_studies": "experiments.catalogue",
    "load": "experiments.sweeps",
    "pairs": "experiments.pairwise.pairing",
    "plan": "experiments.planning",
    "publish": "experiments.views",
    "rank": "experiments.pairwise.ranking",
    "read_presses": "experiments.segmentation.read",
    "read_traces": "experiments.continuous.read",
    "read_votes": "experiments.pairwise.read",
    "replay": "experiments.sweeps",
    "report": "experiments.views",
    "run": "experiments.sweeps",
    "status": "experiments.sweeps",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'raterlab' has no attribute {name!r}")
    return getattr(import_module(f"raterlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

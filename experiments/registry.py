"""The built-in studies. Each module named here has a `STUDY`."""

STUDIES = {
    "pairwise": "raterlab.experiments.pairwise.study",
    "segmentation": "raterlab.experiments.segmentation.study",
    "continuous": "raterlab.experiments.continuous.study",
}

"""Continuous annotation: alignment, segmentation, fusion, agreement and simulated annotators."""

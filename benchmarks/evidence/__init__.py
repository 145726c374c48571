"""Longer measurements behind figures in the docs: ``python -m benchmarks.evidence.NAME``."""

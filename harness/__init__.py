"""Runs any study and knows none: contract, seeds, tasks, cluster, store and summaries."""

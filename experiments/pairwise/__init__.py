"""Pairwise comparisons on tables: the study, ranking, next pairs and planning."""

"""Continuous annotation on tables: the study, fusion and planning."""

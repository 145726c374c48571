"""Event segmentation on tables: the study, agreement and planning."""

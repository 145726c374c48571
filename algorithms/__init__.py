"""Estimators, designs, measures and simulated raters: arrays in, arrays out."""

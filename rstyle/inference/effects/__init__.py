"""Quantities that are functions of the parameters: predictions, comparisons and slopes."""

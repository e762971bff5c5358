"""Curves and surfaces that have no coefficients."""

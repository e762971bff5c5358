"""Checks of what a linear model assumes, and transformations of its response."""

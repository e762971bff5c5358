"""Counts with a model of their own for the zeros: `zeroinfl` and `hurdle`."""

"""Diagnostics of the rows: leverage, influence and unequal variance."""

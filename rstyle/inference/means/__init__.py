"""Marginal means, their contrasts, and simultaneous tests."""

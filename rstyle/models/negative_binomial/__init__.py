"""Negative binomial regression, with its shape estimated."""

"""Generalized linear models, by IRLS."""

"""Robust covariances, and the choice that `vcov=` makes."""

"""Fits random models in rstyle and in R, and explains each difference. See README.md."""

"""Generalized least squares, as in Pinheiro and Bates (2000), chapter 5."""

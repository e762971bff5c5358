"""Tests and intervals for coefficients, and for functions of them."""

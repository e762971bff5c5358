"""Quantities of interest: scenarios, draws of the parameters, and what follows from them."""

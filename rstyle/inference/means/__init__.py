"""Marginal means and their contrasts, as R's emmeans has them."""

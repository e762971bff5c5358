"""Simultaneous tests of linear hypotheses, as R's multcomp has them."""

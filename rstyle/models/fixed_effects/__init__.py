"""Models with absorbed fixed effects, as fixest fits and prints them."""

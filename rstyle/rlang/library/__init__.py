"""R's standard library: each function once, for formulas and for Python."""

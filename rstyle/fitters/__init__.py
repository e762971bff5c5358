"""The fitters: arguments in, a fit out."""

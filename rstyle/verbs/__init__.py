"""The verbs: plain functions of a fit, each also a method of `Fit`."""

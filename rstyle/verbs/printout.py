"""What a fit prints."""

import functools

from rstyle.model.model import LeastSquares, Method, Model
from rstyle.results.coefficients import estimate_lines, model_digits


@functools.singledispatch
def printout(method: Method, fit: Model) -> list[str]:
    """Each method of fitting registers its own lines."""
    raise NotImplementedError


@printout.register
def _linear(method: LeastSquares, fit: Model) -> list[str]:
    estimates = estimate_lines(fit.beta, fit.layout.names, model_digits()) if len(fit.beta) else []
    heading = "Coefficients:" if estimates else "No coefficients"
    return ["", "Call:", *fit.call.lines(), "", heading, *estimates, ""]

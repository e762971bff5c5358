"""The refusals that several tests share."""

import math
from typing import Any

import numpy as np

from rstyle.core.errors import RStyleError


def require_finite(test: str, values: Any) -> None:
    if not (math.isfinite(values) if isinstance(values, float) else np.isfinite(values).all()):
        raise RStyleError(
            f"The data have values that are infinite, or too large for {test}() to square."
        )


def constant(test: str, what: str = "The data are") -> RStyleError:
    return RStyleError(f"{what} constant, so {test}() has no variation to judge by.")


def too_large(what: str) -> RStyleError:
    return RStyleError(
        f"An exact test is too large to finish: the limit is {what}. Pass exact=False; with so "
        "many values the approximation is close."
    )

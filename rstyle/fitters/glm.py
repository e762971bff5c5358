"""Generalized linear models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.frame import ModelFrame
from rstyle.fit import Fit
from rstyle.model.call import Call
from rstyle.model.family import Family
from rstyle.model.family_names import as_family
from rstyle.model.reweighting import Control, Estimates, reweight
from rstyle.model.separation import separating_terms
from rstyle.rlang.conversion import to_value
from rstyle.rlang.library.registry import numbers_in


@public
def glm(
    formula: Any,
    family: Any = None,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    start: Any = None,
    *,
    offset: Any = None,
    control: Mapping[str, float] | None = None,
    contrasts: Mapping[str, Any] | None = None,
    epsilon: float | None = None,
    maxit: int | None = None,
) -> Fit:
    """Fit a generalized linear model, as R's `glm` does.

    family: `binomial`, `binomial("probit")` or "binomial", and so on; by default `gaussian`.
        A binomial response is 0/1, logical, two levels, `cbind(successes, failures)`, or
        proportions with the trials as weights.
    start: the coefficients to start from.
    epsilon, maxit: stop when the deviance changes by this share (1e-8), or after this many steps
        (25). They may also come in `control`.
    The other arguments are those of `lm`.

    >>> coef(glm("am ~ wt", binomial, data("mtcars")))
    (Intercept)          wt
       12.04037    -4.02397
    """
    as_family(family)  # first, since a frame in its place explains any other trouble
    return Call.record(
        glm,
        _fit,
        formula,
        family=family,
        data=data,
        weights=weights,
        subset=subset,
        na_action=na_action,
        start=start,
        offset=offset,
        control=control,
        contrasts=contrasts,
        epsilon=epsilon,
        maxit=maxit,
    ).run()


def _fit(call: Call) -> Fit:
    family = as_family(call.arguments["family"])
    frame = call.model_frame(family.read_outcome)
    estimates = reweight(frame, family, read_control(call), read_start(call, frame))
    return checked_fit(call, frame, family, estimates)


def read_control(call: Call) -> Control:
    given = {} if call.arguments["control"] is None else call.arguments["control"]
    if not isinstance(given, Mapping) or not set(given) <= set(Control._fields):
        raise RStyleError(f"control= is a dict of {listing(Control._fields)}.")
    direct = {
        name: call.arguments[name] for name in Control._fields if call.arguments[name] is not None
    }
    epsilon, maxit = Control(**{**given, **direct})
    return Control(number("epsilon", epsilon, 1e-300, 1), whole_number("maxit", maxit, 1))


def read_start(call: Call, frame: ModelFrame) -> Floats | None:
    if (given := call.arguments["start"]) is None:
        return None
    start, names = numbers_in(to_value(given), "start"), frame.design.layout.names
    if len(start) != len(names):
        raise RStyleError(f"start= needs {len(names)} values, for {listing(names)}.")
    if isinstance(given, pd.Series) and sorted(map(str, given.index)) == sorted(names):
        start = start[given.index.get_indexer(names)]
    return np.nan_to_num(start)  # NA is what an earlier fit gives for an aliased column


def checked_fit(call: Call, frame: ModelFrame, family: Family, estimates: Estimates) -> Fit:
    """The fit, after any warning that its iteration calls for."""
    fit, method = Fit(call, frame, family, *estimates), estimates.method
    if separating := separating_terms(fit, method):
        # ridge() is Gaussian unless it is told, and has only the canonical links.
        has_ridge = (family.name, family.link) in (("binomial", "logit"), ("poisson", "log"))
        penalized = f' For finite ones, use ridge(..., family="{family.name}").' * has_ridge
        warn(
            f"There is separation by {listing(separating)}: some outcomes are predicted perfectly, "
            "so the true estimates are infinite and their standard errors mean nothing. "
            f"Merge levels, or leave the term out.{penalized}"
        )
    if not method.converged:
        way_out = "" if separating else " Raise maxit=, or give start=."
        warn(f"The fit did not converge in {method.iterations} iterations.{way_out}")
    elif method.boundary:
        warn("A step left the range of the mean and was halved, so the fit may lie on its edge.")
    return fit

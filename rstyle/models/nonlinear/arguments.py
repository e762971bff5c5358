"""The start, the bounds and the settings of `nls`."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import flag, number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, nearest_or_all
from rstyle.fit.fitter import control_of
from rstyle.models.nonlinear.solver import Control
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.conversion import to_value

_OF_RS_ITERATION = ("minFactor", "printEval", "nDcentral")  # which can't change the optimum

Start = dict[str, dict[str, float]]  # for each name in the formula, the value of each element


def _has_names(keys: Iterable[Any]) -> bool:
    return all(isinstance(key, str) for key in keys)


def read_start(argument: str, given: Any) -> Start:
    if not isinstance(given, Mapping | pd.Series) or not _has_names(given.keys()):
        raise RStyleError('start= must name each parameter, as in {"a": 1, "b": 0.5}.')
    start = {}
    for name, each in given.items():
        each = pd.Series(each) if isinstance(each, Mapping) else each
        values = numbers_in(to_value(each), f"the start of {name}").tolist()
        if not values or not all(map(math.isfinite, values)):
            raise RStyleError(f"The start of '{name}' must be finite.")
        suffixes = [""] if len(values) == 1 else map(str, range(1, len(values) + 1))
        if isinstance(each, pd.Series) and _has_names(each.index):
            suffixes = [f".{key}" for key in each.index]
        start[name] = {f"{name}{k}": value for k, value in zip(suffixes, values, strict=True)}
    return start


def read_control(argument: str, given: Any) -> Control:
    found = Control()._asdict() | control_of(*Control._fields, *_OF_RS_ITERATION)(argument, given)
    return Control(
        whole_number("maxiter", found["maxiter"], 0),
        number("tol", found["tol"], 0),
        number("scaleOffset", found["scaleOffset"], 0),
        flag("warnOnly", found["warnOnly"]),
    )


def read_bounds(argument: str, given: Any, start: Start, none: float) -> Floats:
    """A number for all, a list in the order of the start, or a dict for some."""
    owners = {element: name for name, each in start.items() for element in each}
    if given is None:
        return np.full(len(owners), none)
    if isinstance(given, pd.Series) and _has_names(given.index):
        given = given.to_dict()
    if not isinstance(given, Mapping):
        values = numbers_in(to_value(given), argument)
        if len(values) not in (1, len(owners)) or np.isnan(values).any():
            raise RStyleError(
                f"{argument}= needs one number, or one for each of {listing(owners)}."
            )
        return values + np.zeros(len(owners))
    bounds = dict.fromkeys(owners, none)
    for name, each in given.items():
        if name not in start and name not in owners:
            hint = nearest_or_all(str(name), start, "The parameters are")
            raise RStyleError(f"{argument}= names '{name}', which is no parameter.{hint}")
        own = start.get(name, {name: 0.0})
        each = {f"{name}.{k}": v for k, v in each.items()} if isinstance(each, Mapping) else each
        bounds.update(zip(own, read_bounds(argument, each, {"": own}, none), strict=True))
    return np.array(list(bounds.values()))


@public
def nls_control(
    maxiter: int = 1000,
    tol: float = 1e-8,
    minFactor: float = 1 / 1024,
    printEval: bool = False,
    warnOnly: bool = False,
    scaleOffset: float = 0,
    nDcentral: bool = False,
) -> dict[str, Any]:
    """Settings of `nls`. With `warnOnly`, a fit that has not converged is returned.

    `minFactor`, `printEval` and `nDcentral` steer R's own iteration, and change nothing.

    >>> nls_control(maxiter=50)["maxiter"]
    50
    """
    return read_control("control", locals())._asdict()

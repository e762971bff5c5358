"""The arguments of a penalized fit, checked and turned into the solver's settings."""

import functools
import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, positions_among, share, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.design.outcome import Outcome
from rstyle.families.family import Family
from rstyle.families.names import as_family
from rstyle.families.standard import GAUSSIAN, Binomial, Poisson
from rstyle.fit.fitter import Fitter, control_of
from rstyle.models.penalized.elastic_net.problem import FAMILIES, Settings
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Numeric, Value

MOST_LAMBDAS = 10_000


PATH_ARGUMENTS = ("nlambda", "lambda_min_ratio", "thresh", "maxit", "dfmax", "control")
FOLD_ARGUMENTS = ("type_measure", "nfolds", "foldid", "grouped")


def _count(name: str, value: Any) -> int:
    return whole_number(name, value, 1, 2**53)


def _size(name: str, value: Any) -> int:
    return whole_number(name, value, 0, 2**53)


_CONTROLS = {
    "thresh": share,
    "maxit": _count,
    "fdev": share,
    "devmax": share,
    "mnlam": _count,
    "dfmax": _size,
}


def _read_control(name: str, given: Any) -> dict[str, float]:
    found = control_of(*_CONTROLS)(name, given)
    return {key: _CONTROLS[key](key, value) for key, value in found.items()}


def _read_family(name: str, given: Any) -> Family:
    if isinstance(given, str):
        given = choice("family", given, FAMILIES)
    family = as_family(given)
    if family.name not in FAMILIES or family.link != as_family(family.name).link:
        raise RStyleError(
            f"A penalized fit takes the family {listing(FAMILIES)}, each with its default link, "
            f"not {family.name} with the link {family.link}."
        )
    return family


class _Proportions(Binomial):
    has_likelihood = False


class _Rates(Poisson):
    has_likelihood = False


# No likelihood is reported, so successes and counts need not be whole, as they must in a glm.
_READ_AS: dict[str, Family] = {"binomial": _Proportions(), "poisson": _Rates()}


class PenaltyArguments(Fitter):
    """The arguments of `glmnet`. Where one is None, the solver's default holds."""

    printed_first = ("formula", "data", "x", "y")

    family: Annotated[Family, _read_family] = GAUSSIAN
    alpha: Annotated[float, share] = 1.0
    lambda_: Any = None
    nlambda: Annotated[int | None, functools.partial(whole_number, low=1, high=MOST_LAMBDAS)] = None
    lambda_min_ratio: Annotated[float | None, share] = None
    standardize: bool | None = None
    intercept: bool | None = None
    thresh: Annotated[float | None, share] = None
    maxit: Annotated[int | None, _count] = None
    control: Annotated[Mapping[str, float] | None, _read_control] = None
    dfmax: Annotated[int | None, _size] = None
    exclude: Any = None
    penalty_factor: Any = None
    lower_limits: Any = None
    upper_limits: Any = None
    _by_name: bool = True  # whether a matrix `x` had column names

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        """As in glmnet, any two numbers may stand for two classes."""
        if self.family.name == "binomial" and isinstance(response, Numeric):
            values = response.values
            if (values.min() < 0 or values.max() > 1) and len(np.unique(values)) == 2:
                response = as_factor(response)
        return _READ_AS.get(self.family.name, self.family).read_outcome(response, label, weights)

    def settings(self, names: pd.Index) -> Settings:
        direct = (
            "alpha",
            "nlambda",
            "lambda_min_ratio",
            "standardize",
            "intercept",
            "thresh",
            "maxit",
            "dfmax",
        )
        values = {name: given for name in direct if (given := getattr(self, name)) is not None}
        if twice := values.keys() & (self.control or {}):
            raise RStyleError(f"{min(twice)} is given twice, as an argument and in control=.")
        values |= self.control or {}
        if values.get("thresh") == 0 or values.get("lambda_min_ratio") == 1:
            raise RStyleError("thresh= must be above 0, and lambda_min_ratio= below 1.")
        if self.lambda_ is not None:
            values["lambdas"] = -np.sort(-read_lambdas("lambda_", self.lambda_))
        lower = _limits("lower_limits", self.lower_limits, names, -math.inf)
        upper = _limits("upper_limits", self.upper_limits, names, math.inf)
        if not (lower.all() and upper.all()):
            values["fdev"] = 0.0  # a path can stand still at a limit of 0, and then go on
        family, factors = FAMILIES.index(self.family.name), self._penalty_factors(names)
        return Settings(family, penalty_factor=factors, lower=lower, upper=upper, **values)

    def _penalty_factors(self, names: pd.Index) -> Floats:
        factors = _by_column("penalty_factor", self.penalty_factor, names, 1.0, 0, math.inf)
        if self.exclude is not None:
            factors[positions_among("exclude", self.exclude, list(names))] = math.inf
        if np.isinf(factors).all():
            raise RStyleError("Every predictor is excluded, so no column is penalized or fitted.")
        if not ((factors > 0) & (factors < math.inf)).any():
            raise RStyleError(
                "penalty_factor= leaves no column penalized. Use lm() or glm() for that."
            )
        return factors


class ValidationArguments(PenaltyArguments):
    """With the arguments of a cross-validation."""

    searches = True

    type_measure: str | None = None
    nfolds: int | None = None
    foldid: Any = None
    grouped: bool | None = None
    keep: bool = False


def read_lambdas(name: str, given: Any) -> Floats:
    """One penalty or several."""
    is_several = isinstance(given, Iterable) and not is_scalar(given)
    items = given if is_several else np.ravel(given).tolist()
    lambdas = np.array([number(name, item, 0) for item in items])
    if not len(lambdas) or np.isinf(lambdas).any():
        raise RStyleError(f"{name}= must hold at least one number, and none that is infinite.")
    return lambdas


def _limits(name: str, given: Any, names: pd.Index, default: float) -> Floats:
    if given is not None and is_scalar(given):
        given = [given] * len(names)
    return _by_column(name, given, names, default, *sorted((0, default)))


def _by_column(
    name: str, given: Any, names: pd.Index, default: float, low: float, high: float
) -> Floats:
    """A number for each column, from all of them in order or from some by name."""
    values, where = np.full(len(names), default), list(range(len(names)))
    if given is None:
        return values
    is_named_vector = isinstance(given, pd.Series) and given.index.dtype.kind == "O"
    if isinstance(given, Mapping) or is_named_vector:
        by_name = dict(given)
        where = positions_among(name, list(by_name), list(names))
        given = list(by_name.values())
    elif np.shape(given) != (len(names),):
        raise RStyleError(
            f"{name}= needs one number for each of the {len(names)} columns "
            f"({listing(names, 4)}), or a dict of some of them."
        )
    values[where] = [number(name, each, low, high) for each in given]
    return values

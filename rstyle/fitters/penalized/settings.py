"""The arguments of a penalized fit, checked and turned into the solver's settings."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, flag, number, positions_among, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import ArgumentError, RStyleError, listing, nearest_or_all
from rstyle.model.call import Call
from rstyle.model.family import Family
from rstyle.model.family_names import as_family
from rstyle.models.penalized.elastic_net.problem import FAMILIES, Settings
from rstyle.verbs.penalized_path import read_lambdas

MOST_LAMBDAS = 10_000


def _share(name: str, value: Any) -> float:
    return number(name, value, 0, 1)


def _count(name: str, value: Any) -> int:
    return whole_number(name, value, 1, 2**53)


_CONTROLS = {"thresh": _share, "maxit": _count, "fdev": _share, "devmax": _share, "mnlam": _count}
_READERS: dict[str, Callable[[str, Any], Any]] = {
    "alpha": _share,
    "nlambda": functools.partial(whole_number, low=1, high=MOST_LAMBDAS),
    "lambda_min_ratio": _share,
    "standardize": flag,
    "intercept": flag,
    **_CONTROLS,
}

# What a call may hold: the arguments that describe the model, its path, and its folds.
_MODEL_ARGUMENTS = (
    *("family", "weights", "offset", "lambda_", "standardize", "intercept", "penalty_factor"),
    *("subset", "na_action", "contrasts"),
)
PATH_ARGUMENTS = ("nlambda", "lambda_min_ratio", "thresh", "maxit", "control")
FOLD_ARGUMENTS = ("type_measure", "nfolds", "foldid", "grouped")


def require_known(call: Call, *others: str) -> None:
    """Refuse a misspelt option. A function that passes on R's `...` has no signature to do so."""
    known = (*_MODEL_ARGUMENTS, *PATH_ARGUMENTS, *FOLD_ARGUMENTS, *others)
    for name in call.arguments:
        if name not in known:
            hint = nearest_or_all(name, known, "It takes", 30)
            raise ArgumentError(f"{call.function.__name__}() has no argument '{name}'.{hint}")


def read_family(given: Any) -> Family:
    if isinstance(given, str):
        given = choice("family", given, FAMILIES)
    family = as_family(given)
    if family.name not in FAMILIES or family.link != as_family(family.name).link:
        raise RStyleError(
            f"A penalized fit takes the family {listing(FAMILIES)}, each with its default link, "
            f"not {family.name} with the link {family.link}."
        )
    return family


def read_settings(given: Mapping[str, Any], family: int, names: pd.Index) -> Settings:
    control = given.get("control", {})
    if not isinstance(control, Mapping):
        raise RStyleError('control= must be a dict, such as {"thresh": 1e-12}.')
    for name in control:
        if name not in _CONTROLS:
            raise RStyleError(f"control= has no '{name}'. It takes {listing(_CONTROLS)}.")
        if name in given:
            raise RStyleError(f"{name} is given twice, as an argument and in control=.")
    given = {"alpha": 1.0, **given, **control}
    values: dict[str, Any] = {
        name: read(name, given[name]) for name, read in _READERS.items() if name in given
    }
    if values.get("thresh") == 0 or values.get("lambda_min_ratio") == 1:
        raise RStyleError("thresh= must be above 0, and lambda_min_ratio= below 1.")
    if "lambda_" in given:
        values["lambdas"] = -np.sort(-read_lambdas("lambda_", given["lambda_"]))
    factors = _read_penalty_factor(given.get("penalty_factor", {}), names)
    return Settings(family, penalty_factor=factors, **values)


def _read_penalty_factor(given: Any, names: pd.Index) -> Floats:
    factors, where = np.ones(len(names)), list(range(len(names)))
    is_named_vector = isinstance(given, pd.Series) and given.index.dtype.kind == "O"
    if isinstance(given, Mapping) or is_named_vector:
        by_name = dict(given)
        where = positions_among("penalty_factor", list(by_name), list(names))
        given = list(by_name.values())
    elif np.shape(given) != (len(names),):
        raise RStyleError(
            f"penalty_factor= needs one number for each of the {len(names)} columns "
            f"({listing(names, 4)}), or a dict of some of them."
        )
    factors[where] = [number("penalty_factor", factor, 0) for factor in given]
    if not ((factors > 0) & (factors < math.inf)).any():
        raise RStyleError("penalty_factor= leaves no column penalized. Use lm() or glm() for that.")
    return factors

"""Zelig's names for the models."""

from typing import Any

from rstyle.core.arguments import choice, public
from rstyle.core.errors import ArgumentError
from rstyle.families.names import Gamma, binomial, gaussian, poisson
from rstyle.fit.base import Fit
from rstyle.models.generalized.glm import glm
from rstyle.models.linear.lm import lm
from rstyle.models.negative_binomial.glm_nb import glm_nb

_MODELS: dict[str, tuple[Any, dict[str, Any]]] = {
    "ls": (lm, {}),
    "normal": (glm, {"family": gaussian}),
    "logit": (glm, {"family": binomial(link="logit")}),
    "probit": (glm, {"family": binomial(link="probit")}),
    "poisson": (glm, {"family": poisson}),
    "negbin": (glm_nb, {}),
    "gamma": (glm, {"family": Gamma}),
}


@public
def zelig(formula: Any, model: str, data: Any = None, **arguments: Any) -> Fit:
    """Fit a model by Zelig's name for it. The result is the fit of `lm`, `glm` or `glm_nb`.

    `model` is "ls", "normal", "logit", "probit", "poisson", "negbin" or "gamma". Other arguments,
    such as `weights=`, go to the fitter.

    >>> coef(zelig("am ~ wt", model="logit", data=data("mtcars")))
    (Intercept)          wt
       12.04037    -4.02397
    """
    fitter, family = _MODELS[choice("model", model, list(_MODELS))]
    if "family" in arguments:
        raise ArgumentError("zelig() has no argument 'family': model= sets it. Or use glm().")
    return fitter(formula, data=data, **family, **arguments)

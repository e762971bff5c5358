"""Zelig's names for the models."""

from typing import Any

from rstyle.core.arguments import choice, public
from rstyle.core.errors import ArgumentError
from rstyle.families.names import Gamma, binomial, gaussian, poisson
from rstyle.fit.base import Fit
from rstyle.models.generalized.glm import glm
from rstyle.models.linear.lm import lm
from rstyle.models.multinomial.multinom import multinom
from rstyle.models.negative_binomial.glm_nb import glm_nb
from rstyle.models.ordinal.polr import polr

_MODELS: dict[str, tuple[Any, dict[str, Any]]] = {
    "ls": (lm, {}),
    "normal": (glm, {"family": gaussian}),
    "logit": (glm, {"family": binomial(link="logit")}),
    "probit": (glm, {"family": binomial(link="probit")}),
    "poisson": (glm, {"family": poisson}),
    "negbin": (glm_nb, {}),
    "gamma": (glm, {"family": Gamma}),
    "ologit": (polr, {"method": "logistic"}),
    "oprobit": (polr, {"method": "probit"}),
    "mlogit": (multinom, {}),
}


@public
def zelig(
    formula: Any, model: str, data: Any = None, *, cite: bool = False, **arguments: Any
) -> Fit:
    """Fit a model by Zelig's name for it. The result is the fit of `lm`, `glm` or the like.

    `model` is "ls", "normal", "logit", "probit", "poisson", "negbin", "gamma", "ologit", "oprobit"
    or "mlogit". Other arguments, such as `weights=`, go to the fitter. `cite` prints nothing.

    >>> coef(zelig("am ~ wt", model="logit", data=data("mtcars")))
    (Intercept)          wt
       12.04037    -4.02397
    """
    fitter, fixed = _MODELS[choice("model", model, list(_MODELS))]
    for name in {"family", *fixed} & arguments.keys():
        instead = "glm" if name == "family" else fitter.__name__
        raise ArgumentError(
            f"zelig() has no argument '{name}': model= sets it. Or use {instead}()."
        )
    return fitter(formula, data=data, **fixed, **arguments)

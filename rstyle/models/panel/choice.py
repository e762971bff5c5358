"""Tests that choose between panel models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.classical.htest import HTest, htest
from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError, warn
from rstyle.fit.base import Fit
from rstyle.formulas.formula import Formula
from rstyle.inference.comparison.comparable import require_same_response, require_same_rows
from rstyle.inference.covariance.choice import covariance_for
from rstyle.models.linear.fit import LinearFit
from rstyle.models.panel.fit import PanelFit
from rstyle.models.panel.plm import plm
from rstyle.models.panel.regression import Regression, within
from rstyle.numerics.significance import chisq_p, f_p

_INCONSISTENT = "one model is inconsistent"


def _two_fits(
    verb: str, x: Any, second: Any, data: Any, models: Sequence[str], arguments: dict[str, Any]
) -> list[Any]:
    """Those given, or those of a formula and its data."""
    fits = [x, second]
    if isinstance(x, str | Formula):
        fits = [plm(x, second if data is None else data, model=m, **arguments) for m in models]
    elif arguments or data is not None:
        raise RStyleError(f"{verb}() takes two fits alone. Other arguments go with a formula.")
    kinds = (PanelFit, LinearFit) if verb == "pFtest" else PanelFit
    if not (isinstance(fits[0], PanelFit) and isinstance(fits[1], kinds)):
        raise RStyleError(f"{verb}() needs two fits from plm(), or a formula and its data.")
    require_same_rows(verb, fits, Fit)
    require_same_response(verb, fits)
    return fits


@public
def pFtest(x: Any, z: Any = None, *, data: Any = None, **arguments: Any) -> HTest:
    """The F test of the fixed effects: a within model `x` against a pooling model or `lm`, `z`.

    `x` may be a formula, followed by its data and by `plm`'s arguments.

    >>> pFtest("inv ~ value + capital", data("Grunfeld")).statistic
          F
    49.17663
    """
    fixed, pooled = _two_fits("pFtest", x, z, data, ("within", "pooling"), arguments)
    df = pooled.df_residual - fixed.df_residual
    model = pooled.settings.model if isinstance(pooled, PanelFit) else "pooling"
    has_fewer_ways = model == "within" and len(pooled.ways) < len(fixed.ways)
    if fixed.settings.model != "within" or not (model == "pooling" or has_fewer_ways) or df < 1:
        raise RStyleError(
            "pFtest() needs a within model, and then a pooling model or one with fewer effects."
        )
    if not set(pooled.parameter_names) <= {"(Intercept)", *fixed.parameter_names}:
        raise RStyleError("pFtest() needs the second model's regressors to be in the first.")
    f = (pooled.deviance() - fixed.deviance()) / df / (fixed.dispersion or np.nan)
    return htest(
        f"F test for {fixed.settings.effect} effects",
        *(fixed.layout.terms.formula.text, f_p(f, df, fixed.df_residual), {"F": f}),
        {"df1": df, "df2": fixed.df_residual},
        alternative="significant effects",
    )


@public
def phtest(
    x: Any,
    x2: Any = None,
    model: Sequence[str] = ("within", "random"),
    *,
    data: Any = None,
    method: str = "chisq",
    vcov: Any = None,
    **arguments: Any,
) -> HTest:
    """Hausman's test that two models, usually within and random, estimate the same slopes.

    `x` may be a formula, followed by its data and by `plm`'s arguments. `method="aux"` tests the
    within regressors in the random model, and can be made robust by `vcov=vcovHC`.

    >>> round(phtest("inv ~ value + capital", data("Grunfeld")).p_value, 4)
    0.3119
    """
    if isinstance(model, str) or len(model) != 2:
        raise RStyleError('model= names two models, such as ["within", "random"].')
    first, second = _two_fits("phtest", x, x2, data, model, arguments)
    title = "Hausman Test"
    if choice("method", method, ("chisq", "aux")) == "aux":
        chisq, df = _by_regression(first, second, vcov)
        title = "Regression-based Hausman test"
        if vcov is not None:
            title += f", vcov: {getattr(vcov, '__name__', vcov)}"
    elif vcov is None:
        chisq, df = _by_contrast(first, second)
    else:
        raise RStyleError("vcov= goes with method='aux'.")
    formula, p = first.layout.terms.formula.text, chisq_p(chisq, df)
    return htest(title, formula, p, {"chisq": chisq}, {"df": df}, alternative=_INCONSISTENT)


def _by_contrast(first: PanelFit, second: PanelFit) -> tuple[float, int]:
    names = [n for n in first.kept_names if n in second.kept_names and n != "(Intercept)"]
    if not names:
        raise RStyleError("phtest() needs models that have a slope in common.")
    gap = (first.coef()[names] - second.coef()[names]).to_numpy()
    one, other = (fit.vcov().loc[names, names].to_numpy() for fit in (first, second))  # type: ignore[attr-defined]
    scale = np.sqrt(one.diagonal())
    difference = (one - other) / np.outer(scale, scale)
    if not np.isfinite(difference).all() or abs(np.linalg.eigvalsh(difference)).min() < 1e-12:
        raise RStyleError("phtest() can't compare these: their covariances do not differ.")
    if np.trace(difference) < 0:  # the efficient one came first
        difference = -difference
    chisq = float(gap / scale @ np.linalg.solve(difference, gap / scale))
    if chisq < 0:
        warn(
            "Hausman's statistic is negative, so it has no chi-squared distribution. As in R, its "
            "size is shown. method='aux' has no such fault."
        )
    return abs(chisq), len(names)


def _by_regression(first: PanelFit, second: PanelFit, vcov: Any) -> tuple[float, int]:
    """Wooldridge (2010), section 10.7.3."""
    fits = {fit.settings.model: fit for fit in (first, second)}
    if fits.keys() != {"within", "random"}:
        raise RStyleError("method='aux' compares a within model with a random one.")
    random, inner = fits["random"], fits["within"]
    added = within(random.untransformed(), inner.ways).x
    *x, y = random.regression.columns
    regression = Regression(np.vstack([*x, added, y]))
    names = (*random.names, *(f"within {j}" for j in range(len(added))))
    fit = PanelFit.of(random.call, random.frame, random.shape, regression, names=names)
    covariance = covariance_for(fit, vcov)
    tested = covariance.kept >= len(x)
    if np.isnan(chisq := covariance.wald(fit.estimates, tested)):
        raise RStyleError("phtest() can't make this test: the two models can't be told apart.")
    return chisq, int(tested.sum())

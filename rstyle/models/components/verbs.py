"""R's functions of the results of `prcomp`, `pcr` and `plsr`."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, public, whole_number
from rstyle.core.errors import RStyleError, type_name
from rstyle.graphics.canvas import Axes
from rstyle.labelled import vector
from rstyle.models.components.curves import ErrorCurves
from rstyle.models.components.plots import rows_and_arrows
from rstyle.models.components.prcomp import PrincipalComponents
from rstyle.models.components.result import ComponentRegressions


def _regressions(function: str, given: Any) -> ComponentRegressions:
    if not isinstance(given, ComponentRegressions):
        raise RStyleError(
            f"{function}() needs the result of pcr() or plsr(), not a {type_name(given)}."
        )
    return given


@public
def MSEP(
    object: Any,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> ErrorCurves:
    """The mean squared error of prediction of `pcr` or `plsr`, by number of components.

    estimate: any of "train", "CV", "adjCV" and "test", or "all". By default it is "test" if there
        is `newdata`, or else the cross-validated ones if there are any.

    The result's `val` has the table.

    >>> MSEP(pcr("mpg ~ wt + hp", data=data("mtcars")))
    (Intercept)      1 comps      2 comps
         35.189       13.987        6.095
    """
    return _regressions("MSEP", object)._errors("MSEP", estimate, newdata, ncomp, intercept)


@public
def RMSEP(
    object: Any,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> ErrorCurves:
    """The root mean squared error of prediction of `pcr` or `plsr`, by number of components.

    The arguments are those of `MSEP`.

    >>> RMSEP(pcr("mpg ~ wt + hp", data=data("mtcars")))
    (Intercept)      1 comps      2 comps
          5.932        3.740        2.469
    """
    return _regressions("RMSEP", object)._errors("RMSEP", estimate, newdata, ncomp, intercept)


@public
def R2(
    object: Any,
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
) -> ErrorCurves:
    """R² of `pcr` or `plsr`, by number of components: one less `MSEP` over the variance of y.

    The arguments are those of `MSEP`, except that there is no "adjCV".

    >>> R2(pcr("mpg ~ wt + hp", data=data("mtcars")))
    (Intercept)      1 comps      2 comps
         0.0000       0.6025       0.8268
    """
    return _regressions("R2", object)._errors("R2", estimate, newdata, ncomp, intercept)


@public
def validationplot(
    object: Any,
    val_type: str = "RMSEP",
    estimate: Any = None,
    newdata: Any = None,
    ncomp: Any = None,
    *,
    intercept: bool = True,
    **graphics: Any,
) -> Axes:
    """Plot "RMSEP", "MSEP" or "R2" against the number of components.

    >>> fit = plsr("mpg ~ .", data=data("mtcars"), scale=True, validation="LOO")
    >>> validationplot(fit, val_type="MSEP").get_ylabel()
    'MSEP'
    """
    measure = choice("val_type", val_type, ("RMSEP", "MSEP", "R2"))
    found = _regressions("validationplot", object)
    return found._errors(measure, estimate, newdata, ncomp, intercept).plot(**graphics)


@public
def scores(object: Any) -> pd.DataFrame:
    """Each row's value on each component of `pcr`, `plsr` or `prcomp`.

    >>> scores(plsr("mpg ~ wt + hp", data=data("mtcars"))).shape
    (32, 2)
    """
    if isinstance(object, PrincipalComponents):
        return object.predict()
    return _regressions("scores", object).scores


@public
def loadings(object: Any) -> pd.DataFrame:
    """Each column's slope on each component of `pcr`, `plsr` or `prcomp`.

    >>> loadings(pcr("mpg ~ wt + hp", data=data("mtcars"))).shape
    (2, 2)
    """
    if isinstance(object, PrincipalComponents):
        return object.rotation
    return _regressions("loadings", object).loadings


@public
def explvar(object: Any) -> pd.Series:
    """The percentage of the predictors' variance in each component of `pcr`, `plsr` or `prcomp`.

    >>> explvar(pcr("mpg ~ wt + hp", data=data("mtcars"), scale=True))
      Comp 1   Comp 2
    82.93739 17.06261
    """
    if isinstance(object, PrincipalComponents):
        names = object.rotation.columns
        return vector(100 * object._shares[: len(names)], names)
    found = _regressions("explvar", object)
    return 100 * found.Xvar / found.Xtotvar


def _components(function: str, given: Any) -> PrincipalComponents:
    if not isinstance(given, PrincipalComponents):
        raise RStyleError(f"{function}() needs the result of prcomp(), not a {type_name(given)}.")
    return given


@public
def screeplot(
    x: Any, npcs: int | None = None, type: str = "barplot", *, ax: Any = None, **graphics: Any
) -> Axes:
    """The variances of the first `npcs` components (10), as a "barplot" or as "lines".

    >>> len(screeplot(prcomp(data("USArrests"), scale=True)).patches)
    4
    """
    return _components("screeplot", x).plot(npcs, type, ax=ax, **graphics)


@public
def biplot(
    x: Any, choices: Any = (1, 2), scale: float = 1, pc_biplot: bool = False, **more: Any
) -> Axes:
    """The rows' scores on two components, with an arrow for each column's loadings.

    scale: from 0, for the scores and the loadings as they are, to 1, where the arrows' inner
        products approximate the covariances.
    It also takes `xlabs` and `ylabs` (the rows' and the columns' labels), `var_axes`, `expand`,
    and two values each of `col` and `cex`.

    >>> biplot(prcomp(data("USArrests"), scale=True), scale=0).get_xlabel()
    'PC1'
    """
    rotation = _components("biplot", x).rotation
    if np.size(choices) != 2 or rotation.shape[1] < 2:
        raise RStyleError("biplot() needs two components, such as choices=[1, 2].")
    pair = [whole_number("choices", k, 1, rotation.shape[1]) - 1 for k in choices]
    scores = pd.DataFrame(x.predict()).iloc[:, pair]
    root_n = np.sqrt(scores.iloc[:, 0].count())
    stretch = (x.sdev.to_numpy()[pair] * root_n) ** number("scale", scale, 0, 1)
    if not stretch.all():
        raise RStyleError("biplot() can't scale a component that has no variance. Use scale=0.")
    stretch /= root_n if pc_biplot else 1
    return rows_and_arrows(scores / stretch, rotation.iloc[:, pair] * stretch, **more)

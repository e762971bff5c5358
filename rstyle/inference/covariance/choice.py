"""The covariance that a verb works with: the model's own, or the one that `vcov=` asks for."""

import functools
import math
import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import ArgumentError, RStyleError, listing
from rstyle.core.verbs import require
from rstyle.fit.capabilities import HasCovariance, Scores
from rstyle.formulas.formula import Formula
from rstyle.inference.covariance.clustered import cluster_meat
from rstyle.inference.covariance.sandwich import HC_TYPES, SandwichMatrix, row_meat
from rstyle.inference.extract import vcov as own_vcov
from rstyle.numerics.covariance import MOST_ROUNDING, Covariance, signed_roots


def covariance_for(fit: HasCovariance, vcov: Any = None) -> Covariance:
    """`vcov` is a matrix, a name such as "HC3", "~ cluster", or a function of the fit."""
    if vcov is None:
        return fit.covariance
    if isinstance(vcov, str | Formula):
        verb = "vcovCL" if "~" in str(vcov) else "vcovHC"
        return fit.named_covariance(vcov) or _named(require(verb, fit, Scores), vcov)
    own, note = fit.covariance, "from the covariance matrix supplied"
    if callable(vcov):
        name = getattr(vcov, "__name__", "")
        note = f"from {name}()" if name.isidentifier() else "from the function supplied"
        vcov = vcov(fit)
    given = _over_all_parameters(fit, vcov)
    if np.array_equal(given, own.matrix):
        return replace(own, note=note)
    if isinstance(vcov, SandwichMatrix) and (parts := vcov.parts_of(given)):
        factor, negative = signed_roots(*parts)
    else:
        scale, correlation = _as_correlation(given)
        factor, negative = signed_roots(np.diag(scale), correlation, own.factor / scale[:, None])
        if sys.float_info.epsilon * own.inflation > MOST_ROUNDING:
            own = replace(own, rounding=math.sqrt(sys.float_info.epsilon) * scale)
    return replace(own, factor=factor, negative=negative, note=note)


def white_adjusted(vcov: Any, white_adjust: bool | str) -> Any:
    """car's `white.adjust` is another way to name a covariance."""
    if not white_adjust:
        return vcov
    if vcov is not None:
        raise RStyleError("Give vcov= or white_adjust=, but not both.")
    if white_adjust is True:
        return "HC3"
    return choice("white_adjust", white_adjust, ("hc0", "hc1", "hc2", "hc3", "hc4"))


def with_options(verb: str, vcov: Any, options: dict[str, Any]) -> Any:
    """R's `...` goes to the function that gives the covariance."""
    if not options:
        return vcov
    if not callable(vcov):
        raise ArgumentError(
            f"{verb}() has no argument {listing(options)}. Further arguments go to a function, "
            'as in vcov=vcovHC, type="HC1".'
        )
    return functools.partial(vcov, **options)


def _named(fit: Scores, vcov: str | Formula) -> Covariance:
    own, types = fit.covariance, {type.casefold(): type for type in HC_TYPES}
    if isinstance(vcov, Formula) or "~" in vcov:
        ways = fit.frame.clusters(vcov, fit.call.data)
        counts = " and ".join(f"{way.name} ({way.size} clusters)" for way in ways)
        meat, note = cluster_meat(fit, ways), f"clustered by {counts}"
        fewest = min(way.size for way in ways)
        own = replace(own, clusters=fewest, df=fewest - 1 if own.df < math.inf else own.df)
    elif type := types.get(vcov.strip().casefold()):
        meat, note = row_meat(fit, type), f"heteroskedasticity-consistent ({type})"
    else:
        raise RStyleError(
            f"vcov= must be one of {listing(HC_TYPES)} or a formula of clusters, not {vcov!r}. "
            'To cluster by a column, write vcov="~ column".'
        )
    factor, negative = signed_roots(fit.bread_root, meat)
    return replace(own, factor=factor, negative=negative, note=note)


def _over_all_parameters(fit: HasCovariance, vcov: Any) -> Floats:
    """A matrix may lack what `vcov(fit)` lacks, such as a log theta. Such a parameter keeps the
    regression on the others that it has in the fit's own covariance."""
    own, names = fit.covariance, fit.parameter_names
    if not _is_labelled(vcov) or set(fit.kept_names) <= set(vcov):
        return over_kept(vcov, names, own.kept)
    has = np.isin(fit.kept_names, [*vcov, *own_vcov(fit)])
    given, full = over_kept(vcov, names, own.kept[has]), own.matrix
    part, slopes = full[np.ix_(has, has)], np.eye(len(has))[:, has]
    scale, correlation = _as_correlation(np.nan_to_num(part))
    slopes[~has] = full[np.ix_(~has, has)] / scale @ np.linalg.pinv(correlation) / scale
    return full + slopes @ (given - part) @ slopes.T


def _is_labelled(vcov: Any) -> bool:
    return isinstance(vcov, pd.DataFrame) and all(isinstance(label, str) for label in vcov.columns)


def over_kept(vcov: Any, names: tuple[str, ...], kept: Ints, argument: str = "vcov") -> Floats:
    """A matrix that the user gave, in the order of the parameters that are not aliased."""
    wanted = [names[j] for j in kept]
    if _is_labelled(vcov):
        rows, columns = list(vcov.index), list(vcov.columns)
        if lacking := [name for name in wanted if name not in vcov or name not in vcov.index]:
            raise RStyleError(f"{argument}= has no row and column for {listing(lacking)}.")
        if rows != columns or columns not in (wanted, list(names)):
            vcov = vcov.loc[wanted, wanted]
    try:
        given = np.asarray(vcov, dtype=float)
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.shape == (len(names),) * 2:
        given = given[np.ix_(kept, kept)]
    is_undefined = np.isnan(given).all()  # as HC3 is at leverage 1
    if given.shape != (len(kept),) * 2 or not (np.isfinite(given).all() or is_undefined):
        raise RStyleError(
            f"{argument}= must be a finite {len(kept)} x {len(kept)} covariance matrix, "
            + 'a name such as "HC3", a formula such as "~ cluster", ' * (argument == "vcov")
            + "or a function of the fit."
        )
    return given


def _as_correlation(covariance: Floats) -> tuple[Floats, Floats]:
    """The standard errors, and the matrix free of the coefficients' units."""
    scale = np.sqrt(np.abs(covariance.diagonal()))
    scale[scale == 0] = 1
    correlation = covariance / np.outer(scale, scale)
    if not np.allclose(correlation, correlation.T, atol=1e-6, equal_nan=True):
        raise RStyleError("vcov= is not a covariance matrix: it is not symmetric.")
    return scale, correlation

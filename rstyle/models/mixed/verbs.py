"""The verbs that only mixed models answer."""

import functools
from collections.abc import Sequence
from typing import Any

import pandas as pd

from rstyle.core.arguments import choice, number, positions_among, significant_digits
from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb
from rstyle.labelled import vector
from rstyle.models.mixed.effects import RandomEffects
from rstyle.models.mixed.fit import SINGULAR, MixedFit
from rstyle.models.mixed.responses import with_response
from rstyle.models.mixed.variances import COLUMNS, VarianceComponents


@verb
def ranef(
    fit: MixedFit,
    condVar: bool = True,
    drop: bool = False,
    whichel: str | Sequence[str] | None = None,
) -> RandomEffects:
    """The conditional modes of the random effects: a table for each way of grouping.

    condVar: whether the result's `postVar` and `to_frame()` have the conditional variances.
    drop: give a table of one column as a vector.
    whichel: the groupings that are wanted.

    >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
    >>> ranef(fit).Subject.head(2).round(2)
        (Intercept)  Days
    308        2.26  9.20
    309      -40.40 -8.62
    """
    labels = list(fit.group_counts)
    wanted = {labels[i] for i in positions_among("whichel", whichel, labels)}
    terms = [t for t, term in enumerate(fit.z.terms) if term.groups.label in wanted]
    covariances = functools.partial(_covariances, fit, terms) if condVar else None
    return RandomEffects([fit.modes[t] for t in terms], covariances, drop)


def _covariances(fit: MixedFit, terms: list[int]) -> list[Floats]:
    found = fit.conditional_covariances()
    return [found[t] for t in terms]


@verb
def VarCorr(
    fit: MixedFit, *, comp: str | Sequence[str] = "Std.Dev.", digits: int | None = None
) -> VarianceComponents:
    """A mixed model's variance components: the covariance matrix of each random term.

    comp, digits: the columns to print, of "Variance" and "Std.Dev.", and their digits.

    The result's `to_frame()` has a row for each parameter.

    >>> VarCorr(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")))
     Groups   Name        Std.Dev. Corr
     Subject  (Intercept) 24.7405
              Days         5.9221  0.066
     Residual             25.5918
    """
    given = comp if isinstance(comp, list | tuple) and comp else [comp]
    chosen = {choice("comp", each, COLUMNS) for each in given}
    columns = [name for name in COLUMNS if name in chosen]
    sigma = fit.residual_deviation
    return VarianceComponents(fit.components, sigma, columns, significant_digits(digits))


@verb
def isSingular(fit: MixedFit, tol: float = SINGULAR) -> bool:
    """Whether a mixed model is singular: some combination of a term's effects does not vary.

    tol: the least standard deviation that counts, over the error of a typical group's own estimate.

    >>> isSingular(lmer("Yield ~ 1 + (1 | Batch)", data("Dyestuff2")))
    True
    """
    return bool(fit.is_singular(number("tol", tol, 0)))


@verb
def ngrps(fit: MixedFit) -> pd.Series:
    """The number of groups in each of a mixed model's ways of grouping.

    >>> ngrps(lmer("diameter ~ (1 | plate) + (1 | sample)", data("Penicillin")))
     plate sample
        24      6
    """
    return vector(list(fit.group_counts.values()), list(fit.group_counts))


@verb
def refit(object: MixedFit, newresp: Any = None) -> MixedFit:
    """A mixed model, fitted again to another response such as `simulate` gives.

    newresp: a value for each row, on the scale of the formula's left side; or two columns, of
        successes and failures. A Series or a frame is matched to the rows by label.

    >>> fit = lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy"))
    >>> fixef(refit(fit, fitted(fit) + 2 * resid(fit) + 100)).round(2)
    (Intercept)        Days
         351.41       10.47
    """
    return object.call.run() if newresp is None else with_response(object, newresp)

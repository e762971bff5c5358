"""Estimated marginal means (Searle, Speed and Milliken 1980), as in R's emmeans."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from rstyle.core.arguments import number, public
from rstyle.core.errors import RStyleError, type_name
from rstyle.core.verbs import generic, verb, verb_or_other
from rstyle.fit.capabilities import HasCovariance, absorbed_by, mean_notes
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.means.averages import averaged
from rstyle.inference.means.combinations import Combinations
from rstyle.inference.means.families import ARGUMENTS, METHODS
from rstyle.inference.means.grid import EmmGrid, EmmList
from rstyle.inference.means.options import Options, taken
from rstyle.inference.means.reference import Reference
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Chain, Unary, names_in
from rstyle.rlang.values import Value

OF_REFERENCE = ("at", "cov_reduce", "cov_keep", "mode", "lin_pred", "lmer_df")
OF_GRID = ("offset", "regrid", "vcov", "vcov_")


class Specs(NamedTuple):
    """`left ~ names | by`."""

    left: list[str]
    names: Any
    by: list[str]

    @classmethod
    def read(cls, given: Any) -> "Specs":
        if not isinstance(given, str) or "~" not in given:
            return cls([], None if isinstance(given, str) and given == "1" else given, [])
        match parse(given):
            case Chain([response, right], ["~"]):
                left = names_in(response)
            case Unary("~", right):
                left = []
            case _:
                raise RStyleError(f'Can\'t read "{given[:200]}". Write it as "~ a" or "~ a | b".')
        if isinstance(right, Chain) and right.operators[0] == "|":
            first, *later = map(names_in, right.operands)
            return cls(left, first, [name for names in later for name in names])
        return cls(left, names_in(right), [])


@public
def grid_on(
    reference: Reference,
    changed: Mapping[str, Value],
    /,
    offset: Any = None,
    regrid: str | None = None,
    vcov: Any = None,
) -> EmmGrid:
    fit, cells, predicted = reference.fit, reference.cells, reference.mode
    covariance, df_method = covariance_for(fit, vcov), None
    if covariance.clusters is None and (predicted.df or covariance.df_by_combination):
        covariance, df_method = predicted.with_df(covariance), predicted.df_method
    x, own = reference.regressors(changed)
    linear = predicted.on(
        fit, x, own if offset is None else np.full(len(x), number("offset", offset))
    )
    if predicted.outcomes is not None:
        cells = cells.for_each(*predicted.outcomes)
    absorbed = np.ones(len(cells)) if absorbed_by(fit) else None
    grid = EmmGrid(
        values=Combinations(fit, covariance, linear, predicted.quantity is None, absorbed),
        cells=cells,
        options=Options(),
        df_method=df_method,
        heading="prediction" if predicted.heading == "emmean" else predicted.heading,
        scale=predicted.scale,
        terms=tuple(reference.terms),
        nests=reference.nests,
        notes=mean_notes(fit),
    )
    return grid if regrid is None else grid.regrid(regrid)


@verb
def ref_grid(
    object: HasCovariance,
    at: Mapping[str, Any] | None = None,
    cov_reduce: Any = None,
    cov_keep: Any = 2,
    **options: Any,
) -> EmmGrid:
    """The reference grid that `emmeans` averages: each factor's levels, at each covariate's mean.

    at: values for some variables, such as {"x": [10, 20]}.
    cov_reduce: a function that gives a covariate's values, a dict of such, or False for all.
    cov_keep: covariates that keep all their values, by name or by how few they have.
    offset: a number in place of the model's offset. 0 gives rates.
    regrid: "response" takes the predictions back before they are averaged.
    vcov: another covariance: a matrix, a name such as "HC3", or "~ cluster".
    mode: the scale, for a model with several, such as "prob" or "latent" for `polr`, and
        "count", "zero" or "prob0" for `zeroinfl`. For `gls`, the degrees of freedom.
    lin_pred: whether a two-part model's "count" or "zero" is on the scale of its link.
    lmer_df: "satterthwaite" or "asymptotic", for a mixed model.

    >>> ref_grid(lm("len ~ supp + dose", data("ToothGrowth")))
     supp dose prediction    SE df
     OJ   1.17       20.7 0.773 57
     VC   1.17       17.0 0.773 57
    <BLANKLINE>
    """
    reference = Reference(object, at, cov_reduce, cov_keep, **taken(options, OF_REFERENCE))
    grid = grid_on(reference, {}, **taken(options, OF_GRID))
    return grid.changed("ref_grid", **options)


def grid_of(given: Any, options: dict[str, Any]) -> EmmGrid:
    """A grid as it is, or a fit's reference grid, whose arguments are taken from `options`."""
    if isinstance(given, HasCovariance):
        return ref_grid(given, **taken(options, OF_REFERENCE + OF_GRID))
    grid = next(iter(given.values())) if isinstance(given, EmmList) else given
    if not isinstance(grid, EmmGrid):
        raise RStyleError(f"emmeans() needs a fit or a grid, not a {type_name(given)}.")
    return grid


def _needs_grid(name: str, given: Any) -> NoReturn:
    raise RStyleError(f"{name}() needs the result of emmeans(), not a {type_name(given)}.")


@verb_or_other
def emmeans(
    object: HasCovariance,
    specs: Any,
    by: Any = ...,
    *,
    contr: Any = None,
    weights: Any = None,
    **options: Any,
) -> Any:
    """Estimated marginal means: the mean at each level of some variables, averaged over the others.

    specs: a name, a list of names, or "~ a | b" for the means of a within each b.
        "pairwise ~ a" gives both `.emmeans` and `.contrasts`.
    weights: "equal", "proportional", "outer", "cells", "flat", or numbers.
    It takes the arguments of `ref_grid`, such as `at`, and the settings of the summary: `type`
    ("response" undoes the link and a transformation), `level`, `adjust`, `infer`, `null`, `side`,
    `delta`, `df` and `cross_adjust`. `summary`, `confint` and `test` take those settings too.

    >>> fit = lm("log(breaks) ~ wool + tension", data("warpbreaks"))
    >>> emmeans(fit, "tension", type="response")
     tension response   SE df lower.CL upper.CL
     L           33.1 3.05 50     27.5     39.8
     M           24.9 2.29 50     20.7     29.9
     H           20.3 1.87 50     16.9     24.4
    <BLANKLINE>
    Results are averaged over the levels of: wool
    Confidence level used: 0.95
    Intervals are back-transformed from the log scale
    """
    if "data" in options:
        raise RStyleError("Leave out data=: the grid is made from the fitted rows, and from at=.")
    grid = grid_of(object, options)
    if isinstance(specs, list | tuple) and any("~" in str(each) for each in specs):
        raise RStyleError("specs= takes one formula, or a list of names. Call once for each.")
    left, names, after_bar = Specs.read(specs)
    if len(left) > 1 or (left and not any(name.startswith(left[0][:3]) for name in METHODS)):
        raise RStyleError('Left of the ~ goes nothing, or a family of contrasts: "pairwise ~ a".')
    groups = grid.cells.named(after_bar if by is ... else by)
    names = grid.cells.named([*grid.cells.named(names), *after_bar])
    means = averaged(grid, [name for name in names if name not in groups], groups, weights)
    if (method := left[0] if left else contr) is None:
        return means.changed("emmeans", **options)
    own = taken(options, ("adjust", "null", "side", "delta", *ARGUMENTS))
    means = means.changed("emmeans", **options)
    own |= {"infer": options.get("infer")}
    return EmmList({"emmeans": means, "contrasts": means.contrast(method, **own)})


@generic
def contrast(
    object: Any, method: Any = "eff", interaction: Any = False, by: Any = ..., **options: Any
) -> Any:
    """Contrasts of marginal means, within each `by` group. `pairs(means)` is the pairwise family.

    method: "pairwise", "revpairwise", "trt.vs.ctrl", "consec", "poly", "eff" and so on, with
        `ref`, `reverse`, `exclude` or `include`; or a dict of coefficients by name.
    interaction: a family for each variable, for contrasts of contrasts.
    simple: the variables to compare, with all the others in `by`; or "each".
    ratios: whether differences of logs are shown as ratios, under type="response".
    adjust: "tukey", "dunnettx", "mvt", "scheffe", "sidak", or a method of `p_adjust`.

    >>> means = emmeans(lm("breaks ~ tension", data("warpbreaks")), "tension")
    >>> contrast(means, {"L - rest": [1, -0.5, -0.5]})
     contrast estimate   SE df t.ratio p.value
     L - rest     12.4 3.43 51   3.604  0.0007
    <BLANKLINE>
    """
    _needs_grid("contrast", object)


@generic
def test(object: Any, null: Any = None, joint: bool = False, **options: Any) -> Any:
    """Tests of marginal means or contrasts against `null`: each by itself, or `joint`.

    `side` makes them one-sided, and `delta` tests of equivalence. `from rstyle import *` leaves
    this name free for test data, so write `rstyle.test(means)` or `means.test()`.

    >>> means = emmeans(lm("breaks ~ wool", data("warpbreaks")), "wool")
    >>> means.test(null=25)
     wool emmean  SE df null t.ratio p.value
     A      31.0 2.5 52   25   2.414  0.0193
     B      25.3 2.5 52   25   0.104  0.9178
    <BLANKLINE>
    """
    _needs_grid("test", object)


@generic
def regrid(object: Any, transform: str = "response") -> Any:
    """Move marginal means to the response's scale, so that their contrasts are differences there.

    >>> means = emmeans(glm("breaks ~ wool", poisson, data("warpbreaks")), "wool")
    >>> pairs(regrid(means))
     contrast estimate   SE  df z.ratio p.value
     A - B        5.78 1.44 Inf   4.001 <0.0001
    <BLANKLINE>
    """
    _needs_grid("regrid", object)

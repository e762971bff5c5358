"""The means and effects of a term, in each cell of its factors."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.multivariate import MultivariateFit
from rstyle.models.variance.strata import StrataFit


@dataclass(frozen=True, eq=False)
class Cells:
    """The arrays run through the cells with the first factor varying fastest."""

    factors: dict[str, tuple[str, ...]]  # the levels of each
    values: Floats  # NaN in an empty cell
    sizes: Floats  # the number of rows, or their total weight
    observed: Floats  # the plain means of the response, less any offset

    @property
    def names(self) -> list[str]:
        return [
            ":".join(cell[::-1]) for cell in itertools.product(*reversed(self.factors.values()))
        ]


def not_linear(verb: str, fit: Any) -> RStyleError:
    if isinstance(fit, StrataFit | MultivariateFit):
        return RStyleError(f"{verb}() needs one response in one stratum. {fit.why_not()}")
    return RStyleError(f"{verb}() needs a fit from aov() or lm().")


def experiment(verb: str, fit: Any) -> LinearFit:
    """The fit, if it has one response and one stratum, and all its predictors are factors."""
    if not isinstance(fit, LinearFit):
        raise not_linear(verb, fit)
    terms = fit.layout.terms
    for variable in terms.predictors:
        if fit.frame.design.shapes[variable].contrasts is None:
            name = terms.variable_labels[variable]
            raise RStyleError(
                f"{verb}() compares the means of groups, and {name} is numeric. If its values "
                f"stand for groups, write factor({name}). If it is a covariate, these means would "
                "not be adjusted for it: compare adjusted means, with pairs(emmeans(...))."
            )
    if not fit.layout.assign[fit.solution.kept].any():
        raise RStyleError(f"{verb}() needs a model with a factor.")
    return fit


def estimated_terms(fit: LinearFit) -> dict[str, int]:
    """The terms that are not wholly aliased, with their positions from 1."""
    owners = np.unique(fit.layout.assign[fit.solution.kept]).tolist()
    return {fit.layout.terms.term_labels[t - 1]: t for t in owners if t}


def cells_of(fit: LinearFit, term: int, with_margins: bool) -> Cells:
    """The cell means of what a term adds to the fit of those before it. `with_margins` adds what
    the intercept and the terms within it do, and so turns effects into means."""
    terms, solution = fit.layout.terms, fit.solution
    members = [(), *terms.members]
    variables = members[term]
    added = [t for t, each in enumerate(members) if set(each) <= set(variables)]
    used = np.isin(fit.layout.assign[solution.kept], added if with_margins else [term])
    beta = np.zeros(len(fit.estimates))
    beta[solution.kept] = solution.r_inverse @ (solution.effects * used)
    factors = {terms.column_name(v): fit.frame.design.shapes[v].names for v in variables}
    shape = [len(levels) for levels in factors.values()]

    def totals(block: Block) -> Floats:
        codes = [block.arrays[v][block.rows] for v in variables]
        cells, weights = np.ravel_multi_index(codes, shape, order="F"), block.weights
        y = block.y_less_offset()
        sums = [weights, *(x if weights is None else weights * x for x in (block.times(beta), y))]
        return np.array([np.bincount(cells, each, math.prod(shape)) for each in sums])

    sizes, *sums = fit.frame.total(totals)
    values, observed = sums / np.where(sizes > 0, sizes, np.nan)
    return Cells(factors, values, sizes, observed)

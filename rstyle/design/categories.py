"""A response of categories: a factor, or a matrix with a column of counts for each."""

import functools

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import Outcome
from rstyle.rlang.values import Columns, Factor

MOST_MODELLED = 100


def factor_outcome(factor: Factor, label: str, weights: Floats | None) -> Outcome:
    """Each row's position among the levels that occur. A row of weight 0 may have none: -1."""
    occurs = (factor if weights is None else factor.take(weights > 0)).counts() > 0
    categories = _occurring(factor.levels, occurs, label)
    positions = np.where(occurs, occurs.cumsum() - 1.0, -1.0)
    return Outcome(positions[factor.values], weights, categories=categories)


def counts_outcome(counts: Columns, label: str, weights: Floats | None) -> Outcome:
    """Each category's share of its row. As a binomial's do, the weights then count the trials."""
    if not (np.isfinite(counts.values) & (counts.values >= 0)).all():
        raise RStyleError(f"The response {label} must hold counts, none negative or infinite.")
    names = tuple(name or str(j) for j, name in enumerate(counts.names, 1))
    if len(set(names)) < len(names):
        raise RStyleError(f"Two columns of {label} share a name. Name each, as in cbind(a = ...).")
    occurs, trials = counts.values.any(axis=0), counts.values.sum(axis=1)
    shares = counts.values[:, occurs] / np.where(trials > 0, trials, 1)[:, None]
    weights = trials if weights is None else weights * trials
    return Outcome(shares, weights, trials, _occurring(names, occurs, label))


def _occurring(levels: tuple[str, ...], occurs: Mask, label: str) -> tuple[str, ...]:
    present = tuple(levels[j] for j in occurs.nonzero()[0])
    if len(present) > MOST_MODELLED:
        raise RStyleError(
            f"The response {label} has more than {MOST_MODELLED} categories, and each needs "
            "parameters of its own. Merge them into fewer; or, if it is a measurement, use lm()."
        )
    if len(present) < 2:
        found = f"only the category {listing(present)}" if present else "no observations"
        raise RStyleError(f"The response {label} has {found}, so there is nothing to model.")
    if len(present) < len(levels):
        absent = listing(levels[j] for j in (~occurs).nonzero()[0])
        warn(f"The response {label} has no observation of {absent}, so the model leaves that out.")
    return present


def shares_of(y: Floats, size: int) -> Floats:
    """Either kind of response as `size` categories x rows."""
    return y.T if y.ndim == 2 else np.equal.outer(np.arange(size, dtype=float), y).astype(float)


def category_totals(frame: ModelFrame) -> Floats:
    """The weight of each category."""
    totals = frame.total(functools.partial(_totals, categories := frame.design.categories))
    if not totals.all():  # other weights than the fit's, as in a resample
        absent = listing(categories[j] for j in (totals == 0).nonzero()[0])
        raise RStyleError(f"No row of positive weight has the category {absent}.")
    return totals


def _totals(categories: tuple[str, ...], block: Block) -> Floats:
    return shares_of(block.y, len(categories)) @ block.or_ones(block.weights)

"""The sandwich for rows that are independent only between clusters (Zeileis et al. 2020)."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.threads import in_parallel
from rstyle.core.verbs import require, verb
from rstyle.design.block import Block
from rstyle.design.clusters import Clusters
from rstyle.fit.capabilities import Scores
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.covariance.sandwich import assembled, row_meat, with_leverage

_CLUSTER_POWERS = {"HC0": 0, "HC1": 0, "HC2": 0.5, "HC3": 1}  # of a cluster's inverse of I - H
_MANY_CLUSTERS = 10_000  # so many that each thread can't afford sums of its own
_MANY_ROWS = 400_000  # enough to pay for threads

_Parts = list[tuple[Floats, Ints]]  # columns of scores, with the cluster of each


@verb
def vcovCL(
    fit: Scores,
    cluster: Any = None,
    type: str | None = None,
    *,
    fix: bool = False,
    cadjust: bool = True,
    multi0: bool = False,
    pearson: bool = True,
) -> pd.DataFrame:
    """The covariance for clustered standard errors, when only the clusters are independent.

    cluster: "~ firm", "~ firm + year", a vector, or a frame of them. By default, each row.
    type: "HC0" to "HC3". The default is "HC1" for a linear model and "HC0" for a glm.
    fix: set negative eigenvalues, which several ways of clustering can give, to zero.
    cadjust: multiply by G / (G - 1), for G clusters.
    multi0: with several ways, let single rows stand for the intersection of them all.
    pearson: HC2 and HC3 adjust the residuals times the roots of their weights. False reproduces
        sandwich, which adjusts them times the weights, and so overstates or understates.

    >>> vcovCL(lm("Ozone ~ Wind", data("airquality")), "~ Month").shape
    (2, 2)
    """
    ways = fit.frame.clusters(cluster, fit.call.data)
    return assembled(fit, cluster_meat(fit, ways, type, cadjust, multi0, pearson), fix=fix)


def cluster_meat(
    fit: Scores,
    ways: Sequence[Clusters],
    type: str | None = None,
    cadjust: bool = True,
    multi0: bool = False,
    pearson: bool = True,
) -> Floats:
    """The meats of the ways and of their intersections, by inclusion and exclusion."""
    n = fit.scored_rows
    if n <= fit.rank:
        raise RStyleError("The fit has no residual degrees of freedom, so no clustered covariance.")
    type = choice("type", fit.cluster_type if type is None else type, tuple(_CLUSTER_POWERS))
    power, by_rows = _CLUSTER_POWERS[type], multi0 and len(ways) > 1
    meat = np.zeros((fit.rank, fit.rank))
    for count in range(1, len(ways) + 1 - by_rows):
        for chosen in itertools.combinations(ways, count):
            clusters = functools.reduce(lambda one, other: one.crossed(other), chosen)
            if power:
                problem = require(f"With {type}, vcovCL", with_leverage(fit, type), WorkingProblem)
                scores = _adjusted_scores(problem, clusters, power, pearson)
            else:
                scores = _scores(fit, clusters)
            # HC2 and HC3 bring a factor of (G - 1) / G, which `cadjust` cancels.
            factor = (clusters.size / (clusters.size - 1)) ** (bool(cadjust) - bool(power))
            meat -= (-1) ** count * factor * (scores @ scores.T)
    if type == "HC1":
        meat *= (n - 1) / (n - fit.rank)
    if by_rows:
        last = row_meat(fit, type) * (n - 1) / n if power else row_meat(fit, "HC0")
        meat -= (-1) ** len(ways) * last
    return meat


def _scores(fit: Scores, clusters: Clusters) -> Floats:
    """A column for each cluster: the sum of its rows' scores."""

    if isinstance(clusters, Clusters) and clusters.size > _MANY_CLUSTERS:
        return fit.bread_root.T @ clusters.sums(fit.scores, fit.rank)

    def of_block(block: Block, codes: Ints) -> _Parts:
        return [(fit.scores(block), codes)]

    def summed(parts: _Parts) -> Floats:
        codes = np.concatenate([codes for _, codes in parts])
        sums = np.empty((fit.rank, clusters.size))

        def add_up(j: int) -> None:
            scores = np.concatenate([each[j] for each, _ in parts])
            sums[j] = np.bincount(codes, scores, clusters.size)

        each_of: Any = in_parallel if len(codes) > _MANY_ROWS else map
        list(each_of(add_up, range(len(sums))))
        return sums

    def merged(first: _Parts, second: _Parts) -> _Parts:
        # Summing early pays only where it leaves far fewer rows than it takes.
        parts = first + second
        if sum(len(codes) for _, codes in parts) < 4 * clusters.size:
            return parts
        return [(summed(parts), np.arange(clusters.size))]

    return fit.bread_root.T @ summed(clusters.reduce(of_block, merged))


def _adjusted_scores(
    fit: WorkingProblem, clusters: Clusters, power: float, pearson: bool
) -> Floats:
    """The same, with each cluster's Pearson residuals multiplied by (I - H) to the -`power`.

    A cluster's block of H has the squared singular values of its rows of Q as its eigenvalues, so
    the block is never formed. Clusters of one size are decomposed together.
    """
    frame = fit.frame.in_memory("Clustering with HC2 or HC3")
    weights = frame.collect(lambda block: block.or_ones(fit.working_weights(block)))
    residuals = frame.collect(lambda block: fit.weighted_residuals(block, 0.5 if pearson else 1.5))
    design = frame.collect(lambda block: fit.q(block).T)
    used = weights.nonzero()[0]
    sizes = np.bincount(clusters.codes[used])[clusters.codes[used]]
    order = np.lexsort((clusters.codes[used], sizes))
    distinct, starts = np.unique(sizes[order], return_index=True)
    scores = []
    for size, members in zip(distinct, np.split(used[order], starts[1:]), strict=True):
        rows = members.reshape(-1, size)
        q, e = design[rows], residuals[rows, None]
        u, singular, _ = np.linalg.svd(q, full_matrices=False)
        if singular.max(initial=0) ** 2 > fit.nearly_one:
            raise RStyleError(
                f"One cluster of {clusters.name} alone determines a coefficient, as with a dummy "
                "for it, so HC2 and HC3 are undefined. Use type='HC1'."
            )
        gain = (1 - singular[..., None] ** 2) ** -power - 1
        e = e + u @ (gain * (u.swapaxes(1, 2) @ e))
        scores.append((q * (e if pearson else e / weights[rows, None])).sum(axis=1))
    return np.concatenate(scores).T

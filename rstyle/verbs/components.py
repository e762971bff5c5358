"""R's `$` components of a fit that take some work to produce."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import scipy.linalg

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.labelled import matrix, vector
from rstyle.model.call import Call
from rstyle.model.model import Method, Model
from rstyle.results.components import Components


@functools.singledispatch
def own_components(part: Method | Call, fit: Model) -> dict[str, Callable[[], Any]]:
    """How to compute each component that only fits with this kind of method or call have."""
    return {}


def special_components(fit: Model) -> dict[str, Callable[[], Any]]:
    return own_components(fit.method, fit) | own_components(fit.call, fit)


def factor_levels(fit: Model) -> dict[str, list[str]]:
    terms, shapes = fit.layout.terms, fit.frame.design.shapes
    return {
        terms.column_name(v): list(shapes[v].names)
        for v in terms.predictors
        if shapes[v].contrasts and not shapes[v].is_logical
    }


def factor_contrasts(fit: Model) -> dict[str, Any]:
    terms, shapes = fit.layout.terms, fit.frame.design.shapes
    schemes = {terms.column_name(v): shapes[v].contrasts for v in terms.predictors}
    return {
        name: s.name if s.rows is None else np.array(s.rows) for name, s in schemes.items() if s
    }


def omitted_rows(fit: Model) -> pd.Series | None:
    """Where the incomplete rows stand in the data, from 1, by label."""
    rows = fit.frame.rows
    if rows.complete is None:
        return None
    positions = (~rows.complete).nonzero()[0]
    return vector(positions + 1, rows.chosen_labels[positions])


def decomposition(fit: Model) -> Components:
    solution = fit.inference_for("qr").solution
    names = [fit.layout.names[j] for j in solution.kept]
    pivot = np.append(solution.kept, np.isnan(fit.beta).nonzero()[0]) + 1
    return Components(R=matrix(solution.r, names, names), rank=fit.rank, pivot=pivot)


def orthogonal_effects(fit: Model) -> pd.Series:
    """Q'y, which needs the whole of Q: the fit itself keeps only the first `rank` values."""
    kept = fit.inference_for("effects").solution.kept

    def weighted(block: Block) -> Floats:
        """The rows of [X y] in the last solve, then their weights."""
        eta = fit.eta(block)
        target = eta + (block.y - fit.mu(block)) / fit.family.linking.slope(eta)
        if block.offset is not None:
            target -= block.offset
        weights = block.or_ones(fit.working_weights(block))
        return np.column_stack([block.x()[:, kept], target, weights])

    rows = fit.frame.collect(weighted)
    rows = rows[rows[:, -1] > 0]
    rows = rows[:, :-1] * np.sqrt(rows[:, -1:])
    x, effects = rows[:, :-1], rows[:, -1:]
    if len(kept):
        (reflectors, tau), _ = scipy.linalg.qr(x, mode="raw")
        effects = scipy.linalg.lapack.dormqr("L", "T", reflectors, tau, effects, 64)[0]
    names = [fit.layout.names[j] for j in kept]
    return vector(effects[:, 0], names + [""] * (len(rows) - len(names)))

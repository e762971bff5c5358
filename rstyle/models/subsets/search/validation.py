"""Test errors of a subset search, from the triangle of each fold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import progress
from rstyle.core.threads import serial_blas
from rstyle.models.subsets.search.search import Search, search_subsets
from rstyle.numerics.folds import all_but_each
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import combine, of_columns


@serial_blas()
def held_out_rss(folds: Sequence[Floats], search: Search, intercept: bool) -> Floats:
    """By fold and number of columns, the RSS there of the best subset found on the other folds."""
    rss = np.full((len(folds), search.nvmax + 1), np.nan)
    trainings = all_but_each(folds, combine)
    for fold, training in enumerate(progress(trainings, "cross-validation", len(folds))):
        full = solve(training, TOLERANCE, intercept)
        for columns, _ in search_subsets(full, replace(search, nbest=1)):
            beta = solve(of_columns(training, columns), TOLERANCE, intercept).coefficients
            residuals = folds[fold][:, -1] - folds[fold][:, columns] @ np.nan_to_num(beta)
            rss[fold, len(columns)] = residuals @ residuals
    return rss

"""The random folds with which a fit tunes itself."""

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.design.rows import Rows
from rstyle.rng.sampling import sample_positions


def random_folds(rows: Rows, count: int) -> Ints:
    """R's `sample(rep(1:count, length = n))`, from 0.

    The copies of a row in a resample share a fold, or it would be tested on what it trained.
    """
    if rows.chosen is not None:
        distinct, copies = np.unique(rows.positions, return_inverse=True)
        if len(distinct) < len(rows):
            return sample_positions(len(distinct))[copies] % count
    return sample_positions(len(rows)) % count

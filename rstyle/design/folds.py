"""The random folds with which a fit tunes itself."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.design.rows import UsedRows
from rstyle.design.source import DataSource
from rstyle.numerics.random.sampling import sample_positions


def random_folds(rows: UsedRows, count: int) -> Ints:
    """R's `sample(rep(1:count, length = n))`, from 0.

    The copies of a row in a resample share a fold, or it would be tested on what it trained.
    """
    if rows.chosen is not None:
        distinct, copies = np.unique(rows.positions, return_inverse=True)
        if len(distinct) < len(rows):
            return sample_positions(len(distinct))[copies] % count
    return sample_positions(len(rows)) % count


def given_folds(data: DataSource, rows: UsedRows, foldid: Any) -> tuple[Ints, pd.Index]:
    """Each fitted row's fold, counted from 0, and the folds' labels."""
    aligned = data.aligned("(foldid)", foldid, as_rows=True)
    codes, labels = pd.factorize(np.ravel(aligned), sort=True)
    codes = data.vector("(foldid)", codes, as_rows=True).values.astype(np.intp)
    if len(codes) != len(data):
        raise RStyleError(f"foldid= needs one value for each of the {len(data)} rows of the data.")
    used, folds = np.unique(codes[rows.positions], return_inverse=True)
    if used[0] < 0:
        raise RStyleError("foldid= has missing values. Give every row a fold.")
    return folds, pd.Index(labels[used])

"""Satterthwaite's degrees of freedom: an estimated variance v is taken for a multiple of a
chi-square on 2 v² / var(v) of them, with var(v) by the delta method."""

from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats


class Curvature(NamedTuple):
    covariance: Floats  # of some coefficients
    changes: Floats  # its derivative along each of some independent errors of unit variance

    @np.errstate(all="ignore")
    def df_of(self, combinations: Floats) -> Floats:
        rows = combinations / abs(combinations).max(axis=1, keepdims=True, initial=0)
        variances = ((rows @ self.covariance) * rows).sum(axis=1)
        errors = np.array([((rows @ each) * rows).sum(axis=1) for each in self.changes])
        return 2 / np.square(errors / variances).sum(axis=0)

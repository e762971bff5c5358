"""Newton's method, where the fitters' own tests can't steer it."""

import numpy as np

from rstyle.numerics.newton import maximise


def test_a_curvature_that_overflows_is_out_of_range():
    def steep(_):
        return 0.0, np.ones(1), np.array([[-1e300]])

    assert maximise(steep, np.zeros(1), np.array([[1e10]]), 1, 5) is None

"""Plots of a density, an ECDF and an ACF draw the numbers that the results hold."""

import numpy as np
import pytest

from rstyle import RStyleError, RStyleWarning, acf, density, ecdf, lines, pacf, plot

X = np.random.default_rng(1).gamma(2, size=100)


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "triangular", "cosine"])
def test_a_density_has_unit_area_and_the_kernel_adds_its_variance(kernel):
    estimate = density(X, 0.4, kernel=kernel, cut=6, n=2048)
    mass = estimate.y * (estimate.x[1] - estimate.x[0])
    assert mass.sum() == pytest.approx(1, rel=1e-4)
    assert mass @ (estimate.x - X.mean()) ** 2 == pytest.approx(X.var() + 0.4**2, rel=1e-3)


def test_weights_that_are_not_shares_are_warned_of():
    with pytest.warns(RStyleWarning, match="add up to 100"):
        density(X, 1, weights=np.ones(100))
    with pytest.warns(RStyleWarning, match="without the weights"):
        density(X, weights=X / X.sum())


def test_lines_adds_a_density_to_the_plot_of_another():
    wide, narrow = density(X), density(X, adjust=0.5)
    ax = plot(wide, zero_line=False)
    assert lines(narrow) is ax
    for line, estimate in zip(ax.lines, (wide, narrow), strict=True):
        np.testing.assert_array_equal(line.get_xydata().T, [estimate.x, estimate.y])


def test_an_ecdf_has_a_dot_on_the_top_of_each_jump():
    ax = plot(ecdf([1, 2, 2, 5]), verticals=True, xlim=[0, 6])
    assert ax.collections[0].get_offsets().tolist() == [[1, 0.25], [2, 0.75], [5, 1]]
    assert ax.lines[0].get_xdata().tolist() == [0, 1, 1, 2, 2, 5, 5, 6]
    assert ax.lines[0].get_ydata().tolist() == [0, 0, 0.25, 0.25, 0.75, 0.75, 1, 1]


def test_curves_of_two_kinds_are_refused():
    with pytest.raises(RStyleError, match="of one kind"):
        plot([density(X), ecdf(X)])


def test_a_correlogram_has_a_spike_for_each_lag_and_the_bounds_of_white_noise():
    found = pacf(X, 5, plot=False)
    ax = plot(found)
    tops = np.array([spike[1] for spike in ax.collections[0].get_segments()])
    np.testing.assert_array_equal(tops.T, [found.lag, found.acf])
    heights = [line.get_ydata()[0] for line in ax.lines]
    assert heights == pytest.approx([0, 0.1959964, -0.1959964])
    np.testing.assert_array_equal(lines(found).lines[-1].get_ydata(), found.acf)


def test_a_partial_autocorrelation_is_the_last_slope_of_yule_and_walker():
    r = acf(X, 4, plot=False).acf
    slopes = np.linalg.solve(r[abs(np.subtract.outer(range(4), range(4)))], r[1:])
    assert pacf(X, 4, plot=False).acf[-1] == pytest.approx(slopes[-1])

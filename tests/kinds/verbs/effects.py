"""Predictions and effects: each is what `predict` gives, with the interval that draws give."""

import numpy as np

import rstyle
from tests.kinds import checks, same, sample


def by_category(values):
    return np.ravel(values, order="F")


def slopes_of(kind, d):
    return (kind.means(d.assign(z=d.z + 1e-4)) - kind.means(d.assign(z=d.z - 1e-4))) / 2e-4


def differences_of(kind, d):
    return kind.means(d.assign(g="c")) - kind.means(d.assign(g="a"))


def agrees_with_draws(found, draws):
    """On a large sample, both ends lie within a quarter of a standard error."""
    simulated = np.quantile(draws, [0.025, 0.975], axis=0).T
    distances = np.abs(found[["conf_low", "conf_high"]].to_numpy() - simulated)
    assert (0.25 * found.std_error.to_numpy() > distances.T).all()


@checks
def check_predictions(fit, kind):
    rows = sample().iloc[::40]
    same(fit.predictions(rows).estimate, by_category(kind.means(rows)))


@checks
def check_avg_predictions(fit, kind):
    d = sample()
    expected = [kind.means(d[d.g == level]).mean(axis=0) for level in "abc"]
    same(fit.avg_predictions(by="g").estimate, by_category(expected))


@checks
def check_comparisons(fit, kind):
    rows = sample().iloc[::40]
    found = fit.comparisons(rows, {"g": ["a", "c"]})
    same(found.estimate, by_category(differences_of(kind, rows)))


@checks
def check_avg_comparisons(fit, kind):
    found = fit.avg_comparisons(variables={"g": "minmax"})
    same(found.estimate, np.ravel(differences_of(kind, sample()).mean(axis=0)))


@checks
def check_slopes(fit, kind):
    rows = sample().iloc[::40]
    same(fit.slopes(rows, "z").estimate, by_category(slopes_of(kind, rows)), 1e-4)


@checks
def check_avg_slopes(fit, kind):
    found = fit.avg_slopes()
    assert set(found.term) == {"g", "x", "z"}
    same(found.estimate[found.term == "z"], np.ravel(slopes_of(kind, sample()).mean(axis=0)), 1e-4)

    d = sample(firms=150)
    large, rows = kind.fit(d), d.iloc[::100]
    rstyle.set_seed(1)
    draws = large.sim(rows.assign(g="a"), rows.assign(g="b"), num=4000).qi.fd.to_numpy()
    found = large.avg_comparisons(rows, {"g": ["a", "b"]})
    draws = draws.reshape(len(draws), len(found), -1).mean(axis=2)
    if fit.call.function is rstyle.fepois:
        assert (draws.std(axis=0) > found.std_error).all()  # sim draws the groups' effects too
    else:
        agrees_with_draws(found, draws)
    agrees_with_draws(large.avg_slopes(variables="z"), large.sim_ame("z", num=1500).draws)


def shows(ax, table):
    """The curves, one for each category, and not the line of no effect."""
    curves = [line.get_ydata() for line in ax.lines if len(line.get_ydata()) > 2]
    same(np.concatenate(curves), table.estimate)


ALONG_X = rstyle.datagrid(x=[-1, 0, 1])


@checks
def check_plot_predictions(fit, kind):
    shows(fit.plot_predictions({"x": [-1, 0, 1]}), fit.predictions(ALONG_X))


@checks
def check_plot_slopes(fit, kind):
    shows(fit.plot_slopes("z", {"x": [-1, 0, 1]}), fit.slopes(ALONG_X, "z"))


@checks
def check_plot_comparisons(fit, kind):
    shows(fit.plot_comparisons("z", {"x": [-1, 0, 1]}), fit.comparisons(ALONG_X, "z"))

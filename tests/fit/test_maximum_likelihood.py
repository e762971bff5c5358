"""Any likelihood that is a sum over rows gets a whole fit. Poisson's must give glm's answers."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, special

import rstyle as r
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.maximum_likelihood import MaximumLikelihood
from rstyle.fit.row_likelihood import RowLikelihood
from rstyle.formulas.parts import Syntax


class Counts(RowLikelihood):
    def derivatives(self, block, x, parameters):
        eta, w = parameters @ x, block.or_ones(block.weights)
        mu = np.exp(eta)
        value = w @ (block.y * eta - mu - special.gammaln(block.y + 1))
        return value, x @ (w * (block.y - mu)), -(x * (w * mu)) @ x.T

    def scores(self, block, x, parameters):
        return x * block.or_ones(block.weights) * (block.y - np.exp(parameters @ x))


class Normal(RowLikelihood):
    """Has a parameter that is no column's, and is not concave."""

    def names(self, design):
        return (*design.layout.names, "log(sd)")

    def start(self, frame):
        square = frame.total(lambda block: block.y @ block.y) / frame.nobs
        return np.append(np.zeros(len(frame.design.layout.names)), np.log(square) / 2)

    def derivatives(self, block, x, parameters):
        x = x / np.exp(parameters[-1])
        z = block.y / np.exp(parameters[-1]) - parameters[:-1] @ x
        cross = 2 * x @ z
        information = np.block([[x @ x.T, cross[:, None]], [cross, 2 * z @ z]])
        value = -z @ z / 2 - block.size * parameters[-1]
        return value, np.append(x @ z, z @ z - block.size), -information

    def scores(self, block, x, parameters):
        raise NotImplementedError


class ToyFit(MaximumLikelihood):
    def expected(self, x, offset, draws):
        return np.exp(draws @ x.T)


class Toy(Fitter):
    kind: type = Counts
    maxit: int = 100

    def __call__(self, call):
        return ToyFit.of(call, call.model_frame(), self.kind(), maxit=self.maxit).warned()


def toy(formula, data, weights=None, kind=Counts, maxit=100):
    return Call.record(toy, Toy, **locals()).run()


@pytest.fixture
def d():
    rng, n = np.random.default_rng(1), 200
    d = pd.DataFrame({"x": rng.normal(size=n), "g": rng.choice(list("abc"), n)})
    d["y"], d["w"] = rng.poisson(np.exp(1 + d.x / 2)), rng.integers(0, 3, n)
    return d.assign(t=rng.integers(-15, 15, n) * 1.0)


@pytest.mark.parametrize("held", [lambda d: d, lambda d: dd.from_pandas(d, npartitions=3)])
def test_the_verbs_agree_with_glm(d, held):
    formula = "y ~ x + I(2 * x) + g"
    fit = toy(formula, held(d), weights="w")
    same = r.glm(formula, r.poisson, d, weights="w", epsilon=1e-10)
    for verb in r.coef, r.vcov, r.AIC, r.confint, lambda f: r.vcovCL(f, "~ t"):
        assert_allclose(verb(fit), verb(same), rtol=1e-5)
    assert_allclose(r.drop1(fit, test="Chisq")["LRT"], r.drop1(same, test="Chisq")["LRT"])
    assert fit.converged
    assert fit.separation is None


def test_a_pickle_still_profiles(d):
    fit = toy("y ~ x", d)
    assert_allclose(r.confint(pickle.loads(pickle.dumps(fit))), r.confint(fit))


@pytest.mark.parametrize(
    ("formula", "origin", "unit"),
    [("y ~ g + t + I(t^2) + I(t^3)", 2005, 1), ("y ~ g + t", 1.7e9, 1), ("y ~ g + t", 0, 1e-40)],
)
def test_origin_and_units_change_nothing(d, formula, origin, unit):
    near, far = toy(formula, d), toy(formula, d.assign(t=d.t * unit + origin))
    assert_allclose(r.deviance(far), r.deviance(near), rtol=1e-8)
    assert_allclose(r.coeftest(far).iloc[[1, 2, -1], 2], r.coeftest(near).iloc[[1, 2, -1], 2], 1e-6)
    assert_allclose(r.confint(far).iloc[-1] * unit, r.confint(near).iloc[-1], rtol=1e-5)


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_further_parameter_in_any_units(d, unit):
    d = d.assign(y=d.y * unit)
    fit, same = toy("y ~ x + g", d, kind=Normal), r.lm("y ~ x + g", d)
    assert_allclose(r.coef(fit), [*r.coef(same), np.log(r.deviance(same) / 200) / 2], rtol=1e-9)
    assert_allclose(r.vcov(fit).iloc[:-1, :-1], r.vcov(same) * 196 / 200, rtol=1e-8)


def test_separation_names_only_its_terms(d):
    d.loc[d.g == "a", "y"] = 0
    with pytest.warns(r.RStyleWarning, match="separation by 'g':"):
        fit = toy("y ~ x + g + t", d)
    assert_allclose(r.coef(fit)["x"], r.coef(toy("y ~ x + g + t", d[d.g != "a"]))["x"])


def test_too_few_steps_are_reported(d):
    with pytest.warns(r.RStyleWarning, match="did not converge in 2 iterations. Raise maxit"):
        assert not toy("y ~ x", d, maxit=2).converged


class CountsAndZeros(RowLikelihood):
    """Two designs: a Poisson count on the first, and the log odds that it is 0 on the second."""

    def names(self, design):
        return (*design.layout.names, *(f"zero_{name}" for name in design.others[0].names))

    def derivatives(self, block, x, parameters):
        width = len(block.layout.names)
        value, gradient, hessian = Counts().derivatives(block, x[:width], parameters[:width])
        z, is_zero = x[width:], block.y == 0
        eta = parameters[width:] @ z
        p = special.expit(eta)
        return (
            value + special.log_expit(np.where(is_zero, eta, -eta)).sum(),
            np.append(gradient, z @ (is_zero - p)),
            linalg.block_diag(hessian, -(z * p * (1 - p)) @ z.T),
        )

    def scores(self, block, x, parameters):
        raise NotImplementedError


class TwoParts(Toy):
    syntax = Syntax(parts=2)


def two_parts(formula, data, kind=None):
    return Call.record(two_parts, TwoParts, **locals()).run()


@pytest.mark.parametrize("held", [lambda d: d, lambda d: dd.from_pandas(d, npartitions=3)])
def test_each_part_of_a_formula_has_its_own_columns(d, held):
    d = d.assign(t=d.t + 1e6)
    fit = two_parts("y ~ x + g | t + I(2 * t) + x", held(d), CountsAndZeros)
    counts = r.glm("y ~ x + g", r.poisson, d, epsilon=1e-10)
    zeros = r.glm("y == 0 ~ t + I(2 * t) + x", r.binomial, d, epsilon=1e-10)
    assert_allclose(r.coeftest(fit), np.vstack([r.coeftest(counts), r.coeftest(zeros)]), 1e-4)
    with pytest.warns(r.RStyleWarning, match="separation by 'g':"):
        two_parts("y ~ x | t + g", held(d.assign(y=d.y + (d.g == "c"))), CountsAndZeros)

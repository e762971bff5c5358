"""Nonlinear least squares, where R has no answer to record."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import RStyleError, RStyleWarning, coef, confint, lm, nls, nls_control

ENZYME, START = "rate ~ Vm * conc/(K + conc)", {"Vm": 200, "K": 0.05}
PUROMYCIN = rstyle.data("Puromycin")
X = np.linspace(0, 10, 30)


def saturating(conc, top, log_half):
    return top * conc / (math.exp(log_half) + conc)


def running(conc, top):
    return top * np.cumsum(conc)


def test_a_linear_curve_is_lm():
    d = rstyle.data("mtcars")
    curve = nls("mpg ~ a + b * log(wt)", d, {"a": 0, "b": 0}, weights="hp")
    line = lm("mpg ~ log(wt)", d, weights="hp")
    for verb in (
        *(rstyle.confint, rstyle.vcov, rstyle.vcovHC, rstyle.AIC, rstyle.NeweyWest),
        lambda fit: fit.vcovCL("~ cyl", type="HC1"),
        lambda fit: fit.tidy(conf_int=True).iloc[:, 1:],
        lambda fit: fit.avg_slopes().std_error,
    ):
        assert_allclose(verb(curve), verb(line), 1e-6)


def test_simulated_noise_follows_the_weights():
    fit = nls(ENZYME, PUROMYCIN, START, weights="1/conc")
    spread = fit.simulate(4000, seed=1).std(axis=1)
    assert_allclose(spread, fit.sigma() * np.sqrt(PUROMYCIN.conc), 0.06)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("curve", "truth"),
    [
        ("SSlogis", [7, 4, 1.5]),
        ("SSlogis", [-7, 6, -0.4]),
        ("SSmicmen", [7, 2]),
        ("SSasymp", [1, 9, -1]),
    ],
)
def test_data_with_no_noise_give_their_parameters(curve, truth, scale):
    d = {"x": X, "y": scale * getattr(rstyle, curve)(X, *truth)}
    fit = nls(f"y ~ {curve}(x, {', '.join('abc'[: len(truth)])})", d)
    assert_allclose(fit.fitted(), d["y"], 1e-11, 1e-13 * scale)
    assert coef(fit).iloc[-1] == pytest.approx(truth[-1], rel=1e-11)
    assert_allclose(confint(fit).iloc[:, 0], coef(fit), 1e-9)


@pytest.mark.parametrize("start", [(1, 1), (0, 0), (-5, 3), (1e6, 1e3), (1e-6, 1e-6), (200, 0)])
def test_it_converges_from_far(start):
    fit = nls(ENZYME, PUROMYCIN, dict(zip(START, start, strict=True)))
    assert_allclose(coef(fit), coef(nls(ENZYME, PUROMYCIN, START)), 1e-7)


def test_a_start_that_leaps_to_a_plateau():
    """NIST's BoxBOD (Box, Hunter and Hunter 1978), from its first start."""
    d = {"x": [1, 2, 3, 5, 7, 10], "y": [109, 149, 149, 191, 213, 224]}
    fit = nls("y ~ a * (1 - exp(-b * x))", d, {"a": 1, "b": 1})
    assert_allclose(coef(fit), [213.80940889, 0.54723748542], 1e-8)


@pytest.mark.parametrize(
    "shape",
    [
        "(x/b)^c",
        "exp(c * (log(x) - b))",
        "atan(b * x)/c",
        "pmax(x - b, 0)^c",
        "sqrt(b + x) - lgamma(c + x)",
    ],
)
def test_the_covariance_is_that_of_the_curves_differences(shape):
    d = pd.DataFrame({"x": X, "y": 1 + np.sqrt(X) + np.sin(7 * X) / 9})
    stay = nls_control(maxiter=0, warnOnly=True)
    with pytest.warns(RStyleWarning, match="maximum of 0"):
        fit = nls(f"y ~ a + {shape}", d, {"a": 1, "b": 2, "c": 0.6}, stay)
    assert "Reason stopped" in repr(fit)
    up, down = (
        fit.expected(X[:, None], None, fit.estimates + h * np.eye(3)) for h in (1e-6, -1e-6)
    )
    gradient = (up - down) / 2e-6
    assert_allclose(fit.summary().cov_unscaled, np.linalg.inv(gradient @ gradient.T), 1e-5)


def test_a_profile_limit_is_where_the_f_test_rejects():
    fit = nls(ENZYME, PUROMYCIN, START)
    for limit in confint(fit, "K", 0.99).to_numpy().ravel():
        held = nls(f"rate ~ Vm * conc/({limit:.15g} + conc)", PUROMYCIN, {"Vm": 200})
        assert held.anova(fit)["Pr(>F)"].iloc[1] == pytest.approx(0.01, rel=1e-5)


def test_a_profile_that_levels_off_has_no_limit():
    d = {"x": [1, 2, 3, 4, 5], "y": [1.2, 1.7, 3.3, 3.6, 4.7]}
    with pytest.warns(RStyleWarning, match="no bound for 'a', 'b'"):
        limits = confint(nls("y ~ SSmicmen(x, a, b)", d))
    assert limits.isna().to_numpy().tolist() == [[False, True]] * 2


def test_bounds_hold_the_estimate_the_interval_and_the_draws():
    with pytest.warns(RStyleWarning, match="'K' is on its bound"):
        fit = nls(ENZYME, PUROMYCIN, START, upper={"K": 0.055})
    held = nls("rate ~ Vm * conc/(0.055 + conc)", PUROMYCIN, {"Vm": 200})
    assert_allclose(coef(fit), [*coef(held), 0.055])
    assert confint(fit).loc["K"].iloc[1] == 0.055
    assert np.max(fit.sim_apply(lambda p: p["K"]).draws.to_numpy()) == 0.055


def test_a_python_function_is_a_curve_too():
    fit = nls("rate ~ saturating(conc, Vm, log_half = L)", PUROMYCIN, {"Vm": 100, "L": -1})
    written = nls("rate ~ Vm * conc/(exp(L) + conc)", PUROMYCIN, {"Vm": 100, "L": -1})
    for verb in (coef, rstyle.vcov, lambda each: each.avg_slopes().std_error):
        assert_allclose(verb(pickle.loads(pickle.dumps(fit))), verb(written), 1e-5)


def test_names_in_a_start_go_by_name():
    start = {"K": 0.1, "Vm": {"untreated": 100, "treated": 200}}
    fit = nls("rate ~ SSmicmen(conc, Vm[state], K)", PUROMYCIN, start)
    assert coef(fit).round().to_dict() == {"K": 0, "Vm.treated": 209, "Vm.untreated": 167}
    fit = nls("rate ~ SSmicmen(conc, Vm, K)", PUROMYCIN, {"K": 0.1, "Vm": 200})
    assert coef(fit).round().to_dict() == {"K": 0, "Vm": 191}


def test_many_rows_give_what_their_weights_would():
    rows = PUROMYCIN.iloc[np.arange(20_000) % 23]
    counted = nls(ENZYME, PUROMYCIN, START, weights=np.bincount(np.arange(20_000) % 23))
    assert_allclose(coef(nls(ENZYME, rows, START)), coef(counted), 1e-7)


def test_the_trace_ends_at_the_fit(capsys):
    nls(ENZYME, PUROMYCIN, START, trace=True)
    assert capsys.readouterr().out.splitlines()[-1].startswith("7276.547    (")


@pytest.mark.parametrize(
    ("formula", "arguments", "words"),
    [
        (ENZYME, {"start": None}, "needs start=.*'Vm', 'K'"),
        (ENZYME, {"start": {"Vm": 1}}, "'K' is neither.*give it a value in start="),
        (ENZYME, {"start": [1, 2]}, "must name each parameter"),
        (ENZYME, {"start": START | {"b": 1}}, "'b', which the formula does not use"),
        (ENZYME, {"start": {"Vm": 1, "K": None}}, "start of .?K"),
        (ENZYME, {"start": {"Vm": [1, 2], "K": 1}}, "must pick one"),
        (ENZYME, {"start": {"Vm": 1, "K": -0.02}}, "infinite in row '1', '2', '13'"),
        (ENZYME, {"lower": 1}, "'K' does not lie between"),
        (ENZYME, {"lower": [0, 0, 0]}, "one for each of 'Vm', 'K'"),
        (ENZYME, {"upper": {"k": 1}}, "Did you mean 'K'"),
        (ENZYME, {"control": {"maxiter": 1}}, "maximum of 1"),
        (ENZYME, {"control": {"maxit": 1}}, "'maxiter', .* has no 'maxit'"),
        (ENZYME, {"subset": "rate < 52"}, "more rows than parameters"),
        ("rate ~ Vm * K * conc", {}, "singular gradient.*'Vm', 'K'"),
        ("rate ~ Vm * exp(-K * 1e9 * conc)", {}, "singular gradient"),
        ("rate ~ Vm * state + K", {}, r"write a\[state\]"),
        ("rate ~ Vm[state] * conc + K", {}, "each of the 2 levels"),
        ("rate ~ Vm[2] * conc + K", {}, r"no Vm\[2\]"),
        ("rate ~ Vm * cumsum(K * conc)", {}, "row by row"),
        ("rate ~ K + running(conc, Vm)", {}, "row by row"),
        ("rate ~ Vm * epx(K * conc)", {}, "no function 'epx'"),
        ("rate/Vm ~ conc^K", {}, "no parameter in it"),
        ("rate ~ SSlogis(conc, Vm, K)", {}, r"SSlogis\(input, Asym, xmid, scal\)"),
        ("rate ~ SSlogis(conc > 0.1, a, b, c)", {"start": None}, "3 distinct values"),
    ],
)
def test_bad_input_is_refused(formula, arguments, words):
    with pytest.raises(RStyleError, match=words):
        nls(formula, PUROMYCIN, **{"start": START} | arguments)


def test_rows_that_are_dropped_first_keep_their_labels_and_weights():
    d = rstyle.data("airquality").sample(frac=1, random_state=1)
    formula = "Ozone/max(Ozone) ~ a * exp(b * scale(Temp)) + k * ifelse(Day > 3, Wind, NA)"
    start, weights = {"a": 0.2, "b": 0.5, "k": 0}, d.Day.to_numpy()
    fit = nls(formula, d, start, subset="Month > 5", weights=weights, na_action="na.exclude")
    d = d[d.Month > 5]
    plain = nls(formula, d.dropna(subset="Ozone"), start, weights="Day")
    assert fit.fitted().index.equals(d.index)
    assert fit.fitted().dropna().index.equals(plain.fitted().index)
    assert_allclose(fit.fitted().dropna(), plain.fitted())
    assert_allclose(fit.predict(d.tail(9)), plain.predict(d.tail(9)))
    y, x = d.Ozone.to_numpy(), d.Temp.to_numpy()  # noqa: F841
    for bare in ("y/max(y) ~ a * x^b", "d$Ozone/max(d$Ozone) ~ a * d$Temp^b"):
        found = nls(bare, start={"a": 1e-9, "b": 4})
        assert_allclose(coef(found), coef(found.update("Ozone/168 ~ a * Temp^b", data=d)), 1e-5)


def test_a_response_of_zeros_minimises_the_right_side():
    fit = nls("0 * rate ~ rate - Vm * conc/(K + conc)", PUROMYCIN, START)
    assert_allclose(coef(fit), coef(nls(ENZYME, PUROMYCIN, START)), 1e-6)


def test_a_refit_to_some_rows_drops_its_own_first():
    d = rstyle.data("airquality")
    fit = nls("Ozone ~ a * exp(b * scale(Temp))", d, {"a": 30, "b": 1}, subset="Month > 5")
    plain = fit.update("Ozone ~ a * exp(b * (Temp - 80)/9)")
    rstyle.set_seed(1)
    errors = np.asarray(rstyle.cross_validate({"scaled": fit, "plain": plain}, k=3))[0]
    assert errors[0] == pytest.approx(errors[1], rel=1e-6)

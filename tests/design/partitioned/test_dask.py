"""A fit to a Dask frame is the fit to the same rows in memory, or is refused with a reason."""

import functools
import itertools
import os
import pickle
import re
import warnings

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import rstyle
from rstyle import Fit, RStyleError, anova, coef, glm, glmnet, lm, predict, setx, summary

# One partition has a single row, and the first, the last and one between have none.
EDGES = [0, 0, 90, 91, 200, 200, 330, 400, 400]


@functools.cache
def rows():
    rng, n = np.random.default_rng(7), EDGES[-1]
    d = pd.DataFrame(
        {"x": rng.normal(size=n), "z": rng.lognormal(size=n), "u": rng.uniform(size=n)}
    )
    d["g"], d["h"] = rng.choice(["b", "c", "d"], n), rng.choice(["p", "q"], n)
    d.loc[350:370, "g"] = "a"  # the baseline, in one partition only
    d["k"], d["firm"], d["w"] = (rng.integers(0, top, n) for top in (3, 25, 4))
    d.loc[90, "w"] = 0
    d["c"] = pd.Categorical(rng.choice(["low", "high"], n), ["low", "never", "high"], ordered=True)
    d["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 700, n), "D")
    d["time"] = d.day + pd.to_timedelta((np.arange(n) == 399) * 6, "h")
    d["y"] = 1 + d.x + np.log(d.z) + (d.g == "b") + rng.normal(size=n)
    d["s"], d["f"] = rng.poisson(np.exp(d.x / 2)), rng.poisson(2, n)
    d.loc[90, ["s", "f"]] = 0
    d["yes"] = np.where(d.y > 1.5, "yes", "no")
    d["m"] = d.u.mask((d.index % 31 == 0) | (d.g == "d") | (d.index == 90))
    return d


def partitioned(d):
    parts = [d.iloc[start:stop] for start, stop in itertools.pairwise(EDGES)]
    return dd.from_map(lambda i: parts[i], range(len(parts)), meta=d.iloc[:0])


def both(fit):
    return fit(partitioned(rows())), fit(rows())


def assert_same(found, expected):
    found = found.compute() if dask.is_dask_collection(found) else found
    if isinstance(expected, pd.Series | pd.DataFrame):
        assert [list(axis) for axis in found.axes] == [list(axis) for axis in expected.axes]
        if isinstance(expected, pd.DataFrame):
            found, expected = (each.select_dtypes("number") for each in (found, expected))
        assert_allclose(found.to_numpy(float), expected.to_numpy(float), 1e-8, 1e-10)
    elif isinstance(expected, float):
        assert_allclose(found, expected, 1e-9)
    else:
        assert _comparable(found) == _comparable(expected)


def _comparable(result):
    """The printout, without the data's name and the residuals' quartiles."""
    text = re.sub(r"(Weighted )?Residuals:\n.*\n.*\n\n", "", repr(result))
    return re.sub(r"(?s)Call:.*?\n\n", "", text)


def clipped(x):
    return x.clip(upper=1)


def centred(x):
    return x - x.mean()


def pooled(x):
    return x.where(x.map(x.value_counts()) < 15, -1)


def stamped(x):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(x, "h")


knots = [0.5, 1.5]
quartiles = rows().z.quantile([0.25, 0.75])
wanted = pd.Series(["a", "c"])


@pytest.mark.parametrize(
    "terms",
    [
        *("x * g + c + h:z", "0 + g + I(x > 0)", "g + m", ". - day - time - yes - firm"),
        *("factor(k) + relevel(factor(g), 'c')", "C(g, sum) + ordered(k)", "factor(firm) + x"),
        *("interaction(g, h)", "interaction(g, c, drop = TRUE)", "as.numeric(factor(g))"),
        *("addNA(factor(m > 0.5))", "paste(g, h) + ifelse(x > 0, 'up', 'down')", "as.integer(c)"),
        *("I((x - mean(x)) / sd(x)) + I(z / var(z))", "I(m - mean(m, na.rm = TRUE))"),
        *(
            "I((z - min(z)) / diff(range(z))) + I(x / max(x, u))",
            "I(z / sum(z)) + I(u * length(u))",
        ),
        *(
            "scale(x) + scale(z, FALSE) + scale(u, 2) + scale(m, scale = FALSE)",
            "scale(cbind(x, z))",
        ),
        *("cut(x, 3) + cut(z, c(0, 1, Inf))", "poly(z, 9) + poly(scale(x), 2):h"),
        *("poly(x, z, degree = 2, raw = TRUE)", "poly(x, 3)[, 2]", "bs(z, knots = knots) + bs(x)"),
        *("ns(z, knots = knots)", "day + months(day)", "time", "clipped(x) + np.log(z)"),
        *("x + offset(u) + I(2 * x)", "I(g %in% c('a', 'b')) + pmax(x, 0)", "1"),
        *(
            "ns(z, knots = quartiles) + I(g %in% wanted)",
            "ifelse(u > 0.8, 'other', round(300 * u))",
        ),
    ],
)
def test_a_design_is_learned_from_the_whole_data(terms):
    found, expected = both(lambda d: lm(f"y ~ {terms}", d))
    assert_same(coef(found), coef(expected))
    assert_same(summary(found), summary(expected))
    new = rows().loc[expected.fitted_values.index[::40]]
    assert_same(predict(found, new), predict(expected, new))


@pytest.mark.parametrize(
    ("term", "named"),
    [
        *[(f"I(x - {name}(x))", name) for name in ("median", "IQR", "mad", "np.median")],
        *[(f"{name}(x)", name) for name in ("rank", "cumsum", "rev", "centred")],
        ("pooled(firm)", "pooled"),
        *[("ns(x, 3)", "knots="), ("bs(x, df = 5)", "knots="), ("ave(x, g)", "ave")],
        *[("cut(x, quantile(x))", "quantile"), ("I(x - mean(x, trim = 0.1))", "trimmed")],
        *[("I(x - x[1])", "subscript"), ("I(x - mean(x[g == 'a']))", "subscript")],
        *[("poly(x, z, degree = 2)", "several"), ("I(k %in% w)", "%in%"), ("knots", "in memory")],
        *[("I(1:400)", "in memory"), ("factor(g:h)", "interaction"), ("reorder(g, x)", "reorder")],
    ],
)
def test_what_would_be_inexact_is_refused_by_name(term, named):
    with pytest.raises(RStyleError, match=re.escape(named)):
        lm(f"y ~ {term}", partitioned(rows()))


def reactions(fit, d):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            fit(d)
        except RStyleError as error:
            return [str(error)]
    return [str(each.message) for each in caught]


@pytest.mark.parametrize(
    "fit",
    [
        *(lambda d: glm("g ~ x", "binomial", d), lambda d: glm("z ~ x", "binomial", d)),
        *(
            lambda d: glm("u ~ x", "binomial", d),
            lambda d: glm("cbind(s, f - 1) ~ x", "binomial", d),
        ),
        lambda d: glm("yes ~ x", "binomial", d, subset="y > 2"),
        *(lambda d: glm("x ~ z", "poisson", d), lambda d: glm("s ~ z", "Gamma", d)),
        lambda d: glm("I(s + (z == sqrt(z)^2 & u > 0.99) / 2) ~ x", "poisson", d),
        lambda d: glm("yes ~ I(y > 1.5)", "binomial", d),
        *(lambda d: lm("y ~ log(k)", d), lambda d: lm("y ~ sqrt(x)", d), lambda d: lm("h ~ x", d)),
        *(lambda d: lm("y ~ x", d, weights="x"), lambda d: lm("y ~ x", d, weights="0 * x")),
        *(lambda d: lm("y ~ m", d, na_action="na.fail"), lambda d: lm("y ~ x", d, subset="z < 0")),
        *(lambda d: lm("y ~ g", d, subset="g == 'a'"), lambda d: lm("y ~ m", d, subset="g == 'd'")),
        *(lambda d: lm("y ~ poly(m, 2)", d), lambda d: lm("y ~ poly(k, 3)", d)),
        *(lambda d: lm("y ~ I(m - mean(m))", d), lambda d: lm("y ~ xx", d)),
        lambda d: lm("y ~ bs(u, Boundary.knots = c(0, 0.99))", d),
        lambda d: lm("y ~ x", d).vcovCL("~ I(x < 9)"),
        lambda d: lm("y ~ I(x == max(x))", d).vcovHC(),
        lambda d: anova(lm("y ~ x", d), lm("y ~ x + m", d)),
        lambda d: anova(lm("y ~ x", d), lm("z ~ x + u", d)),
    ],
)
def test_errors_and_warnings_are_those_of_a_fit_in_memory(fit):
    found, expected = both(functools.partial(reactions, fit))
    assert expected
    assert found == expected


FITTERS = {
    "lm": lambda d: lm("y ~ x + log(z) + g", d, subset="u > 0.1"),
    "weighted": lambda d: lm("y ~ x + g + m + I(2 * x)", d, weights="w", na_action="na.exclude"),
    "logit": lambda d: glm("yes ~ x + factor(h)", "binomial", d),
    "ridge": lambda d: rstyle.ridge("y ~ x + g", d, lambda_=0.5),
}
ARGUMENTS = {
    "add1": ["~ . + u"],
    "deltaMethod": ["exp(x)"],
    **dict.fromkeys(("emmeans", "emmip"), ("~ x",)),
    "emtrends": ["~ 1", "x"],
    "linearHypothesis": ["x = 1"],
    **dict.fromkeys(("plot_comparisons", "plot_slopes"), ("x", "x")),
    "plot_predictions": ["x"],
    "sim_ame": ["x"],
    "sim_apply": [np.nansum],
    "vcovCL": ["~ firm + h"],
}
NEED_ALL_ROWS = {"sim_ame", "bptest", "influence_measures", "augment", "plot", "avPlots"}
NEED_ALL_ROWS |= {"termplot", "crPlots", "residualPlots", "influencePlot", "qqPlot"}
NEED_ALL_ROWS |= {
    form + verb
    for form in ("", "avg_", "plot_")
    for verb in ("predictions", "comparisons", "slopes")
}
NEED_ALL_ROWS |= {"ref_grid", "emmeans", "emmip", "emtrends"}
NEED_ALL_ROWS |= {"roc", "auc", "confusion_matrix", "simulate"}
NEED_ALL_ROWS |= {"dwtest", "bgtest", "resettest", "gqtest", "durbinWatsonTest", "ncvTest"}
NEED_ALL_ROWS |= {"outlierTest", "boxcox", "powerTransform", "lrtest", "waldtest", "lm_influence"}
NEED_ALL_ROWS |= {"NeweyWest", "vcovHAC", "kernHAC", "bwAndrews", "bwNeweyWest", "vcovPL", "vcovPC"}
VERBS = [name for name in rstyle.__all__ if getattr(Fit, name, None) is getattr(rstyle, name)]


@functools.cache
def fits(fitter):
    return both(FITTERS[fitter])


def check_verb(verb, found, expected):
    def outcome(fit):
        rstyle.set_seed(1)
        try:
            return getattr(fit, verb)(*ARGUMENTS.get(verb, []))
        except RStyleError as error:
            return error

    result = outcome(found)
    if isinstance(result, RStyleError) and "Dask" in str(result):
        assert verb in NEED_ALL_ROWS
    else:
        assert_same(result, outcome(expected))


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize("fitter", FITTERS)
def test_a_verb_agrees_or_says_why_not(fitter, verb):
    with dask.config.set(scheduler="synchronous"):
        check_verb(verb, *fits(fitter))


@pytest.mark.parametrize("fitter", FITTERS)
def test_every_attribute_is_there_or_says_why_not(fitter):
    fit, refused = fits(fitter)[0], set()
    for name in dir(fit):
        try:
            getattr(fit, name)
        except RStyleError:
            refused.add(name)
    assert refused <= {"effects", "na_action", "qr", "df_residual"}


@pytest.mark.parametrize(
    "work",
    [
        lambda d: summary(glm("cbind(s, f) ~ x + g", "binomial", d, weights="w")),
        lambda d: summary(glm("s ~ x + g", "poisson", d, offset="log(z)")),
        lambda d: summary(glm("z ~ x + h", rstyle.Gamma("log"), d, weights="w")),
        lambda d: summary(rstyle.glm_nb("I(s * f) ~ x", d)),
        lambda d: summary(lm("y ~ x + g", d, weights=d.z, subset=d.u > 0.2, offset=d.u)),
        lambda d: summary(lm("y ~ x + g", d, subset="m > mean(u)", contrasts={"g": "contr.sum"})),
        lambda d: summary(lm("y ~ x + g", d), vcov="~ interaction(g, k)"),
        lambda d: lm("y ~ x", d, weights="w").vcovCL(d.firm),
        lambda d: anova(lm("y ~ x", d), lm("y ~ x + g", d)),
        lambda d: coef(rstyle.step(lm("y ~ x + u + g + h", d), trace=0)),
        lambda d: summary(rstyle.regsubsets("y ~ x + log(z) + u + g", d)).bic,
        lambda d: summary(rstyle.regsubsets("y ~ x + log(z) + u + g", d).select("bic")),
        lambda d: coef(glmnet("y ~ x + z + g", d, weights="w", offset="u"), [0.3, 1e-9]),
        lambda d: predict(glmnet("y ~ x + m + g", d), s=0.1),
        lambda d: predict(glmnet("y ~ x + m + h", rows()), d, s=[0.1, 0.2]),
        lambda d: predict(lm("y ~ x + m + h", rows()), d, interval="confidence", vcov="HC1"),
        lambda d: predict(lm("y ~ x", d, weights="z"), d, interval="prediction"),
        lambda d: predict(lm("y ~ x", d), d, interval="prediction", weights="z / mean(z)"),
        lambda d: predict(lm("y ~ x + g", d), d, type="terms"),
        lambda d: predict(glm("s ~ x", "poisson", d), d, se_fit=True, type="response").se_fit,
        lambda d: d.assign(r=lm("y ~ x + m", d).resid()).r,
        lambda d: setx(lm("y ~ c + cut(u, 3) + x + I(x > 0) + day + h", d, weights="w"), h="q"),
        lambda d: rstyle.model_matrix("~ g + scale(x)", d),
        lambda d: coef(lm("y ~ x", rows().head(9)).update(data=d)),
        lambda d: coef(lm("y ~ x", d, weights=d.z).update(data=rows().head(9))),
        lambda d: coef(lm("y ~ x", d, weights=d.z).update(data=d.assign(y=d.u))),
        lambda d: coef(lm("y ~ x", d, weights=1 / lm("z ~ x", d).fitted() ** 2)),
        lambda d: lm("y ~ x", d).vcovCL(d.firm + 2**60),
        lambda d: coef(lm("y ~ x", rows()[::-1], weights=d.z, subset=d.u > 0.2)),
        lambda d: (lambda centre: coef(lm("y ~ I(x - centre)", d)))(d.x.mean()),
    ],
)
def test_other_work_agrees(work):
    assert_same(*both(work))


@pytest.mark.parametrize(
    "work",
    [
        lambda d: lm("y ~ x", d, weights=np.ones(400)),
        lambda d: lm("y ~ x", d, subset=[1, 2, 3]),
        lambda d: lm("y ~ x", d).vcovCL("~ firm", type="HC3"),
        lambda d: lm("y ~ x", d).vcovCL(np.arange(400)),
        lambda d: lm("y ~ x", d).sim(bootstrap=True),
        lambda d: setx(lm("y ~ x", d), fn=rstyle.median),
        lambda d: anova(glm("s ~ x", "poisson", d), test="Rao"),
        lambda d: glmnet("yes ~ x + z", d, family="binomial"),
        lambda d: rstyle.cv_glmnet("y ~ x + z", d),
        lambda d: rstyle.regsubsets("y ~ x + z", d).cv(),
        lambda d: rstyle.cv_glm(d, glm("y ~ x", data=d)),
        lambda d: rstyle.boot(d, lambda each, rows: 0, 2),
        lambda d: glmnet(d[["x", "z"]], d.y),
        lambda d: rstyle.regsubsets(d[["x", "z"]], d.y),
    ],
)
def test_other_work_is_refused_with_a_way_out(work):
    with pytest.raises(RStyleError, match=r"Dask|compute\(\)"):
        work(partitioned(rows()))


@pytest.mark.parametrize("verb", ["augment", "avPlots", "bptest", "influence_measures", "plot"])
def test_what_needs_all_the_rows_is_refused_by_its_name(verb):
    with pytest.raises(RStyleError, match=rf"^{verb}\(\) needs all the rows in memory at once"):
        getattr(rstyle, verb)(lm("y ~ x", partitioned(rows())))


def test_numbers_with_a_few_rare_words_do_not_pass_for_a_factor():
    with pytest.raises(RStyleError, match="it holds numbers"):
        lm("y ~ ifelse(u < 0.05, g, firm)", partitioned(rows()))


def test_a_series_that_dask_would_pair_wrongly_is_refused():
    repeating = rows().set_axis(np.arange(400) % 90)
    d, other = partitioned(repeating), partitioned(repeating[["z"]])
    with pytest.raises(RStyleError, match="another Dask frame"):
        lm("y ~ x", d, weights=other.z)
    d = partitioned(rows())
    with pytest.raises(RStyleError, match="lacks some of their labels"):
        lm("y ~ x", d, weights=d.z[d.x > 0])


def test_a_function_whose_dates_have_times_in_one_partition_is_refused():
    hours = np.where(rows().index < 330, 24 * rows().k, 24 * rows().k + 1)
    hours[[5, 6]] = -24, 240
    with pytest.raises(RStyleError, match="time of day"):
        lm("y ~ stamped(hours)", partitioned(rows().assign(hours=hours)))


@pytest.mark.parametrize("column", ["y", "g"])
def test_data_that_changes_between_passes_is_refused(column):
    d = rows().copy()
    fit = lm("y ~ x + g", dd.from_map(lambda i: d.iloc[i : i + 200], [0, 200], meta=d.iloc[:0]))
    d.loc[3, column] = d.loc[360, column]
    with pytest.raises(RStyleError, match=f"'{column}' has changed"):
        fit.vcovHC()


def test_an_ill_conditioned_fit_keeps_the_digits_that_it_has_in_memory():
    d = pd.DataFrame({"x": np.linspace(3, 9, 400).round(3)})
    d["y"] = np.sin(d.x).round(4)
    formula = "y ~ x + " + " + ".join(f"I(x^{power})" for power in range(2, 10))
    assert_allclose(*(coef(lm(formula, each, tol=1e-12)) for each in (partitioned(d), d)), 1e-10)


def test_plot_ci_draws_the_bands_of_a_fit_in_memory():
    def band(fit):
        rstyle.set_seed(1)
        axes = rstyle.plot_ci(rstyle.sim(fit, setx(fit, x=[0, 1, 2])), ax=Figure().subplots())
        return axes.collections[0].get_paths()[0].vertices

    assert_allclose(*map(band, fits("lm")))


def test_the_summary_leaves_out_the_quartiles_and_results_by_row_are_lazy():
    fit = fits("lm")[0]
    assert "Residuals:" not in repr(summary(fit))
    assert isinstance(fit.residuals, dd.Series)
    assert isinstance(predict(fit, partitioned(rows()), interval="confidence"), dd.DataFrame)


def test_parquet_and_categories_found_in_each_partition(tmp_path):
    dd.from_pandas(rows(), npartitions=4).to_parquet(tmp_path)
    d = dd.read_parquet(tmp_path)
    d["g"] = d.g.astype("category")
    fit = lm("y ~ g + c + day + h", d)
    d["y"] = 0.0
    assert_same(
        coef(pickle.loads(pickle.dumps(fit)).update()), coef(lm("y ~ g + c + day + h", rows()))
    )


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        yield client


def test_on_worker_processes(client):
    for verb in ("vcovHC", "rstudent", "sim"):
        check_verb(verb, *fits("weighted"))
    assert_same(*(fit.vcovCL("~ firm") for fit in fits("logit")))
    assert_same(*both(lambda d: coef(glm("z ~ x + g", "gaussian", d))))


def test_functions_travel_without_the_data_and_with_the_options(client):
    d = partitioned(rows())
    with rstyle.options(scipen=10):
        found, expected = (lm("y ~ factor(k * 1e5) + poly(x, 2)", each) for each in (d, rows()))
        assert_same(coef(found), coef(expected))
    job = found.resid().expr.func
    assert len(pickle.dumps(job)) < len(pickle.dumps(rows())) / 4


def test_a_worker_that_dies_during_a_fit_changes_nothing(client, tmp_path):
    def dying_on_the_second_read(part, partition_info):
        if partition_info["number"] == 3:
            (tmp_path / str(count := len(os.listdir(tmp_path)))).write_text(str(os.getpid()))
            if count == 1:
                os._exit(1)
        return part

    d = partitioned(rows())
    doomed = d.map_partitions(dying_on_the_second_read, meta=d._meta)
    found, expected = (lm("y ~ x + g", each) for each in (doomed, d))
    assert (tmp_path / "1").read_text() != (tmp_path / "2").read_text()
    assert list(coef(found)) == list(coef(expected))
    assert_same(coef(found), coef(lm("y ~ x + g", rows())))

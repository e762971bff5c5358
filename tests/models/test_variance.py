"""`aov`, `manova` and matrix responses. R's printouts are in tests/cases/anova.toml."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rstyle
from rstyle import (
    Fit,
    RStyleError,
    RStyleWarning,
    TukeyHSD,
    anova,
    aov,
    coef,
    data,
    lm,
    manova,
    model_tables,
    predict,
    summary,
    summary_aov,
    summary_lm,
    tidy,
)

VERBS = [name for name in rstyle.__all__ if getattr(Fit, name, None) is getattr(rstyle, name)]


def trial(seed=0, subjects=12, gaps=0):
    """Each subject is in one group, and is seen at three times."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(subjects), 3)
    d = pd.DataFrame(
        {
            "subject": [f"s{i}" for i in subject],
            "group": np.array(["a", "b", "c"])[subject % 3],
            "time": ["t1", "t2", "t3"] * subjects,
            "y": rng.normal(size=subjects)[subject] + rng.normal(size=len(subject)),
            "z": rng.normal(size=len(subject)),
            "x": rng.normal(size=len(subject)),
            "w": rng.integers(1, 4, len(subject)),
        }
    )
    d.loc[rng.choice(len(d), gaps, replace=False), "y"] = np.nan
    return d


OF_ANY_FIT = {"nobs", "formula", "update", "model_matrix", "model_frame", "setx", "glance"}
OF_ANY_FIT |= {"summary", "coef", "coefficients", "tidy"}
OF_A_MATRIX = {"fitted", "fitted_values", "resid", "residuals", "predict", "vcov", "confint"}
OF_A_MATRIX |= {"anova", "sigma", "deviance"}


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize(
    ("fitter", "formula", "answered", "reason"),
    [
        (lm, "cbind(y, z) ~ group", OF_ANY_FIT | OF_A_MATRIX, "matrix response"),
        (aov, "y ~ group + Error(subject)", OF_ANY_FIT, r"Error\(\) strata"),
    ],
    ids=["matrix", "strata"],
)
def test_a_verb_answers_or_says_why_not(verb, fitter, formula, answered, reason):
    fit = fitter(formula, trial())
    if verb in answered:
        assert repr(getattr(rstyle, verb)(fit))
    else:
        with pytest.raises(RStyleError, match=reason):
            by = {"by": "group"} if verb.startswith("plot_") else {}
            getattr(rstyle, verb)(
                fit, *[np.sum] * (verb == "sim_apply"), *["group"] * (verb == "sim_ame"), **by
            )


@pytest.mark.parametrize(
    "verb",
    [
        "coef",
        "vcov",
        "confint",
        "resid",
        "predict",
        "hatvalues",
        "drop1",
        "Anova",
        "vcovHC",
        "glance",
    ],
)
def test_an_aov_answers_as_its_lm_does(verb):
    fits = [f("y ~ group + time + x", trial(gaps=3), weights="w") for f in (aov, lm)]
    assert_allclose(*(getattr(rstyle, verb)(fit) for fit in fits))


def test_aov_and_lm_stand_in_for_each_other():
    d = trial()
    small, large = aov("y ~ group", d), lm("y ~ group + time", d)
    assert_allclose(anova(small, large), anova(lm("y ~ group", d), large))
    assert repr(aov(large)) == repr(aov("y ~ group + time", d))
    assert_allclose(summary_aov(large), anova(large))
    assert_allclose(summary_lm(aov(large)).coefficients, summary(large).coefficients)
    assert type(rstyle.step(aov(large), trace=0)) is type(small)


@pytest.mark.parametrize("seed", range(4))
def test_each_response_is_fitted_as_if_alone(seed):
    d, right = trial(seed, gaps=seed), "group + x + I(2 * x) + offset(w)"
    d["w"] -= 1  # some rows count for nothing
    fit = lm(f"cbind(y, z) ~ {right}", d, weights="w", na_action="na.exclude")
    for name in "yz":
        same = d.assign(z=d.z.mask(d.y.isna()))
        alone = lm(f"{name} ~ {right}", same, weights="w", na_action="na.exclude")
        for verb in (coef, rstyle.resid, rstyle.fitted, rstyle.sigma, rstyle.deviance):
            assert_allclose(verb(fit)[name], verb(alone), atol=1e-12)
        assert_allclose(predict(fit, d)[name], predict(alone, d))
        own = [f"{name}:{each}" for each in coef(alone).index]
        assert_allclose(rstyle.vcov(fit).loc[own, own], rstyle.vcov(alone))
        assert_allclose(rstyle.confint(fit, own), rstyle.confint(alone))
        assert_allclose(summary(fit)[name].coefficients, summary(alone).coefficients)
        assert_allclose(tidy(fit).query("response == @name").p_value, tidy(alone).p_value)


def test_two_groups_give_hotellings_test_by_all_four_statistics():
    d = trial().query("group != 'c'")
    a, b = (part[["y", "z"]] for _, part in d.groupby("group"))
    gap, n = a.mean() - b.mean(), len(d)
    t2 = n / 4 * gap @ np.linalg.solve((a.cov() + b.cov()) / 2, gap)
    for test in ("Pillai", "Wilks", "Hotelling-Lawley", "Roy"):
        table = tidy(manova("cbind(y, z) ~ group", d), test)
        assert_allclose(table.statistic[1], t2 * (n - 3) / (2 * (n - 2)))


def test_the_strata_are_the_subjects_means_and_what_those_leave():
    d = trial()
    strata = summary(aov("y ~ group * time + Error(subject)", d))
    means = d.groupby(["subject", "group"], as_index=False).y.mean()
    assert_allclose(strata["subject"]["F value"], anova(lm("y ~ group", means))["F value"])
    assert_allclose(strata["Within"], anova(lm("y ~ subject + group * time", d)).iloc[1:])


@pytest.mark.parametrize("error", ["subject", "subject/time", "subject + time", "group/subject"])
@pytest.mark.parametrize("gaps", [0, 5])
@pytest.mark.filterwarnings("ignore:The Error")
def test_the_strata_share_out_the_total_whatever_the_units(error, gaps):
    d = trial(gaps=gaps)
    table = tidy(aov(f"y ~ x + group + Error({error})", d))
    assert table.df.sum() == d.y.count() - 1
    assert_allclose(table.sumsq.sum(), d.y.var() * (d.y.count() - 1))
    assert_allclose(tidy(aov(f"y ~ I(x / 1e9) + group + Error({error})", d)).sumsq, table.sumsq)


@pytest.mark.parametrize("error", ["subject/time", "time * group", "time + group:time", "time/w"])
@pytest.mark.parametrize("gaps", [0, 5])
@pytest.mark.filterwarnings("ignore:The Error")
def test_a_stratum_is_what_its_term_adds_to_a_linear_model(error, gaps):
    d = trial(gaps=gaps)
    strata, terms = tidy(aov(f"y ~ Error({error})", d)), tidy(aov(f"y ~ {error}", d))
    assert_allclose(strata[["df", "sumsq"]], terms[["df", "sumsq"]])


def test_an_empty_cell_of_the_error_model_is_reported():
    with pytest.warns(RStyleWarning, match="singular"):
        aov("y ~ time + Error(subject/time)", trial(gaps=1))


def test_one_way_comparisons_are_scipys():
    d = trial(gaps=4).dropna()
    theirs = stats.tukey_hsd(*(part.y for _, part in d.groupby("group")))
    table, pairs = tidy(TukeyHSD(aov("y ~ group", d))), ([1, 2, 2], [0, 0, 1])
    assert table.contrast.tolist() == ["b-a", "c-a", "c-b"]
    assert_allclose(table.adj_p_value, theirs.pvalue[pairs])
    assert_allclose(table.conf_low, theirs.confidence_interval().low[pairs])


def test_weighted_comparisons_are_the_models_own_in_any_units():
    for weights in ("w", "100 * w"):
        fit = aov("y ~ group", trial(), subset="group != 'c'", weights=weights)
        assert_allclose(TukeyHSD(fit).group.iloc[0, 1:3], rstyle.confint(fit).iloc[1])


def test_comparisons_that_confounding_has_biased_are_refused():
    d = data("mtcars")
    fit = aov("mpg ~ factor(cyl) + factor(am)", d)
    with pytest.raises(RStyleError, match="too unbalanced"):
        TukeyHSD(fit)
    means = d.groupby("cyl").mpg.mean()
    assert_allclose(TukeyHSD(fit, which="factor(cyl)")[1]["diff"].iloc[0], means[6] - means[4])


def test_the_plot_draws_each_interval_beside_its_name():
    result = TukeyHSD(aov("y ~ group + time", trial()))
    panel = rstyle.plot(result, col="red").axes[1]
    drawn = np.array(panel.collections[0].get_segments())
    assert_allclose(drawn[:, :, 0], result.time[["lwr", "upr"]])
    assert_allclose(drawn[:, 0, 1], panel.get_yticks())
    assert [label.get_text() for label in panel.get_yticklabels()] == list(result.time.index)


def test_the_parts_of_a_split_interaction_make_the_whole():
    split = {"subject": {"a": 1, "b": range(2, 12)}, "time": {"x": 1, "y": 2}}
    table = summary(aov("y ~ subject * time", pd.concat([trial(), trial(1)])), split=split)
    parts = table.loc[table.index.str.startswith("  subject:time"), ["Df", "Sum Sq"]]
    assert parts["Df"].tolist() == [1, 10, 1, 10]
    assert_allclose(parts.sum(), table.loc["subject:time", ["Df", "Sum Sq"]])


def test_a_call_prints_though_its_data_has_no_name():
    fits = aov("y ~ group", trial()), manova("cbind(y, z) ~ group", trial())
    for result in (*fits, TukeyHSD(fits[0])):
        assert "~ group, data = <36 x 7 frame>)" in repr(result)


def test_small_means_keep_their_digits_beside_their_counts():
    d = {"y": [0.00123, 0.00123, 0.001, 0.001, 0.001], "a": list("uuuvv"), "b": list("ppqpq")}
    assert "0.00123" in repr(model_tables(aov("y ~ a * b", d), "means", cterms="a:b"))


def test_the_tables_of_means_are_the_cells_means():
    d = trial()
    result = model_tables(aov("y ~ group * time + Error(subject)", d), "means")
    assert_allclose(result.tables["group:time"], d.pivot_table("y", "group", "time"))
    assert result.n.to_dict() == {"group": 12, "time": 12, "group:time": 4}
    cells = tidy(result).set_index("level").estimate
    assert_allclose(cells["b:t3"], d.query("group == 'b' and time == 't3'").y.mean())


@pytest.mark.parametrize("formula", ["y ~ group", "y ~ time + Error(subject)", "cbind(y, z) ~ x"])
def test_a_fit_and_its_summary_survive_a_pickle_and_need_no_labels(formula):
    d = trial(gaps=2)
    fit = aov(formula, d)
    for each in (fit, summary(fit)):
        assert repr(pickle.loads(pickle.dumps(each))) == repr(each)
    assert repr(summary(aov(formula, d.to_dict("list")))) == repr(summary(fit))


@pytest.mark.parametrize("formula", ["y ~ group * time", "y ~ group * time + Error(subject)"])
def test_dask_gives_the_same_tables(formula):
    d = trial()
    held = pytest.importorskip("dask.dataframe").from_pandas(d, npartitions=3)
    for verb in (summary, model_tables):
        assert repr(verb(aov(formula, held))) == repr(verb(aov(formula, d)))
    with pytest.raises(RStyleError, match="A matrix response"):
        lm("cbind(y, z) ~ x", held)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: aov("y ~ time + Error(w)", d), r"Write factor\(w\)"),
        (lambda d: aov("y ~ Error(time) + Error(subject)", d), "one Error"),
        (lambda d: aov("y ~ x + Error()", d), "one Error"),
        (lambda d: aov("y ~ x + Error(subject)", d, weights="w"), "no weights"),
        (lambda d: aov("cbind(y, z) ~ Error(subject)", d), "one response"),
        (lambda d: aov(lm("y ~ x", d), d), "no other argument"),
        (lambda d: lm("y ~ x + Error(subject)", d), "aov"),
        (lambda d: summary(aov("y ~ time", d), split={"time": 1}), "dict of dicts"),
        (lambda d: summary(aov("y ~ time", d), split={"time": {"a": 3}}), "from 1 to 2"),
        (lambda d: lm("cbind(y * 1e200, z) ~ x", d), "Change its units"),
        (lambda d: aov("y / 1e200 ~ x + Error(subject)", d), "Change its units"),
        (lambda d: manova("y ~ group", d), "several responses"),
        (lambda d: summary(manova("cbind(y, z, y + z) ~ group", d)), "response 3"),
        (lambda d: summary(manova("cbind(y, x) ~ x", d)), "response 2"),
        (lambda d: summary(manova("cbind(y, z) ~ time", d[:4])), "degrees of freedom"),
        (lambda d: summary(manova("cbind(y, z) ~ x", d), "F"), "test="),
        (lambda d: anova(lm("cbind(y, z) ~ 1", d), lm("cbind(z, y) ~ x", d)), "same responses"),
        (lambda d: anova(lm("cbind(y, z) ~ 1", d), lm("y ~ x", d)), "same responses"),
        (lambda d: predict(lm("cbind(y, z) ~ x", d), se_fit=True), "se_fit"),
        (lambda d: TukeyHSD(aov("y ~ w", d)), r"factor\(w\)"),
        (lambda d: TukeyHSD(aov("y ~ 1", d)), "with a factor"),
        (lambda d: TukeyHSD(aov("y ~ time", d[:3])), "degrees of freedom"),
        (lambda d: TukeyHSD(aov("y ~ time", d), "tine"), "'time'"),
        (lambda d: TukeyHSD(aov("y ~ time + Error(subject)", d)), "strata"),
        (lambda d: TukeyHSD(rstyle.glm("y ~ time", data=d)), "aov"),
        (lambda d: model_tables(aov("y ~ time", d, weights="w")), "weights"),
        (lambda d: model_tables(aov("y ~ time + Error(subject)", d[1:])), "one stratum"),
        (lambda d: model_tables(aov("y ~ time + Error(subject)", d), "means", True), "se="),
        (lambda d: summary(aov("y ~ time + Error(subject)", d))[0], "from 1"),
    ],
)
def test_a_refusal_names_its_cause(call, words):
    with pytest.raises(RStyleError, match=words):
        call(trial())

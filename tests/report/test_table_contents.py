"""What `regression_table`, `summary_table` and `format_table` say."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rstyle as r
from tests.report.reading import by_label, cells, rows_of

MTCARS = r.data("mtcars")
SHORT, LONG = r.lm("mpg ~ wt", MTCARS), r.lm("mpg ~ wt + hp + factor(cyl)", MTCARS)
LOGIT = r.glm("am ~ wt", r.binomial, MTCARS)


def labelled(**labels):
    d = MTCARS.copy()
    d.attrs["variable_labels"] = labels
    return d


def test_labels_come_from_a_stata_file_and_survive_a_refit_and_a_pickle(tmp_path):
    labels = {"mpg": "Fuel use", "wt": "Weight", "cyl": "Cylinders", "hp": "Power"}
    pd.DataFrame(MTCARS).to_stata(tmp_path / "d.dta", variable_labels=labels, write_index=False)
    fit = r.lm("mpg ~ wt * factor(cyl)", r.read_dta(tmp_path / "d.dta"))
    fit = pickle.loads(pickle.dumps(r.update(fit, ". ~ . + log(hp)")))
    rows = by_label(fit, omit="(Intercept)", statistics="response")
    assert list(rows) == [
        *("Weight", "Cylinders: 6", "Cylinders: 8", "log(Power)"),
        *("Weight × Cylinders: 6", "Weight × Cylinders: 8", "Response"),
    ]
    assert rows["Response"] == ["Fuel use"]
    assert list(by_label(fit, r_names=True, statistics=[])) == list(fit.coef().index)


def test_variables_with_one_label_keep_their_own_rows():
    d = labelled(wt="Size", disp="Size", hp="qsec")
    rows = by_label([r.lm(f"mpg ~ {x}", d) for x in ("wt", "disp", "hp", "qsec")], statistics=[])
    assert list(rows)[1:] == ["Size (wt)", "Size (disp)", "qsec (hp)", "qsec"]


def test_a_numbered_contrast_does_not_pass_for_a_level():
    fit = r.lm("mpg ~ factor(carb)", MTCARS, contrasts={"factor(carb)": "contr.sum"})
    assert list(by_label(fit))[1] == "carb: contrast 1"


def test_renaming_a_variable_reaches_its_levels_its_interactions_and_the_response():
    fit = r.lm("mpg ~ wt * factor(am)", MTCARS)
    rows = by_label(fit, rename={"am": "Manual", "wt": "Weight", "mpg": "Fuel"})
    assert list(rows)[1:4] == ["Weight", "Manual: 1", "Weight × Manual: 1"]
    assert rows["Response"] == ["Fuel"]


def test_each_category_has_a_panel():
    fit = r.multinom("factor(gear) ~ wt", MTCARS)
    rows = cells(fit, keep="wt", stars=False, statistics=[])
    four, five = (f"{value:.3f}" for value in fit.coef()["wt"])
    assert [row for row in rows[1:-1] if row[0]] == [
        ["gear: 4"],
        ["wt", four],
        ["gear: 5"],
        ["wt", five],
    ]


@pytest.mark.parametrize("hiding", [{"omit": "factor(cyl)"}, {"keep": "wt"}])
def test_hidden_dummies_leave_a_trace(hiding):
    assert by_label(SHORT, LONG, **hiding)["cyl effects"] == ["No", "Yes"]
    assert "cyl effects" not in by_label(SHORT, LONG, indicate=False, **hiding)


def test_a_named_set_of_controls():
    some = r.lm("mpg ~ wt + hp", MTCARS)
    rows = by_label(SHORT, some, LONG, indicate={"Controls": ["hp", "factor(cyl)"]}, statistics=[])
    assert list(rows) == ["(Intercept)", "wt", "Controls"]
    assert rows["Controls"] == ["No", "Some", "Yes"]


@pytest.mark.parametrize(
    "fit",
    [
        LOGIT,
        r.glm("carb ~ wt + offset(log(hp))", r.poisson, MTCARS, weights="gear"),
        r.polr("factor(gear) ~ wt", MTCARS, weights="carb"),
        r.multinom("factor(gear) ~ wt", MTCARS),
    ],
    ids=["logit", "poisson", "polr", "multinom"],
)
def test_pseudo_r_squared_is_mcfaddens(fit):
    expected = 1 - fit.logLik() / r.update(fit, ". ~ . - wt").logLik()
    assert float(by_label(fit, digits=8)["Pseudo R-squared"][0]) == pytest.approx(expected, 1e-6)


def test_no_pseudo_r_squared_where_a_dispersion_is_estimated():
    fits = [r.glm("carb ~ wt", family, MTCARS) for family in (r.gaussian, r.quasipoisson)]
    assert "Pseudo R-squared" not in by_label(fits)


def test_clusters_and_added_rows():
    added = {"Sample": ["All", None], "Mean": {"(2)": 1.5}, "Observations": {"(1)": "n/a"}}
    rows = by_label(SHORT, LONG, vcov=[None, "~ carb"], add_rows=added)
    assert [rows[label] for label in ("Clusters", *added)] == [
        ["", "6"],
        ["All", ""],
        ["", "1.500"],
        ["n/a", "32"],
    ]


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.rename(columns=lambda name: name.replace("_", ".")),
        lambda frame: frame.set_index("term").rename(index={"(Intercept)": "Intercept"}),
        lambda frame: pl.DataFrame(frame.to_dict("list")),
    ],
)
@pytest.mark.parametrize("conf_int", [False, True])
def test_a_tidy_frame_stands_as_its_fit_does(convert, conf_int):
    frame = convert(r.tidy(LONG, conf_int=True))
    _, *rows, _ = cells(frame, LONG, statistics=[], conf_int=conf_int)
    assert len(rows) == 10 and all(first == second for _, first, second in rows)


def test_the_notes_say_what_a_frame_lacks_and_what_was_exponentiated():
    frame = r.tidy(LOGIT).drop(columns="p_value")
    *rows, (notes,) = cells({"A": LOGIT, "B": frame}, exponentiate={"A": True}, vcov="HC1")
    assert rows[3][1:] == ["0.018*", "-4.024"]
    assert "Coefficients of A are exponentiated" in notes and "of B: as supplied" in notes
    assert "Estimates of B came without p-values" in notes


def test_a_frames_other_columns_make_panels():
    frame = pd.DataFrame(
        {"term": "cyl", "contrast": "6 - 4", "am": [0, 1], "estimate": [1.0, 2.0], "n": [5, 6]}
    )
    assert cells(frame)[1:-1] == [
        ["am = 0"],
        ["cyl: 6 - 4", "1.000"],
        ["am = 1"],
        ["cyl: 6 - 4", "2.000"],
    ]


def test_effects_share_their_fits_rows_and_labels_but_only_against_its_reference():
    fit = r.lm("mpg ~ wt + factor(cyl)", labelled(wt="Weight"))
    _, _, _, *rows, _ = cells(fit, r.avg_slopes(fit), stars=False, statistics="nobs")
    assert len(rows) == 7 and all(first == second for _, first, second in rows)
    pairs = r.avg_comparisons(fit, variables={"cyl": "pairwise"})
    assert list(by_label(fit, pairs, statistics=[]))[2:] == ["cyl: 6", "cyl: 8", "cyl: 8 - 6"]
    assert "Weight" in by_label(r.avg_slopes(fit))


def test_a_mixed_model_reports_its_variances_and_groups():
    rows = by_label(r.lmer("Reaction ~ Days + (Days | Subject)", r.data("sleepstudy")), digits=2)
    assert (
        rows.items()
        >= {
            "SD of (Intercept) by Subject": ["24.74"],
            "Corr. of (Intercept), Days by Subject": ["0.07"],
            "SD of residuals": ["25.59"],
            "Groups: Subject": ["18"],
            "Estimator": ["REML"],
        }.items()
    )


def test_absorbed_effects_and_dummies_share_a_row_as_an_instrumented_variable_does():
    d = r.data("Grunfeld")
    fits = [
        r.lm("inv ~ value + factor(firm)", d),
        r.feols("inv ~ value | firm + year", d, cluster="~firm"),
        r.feols("inv ~ 1 | firm | value ~ capital", d),
        r.plm("inv ~ value", d, index=["firm", "year"]),
    ]
    rows = by_label(fits, omit="factor(firm)")
    assert rows["firm effects"] == ["Yes"] * 4 and all(rows["value"])
    assert rows["year effects"] == ["No", "Yes", "No", "No"]
    assert rows["Clusters"] == ["", "10", "", ""]
    assert rows["Estimator"][-1] == "within"


def test_fixests_dummies_are_labelled_and_leave_a_trace():
    fit = r.feols("mpg ~ wt + i(gear)", labelled(gear="Gears"))
    assert "Gears: 4" in by_label(fit)
    assert by_label(fit, keep="wt")["Gears effects"] == ["Yes"]


def test_marginal_means_on_the_responses_scale_and_adjusted_contrasts():
    fit = r.glm("carb ~ factor(cyl)", r.poisson, MTCARS)
    means = r.emmeans(fit, "~ cyl", type="response")
    assert by_label(means, stars=False)["cyl: 8"] == ["3.500"]
    *rows, (notes,) = cells(r.pairs(means))
    assert rows[3][1] == "0.442*" and "adjusted for multiple" in notes


def test_each_part_of_a_model_has_a_panel():
    fit = r.zeroinfl("art ~ fem | ment", r.data("bioChemists"), dist="negbin")
    labels = list(by_label(fit, omit="(Intercept)", rename={"zero": "Zeros"}, statistics=[]))
    assert labels == ["count", "fem: Women", "Log(theta)", "Zeros", "ment"]


def test_the_effect_of_a_dummy_shares_the_row_of_its_coefficient():
    fit = r.lm("mpg ~ am", MTCARS)
    assert by_label(fit, r.avg_slopes(fit))["am"] == ["7.245***", "7.245***"]


def test_results_that_do_not_know_their_data_are_not_refused_as_strangers():
    fit = r.lm("mpg ~ factor(cyl)", MTCARS)
    assert "cyl6" in by_label(r.avg_slopes(fit), r.sim_ame(fit, "cyl"))


def test_predictions_on_a_grid_are_labelled_by_its_values_and_not_their_numbers():
    rows = by_label(r.predictions(SHORT, r.datagrid(wt=[2, 3])), stars=False)
    assert rows["wt: 2"] == ["26.596"]


def test_fits_with_nothing_in_common_are_refused_until_the_rows_are_named():
    fits = [SHORT, r.lm("dist ~ speed", r.data("cars"))]
    with pytest.raises(r.RStyleError, match="nothing in common"):
        r.regression_table(fits)
    assert "speed" in by_label(fits, keep=["wt", "speed"])
    assert by_label(fits, rename={"wt": "x", "speed": "x"})["x"] == ["-5.344***", "3.932***"]
    assert "qsec" in by_label(SHORT, r.lm("hp ~ qsec", MTCARS))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"spans": {"A": [1, 3]}}, "neighbours"),
        ({"spans": {"A": [1, 2], "B": [2, 3]}}, "no other head"),
        ({"spans": {"A": 4}}, "from 1 to 3"),
        ({"spans": {"A": "OLS"}}, "'OLS'"),
        ({"add_rows": {"A": "Yes"}}, "1 values for 3"),
        ({"add_rows": [["A", 1, 2, 3]]}, "must be a dict"),
        ({"indicate": "hp"}, "indicate= must be"),
        ({"indicate": {"A": "qsec"}}, "'qsec'"),
        ({"exponentiate": "yes"}, "True or False"),
        ({"label": "a}b"}, "cross-references"),
        ({"file": "table.pdf"}, "must end in"),
        ({"file": "table.txt", "format": "latex"}, "Leave format= out"),
        ({"file": "no/such/folder/table.tex"}, "Cannot write"),
        ({"format": "docx"}, 'file="table.docx"'),
        ({"fits": r.glmnet("mpg ~ wt + hp", MTCARS)}, r"\.select\(\)"),
        ({"fits": MTCARS}, "one column 'estimate'"),
        ({"fits": [SHORT, "latex"]}, "not a str"),
        ({"fits": pd.DataFrame({"estimate": [1, 2]})}, "column 'term'"),
        ({"fits": pd.DataFrame({"term": ["a"], "estimate": ["1,5"]})}, "must be numbers"),
        ({"fits": r.tidy(SHORT), "conf_int": True}, "'conf_low'"),
        ({"fits": r.tidy(SHORT), "vcov": "HC1"}, "not a fit"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(r.RStyleError, match=message):
        r.regression_table(**{"fits": [SHORT, LONG, LOGIT], **arguments})


def described(*given, **arguments):
    return rows_of(r.summary_table(*given, format="html", **arguments))[:-1]


@pytest.mark.parametrize("seed", range(3))
def test_descriptive_statistics_agree_with_pandas(seed):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=60).round(1), "g": rng.choice(["a", "b"], 60)})
    d = d.mask(rng.random(d.shape) < 0.15)
    names = "n missing unique mean sd var se min q25 median q75 max iqr sum"
    spans, _, (_, *row) = described(d, by="g", overall=True, statistics=names.split(), digits=9)
    assert spans == ["", "All", "a", "b", "Missing"]
    expected = [
        [
            *(x.count(), x.isna().sum(), x.nunique(), x.mean(), x.std(), x.var(), x.sem()),
            *(*x.quantile([0, 0.25, 0.5, 0.75, 1]), x.quantile(0.75) - x.quantile(0.25), x.sum()),
        ]
        for x in (d.x, d.x[d.g == "a"], d.x[d.g == "b"], d.x[d.g.isna()])
    ]
    assert list(map(float, row)) == pytest.approx(np.ravel(expected), abs=1e-9)


def test_a_factor_shows_unused_levels_and_gaps_and_an_empty_number_is_na():
    d = {"f": pd.Categorical(["b", "b", None, "a"], ["b", "c", "a"]), "x": [np.nan] * 4}
    assert described(d, statistics={"N": "n", "%": "percent", "Range": np.ptp}) == [
        ["", "N", "%", "Range"],
        ["f: b", "2", "66.7", ""],
        ["f: c", "0", "0.0", ""],
        ["f: a", "1", "33.3", ""],
        ["f: (missing)", "1", "", ""],
        ["x", "0", "", "NA"],
    ]


def test_described_variables_may_be_expressions_with_labels_and_the_callers_names():
    heavy = 3  # noqa: F841
    rows = rows_of(r.summary_table(labelled(hp="Power"), ["log(hp)", "wt > heavy"], format="html"))
    assert [row[:2] for row in rows[1:-1]] == [
        ["log(Power)", "32"],
        ["wt > heavy: FALSE", "12"],
        ["wt > heavy: TRUE", "20"],
    ]


def test_identifiers_and_dates_are_left_out_with_a_warning():
    d = MTCARS[["mpg"]].assign(id=MTCARS.index, day=pd.Timestamp("2020-01-01"))
    with pytest.warns(r.RStyleWarning, match="leaves out 'id', 'day'"):
        assert len(described(d)) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"variables": "mgp"}, "Did you mean 'mpg'"),
        ({"variables": "~ mpg + wt"}, "name of a column"),
        ({"variables": "mean(mpg)"}, "1 values for 32"),
        ({"variables": []}, "empty"),
        ({"by": ["am", "vs"]}, "name of a column"),
        ({"data": {"x": np.arange(60)}, "by": "x"}, "limit of 50"),
        ({"data": MTCARS.iloc[:0]}, "at least one row"),
        ({"overall": True}, "goes with by"),
        ({"statistics": "average"}, "must be one of"),
        ({"statistics": np.sort}, "one value"),
        ({"statistics": ["sd", "sd"]}, "two headed"),
        ({"statistics": "mean", "variables": "factor(am)"}, "needs 'n' or 'percent'"),
        ({"rename": {"mgp": "Fuel"}}, "Did you mean 'mpg'"),
    ],
)
def test_descriptive_refusals(arguments, message):
    with pytest.raises(r.RStyleError, match=message):
        r.summary_table(**{"data": MTCARS, **arguments})


def formatted(x, **arguments):
    return rows_of(r.format_table(x, format="html", **arguments))


def test_a_comparison_of_models_keeps_its_numbers_and_its_heading():
    _, first, second, (notes,) = formatted(r.anova(SHORT, LONG), digits=1)
    assert first == ["1", "30", "278.3", "", "", "", ""]
    assert second == ["2", "27", "160.8", "3", "117.5", "6.6", "0.002"]
    assert "Model 2: mpg ~ wt + hp + factor(cyl)" in notes


def test_the_strata_of_an_anova_are_stacked():
    rows = formatted(r.summary(r.aov("yield ~ N + Error(block)", r.data("npk"))), digits=1)
    assert [row[:4] for row in rows[1:3]] == [
        ["Error: block", "Residuals", "5", "343.3"],
        ["Error: Within", "N", "1", "189.3"],
    ]


def test_a_fit_is_formatted_as_its_tidy_frame():
    assert formatted(SHORT, digits={"statistic": 1}, rename={"wt": "W", "term": ""})[:3:2] == [
        ["", "Estimate", "Std. error", "Statistic", "p-value"],
        ["W", "-5.344", "0.559", "-9.6", "<0.001"],
    ]


def test_named_indexes_label_the_rows_and_two_levels_of_columns_span():
    frame = pd.DataFrame(MTCARS).groupby(["am", "vs"])[["mpg", "wt"]].agg(["size", "max"])
    assert formatted(frame, digits=1)[:3] == [
        ["", "mpg", "wt"],
        ["am", "vs", "size", "max", "size", "max"],
        ["0", "0", "12", "19.2", "12", "5.4"],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [1, 2]}, "not a list"),
        ({"x": MTCARS.iloc[:0]}, "from 1 to"),
        ({"x": pd.DataFrame(np.zeros((50_001, 2)))}, "100,000 cells"),
        ({"digits": {"mgp": 1}}, "Did you mean 'mpg'"),
        ({"rename": {"mgp": "Fuel"}}, "Did you mean 'mpg'"),
    ],
)
def test_formatting_refusals(arguments, message):
    with pytest.raises(r.RStyleError, match=message):
        r.format_table(**{"x": MTCARS, **arguments})

"""prcomp, pcr and plsr beyond the recorded cases: identities, refits, plots and refusals."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import RStyleError, RStyleWarning, data, lm, pcr, plsr, prcomp, set_seed

each_fitter = pytest.mark.parametrize("fitter", [pcr, plsr])
CARS = data("mtcars")


def sample(rows, columns, seed=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    d = pd.DataFrame(x * rng.uniform(0.1, 10, columns) + 50).add_prefix("x")
    return d.assign(y=x[:, 0] - x[:, 1] + rng.normal(size=rows))


@pytest.mark.parametrize("shape", [(30_000, 20), (50, 30), (12, 200)])
def test_prcomp_is_the_svd_with_its_signs(shape):
    x = sample(*shape).to_numpy()
    _, singular, axes = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    found = prcomp(x)
    assert_allclose(found.sdev * np.sqrt(len(x) - 1), singular, atol=1e-9)
    assert_allclose(found.rotation.T[:10], axes[:10], atol=1e-8)
    assert_allclose(found.x.to_numpy() @ found.rotation.to_numpy().T + x.mean(axis=0), x, atol=1e-9)


def test_prcomp_takes_any_table_and_matches_new_columns_by_name():
    d = data("USArrests")
    found = prcomp(d, scale=True)
    for other in (pl.from_pandas(d), d.to_dict("list"), d.to_numpy()):
        assert_allclose(prcomp(other, scale_=True).x, found.x)
    assert_allclose(prcomp("~ .", d, scale=d.std()[::-1]).x, found.x)
    assert_allclose(found.predict(d.iloc[:, ::-1].assign(extra="a")), found.x)
    assert found.x.index.equals(d.index)
    assert d.equals(data("USArrests"))


def test_prcomp_is_tidied():
    found = prcomp(CARS, rank=2)
    assert found.tidy().set_index(["row", "PC"]).value["Valiant", 2] == found.x.PC2["Valiant"]
    assert found.tidy("loadings").query("column == 'hp'").value.tolist() == [*found.rotation.T.hp]
    assert_allclose(found.tidy("eigenvalues").percent[:2], rstyle.explvar(found) / 100, atol=1e-5)


@each_fitter
@pytest.mark.parametrize("scale", [False, True])
def test_all_the_components_give_least_squares(fitter, scale):
    for formula, d in [("Employed ~ .", data("longley")), ("y ~ .", sample(5000, 40))]:
        found = fitter(formula, data=d, scale=scale)
        assert_allclose(found.select(found.ncomp).coef(), lm(formula, d).coef(), 1e-7)


@each_fitter
@pytest.mark.parametrize("scale", [False, True])
def test_components_past_the_rank_change_nothing(fitter, scale):
    d = CARS.assign(both=CARS.wt + CARS.hp + 1000, twice=2 * CARS.wt)
    found = fitter("mpg ~ wt + hp + both + twice", data=d, scale=scale, validation="LOO")
    assert_allclose(found.coef(4), found.coef(2), 1e-6)
    assert_allclose(found.predict(ncomp=4), lm("mpg ~ wt + hp", d).fitted())
    assert_allclose(found.validation.PRESS.iloc[-1], found.validation.PRESS.iloc[1])
    assert rstyle.explvar(found).sum() == pytest.approx(100)


@each_fitter
@pytest.mark.parametrize("shape", [(40, 4), (20, 700), (12_000, 90)])
def test_a_segment_is_predicted_by_a_fit_that_never_saw_it(fitter, shape):
    d = sample(*shape)
    found = fitter("y ~ .", 3, data=d, scale=True, validation="CV").validation
    for segment in found.segments[::9]:
        rows = np.subtract(segment, 1)
        refit = fitter("y ~ .", 3, data=d.drop(rows), scale=True)
        assert_allclose(found.pred.iloc[rows], refit.predict(d.iloc[rows]), atol=1e-8)


@each_fitter
def test_cross_validate_repeats_the_choice(fitter):
    d = sample(40, 8)

    def chosen(rows, ncomp):
        return fitter("y ~ .", data=rows, scale=True, validation="LOO").select(ncomp)

    set_seed(1)
    found = rstyle.cross_validate({"cv": chosen(d, "cv"), "two": chosen(d, 2)}, k=5)
    set_seed(1)
    folds, sizes = (np.asarray(rstyle.sample(40)) - 1) % 5, set()
    for fold in range(5):
        train, test = d[folds != fold], d[folds == fold]
        errors = [rstyle.rmse(test.y, chosen(train, k).predict(test)) for k in ("cv", 2)]
        assert_allclose(found.iloc[fold], errors)
        sizes.add(chosen(train, "cv").ncomp)
    assert len(sizes) > 1


def test_the_copies_of_a_row_share_a_segment():
    found = pcr(
        "mpg ~ wt", data=CARS.iloc[:4], subset=["Datsun 710", *CARS.index[:4]], validation="LOO"
    )
    assert found.validation.segments == [[2], [3], [1, 4], [5]]


def test_a_chosen_fit_is_bootstrapped_and_a_result_is_pickled():
    found = plsr("mpg ~ wt + hp + qsec", data=CARS, validation="CV", segments=4)
    assert repr(pickle.loads(pickle.dumps(found)).summary()) == repr(found.summary())
    fit, row = found.select(), CARS.iloc[[3]]
    draws = np.asarray(rstyle.sim(fit, row, num=30, bootstrap=True).qi.ev)
    assert draws.min() < fit.predict(row).item() < draws.max()


def test_too_many_components_for_the_segments_are_reduced():
    with pytest.warns(RStyleWarning, match="reduced to 6"):
        assert pcr("y ~ .", 7, data=sample(8, 20), validation="LOO").ncomp == 6


def test_the_plots_show_the_numbers():
    found, pca = pcr("mpg ~ .", data=CARS, validation="LOO"), prcomp(CARS, scale=True)
    curves = rstyle.validationplot(found, "MSEP", legendpos="top").lines
    assert_allclose([curve.get_ydata() for curve in curves], rstyle.MSEP(found))
    assert_allclose(
        found.plot(ncomp=2).collections[0].get_offsets()[:, 1], found.validation.pred["2 comps"]
    )
    assert_allclose([bar.get_height() for bar in pca.plot().patches], pca.sdev[:10] ** 2)
    places = {text.get_text(): text.get_position() for text in rstyle.biplot(pca, [2, 3], 0).texts}
    assert_allclose(places["Valiant"], pca.x.loc["Valiant", ["PC2", "PC3"]])
    stretch = np.divide(places["hp"], pca.rotation.loc["hp", ["PC2", "PC3"]].to_numpy())
    assert stretch[0] == pytest.approx(stretch[1])


FLAT = CARS.assign(flat=0.1, rare=np.arange(32) == 4)
REFUSALS = {
    "flat' is constant, so": lambda: prcomp(FLAT, scale=True),
    "flat' is constant, so it": lambda: pcr("mpg ~ wt + flat", data=FLAT, scale=True),
    "column 'flat' is constant, so": lambda: pcr("mpg ~ .", data=FLAT, scale=True, validation="CV"),
    "rareTRUE' is constant once segment 5 is left out": lambda: plsr(
        "mpg ~ wt + rare", data=FLAT, scale=True, validation="LOO"
    ),
    "missing or infinite values, in the column 'Ozone'": lambda: prcomp(data("airquality")),
    "Species.* is not. Leave it out": lambda: prcomp(data("iris")),
    "numeric variables, but": lambda: prcomp("~ .", data("iris")),
    "no response": lambda: prcomp("mpg ~ wt", CARS),
    "at least 2 rows": lambda: prcomp(CARS.head(1)),
    "positive number for each": lambda: prcomp(CARS, scale=[1, 2]),
    "no scores": lambda: rstyle.biplot(prcomp(CARS, retx=False)),
    "two components": lambda: rstyle.biplot(prcomp(CARS, rank=1)),
    "Name the frame": lambda: pcr("mpg ~ wt", CARS),
    "ncomp= must be a whole number from 1 to 2": lambda: pcr("mpg ~ wt + hp", 3, data=CARS),
    "needs a predictor": lambda: pcr("mpg ~ 1", data=CARS),
    "Change its units": lambda: plsr("mpg ~ wt", data=CARS * 1e-100),
    "size beyond": lambda: prcomp(CARS * 1e200, scale=True),
    "response is constant": lambda: pcr("flat ~ wt", data=FLAT),
    "no offset": lambda: pcr("mpg ~ wt + offset(hp)", data=CARS),
    "centring fits one": lambda: pcr("mpg ~ wt - 1", data=CARS),
    "segments= goes with": lambda: pcr("mpg ~ wt", data=CARS, segments=5),
    "1 to 32, once": lambda: pcr("mpg ~ wt", data=CARS, validation="CV", segments=[[1], [2]]),
    "method= must be": lambda: plsr("mpg ~ wt", data=CARS, method="simpls"),
    "needs a number of components": lambda: pcr("mpg ~ wt", data=CARS).select(),
    "needs newdata": lambda: rstyle.RMSEP(pcr("mpg ~ wt", data=CARS), "test"),
    "result of pcr": lambda: rstyle.RMSEP(lm("mpg ~ wt", CARS)),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_bad_input_is_refused(words):
    with pytest.raises(RStyleError, match=words):
        REFUSALS[words]()


@each_fitter
def test_new_rows_may_be_those_of_the_model_matrix(fitter):
    d = data("Hitters").dropna()
    found, x = fitter("Salary ~ .", 5, data=d), rstyle.model_matrix("Salary ~ .", d)
    expected = found.predict(d, ncomp=3)
    assert found.predict(x, ncomp=3).index.equals(d.index)
    for rows in (x, x.iloc[:, :0:-1], x.to_numpy()[:, 1:]):
        assert_allclose(found.predict(rows, ncomp=3), expected)
    assert_allclose(found.fitted_values["3 comps"], expected)
    assert_allclose(found.coefficients["3 comps"], found.coef(3))
    with pytest.raises(RStyleError, match="has 20 columns, but the fit has 19"):
        found.predict(x.to_numpy())


def test_a_formula_takes_the_scores():
    pca, found = prcomp(CARS.iloc[:, 1:]), pcr("mpg ~ .", 2, data=CARS)  # noqa: F841
    for scores in ("pca$x[, 1:2]", "found$scores"):
        assert_allclose(lm(f"mpg ~ {scores}", CARS).fitted(), found.predict(ncomp=2))


def test_components_can_be_turned_round():
    pca = prcomp(CARS)
    pca.rotation, pca.x = -pca.rotation, -pca.x
    assert_allclose(pca.predict(CARS), pca.x, atol=1e-9)


def test_variances_print_without_names_until_they_are_reordered():
    sdev = prcomp(data("USArrests"), scale=True).sdev
    assert repr(round(sdev**2, 2)) == "[1] 2.48 0.99 0.36 0.17"
    assert repr(sdev.sort_values()).split()[:4] == ["4", "3", "2", "1"]


def test_a_failure_in_a_fold_is_given_its_own_cause():
    fit = pcr("mpg ~ wt + one", data=CARS.assign(one=np.arange(32) == 0), scale=True).select(1)
    with pytest.raises(RStyleError, match=r"With one fold left out, the model fails. The column"):
        rstyle.cross_validate({"pcr": fit})


def test_a_wide_frame_is_read_as_its_columns_are():
    d = sample(20, 300).assign(x250=np.arange(20), x251=2**60 + np.arange(20) * 2**55)
    assert (rstyle.model_matrix("y ~ . - 1", d) == d.drop(columns="y").astype(float)).all(axis=None)


def test_a_biplot_of_an_array_numbers_its_rows():
    texts = rstyle.biplot(prcomp(CARS.to_numpy()[:4])).texts
    assert [text.get_text() for text in texts[:4]] == ["1", "2", "3", "4"]

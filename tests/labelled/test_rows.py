"""No value lands on the wrong row: unlabelled results, pairing, assignment and snapshots."""

import array
import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rstyle as r
from rstyle import RStyleError, cor, data, data_frame, fitted, lm, predict, resid, table
from rstyle.datasets.bundled import VALUES, files_in

MTCARS = pd.DataFrame(data("mtcars"))
CARS = MTCARS[["mpg", "wt", "hp", "am", "cyl"]].reset_index(drop=True)
SHUFFLED = CARS.sample(frac=1, random_state=1)


def arrays(d):
    return {name: column.to_numpy() for name, column in d.items()}


@pytest.fixture(params=["dict", "polars", "pyarrow"])
def bare(request):
    """Makes a frame into a table that has no labels."""
    if request.param == "dict":
        return arrays
    library = pytest.importorskip(request.param)
    if request.param == "polars":
        return lambda d: library.DataFrame(arrays(d))
    return library.Table.from_pandas


def path(d):
    return r.glmnet("mpg ~ wt + hp", d)


def logit(d):
    return r.glm("am ~ wt", r.binomial, d)


def line(d, **arguments):
    return lm("mpg ~ wt + hp", d, **arguments)


def validated(d):
    return r.cv_glmnet("mpg ~ wt + hp", d, foldid=np.arange(32) % 4, keep=True)


VERBS = "fitted resid predict hatvalues rstandard rstudent cooks_distance dffits covratio"
PER_ROW = {name: lambda d, name=name: getattr(r, name)(line(d)) for name in VERBS.split()} | {
    "residuals": lambda d: line(d).residuals,
    "weights": lambda d: r.weights(line(d, weights="hp")),
    "offset": lambda d: line(d, offset="cyl").offset,
    "summary": lambda d: r.summary(line(d)).residuals,
    "eta": lambda d: logit(d).linear_predictors,
    "deviance": lambda d: r.summary(logit(d)).deviance_resid,
    "new": lambda d: predict(line(CARS), d),
    "se": lambda d: predict(line(CARS), d, se_fit=True).se_fit,
    "robust se": lambda d: predict(line(CARS), d, se_fit=True, vcov="HC3").se_fit,
    "interval": lambda d: predict(line(CARS), d, interval="pred")["lwr"],
    "robust interval": lambda d: predict(line(d), interval="conf", vcov="HC3").upr,
    "terms": lambda d: predict(line(d), type="terms").iloc[:, 0],
    "terms' sum": lambda d: predict(line(d), type="terms").sum(axis=1),
    "terms' bound": lambda d: predict(line(d), type="terms", interval="conf").lwr["wt"],
    "partial": lambda d: resid(line(d), "partial").loc[:, "hp"],
    "dfbetas": lambda d: r.dfbetas(line(d)).abs().max(axis=1),
    "infmat": lambda d: r.influence_measures(line(d)).infmat["cook.d"],
    "flags": lambda d: r.influence_measures(line(d)).is_inf.any(axis=1),
    "augment": lambda d: r.augment(line(d))[".resid"],
    "augment data": lambda d: r.augment(line(d), d)[".hat"],
    "augment new": lambda d: r.augment(line(CARS), newdata=d)[".fitted"],
    "design": lambda d: r.model_matrix("~ wt + hp", d) @ r.coef(line(CARS)),
    "frame": lambda d: np.log(r.model_frame(line(d))).wt,
    "path": lambda d: predict(path(d), s=0.1),
    "path new": lambda d: predict(path(CARS), d, s=[0.1, 1]).iloc[:, 1],
    "class": lambda d: predict(r.glmnet("am ~ wt + hp", d, family="binomial"), s=0.1, type="class"),
    "foldid": lambda d: validated(d).foldid,
    "held out": lambda d: validated(d).fit_preval.iloc[:, 5],
    "subsets": lambda d: fitted(r.regsubsets("mpg ~ wt + hp", d).select(1)),
}


@pytest.mark.parametrize("result", PER_ROW.values(), ids=PER_ROW)
def test_a_result_has_labels_only_if_its_input_had(result, bare):
    labelled, found = result(SHUFFLED), result(bare(SHUFFLED))
    assert labelled.index.equals(SHUFFLED.index)
    assert isinstance(found, np.ndarray)
    assert_allclose(SHUFFLED.assign(found=found).found, labelled, rtol=1e-9)


@pytest.mark.parametrize(
    "result",
    [
        resid,
        r.hatvalues,
        r.summary,
        r.dfbeta,
        r.influence_measures,
        r.model_frame,
        lambda fit: 2 * fitted(fit),
        lambda fit: predict(fit, se_fit=True, vcov="HC3"),
        lambda fit: predict(fit, interval="conf", vcov="HC3"),
        lambda fit: predict(fit, type="terms"),
        lambda fit: pickle.loads(pickle.dumps(predict(fit, se_fit=True, vcov="HC3").se_fit)),
        lambda fit: copy.deepcopy(resid(fit)),
    ],
)
@pytest.mark.parametrize("action", ["na.omit", "na.exclude"])
def test_it_prints_as_for_rows_numbered_from_one(result, action):
    gapped = CARS.assign(wt=CARS.wt.mask(CARS.index == 2), w=(CARS.index != 5) * 1.0)
    both = gapped.set_axis(range(1, 33)), arrays(gapped)
    one, other = (repr(result(line(d, na_action=action, weights="w"))) for d in both)
    assert one == other


def test_an_array_behaves_as_an_array():
    e = resid(line(arrays(CARS)))
    assert type(e.sum()) is type(np.max(e)) is type(e @ e) is type(e.std()) is np.float64
    assert type(e.argmax()) is np.intp
    assert str(np.sort(e)[:2]) == "[1] -3.940979 -3.311364"
    assert repr(np.outer(e[:1], e[:1])).startswith("array([[")


def test_a_table_still_does_what_pandas_does():
    found = r.augment(line(arrays(CARS)), arrays(CARS))
    plain = pd.DataFrame(found)
    assert found.index.name is None
    for work in (
        lambda d: d.sort_values(".resid"),
        lambda d: d.groupby("cyl")[".resid"].mean(),
        lambda d: d.groupby("cyl").agg({"wt": "max"})["wt"].loc[[4.0]],
        lambda d: d.describe()["wt"]["mean"],
        lambda d: d.drop_duplicates("cyl"),
        lambda d: d.nlargest(3, "hp"),
        lambda d: d.query("wt > 3").melt("cyl"),
        lambda d: d.fillna({"wt": 0}).astype({"cyl": int}).set_index("cyl").wt.loc[4],
        lambda d: d.merge(d, on="hp").pivot_table("wt_x", "cyl_x", "am_y"),
        lambda d: d.loc[d.wt > 3, ["hp"]],
        lambda d: d.loc[3]["hp"] + d.mean()["wt"] + d.T[1]["wt"],
        lambda d: pickle.loads(pickle.dumps(d)),
    ):
        assert_array_equal(np.asarray(work(found)), np.asarray(work(plain)))


def test_a_table_converts_and_changes_in_place():
    found = r.augment(line(arrays(CARS)))
    found["wt"] *= 2
    found.loc[found.hp > 0, "wt"] /= 4
    assert all(isinstance(column, np.ndarray) for _, column in found.items())
    for library in map(pytest.importorskip, ("polars", "pyarrow")):
        converted = getattr(library, "Table", library).from_pandas(found)
        assert_array_equal(converted["wt"].to_numpy(), CARS.wt / 2)


def test_an_array_names_the_rows_of_the_data():
    gapped = data("airquality")
    labelled, found = (resid(lm("Ozone ~ Wind", d)) for d in (gapped, arrays(gapped)))
    assert r.which_max(found) == r.which_max(labelled) == 117
    assert r.names(np.round(found, 1)) == r.names(labelled)


def test_a_turned_table_has_the_same_test():
    counts = table(CARS.cyl, CARS.am)
    assert r.summary(counts.T).p_value == pytest.approx(r.summary(counts).p_value)


def test_several_columns_are_assigned_by_position():
    bounds, grid = predict(line(CARS), arrays(SHUFFLED), interval="conf"), SHUFFLED.copy()
    grid[["fit", "lwr", "upr"]] = bounds
    assert_allclose(grid.fit, predict(line(CARS), SHUFFLED))
    bounds["mpg"] = SHUFFLED.mpg
    assert_array_equal(bounds.mpg, SHUFFLED.mpg)


@pytest.mark.parametrize(
    ("fitter", "options"),
    [
        (lambda x, y: r.glmnet(x, y, lambda_=0, thresh=1e-20), {"s": 0}),
        (lambda x, y: r.glmnet(x, y, lambda_=0, thresh=1e-20).select(0), {}),
    ],
)
def test_the_test_error_of_a_split_into_arrays(fitter, options):
    train, test = SHUFFLED[:20], SHUFFLED[20:]
    x_train, x_test = (d[["wt", "hp"]].to_numpy() for d in (train, test))
    right = ((test.mpg - predict(line(train), test)) ** 2).mean()
    fit = fitter(x_train, train.mpg)
    assert ((test.mpg - predict(fit, x_test, **options)) ** 2).mean() == pytest.approx(right)
    assert predict(fit, **options).index.equals(train.index)
    assert isinstance(predict(fitter(x_train, train.mpg.to_numpy()), **options), np.ndarray)


def test_loose_arrays_give_arrays_and_a_loose_series_its_labels():
    y, x, series = SHUFFLED.mpg.to_numpy(), SHUFFLED.wt.to_numpy(), SHUFFLED.wt  # noqa: F841
    assert_allclose(SHUFFLED.mpg - fitted(lm("y ~ x")), resid(lm("mpg ~ wt", SHUFFLED)))
    assert fitted(lm("y ~ series")).index.equals(SHUFFLED.index)


def test_a_series_meets_unlabelled_data_by_position(bare):
    d = SHUFFLED.set_axis(SHUFFLED.index + 1)
    other, right = bare(d), r.coef(line(d, weights="cyl"))  # noqa: F841
    assert_allclose(r.coef(line(bare(d), weights=d.cyl)), right)
    assert_allclose(r.coef(lm("mpg ~ wt + hp", d, weights="other$cyl")), right)
    assert_allclose(r.augment(line(bare(d)), d)[".resid"].loc[d.index], resid(line(d)))


# Each gives a number that changes if the rows are paired otherwise.
PAIRS = {
    "cor": cor,
    "cov": r.cov,
    "var": r.var,
    "rmse": r.rmse,
    "table": lambda a, b: table(a > 20, b > 3).iloc[0, 0],
    "data_frame": lambda a, b: (lambda d: (d.a * d.b).sum())(data_frame(a=a, b=b)),
    "auc": lambda a, b: r.auc(a > 20, b),
    "confusion": lambda a, b: r.confusion_matrix(predicted=a > 20, actual=b > 3).tp,
    "lowess": lambda a, b: r.lowess(a, b).y.sum(),
    "plot": lambda a, b: _drawn(r.plot(a, b)).prod(axis=1).sum(),
}


def _drawn(ax):
    from matplotlib import pyplot

    pyplot.close("all")
    return np.asarray(
        ax.collections[0].get_offsets() if ax.collections else ax.lines[0].get_xydata()
    )


@pytest.mark.parametrize("measure", PAIRS.values(), ids=PAIRS)
class TestPairs:
    def test_by_position_where_r_and_pandas_do_not_disagree(self, measure):
        a, b = SHUFFLED.mpg, SHUFFLED.wt
        right = measure(a.to_numpy(), b.to_numpy())
        for other in (b, b.to_numpy(), b.set_axis(MTCARS.index), b.set_axis(range(100, 132))):
            assert measure(a, other) == pytest.approx(right)
        assert measure(a.set_axis([7] * 32), b.set_axis([7] * 32)) == pytest.approx(right)

    def test_a_shorter_series_goes_by_label(self, measure):
        part = SHUFFLED[:20]
        right = measure(part.mpg.to_numpy(), part.wt.to_numpy())
        assert measure(CARS.mpg, part.wt) == pytest.approx(right)
        assert measure(part.mpg, CARS.wt) == pytest.approx(right)

    @pytest.mark.parametrize(
        ("a", "b", "message"),
        [
            (CARS.mpg, SHUFFLED.wt, "another order.*to_numpy.*align"),
            (CARS.mpg.drop(3), CARS.wt.drop(9), "share some row labels"),
            (CARS.mpg, CARS.wt.set_axis(range(1, 33)), r"from 0 in one.*to_numpy\(\) of each\.$"),
            (CARS.mpg, CARS.wt[:16], "only count"),
            (CARS.mpg, CARS.wt[1:17], r"only count its values\.$"),
            (CARS.mpg[4:], CARS.wt[2:18], "lacks the row label '2'"),
            (CARS.mpg, CARS.wt[[5, 5, 6, 7]], "repeat"),
            (CARS.mpg.to_numpy(), CARS.wt[8:24], "differ in length"),
        ],
    )
    def test_otherwise_it_refuses(self, measure, a, b, message):
        with pytest.raises(RStyleError, match=message):
            measure(a, b)


def test_the_hint_to_align_works_for_frames_too():
    a, b = CARS[["mpg", "hp"]].align(SHUFFLED[["wt"]], join="inner", axis=0)
    assert_allclose(cor(a, b), cor(CARS[["mpg", "hp"]], CARS[["wt"]]))


def test_arrays_from_fits_that_dropped_other_rows_are_refused():
    one, other = (resid(line(arrays(CARS.mask(CARS.wt == w)))) for w in (2.62, 2.875))
    with pytest.raises(RStyleError, match=r"different rows.*na\.exclude"):
        cor(one, other)
    with pytest.raises(RStyleError, match="some rows only"):
        data_frame(mpg=CARS.mpg, fit=fitted(line(arrays(CARS), subset="17:32")))


def test_a_frame_keeps_every_row_and_its_types():
    part = SHUFFLED[:3]
    d = data_frame(short=part.mpg > 0, id=part.cyl.astype(int) + 2**60, mpg=CARS.mpg, k=[1, 2])
    assert d.index.equals(CARS.index)
    assert d.short.dtype == "boolean"
    assert set(d.short.dropna().index) == set(part.index)
    assert d.id[part.index].tolist() == [2**60 + int(cyl) for cyl in part.cyl]


def test_colours_follow_the_rows_that_are_drawn():
    colours = np.where(CARS.am, "red", "blue")
    part = SHUFFLED[:9]
    found = r.plot(part.wt, CARS.mpg, col=colours).collections[0].get_edgecolors()
    assert_array_equal(found[:, 0] > 0.5, part.am == 1)
    _drawn(r.plot(part.wt, part.mpg))


def test_the_parameters_of_draws_are_in_step():
    with pytest.raises(RStyleError, match="another order"):
        r.rnorm(32, CARS.mpg, SHUFFLED.wt)


def _set(d, values):
    d["z"] = values


def _set_by_loc(d, values):
    d.loc[d.speed > 9, "dist"] = values


def _set_attribute(d, values):
    d.dist = values


def _set_two(d, values):
    d[["u", "v"]] = pd.DataFrame({"u": values, "v": values})


@pytest.mark.parametrize(
    "assign",
    [
        _set,
        _set_by_loc,
        _set_attribute,
        _set_two,
        lambda d, values: d.assign(z=values),
        lambda d, values: d.insert(0, "z", values),
        lambda d, values: d.sort_values("dist").assign(z=values),
    ],
)
def test_rows_from_one_refuse_a_series_from_zero(assign):
    d = data("cars")
    with pytest.raises(RStyleError, match=r"labelled 0\.\.49.*to_numpy"):
        assign(d, pd.Series(np.arange(50)))
    assert d.equals(data("cars"))
    assign(d, pd.Series(np.arange(50), d.index))


@pytest.mark.parametrize(
    "make",
    [
        pd.Categorical,
        pd.array,
        np.ma.masked_array,
        list,
        lambda values: array.array("d", values),
        lambda values: pytest.importorskip("polars").Series(values),
    ],
)
def test_a_fit_keeps_its_own_copy_of_a_loose_vector(make):
    y, g = CARS.mpg.to_numpy(), make(CARS.cyl.tolist())  # noqa: F841
    fit = lm("y ~ g")
    before = r.coef(fit), r.model_matrix(fit).to_numpy(copy=True)
    g[0] = 8.0
    assert_array_equal(r.coef(r.update(fit, ". ~ .")), before[0])
    assert_array_equal(r.model_matrix(fit), before[1])


@pytest.mark.parametrize("name", sorted(files_in(VALUES)))
def test_bundled_row_numbers_are_numbers(name):
    labels = data(name).index
    assert labels.is_unique
    assert labels.dtype.kind in "if" or not labels.str.fullmatch(r"[1-9]\d*").all()


def test_data_frame_takes_rs_arguments():
    d = data_frame({"a b": 1}, g=["b", "A", "a"], stringsAsFactors=True, check_names=True)
    assert list(d) == ["a.b", "g"]
    assert list(d.g.cat.categories) == ["a", "A", "b"]
    assert list(data_frame({"a b": "x"}, check_names=False, fix_empty_names=False)) == ["a b"]
    for column in ("g", 1):
        assert data_frame(g=["u", "v"], x=[1, 2], row_names=column).x.to_dict() == {"u": 1, "v": 2}
    with pytest.raises(RStyleError, match="check_rows"):
        data_frame(a=CARS.wt, b=MTCARS.wt, check_rows=True)
    with pytest.raises(RStyleError, match="Did you mean 'stringsAsFactors'"):
        data_frame(g=["a"], strings_as_factors=True)


@pytest.mark.parametrize("kind", [int, str])
def test_a_table_of_many_values(kind):
    ids = (np.arange(240_000) // 2).astype(kind)
    counts = table(ids)
    assert len(counts) == 120_000
    assert (counts == 2).all()
    with pytest.raises(RStyleError, match="120,000 values of ids by 120,000 values of again"):
        table(ids, again=ids)


def test_a_result_from_zero_that_lacks_rows_is_refused_with_a_way_out():
    d = data("airquality")
    s = resid(lm("Ozone ~ Temp", d.reset_index(drop=True)))
    with pytest.raises(RStyleError, match=r"s\.set_axis\(d\.index\[s\.index\]\)"):
        d["e"] = s
    d["e"] = s.set_axis(d.index[s.index])
    assert_allclose(d.e, resid(lm("Ozone ~ Temp", d, na_action="na.exclude")))


def test_a_shuffled_series_is_not_matched_to_made_up_numbers():
    d = data("cars").sample(frac=1, random_state=1)
    found = predict(lm("dist ~ speed", d), arrays(d), interval="confidence")
    with pytest.raises(RStyleError, match="their numbers in another order"):
        found["dist"] = d.dist


def test_every_summary_of_unlabelled_rows_is_an_array():
    found = predict(line(CARS), arrays(SHUFFLED), interval="confidence")
    for middle in (found.agg("mean", axis=1), found.quantile(0.5, axis=1)):
        assert_allclose(SHUFFLED.mpg - middle, resid(line(SHUFFLED)))

"""Many levels work where no dummies are built, and too many dummies are refused by name."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import rstyle
from rstyle import RStyleError, coef, lm, predict, vcovCL
from tests.memory_cap import memory_capped


def panel(levels):
    rng, n = np.random.default_rng(0), 2 * levels
    d = pd.DataFrame({"id": np.arange(n) // 2, "x": rng.normal(size=n), "y": rng.normal(size=n)})
    return d.assign(name="u" + d.id.astype(str), year=rng.integers(0, 30, n), b=d.y > 0)


MANY, WIDE = panel(60_000), panel(26_000)


@pytest.mark.parametrize("groups", [["id"], ["name"], ["id", "year"], ["id", "name", "year"]])
def test_group_means(groups):
    fit = lm(f"y ~ ave(x, {', '.join(groups)})", MANY)
    expected = lm("y ~ m", MANY.assign(m=MANY.groupby(groups).x.transform("mean")))
    assert_allclose(coef(fit), coef(expected))
    assert_allclose(predict(fit, MANY.tail(3)), rstyle.fitted(expected)[-3:])


def test_a_combination_that_was_never_seen_is_named():
    d = pd.DataFrame({"a": list("ppqq"), "b": list("uvuu"), "x": [1, 2, 4, 8], "y": [1, 3, 2, 5]})
    with pytest.raises(RStyleError, match=r"new level 'q\.v'"):
        predict(lm("y ~ ave(x, a, b)", d), {"a": ["q"], "b": ["v"], "x": [1]})


def test_factors_and_tables():
    assert len(rstyle.factor(MANY.name).cat.categories) == 60_000
    assert np.array_equal(rstyle.table(MANY.id), np.full(60_000, 2))


@pytest.mark.parametrize("as_frame", [pd.DataFrame, lambda d: dd.from_pandas(d, npartitions=3)])
@pytest.mark.parametrize("way", ["name", "factor(id)", "interaction(id, name, drop = TRUE)"])
def test_clusters(way, as_frame):
    d = panel(110_000) if way == "factor(id)" else MANY
    expected = vcovCL(lm("y ~ x", d), "~ id")
    assert_allclose(vcovCL(lm("y ~ x", as_frame(d)), f"~ {way}"), expected)


def test_strata():
    def total(d, rows):
        return d.id.loc[rows].sum()

    resampled = rstyle.boot(MANY, total, R=2, strata=MANY.name)
    assert_allclose(resampled.t, MANY.id.sum())


DENSE = {
    "glmnet": lambda d: rstyle.glmnet("y ~ x + name", data=d),
    "cv_glmnet": lambda d: rstyle.cv_glmnet("b ~ x + name", data=d, family="binomial"),
    "lasso": lambda d: rstyle.lasso("y ~ x + name", d),
    "glmnet on Dask": lambda d: rstyle.glmnet("y ~ x + name", data=dd.from_pandas(d, 2)),
    "model_matrix": lambda d: rstyle.model_matrix("~ x + name", d),
    "regsubsets": lambda d: rstyle.regsubsets("y ~ x + name", d, method="forward"),
    "glm": lambda d: rstyle.glm("b ~ x + name", rstyle.binomial, d),
    "bptest": lambda d: rstyle.bptest(lm("y ~ x", d), "~ 0 + name"),
}


@pytest.mark.parametrize("work", DENSE.values(), ids=DENSE)
def test_too_many_dummies_are_refused_by_name(work):
    with pytest.raises(RStyleError, match=r"limit.*term name brings"), memory_capped():
        work(WIDE)


@pytest.mark.parametrize("work", [DENSE["glmnet"], DENSE["model_matrix"]])
def test_the_limit_that_a_refusal_names_lets_the_work_through(work):
    with rstyle.options(max_dense_mb=1):
        with pytest.raises(RStyleError, match=r"options\(max_dense_mb=2\)"):
            work(panel(300))
        rstyle.options(max_dense_mb=2)
        work(panel(300))


def test_a_design_as_wide_as_its_data_has_no_limit():
    d = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 50))).add_prefix("x")
    with rstyle.options(max_dense_mb=1):
        assert rstyle.model_matrix("~ .", d).shape == (4000, 51)


def test_what_would_be_made_dense_is_refused():
    dummies = sparse.csr_array((np.ones(len(WIDE)), (WIDE.index, WIDE.id)))
    with pytest.raises(RStyleError, match="Sparse matrices"), memory_capped():
        rstyle.glmnet(dummies, WIDE.y)
    with pytest.raises(RStyleError, match="row for each level"), memory_capped():
        rstyle.contrasts(WIDE.name)


def test_a_model_frame_codes_nothing():
    assert rstyle.model_frame("y ~ x * name", MANY).name.tolist() == MANY.name.tolist()


@pytest.mark.parametrize("verb", [rstyle.model_matrix, rstyle.dfbeta, rstyle.influence_measures])
def test_a_matrix_of_many_blocks_counts_as_a_whole(verb):
    fit = lm("y ~ x + name", MANY.assign(name=(MANY.id % 50).astype(str)))
    with rstyle.options(max_dense_mb=20), pytest.raises(RStyleError, match=r"120,000 rows.*name"):
        verb(fit)

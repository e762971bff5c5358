"""A bar is refused wherever a formula enters, and only a power that the user wrote is warned of."""

import dask.dataframe as dd
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import RStyleError, RStyleWarning, coef, formula, lm, update

cars = rstyle.data("mtcars")
FIT = lm("mpg ~ wt", cars)

ENTRIES = {
    "lm": lambda right: lm(f"mpg ~ {right}", cars),
    "dask": lambda right: lm(f"mpg ~ {right}", dd.from_pandas(cars, npartitions=2)),
    "glm": lambda right: rstyle.glm(f"am ~ {right}", rstyle.binomial, cars),
    "glm_nb": lambda right: rstyle.glm_nb(f"carb ~ {right}", cars),
    "glmnet": lambda right: rstyle.glmnet(f"mpg ~ {right}", data=cars),
    "regsubsets": lambda right: rstyle.regsubsets(f"mpg ~ {right}", cars),
    "update": lambda right: update(FIT, f". ~ . + {right}"),
    "step": lambda right: rstyle.step(FIT, scope=f"~ . + {right}", trace=0),
    "step's lower": lambda right: rstyle.step(FIT, scope={"lower": f"~ {right}"}, trace=0),
    "add1": lambda right: rstyle.add1(FIT, f"~ . + {right}"),
    "add1's labels": lambda right: rstyle.add1(FIT, [right]),
    "drop1": lambda right: rstyle.drop1(FIT, f"~ {right}"),
    "model_matrix": lambda right: rstyle.model_matrix(f"~ {right}", cars),
    "model_frame": lambda right: rstyle.model_frame(f"mpg ~ {right}", cars),
    "plot": lambda right: rstyle.plot(f"mpg ~ {right}", data=cars),
    "boxplot": lambda right: rstyle.boxplot(f"mpg ~ {right}", data=cars),
    "bptest": lambda right: rstyle.bptest(FIT, f"~ {right}"),
    "roc": lambda right: rstyle.roc(f"am ~ {right}", cars),
}
BARS = ["hp | cyl", "hp + (1 | cyl)", "(hp || cyl)", "hp:((vs | cyl))", "hp | cyl | gear"]


@pytest.mark.parametrize("right", BARS)
@pytest.mark.parametrize("enter", ENTRIES.values(), ids=ENTRIES)
def test_a_bar_is_refused(enter, right):
    with pytest.raises(RStyleError, match=r"logical OR, write I\(\w+ \| \w+"):
        enter(right)


@pytest.mark.parametrize("right", BARS)
def test_a_bar_among_clusters_is_refused(right):
    with pytest.raises(RStyleError, match=r'"~ a \+ b" for two' if right in BARS[::4] else "bar"):
        rstyle.vcovCL(FIT, f"~ {right}")


@pytest.mark.parametrize(
    ("right", "shown"),
    [("am || vs", "am | vs"), ("(hp > 99 | vs)", "hp > 99 | vs"), ("wt + am | vs", "a | b")],
)
def test_the_or_that_is_shown_swallows_no_other_term(right, shown):
    with pytest.raises(RStyleError, match="logical OR") as refusal:
        lm(f"mpg ~ {right}", cars)
    assert str(refusal.value).endswith(f"I({shown}).")


def test_or_still_works_where_it_can_mean_nothing_else():
    d = cars.assign(either=(cars.am + cars.vs > 0).astype(float))
    assert_allclose(coef(lm("mpg ~ I(am | vs)", d)), coef(lm("mpg ~ either", d)))
    assert_allclose(coef(lm("am | vs ~ wt", d)), coef(lm("either ~ wt", d)))
    assert rstyle.nobs(lm("mpg ~ wt", d, subset="am | vs")) == d.either.sum()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("right", [".^2", "(.)^3", ". + .^2", "(.^2)", "((. + wt))^2"])
def test_crossing_one_term_is_no_power(right):
    assert formula(update(FIT, f". ~ {right}")).text == "mpg ~ wt"
    fit = lm(f"mpg ~ {right}", cars[["mpg", "wt"]])
    assert_allclose(coef(update(fit, ". ~ .")), coef(FIT))
    assert_allclose(coef(rstyle.step(fit, trace=0)), coef(FIT))


def test_a_power_that_was_written_is_warned_of_and_one_inside_a_call_is_kept():
    with pytest.warns(RStyleWarning, match=r"I\(hp\^2\)"):
        update(FIT, ". ~ .^2 + hp^2")
    assert formula(update(FIT, ". ~ I(.^2) + I(wt^2)")).text == "mpg ~ I(wt^2)"


def test_a_sum_of_terms_is_not_offered_as_a_power():
    with pytest.raises(RStyleError, match=r"from 2 up\.$"):
        lm("mpg ~ (wt + hp)^1", cars)

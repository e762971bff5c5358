"""A Polars frame or an Arrow table gives what the same pandas frame gives."""

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import rstyle

CARS = rstyle.data("mtcars")
COLUMNS = {
    **{name: CARS[name].tolist() for name in ("mpg", "wt", "hp", "am", "carb")},
    "g": [f"c{cylinders:.0f}" for cylinders in CARS["cyl"]],
    "gaps": [None if row % 7 == 0 else value for row, value in enumerate(CARS["qsec"])],
}
KINDS = {"polars": pl.DataFrame, "arrow": pa.table}

# `d` has every column, `x` two numeric ones, `xy` three, and `fit` and `logit` are fitted to `d`.
USES = """
summary(lm("mpg ~ .", d))
lm("mpg ~ wt", d, weights=d["hp"], offset=d["am"], subset="carb > 1")
lm("mpg ~ x", d)
summary(logit)
glm_nb("hp ~ wt", d)
zelig("mpg ~ wt", model="ls", data=d)
step(lm("mpg ~ wt + hp + g", d), trace=0)
update(fit, data=d)
summary(regsubsets("mpg ~ .", d))
summary(regsubsets(x, d["mpg"]))
lm("mpg ~ d$wt", d)
regsubsets("mpg ~ .", d).cv(foldid=d["g"])
coef(glmnet(x, d["mpg"], weights=d["carb"]), s=1)
predict(glmnet(x, d["am"], family="binomial"), x, s=0.1)
predict(glmnet("mpg ~ wt + g", data=d), d, s=1)
cv_glmnet(x, d["mpg"], foldid=d["g"]).cvm
predict(lasso("mpg ~ wt + g", d), d)
coef(ridge("mpg ~ wt + g", d, 1))
predict(fit, d, interval="prediction", weights=d["carb"])
predict(logit, d, type="response", se_fit=True)
model_matrix("mpg ~ g + gaps", d)
model_frame("mpg ~ g + gaps", d)
bptest("mpg ~ wt", data=d)
vcovCL(fit, cluster=d["carb"])
vcovCL(fit, cluster="~ carb")
vcovCL(fit, cluster=x)
augment(fit)
augment(fit, data=d)
augment(fit, newdata=d)
cv_glm(d, fit, K=4).delta
cross_validate({"fit": fit}, k=4)
boot(d, lambda d, rows: coef(lm("mpg ~ wt", d, subset=rows)), R=5).t
boot(d, lambda d, rows: mean(d.loc[rows]["mpg"]), R=5, strata=d["g"]).t
boot(d["mpg"], lambda v, rows: mean(v[rows]), R=5).t
summary(sim(fit, setx(fit, wt=3), num=20))
setx(fit, wt=d["wt"])
summary(sim_ame(fit, "wt"))
summary(d)
summary(d["g"])
summary(d["gaps"])
cor(xy)
cor(x, d["mpg"])
cor(d["gaps"], d["mpg"], use="complete.obs")
var(xy)
cov(x, xy)
scale(x)
scale(d["wt"]).tolist()
mean(d["gaps"], na_rm=True), sd(d["wt"]), median(d["wt"]), fivenum(d["wt"])
quantile(d["wt"])
which_max(d["hp"])
table(d["g"], d["am"], dnn=["g", "am"])
table(x)
[*factor(d["g"])]
contrasts(relevel(factor(d["g"]), "c6"))
[*cut(d["wt"], 3)]
contrasts(d["g"])
rep(d["g"], 2)
names(d)
sample(d["wt"], 5, prob=d["hp"])
data_frame(d, one=1)
data_frame(g=d["g"], gaps=d["gaps"], x=x)
lowess(d["wt"], d["mpg"])
lowess(x)
rmse(d["mpg"], d["wt"])
auc(d["am"], d["wt"])
roc("am ~ wt", data=d).auc
confusion_matrix(logit, newdata=d)
roc(logit, newdata=d).auc
plot("mpg ~ wt", data=d)
plot(d["wt"], d["mpg"], col=d["carb"], xlab="x", ylab="y")
plot(x)
plot(xy)
pairs(xy)
boxplot("mpg ~ g", data=d)
boxplot(xy)
hist(d["gaps"], main="", xlab="x")
qqnorm(d["wt"])
""".strip().splitlines()


def outcome(use, make):
    """The printout, and the pixels of any figure."""
    names = {name: getattr(rstyle, name) for name in rstyle.__all__}
    for name, columns in {"d": COLUMNS, "x": ["wt", "hp"], "xy": ["wt", "hp", "mpg"]}.items():
        names[name] = make({column: COLUMNS[column] for column in columns})
    exec('fit, logit = lm("mpg ~ wt + g", d), glm("am ~ wt", binomial, d)', names)
    rstyle.set_seed(1)
    result = eval(use, names)
    if not plt.get_fignums():
        return repr(result)
    plt.gcf().canvas.draw()
    pixels = hash(np.asarray(plt.gcf().canvas.buffer_rgba()).tobytes())
    plt.close("all")
    return pixels


@pytest.mark.parametrize("use", USES)
def test_the_kind_of_frame_makes_no_difference(use):
    expected = outcome(use, rstyle.data_frame)
    assert {kind: outcome(use, make) for kind, make in KINDS.items()} == dict.fromkeys(
        KINDS, expected
    )


@pytest.mark.parametrize("make", KINDS.values(), ids=KINDS)
def test_their_columns_go_by_position_beside_labelled_rows(make):
    other, backwards = make(COLUMNS), CARS.reset_index(drop=True).rename(lambda row: 32 - row)
    assert rstyle.cor(backwards["wt"], other["wt"]) == pytest.approx(1)
    both = rstyle.data_frame(own=backwards["wt"], other=other["wt"])
    assert both["own"].tolist() == both["other"].tolist()
    fit = rstyle.lm("mpg ~ wt", backwards)
    assert rstyle.vcovCL(fit, other["carb"]).equals(rstyle.vcovCL(fit, "~ carb"))


@pytest.mark.parametrize("use", ['lm("mpg ~ wt", d)', "summary(d)", "boot(d, max, 2)", "var(d)"])
def test_a_lazy_frame_must_be_collected(use):
    with pytest.raises(rstyle.RStyleError, match=r"\.collect\(\)"):
        eval(use, {**vars(rstyle), "d": pl.LazyFrame(COLUMNS)})


@pytest.mark.parametrize("size", [30, 20_000])
@pytest.mark.parametrize("table", [pl.DataFrame, dict])
def test_refilling_the_array_behind_a_polars_column_changes_no_fit(table, size):
    x, y = np.random.default_rng(1).normal(size=(2, size))
    expected = rstyle.lm("y ~ x", {"x": x, "y": y})
    fit = rstyle.lm("y ~ x", table({"x": pl.Series(x), "y": pl.Series(y)}))
    x[:], y[:] = y, 0
    np.testing.assert_allclose(fit.resid(), expected.resid())
    np.testing.assert_allclose(fit.update().coef(), expected.coef())

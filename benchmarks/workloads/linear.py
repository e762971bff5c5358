"""Linear models: the headline workloads."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.peers import scikit_learn_lm
from benchmarks.workload import FIXEST, Workload
from rstyle import data, lm, predict, summary


def numeric(rng: np.random.Generator, rows: int, columns: int) -> pd.DataFrame:
    """Predictors x1, x2, ... that share a common part, and a response y."""
    x = rng.normal(size=(columns, rows))
    x += 0.5 * rng.normal(size=rows) + rng.uniform(0, 5, size=(columns, 1))
    y = rng.normal(size=columns) @ x + 3 * rng.normal(size=rows)
    return pd.DataFrame({"y": y, **{f"x{j}": column for j, column in enumerate(x, 1)}})


def cars(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    return {"mtcars": data("mtcars")}


def small_summary(mtcars: pd.DataFrame) -> float:
    return summary(lm("mpg ~ wt * factor(cyl) + hp", mtcars)).sigma


def small_printout(mtcars: pd.DataFrame) -> float:
    result = summary(lm("mpg ~ wt * factor(cyl) + hp", mtcars))
    str(result)
    return result.sigma


def statsmodels_summary(mtcars: pd.DataFrame) -> float:
    from statsmodels.formula.api import ols

    fit = ols("mpg ~ wt * C(cyl) + hp", mtcars).fit()
    fit.summary()
    return fit.scale**0.5


ORDINARY = "x + log(income) + age + g + region"


def ordinary(rng: np.random.Generator, rows: int = 70) -> dict[str, pd.DataFrame]:
    """A small frame as people have them: integers, a factor, text and columns that go unused."""
    x, income = rng.normal(size=rows), rng.lognormal(size=rows)
    columns = {
        "id": np.arange(rows),
        "x": x,
        "income": income,
        "age": rng.integers(20, 70, rows),
        "g": pd.Categorical(rng.choice(["low", "mid", "high"], rows)),
        "region": rng.choice(["north", "south", "east", "west"], rows),
        "y": x + np.log(income) + rng.normal(size=rows),
        "won": 1 * (x + rng.logistic(size=rows) > 0),
        "count": rng.poisson(rng.gamma(2, np.exp(x / 3 + 1))),
    }
    return {"d": pd.DataFrame(columns)}


def with_gaps(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = ordinary(rng)["d"]
    return {"d": d.assign(x=d["x"].mask(d["id"] % 30 == 3), g=d["g"].mask(d["id"] == 20))}


def ordinary_summary(name: str, data: Callable, held: Callable = lambda d: d) -> Workload:
    """`held` puts the frame in another container for rstyle, before the timing."""
    given = []

    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        given[:] = [held((frames := data(rng))["d"])]
        return frames

    return Workload(
        f"summary(lm), 70 rows with a factor, text and a log{name}",
        data=made,
        rstyle=lambda: summary(lm(f"y ~ {ORDINARY}", given[0])).sigma,
        r=f"summary(lm(y ~ {ORDINARY}, d))$sigma",
        target=2,
    )


def as_arrays(d: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: column.to_numpy() for name, column in d.items()}


def as_polars(d: pd.DataFrame) -> object:
    import polars as pl

    return pl.from_pandas(d)


SPLIT_FORMULAS = ["y ~ x1 + x2", "y ~ x3", "y ~ x1 + x2 + x3", "y ~ ."]


def splits(rng: np.random.Generator) -> dict[str, object]:
    d = numeric(rng, 2000, 5).set_axis(pd.RangeIndex(1, 2001))
    return {"d": d, "train": np.array([rng.permutation(2000)[:1500] + 1 for _ in range(100)])}


def split_errors(d: pd.DataFrame, train: np.ndarray) -> float:
    """Each of the 400 fits takes its own rows out of the frame, on both sides."""
    total = 0.0
    for rows in train:
        for formula in SPLIT_FORMULAS:
            test = d.drop(rows)
            errors = test["y"].to_numpy() - predict(lm(formula, d.loc[rows]), test).to_numpy()
            total += np.sqrt(np.mean(errors**2))
    return total


ORDINARY_FORMULAS = ["y ~ x", "y ~ x + log(income)", "y ~ x * g", f"y ~ {ORDINARY}"]


def ordinary_splits(rng: np.random.Generator) -> dict[str, object]:
    d = ordinary(rng)["d"].set_axis(pd.RangeIndex(1, 71))
    return {"d": d, "train": np.array([rng.permutation(70)[:55] + 1 for _ in range(60)])}


def ordinary_split_errors(d: pd.DataFrame, train: np.ndarray) -> float:
    """The four formulas share each split."""
    total = 0.0
    for rows in train:
        fitted, test = d.loc[rows], d.drop(rows)
        for formula in ORDINARY_FORMULAS:
            total += np.sqrt(((test["y"] - predict(lm(formula, fitted), test)) ** 2).mean())
    return total


def new_rows_workload() -> Workload:
    fits = []

    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        d = ordinary(rng)["d"]
        fits[:] = [lm(f"y ~ {ORDINARY}", d)]
        return {"d": d, "new": ordinary(rng, 5)["d"]}

    return Workload(
        "predict(lm), 5 new rows with a factor, text and a log",
        data=made,
        rstyle=lambda new: predict(fits[0], new).tolist(),
        r_setup=f"fit <- lm(y ~ {ORDINARY}, d)",
        r="unname(predict(fit, new))",
        target=2,
    )


def printed_summary(formula: str, d: pd.DataFrame) -> float:
    """With the printout, since that is what needs the residuals."""
    result = summary(lm(formula, d))
    str(result)
    return result.coefficients.iloc[-1, 0]


def many_levels(rng: np.random.Generator) -> dict[str, object]:
    d, codes = numeric(rng, 200_000, 3), rng.integers(500, size=200_000)
    d["y"] += rng.normal(size=500)[codes]
    return {"d": d.assign(g=pd.Categorical.from_codes(codes, [f"g{i:03}" for i in range(500)]))}


def trained(rng: np.random.Generator) -> dict[str, object]:
    return {"d": numeric(rng, 1000, 10), "new": numeric(rng, 1_000_000, 10)}


WORKLOADS = [
    Workload(
        "summary(lm), mtcars",
        data=cars,
        rstyle=small_summary,
        r="summary(lm(mpg ~ wt * factor(cyl) + hp, mtcars))$sigma",
        peers={"statsmodels": statsmodels_summary},
        target=2,
    ),
    Workload(
        "summary(lm), mtcars, printed",
        data=cars,
        rstyle=small_printout,
        r="s <- summary(lm(mpg ~ wt * factor(cyl) + hp, mtcars)); print(s); s$sigma",
        peers={"statsmodels": statsmodels_summary},
        target=2,
    ),
    ordinary_summary("", ordinary),
    ordinary_summary(", with gaps", with_gaps),
    ordinary_summary(", Polars", ordinary, as_polars),
    ordinary_summary(", a dict", ordinary, as_arrays),
    new_rows_workload(),
    Workload(
        "240 fits and predictions, 55 and 15 rows",
        data=ordinary_splits,
        rstyle=ordinary_split_errors,
        r=f"""total <- 0
        for (i in 1:60) {{
          fitted <- d[train[i, ], ]; test <- d[-train[i, ], ]
          for (f in list({", ".join(ORDINARY_FORMULAS)}))
            total <- total + sqrt(mean((test$y - predict(lm(f, fitted), test))^2))
        }}
        total""",
        target=2,
    ),
    Workload(
        "400 fits and predictions, 1,500 and 500 rows",
        data=splits,
        rstyle=split_errors,
        r=f"""total <- 0
        for (i in 1:100) for (f in list({", ".join(SPLIT_FORMULAS)})) {{
          test <- d[-train[i, ], ]
          total <- total + sqrt(mean((test$y - predict(lm(f, d[train[i, ], ]), test))^2))
        }}
        total""",
        target=2,
    ),
    Workload(
        "summary(lm), 1e6 x 50",
        data=lambda rng: {"d": numeric(rng, 1_000_000, 50)},
        rstyle=lambda d: printed_summary("y ~ .", d),
        r="coef(summary(lm(y ~ ., d)))[51, 1]",
        peers={"scikit-learn": lambda d: scikit_learn_lm(d)[-1]},
        target=8,
    ),
    Workload(
        "summary(lm), 2e5 rows and a 500-level factor",
        data=many_levels,
        rstyle=lambda d: printed_summary("y ~ .", d),
        r_setup=FIXEST,
        r="tail(coeftable(feols(y ~ x1 + x2 + x3 + i(g), d, vcov = 'iid'))[, 1], 1)",
        target=10,
    ),
    Workload(
        "predict with intervals, 1e6 x 10",
        data=trained,
        rstyle=lambda d, new: predict(lm("y ~ .", d), new, interval="prediction").iloc[-1].tolist(),
        r="unname(predict(lm(y ~ ., d), new, interval = 'prediction')[1e6, ])",
        target=4,
    ),
]

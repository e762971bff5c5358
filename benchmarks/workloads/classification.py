"""ROC curves, tables of counts, and a large fit's diagnostic plots."""

import io

import pandas as pd

from benchmarks.workload import Workload
from rstyle import ci_auc, lm, plot, roc, table


def _scores(rows):
    def data(rng):
        y = rng.integers(0, 2, rows)
        return {"y": y, "score": rng.normal(size=rows) + y}

    return data


def _curve(y, score):
    curve = roc(y, score)
    return curve.auc, len(curve.thresholds)


def _scikit_learn(y, score):
    from sklearn.metrics import auc, roc_curve

    false, true, thresholds = roc_curve(y, score, drop_intermediate=False)
    return auc(false, true), len(thresholds)


def _diagnostics(d):
    from matplotlib import pyplot

    fit = lm("y ~ .", d)
    figure = plot(fit)
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)
    return fit.df_residual


WORKLOADS = [
    *(
        Workload(
            f"roc of {rows:,} scores",
            data=_scores(rows),
            rstyle=_curve,
            r="r <- roc(y, score, quiet = TRUE); c(r$auc, length(r$thresholds))",
            r_setup="library(pROC)",
            peers={"scikit-learn": _scikit_learn},
            target=2,
        )
        for rows in (500, 1_000_000)
    ),
    Workload(
        "DeLong's interval for 1,000,000 scores",
        data=_scores(1_000_000),
        rstyle=lambda y, score: ci_auc(y, score).to_numpy(),
        r="as.numeric(ci.auc(y, score, quiet = TRUE))",
        r_setup="library(pROC)",
        target=2,
    ),
    Workload(
        "two-way table of 1,000,000 rows",
        data=lambda rng: {name: rng.integers(0, 5, 1_000_000) for name in "ab"},
        rstyle=lambda a, b: table(a, b).iloc[0, 0],
        r="table(a, b)[1, 1]",
        peers={"pandas": lambda a, b: pd.crosstab(a, b).iloc[0, 0]},
        target=2,
    ),
    Workload(
        "diagnostic plots of 100,000 rows, to PNG",
        data=lambda rng: {"d": pd.DataFrame(rng.normal(size=(100_000, 4)), columns=list("abcy"))},
        rstyle=_diagnostics,
        r="fit <- lm(y ~ ., d); png(tempfile(), 800, 660); par(mfrow = c(2, 2)); plot(fit)\n"
        "dev.off(); fit$df.residual",
        target=2,
    ),
]

"""`tidy` and `glance` for tables of tests, curves and paths."""

import re

import numpy as np
import pandas as pd

from rstyle.core.generic import extends
from rstyle.export.tidy_fits import (
    Columns,
    exponentiated,
    glance,
    plain,
    tidy,
    wald_bounds,
    wanted_level,
)
from rstyle.labelled import Table
from rstyle.model.penalized import PathModel, ValidatedPathModel
from rstyle.model.subsets import SubsetSearch
from rstyle.results.counts import MEASURES, ConfusionMatrix
from rstyle.results.hypothesis_tests import (
    ChiSquaredTest,
    EstimateTable,
    HypothesisTable,
    Restriction,
)
from rstyle.results.roc_curves import Roc, RocTest
from rstyle.results.subsets import ErrorBySize
from rstyle.verbs.summary import summary

_HEADINGS = {
    "term": ("Model",),
    "estimate": ("Estimate",),
    "std_error": ("Std. Error", "SE"),
    "null_value": ("Hypothesis",),
    "df": ("Df",),
    "df_residual": ("Res.Df", "Resid. Df", "Resid. df"),
    "sumsq": ("Sum Sq", "Sum of Sq"),
    "meansq": ("Mean Sq",),
    "rss": ("RSS",),
    "deviance": ("Deviance",),
    "residual_deviance": ("Resid. Dev",),
    "twologlik": ("2 x log-lik.",),
    "test": ("Test",),
    "statistic": (
        *("F", "F value", "F values", "t value", "z value"),
        *("Chisq", "LR Chisq", "LR stat."),
    ),
}
_BROOM_NAMES = {heading: name for name, headings in _HEADINGS.items() for heading in headings}


def _broom_name(heading: str) -> str:
    if heading.startswith("Pr("):
        return "p_value"
    return _BROOM_NAMES.get(heading) or re.sub(r"\W+", "_", heading.rstrip("."))


def _columns_of(table: Table) -> Columns:
    """A comparison of models names them in its heading; other tables label their rows."""
    models = re.split(r"^Model +\d+: ", "\n".join(table.heading), flags=re.MULTILINE)[1:]
    terms = [" ".join(model.partition("\n\n")[0].split()) for model in models]
    columns = {_broom_name(str(heading)): values.to_numpy() for heading, values in table.items()}
    return {"term": terms or table.index.tolist(), **columns}


@extends(tidy, Table)
def _tidy_table(fit: Table) -> pd.DataFrame:
    return plain(_columns_of(fit))


@extends(tidy, HypothesisTable)
def _tidy_hypothesis(fit: HypothesisTable) -> pd.DataFrame:
    """Each restriction, beside the one test of them all."""
    each = dict(zip(Restriction._fields, zip(*fit.restrictions, strict=True), strict=True))
    test = {name: values[-1] for name, values in _columns_of(fit).items() if name != "term"}
    return plain(each | {name: test[name] for name in ("statistic", "p_value")} | test)


@extends(tidy, EstimateTable)
def _tidy_estimates(
    fit: EstimateTable, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
) -> pd.DataFrame:
    is_bound = fit.columns.str.endswith("%")
    columns = _columns_of(Table(fit.loc[:, ~is_bound]))
    if level := wanted_level(conf_int, conf_level):
        columns |= wald_bounds(columns, level, fit.df)
    elif is_bound.any():
        columns["conf_low"], columns["conf_high"] = fit.to_numpy().T[is_bound]
    return plain(exponentiated(columns) if exponentiate else columns)


@extends(tidy, ChiSquaredTest)
def _tidy_test(fit: ChiSquaredTest) -> pd.DataFrame:
    return plain(
        {
            "statistic": fit.statistic.item(),
            "p_value": fit.p_value,
            "parameter": fit.parameter.item(),
            "method": fit.method,
        }
    )


@extends(tidy, RocTest)
def _tidy_roc_test(fit: RocTest) -> pd.DataFrame:
    columns: Columns = dict(zip(("estimate1", "estimate2"), fit.estimate, strict=True))
    columns |= {"statistic": fit.statistic.item(), "p_value": fit.p_value}
    if fit.parameter is not None:
        columns["parameter"] = fit.parameter.item()
    if fit.conf_int is not None:
        columns["conf_low"], columns["conf_high"] = fit.conf_int
    return plain(columns | {"method": fit.method, "alternative": fit.alternative})


@extends(tidy, Roc)
def _tidy_roc(fit: Roc) -> pd.DataFrame:
    curve = fit.thresholds, fit.specificities, fit.sensitivities
    return plain(dict(zip(("threshold", "specificity", "sensitivity"), curve, strict=True)))


@extends(tidy, ConfusionMatrix)
def _tidy_confusion(fit: ConfusionMatrix) -> pd.DataFrame:
    return plain({"term": MEASURES, "estimate": [getattr(fit, term) for term in MEASURES]})


@extends(tidy, SubsetSearch)
def _tidy_subsets(fit: SubsetSearch) -> pd.DataFrame:
    found = summary(fit)
    names = {"r_squared": "rsq", "adj_r_squared": "adjr2", "BIC": "bic", "mallows_cp": "cp"}
    criteria = plain({name: getattr(found, own).to_numpy() for name, own in names.items()})
    chosen = pd.DataFrame(found.which.to_numpy(), criteria.index, found.which.columns)
    return pd.concat([chosen, criteria], axis=1)


@extends(tidy, ErrorBySize)
def _tidy_sizes(fit: ErrorBySize) -> pd.DataFrame:
    errors = _error_columns(fit.error.to_numpy(), fit.se.to_numpy())
    return plain({"size": fit.errors.columns.to_numpy(), **errors})


def _error_columns(error: np.ndarray, spread: np.ndarray) -> Columns:
    """A cross-validated error. Its band is one standard error each way."""
    bounds = {"conf_low": error - spread, "conf_high": error + spread}
    return {"estimate": error, "std_error": spread, **bounds}


@extends(tidy, PathModel)
def _tidy_path(fit: PathModel, return_zeros: bool = False) -> pd.DataFrame:
    path = fit.solved
    estimates = np.vstack([path.intercepts, path.slopes.T])
    terms, steps = np.nonzero((estimates != 0) | bool(return_zeros))
    return plain(
        {
            "term": fit.training.names.insert(0, "(Intercept)").take(terms),
            "step": steps + 1,
            "estimate": estimates[terms, steps],
            "lambda": path.lambdas[steps],
            "dev_ratio": path.dev_ratio[steps],
        }
    )


@extends(glance, PathModel)
def _glance_path(fit: PathModel) -> pd.DataFrame:
    return plain({"nulldev": fit.nulldev, "npasses": fit.npasses, "nobs": fit.nobs})


@extends(tidy, ValidatedPathModel)
def _tidy_validation(fit: ValidatedPathModel) -> pd.DataFrame:
    errors = _error_columns(fit.validation.mean, fit.validation.standard_error)
    return plain({"lambda": fit.lambda_.to_numpy(), **errors, "nzero": fit.nzero.to_numpy()})


@extends(glance, ValidatedPathModel)
def _glance_validation(fit: ValidatedPathModel) -> pd.DataFrame:
    chosen = {"lambda_min": fit.lambda_min, "lambda_1se": fit.lambda_1se}
    return plain({**chosen, "nobs": fit.glmnet_fit.nobs})

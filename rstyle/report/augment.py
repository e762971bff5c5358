"""`augment`: the data, with what a fit makes of each row."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import require, verb
from rstyle.design.dataset import Dataset
from rstyle.design.recipes import inputs_of
from rstyle.design.rows import UsedRows
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Dispersed
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.influence.deletion import Deletion, by_block, whole_sigma
from rstyle.inference.prediction.predict import predict
from rstyle.inference.prediction.residuals import resid
from rstyle.labelled.components import Components
from rstyle.labelled.constructors import is_count
from rstyle.labelled.tidy import TidyColumns
from rstyle.labelled.unlabelled import by_position, has_labels
from rstyle.rlang.arguments import numbers_in

_INFLUENCE = (".hat", ".sigma", ".cooksd", ".std_resid")


@verb
def augment(
    fit: Fit,
    data: Any = None,
    newdata: Any = None,
    *,
    se_fit: bool = False,
    interval: str = "none",
    conf_level: float = 0.95,
    type_predict: str | None = None,
    type_residuals: str | None = None,
    vcov: Any = None,
) -> pd.DataFrame:
    """A plain frame of the model's variables, with `.fitted`, `.resid` and measures of influence.

    data: the frame that was fitted, to keep all its columns.
    newdata: other rows, which get predictions and, if they have the response, residuals.
    se_fit, interval, conf_level, vcov: as in `predict`; they add `.se_fit`, `.lower` and `.upper`.
    type_predict: a glm's "link" or "response"; for categories, "class" or "probs".
    type_residuals: "deviance" (a glm's default) or "pearson".

    >>> augment(lm("dist ~ speed", data("cars"))).head(2).round(3)
       dist  speed  .fitted  .resid   .hat  .sigma  .cooksd  .std_resid
    1   2.0    4.0   -1.849   3.849  0.115  15.531    0.005       0.266
    2  10.0    4.0   -1.849  11.849  0.115  15.433    0.044       0.819
    """
    if newdata is not None and (data is not None or type_residuals is not None):
        raise RStyleError("data= and type_residuals= are for the fitted rows, not for newdata=.")
    if type_residuals is not None:
        type_residuals = choice("type_residuals", type_residuals, ("deviance", "pearson"))
    if isinstance(fit, LinearPredictor) and type_predict is not None:
        choice("type_predict", type_predict, ("link", "response"))
    new = None if newdata is None else Dataset(newdata, "newdata")
    rows = fit.frame.in_memory("augment()").rows if new is None else None
    complete = rows.complete if rows is not None and rows.padded else None
    predictions = predict(
        fit,
        new,
        se_fit=se_fit,
        interval=interval,
        level=confidence_level(conf_level, "conf_level"),
        type=type_predict,
        vcov=vcov,
    )
    if isinstance(predictions, pd.DataFrame) and "se_fit" in predictions:  # all in one table
        table = predictions.drop(columns="se_fit").set_axis(
            ["fit", "lwr", "upr"][: predictions.shape[1] - 1], axis=1
        )
        table = table["fit"] if interval == "none" else table
        predictions = Components(fit=table, se_fit=predictions["se_fit"]) if se_fit else table
    added = _fitted_columns(fit, predictions.fit if se_fit else predictions)
    if se_fit:
        added[".se_fit"] = np.asarray(predictions.se_fit)
    if new is not None:
        return _joined(_as_frame(new), added | _new_residuals(fit, new, added.get(".fitted")))

    if isinstance(fit, LinearPredictor) or type_residuals:
        residuals = resid(require("augment", fit, LinearPredictor), type_residuals)
        added[".resid"] = np.asarray(residuals)
    elif isinstance(fit, Dispersed):
        added[".resid"] = np.asarray(fit.frame.per_row(fit.response_residuals))
    if isinstance(fit, WorkingProblem):
        added |= _influence(fit, type_residuals == "pearson")
    if data is not None:
        table = _fitted_rows(data, fit.frame.in_memory("augment()").rows)
        _require_same(table if complete is None else table[complete], fit.frame.to_pandas())
        return _joined(table, added)
    if complete is not None:
        added = {name: column[complete] for name, column in added.items()}
    return _joined(fit.frame.to_pandas(), added)


def _fitted_columns(fit: Fit, predictions: Any) -> TidyColumns:
    categories = fit.frame.design.categories
    if np.ndim(predictions) == 1:
        return {".fitted": pd.Series(predictions).array if categories else np.asarray(predictions)}
    names = [f".fitted_{each}" for each in predictions.columns]
    if not categories and list(predictions.columns) == ["fit", "lwr", "upr"]:
        names = [".fitted", ".lower", ".upper"]
    return dict(zip(names, np.asarray(predictions).T, strict=True))


def _new_residuals(fit: Fit, new: Dataset, fitted: Any) -> TidyColumns:
    """As in broom, only a fit by least squares has them."""
    design = fit.frame.design
    if not isinstance(fit, LinearPredictor) or fit.residual_type != "working":
        return {}
    if not all(map(new.is_column, inputs_of(design.recipes[0]))):
        return {}
    return {".resid": numbers_in(design.value_on(0, new), design.label(0)) - fitted}


def _influence(fit: WorkingProblem, pearson: bool) -> TidyColumns:
    frame, overall = fit.frame.in_memory("augment()"), whole_sigma(fit)

    def measures(rows: Deletion) -> Floats:
        standardized = rows.standardized(rows.pearson if pearson else rows.deviance)
        values = np.array([rows.hat, rows.sigma, rows.cooks_distance(), standardized]).T
        if rows.block.weights is not None:  # leaving out a row of weight zero changes nothing
            values[rows.block.weights == 0] = 0, overall, 0, math.nan
        return values

    values = frame.per_row(by_block(fit, measures), _INFLUENCE).to_numpy()
    if frame.rows.padded and frame.rows.complete is not None:
        values = np.where(frame.rows.complete[:, None], values, [0, overall, math.nan, math.nan])
    return dict(zip(_INFLUENCE, values.T, strict=True))


def _as_frame(data: Dataset) -> pd.DataFrame:
    table = data.table
    if isinstance(table, pd.DataFrame) and not table.index.identical(data.labels):
        return table.set_axis(data.labels)
    return pd.DataFrame(table, data.labels)


def _fitted_rows(data: Any, rows: UsedRows) -> pd.DataFrame:
    """The rows that results are given for: by label if both have labels, otherwise by position."""
    table = _as_frame(Dataset(data))
    positions = rows.chosen if rows.padded else rows.kept
    wanted = rows.chosen_labels if rows.padded else rows.labels
    if len(table) not in (len(wanted), len(rows.data_labels)):
        raise RStyleError(
            f"data has {len(table)} rows, but the fit was given {len(rows.data_labels)}. "
            "For other rows, write newdata=."
        )
    is_whole = len(table) == len(rows.data_labels)
    if not has_labels(data):
        table.index = rows.data_labels if is_whole else wanted
    elif not rows.is_labelled and not is_whole:
        return table
    if (not rows.is_labelled and is_whole) or table.index.equals(rows.data_labels):
        return table if positions is None else table.take(positions)
    if table.index.equals(wanted):
        return table
    if table.index.is_unique and wanted.isin(table.index).all():
        return table.loc[wanted]
    lacking = listing(wanted[~wanted.isin(table.index)], 3)
    problem = f"lacks the row label {lacking}" if lacking else "has repeated row labels"
    raise RStyleError(
        f"data is matched to the fitted rows by label, but it {problem}. "
        "Pass the frame that was fitted or, for other rows, write newdata=."
    )


def _require_same(table: pd.DataFrame, model: pd.DataFrame) -> None:
    """Other rows, or the same ones sorted and numbered anew, can have the fitted rows' labels."""
    of_model, of_table = (each.select_dtypes("number").columns for each in (model, table))
    for name in of_model.intersection(of_table):
        given, fitted = (
            each[[name]].to_numpy(float, na_value=np.nan)[:, 0] for each in (table, model)
        )
        if not np.allclose(given, fitted, atol=0):
            raise RStyleError(
                f"data is not what was fitted: its column '{name}' has other values. Pass the "
                "frame that was fitted, in its order or, for other rows, write newdata=."
            )


def _joined(table: pd.DataFrame, added: TidyColumns) -> pd.DataFrame:
    """Row labels other than a count are also a column, as in broom."""
    labels = table.index
    # The array of a Series is read-only, and so would its column be without the copy.
    parts = [pd.DataFrame(table), pd.DataFrame(added, labels, copy=True)]
    if stale := [name for name in added if name in table.columns]:
        parts[0] = parts[0].drop(columns=stale)
    if not is_count(labels) and ".rownames" not in table:
        parts.insert(0, pd.DataFrame({".rownames": labels.to_flat_index()}, labels))
    joined = pd.concat(parts, axis=1)
    return joined if has_labels(table) else by_position(joined)

"""`coef` and `predict` along a path of penalties."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rstyle.core.arguments import at_most_one, choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.design import OFFSET
from rstyle.design.frame import ModelFrame
from rstyle.design.matrices import as_matrix, has_names, matching_columns, numbers_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.partitioned.data import source_of
from rstyle.design.source import DataSource
from rstyle.labelled import vector
from rstyle.labelled.unlabelled import as_given, row_result
from rstyle.models.penalized.elastic_net.measures import is_success
from rstyle.models.penalized.elastic_net.problem import BINOMIAL, inverse_link
from rstyle.models.penalized.printout import Tuning, only_column, sparse_matrix
from rstyle.models.penalized.training import Training
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.conversion import to_array, to_value

if TYPE_CHECKING:
    from rstyle.models.penalized.paths import CvGlmnet, Glmnet

CHOICES = ("lambda.min", "lambda.1se")


class Penalties(NamedTuple):
    """What `s=` asks for."""

    path: "Glmnet"
    lambdas: Floats
    names: list[str]
    is_single: bool
    tuning: Tuning | None = None  # if cross-validation chose the penalty


def read_rule(name: str, given: str | None) -> str:
    return "lambda.1se" if given is None else choice(name, given.replace("_", "."), CHOICES)


def coef_along(
    fit: "Glmnet | CvGlmnet", s: Any = None, exact: bool = False, *, x: Any = None, y: Any = None
) -> Any:
    return predict_along(fit, s=s, type="coefficients", exact=exact, x=x, y=y)


def predict_along(
    fit: "Glmnet | CvGlmnet",
    newx: Any = None,
    s: Any = None,
    type: str = "link",
    exact: bool = False,
    newoffset: Any = None,
    *,
    newdata: Any = None,
    x: Any = None,
    y: Any = None,
) -> Any:
    kind = choice("type", type, ("link", "response", "coefficients", "nonzero", "class"))
    at_most_one("the new rows", newx=newx, newdata=newdata)
    wanted = fit._penalties(s)
    training = wanted.path.training
    _require_training_data(training, x, y)
    table = wanted.path.coefficients_at(wanted.lambdas, exact)
    if kind == "coefficients":
        shown = sparse_matrix(table.T, training.names.insert(0, "(Intercept)"), wanted.names)
        return only_column(shown) if wanted.is_single else shown
    if kind == "nonzero":
        found = [vector(j + 1, training.names[j]) for j in map(np.flatnonzero, table[:, 1:])]
        return found[0] if wanted.is_single else dict(zip(wanted.names, found, strict=True))

    frame, x, extra = _new_rows(training, newdata if newx is None else newx, newoffset)
    classes = _classes(training) if kind == "class" else None
    family, names, is_single = training.settings.family, wanted.names, wanted.is_single

    def of_part(part: MemoryFrame) -> Any:
        first, slopes = int(part.design.terms.intercept), table[:, 1:].T
        offset = np.reshape(extra if part.offset is None else extra + part.offset, (-1, 1))
        with np.errstate(invalid="ignore"):
            eta = part.collect(lambda b: b.x()[:, first:] @ slopes) if x is None else x @ slopes
            eta = eta + table[:, 0] + offset
        result = part.labelled(eta if kind == "link" else inverse_link(family, eta), names)
        if classes is not None:
            eta, labels = part.rows.padding(eta)
            found = classes[is_success(eta).astype(int)]
            result = row_result(found, labels, names).where(~np.isnan(eta))
        return only_column(result) if is_single else result

    return frame.by_part(of_part)


def _require_training_data(training: Training, x: Any, y: Any) -> None:
    """R needs the data again for `exact=TRUE`. A path here has it, so it must be the same."""
    same = x is None or np.array_equal(numbers_of(as_matrix(x, "x"), "x"), training.rows.x)
    if y is not None:
        given = np.sort(to_array(to_value(y)), None)
        own = np.sort(to_array(training.frame.in_memory("y=").variables[0]), None)
        same = same and np.array_equal(given, own)
    if not same:
        raise RStyleError("x= and y= must be the data of the fit, which it keeps: leave them out.")


def _new_rows(
    training: Training, newx: Any, newoffset: Any
) -> tuple[ModelFrame, Floats | None, Floats | float]:
    """The frame that labels the predictions, its rows of `x` if it lacks them, and `newoffset`."""
    design = training.frame.design
    if newoffset is not None and (newx is None or OFFSET not in design.recipes):
        raise RStyleError("newoffset= goes with new rows, and with a fit that was given offset=.")
    if newx is None:
        return training.frame, training.rows.x if training.from_matrix else None, 0.0
    if newoffset is not None:
        design = replace(design, recipes={k: v for k, v in design.recipes.items() if k != OFFSET})
    elif OFFSET in design.recipes and OFFSET in design.inputs:
        raise RStyleError("The fit has an offset, so the new rows need theirs: pass newoffset=.")
    if training.from_matrix:
        table = matching_columns(newx, training.names, training.penalty._by_name, "newx")
        data: DataSource = Dataset(newx if has_names(newx) else as_given(table, newx), "newx")
    else:
        data = source_of(training.call.data.respelt(newx, design.inputs), "newdata")
    frame = data.new_frame(design)
    if newoffset is None and not training.from_matrix:
        return frame, None, 0.0
    positions = frame.in_memory("newoffset=").rows.positions
    x = numbers_of(table, "newx")[positions] if training.from_matrix else None
    if newoffset is None:
        return frame, x, 0.0
    extra = numbers_in(data.vector("(newoffset)", newoffset, as_rows=True), "newoffset")
    if len(extra) not in (1, len(data)):
        raise RStyleError(f"newoffset= has {len(extra)} values for {len(data)} rows.")
    return frame, x, np.broadcast_to(extra, len(data))[positions]


def _classes(training: Training) -> Any:
    """The two classes, as the response spelt them."""
    if training.settings.family != BINOMIAL:
        raise RStyleError("type='class' is for family='binomial'.")
    response, y = training.frame.in_memory("type='class'").variables[0], training.rows.y
    if response.values.ndim > 1 or not np.isin(y, (0, 1)).all():
        return np.array([0, 1])
    return np.asarray(to_array(response.take(np.array([y.argmin(), y.argmax()]))))

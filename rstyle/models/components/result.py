"""The result of `pcr` and `plsr`: a regression for each number of components."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public, significant_digits, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.dataset import Dataset
from rstyle.design.matrices import matching_columns
from rstyle.design.memory_frame import MemoryFrame
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.graphics.canvas import Axes
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.models.components.axes import condensed, principal_axes
from rstyle.models.components.curves import ErrorCurves, Validation
from rstyle.models.components.fit import ComponentsArguments, ComponentsFit
from rstyle.models.components.layouts import (
    Loadings,
    component_labels,
    layered,
    size_labels,
)
from rstyle.models.components.paths import Paths, column_norms, squared_errors
from rstyle.models.components.plots import against_measured
from rstyle.models.components.rows import rows_of_frame, rows_of_table
from rstyle.models.components.summary import RegressionsSummary
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import Number


def _each(given: Any) -> list[Any]:
    """One value or several. An empty list stays whole, to be refused as a value."""
    return np.ravel(given).tolist() or [given]


@dataclass(frozen=True, eq=False, repr=False)
class ComponentRegressions(Printed):
    """R's `mvr`. `select` gives one of the regressions as a `Fit`."""

    call: Call
    _frame: MemoryFrame
    _fitter: ComponentsArguments
    _root: Floats
    _paths: Paths  # a stack of one
    validation: Validation | None

    _in_formulas = ("scores",)

    @property
    def ncomp(self) -> int:
        return self._paths.slopes.shape[1]

    @property
    def method(self) -> str:
        return self._fitter.method

    @property
    def scale(self) -> pd.Series | None:
        is_scaled = np.any(self._fitter.scale)
        return vector(self._paths.scales[0].copy(), self._names) if is_scaled else None

    @property
    def _names(self) -> tuple[str, ...]:
        return self._frame.design.layout.names[self._frame.design.terms.intercept :]

    @property
    def _response(self) -> str:
        return self._frame.design.terms.column_name(0)

    @property
    def _x(self) -> Floats:
        return rows_of_frame(self._frame)[0]

    @cached_property
    def _standardized(self) -> Floats:
        """A root of the centred and scaled X."""
        ones, x = self._root[:, :1], self._root[:, 1:-1]
        return (x - ones * self._paths.means[0, :-1]) / self._paths.scales[0]

    @cached_property
    def _projection(self) -> Floats:
        """From the standardized columns to the scores. The fit's own has no need of R's signs."""
        if self.method != "svdpc":
            return self._paths.weights[0].T
        x = condensed(self._x, self._paths.means[0, :-1]) / self._paths.scales[0]
        return principal_axes(x)[1][:, : self.ncomp]

    def _loadings_on(self, projection: Floats) -> tuple[Floats, Floats]:
        """The columns' slopes on the scores, and the sum of squares that each score explains."""
        scores = self._standardized @ projection
        lengths = column_norms(scores)
        is_real = lengths > 1e-14 * self.Xtotvar**0.5  # and not past the rank
        effects = self._standardized.T @ scores / np.where(is_real, lengths, np.inf)
        return effects / np.where(is_real, lengths, 1), np.square(effects).sum(axis=0)

    @property
    def Xtotvar(self) -> float:
        return float(np.square(self._standardized).sum())

    @property
    def Xvar(self) -> pd.Series:
        return vector(self._loadings_on(self._paths.weights[0].T)[1], component_labels(self.ncomp))

    @property
    def loadings(self) -> pd.DataFrame:
        values = (
            self._projection if self.method == "svdpc" else self._loadings_on(self._projection)[0]
        )
        return Loadings(values, list(self._names), component_labels(self.ncomp), copy=True)

    @property
    def scores(self) -> pd.DataFrame:
        return self.predict(type="scores")

    @property
    def coefficients(self) -> Any:
        return self.coef(self._sizes(None))

    @property
    def fitted_values(self) -> Any:
        return self.fitted()

    def _sizes(self, ncomp: Any) -> list[int]:
        given = range(1, self.ncomp + 1) if ncomp is None else _each(ncomp)
        return [whole_number("ncomp", size, 1, self.ncomp) for size in given]

    def _rows(self, newdata: Any) -> tuple[Floats, Any]:
        """As in R, new rows may be those of the design itself, without its intercept."""
        design, columns = self._frame.design, {*map(str, getattr(newdata, "columns", ()))}
        is_coded = columns >= {*self._names} and not columns >= {*design.inputs}
        if is_coded or (isinstance(newdata, np.ndarray) and not newdata.dtype.names):
            table = matching_columns(newdata, pd.Index(self._names), True, "newdata")
            return rows_of_table(table, newdata, "newdata")
        return rows_of_frame(self._frame if newdata is None else design.on(newdata))

    def _means(self, x: Floats, sizes: list[int]) -> Floats:
        coefficients = self._paths.coefficients[0, sizes]
        return x @ coefficients[:, 1:].T + coefficients[:, 0]

    @verb_method
    def coef(self, ncomp: Any = None, *, intercept: bool = False) -> Any:
        """As in R, they are those of the scaled columns. `select(ncomp).coef()` is unscaled."""
        sizes = self._sizes(self.ncomp if ncomp is None else ncomp)
        values = self._paths.coefficients[0, sizes] * np.append(1, self._paths.scales[0])
        table = matrix(values.T, ["(Intercept)", *self._names], size_labels(sizes))
        return layered(table if intercept else table.iloc[1:], self._response)

    @verb_method
    def predict(self, newdata: Any = None, ncomp: Any = None, *, type: str = "response") -> Any:
        """A column for each of `ncomp`, or a vector for one. `type` may be "scores"."""
        (x, label), sizes = self._rows(newdata), self._sizes(ncomp)
        if choice("type", type, ("response", "scores")) == "response":
            return layered(label(self._means(x, sizes), size_labels(sizes)), self._response)
        x = (x - self._paths.means[0, :-1]) / self._paths.scales[0]
        values = x @ self._projection[:, np.subtract(sizes, 1)]
        return label(values, [f"Comp {size}" for size in sizes])

    @verb_method
    def fitted(self) -> Any:
        return self.predict()

    @verb_method
    def residuals(self) -> Any:
        sizes = self._sizes(None)
        values = self._frame.outcome.y[:, None] - self._means(self._x, sizes)
        return layered(self._frame.labelled(values, size_labels(sizes)), self._response)

    resid = verb_method(lambda self: self.residuals())

    @verb_method
    def update(self, formula: Any = None, **changes: Any) -> Any:
        return self.call.changed(formula, **changes).run()

    def _mean_squares(self) -> dict[str, Floats]:
        y = self._frame.outcome.y
        train = squared_errors(self._root, self._paths.coefficients[0]) / len(y)
        train[0] = y.var()
        return {"train": train, **(self.validation._mean_squares(train) if self.validation else {})}

    def _tested(self, newdata: Any) -> tuple[Floats, float]:
        """The mean squared errors on the complete new rows, and their responses' variance."""
        design, data = self._frame.design, Dataset(newdata, "newdata")
        frame = design.on(data)
        means = frame.rows.padding(self._means(rows_of_frame(frame)[0], [0, *self._sizes(None)]))[0]
        y = numbers_in(design.value_on(0, data), self._response)
        if not (is_complete := ~np.isnan(y + means[:, -1])).any():
            raise RStyleError("newdata has no complete rows to test on.")
        return np.square(y[:, None] - means)[is_complete].mean(axis=0), y[is_complete].var()

    def _errors(
        self, measure: str, estimate: Any, newdata: Any, ncomp: Any, intercept: bool
    ) -> ErrorCurves:
        found = self._mean_squares()
        variances = dict.fromkeys(("train", "CV"), found["train"][0])
        if newdata is not None:
            found["test"], variances["test"] = self._tested(newdata)
        if measure == "R2":
            with np.errstate(all="ignore"):
                found = {
                    name: 1 - found[name] / variances[name] for name in found if name != "adjCV"
                }
        if estimate is None:
            wanted = ["test"] if "test" in found else list(found)[1:] or ["train"]
        else:
            offered = ["all", "train", "CV", *["adjCV"] * (measure != "R2"), "test"]
            wanted = [choice("estimate", each, offered) for each in _each(estimate)]
            wanted = list(found) if "all" in wanted else wanted
        for name in wanted:
            if name not in found:
                needs = "newdata=" if name == "test" else 'a fit with validation="CV" or "LOO"'
                raise RStyleError(f"estimate='{name}' needs {needs}.")
        sizes = [0] * intercept + self._sizes(ncomp)
        values = np.array([found[name][sizes] for name in wanted])
        with np.errstate(invalid="ignore"):  # an adjusted error can be negative
            values = np.sqrt(values) if measure == "RMSEP" else values
        return ErrorCurves(
            matrix(values, wanted, size_labels(sizes)), measure, sizes, self._response
        )

    @public
    def select(self, ncomp: int | str = "cv") -> Fit:
        """The `Fit` with so many components, or with "cv" the number of least cross-validated
        error, which a refit on other rows chooses again. Its coefficients are unscaled."""
        errors, shown = self._mean_squares(), self.call.shown
        if is_tuned := isinstance(ncomp, str):
            choice("ncomp", ncomp, ["cv"])
            if self.validation is None:
                raise RStyleError(
                    'select() needs a number of components, or a fit with validation="CV" or "LOO".'
                )
            least = int(not self._fitter.center)  # the error of none is that of the mean
            count = least + int(errors["CV"][least:].argmin())
            fitter = replace(self._fitter, _choice="cv")
        else:
            count = whole_number("ncomp", ncomp, 0, self.ncomp)
            fitter = replace(self._fitter, _choice="ncomp", ncomp=count, validation="none")
            idle = "validation", "segments", "segment_type", "length_seg"
            shown = {k: v for k, v in shown.items() if k not in idle} | {"ncomp": Number(count)}
        coefficients = self._paths.coefficients[0, count]
        rss = squared_errors(self._root, self._paths.coefficients[0, [0, count]])
        return ComponentsFit(
            call=replace(self.call, fitter=fitter, shown=shown),
            frame=self._frame,
            family=GAUSSIAN,
            estimates=coefficients[not self._frame.design.terms.intercept :].copy(),
            residual_deviance=float(rss[1]),
            null_deviance=float(rss[0]),
            heading=fitter.title,
            count=count,
            is_tuned=is_tuned,
            explained=float(self.Xvar.to_numpy()[:count].sum() / (self.Xtotvar or 1)),
        )

    def lines(self) -> list[str]:
        tree = self.call.tree
        call = "".join(deparse_lines(replace(tree, function=f"pls__{tree.function}")))
        return [
            f"{self._fitter.title}, fitted with the {self._fitter.algorithm} algorithm.",
            *(self.validation.lines() if self.validation else []),
            "Call:",
            call.replace("__", "::", 1),
        ]

    @verb_method
    def summary(self, what: str = "all", digits: int = 4) -> RegressionsSummary:
        what = choice("what", what, ("all", "validation", "training"))
        train, errors, explained = self._mean_squares()["train"], None, None
        if what != "training" and self.validation:
            errors = self._errors("RMSEP", None, None, None, True).val
        if what != "validation":
            with np.errstate(all="ignore"):
                shares = [self.Xvar.to_numpy().cumsum() / self.Xtotvar, 1 - train[1:] / train[0]]
            labels = size_labels(self._sizes(None))
            explained = matrix(100 * np.array(shares), ["X", self._response], labels)
        return RegressionsSummary(errors, explained, self, significant_digits(digits) or 4)

    @verb_method
    def plot(self, plottype: str = "prediction", **more: Any) -> Axes:
        """Predictions against the response, cross-validated if they can be; or "validation"."""
        if choice("plottype", plottype, ("prediction", "validation")) == "validation":
            return self._errors("RMSEP", None, None, None, True).plot(**more)
        size = whole_number("ncomp", more.pop("ncomp", self.ncomp), 1, self.ncomp)
        if self.validation:
            predicted, which = self.validation._found.predictions[size], "validation"
        else:
            predicted, which = self._means(self._x, [size])[:, 0], "train"
        main = f"{self._response}, {size} comps, {which}"
        return against_measured(self._frame.outcome.y, predicted, main, **more)

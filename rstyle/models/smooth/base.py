"""What `loess` and `smooth_spline` share: a mean without parameters, and its curve on a plot."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.source import is_frame
from rstyle.fit.base import Fit, component
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.terms import Terms
from rstyle.graphics.additions import lines
from rstyle.graphics.canvas import Axes
from rstyle.graphics.curves import Curve
from rstyle.graphics.scatter import plot_other
from rstyle.inference.prediction.new_rows import frame_for
from rstyle.labelled.unlabelled import has_labels, row_result, unlabelled
from rstyle.report.augment import augment
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.syntax.tree import Name

_DRAWN = 500  # points on a curve


class SmoothFitter(Fitter):
    def designs(self, terms: Terms) -> Terms:
        """A column for each predictor: `a * b` and `a + b` are the same surface."""
        predictors = dict.fromkeys(v for term in terms.members for v in term)
        return replace(terms, members=tuple((v,) for v in sorted(predictors)), intercept=False)

    def rows(self, call: Call, most: int) -> tuple[MemoryFrame, Floats]:
        """The frame, and its predictors as columns by rows."""
        name = f"{call.function.__name__}()"
        frame = call.model_frame().in_memory(name)
        design = frame.design
        if design.offset_keys:
            raise RStyleError(f"{name} takes no offset. Subtract it from the response.")
        for (v,) in design.terms.members:
            if design.shapes[v].contrasts:
                raise RStyleError(
                    f"{name} needs numeric predictors, and {design.label(v)} holds categories. "
                    "Leave it out, and fit a curve to each category."
                )
        if not 1 <= (given := len(design.layout.names)) <= most:
            allowed = "one predictor" if most == 1 else f"1 to {most} predictors"
            raise RStyleError(f"{name} takes {allowed}, not {given}.")
        return frame, frame.as_block().x().T


class Drawn(Curve):
    """Points that `lines` joins."""

    legend = ""

    @staticmethod
    def draw_together(curves: Sequence[tuple[str, Any]], add: bool = False, **look: Any) -> Axes:
        (_, first), *others = curves
        axes = (lines if add else plot_other)(*first.points(), **look)
        for _, other in others:
            lines(*other.points(), ax=axes)
        return axes


class Smooth(Fit, Drawn):
    frame: MemoryFrame
    estimates: Floats = field(default_factory=lambda: np.empty(0))

    @abstractmethod
    def at(self, x: Floats) -> Floats:
        """The mean at some points, given as predictors by rows."""

    def mu(self, block: Block) -> Floats:
        return self.at(block.x().T)

    def why_not(self) -> str:
        return (
            f"A fit from {self.call.function.__name__}() is a curve with no coefficients. Use "
            "predict() for its values, or lm() with ns() for a curve that has coefficients."
        )

    def _no_parameters(self) -> NoReturn:
        raise RStyleError(f"This needs a model with parameters. {self.why_not()}")

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        self._no_parameters()

    @property
    def parameter_names(self) -> tuple[str, ...]:
        self._no_parameters()

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in ("coefficients", "rank")]

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, padded=False)

    @verb_method
    def resid(self, type: str | None = None) -> Any:
        """The response less the fitted values. "pearson" multiplies by the roots of the weights."""
        plain = ("working", "response")
        if choice("type", type or "response", (*plain, "deviance", "pearson")) in plain:
            return self.frame.per_row(self.response_residuals)
        return self.frame.per_row(
            lambda block: self.response_residuals(block) * np.sqrt(block.or_ones(block.weights))
        )

    def evaluated(self, function: Any, newdata: Any) -> Any:
        """A function of points, at the rows of a table or at bare values of the predictors."""
        if newdata is None or is_frame(newdata):
            return frame_for(self, newdata, None, False).per_row(lambda b: function(b.x().T))
        values = function(self.bare_points(newdata))
        return row_result(values, newdata.index) if has_labels(newdata) else unlabelled(values)

    def bare_points(self, given: Any) -> Floats:
        points, terms = np.atleast_2d(as_numbers(given, "newdata").T), self.layout.terms
        is_plain = all(isinstance(terms.variables[v], Name) for (v,) in terms.members)
        if len(points) != len(self.layout.names) or not is_plain:
            raise RStyleError(
                "Bare values need a column for each predictor, and none that the formula "
                f"transforms. Pass a table with {listing(self.frame.design.inputs, 4)}."
            )
        return points

    @verb_method
    def augment(self, data: Any = None, newdata: Any = None, **more: Any) -> pd.DataFrame:
        """The data with `.fitted` and, for the fitted rows, `.resid`."""
        table = shared(augment)(self, data, newdata, **{"type_predict": "response", **more})
        if newdata is None:
            whole = np.asarray(self.resid())
            table[".resid"] = whole if len(whole) == len(table) else np.asarray(self.residuals)
        return table

    def points(self) -> tuple[Floats, Floats]:
        x = self.frame.as_block().x()
        if x.shape[1] > 1:
            raise RStyleError(
                f"A surface in {x.shape[1]} predictors is no one curve. Draw predict(fit, newdata) "
                "for rows in which only one of them varies."
            )
        grid = np.linspace(x.min(), x.max(), _DRAWN)
        return grid, self.at(grid[None])

    @verb_method
    def plot(self, *, ax: Any = None, **graphics: Any) -> Axes:
        """The data, and the curve through them."""
        curve, rows = self.points(), self.frame.as_block()
        titles = {"xlab": self.layout.names[0], "ylab": self.frame.design.label(0)}
        return lines(*curve, ax=plot_other(rows.x()[:, 0], rows.y, ax=ax, **titles | graphics))

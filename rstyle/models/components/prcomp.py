"""Principal component analysis."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import (
    choice,
    flag,
    number,
    or_formula,
    public,
    significant_digits,
    whole_number,
)
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.core.threads import in_parallel, serial_blas
from rstyle.core.verbs import verb_method
from rstyle.design.design import Design
from rstyle.design.matrices import as_matrix, has_names, matching_columns
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.formula import as_formula, is_formula
from rstyle.graphics.canvas import Axes
from rstyle.labelled import matrix, numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.labelled.unnamed import unnamed
from rstyle.models.components.axes import condensed, principal_axes, row_blocks
from rstyle.models.components.paths import column_norms
from rstyle.models.components.plots import scree
from rstyle.models.components.rows import rows_of_frame, rows_of_table
from rstyle.models.components.scaling import by_column, require_squarable, require_varying
from rstyle.printing.matrices import numeric_matrix
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import format_numbers
from rstyle.printing.text import justify
from rstyle.printing.vectors import plain_vector


@dataclass(eq=False, repr=False)
class PrincipalComponents(Printed):
    """`x` has the scores. `center` and `scale` are False where they were not applied.

    It is not frozen, since turning a component round is done by assigning `rotation` and `x`.
    """

    _in_formulas = ("x", "rotation", "sdev")

    sdev: pd.Series
    rotation: pd.DataFrame
    center: Any
    scale: Any
    x: Any
    _design: Design | None  # of a formula
    _has_names: bool

    @property
    def _shares(self) -> Floats:
        with np.errstate(invalid="ignore"):
            squares = np.square(self.sdev.to_numpy() / self.sdev.iloc[0])
        return squares / squares.sum()

    def lines(self) -> list[str]:
        (p, k), rows = self.rotation.shape, [*self.rotation.index]
        if not self._has_names:
            rows = justify([f"[{j + 1},]" for j in range(p)], right=True)
        return [
            f"Standard deviations (1, .., p={len(self.sdev)}):",
            *plain_vector(format_numbers(self.sdev)),
            "",
            f"Rotation (n x k) = ({p} x {k}):",
            *numeric_matrix(self.rotation, rows, [*self.rotation]),
        ]

    @verb_method
    def summary(self, *, digits: int | None = None) -> "Importance":
        shares = self._shares
        values = np.array([self.sdev, shares.round(5), shares.cumsum().round(5)])
        rows = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]
        table = matrix(values, rows, _labels(len(shares)))
        return Importance(table, self.rotation.shape[1], significant_digits(digits))

    @verb_method
    def predict(self, newdata: Any = None) -> Any:
        """The scores of new rows, whose columns go by name if both have names."""
        if newdata is None:
            if self.x is None:
                raise RStyleError("There are no scores. Call prcomp() without retx=False.")
            return self.x
        if self._design is not None:
            x, label = rows_of_frame(self._design.on(newdata))
        else:
            table = matching_columns(newdata, self.rotation.index, self._has_names, "newdata")
            x, label = rows_of_table(table, newdata, "newdata")
        center, scale = (
            np.asarray(self.center),
            np.asarray(1 if self.scale is False else self.scale),
        )
        return label(_scores(x, center, scale, self.rotation.to_numpy()), [*self.rotation])

    @verb_method
    def tidy(self, matrix: str = "scores") -> pd.DataFrame:
        """A long table of the "scores", the "loadings" or the "eigenvalues"."""
        part = _PARTS[choice("matrix", matrix, list(_PARTS))]
        if part == "d":
            shares = self.summary().importance.to_numpy()
            columns = dict(zip(("std_dev", "percent", "cumulative"), shares, strict=True))
            return plain({"PC": np.arange(len(self.sdev)) + 1, **columns})
        table, name = (self.predict(), "row") if part == "u" else (self.rotation, "column")
        count, values = table.shape[1], table.to_numpy().flatten()
        numbers = np.tile(numbered(count), len(table))
        return plain({name: table.index.to_numpy().repeat(count), "PC": numbers, "value": values})

    @verb_method
    def plot(
        self, npcs: int | None = None, type: str = "barplot", *, ax: Any = None, **graphics: Any
    ) -> Axes:
        variances = np.square(self.sdev.to_numpy())
        count = 10 if npcs is None else whole_number("npcs", npcs, 1, len(variances))
        is_bars = choice("type", type, ("barplot", "lines")) == "barplot"
        return scree(variances[:count], is_bars, ax, {"main": Caller().name_of(self)} | graphics)


_PARTS = {
    **dict.fromkeys(("u", "samples", "scores", "x"), "u"),
    **dict.fromkeys(("v", "rotation", "variables", "loadings"), "v"),
    **dict.fromkeys(("d", "eigenvalues", "pcs"), "d"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Printed):
    importance: pd.DataFrame
    _kept: int
    _digits: int | None

    def lines(self) -> list[str]:
        shown, count = self.importance.iloc[:, : self._kept], self.importance.shape[1]
        which = f"first k={self._kept} (out of {count}) " * (self._kept < count)
        table = numeric_matrix(shown, [*shown.index], [*shown], self._digits or model_digits())
        return [f"Importance of {which}components:", *table]


@public
@or_formula
def prcomp(
    x: Any,
    retx: Any = True,
    center: Any = True,
    scale: Any = False,
    tol: float | None = None,
    rank: int | None = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    scale_: Any = None,
    rank_: int | None = None,
) -> PrincipalComponents:
    """The principal components of a frame, a matrix, or a formula such as "~ a + b" and its data.

    center, scale: True, False, or a number for each column.
    tol, rank: keep the components whose standard deviation is over `tol` times the first's, and
        at most `rank` of them. `scale_` and `rank_` spell R's `scale.` and `rank.`.

    >>> summary(prcomp(data("USArrests"), scale=True))
    Importance of components:
                              PC1    PC2     PC3     PC4
    Standard deviation     1.5749 0.9949 0.59713 0.41645
    Proportion of Variance 0.6201 0.2474 0.08914 0.04336
    Cumulative Proportion  0.6201 0.8675 0.95664 1.00000
    """
    scale, rank = scale if scale_ is None else scale_, rank if rank_ is None else rank_
    design = None
    if is_formula(x):
        if data is None and has_names(retx):
            data, retx = retx, True
        frame = _frame_of(x, data=data, subset=subset, na_action=na_action)
        (values, label), design = rows_of_frame(frame), frame.design
        names = pd.Index(design.layout.names[design.terms.intercept :])
    elif data is subset is na_action is None:
        table = as_matrix(x, "x")
        (values, label), names = rows_of_table(table, x, "x"), table.columns
    else:
        raise RStyleError('data=, subset= and na_action= go with a formula, such as "~ .".')
    retx = flag("retx", retx)
    center, scale = by_column("center", center, names), by_column("scale", scale, names)
    with serial_blas():
        centers, scales, root = _standardized(values, center, scale, names)
        singular, axes = principal_axes(root)
    count = len(singular) if rank is None else min(whole_number("rank", rank, 1), len(singular))
    if tol is not None:
        count = min(count, int((singular > number("tol", tol, 0) * singular[0]).sum()))
        if not count:
            raise RStyleError(f"tol={tol} leaves no component. It is a share of the first's size.")
    axes, labels = axes[:, :count], _labels(count)
    return PrincipalComponents(
        unnamed(singular / np.sqrt(len(values) - 1)),
        matrix(axes, names, labels),
        center is not False and vector(centers, names),
        scale is not False and vector(scales, names),
        label(_scores(values, centers, scales, axes), labels) if retx else None,
        design,
        design is not None or has_names(x),
    )


def _labels(count: int) -> list[str]:
    return [f"PC{k + 1}" for k in range(count)]


def _frame_of(formula: Any, **arguments: Any) -> MemoryFrame:
    frame = Call.record(prcomp, Fitter, formula, **arguments).bare_frame().in_memory("prcomp()")
    terms, shapes = frame.design.terms, frame.design.shapes
    if as_formula(formula).response is not None or terms.offsets:
        raise RStyleError('prcomp() takes a formula with no response or offset, such as "~ a + b".')
    if coded := [terms.column_name(v) for v in terms.predictors if shapes[v].contrasts]:
        raise RStyleError(f"prcomp() needs numeric variables, but {listing(coded, 3)} is not.")
    return frame


def _standardized(
    x: Floats, center: bool | Floats, scale: bool | Floats, names: Any
) -> tuple[Floats, Floats, Floats]:
    """The centres, the scales, and a root of what they make of x."""
    if len(x) < 2 or not len(names):
        raise RStyleError("prcomp() needs at least 2 rows and a column.")
    with np.errstate(all="ignore"):
        means = x.mean(axis=0)
    if (is_bad := ~np.isfinite(means)).any():
        way_out = ' The formula "~ ." with data= omits incomplete rows.' * int(np.isnan(x).any())
        raise RStyleError(
            f"x has missing or infinite values, in the column {listing(names[is_bad], 3)}.{way_out}"
        )
    centers = means * center if isinstance(center, bool) else center
    root = condensed(x, centers)
    if scale is True:
        require_squarable(root, names)
        spreads = column_norms(root)
        require_varying(spreads, np.abs(centers) * np.sqrt(len(x)), names)
        scale = spreads / np.sqrt(len(x) - 1)
    scales = np.ones(len(names)) if isinstance(scale, bool) else scale
    return centers, scales, root / scales


def _scores(x: Floats, center: Floats, scale: Floats, axes: Floats) -> Floats:
    out, weights = np.empty((len(x), axes.shape[1])), (axes.T / scale).T
    in_parallel(lambda rows: np.matmul(x[rows] - center, weights, out[rows]), row_blocks(*x.shape))
    return out

"""`model_tables`: tables of means or of effects."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, positions_among, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import verb_method
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.lm import least_squares_fit
from rstyle.models.variance.cells import Cells, cells_of, estimated_terms, experiment
from rstyle.models.variance.partition import Partition, grand_mean
from rstyle.models.variance.strata import StrataFit
from rstyle.numerics.least_squares import TOLERANCE
from rstyle.printing.matrices import matrix_lines, numeric_matrix
from rstyle.printing.numbers import format_number, format_numbers, zapsmall
from rstyle.printing.vectors import named_vector

_DIGITS = 4


@public
def model_tables(
    x: Any, type: str = "effects", se: bool = False, cterms: Any = None
) -> "ModelTables":
    """The "effects" or the "means" of each term of an `aov`, in each cell of its factors.

    se: add the standard errors of effects, or of differences of means, if the design is balanced.
    cterms: the terms, by name. The default is all.

    >>> model_tables(aov("breaks ~ wool", data("warpbreaks")), "means").tables["wool"]
           A        B
    31.03704 25.25926
    """
    type = choice("type", type, ("effects", "means"))
    is_stratified = isinstance(x, StrataFit)
    single = least_squares_fit(x.call, x.frame, TOLERANCE) if is_stratified else x
    fit = experiment("model_tables", single)
    if fit.frame.is_weighted:
        raise RStyleError("model_tables() counts replicates, and so takes no fit with weights=.")
    terms = estimated_terms(fit)
    variances = _variances(x, fit) if is_stratified else dict.fromkeys(terms, fit.dispersion)
    if se and is_stratified and type == "means":
        raise RStyleError(
            "With Error() strata, a difference of means has no single standard error. Leave out "
            "se=, or ask for type='effects'."
        )
    chosen = [list(terms)[k] for k in positions_among("cterms", cterms, list(terms))]
    cells = {name: cells_of(fit, terms[name], type == "means") for name in chosen}
    mean = grand_mean(fit.frame) if type == "means" and fit.layout.terms.intercept else None
    errors = None
    if se and _is_balanced(cells):
        means = 2 if type == "means" else 1  # a difference is of two
        errors = {name: (means * variances[name] / cells[name].sizes[0]) ** 0.5 for name in chosen}
    elif se:
        warn("The design is unbalanced, so a table has no single standard error.")
    return ModelTables(type, mean, cells, errors)


def _is_balanced(cells: dict[str, Cells]) -> bool:
    return all(each.sizes.min() == each.sizes.max() for each in cells.values())


def _variances(stratified: StrataFit, fit: LinearFit) -> dict[str, float]:
    """The residual mean square of each term's stratum, which must hold all of the term."""
    found = {}
    whole = dict(zip(*Partition.of(fit).rows()[::2], strict=True))
    for stratum in stratified.tested.values():
        for name, squares in zip(*stratum.rows()[::2], strict=True):
            if name == "Residuals":
                continue
            if name in found or abs(squares - whole.get(name, 0)) > 1e-8 * sum(whole.values()):
                raise RStyleError(
                    f"model_tables() needs each term to lie in one stratum, and {name} does not. "
                    "coef() gives the estimates in each."
                )
            found[name] = stratum.mean_square
    return found


@dataclass(frozen=True, eq=False, repr=False)
class ModelTables(Printed):
    _type: str
    _grand_mean: float | None
    _cells: dict[str, Cells]
    se: dict[str, float] | None

    @property
    def tables(self) -> dict[str, Any]:
        """A vector for a factor, a matrix for two, and for more a Series with a level for each."""
        mean = {} if self._grand_mean is None else {"Grand mean": self._grand_mean}
        return mean | {name: _labelled(each, each.values) for name, each in self._cells.items()}

    @property
    def n(self) -> Any:
        """The replicates: a number for each term if the design is balanced, and else a table."""
        if _is_balanced(self._cells):
            return vector([each.sizes[0] for each in self._cells.values()], list(self._cells))
        return {name: _labelled(each, each.sizes) for name, each in self._cells.items()}

    @verb_method
    def tidy(self) -> pd.DataFrame:
        cells = self._cells.values()
        return plain(
            {
                "term": np.repeat(list(self._cells), [len(each.values) for each in cells]),
                "level": [name for each in cells for name in each.names],
                "estimate": np.concatenate([each.values for each in cells]),
                "n": np.concatenate([each.sizes for each in cells]).astype(int),
            }
        )

    def lines(self) -> list[str]:
        is_balanced, lines = _is_balanced(self._cells), [f"Tables of {self._type}"]
        if self._grand_mean is not None:
            lines += ["Grand mean", *named_vector([format_number(self._grand_mean)], [""])]
        for name, cells in self._cells.items():
            lines += ["", f" {name} ", *_table_lines(cells, is_balanced)]
        if self.se:
            errors = format_numbers(list(self.se.values()), _DIGITS)
            columns = [[error, f"{n:.0f}"] for error, n in zip(errors, self.n, strict=True)]
            what = "of effects" if self._type == "effects" else "for differences of means"
            table = matrix_lines(columns, ["", "replic."], list(self.se))
            lines += ["", f"Standard errors {what}", *table]
        return lines


def _labelled(cells: Cells, values: Floats) -> Any:
    names, levels = list(cells.factors), list(cells.factors.values())
    if len(names) == 1:
        return vector(values.copy(), levels[0])
    array = values.reshape([len(each) for each in levels], order="F").copy()
    if len(names) == 2:
        return matrix(array, *levels).rename_axis(index=names[0], columns=names[1])
    return pd.Series(array.ravel(), pd.MultiIndex.from_product(levels, names=names))


def _table_lines(cells: Cells, is_balanced: bool) -> list[str]:
    """Unless the design is balanced, each row has its replicates under it."""
    names, levels = list(cells.factors), list(cells.factors.values())
    values = cells.values if is_balanced else np.array([cells.values, cells.sizes]).T
    if len(names) == 1 and not is_balanced:
        return numeric_matrix(values.T, ["", "rep"], levels[0], _DIGITS)
    if 0 < np.nanmax(np.abs(cells.values)) < cells.sizes.max() / 1000 and not is_balanced:
        # Rounded with counts so much larger, as R rounds them, the values would lose their digits.
        shown = np.array([zapsmall(cells.values, _DIGITS), cells.sizes]).T.ravel().tolist()
    else:
        shown = zapsmall(values.ravel(), _DIGITS)
    texts = [text.replace("NA", "  ") for text in format_numbers(shown)]
    if len(names) == 1:
        return [names[0], *named_vector(texts, levels[0])]
    rows = [text for level in levels[0] for text in (level, "rep")[: 2 - is_balanced]]
    pages = np.reshape(texts, (-1, len(levels[1]), len(rows))).tolist()
    lines = []
    for page, rest in zip(pages, itertools.product(*levels[:1:-1]), strict=True):
        table = matrix_lines(page, rows, levels[1], right=False, titles=(names[0], names[1]))
        where = ", ".join(map(" = ".join, zip(names[2:], rest[::-1], strict=True)))
        lines += [f", , {where}", "", *table, ""] if where else table
    return lines

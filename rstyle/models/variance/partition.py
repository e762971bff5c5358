"""A sum of squares shared out among the terms, and R's two printouts of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from rstyle.core.arguments import significant_digits
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import warn
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout
from rstyle.labelled import Table
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.models.linear.fit import LinearFit
from rstyle.models.variance.splits import Splits
from rstyle.numerics.least_squares import Solution
from rstyle.numerics.significance import f_p
from rstyle.printing.coefficients import anova_lines
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.models import model_digits, omitted_note
from rstyle.printing.numbers import format_number, format_numbers, zapsmall
from rstyle.printing.text import justify

INTERCEPT = "(Intercept)"


class VarianceTable(Table):
    """R's `summary.aov`."""

    _metadata = [*Table._metadata, "_margin", "_digits", "_omitted"]  # noqa: RUF012
    _margin = 0  # R pads the labels before it leaves out the intercept's
    _digits: int | None = None
    _omitted = 0

    def body(self) -> list[str]:
        rows = labels(self.index)
        rows = [*justify(rows[:1], width=self._margin), *rows[1:]]
        lines = anova_lines(self.to_numpy(), rows, labels(self.columns), digits=self._digits)
        return lines + omitted_lines(self._omitted)


@dataclass(frozen=True, eq=False)
class Partition:
    solution: Solution
    columns: Ints  # where the solution's stand in the design
    layout: Layout
    df_residual: int

    @classmethod
    def of(cls, fit: LinearFit) -> Self:
        return cls(fit.solution, np.arange(len(fit.estimates)), fit.layout, fit.df_residual)

    @property
    def mean_square(self) -> float:
        return self.solution.rss / self.df_residual if self.df_residual else np.nan

    def rows(
        self, intercept: bool = False, splits: Splits | None = None
    ) -> tuple[list[str], Floats, Floats]:
        """The label, degrees of freedom and sum of squares of each term, then of the residuals."""
        kept, squares = self.columns[self.solution.kept], self.solution.effects**2
        owners, names = self.layout.assign[kept], (INTERCEPT, *self.layout.terms.term_labels)
        df, sums, rows = np.bincount(owners), np.bincount(owners, squares), []
        for term in df.nonzero()[0].tolist():
            if term or intercept:
                rows.append((names[term], df[term], sums[term]))
            for name, columns in (splits or {}).get(term, {}).items():
                if len(part := squares[np.isin(kept, columns)]):
                    rows.append((f"  {names[term]}: {name}", len(part), part.sum()))
        if self.df_residual:
            rows.append(("Residuals", self.df_residual, self.solution.rss))
        numbers = np.array([row[1:] for row in rows], dtype=float).reshape(-1, 2)
        return [row[0] for row in rows], numbers[:, 0], numbers[:, 1]

    def table(
        self,
        intercept: bool = False,
        splits: Splits | None = None,
        digits: int | None = None,
        omitted: int = 0,
    ) -> VarianceTable:
        rows, df, squares = self.rows(intercept, splits)
        columns = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df}
        if self.df_residual:
            if self.solution.rss < 1e-24 * np.vdot(self.solution.effects, self.solution.effects):
                warn("The fit is essentially perfect, so its F tests reflect only rounding error.")
            with np.errstate(all="ignore"):
                f = np.append(columns["Mean Sq"][:-1] / self.mean_square, np.nan)
            columns |= {"F value": f, "Pr(>F)": f_p(f, df, self.df_residual)}
        values = np.array(list(columns.values())).T
        table = VarianceTable(values, as_index(rows), as_index(list(columns)), copy=False)
        table._margin = len(INTERCEPT) * (self.layout.terms.intercept and 0 in self.columns)
        table._digits, table._omitted = model_digits(significant_digits(digits)), omitted
        return table

    @property
    def is_balanced(self) -> bool:
        """Whether the columns are orthogonal."""
        diagonal = np.abs(self.solution.r.diagonal()).sum()
        return bool(np.abs(self.solution.r).sum() - diagonal <= 1.5e-8 * diagonal)


def terms_lines(
    parts: Sequence[Partition], names: Sequence[str] = ("Sum of Squares",), omitted: int = 0
) -> list[str]:
    """The body of the printout of an `aov`, which has one partition for each response."""
    first = parts[0]
    terms, df, _ = first.rows()
    squares = np.array([part.rows()[2] for part in parts])
    has_terms = len(terms) > bool(first.df_residual)
    shown = np.reshape(zapsmall(squares.ravel()), squares.shape) if has_terms else squares
    cells = [format_numbers(row) for row in shown]
    columns = np.vstack([cells, [f"{each:.0f}" for each in df]]).T.tolist()
    lines = ["Terms:", *matrix_lines(columns, [*names, "Deg. of Freedom"], terms), ""]
    if first.df_residual:
        errors = " ".join(format_number(part.mean_square**0.5) for part in parts)
        lines.append(f"Residual standard error{'s' * (len(parts) > 1)}: {errors}")
    if has_terms:
        count = len(first.columns)
        if aliased := count - first.solution.rank:
            lines.append(f"{aliased} out of {count} effects not estimable")
        balance = "are balanced" if first.is_balanced else "may be unbalanced"
        lines += [f"Estimated effects {balance}", *omitted_lines(omitted)]
    return lines


def grand_mean(frame: ModelFrame) -> float:
    """Of the response less the offset. Summed directly, it rounds as `mean` does."""
    total = frame.total(
        lambda b: (b.y if b.offset is None else b.y - b.offset).sum(dtype=np.longdouble)
    )
    return float(total / len(frame))


def omitted_lines(count: int) -> list[str]:
    return [line.strip(" ()") for line in omitted_note(count)]

"""`Fit`: what every kind of model has. All else is a capability, which a kind must declare."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.frozen import Frozen
from rstyle.core.verbs import Subject, verb_names
from rstyle.design.block import Block
from rstyle.design.column_keys import column_keys
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout
from rstyle.design.rank import rank_of
from rstyle.fit.call import Call
from rstyle.formulas.terms import Terms
from rstyle.labelled import vector
from rstyle.numerics.least_squares import Solution
from rstyle.printing import numbers
from rstyle.printing.models import model_digits
from rstyle.printing.text import for_console
from rstyle.printing.vectors import named_vector

# The package's own type check sets this, so that it catches the use of a capability that a fit
# lacks. A user's sees `__getattr__`, and so allows every verb and component.
_CHECKING_RSTYLE = False

Prediction = Callable[[Floats, Floats | None, Floats], Floats]  # as `Fit.expected`

if TYPE_CHECKING:
    component = property
else:

    class component(property):
        """A property that is one of R's `$` components, and so is shown to users."""


class Fit(Frozen, Subject, ABC):
    """A fitted model. R's `$` components are its attributes, and the verbs are its methods.

    >>> fit = lm("dist ~ speed", data("cars"))
    >>> fit.df_residual, round(fit.summary().r_squared, 4)
    (48, 0.6511)
    """

    reported: ClassVar[tuple[str, ...]] = ("response", "nobs", "logLik", "AIC")  # in a table

    call: Call
    frame: ModelFrame
    estimates: Floats  # of the parameters on which the mean depends; NaN where aliased
    found: Mapping[str, Any] = field(default_factory=dict)  # components of a search

    @abstractmethod
    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        """The mean of the response, as draws x rows, for rows of `regressors` and of parameters.

        Aliased parameters come as 0. A draw that the model does not allow gives NaN.
        """

    @property
    def other_predictions(self) -> Mapping[str, Prediction]:
        """What else a row has, by its name in `type=`, such as the mean of one part."""
        return {}

    def regressors(self, block: Block) -> tuple[Floats, Floats | None]:
        """What `expected` takes of some rows, fitted or new: their design and their offset.

        A kind with more to its mean puts further columns after the design's, or adds to the offset.
        """
        return block.x(), block.offset

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return self.layout.names

    def mu(self, block: Block) -> Floats:
        """The fitted mean."""
        return self.expected(*self.regressors(block), np.nan_to_num(self.estimates)[None])[0]

    def extended(self) -> Self:
        """This fit, made to predict any held-out row: one past its range, or of a new group."""
        return self

    def observed(self, block: Block) -> Floats:
        """The response, in the shape of its mean."""
        return block.y

    def response_residuals(self, block: Block) -> Floats:
        return self.observed(block) - self.mu(block)

    @property
    def layout(self) -> Layout:
        return self.frame.design.layout

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def parameter_columns(self) -> Ints:
        """The column of the design that each parameter multiplies, or -1."""
        return np.arange(len(self.estimates))

    @property
    def parameter_terms(self) -> Ints:
        """Each parameter's term, counted from 1; 0 for an intercept or the like."""
        return np.append(self.layout.assign, 0)[self.parameter_columns]

    @property
    def layouts(self) -> tuple[Layout, ...]:
        """Of each design whose columns have parameters."""
        return (self.layout,)

    @property
    def stacked_parameter_columns(self) -> Ints:
        """As `parameter_columns`, among the columns of all the `layouts`."""
        return self.parameter_columns

    @property
    def is_slope(self) -> Mask:
        """Whether each parameter belongs to a term, of any design."""
        terms = np.concatenate([*(layout.assign for layout in self.layouts), [0]])
        return terms[self.stacked_parameter_columns] > 0

    @property
    def parameter_keys(self) -> list[frozenset[str]]:
        """Equal for the same parameter in two fits, however they order an interaction."""
        keys = [key for layout in self.layouts for key in column_keys(layout)]
        columns = [name for layout in self.layouts for name in layout.names]
        return [
            frozenset([name]) if j < 0 else keys[j] | ({name.removesuffix(columns[j])} - {""})
            for name, j in zip(self.parameter_names, self.stacked_parameter_columns, strict=True)
        ]

    @property
    def nuisance(self) -> dict[str, float]:
        """The estimated parameters that bear only on the spread, such as a variance."""
        return {}

    @property
    def observations(self) -> float:
        """R's `nobs`."""
        return self.frame.nobs

    @property
    def weights_are_counts(self) -> bool:
        """Whether a row of weight w stands for w rows that are alike."""
        return False

    @property
    def out_of_range(self) -> str:
        """What it is that makes `expected` NaN, for a message."""
        return "a prediction that the model does not allow"

    @property
    def mean_design(self) -> Design:
        """What `predict` asks of new rows."""
        return self.frame.design

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        """The columns of `glance` that no capability gives."""
        return {}

    def description(self) -> dict[str, Any]:
        """What else a table of fits can say of this one."""
        return {"response": self.layout.terms.column_name(0), **self.nuisance}

    @cached_property
    def estimable(self) -> Callable[[Floats], Mask]:
        """Tells which rows of `regressors` have a prediction that aliasing does not leave open."""
        if not np.isnan(self.estimates).any():
            return _every_row
        solution, weights = self._aliasing()
        total = self.frame.total(lambda block: block.or_ones(weights(block)).sum())
        return functools.partial(solution.estimable, typical_weight=total / self.frame.nobs)

    def _aliasing(self) -> tuple[Solution, Callable[[Block], Floats | None]]:
        """A solution that has the dependencies among the columns, and its weights."""
        return rank_of(self.frame), lambda block: block.weights

    def lines(self) -> list[str]:
        """R's printout."""
        return ["", "Call:", *self.call.lines(), "", *self.estimate_lines(), ""]

    def estimate_lines(self) -> list[str]:
        if not len(self.estimates):
            return ["No coefficients"]
        cells = numbers.format_numbers(self.estimates, model_digits())
        return ["Coefficients:", *named_vector(cells, self.parameter_names, gap=2)]

    def why_not(self) -> str:
        return f"A fit from {self.call.function.__name__}() has none."

    @component
    def coefficients(self) -> Any:
        return cast(Any, self).coef()

    @component
    def fitted_values(self) -> Any:
        return self.frame.per_row(self.mu, padded=False)

    @component
    def rank(self) -> int:
        """The number of parameters that were estimated, apart from the nuisance ones."""
        return int(np.count_nonzero(self.estimates == self.estimates))

    @component
    def weights(self) -> Any:
        if not self.frame.is_weighted:
            return None
        return self.frame.per_row(lambda block: block.or_ones(block.weights), padded=False)

    @component
    def offset(self) -> Any:
        if not self.frame.design.offset_keys:
            return None
        return self.frame.per_row(lambda block: block.or_ones(block.offset), padded=False)

    @component
    def model(self) -> pd.DataFrame:
        return self.frame.to_pandas()

    @component
    def terms(self) -> Terms:
        return self.layout.terms

    @component
    def assign(self) -> list[int]:
        return self.layout.assign.tolist()

    @component
    def xlevels(self) -> dict[str, list[str]]:
        terms, shapes = self.layout.terms, self.frame.design.shapes
        return {
            terms.column_name(v): list(shapes[v].names)
            for v in terms.predictors
            if shapes[v].contrasts and not shapes[v].is_logical
        }

    @component
    def contrasts(self) -> dict[str, Any]:
        terms, shapes = self.layout.terms, self.frame.design.shapes
        schemes = {terms.column_name(v): shapes[v].contrasts for v in terms.predictors}
        return {
            name: s.name if s.rows is None else np.array(s.rows) for name, s in schemes.items() if s
        }

    @component
    def na_action(self) -> pd.Series | None:
        """Where the incomplete rows stand in the data, from 1, by label."""
        rows = self.frame.in_memory("na_action").rows
        if rows.complete is None:
            return None
        positions = (~rows.complete).nonzero()[0]
        return vector(positions + 1, rows.chosen_labels[positions])

    def __repr__(self) -> str:
        return for_console(self.lines())

    if not _CHECKING_RSTYLE:

        def __getattr__(self, name: str) -> Any:
            found = vars(self).get("found", {})
            return found[name] if name in found else self._refuse(name)

    def __dir__(self) -> list[str]:
        """What users reach for. The interface is left out."""
        members = {n: each for kind in type(self).__mro__[::-1] for n, each in vars(kind).items()}
        own = [name for name, each in members.items() if isinstance(each, component)]
        return [*own, *({"call", "family"} & vars(self).keys()), *self.found, *verb_names()]


def _every_row(x: Floats) -> Mask:
    return np.ones(len(x), dtype=bool)

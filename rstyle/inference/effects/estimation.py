"""From a request for predictions or effects to their table, by the delta method."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import as_list, choice, confidence_level, number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, warn
from rstyle.core.room import require_room
from rstyle.core.threads import serial_blas
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance, mean_notes
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.effects.averages import Averages
from rstyle.inference.effects.changes import Change
from rstyle.inference.effects.columns import Keys, Transform, statistics
from rstyle.inference.effects.hypotheses import tested
from rstyle.inference.effects.result import About, Effects
from rstyle.inference.effects.rows import Grouping, Rows, read_weights
from rstyle.inference.quantities.delta import Linearised, linearised
from rstyle.inference.quantities.quantity import require_finite
from rstyle.numerics.covariance import Covariance

BACK_TRANSFORMED = "invlink(link)"
_OWN_KEYS = ("term", "group", "contrast")
_TRANSFORMS = {"exp": np.exp, "ln": np.log}
_CHUNK_CELLS = 200_000  # rows x parameters of a Jacobian that is held at a time


def read_type(fit: Fit, given: Any, more: Sequence[str] = ()) -> str:
    types = ["probs", "response"] if fit.frame.design.categories else ["response"]
    types += ["link", *more] if isinstance(fit, LinearPredictor) else fit.other_predictions
    return types[0] if given is None else choice("type", given, types)


@dataclass
class Request:
    """The arguments that predictions, comparisons and slopes share."""

    fit: Fit
    rows: Rows
    type: str
    by: Any
    wts: Any
    vcov: Any
    conf_level: float
    hypothesis: Any
    df: Any
    transform: Any = None
    notes: tuple[str, ...] = ()  # for the printout

    def table(self, changes: Sequence[Change] = ()) -> Effects:
        """Of each change or, with none, of the mean itself."""
        fit, level = self.fit, confidence_level(self.conf_level, "conf_level")
        transform = self._transform()
        complete = self.rows.complete(fit)
        if not len(complete):
            raise RStyleError("Every row of newdata= lacks a value for some term.")
        grouping = self._grouping(complete)
        is_null = self.hypothesis is None or isinstance(self.hypothesis, Real)
        null = number("hypothesis", self.hypothesis or 0) if is_null else 0.0

        def summarised(values: Linearised) -> Floats:
            if (covariance := self._covariance) is None:
                return values.estimate[:, None]
            errors = values.standard_errors(covariance)
            return np.column_stack([values.estimate, errors, self._df(covariance, values)])

        # Only a hypothesis needs the whole Jacobian at once.
        keep = summarised if is_null else np.column_stack
        size = len(self.rows) if grouping is None else grouping.size
        count = max(len(changes), 1) * size * max(len(fit.frame.design.categories), 1)
        width = 10 + (len(self.rows.values) if is_null else 2 * len(fit.estimates))
        require_room(
            count * width, f"{count:,} estimates", "Average them, or name fewer variables."
        )
        with serial_blas():
            found = self._values(changes, complete, grouping, keep)
        keys = Keys.of(fit, changes, self.rows, grouping)
        found = found[keys.order]
        if not is_null:
            table, values, null = tested(
                self.hypothesis, keys.table, Linearised(found[:, 0], found[:, 1:])
            )
            keys, found = Keys.of_hypotheses(table), summarised(values)
        about = About(fit, self.type, level, (*self.notes, *mean_notes(fit)))
        return keys.beside(statistics(found, null, level, transform), about)

    @functools.cached_property
    def _covariance(self) -> Covariance | None:
        if self.vcov is False:
            return None
        if not isinstance(self.fit, HasCovariance):
            raise RStyleError(
                f"This needs standard errors. {self.fit.why_not()} For the estimates alone, pass "
                "vcov=False."
            )
        return covariance_for(self.fit, None if self.vcov is True else self.vcov)

    def _df(self, covariance: Covariance, values: Linearised) -> Floats:
        if not isinstance(self.df, str):
            return np.full(len(values.estimate), number("df", self.df, 1))
        assert isinstance(self.fit, HasCovariance)
        if choice("df", self.df, ("residual", "satterthwaite")) == "residual":
            return np.full(len(values.estimate), covariance.error_df(self.fit.df_residual), float)
        if covariance.df_by_combination is None:
            raise RStyleError('df="satterthwaite" is for a linear mixed model. Try "residual".')
        return covariance.df_of(values.jacobian[:, covariance.kept])

    def _transform(self) -> Transform | None:
        """From estimates and their margins to the estimates and ends that are reported."""
        given, fit = self.transform, self.fit
        if given is not None and not callable(given):
            given = _TRANSFORMS[choice("transform", given, tuple(_TRANSFORMS))]
        if given is None and self.type != BACK_TRANSFORMED:
            return None

        def transformed(estimate: Floats, margin: Floats) -> tuple[Floats, Floats]:
            parts: Sequence[Floats] = estimate, estimate - margin, estimate + margin
            if isinstance(fit, LinearPredictor) and self.type == BACK_TRANSFORMED:
                link = fit.family.link_functions
                parts = link.linkinv(estimate), *link.interval(estimate, margin)
            parts = [np.asarray(given(part) if given else part, float) for part in parts]
            if any(part.shape != estimate.shape for part in parts):
                raise RStyleError("transform= must return a number for each one that it is given.")
            return parts[0], np.sort(parts[1:], axis=0)

        return transformed

    def _grouping(self, complete: Ints) -> Grouping | None:
        weights = read_weights(self.rows, self.wts)
        if self.by is False or self.by is None:
            return None
        names = [] if self.by is True else as_list(self.by)
        is_data = isinstance(self.by, pd.DataFrame | pd.Series)
        if is_data or not all(isinstance(name, str) for name in names):
            raise RStyleError("by= must be True, False, or the names of columns.")
        if lost := len(self.rows) - len(complete):
            warn(f"{lost} of the rows lack a value that the model needs, and are not averaged.")
        columns = {
            name: self.rows.column(name, "by").take(complete)
            for name in names
            if name not in _OWN_KEYS or self.rows.has(name)
        }
        return Grouping.of(columns, weights[complete])

    def _values(
        self,
        changes: Sequence[Change],
        complete: Ints,
        grouping: Grouping | None,
        keep: Callable[[Linearised], Floats],
    ) -> Floats:
        """What is kept of each estimate, by change, then category, then row or group."""
        fit, categories = self.fit, max(len(self.fit.frame.design.categories), 1)
        step = _CHUNK_CELLS // (categories * (len(fit.estimates) + 1)) + 256
        step = step if grouping is None else len(complete)
        starts, found, problems = range(0, len(complete), step), [], []
        whole = len(self.rows) <= step and len(complete) == len(self.rows)
        chunks = [self.rows if whole else self.rows.take(complete[i : i + step]) for i in starts]
        for change in [*changes] if changes else (None,):
            flaws: list[str] = []
            parts = [keep(self._linearised(change, rows, grouping, flaws)) for rows in chunks]
            values = np.vstack(parts).reshape(-1, categories, parts[0].shape[1])
            if np.isnan(values[..., 0]).any():
                what = f"The effect of '{change.term}'" if change else "A prediction"
                why = flaws[0] if flaws else "it is undefined at the estimates"
                problems.append(f"{what} can't be estimated: {why}.")
            if grouping is None and len(complete) < len(self.rows):
                values, known = np.full((len(self.rows), *values.shape[1:]), np.nan), values
                values[complete] = known
            found.append(values.swapaxes(0, 1).reshape(-1, values.shape[-1]))
        result, message = np.vstack(found), " ".join(dict.fromkeys(problems))
        if (changes or grouping) and np.isnan(result[:, 0]).all():
            raise RStyleError(message)
        if problems:
            warn(f"{message} The table has NaN there.")
        return result

    def _linearised(
        self, change: Change | None, rows: Rows, grouping: Grouping | None, flaws: list[str]
    ) -> Linearised:
        fit = self.fit

        def quantity(model: Fit, draws: Floats, is_near: bool = False) -> Floats:
            averages = Averages(model, draws, rows, grouping, self.type, is_near, flaws)
            return change.of(averages) if change else averages.means({})

        if self.vcov is False or not isinstance(fit, HasCovariance):
            with np.errstate(all="ignore"):
                estimate = quantity(fit, np.nan_to_num(fit.estimates)[None], True).ravel()
            return Linearised(estimate, np.zeros((len(estimate), 0)))
        values = linearised(lambda model, draws: quantity(model, draws, True), fit)
        kind, name = "a prediction of", fit.layout.terms.column_name(0)
        if change:
            kind, name = "the effect of", change.term
        require_finite(
            fit,
            lambda model, draws: quantity(model, draws).reshape(len(draws), 1, -1),
            values.estimate[None],
            kind,
            [name],
        )
        return values

"""A fit to categories that have no order. As in nnet, its coefficients are a matrix."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.fit.base import component
from rstyle.fit.categorical import Categorical
from rstyle.fit.maximum_likelihood import NewtonFit
from rstyle.inference.coefficients.confint import Parm, wald_intervals
from rstyle.inference.coefficients.deviance_summary import deviance_lines
from rstyle.inference.means.modes import HasModes, Mode, probabilities
from rstyle.inference.means.scales import Scale
from rstyle.inference.noted import note_lines
from rstyle.labelled import Matrix, matrix, vector
from rstyle.labelled.tidy import exponentiated, plain, wanted_level
from rstyle.models.multinomial.likelihood import softmax
from rstyle.models.multinomial.summary import summarise
from rstyle.report.tidy import coefficient_columns


class MultinomialFit(NewtonFit, Categorical, HasModes):
    plural = "Multinomial Models"

    summary = verb_method(summarise)

    @property
    def is_binomial(self) -> bool:
        return self.parameter_names == self.layout.names

    @property
    def compared(self) -> tuple[str, ...]:
        """The categories that have coefficients."""
        return self.frame.design.categories[1:]

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        coefficients = draws.reshape(len(draws), len(self.compared), -1).swapaxes(0, 1)
        return np.moveaxis(softmax(coefficients @ x.T, offset)[1], 0, -1)

    def modes(self) -> dict[str, Mode]:
        def centred_logs(x: Floats, offset: Floats | None, draws: Floats) -> Floats:
            logs = np.log(self.expected(x, offset, draws))
            return logs - logs.mean(axis=-1, keepdims=True)

        shares = probabilities(self)
        latent = Mode(centred_logs, scale=Scale("clr"), outcomes=shares.outcomes)
        return {"prob": shares, "latent": latent}

    def by_category(self, values: Floats) -> Any:
        """A value for each parameter, laid out as the coefficients are."""
        if self.is_binomial:
            return vector(values.copy(), self.layout.names)
        rows = values.reshape(len(self.compared), -1).copy()
        return matrix(rows, self.compared, self.layout.names)

    def chosen(self, parm: Parm) -> list[int]:
        """`parm` picks columns of the design, in every category."""
        columns, width = positions_among("parm", parm, self.layout.names), len(self.layout.names)
        return [k * width + j for k in range(len(self.compared)) for j in columns]

    def lines(self) -> list[str]:
        heading = "Call:", *self.call.lines(), "", "Coefficients:"
        return [*heading, *self.coef().lines(), *deviance_lines(self)]

    @verb_method
    def coef(self, complete: bool = True) -> Any:
        laid_out = self.by_category(self.estimates)
        return laid_out if complete else laid_out.dropna(axis=laid_out.ndim - 1)

    @verb_method
    def confint(self, parm: Parm = None, level: float = 0.95, *, vcov: Any = None) -> pd.DataFrame:
        bounds = wald_intervals(self, parm, level, vcov)
        if self.is_binomial:
            return bounds
        rows = pd.MultiIndex.from_product([self.compared, self.layout.names])[self.chosen(parm)]
        intervals = IntervalsByCategory(bounds.to_numpy(), rows, bounds.columns)
        intervals._note = getattr(bounds, "_note", None)
        return intervals

    @verb_method
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        *,
        vcov: Any = None,
    ) -> pd.DataFrame:
        columns, _ = coefficient_columns("tidy", self, wanted_level(conf_int, conf_level), vcov)
        names = self.layout.names
        columns = {"y_level": np.repeat(self.compared, len(names)), **columns}
        columns["term"] = list(names * len(self.compared))
        return plain(exponentiated(columns) if exponentiate else columns)

    @component
    def df_residual(self) -> int:
        """As nnet's `anova` counts them: each row has one fewer than there are categories."""
        return self.frame.nobs * len(self.compared) - self.rank

    @component
    def vcoefnames(self) -> list[str]:
        return list(self.layout.names)


class IntervalsByCategory(Matrix):
    """Prints as R's array of three dimensions."""

    _metadata = ["_note"]  # noqa: RUF012
    _note: str | None = None

    def lines(self) -> list[str]:
        lines = []
        for category in self.index.unique(0):
            lines += [f", , {category}", "", *self.loc[category].lines(), ""]
        return lines + note_lines(self._note)

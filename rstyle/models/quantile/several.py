"""The fits of several quantiles, as one."""

from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.base import component
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.comparison.criteria import AIC, BIC
from rstyle.inference.prediction.new_rows import estimable_only, frame_for
from rstyle.labelled import matrix, vector
from rstyle.labelled.tidy import stacked
from rstyle.models.quantile import errors
from rstyle.models.quantile.anova import compare, joint_covariance
from rstyle.models.quantile.fit import QuantileFit
from rstyle.models.quantile.plots import plot_coefficients
from rstyle.models.quantile.summary import COVARIANCES, printout, summarise
from rstyle.numerics.covariance import Covariance
from rstyle.printing import numbers
from rstyle.printing.matrices import numeric_matrix
from rstyle.report.tidy import glance, tidy


class QuantileFits(HasCovariance):
    """The estimates run through one quantile, then the next. `fit[0.25]` is one of them."""

    reported = ("response", "nobs")

    frame: MemoryFrame
    parts: tuple[QuantileFit, ...]

    summary = verb_method(summarise)
    anova = verb_method(compare)

    def __getitem__(self, name: Any) -> Any:
        if isinstance(name, str):
            return super().__getitem__(name)
        gaps = np.abs(self.tau - number("tau", name))
        if gaps.min() > 1e-9:
            raise RStyleError(f"This fit has no tau of {name}, only {self.tau.tolist()}.")
        return self.fits[gaps.argmin()]

    def why_not(self) -> str:
        return f"This fit has several quantiles. Take one, such as fit[{self.parts[0].tau!r}]."

    @cached_property
    def headings(self) -> list[str]:
        """With three decimals, or as many more as tell them apart."""
        for decimals in range(3, 18):
            cells = numbers.format_numbers([numbers.round(t, decimals) for t in self.tau], 15)
            if len(set(cells)) == len(cells):
                break
        return [f"tau= {cell}" for cell in cells]

    @property
    def by_quantile(self) -> Floats:
        return self.estimates.reshape(len(self.parts), -1)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(f"{tau}:{name}" for tau in self.headings for name in self.layout.names)

    @property
    def parameter_columns(self) -> Ints:
        return np.tile(np.arange(len(self.layout.names)), len(self.parts))

    @cached_property
    def covariance(self) -> Covariance:
        return joint_covariance(self.parts, "nid")

    def named_covariance(self, vcov: Any) -> Covariance | None:
        if str(vcov) not in COVARIANCES:
            return None
        if vcov != "boot":
            factor = joint_covariance(self.parts, vcov).factor
        else:
            self.parts[0].require_spare_rows()
            draws = errors.bootstrap(self.parts[0].programme, self.tau)
            factor = errors.root_of_draws(np.hstack(list(draws)))
        kept = np.flatnonzero(~np.isnan(self.estimates))
        return Covariance(kept, factor, self.df_residual, COVARIANCES[vcov])

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> NoReturn:
        raise RStyleError(f"This needs one prediction for each row. {self.why_not()}")

    def mu(self, block: Block) -> Floats:
        return np.array([part.mu(block) for part in self.parts]).T

    def response_residuals(self, block: Block) -> Floats:
        return block.y[:, None] - self.mu(block)

    def lines(self) -> list[str]:
        return printout(self, numeric_matrix(self.by_quantile.T, self.layout.names, self.headings))

    @verb_method
    def coef(self, complete: bool = True) -> pd.DataFrame:
        table = matrix(self.by_quantile.T.copy(), self.layout.names, self.headings)
        return table if complete else table.dropna()

    @verb_method
    def fitted(self) -> Any:
        return self.frame.per_row(self.mu, self.headings)

    @verb_method
    def resid(self) -> Any:
        return self.frame.per_row(self.response_residuals, self.headings)

    @verb_method
    def predict(self, newdata: Any = None, **others: Any) -> Any:
        for name in others:
            raise RStyleError(f"predict() has no {name}= here. {self.why_not()}")
        frame = frame_for(self, newdata, None, False)
        return frame.per_row(estimable_only(self.parts[0], frame, self.mu), self.headings)

    @verb_method
    def logLik(self) -> pd.Series:
        return vector([part.log_likelihood() for part in self.parts], self.headings)

    @verb_method
    def AIC(self, *, k: float = 2) -> pd.Series:
        return vector([AIC(part, k=k) for part in self.parts], self.headings)

    @verb_method
    def BIC(self) -> pd.Series:
        return vector([BIC(part) for part in self.parts], self.headings)

    @verb_method
    def tidy(self, *args: Any, **how: Any) -> pd.DataFrame:
        return stacked([tidy(part, *args, **how).assign(tau=part.tau) for part in self.parts])

    @verb_method
    def glance(self) -> pd.DataFrame:
        return stacked([glance(part) for part in self.parts])

    @verb_method
    def plot(self, parm: Any = None, ols: bool = True, **how: Any) -> Any:
        return plot_coefficients(self, None, parm, ols, **how)

    @component
    def fits(self) -> list[QuantileFit]:
        """A fit for each quantile."""
        return list(self.parts)

    @component
    def tau(self) -> Any:
        return np.array([part.tau for part in self.parts])

    @component
    def rho(self) -> pd.Series:
        return vector([part.rho for part in self.parts], self.headings)

    @component
    def df_residual(self) -> int:
        return self.parts[0].df_residual

    @component
    def fitted_values(self) -> Any:
        return self.frame.per_row(self.mu, self.headings, padded=False)

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, self.headings, padded=False)

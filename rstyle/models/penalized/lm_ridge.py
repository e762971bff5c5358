"""Ridge regression with the textbook's lambda: RSS + lambda times the sum of squared slopes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb_method
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.graphics.canvas import Axes, new_axes
from rstyle.graphics.colours import DISTINCT
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, LINE, finish, read_look
from rstyle.graphics.marks import line_styles
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.labelled.unnamed import unnamed
from rstyle.numerics.least_squares import CONSTANT, TOLERANCE
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.rlang.arguments import as_numbers


@dataclass(frozen=True, eq=False, repr=False)
class RidgeTrace(Printed):
    """`coef()` is on the data's scale. `scaled_coef`, R's `$coef`, is for the standardized columns,
    and has a column for each of `lambda_`."""

    scaled_coef: pd.DataFrame
    scales: pd.Series
    Inter: bool
    lambda_: pd.Series
    ym: float
    xm: pd.Series
    GCV: pd.Series
    kHKB: float
    kLW: float

    @verb_method
    def coef(self) -> Any:
        slopes, names = self.scaled_coef.to_numpy().T / self.scales.to_numpy(), [*self.scales.index]
        if self.Inter:  # which MASS leaves without a name
            slopes = np.column_stack([self.ym - slopes @ self.xm.to_numpy(), slopes])
            names.insert(0, "")
        if len(slopes) == 1:
            return vector(slopes[0], names)
        return matrix(slopes, self.GCV.index, names)

    def lines(self) -> list[str]:
        return repr(self.coef()).split("\n")

    @property
    def _best(self) -> float:
        return float(self.lambda_.iloc[self.GCV.argmin()])

    def select(self) -> None:
        """Print three choices of lambda, as MASS's `select` does."""
        print(f"modified HKB estimator is {format_number(self.kHKB)}")
        print(f"modified L-W estimator is {format_number(self.kLW)}")
        print(f"smallest value of GCV  at {format_number(self._best)}")

    @verb_method
    def tidy(self) -> pd.DataFrame:
        width, count = self.scaled_coef.shape
        return plain(
            {
                "lambda": self.lambda_.to_numpy().repeat(width),
                "GCV": self.GCV.to_numpy().repeat(width),
                "term": self.scales.index.tolist() * count,
                "estimate": self.scaled_coef.to_numpy().ravel("F"),
                "scale": np.tile(self.scales, count),
            }
        )

    @verb_method
    def glance(self) -> pd.DataFrame:
        return plain({"kHKB": self.kHKB, "kLW": self.kLW, "lambdaGCV": self._best})

    @verb_method
    def plot(self, *, ax: Any = None, **graphics: Any) -> Axes:
        if len(self.lambda_) < 2:
            raise RStyleError("A ridge trace needs several values of lambda_=.")
        titles = {"xlab": "λ", "ylab": "Standardized coefficient"}
        look = read_look("plot", graphics, (*FRAME, *LINE), col=list(DISTINCT), **titles)
        ax, order = new_axes(ax), self.lambda_.to_numpy().argsort()
        paths, x = self.scaled_coef.to_numpy()[:, order], self.lambda_.to_numpy()[order]
        styles = line_styles(look, len(paths))
        drawn = [ax.plot(x, path, **style)[0] for path, style in zip(paths, styles, strict=True)]
        if len(drawn) <= len(DISTINCT):
            add_legend(ax, drawn, list(self.scales.index), loc="best")
        return finish(ax, look)


@public
def lm_ridge(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    lambda_: Any = 0,
    model: bool = False,
    x: bool = False,
    y: bool = False,
    contrasts: Mapping[str, Any] | None = None,
) -> RidgeTrace:
    """MASS's ridge regression, at one `lambda_` or several, on columns of mean square 1.

    lambda_: the penalty λ of RSS + λ Σ β².
    model, x, y: accepted, and not needed.
    The other arguments are those of `lm`.

    The result has `GCV`, and its `select()` prints three choices of λ. To predict, use `ridge`.

    >>> lm_ridge("mpg ~ wt + hp", data("mtcars"), lambda_=2)
                         wt          hp
    36.49506759 -3.63918715 -0.03201546
    """
    penalties = as_numbers(lambda_, "lambda_").ravel()
    if not len(penalties) or not (np.isfinite(penalties) & (penalties >= 0)).all():
        raise RStyleError("lambda_= must be one or more finite numbers, none negative.")
    given = {"data": data, "subset": subset, "na_action": na_action, "contrasts": contrasts}
    frame = Call.record(lm_ridge, Fitter, formula, **given).model_frame()
    whole, n, first = frame.triangle(), frame.nobs, int(frame.design.terms.intercept)
    names = frame.design.layout.names[first:]
    if not names:
        raise RStyleError("lm_ridge() needs a predictor.")
    # Below the intercept's row, the triangle is that of the centred columns.
    columns, target = whole[first:, first:-1], whole[first:, -1]
    means = whole[0, 1:] / whole[0, 0] if first else np.full(len(names) + 1, np.nan)
    norms = np.linalg.norm(columns, axis=0)
    if (flat := norms <= CONSTANT * np.linalg.norm(whole[:, first:-1], axis=0)).any():
        constant = listing(np.compress(flat, names))
        raise RStyleError(f"lm_ridge() can't scale a constant column. Leave out {constant}.")
    scales = norms / math.sqrt(n)
    u, d, vt = np.linalg.svd(columns / scales, full_matrices=False)
    is_regular = len(d) == len(names) and d[-1] > TOLERANCE * d[0]
    if not is_regular and not penalties.all():
        raise RStyleError("The columns are collinear, so lambda_= must be above 0.")
    effects = target @ u
    least_rss, divisors = np.square(target - u @ effects).sum(), d**2 + penalties[:, None]
    rss = least_rss + np.square(effects * penalties[:, None] / divisors).sum(axis=1)
    labels = format_numbers(penalties)
    with np.errstate(all="ignore"):
        gcv = rss / (n - (d**2 / divisors).sum(axis=1)) ** 2
    return RidgeTrace(
        matrix(((d * effects / divisors) @ vt).T, names, labels),
        vector(scales, names),
        bool(first),
        unnamed(penalties.tolist()),
        float(means[-1]),
        vector(means[:-1], names),
        vector(gcv, labels),
        *_rules_of_thumb(effects, d, least_rss, n, n - len(names) - first if is_regular else 0),
    )


def _rules_of_thumb(effects: Floats, d: Floats, rss: float, n: int, df: int) -> tuple[float, float]:
    """The modified lambdas of Hoerl, Kennard and Baldwin, and of Lawless and Wang."""
    if df < 1 or not effects.any():
        return math.nan, math.nan
    noise = (len(d) - 2) * rss / df
    return float(noise / np.square(effects / d).sum()), float(noise * n / (effects @ effects))

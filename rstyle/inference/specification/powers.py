"""The power of a response that makes its errors most nearly normal (Box and Cox 1964)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method, verb_or
from rstyle.design.block import Block
from rstyle.design.rank import rank_of
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import Formula
from rstyle.graphics.canvas import INK, new_axes
from rstyle.graphics.colours import GREY
from rstyle.graphics.look import FRAME, LINE, finish, read_look
from rstyle.graphics.marks import line_styles
from rstyle.inference.specification.regression import Regression, left_by, verb_or_formula
from rstyle.labelled import frame, matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.components import Components
from rstyle.labelled.tidy import plain
from rstyle.labelled.unnamed import unnamed
from rstyle.printing.pvalues import format_pvalues
from rstyle.rlang.arguments import as_numbers, name_of, numbers
from rstyle.rlang.library.maths import require_positive
from rstyle.rlang.tables import as_pandas

_CONVENIENT = (1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2)  # in order of preference
_DRAWN_POINTS = 100
_CELLS_AT_ONCE = 200_000
_NUDGE = 1e-4


class PowerLikelihood:
    """The log-likelihood of a power for each response, maximised over all else, less a constant."""

    def __init__(self, y: Floats, name: str, basis: Floats, roots: Floats) -> None:
        """`y` has a row for each response. `roots` are those of the weights."""
        logs = np.log(require_positive(y, name))
        self.centres = logs.mean(axis=1, keepdims=True)
        self.logs, self.basis, self.roots = logs - self.centres, basis, roots
        self.n = y.shape[1]
        self.has_constant = np.abs(left_by(basis, roots)).max() < 1e-8 * roots.max()

    def residuals(self, powers: Floats) -> Floats:
        """Of the powers in units of the geometric mean, in which the Jacobian is constant."""
        powers = np.where(powers == 0, 1e-100, powers)[:, None]
        z = np.expm1(powers * self.logs)
        if not self.has_constant:
            z -= np.expm1(-powers * self.centres)
        z *= self.roots
        return left_by(self.basis, z) / powers

    def __call__(self, powers: Floats) -> float:
        left = self.residuals(powers)
        return float(-self.n / 2 * np.linalg.slogdet(left @ left.T)[1])

    def along(self, grid: Floats) -> Floats:
        """For one response, at each of many powers."""
        parts = np.array_split(grid, min(len(grid) * self.n // _CELLS_AT_ONCE + 1, len(grid)))
        squares = [np.einsum("ij,ij->i", left, left) for left in map(self.residuals, parts)]
        return -self.n / 2 * np.log(np.concatenate(squares))

    def derivatives(self, powers: Floats) -> tuple[Floats, Floats]:
        """The score and the information."""
        below, left, above = (self.residuals(powers + step) for step in (-_NUDGE, 0, _NUDGE))
        slopes, bends = (above - below) / (2 * _NUDGE), (above + below - 2 * left) / _NUDGE**2
        precision = np.linalg.inv(left @ left.T)
        crossed = left @ slopes.T
        shares = precision @ crossed
        information = precision * (slopes @ slopes.T - crossed.T @ shares) - shares * shares.T
        information += np.diag((precision @ (left @ bends.T)).diagonal())
        return -self.n * shares.diagonal(), self.n * information


def _likelihood_of(verb: str, fit: Any, data: Any = None) -> PowerLikelihood:
    model = Regression.of(verb, fit, data)
    _refuse_offset(verb, model.frame.offset)
    y, name = model.frame.outcome.y[model.rows], model.frame.design.terms.column_name(0)
    return PowerLikelihood(y[None], name, model.basis(), model.scaled(np.ones(len(y))))


def _refuse_offset(verb: str, offset: Floats | None) -> None:
    if offset is not None:
        raise RStyleError(
            f"{verb}() takes no offset, which is on the scale of the untransformed response. "
            "Make it an ordinary term."
        )


@verb_or_formula
def boxcox(
    fit: WorkingProblem,
    lambda_: Any = None,
    plotit: bool = True,
    interp: bool | None = None,
    eps: float = 0.02,
    xlab: str = "λ",
    ylab: str = "log-Likelihood",
    *,
    data: Any = None,
    ax: Any = None,
    **graphics: Any,
) -> Components:
    """The Box-Cox profile log-likelihood `y` of each power `x` of the response, and its plot.

    fit: a linear model, or a formula with `data`.
    lambda_: the powers; by default from -2 to 2, in tenths.
    interp: give 100 points of a spline through them; by default if fewer are plotted.
    `eps` steers R's arithmetic near 0, and changes nothing here.

    >>> profile = boxcox(lm("Volume ~ Girth + Height", data("trees")), plotit=False)
    >>> round(float(profile.x[profile.y.idxmax()]), 1)
    0.3
    """
    if isinstance(lambda_, pd.DataFrame):
        raise RStyleError("boxcox()'s second argument is lambda_. Name the data: data=d.")
    x = -2 + 0.1 * np.arange(41) if lambda_ is None else as_numbers(lambda_, "lambda_").ravel()
    if not len(x) or not np.isfinite(x).all():
        raise RStyleError("lambda_= must be one or more finite numbers.")
    look = read_look("boxcox", graphics, (*FRAME, *LINE), xlab=xlab, ylab=ylab)
    likelihood = _likelihood_of("boxcox", fit, data)
    with np.errstate(all="ignore"):
        y = likelihood.along(x)
    if not np.isfinite(y).all():
        raise RStyleError(f"The likelihood is not finite at a power of {x[~np.isfinite(y)][0]:g}.")
    if plotit and len(x) < _DRAWN_POINTS if interp is None else interp:
        x, y = _interpolated(x, y)
    if plotit:
        ax, order = new_axes(ax), x.argsort()
        ax.plot(x[order], y[order], **line_styles(look, 1)[0])
        _mark_interval(ax, x[order], y[order])
        finish(ax, look)
    return Components(x=unnamed(x.tolist()), y=unnamed(y.tolist()))


def _interpolated(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """R's default spline, whose ends have the third derivative of the cubic through four points."""
    from scipy.interpolate import make_interp_spline

    x, first = np.unique(x, return_index=True)
    if len(x) < 2:
        raise RStyleError("A curve needs several powers. For one, pass plotit=False.")
    y, grid = y[first], np.linspace(x[0], x[-1], _DRAWN_POINTS)
    if len(x) <= 4:
        return grid, make_interp_spline(x, y, len(x) - 1)(grid)
    ends = (slice(4), slice(-4, None))
    thirds = [[(3, 6 * np.polyfit(x[end] - x[end].mean(), y[end], 3)[0])] for end in ends]
    return grid, make_interp_spline(x, y, 3, bc_type=thirds)(grid)


def _mark_interval(ax: Any, x: Floats, y: Floats) -> None:
    """The best power, and the ends of its 95% interval that lie within the curve."""
    peak, level = int(y.argmax()), y.max() - special.chdtri(1, 0.05) / 2
    style = {"color": GREY, "linestyle": "--", "linewidth": 0.9}
    ax.axhline(level, **style)
    ax.annotate(
        "95%", (0.01, level), xycoords=ax.get_yaxis_transform(), va="bottom", color=INK, size=9
    )
    marks = [(x[peak], y[peak])] if 0 < peak < len(x) - 1 else []
    for i in np.flatnonzero(np.diff(y > level)):
        marks.append((x[i] + (level - y[i]) / (y[i + 1] - y[i]) * (x[i + 1] - x[i]), level))
    bottom, _ = ax.set_ylim(y.min() - 0.04 * np.ptp(y), y.max() + 0.06 * np.ptp(y) + 1e-9)
    for at, height in marks:
        ax.plot([at, at], [bottom, height], **style)


@dataclass(frozen=True, eq=False, repr=False)
class PowerSummary(Printed):
    """`result` has the estimates, and `tests` compares them with logs and with no change."""

    result: pd.DataFrame
    tests: pd.DataFrame

    def lines(self) -> list[str]:
        many = len(self.result) > 1
        title = "Transformations to Multinormality" if many else "Transformation to Normality"
        subjects = [
            "transformation parameters are equal to 0\n (all log transformations)"
            if many
            else "transformation parameter is equal to 0\n (log transformation)",
            "no transformations are needed" if many else "no transformation is needed",
        ]
        lines = [f"bcPower {title} ", *repr(self.result.round(4)).split("\n")]
        for subject, (label, (value, df, _)) in zip(subjects, self.tests.iterrows(), strict=True):
            # One less the lower tail, as car has it: that shows in the digits of a tiny p-value.
            p = format_pvalues([1 - special.chdtr(df, value)], max(1, current().digits - 2))
            row = frame({"LRT": [value], "df": [df], "pval": p}, [str(label)])
            lines += f"\nLikelihood ratio test that {subject}\n{row!r}".split("\n")
        return lines


@dataclass(frozen=True, eq=False, repr=False)
class PowerTransform(Printed):
    """The estimated powers `lambda_`; `roundlam` has a convenient one where the interval allows."""

    lambda_: pd.Series
    roundlam: pd.Series
    invHess: pd.DataFrame
    _ratios: tuple[float, float]  # against powers of 0, and of 1

    def lines(self) -> list[str]:
        title = "Estimated transformation parameter" + "s" * (len(self.lambda_) > 1)
        return [title, *repr(self.lambda_).split("\n")]

    @verb_method
    def coef(self, round: bool = False) -> pd.Series:
        return (self.roundlam if round else self.lambda_).copy()

    @verb_method
    def vcov(self) -> pd.DataFrame:
        return self.invHess.copy()

    @verb_method
    def summary(self) -> PowerSummary:
        powers, margin = self.lambda_.to_numpy(), 1.96 * np.sqrt(np.diag(self.invHess))
        columns = np.column_stack([powers, self.roundlam, powers - margin, powers + margin])
        names = ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"]
        df, ratios = len(powers), np.array(self._ratios)
        tests = {"LRT": ratios, "df": [df, df], "pval": special.chdtrc(df, ratios)}
        labels = [f"LR test, lambda = ({' '.join(null * df)})" for null in "01"]
        return PowerSummary(matrix(columns, self.lambda_.index, names), frame(tests, labels))

    @verb_method
    def tidy(self) -> pd.DataFrame:
        found = {"estimate": self.lambda_.to_numpy(), "std_error": np.sqrt(np.diag(self.invHess))}
        return plain({"term": self.lambda_.index.tolist(), **found})


def _estimate(likelihood: PowerLikelihood, names: list[str]) -> PowerTransform:
    zeros = np.zeros(len(names))
    left = likelihood.residuals(zeros)
    sizes = np.linalg.norm(likelihood.logs * likelihood.roots, axis=1, keepdims=True)
    is_constant = (np.ptp(likelihood.logs, axis=1) == 0).any()
    if is_constant or np.linalg.matrix_rank(left / sizes, 1e-10) < len(names):
        raise RStyleError(
            "powerTransform() can't estimate a power for a variable that is constant or that the "
            "others determine, or from so few rows."
        )
    with np.errstate(all="ignore"):
        powers, peak, information = _maximise(likelihood, zeros)
        ratios = 2 * (peak - likelihood(zeros)), 2 * (peak - likelihood(zeros + 1))
    covariance = np.linalg.inv(information)
    convenient = [
        next((near for near in _CONVENIENT if abs(near - power) <= margin), power)
        for power, margin in zip(powers, 1.96 * np.sqrt(covariance.diagonal()), strict=True)
    ]
    found = vector(powers, names), vector(np.array(convenient, float), names)
    return PowerTransform(*found, matrix(covariance, names, names), ratios)


def _maximise(likelihood: PowerLikelihood, powers: Floats) -> tuple[Floats, float, Floats]:
    """Newton's method, turned uphill where the likelihood is not concave."""
    height = likelihood(powers)
    for _ in range(100):
        score, information = likelihood.derivatives(powers)
        if not np.isfinite(information).all():
            break
        bends, axes = np.linalg.eigh(information)
        step = axes @ (score @ axes / np.abs(bends))
        if bends[0] > 0 and score @ step < 1e-13 * likelihood.n:
            return powers + step, height, information
        for _ in range(40):
            if (reached := likelihood(powers + step)) >= height:
                break
            step /= 2
        powers, height = powers + step, reached
    raise RStyleError("powerTransform() found no maximum: the data does not determine a power.")


def _of_variables(
    x: Any, data: Any = None, subset: Any = None, *, family: str = "bcPower"
) -> PowerTransform:
    choice("family", family, ["bcPower"])
    if isinstance(x, str | Formula):
        rows = Call.record(_of_variables, Fitter, x, data=data, subset=subset).bare_frame()
        rows = rows.in_memory("powerTransform()")
        if not rows.design.terms.has_response:
            raise RStyleError('powerTransform() needs a response, as in "y ~ 1".')
        _refuse_offset("powerTransform", rows.offset)
        design, response = rank_of(rows), rows.variables[0]
        basis = design.r_inverse.T @ rows.collect(Block.x).T[design.kept]
        y, name = numbers(response, matrix=True), rows.design.terms.column_name(0)
        names = list(getattr(response, "names", ["Y1"]))
    elif data is not None or subset is not None:
        raise RStyleError("data= and subset= go with a formula.")
    else:
        y = as_numbers(x, name := name_of(x, "x"))
        plain_names = [f"Y{j + 1}" for j in range(y.shape[1])] if y.ndim == 2 else [name]
        names = [str(column) for column in getattr(as_pandas(x), "columns", plain_names)]
        y = y.reshape(-1, len(names))
        y = y[~np.isnan(y).any(axis=1)]
        basis = np.full((1, len(y)), max(len(y), 1) ** -0.5)
    if len(y) < len(basis) + len(names) + 1 or np.isinf(y).any():
        raise RStyleError("powerTransform() has too few complete rows, or an infinite value.")
    y = np.ascontiguousarray(y.reshape(len(y), -1).T, dtype=float)
    return _estimate(PowerLikelihood(y, name, basis, np.ones(y.shape[1])), names)


@verb_or(_of_variables)
def powerTransform(fit: WorkingProblem, family: str = "bcPower") -> PowerTransform:
    """The Box-Cox power, by maximum likelihood. Its `summary` has intervals and tests.

    It takes a linear model, a formula and its data, a vector, or a frame, whose columns are made
    jointly normal.

    >>> powerTransform(lm("Volume ~ Girth + Height", data("trees"))).roundlam
      Y1
    0.33
    """
    choice("family", family, ["bcPower"])
    return _estimate(_likelihood_of("powerTransform", fit), ["Y1"])

"""`smooth_spline`: its arguments, and the choice of the smoothing parameter."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import at_most_one, count, flag, number, positive, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.core.threads import serial_blas
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import control_of
from rstyle.fit.spelling import spelling
from rstyle.formulas.formula import is_formula
from rstyle.graphics.variables import columns_of, is_table
from rstyle.labelled.constructors import as_index, is_made_up
from rstyle.labelled.unlabelled import unlabelled
from rstyle.models.smooth.base import SmoothFitter
from rstyle.models.smooth.spline.fit import SplineFit
from rstyle.models.smooth.spline.problem import Problem, Solved, pool, usual_knots
from rstyle.models.smooth.spline.search import minimise
from rstyle.numerics.descriptive import quantiles
from rstyle.rlang.arguments import as_numbers, name_of, numbers_in, paired
from rstyle.rlang.syntax.tree import Name, Node

_CONTROL = {"low": -1.5, "high": 1.5, "tol": 1e-4, "eps": 2e-8, "maxit": 500}
_STRIDE = 0.3  # in spar, between the curves that a search is checked against


@public
def smooth_spline(
    x: Any,
    y: Any = None,
    w: Any = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool | None = None,
    all_knots: Any = None,
    nknots: Any = None,
    keep_data: bool | None = None,
    df_offset: float | None = None,
    penalty: float | None = None,
    control_spar: Mapping[str, Any] | None = None,
    tol: float | None = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> Fit:
    """Fit a cubic smoothing spline to x and y, a table of two columns, or a formula and its data.

    w: weights.
    df, spar, lambda_: at most one sets the smoothness. Without any, cross-validation does.
    cv: True for leave-one-out, in place of generalized cross-validation.
    all_knots: True for a knot at every distinct x; or the knots, scaled to run from 0 to 1.
    nknots: otherwise how many, or a function of the number of distinct x that gives it.
    df_offset, penalty: GCV counts df_offset + penalty * df degrees of freedom.
    control_spar: `low`, `high`, `tol`, `eps` and `maxit` of the search for spar.
    tol: values of x this close are one value. By default 1e-6 of their interquartile range.

    >>> cars = data("cars")
    >>> round(smooth_spline(cars.speed, cars.dist).df, 3)
    2.635
    """
    arguments = {name: value for name, value in locals().items() if name not in ("x", "y")}
    if is_formula(x):
        if y is not None and data is not None:
            raise RStyleError("A formula takes its variables from data=, so leave y out.")
        table = {"data": y if data is None else data}
        return Call.record(smooth_spline, Spline, x, **arguments | table).run()
    call = Call.record(smooth_spline, Spline, "y ~ x", **arguments | {"data": _pairs(x, y, data)})
    vectors = {name: _spelt(each) for name, each in (("x", x), ("y", y)) if each is not None}
    return replace(call, shown={**call.shown, "formula": None, "data": None, **vectors}).run()


def _pairs(x: Any, y: Any, data: Any) -> Any:
    if data is not None:
        raise RStyleError('data= goes with a formula, such as "y ~ x".')
    if y is None and (is_table(x) and len(columns := columns_of(x)) != 1):
        if len(columns) != 2:
            raise RStyleError("smooth_spline() takes x and y, or a table of two columns.")
        (_, x), (_, y) = sorted(columns, key=lambda each: each[0] == "y")
    elif y is None:
        x, y = np.arange(1, len(np.atleast_1d(x)) + 1), x
    labels, values = paired({"x": x, "y": y})
    pair = list(map(numbers_in, values, "xy"))
    if is_made_up(labels):
        return dict(zip("xy", pair, strict=True))
    return pd.DataFrame(np.array(pair).T, labels, as_index(("x", "y")), copy=False)


def _spelt(vector: Any) -> Node:
    return Name(name) if (name := name_of(vector, "")) else spelling(vector, Caller())


class Spline(SmoothFitter):
    formula_name = "x"
    weights_name = "w"
    printed_first = ("formula", "x", "y", "data")

    df: Annotated[float | None, number] = None
    spar: Annotated[float | None, lambda name, given: number(name, given, -10, 10)] = None
    lambda_: Annotated[float | None, positive] = None
    cv: bool = False
    all_knots: Any = False
    nknots: Any = None
    keep_data: bool = True
    df_offset: Annotated[float, number] = 0.0
    penalty: Annotated[float, positive] = 1.0
    control_spar: Annotated[Any, control_of(*_CONTROL)] = None
    tol: Annotated[float | None, positive] = None

    @serial_blas()
    @np.errstate(divide="ignore", invalid="ignore", over="ignore")  # at a leverage of 1
    def __call__(self, call: Call) -> SplineFit:
        at_most_one("the smoothness", df=self.df, spar=self.spar, lambda_=self.lambda_)
        frame, (x,) = self.rows(call, most=1)
        rows = frame.as_block()
        w = rows.or_ones(rows.weights)
        w = w * (np.count_nonzero(w) / w.sum())
        tol = self.tol or 1e-6 * (_interquartile_range(x) or np.ptp(x) or 1)
        pooled = pool(x, rows.y, w, tol)
        if (distinct := np.count_nonzero(pooled.w)) < 4:
            raise RStyleError(f"smooth_spline() needs four distinct values of x, not {distinct}.")
        scaled = (pooled.x - pooled.x[0]) / (pooled.x[-1] - pooled.x[0])
        problem, iterations = Problem(scaled, pooled, self._knots(scaled)), None
        if self.lambda_ is not None:
            spar, solved = math.nan, problem.solve(self.lambda_)
        elif self.spar is not None:
            spar, solved = self.spar, problem.solve(problem.lambda_at(self.spar))
        else:
            spar, solved, iterations = self._search(problem)
        if not problem.is_accurate(solved):
            raise RStyleError(
                f"At lambda = {solved.lambda_:.3g} rounding swamps the spline's equations. That "
                "comes of very many knots, a very skewed x, or an extreme smoothing parameter."
            )
        best = problem.solve(problem.lambda_at(spar)) if iterations else solved
        residuals, variances = problem.residuals(solved), problem.variances(solved)
        if self.cv:
            errors = rows.y - (pooled.y - residuals)[pooled.group]
            score = float(w @ (errors / (1 - w * variances[pooled.group])) ** 2 / w.sum())
        else:
            score = self._gcv(problem, solved)
        found = {"x": pooled.x, "y": pooled.y - residuals, "w": pooled.w, "yin": pooled.y}
        return SplineFit(
            call=call,
            frame=frame,
            knots=problem.knots,
            spline_coefficients=solved.coefficients + problem.level,
            leverages=w * variances[pooled.group],
            is_leave_one_out=self.cv,
            found={
                **{name: unlabelled(values) for name, values in found.items()},
                "lev": unlabelled(pooled.w * variances),
                "cv_crit": score,
                "pen_crit": float(pooled.w @ residuals**2),
                "crit": self._criterion(problem, best),
                "df": solved.df,
                "spar": spar,
                "ratio": problem.ratio,
                "lambda_": solved.lambda_,
                "iterations": iterations,
                "tol": float(tol),
            },
        )

    def _knots(self, x: Floats) -> Floats:
        if self.nknots is not None and self.all_knots is not False:
            raise RStyleError("all_knots= and nknots= both set the knots. Give one of them.")
        if np.ndim(self.all_knots):
            knots = as_numbers(self.all_knots, "all_knots").ravel()
            if len(knots) < 4 or knots[0] != 0 or knots[-1] != 1 or not (np.diff(knots) > 0).all():
                raise RStyleError("all_knots= needs four or more knots, which rise from 0 to 1.")
            return knots
        if flag("all_knots", self.all_knots):
            return x
        rule = usual_knots if self.nknots is None else self.nknots
        size = whole_number("nknots", rule(len(x)) if callable(rule) else rule, 4, len(x))
        return x[np.linspace(1, len(x), size).astype(int) - 1]

    def _gcv(self, problem: Problem, solved: Solved) -> float:
        pooled, rows = problem.pooled, problem.pooled.w.sum()
        rss = pooled.within + pooled.w @ problem.residuals(solved) ** 2
        return float(rss / rows / (1 - (self.df_offset + self.penalty * solved.df) / rows) ** 2)

    def _criterion(self, problem: Problem, solved: Solved) -> float:
        if self.df is not None:
            return 3 + (solved.df - self.df) ** 2
        if not self.cv:
            return self._gcv(problem, solved)
        w = problem.pooled.w
        errors = problem.residuals(solved) / (1 - w * problem.variances(solved))
        return float(w @ errors**2 / len(w))

    def _search(self, problem: Problem) -> tuple[float, Solved, int]:
        control, pooled = self.control_spar or {}, problem.pooled
        low = number("low", control.get("low", _CONTROL["low"]), -10, 10)
        high = number("high", control.get("high", _CONTROL["high"]), low, 10)
        if self.df is not None:
            number("df", self.df, 2, min(int(np.count_nonzero(pooled.w)), len(problem.moments)))
        elif self.cv and len(pooled.x) < len(pooled.group):
            warn("With ties in x, cv=True leaves out each group of tied rows together.")
        spar, solved, iterations = self._brent(problem, low, high)
        if self.df is None and (better := self._smoother_start(problem, solved, spar, high)):
            spar, solved, iterations = self._brent(problem, *better, is_wary=True)
        if self._is_past_pole(problem, solved):
            raise RStyleError(
                "The search ended where penalty= and df_offset= count more degrees of freedom than "
                "there are rows, and GCV means nothing. Lower them."
            )
        # With very close knots, even the usual limit leaves a rough curve.
        if spar > high - 0.01 and solved.df > 1.01 * (self.df or 2.5) and "high" not in control:
            further = self._brent(problem, high, high + 1.5)
            if self.df is not None or problem.is_accurate(further[1]):
                spar, solved, iterations = further
            else:
                warn("A smoother curve may be better, but rounding hides it. Use fewer knots.")
        if self.df is not None and not math.isclose(solved.df, self.df, rel_tol=0.01):
            raise RStyleError(
                f"df={self.df:g} is out of reach with these knots and limits on spar: the search "
                f"ended at {solved.df:.4g}. Change df=, nknots= or control_spar=."
            )
        return spar, solved, iterations

    def _is_past_pole(self, problem: Problem, solved: Solved) -> bool:
        """Whether GCV counts more degrees of freedom than rows, and so falls again."""
        counted = self.df_offset + self.penalty * solved.df
        return self.df is None and not self.cv and counted > float(problem.pooled.w.sum()) + 0.01

    def _smoother_start(
        self, problem: Problem, solved: Solved, spar: float, high: float
    ) -> tuple[float, float] | None:
        """Where to look again, if the search fell into a dip that rounding made, or into one far
        worse than a smoother curve."""

        def score(found: Solved) -> float:
            is_void = self._is_past_pole(problem, found)
            return math.inf if is_void else self._criterion(problem, found)

        least, bounds = 0.9 * score(solved) if problem.is_accurate(solved) else math.inf, None
        for each in np.arange(high, spar + _STRIDE, -_STRIDE).tolist():
            found = problem.solve(problem.lambda_at(each))
            if (value := score(found)) < least and problem.is_accurate(found):
                least, bounds = value, (each - _STRIDE, min(each + _STRIDE, high))
        return bounds

    def _brent(
        self, problem: Problem, low: float, high: float, is_wary: bool = False
    ) -> tuple[float, Solved, int]:
        """As in R, the fit is the last one tried, which is within the tolerance of the best. A wary
        search passes over the fits that rounding has swamped."""
        control, tried = _CONTROL | dict(self.control_spar or {}), list[Solved]()

        def criterion(spar: float) -> float:
            found = problem.solve(problem.lambda_at(spar))
            if is_wary and tried and not problem.is_accurate(found):
                return math.inf
            tried[:] = [found]
            value = self._criterion(problem, found)
            return value if math.isfinite(value) else math.inf

        tol, eps = positive("tol", control["tol"]), positive("eps", control["eps"])
        most = count("maxit", control["maxit"])
        spar, steps = minimise(criterion, low, high, tol, eps, most)
        if steps == most:
            warn(f"The search for spar had not converged after {steps} steps. Raise maxit.")
        return spar, tried[0], steps


def _interquartile_range(x: Floats) -> float:
    low, high = quantiles(x, (0.25, 0.75))
    return high - low

"""Robust linear models."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np

from rstyle.core.arguments import choice, count, one_of, positive, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.frame import ModelFrame
from rstyle.design.matrices import has_names
from rstyle.design.source import snapshot
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, refused
from rstyle.fit.matrix_call import record_either
from rstyle.fit.starts import starting_values
from rstyle.formulas.formula import is_formula
from rstyle.models.linear.fit import LinearFit
from rstyle.models.linear.lm import least_squares_fit
from rstyle.models.robust.fit import RobustFit
from rstyle.models.robust.iteration import Control, iterate
from rstyle.models.robust.psi import psi_huber, read_psi
from rstyle.models.robust.sample import Sample
from rstyle.numerics.least_squares import TOLERANCE


@public
def rlm(
    x: Any = None,
    y: Any = None,
    weights: Any = None,
    *,
    formula: Any = None,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    offset: Any = None,
    **options: Any,
) -> Fit:
    """Robust regression by M-estimation, which resists outliers in the response, as in MASS.

    x, y: a formula and its data; or a matrix, to which no intercept is added, and a response.
    psi: `psi_huber` (the default), `psi_hampel`, `psi_bisquare`, or a function like them.
    k, a, b, c: the constants of psi.
    wt_method: whether weights are inverse variances, "inv.var" (the default), or counts, "case".
    scale_est: "MAD" (the default), or "Huber" for his proposal 2 with the constant `k2` (1.345).
    init: "ls" (the default) starts from least squares. It may be coefficients, or a fit.
    acc, maxit: stop when `test_vec`, "resid" or "w", changes by this share (1e-4), or after this
        many steps (20).
    The other arguments are those of `lm`.

    >>> coef(rlm("prestige ~ income + education", data("Duncan")))
    (Intercept)      income   education
     -7.1107028   0.7014493   0.4854390
    """
    options |= {"weights": weights, "subset": subset, "na_action": na_action}
    options |= {"contrasts": contrasts, "offset": offset}
    is_matrix = x is not None and not is_formula(x)
    fitter = Robust if not is_matrix else RobustOfTable if has_names(x) else RobustOfArray
    return record_either(rlm, fitter, False, x, y, formula, data, **options).run()


def _one_of(*choices: str, **lacking: str) -> Any:
    def read(name: str, given: Any) -> str:
        if why := lacking.get(chosen := choice(name, given, [*choices, *lacking])):
            raise RStyleError(f'rlm() has no {name}="{chosen}". {why}')
        return chosen

    return read


_NO_SEARCH = "It fits M-estimates only, with no search for a start that resists high leverage."
_read_method = _one_of("M", MM=_NO_SEARCH, **{"model.frame": "Use model_frame()."})
_read_test = _one_of("resid", "w", coef="Where it stops would depend on the columns' units.")


def _read_init(name: str, given: Any) -> Any:
    if isinstance(given, str):
        _one_of("ls", lts=_NO_SEARCH)(name, given)
        return None
    if isinstance(given, Mapping) and len(key := {"coef", "coefficients"} & set(given)) == 1:
        given = given[key.pop()]
    return given.coefficients if isinstance(given, Fit) else snapshot(given)


class Robust(Fitter):
    printed_first: ClassVar[tuple[str, ...]] = ("formula", "data")
    printed_last: ClassVar[tuple[str, ...]] = (
        *("offset", "subset", "na_action", "method", "wt_method"),
        *("model", "x_ret", "y_ret", "contrasts"),
    )

    psi: Any = psi_huber
    k: Any = None
    a: Any = None
    b: Any = None
    c: Any = None
    wt_method: Annotated[str, one_of("inv.var", "case")] = "inv.var"
    scale_est: Annotated[str, one_of("MAD", "Huber", "proposal 2")] = "MAD"
    k2: Annotated[float, positive] = 1.345
    init: Annotated[Any, _read_init] = None
    maxit: Annotated[int, count] = 20
    acc: Annotated[float, positive] = 1e-4
    test_vec: Annotated[str, _read_test] = "resid"
    method: Annotated[str, _read_method] = "M"
    w: Annotated[None, refused("To start from a weighted fit, pass that fit as init=.")] = None
    lqs_control: Annotated[None, refused(_NO_SEARCH)] = None

    def __call__(self, call: Call) -> Fit:
        call.data.in_memory("rlm(), which ranks the residuals at each step,")
        control = self._control()
        plain = least_squares_fit(call, self._frame(call), TOLERANCE)
        if not plain.rank:
            raise RStyleError("rlm() needs a model with a coefficient to estimate.")
        frame, kept = plain.frame.in_memory("rlm()"), plain.solution.kept
        if len(kept) < len(plain.estimates):
            frame = frame.with_columns(kept)
        sample = Sample(frame, has_cases=self.wt_method == "case")
        if sample.size <= plain.rank < frame.nobs:
            raise RStyleError(
                f'With wt_method="case" the weights count rows, but they sum to {sample.size:g}, '
                f"which is too few for {plain.rank} coefficients."
            )
        iteration = iterate(sample, self._start(plain), control)
        return RobustFit.of(plain, sample, control.psi, self.k2, iteration).warned()

    def _frame(self, call: Call) -> ModelFrame:
        return call.model_frame()

    def _control(self) -> Control:
        constants = {name: value for name in "kabc" if (value := getattr(self, name)) is not None}
        k2 = None if self.scale_est == "MAD" else self.k2
        psi = read_psi(self.psi, constants)
        return Control(psi, k2, self.maxit, self.acc, self.test_vec == "w")

    def _start(self, plain: LinearFit) -> Floats:
        """Of the columns that are not aliased, which take over any share of those that are."""
        solution = plain.solution
        if self.init is None:
            return plain.estimates[solution.kept]
        given, aliased = (
            starting_values("init", self.init, plain.parameter_names),
            np.isnan(plain.estimates),
        )
        shares = solution.reduced[:, :-1][:, aliased] @ given[aliased]
        return given[solution.kept] + solution.r_inverse @ shares


class RobustOfTable(Robust):
    printed_last = (
        *("init", "psi", "scale_est", "k2", "method"),
        *("wt_method", "maxit", "acc", "test_vec"),
    )

    def _frame(self, call: Call) -> ModelFrame:
        frame = call.model_frame()
        return frame.without_backticks() if call.is_of_matrix else frame


class RobustOfArray(RobustOfTable):
    def _frame(self, call: Call) -> ModelFrame:
        """MASS calls unnamed columns X1, X2 and so on, where a frame of them has V1 and V2."""
        layout = (frame := call.model_frame()).design.layout
        names = tuple(f"X{name[1:]}" for name in layout.names)
        return frame.with_layout(replace(layout, names=names)) if call.is_of_matrix else frame

"""`loess` and `loess_control`."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import (
    count,
    one_of,
    positions_among,
    positive,
    public,
    whole_number,
)
from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import control_of
from rstyle.fit.spelling import Control
from rstyle.labelled.components import Components
from rstyle.models.smooth.base import SmoothFitter
from rstyle.models.smooth.loess.fit import LoessFit
from rstyle.models.smooth.loess.local import Neighbourhoods, monomials
from rstyle.models.smooth.loess.surface import Direct, Interpolated
from rstyle.numerics.descriptive import quantiles

_CONTROLS = ("surface", "statistics", "trace_hat", "cell", "iterations")
_USUAL: dict[str, Any] = {"surface": "interpolate", "cell": 0.2, "iterations": 4}


@public
def loess(
    formula: Any,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    model: bool | None = None,
    span: float | None = None,
    enp_target: float | None = None,
    degree: int | None = None,
    parametric: Any = None,
    drop_square: Any = None,
    normalize: bool | None = None,
    family: str | None = None,
    method: str | None = None,
    control: Mapping[str, Any] | None = None,
    *,
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
) -> Fit:
    """Fit a smooth curve or surface in up to four numeric predictors, by local regression.

    span: the share of the rows in each neighbourhood (0.75). Past 1, its radius grows.
    enp_target: sets the span from roughly how many parameters the fit should be worth.
    degree: of the local polynomials: 0, 1 or 2 (the default).
    parametric: predictors that take no part in distances; by name, position or a flag for each.
    drop_square: predictors whose square is left out, likewise.
    normalize: whether several predictors are divided by their trimmed standard deviations.
    family: "gaussian", or "symmetric" to resist outliers.
    control: from `loess_control`, whose settings may also be given here.

    >>> fit = loess("dist ~ speed", data("cars"))
    >>> predict(fit, data_frame(speed=[10, 20]))
           1        2
    21.86532 56.46132
    """
    return Call.record(loess, Loess, **locals()).run()


@public
def loess_control(
    surface: str | None = None,
    statistics: str | None = None,
    trace_hat: str | None = None,
    cell: float | None = None,
    iterations: int | None = None,
) -> dict[str, Any]:
    """Settings for `loess`.

    surface: "interpolate" joins fits at the vertices of a k-d tree. "direct" fits at every point,
        which is slower, and can extrapolate.
    cell: a cell of the tree is cut if it has more than this share of a neighbourhood (0.2).
    iterations: how many fits family="symmetric" makes (4).
    statistics: "exact", in place of R's approximation to the degrees of freedom and the scale.
    trace_hat: accepted, and not needed: the trace is exact, and found when asked for.

    >>> loess_control("direct")
    {'surface': 'direct'}
    """
    given = {name: value for name, value in locals().items() if value is not None}
    return Control(Loess.read("loess_control", given)).written("loess_control", given)


class Loess(SmoothFitter):
    printed_last = _CONTROLS

    span: Annotated[float | None, positive] = None
    enp_target: Annotated[float | None, positive] = None
    degree: Annotated[int, lambda name, given: whole_number(name, given, 0, 2)] = 2
    parametric: Any = False
    drop_square: Any = False
    normalize: bool = True
    family: Annotated[str, one_of("gaussian", "symmetric")] = "gaussian"
    method: Annotated[str, one_of("loess")] = "loess"
    control: Annotated[Any, control_of(*_CONTROLS)] = None
    surface: Annotated[str | None, one_of("interpolate", "direct")] = None
    statistics: Annotated[str | None, one_of("approximate", "exact", "none")] = None
    trace_hat: Annotated[str | None, one_of("exact", "approximate")] = None
    cell: Annotated[float | None, positive] = None
    iterations: Annotated[int | None, count] = None

    def __call__(self, call: Call) -> LoessFit:
        frame, x = self.rows(call, most=4)
        rows, names = frame.as_block(), frame.design.layout.names
        control = _USUAL | self.read("loess", self.control or {})
        surface, cell, iterations = (getattr(self, name) or control[name] for name in _USUAL)
        is_global = _chosen("parametric", self.parametric, names)
        drops = _chosen("drop_square", self.drop_square, names)
        if is_global.all():
            raise RStyleError("parametric= must leave one predictor local. For none, use lm().")
        if drops.any() and (self.degree < 2 or len(x) == 1):
            raise RStyleError("drop_square= goes with degree=2 and several predictors.")
        columns, divisor = monomials(self.degree, drops), self._divisor(x, names)
        # A power of two changes no digit, and keeps the fourth powers of distances in range.
        units = divisor * 2.0 ** math.frexp(np.ptp(x[0]) / divisor[0])[1]
        among = Neighbourhoods(
            x=x / units[:, None],
            weights=rows.or_ones(rows.weights),
            span=self._span(len(columns)),
            columns=columns,
            local=np.flatnonzero(~is_global),
        )
        _require_enough_rows(among)
        plain = Direct(among=among, y=rows.y)
        plain = plain if surface == "direct" else Interpolated.of(among, rows.y, cell)
        final, robustness = plain, np.ones_like(rows.y)
        iterations = iterations if self.family == "symmetric" else 1
        for _ in range(iterations - 1):
            robustness = _biweights(rows.y, final.fitted)
            final = plain.refitted(rows.y, among.weights * robustness)
        final.fits.warned()
        return LoessFit(
            call=call,
            frame=frame,
            plain=plain,
            surface=final,
            robust=robustness,
            divisor=divisor,
            units=units,
            is_exact=(self.statistics or control.get("statistics")) == "exact",
            pars=Components(
                span=among.span,
                degree=self.degree,
                normalize=self.normalize,
                parametric=is_global,
                drop_square=drops,
                surface=surface,
                cell=cell,
                family=self.family,
                iterations=iterations,
            ),
        )

    def _span(self, columns: int) -> float:
        if self.enp_target is None:
            return self.span or 0.75
        if self.span is not None:
            raise RStyleError("span= and enp_target= both set the span. Give one of them.")
        return 1.2 * columns / self.enp_target

    def _divisor(self, x: Floats, names: Sequence[str]) -> Floats:
        if (is_flat := np.ptp(x, axis=1) == 0).any():
            raise RStyleError(f"{listing(np.compress(is_flat, names), 4)} takes only one value.")
        if (
            len(x) > 1
            and np.linalg.eigvalsh(np.corrcoef(x / np.ptp(x, axis=1)[:, None]))[0] < 1e-13
        ):
            raise RStyleError(
                f"One of {listing(names, 4)} is a linear function of the others. Drop it."
            )
        if len(x) == 1 or not self.normalize:
            return np.ones(len(x))
        trim = math.ceil(0.1 * x.shape[1])
        middle = np.sort(x)[:, trim:-trim]
        if (is_flat := (middle == middle[:, :1]).all(axis=1)).any():
            raise RStyleError(
                f"The middle 80% of {listing(np.compress(is_flat, names), 4)} is one value, so it "
                "can't be normalized. Put the predictors on one scale, and pass normalize=False."
            )
        return middle.std(axis=1, ddof=1)


def _chosen(name: str, given: Any, predictors: Sequence[str]) -> Mask:
    if np.asarray(given).dtype != bool:
        return np.isin(np.arange(len(predictors)), positions_among(name, given, predictors))
    if np.size(given) not in (1, len(predictors)):
        raise RStyleError(f"{name}= needs a flag for each of {listing(predictors, 4)}.")
    return np.resize(given, len(predictors))


def _require_enough_rows(among: Neighbourhoods) -> None:
    rows, columns = len(among.weights), len(among.columns)
    if rows <= columns:
        raise RStyleError(
            f"{rows} rows are too few for local polynomials of {columns} coefficients."
        )
    if among.size <= columns:
        raise RStyleError(
            f"span={among.span:g} holds too few points: {among.size} of the {rows}, where a local "
            f"polynomial needs {columns + 1}. Raise span=."
        )


def _biweights(y: Floats, fitted: Floats) -> Floats:
    """Tukey's, which reach 0 at six times the median residual, unless that is only rounding."""
    sizes, spread = np.abs(y - fitted), quantiles(y, (0.25, 0.75))
    if not (limit := max(6 * quantiles(sizes, [0.5])[0], 1e-10 * (spread[1] - spread[0]))):
        return np.ones(len(y))
    u = sizes / limit
    return np.where(u > 0.999, 0, np.where(u > 0.001, (1 - u**2) ** 2, 1))

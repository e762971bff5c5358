"""`bs` and `ns`: R's knots and columns, on SciPy's B-splines."""

import functools
from typing import Any

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.numerics import descriptive
from rstyle.rlang.arguments import numbers
from rstyle.rlang.library.exporting import exported
from rstyle.rlang.library.reductions import AllRows, Reduction, inexact
from rstyle.rlang.library.registry import Registry, RowWise
from rstyle.rlang.values import Columns, Value, numbered_columns

builtin = Registry()

_MAX_DF = 1000
_MAX_DEGREE = 20


def _basis(inner: Floats, boundary: Floats, degree: int, mixture: Floats | None = None) -> Any:
    """The B-splines on these knots, or the combinations of them in `mixture`'s columns."""
    from scipy.interpolate import BSpline

    knots = np.sort(np.concatenate([np.repeat(boundary, degree + 1), inner]))
    size = len(knots) - degree - 1
    return BSpline.construct_fast(knots, np.eye(size) if mixture is None else mixture, degree)


def _knots(
    x: Floats, df: int | None, knots: Value | None, boundary_knots: Value | None, fewest: int
) -> tuple[Floats, Floats]:
    """The inner and the boundary knots. Without inner knots there are `fewest` columns."""
    x = x[~np.isnan(x)]
    if boundary_knots is not None:
        boundary = np.sort(numbers(boundary_knots))
    else:
        boundary = np.array([x.min(initial=np.inf), x.max(initial=-np.inf)])
    if len(boundary) != 2 or not -np.inf < boundary[0] < boundary[1] < np.inf:
        raise RStyleError(
            "a spline needs two distinct, finite boundary knots, or values that vary."
        )
    if knots is not None:
        inner = np.sort(numbers(knots))
        if len(inner) > _MAX_DF or not ((boundary[0] <= inner) & (inner <= boundary[1])).all():
            raise RStyleError(
                f"its knots, {_MAX_DF:,} at most, must lie between the boundary knots, "
                f"{boundary[0]:g} and {boundary[1]:g}. Move them, or set Boundary.knots."
            )
        return inner, boundary
    wanted = fewest if df is None else whole_number("df", df, 0, _MAX_DF)
    if wanted < fewest:
        warn(f"df = {wanted} is too small for this spline, so it has {fewest} columns.")
    probs = np.linspace(0, 1, max(wanted - fewest, 0) + 2)[1:-1].tolist()
    inner = np.array(descriptive.quantiles(x[(boundary[0] <= x) & (x <= boundary[1])], probs))
    if np.isnan(inner).any():
        raise RStyleError("no value lies between its boundary knots.")
    return _moved_inside(inner, boundary), boundary


def _moved_inside(inner: Floats, boundary: Floats) -> Floats:
    """As in R, quantiles that tie with a boundary move an eighth of the way to the next knot."""
    for edge in boundary:
        tied = inner == edge
        if tied.all() and tied.any():
            raise RStyleError("all its inner knots tie with a boundary. Give knots=, or lower df.")
        if tied.any():
            nearest = inner[~tied][np.abs(inner[~tied] - edge).argmin()]
            inner = np.where(tied, edge + (nearest - edge) / 8, inner)
    return inner


def _extrapolating(basis: Any, boundary: Floats, x: Value) -> Columns:
    values = numbers(x)
    if ((values < boundary[0]) | (values > boundary[1])).any():
        warn("Some values lie beyond the boundary knots of bs(), where a B-spline is unreliable.")
    return numbered_columns(basis(values))


def _require_knots(_: AllRows, basis: RowWise, x: Value, **named: Any) -> RowWise:
    if "df" in named and "knots" not in named:
        raise inexact("the quantiles that df= places knots at", "Give knots=.")
    return basis


def _attributes(kind: str, degree: int, inner: Floats, boundary: Floats, full: bool) -> Any:
    placed = {"degree": degree, "knots": inner, "Boundary_knots": boundary, "intercept": full}
    return lambda: {**placed, "class": [kind, "basis", "matrix"]}


@exported()
@builtin("bs", reduction=Reduction("spread", _require_knots))
def bs(
    x: Value,
    df: int | None = None,
    knots: Value | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: Value | None = None,
) -> RowWise:
    """A B-spline basis of `df` columns, with knots at quantiles of `x` unless they are given.

    For the same basis at other values, pass the knots that the result has in its `attributes`.

    >>> bs([1, 2, 4, 7, 11], df=4).attributes["knots"]
    array([4.])
    """
    order, full = whole_number("degree", degree, 1, _MAX_DEGREE), bool(intercept)
    inner, boundary = _knots(numbers(x), df, knots, Boundary_knots, fewest=order + full)
    # A knot on a boundary adds a column of zeros at that end, and nothing else.
    inside = inner[(boundary[0] < inner) & (inner < boundary[1])]
    placed = np.eye(len(inside) + order + 1, len(inner) + order + 1, (inner == boundary[0]).sum())
    basis = _basis(inside, boundary, order, np.ascontiguousarray(placed[:, 1 - full :]))
    attributes = _attributes("bs", order, inner, boundary, full)
    return RowWise(functools.partial(_extrapolating, basis, boundary), [x], None, attributes)


def _linear_beyond(basis: Any, boundary: Floats, x: Value) -> Columns:
    values = numbers(x)
    inside = np.clip(values, *boundary)
    columns = basis(inside)
    beyond = (np.abs(values - inside) > 0).nonzero()[0]
    if len(beyond):
        columns[beyond] += (values - inside)[beyond, None] * basis(inside[beyond], nu=1)
    return numbered_columns(columns)


@exported()
@builtin("ns", reduction=Reduction("spread", _require_knots))
def ns(
    x: Value,
    df: int | None = None,
    knots: Value | None = None,
    intercept: bool = False,
    Boundary_knots: Value | None = None,
) -> RowWise:
    """A basis of natural cubic splines, which are linear beyond the boundary knots. See `bs`.

    >>> ns(data("cars").speed, df=2).tail(2)
               1         2
    49 0.3899868 0.6391948
    50 0.3506320 0.7624751
    """
    full = bool(intercept)
    inner, boundary = _knots(numbers(x), df, knots, Boundary_knots, fewest=1 + full)
    if boundary[1] in inner:
        raise RStyleError(f"its knots must lie below the upper boundary knot, {boundary[1]:g}.")
    # Natural splines are the cubic splines with no curvature at the boundary knots.
    curvature = _basis(inner, boundary, 3)(boundary, nu=2)[:, 1 - full :]
    natural = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
    mixture = np.vstack([np.zeros((1 - full, natural.shape[1])), natural])
    basis = _basis(inner, boundary, 3, np.ascontiguousarray(mixture))
    attributes = _attributes("ns", 3, inner, boundary, full)
    return RowWise(functools.partial(_linear_beyond, basis, boundary), [x], None, attributes)

"""`nls`: its start, and what it says when it fails."""

import math
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import one_of, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.threads import serial_blas
from rstyle.design.dataset import Dataset
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import Terms
from rstyle.models.nonlinear.arguments import (
    Start,
    read_bounds,
    read_control,
    read_start,
)
from rstyle.models.nonlinear.curve import Curve, CurveOnRows
from rstyle.models.nonlinear.fit import NonlinearFit
from rstyle.models.nonlinear.reading import Reading, rows_first
from rstyle.models.nonlinear.self_starting import SelfStarter, self_starter
from rstyle.models.nonlinear.solver import (
    SINGULAR,
    Control,
    Point,
    Result,
    Solver,
    SumOfSquares,
    undetermined,
)
from rstyle.printing.numbers import format_number
from rstyle.rlang.syntax.tree import Apply, Chain, Name, Node, joined, names_in

_MOST_PARAMETERS = 2000


class NonlinearFitter(Fitter):
    start: Annotated[Start | None, read_start] = None
    control: Annotated[Control, read_control] = Control()
    algorithm: Annotated[str, one_of("default", "plinear", "port")] = "default"
    trace: bool = False
    lower: Any = None
    upper: Any = None

    def expanded(self, formula: Formula, columns: Any) -> Terms:
        return Terms(formula, (), (), (), (), False)  # its operators are arithmetic

    def written_out(self, terms: Terms) -> Formula:
        return terms.formula

    def __call__(self, call: Call) -> NonlinearFit:
        data, mean = call.data.in_memory("nls()"), call.formula.predictors
        starter = None if self.start else self_starter(mean)
        start = _unstarted(call, data, starter) if not self.start else self.start
        _check_names(call, start)
        if self.algorithm == "plinear" and not starter:
            mean, linear = _with_linear_parameters(mean)
            start = start | linear
        rows = rows_first(call, data, start.keys())
        on_rows = call if rows is None else call.on_rows(rows.positions)
        elements = {name: list(each) for name, each in start.items()}
        reading = Reading(on_rows.data.in_memory("nls()"), elements)
        input_step = reading.add(starter.arguments[0]) if starter else 0
        reading.add(mean)
        frame = reading.frame(on_rows)
        frame = frame if rows is None else replace(frame, rows=rows.then(frame.rows))
        curve, start = _by_level(reading, frame, start)
        lower = read_bounds("lower", self.lower, start, -math.inf)
        upper = read_bounds("upper", self.upper, start, math.inf)
        with np.errstate(all="ignore"), serial_blas():
            values = np.array([value for each in start.values() for value in each.values()])
            if starter:
                values = _searched(starter, curve, input_step, frame).clip(lower, upper)
            _check_start(curve, frame, values, lower, upper)
            squares = SumOfSquares(curve, frame)
            solver = Solver(squares, lower, upper, self.control, _report if self.trace else None)
            first = squares.at(values)
            if math.isinf(first.rss):
                raise _undefined(curve, frame, values)
            result = solver.minimum(
                solver.projected(first) if self.algorithm == "plinear" else first
            )
        if result.failure == SINGULAR or (result.failure and not self.control.warnOnly):
            raise RStyleError(_failure(curve, result))
        if result.failure:
            warn(_failure(curve, result))
        estimates = result.point.parameters
        if (held := (estimates == lower) | (estimates == upper)).any():
            warn(
                f"The estimate of {listing(np.array(curve.names)[held])} is on its bound. The "
                "standard errors and tests take no account of that; confint() does."
            )
        return NonlinearFit.of(call, frame, curve, result, (lower, upper), self.algorithm)


def _unstarted(call: Call, data: Dataset, starter: SelfStarter | None) -> Start:
    """The parameters of a curve that starts itself."""
    if starter:
        names = [each.name for each in starter.arguments[1:] if isinstance(each, Name)]
        if len({*names} - {*names_in(starter.arguments[0])}) == len(starter.arguments) - 1:
            return {name: {name: math.nan} for name in names}
    names = names_in(call.formula.predictors)
    unknown = [name for name in names if not data.is_column(name) and name != "pi"]
    unknown = [name for name in unknown if name not in data.variables] or unknown
    raise RStyleError(
        "nls() needs start=, a dict with a rough value for each parameter"
        + (f", which seem to be {listing(unknown)}." if unknown else ".")
        + " Only SSlogis(), SSmicmen() and SSasymp() find their own, when one is the whole right "
        "side and has a plain name for each parameter."
    )


def _check_names(call: Call, start: Start) -> None:
    response, used = call.formula.response, names_in(call.formula.predictors)
    if response is None or not start.keys().isdisjoint(names_in(response)):
        raise RStyleError(
            "nls() needs a response left of the ~, with no parameter in it. If the right side is "
            "itself the residual, put 0 times a column there, as in 0 * y ~ y - a * x."
        )
    if idle := [name for name in start if name not in used]:
        raise RStyleError(f"start= has {listing(idle)}, which the formula does not use.")
    elements = [element for each in start.values() for element in each]
    if len(elements) > _MOST_PARAMETERS:
        raise RStyleError(f"start= has more than the limit of {_MOST_PARAMETERS:,} parameters.")
    if len(set(elements)) < len(elements):
        twice = next(name for name in elements if elements.count(name) > 1)
        raise RStyleError(f"Two parameters would be named '{twice}'. Rename one.")


def _with_linear_parameters(mean: Node) -> tuple[Node, Start]:
    """Under "plinear", the formula gives columns, each of which has a coefficient."""
    columns: dict[str, Any] = {".lin": mean}
    if isinstance(mean, Apply) and mean.function == "cbind":
        columns = {}
        for k, (name, column) in enumerate(mean.arguments, 1):
            name = name or (column.name if isinstance(column, Name) else None)
            columns[f".lin.{name}" if name else f".lin{k}"] = column
    products: list[Node] = [Chain((Name(name), each), ("*",)) for name, each in columns.items()]
    return joined("+", products), {name: {name: 1.0} for name in columns}


def _by_level(reading: Reading, frame: MemoryFrame, start: Start) -> tuple[Curve, Start]:
    """Starts that have names are put in the order of the levels that index them."""
    for name, node in reading.indexed:
        levels = frame.design.shapes[reading.columns[node] + 1].names
        if set(wanted := [f"{name}.{level}" for level in levels]) == start[name].keys():
            start = start | {name: {element: start[name][element] for element in wanted}}
        elif f"{name}1" not in start[name]:
            raise RStyleError(f"The starts of '{name}' must be named by level: {listing(levels)}.")
    reading.names = tuple(element for each in start.values() for element in each)
    return reading.curve(), start


def _on_counted_rows(curve: Curve, frame: MemoryFrame, rows: slice = slice(None)) -> CurveOnRows:
    columns = [frame.arrays[v][frame.counted][rows] for v in frame.design.terms.predictors]
    return CurveOnRows(curve, columns, len(range(frame.nobs)[rows]))


def _searched(starter: SelfStarter, curve: Curve, step: int, frame: MemoryFrame) -> Floats:
    """`step` is the one that gives the curve's input."""
    x = _on_counted_rows(curve, frame).fixed[step]
    return starter.start(x + np.zeros(frame.nobs), frame.outcome.y[frame.counted])


def _check_start(
    curve: Curve, frame: MemoryFrame, start: Floats, lower: Floats, upper: Floats
) -> None:
    if frame.nobs <= len(start):
        raise RStyleError(
            f"nls() needs more rows than parameters, but has {frame.nobs} for {len(start)}."
        )
    if (outside := (start < lower) | (start > upper) | (lower > upper)).any():
        names = listing(np.array(curve.names)[outside])
        raise RStyleError(f"The start of {names} does not lie between lower= and upper=.")
    if curve.black_boxes:
        whole = _on_counted_rows(curve, frame).mean(start)
        for rows in (slice(frame.nobs // 2), slice(frame.nobs // 2, None)):
            part = _on_counted_rows(curve, frame, rows).mean(start)
            if not np.allclose(part, whole[rows], 1e-6, 0, equal_nan=True):
                raise RStyleError(
                    f"{listing(curve.black_boxes)} gives a row another value when it sees fewer "
                    "rows. A function of the parameters must work row by row."
                )


def _undefined(curve: Curve, frame: MemoryFrame, start: Floats) -> RStyleError:
    is_finite = np.isfinite(_on_counted_rows(curve, frame).mended_tangent(start)).all(axis=0)
    rows = listing(frame.rows.labels[frame.counted][~is_finite], 3)
    return RStyleError(
        "At the start, the formula or its derivative is "
        + (f"missing or infinite in row {rows}" if rows else "too large to square")
        + ". Give a start= at which the curve is near the data, or leave out with subset= any "
        "rows where no start would do."
    )


def _failure(curve: Curve, result: Result) -> str:
    point = result.point
    pairs = zip(curve.names[:8], point.parameters, strict=False)
    where = ", ".join(f"{name} = {value:.4g}" for name, value in pairs)
    if result.failure != SINGULAR:
        return (
            f"nls() did not converge: {result.failure}. It stopped at {where}. Try a start= at "
            "which the curve is nearer the data; or the data may not bend as the curve does."
        )
    names = listing(np.array(curve.names)[undetermined(point.triangle[:-1, :-1])])
    return (
        f"nls() met a singular gradient: at {where}, the data can't determine {names}. Either the "
        "formula has more parameters than the data can tell apart, or the curve is flat there and "
        "needs a start= nearer the data."
    )


def _report(point: Point, offset: float) -> None:
    parameters = " ".join(format_number(value) for value in point.parameters.tolist())
    print(f"{point.rss:<#11.7g} ({offset:.2e}): par = ({parameters})")


@public
def nls(
    formula: Any,
    data: Any = None,
    start: Any = None,
    control: Any = None,
    algorithm: str | None = None,
    trace: bool = False,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    model: bool | None = None,
    lower: Any = None,
    upper: Any = None,
) -> NonlinearFit:
    """Nonlinear least squares. The formula's right side is arithmetic, of columns and parameters.

    start: a rough value for each parameter; a list for one that is indexed, as in `a[g]`.
    control: a dict, or `nls_control()`.
    algorithm: "plinear" gives the right side, or each column of its `cbind`, a coefficient.
    lower, upper: bounds, as one number, a list in the order of `start`, or a dict.

    >>> fit = nls("rate ~ Vm * conc/(K + conc)", data("Puromycin"), {"Vm": 200, "K": 0.1})
    >>> confint(fit).round(3)
          2.5%   97.5%
    Vm 172.682 210.969
    K    0.040   0.089
    """
    fit: NonlinearFit = Call.record(nls, NonlinearFitter, **locals()).run()
    return fit

"""`pcr` and `plsr`."""

from typing import Annotated, Any, ClassVar

import numpy as np

from rstyle.core.arguments import one_of, public, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import ArgumentError, RStyleError, warn
from rstyle.core.threads import serial_blas
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.call import Call
from rstyle.models.components.curves import Validation
from rstyle.models.components.fit import ComponentsArguments
from rstyle.models.components.paths import (
    Centred,
    Method,
    Paths,
    partial_least_squares,
    principal_components,
)
from rstyle.models.components.result import ComponentRegressions
from rstyle.models.components.scaling import by_column, require_squarable, require_varying
from rstyle.models.components.segments import (
    SEGMENT_TYPES,
    cross_validated,
    drawn_segments,
    given_segments,
    root_of,
)
from rstyle.numerics.least_squares import CONSTANT


class ComponentsFitter(ComponentsArguments):
    solver: ClassVar[Method]

    segments: Any = None
    segment_type: Annotated[str | None, one_of(*SEGMENT_TYPES)] = None
    length_seg: Any = None

    @serial_blas()
    def __call__(self, call: Call) -> Any:
        frame = self._frame(call)
        layout, first = frame.design.layout, int(frame.design.terms.intercept)
        names, n = layout.names[first:], len(frame)
        scale = by_column("scale", self.scale, names)
        segments, kind = self._segments(frame)
        count = self._count(n, len(names), segments)
        layout.require_room(n)
        columns = np.empty((len(names) + 2, n))  # [1 X y]
        columns[0], columns[-1] = 1, frame.outcome.y
        layout.fill(columns[1 - first : -1], frame.arrays, slice(0, n))
        require_squarable(columns[1:].T, [*names, layout.terms.column_name(0)])

        def paths(roots: Floats, left_out: int | None = None) -> Paths:
            sets = Centred.of(roots, self.center)
            if scale is True:
                worst = int((sets.spreads <= CONSTANT * sets.sizes).sum(axis=1).argmax())
                where = ""
                if left_out is not None:
                    require_varying(np.ptp(columns[1:-1], axis=1), sets.sizes[worst] / n, names)
                    where = f" once segment {left_out + worst + 1} is left out"
                require_varying(sets.spreads[worst], sets.sizes[worst], names, where)
            return Paths.of(sets, type(self).solver, count, scale)

        if segments:
            found = cross_validated(columns, segments, count, lambda *a: paths(*a).coefficients)
            root, validation = found.root, Validation(frame, kind, segments, found)
        else:
            root, validation = root_of(columns), None
        result = ComponentRegressions(call, frame, self, root, paths(root[None]), validation)
        return result if self._choice is None else result.select(self._wanted)

    def _frame(self, call: Call) -> MemoryFrame:
        name = f"{call.function.__name__}()"
        frame = call.model_frame().in_memory(name)
        has_intercept = frame.design.terms.intercept
        if len(frame.design.layout.names) == has_intercept:
            raise RStyleError(f"{name} needs a predictor.")
        if frame.offset is not None:
            raise RStyleError(f"{name} takes no offset. Subtract it from the response.")
        if self.center and not has_intercept:
            raise RStyleError(
                "The formula removes the intercept, but centring fits one. Keep the intercept, "
                "or add center=False."
            )
        if len(frame) < 2:
            raise RStyleError(f"{name} needs at least 2 rows, but there is {len(frame)}.")
        if not np.ptp(frame.outcome.y):
            raise RStyleError(f"The response is constant, so {name} has nothing to explain.")
        return frame

    def _segments(self, frame: MemoryFrame) -> tuple[list[Ints], str]:
        """The rows of each segment, and how they were chosen."""
        if self.validation != "CV":
            for name in ("segments", "segment_type", "length_seg"):
                if getattr(self, name) is not None and self._choice is None:
                    raise ArgumentError(f'{name}= goes with validation="CV".')
            kind = "leave-one-out"
            is_loo = self.validation == "LOO"
            return drawn_segments(frame.rows, kind, None, None) if is_loo else [], kind
        if self.segments is not None and self.length_seg is not None:
            raise ArgumentError("Give segments= or length_seg=, not both.")
        if isinstance(self.segments, list | tuple | np.ndarray):
            if self.segment_type is not None:
                raise ArgumentError("segment_type= goes with a number of segments, not a list.")
            return given_segments(self.segments, len(frame)), "user supplied"
        kind = self.segment_type or "random"
        segments = drawn_segments(frame.rows, kind, self.segments, self.length_seg)
        return segments, "leave-one-out" if len(segments) == len(frame) else kind

    def _count(self, rows: int, columns: int, segments: list[Ints]) -> int:
        count = min(rows - 1, columns)
        is_tuned = self._choice == "cv"  # then `ncomp` is only a bound, on however few rows
        if self.ncomp is not None:
            least = int(self._choice is None)
            given = whole_number("ncomp", self.ncomp, least, np.inf if is_tuned else count)
            count = min(count, max(given, 1))
        most = rows - 1 - max(map(len, segments), default=0)
        if most < 1:
            raise RStyleError("A segment leaves fewer than 2 rows to fit to. Use more rows.")
        if most < count and self.ncomp is not None and not is_tuned:
            warn(f"ncomp is reduced to {most}, the most that the rows outside a segment allow.")
        return min(count, most)


class PcrFitter(ComponentsFitter):
    title = "Principal component regression"
    algorithm = "singular value decomposition"
    solver = principal_components
    method: Annotated[str, one_of("svdpc")] = "svdpc"


class PlsFitter(ComponentsFitter):
    title = "Partial least squares regression"
    algorithm = "kernel"
    solver = partial_least_squares
    method: Annotated[str, one_of("kernelpls")] = "kernelpls"


@public
def pcr(
    formula: Any,
    ncomp: int | None = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    scale: Any = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str | None = None,
    length_seg: int | None = None,
    method: str | None = None,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
) -> ComponentRegressions:
    """Principal components regression, on the first 1, 2, ..., `ncomp` components.

    scale: divide each column by its standard deviation, found anew without each segment; or by
        these numbers.
    validation: "CV" or "LOO". "CV" takes `segments`, a number (10) or lists of positions from 1;
        or `length_seg`; and `segment_type`: "random", "consecutive" or "interleaved".

    `.select(ncomp)` gives one of the regressions as a `Fit`.

    >>> RMSEP(pcr("mpg ~ wt + hp + disp", data=data("mtcars"), scale=True, validation="LOO"))
           (Intercept)  1 comps  2 comps  3 comps
    CV           6.123    2.822    2.835    2.858
    adjCV        6.123    2.818    2.831    2.851
    """
    return Call.record(pcr, PcrFitter, **locals()).run()


@public
def plsr(
    formula: Any,
    ncomp: int | None = None,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
    scale: Any = False,
    center: bool = True,
    validation: str = "none",
    segments: Any = None,
    segment_type: str | None = None,
    length_seg: int | None = None,
    method: str | None = None,
    model: bool | None = None,
    x: bool | None = None,
    y: bool | None = None,
) -> ComponentRegressions:
    """Partial least squares: as `pcr`, with components of the most covariance with y.

    >>> plsr("mpg ~ wt + hp + disp", data=data("mtcars"), scale=True).select(1).coef()
    (Intercept)          wt          hp        disp
    34.43370826 -2.08804398 -0.02665626 -0.01610243
    """
    return Call.record(plsr, PlsFitter, **locals()).run()

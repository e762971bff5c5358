"""Quantile regression."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import one_of, public
from rstyle.core.errors import RStyleError, warn
from rstyle.core.threads import serial_blas
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.rank import rank_of
from rstyle.design.source import is_frame
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.models.linear.scale import require_squarable
from rstyle.models.quantile.fit import QuantileFit
from rstyle.models.quantile.several import QuantileFits
from rstyle.models.quantile.solver import Programme

_MOST_QUANTILES = 1000
_NEAREST_END = 1e-6  # any nearer, and the loss of the rows on one side is lost in rounding


@public
def rq(
    formula: Any,
    tau: Any = 0.5,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    method: str = "br",
    model: bool | None = None,
    contrasts: Mapping[str, Any] | None = None,
) -> Fit:
    """Quantile regression, at one quantile of the response or several, as in quantreg.

    tau: a number between 0 and 1, or a list of them. It comes second, so name `data=`.
    weights: multiply each row's loss.
    method: any of quantreg's exact ones. All give the same vertex, by the same algorithm.
    The other arguments are those of `lm`. `summary` takes `se=`: "rank", "iid", "nid", "ker" or
    "boot". Of several quantiles, `fit[0.25]` is one.

    >>> coef(rq("foodexp ~ income", tau=[0.25, 0.75], data=data("engel")))
                 tau= 0.25  tau= 0.75
    (Intercept) 95.4835396 62.3965855
    income       0.4741032  0.6440141
    """
    return Call.record(rq, Quantiles, **locals()).run()


def _read_tau(name: str, given: Any) -> tuple[float, ...]:
    if is_frame(given):
        raise RStyleError("The second argument of rq() is tau, as in R. Name the data: data=.")
    taus = np.array(given, dtype=object).ravel().tolist()
    if not taus or not all(isinstance(tau, float | np.floating) and 0 < tau < 1 for tau in taus):
        raise RStyleError(
            f"tau= must lie strictly between 0 and 1, such as 0.5 or [0.25, 0.75], not {given!r}."
        )
    if not all(_NEAREST_END <= tau <= 1 - _NEAREST_END for tau in taus):
        raise RStyleError(f"tau= must be at least {_NEAREST_END:g} from 0 and from 1.")
    if len(taus) > _MOST_QUANTILES:
        raise RStyleError(f"tau= has {len(taus):,} values, past the limit of {_MOST_QUANTILES:,}.")
    return tuple(sorted(set(map(float, taus))))


class Quantiles(Fitter):
    tau: Annotated[tuple[float, ...], _read_tau] = (0.5,)
    # This only picks R's optimiser.
    method: Annotated[str, one_of("br", "fn", "fnb", "pfn", "sfn", "pfnb", "qfnb", "ppro")] = "br"

    def __call__(self, call: Call) -> Fit:
        call.data.in_memory("rq(), which ranks the residuals at each step,")
        frame = call.model_frame().in_memory("rq()")
        block = frame.as_block()
        with serial_blas() if block.is_middling else nullcontext():
            return self._fit(call, frame, block)

    def _fit(self, call: Call, frame: MemoryFrame, block: Block) -> Fit:
        solution = rank_of(frame)
        if not solution.rank:
            raise RStyleError("rq() needs a model with a coefficient to estimate.")
        kept, r, rows = solution.kept, solution.r, block.beside(block.y, block.layout)
        if block.weights is not None:
            rows = np.ascontiguousarray((rows * block.weights)[:, frame.counted])
        require_squarable(frame, rows[-1])
        x = rows[:-1] if len(kept) == len(rows) - 1 else rows[kept]
        programme = Programme.of(x, rows[-1], r if block.weights is None else None)
        calls = [call.changed(tau=tau) for tau in self.tau] if len(self.tau) > 1 else [call]
        parts = tuple(
            QuantileFit.of(own, frame, kept, programme, tau)
            for own, tau in zip(calls, self.tau, strict=True)
        )
        if tied := [f"{part.tau:g}" for part in parts if not part.unique]:
            warn(
                f"The solution is nonunique at tau = {', '.join(tied)}: other coefficients fit "
                "just as well, as any number between the middle two is a median."
            )
        if len(parts) == 1:
            return parts[0]
        estimates = np.concatenate([part.estimates for part in parts])
        return QuantileFits(call=call, frame=frame, estimates=estimates, parts=parts)

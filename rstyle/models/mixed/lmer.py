"""Linear mixed models."""

from collections.abc import Mapping
from typing import Any

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, warn
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.models.mixed.fitter import MixedFitter, roots_at
from rstyle.models.mixed.linear import LinearMixedFit
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root
from rstyle.models.mixed.terms import random_terms
from rstyle.rlang.syntax.deparse import deparse

_FARTHEST_START = 1e4  # past this, rounding may leave no criterion to start from


@public
def lmer(
    formula: Any,
    data: Any = None,
    REML: bool = True,
    control: Mapping[str, Any] | None = None,
    start: Any = None,
    verbose: Any = 0,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
) -> Fit:
    """Fit a linear mixed model, which has random effects, as lme4 and lmerTest do.

    formula: `(1 | g)` gives each group an intercept, `(x | g)` also a slope, and `(x || g)` leaves
        out their correlation. Groups may be nested, as `a/b` or `a:b`, or crossed.
    REML: maximise the restricted likelihood, or else the full one.
    start: lme4's theta, as `fit.theta` gives it, or {"theta": ...}.
    control: from `lmerControl`. `verbose` is accepted, and not needed.
    The other arguments are those of `lm`.

    >>> fixef(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")))
    (Intercept)        Days
      251.40510    10.46729
    """
    return Call.record(lmer, LinearMixed, **locals()).run()


class LinearMixed(MixedFitter):
    REML: bool = True

    def __call__(self, call: Call) -> LinearMixedFit:
        frame = self.frame_of(call)
        terms = random_terms(frame)
        self.require_replication(frame, terms)
        start = self.start
        if isinstance(start, Mapping):
            if set(start) != {"theta"}:
                raise RStyleError('start= is a vector, or {"theta": a vector}.')
            start = start["theta"]
        given = [] if start is None else roots_at(start, terms)
        roots = [Root(axes, scales.clip(0, _FARTHEST_START)) for axes, scales in given]

        from rstyle.models.mixed.criterion import Criterion

        z = RandomDesign(frame, terms)
        with z.threads():
            criterion = Criterion(z, self.REML)
            fit = LinearMixedFit.of(call, criterion, roots)
        for term in criterion.absorbed_terms() if self.REML else ():
            warn(
                f"The fixed terms already give each level of {term.groups.label} an effect that "
                f"({deparse(term.bar.tree)}) gives it too. So that variance is arbitrary, as are "
                "the standard errors of those terms. Keep only one of the two."
            )
        return fit.warned()

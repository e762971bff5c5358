"""Generalized linear mixed models."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import flag, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, silenced, warn
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import Outcome
from rstyle.design.source import is_frame
from rstyle.families.family import Family
from rstyle.families.names import as_family
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.starts import starting_values
from rstyle.models.mixed.fitter import MixedFitter, control_from, roots_at
from rstyle.models.mixed.generalized import GeneralizedMixedFit
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.terms import RandomTerm, occupied_levels, random_terms
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.values import Value

_NOT_COUNTS = (
    "gives non-integer counts, so the likelihood is not that of the data. For a share, pass the "
    "numbers of trials as weights=; for a rate, model the count with offset(log(exposure))."
)


@public
def glmer(
    formula: Any,
    data: Any = None,
    family: Any = None,
    control: Mapping[str, Any] | None = None,
    start: Any = None,
    verbose: Any = 0,
    nAGQ: int = 1,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    offset: Any = None,
    contrasts: Mapping[str, Any] | None = None,
) -> Fit:
    """Fit a generalized linear mixed model, binomial or Poisson, as lme4 does.

    formula: random terms are written as for `lmer`, and a binomial response as for `glm`.
    family: `binomial` or `poisson`, with any of their links.
    nAGQ: 1 for Laplace's approximation. Up to 100 points of adaptive quadrature are more accurate,
        and need a single random term with a single effect. 0 is rougher than 1.
    start: lme4's theta, or a dict of "theta" and "fixef".
    control: from `glmerControl`. `verbose` is accepted, and not needed.
    The other arguments are those of `lm`.

    >>> model = "cbind(incidence, size - incidence) ~ period + (1 | herd)"
    >>> fixef(glmer(model, data("cbpp"), binomial)).round(4)
    (Intercept)     period2     period3     period4
        -1.3985     -0.9923     -1.1287     -1.5803
    """
    return Call.record(glmer, GeneralizedMixed, **locals()).run()


@public
def glmerControl(optimizer: Any = None, **settings: Any) -> dict[str, Any]:
    """Settings for `glmer`'s `control=`: those of `lmerControl`, and one more.

    calc_derivs: whether the standard errors allow for the variances being estimates. By default
        they do for under 10,000 rows and under 20 parameters, as in lme4.

    >>> glmerControl(optimizer="bobyqa")
    {'optimizer': 'bobyqa'}
    """
    return control_from("glmerControl", optimizer, settings)


def _read_family(name: str, given: Any) -> Family:
    if is_frame(given):
        raise RStyleError("glmer() takes the data before the family: glmer(formula, data, family).")
    family = as_family(given)
    if family.name in ("binomial", "poisson"):
        return family
    way_out = ""
    if family.is_least_squares:
        way_out = " For a measured response, use lmer()."
    elif family.name in ("quasibinomial", "quasipoisson", "negative binomial"):
        way_out = " For overdispersed counts, add (1 | row), with a column that numbers the rows."
    raise RStyleError(f"glmer() needs family=binomial or poisson, not {family.name}.{way_out}")


class GeneralizedMixed(MixedFitter):
    family: Annotated[Any, _read_family] = None
    nAGQ: Annotated[int, lambda name, given: whole_number(name, given, 0, 100)] = 1

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        with silenced() as cautions:  # they offer quasi families, which are for glm() only
            outcome = _read_family("family", self.family).read_outcome(response, label, weights)
        for caution in cautions:
            warn(caution if "quasi" not in caution else f"The response {label} {_NOT_COUNTS}")
        return outcome

    def __call__(self, call: Call) -> GeneralizedMixedFit:
        frame = self.frame_of(call)
        if not np.ptp(frame.outcome.y[frame.counted]):
            raise RStyleError(
                f"The response {frame.design.label(0)} is the same in every row that is fitted."
            )
        terms = random_terms(frame)
        if self.nAGQ > 1 and sum(len(term.names) for term in terms) > 1:
            raise RStyleError(
                "nAGQ= above 1 needs a single random term with a single effect, such as "
                "(1 | group). Leave it out, for Laplace's approximation."
            )
        for term in terms:
            self._require_information(frame, term)
        start = self.start if isinstance(self.start, Mapping) else {"theta": self.start}
        if set(start) - {"theta", "fixef"}:
            raise RStyleError('start= is a vector for theta, or a dict of "theta" and "fixef".')
        theta, fixef = start.get("theta"), start.get("fixef")
        roots = None if theta is None else roots_at(theta, terms)
        beta = None if fixef is None else starting_values("start", fixef, frame.design.layout.names)
        derivatives = (self.control or {}).get("calc_derivs")
        wants_hessian = None if derivatives is None else flag("calc_derivs", derivatives)
        z = RandomDesign(frame, terms)
        return GeneralizedMixedFit.of(
            call, z, self.family, self.nAGQ, wants_hessian, roots, beta
        ).warned()

    def _require_information(self, frame: MemoryFrame, term: RandomTerm) -> None:
        """Counts allow a group for each row, which then stands for overdispersion."""
        levels, written = occupied_levels(frame, term.groups), deparse(term.bar.tree)
        label = term.groups.label
        if levels * term.width > frame.nobs:
            self._object(
                "check_nobs_vs_nRE",
                f"({written}) has {levels * term.width:,} random effects for {frame.nobs:,} rows, "
                f"which can't determine their variances. Give each group fewer, as "
                f"(1 | {deparse(term.bar.group)}) does.",
            )
        elif levels == frame.nobs and self.family.name == "binomial" and _is_yes_or_no(frame):
            self._object(
                "check_nobs_vs_nlev",
                f"{label} has one row for each of its {levels:,} levels, and a single yes or no "
                f"says nothing of their variance. Take ({written}) out of the formula.",
            )


def _is_yes_or_no(frame: MemoryFrame) -> bool:
    return not (frame.outcome.y[frame.counted] % 1).any()

"""What the fitters of mixed models share: their formulas, `control=` and `start=`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError, warn
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, control_of
from rstyle.fit.spelling import Control
from rstyle.fit.starts import starting_values
from rstyle.formulas.terms import Terms
from rstyle.models.mixed.conditional import FittedGroups
from rstyle.models.mixed.roots import Root
from rstyle.models.mixed.terms import SYNTAX, RandomTerm, mixed_designs, occupied_levels
from rstyle.rlang.syntax.deparse import deparse

_CHECKS = "check_nobs_vs_nlev", "check_nobs_vs_nRE"
_OF_THE_OPTIMISER = (
    *("optimizer", "optCtrl", "calc_derivs", "restart_edge", "boundary_tol", "use_last_params"),
    *("check_conv_grad", "check_conv_hess", "check_conv_singular", "check_scaleX"),
    *("tolPwrss", "nAGQ0initStep"),
)


@public
def lmerControl(optimizer: Any = None, **settings: Any) -> dict[str, Any]:
    """Settings for `lmer`'s `control=`. Those for lme4's optimisers are accepted, and not needed.

    check_nobs_vs_nlev, check_nobs_vs_nRE: "stop", "warning" or "ignore", for a random term with as
        many groups, or as many effects, as there are rows.

    >>> lmerControl(optimizer="bobyqa")
    {'optimizer': 'bobyqa'}
    """
    return control_from("lmerControl", optimizer, settings)


def control_from(function: str, optimizer: Any, settings: Mapping[str, Any]) -> Control:
    given = {**({"optimizer": optimizer} if optimizer else {}), **settings}
    return Control(_read_control("control", given)).written(function, given)


def _read_control(name: str, given: Any) -> dict[str, Any]:
    found = control_of(*_CHECKS, *_OF_THE_OPTIMISER)(name, given)
    for key in found.keys() & _CHECKS:
        choice(key, found[key], ("stop", "warning", "ignore"))
    return found


class MixedFitter(Fitter):
    syntax = SYNTAX

    control: Annotated[Mapping[str, Any] | None, _read_control] = None
    start: Any = None
    verbose: Any = 0

    def designs(self, terms: Terms) -> Terms:
        return mixed_designs(terms)

    def frame_of(self, call: Call) -> MemoryFrame:
        data = call.data.in_memory(name := f"{call.function.__name__}()")
        frame = call.model_frame().in_memory(name)
        data.release()  # numbers that name groups are now held as codes
        name_of = frame.design.terms.column_name
        groups = tuple(
            (FittedGroups(name_of(v), v, levels),) for [(_, v, levels)] in frame.design.groups
        )
        return replace(frame, design=replace(frame.design, groups=groups))

    def require_replication(self, frame: MemoryFrame, terms: Sequence[RandomTerm]) -> None:
        """For a model with a residual variance, which must be told apart from the groups'."""
        for term in terms:
            levels, written = occupied_levels(frame, term.groups), deparse(term.bar.tree)
            if levels >= frame.nobs:
                self._object(
                    "check_nobs_vs_nlev",
                    f"{term.groups.label} has one row for each of its {levels:,} levels, so their "
                    f"variance can't be told from the residual one. Take ({written}) out of the "
                    "formula.",
                )
            elif levels * term.width >= frame.nobs:
                self._object(
                    "check_nobs_vs_nRE",
                    f"({written}) has {levels * term.width:,} random effects for {frame.nobs:,} "
                    "rows, so their variances can't be told from the residual one. Give each group "
                    f"fewer effects, as (1 | {deparse(term.bar.group)}) does.",
                )

    def _object(self, check: str, complaint: str) -> None:
        action = (self.control or {}).get(check, "stop")
        if "stop".startswith(action):
            raise RStyleError(complaint)
        if "warning".startswith(action):
            warn(complaint)


def roots_at(theta: Any, terms: Sequence[RandomTerm]) -> list[Root]:
    """From lme4's θ: the lower triangle of each term's relative Cholesky factor, by columns."""
    values = iter(starting_values("start", theta, theta_names(terms)))
    roots = []
    for term in terms:
        upper = np.zeros((len(term.names),) * 2)
        for place in zip(*np.triu_indices(len(upper)), strict=True):
            upper[place] = next(values)
        roots.append(Root.of(np.linalg.pinv(term.basis, rcond=0) @ upper.T))
    return roots


def theta_names(terms: Sequence[RandomTerm]) -> list[str]:
    return [
        ".".join(dict.fromkeys([term.groups.label, term.names[row], term.names[column]]))
        for term in terms
        for column, row in zip(*np.triu_indices(len(term.names)), strict=True)
    ]

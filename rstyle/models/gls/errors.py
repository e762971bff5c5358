"""The structures, on a model's rows. The errors' covariance is sigma^2 D R D, with D diagonal."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, listing, nearest_or_all, warn
from rstyle.core.frozen import Frozen
from rstyle.design.memory_frame import MemoryFrame
from rstyle.models.gls.correlations import Autoregressive, Correlation, Exchangeable
from rstyle.models.gls.structures import FITTED, Structure, Values, parameter_lines
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Columns, Value

MAX_STRATA = 200


class Spread(Frozen):
    """log D is a covariate times the parameter of each row's stratum."""

    structure: Structure
    names: tuple[str, ...]  # of the strata
    strata: Ints
    covariate: Floats
    start: Floats
    free: Mask

    @property
    def is_ratios(self) -> bool:
        return self.structure.kind == "varIdent"

    def natural(self, parameters: Floats) -> Floats:
        return np.exp(parameters) if self.is_ratios else parameters

    def lines(self, parameters: Floats) -> list[str]:
        structure = self.structure
        strata = ", different strata" * bool(structure.groups)
        title = {
            "varIdent": "Different standard deviations per stratum",
            "varPower": f"Power of variance covariate{strata}",
            "varExp": f"Exponential of variance covariate{strata}",
            "varFixed": "fixed weights",
        }[structure.kind]
        lines = ["Variance function:", f" Structure: {title}", f" Formula: {structure.form.text} "]
        if structure.kind == "varFixed":
            return lines
        values = dict(zip(self.names, self.natural(parameters), strict=True))
        return [*lines, " Parameter estimates:", *parameter_lines(values)]


class Errors(Frozen):
    """The free parameters are rho's, on an unbounded scale, and then the spread's."""

    order: Ints  # sorts the rows by group and time; all else here is in that order
    structure: Structure | None = None
    correlation: Correlation | None = None
    spread: Spread | None = None

    @classmethod
    def of(
        cls, frame: MemoryFrame, correlation: Structure | None, spread: Structure | None
    ) -> Self:
        found = cls(order=np.arange(len(frame)))
        if correlation is not None:
            order, matrix = _correlation(frame, correlation)
            found = cls(order=order, structure=correlation, correlation=matrix)
        return (
            found if spread is None else replace(found, spread=_spread(frame, spread, found.order))
        )

    @property
    def follows_mean(self) -> bool:
        return self.spread is not None and self.spread.structure.covariate == FITTED

    def at_mean(self, frame: MemoryFrame, mu: Floats) -> Self:
        assert self.spread is not None
        covariate = _log_rates(frame, self.spread.structure, mu)[self.order]
        return replace(self, spread=replace(self.spread, covariate=covariate))

    @cached_property
    def rho_count(self) -> int:
        return int(self.structure is not None and self.structure.fixed is None)

    @cached_property
    def names(self) -> list[str]:
        """Of the free parameters."""
        own = [self.correlation.parameter] * self.rho_count if self.correlation else []
        return own + (
            np.compress(self.spread.free, self.spread.names).tolist() if self.spread else []
        )

    def rho(self, free: Floats) -> float:
        assert self.correlation is not None
        assert self.structure is not None
        held: Any = self.structure.fixed
        return self.correlation.natural(free[:1])[0] if self.rho_count else held

    def natural(self, free: Floats) -> Floats:
        """The free parameters, as they are reported."""
        of_rho, of_spread = np.split(free, [self.rho_count])
        return np.concatenate(
            [
                self.correlation.natural(of_rho) if self.correlation else of_rho,
                self.spread.natural(of_spread) if self.spread else of_spread,
            ]
        )

    def _by_stratum(self, free: Floats) -> Floats:
        assert self.spread is not None
        parameters = self.spread.start.copy()
        parameters[self.spread.free] = free[self.rho_count :]
        return parameters

    def log_deviations(self, free: Floats) -> Floats:
        if self.spread is None:
            return np.zeros(len(self.order))
        return self._by_stratum(free)[self.spread.strata] * self.spread.covariate

    def lines(self, free: Floats) -> list[str]:
        lines = []
        if self.correlation and self.structure:
            lines = [
                f"Correlation Structure: {self.correlation.title}",
                *(f" Formula: {self.structure.form.text} ", " Parameter estimate(s):"),
                *parameter_lines({self.correlation.parameter: self.rho(free)}),
            ]
        return lines + (self.spread.lines(self._by_stratum(free)) if self.spread else [])


def _value(frame: MemoryFrame, node: Node) -> Value:
    value = frame.variables[frame.design.terms.variables.index(node)]
    if isinstance(value, Columns) and len(value.names) > 1:
        raise RStyleError(f"{deparse(node)} has several columns, and a form needs one.")
    return value


def _numbers(frame: MemoryFrame, node: Node) -> Floats:
    values = numbers_in(_value(frame, node), deparse(node)).ravel()
    _refuse_rows(frame, np.isinf(values), f"{deparse(node)} is infinite", "Leave such rows out.")
    return values


def _refuse_rows(frame: MemoryFrame, rows: Any, fault: str, way_out: str) -> None:
    if len(positions := np.arange(len(frame))[rows]):
        raise RStyleError(f"{fault} in row {listing(frame.rows.labels[positions], 3)}. {way_out}")


def _cells(frame: MemoryFrame, structure: Structure) -> Ints:
    """Each row's combination of the groups, in the order of their levels."""
    cells = np.zeros(len(frame), np.intp)
    for i, node in enumerate(structure.groups):
        factor = as_factor(_value(frame, node))
        cells = cells * len(factor.levels) + factor.values
        cells = np.unique(cells, return_inverse=True)[1] if i else cells
    return cells


def _correlation(frame: MemoryFrame, structure: Structure) -> tuple[Ints, Correlation]:
    groups = _cells(frame, structure)
    if (sizes := np.bincount(groups)).max() < 2:
        raise RStyleError(
            f"Every group of {structure.form.text} has one row, so there is no correlation to "
            "estimate. After the bar, name the variable that the correlated rows share."
        )
    if structure.kind == "corAR1":
        return _series(frame, structure, groups)
    matrix = Exchangeable(title="Compound symmetry", parameter="Rho", sizes=sizes)
    if isinstance(structure.value, float) and structure.value <= matrix.lowest:
        raise RStyleError(
            f"With {sizes.max()} rows in a group, value= must be above {matrix.lowest:.4g}."
        )
    return groups.argsort(kind="stable"), matrix


def _series(frame: MemoryFrame, structure: Structure, groups: Ints) -> tuple[Ints, Correlation]:
    if structure.covariate is None:
        order, steps = groups.argsort(kind="stable"), np.ones(len(frame))
        if frame.omitted:
            warn(
                "Rows with missing values were dropped, and corAR1() takes those on either side "
                'as neighbours. To keep the gaps, name the time, as in form="~ time | group".'
            )
    else:
        times = _numbers(frame, structure.covariate)
        order = np.lexsort((times, groups))
        steps = np.diff(times[order], prepend=0)
    steps *= (follows := np.diff(groups[order], prepend=-1) == 0)
    whole, name = steps.round(), deparse(structure.covariate or structure.form.tree)
    _refuse_rows(
        *(frame, order[follows & (steps == 0)], f"The time {name} repeats within a group"),
        'corAR1() needs one row at each time: put what tells the series apart after a "|".',
    )
    _refuse_rows(
        *(frame, order[abs(steps - whole) > 1e-8 * steps], f"{name} moves by a fraction"),
        "corAR1() needs times that are whole steps apart: express them in a smaller unit.",
    )
    gaps, gap_of = np.unique(whole, return_inverse=True)
    # nlme passes a series with gaps to its ARMA structure, and so names it otherwise.
    title, parameter = ("AR(1)", "Phi") if gaps[-1] == 1 else ("ARMA(1,0)", "Phi1")
    return order, Autoregressive(title=title, parameter=parameter, gaps=gaps, gap_of=gap_of)


def _log_rates(frame: MemoryFrame, structure: Structure, covariate: Floats) -> Floats:
    """The log of each row's standard deviation, for a parameter of 1."""
    logs = covariate
    if structure.kind != "varExp":
        fault = f"The variance covariate of {structure.form.text} is 0"
        _refuse_rows(frame, covariate == 0, fault, "A variance can't be 0: use varExp().")
        logs = np.log(np.abs(covariate))
    is_constant = np.ptp(logs) <= 1e-12 * (abs(logs).max() if logs is covariate else 1)
    if is_constant and structure.fixed is None and not structure.groups:
        raise RStyleError(f"{structure.form.text} is constant, so it has no power to estimate.")
    return logs


def _spread(frame: MemoryFrame, structure: Structure, order: Ints) -> Spread:
    """As in nlme, the strata come as the sorted rows meet them, and those that are fixed last."""
    _, firsts, cells = np.unique(_cells(frame, structure)[order], True, True)
    if len(firsts) > MAX_STRATA:
        raise RStyleError(
            f"{structure.form.text} has {len(firsts):,} strata, past the limit of {MAX_STRATA}. "
            "Merge some, or use varPower() if the variance follows a number."
        )
    factors = [as_factor(_value(frame, node)) for node in structure.groups]
    names = ["*".join(f.levels[f.values[row]] for f in factors) for row in order[firsts]]
    names = names if factors else ["expon" if structure.kind == "varExp" else "power"]
    value, fixed = (_by_name(each, names) for each in (structure.value, structure.fixed))
    is_ratios = structure.kind == "varIdent"
    covariate: Floats
    given = value | fixed
    # The reference of the ratios is the first that is not fixed, or the only one with no value.
    others = given if is_ratios and len(given) == len(names) - 1 else {}
    ranked = np.lexsort((firsts, np.isin(names, [*others]), np.isin(names, [*fixed])))
    names = [names[s] for s in ranked]
    free, covariate = np.array([name not in fixed for name in names]), np.ones(len(frame))
    if is_ratios:
        if names[0] in fixed:
            raise RStyleError("fixed= must leave one stratum out, as the reference.")
        given = {name: math.log(each) for name, each in given.items() if name != names[0]}
        free[0] = False
    elif structure.covariate is not None and structure.covariate != FITTED:
        covariate = _log_rates(frame, structure, _numbers(frame, structure.covariate))[order]
    return Spread(
        structure=structure,
        names=tuple(names),
        strata=np.argsort(ranked)[cells],
        covariate=covariate,
        start=np.array([given.get(name, 0.0) for name in names]),
        free=free,
    )


def _by_name(given: Values, names: list[str]) -> dict[str, float]:
    if not isinstance(given, Mapping):
        return {} if given is None else dict.fromkeys(names, given)
    for name in given:
        if name not in names:
            raise RStyleError(f"There is no stratum '{name}'.{nearest_or_all(name, names)}")
    return dict(given)

"""The reference grid: every level of each factor, at a typical value of each covariate."""

import functools
import itertools
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import as_list
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.design.design import OFFSET
from rstyle.design.recipes import inputs_of
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.means.cells import Cells, Column, variable_named
from rstyle.inference.means.modes import mode_of
from rstyle.inference.quantities.grids import crossed
from rstyle.inference.quantities.variables import Setting, Variables, terms_in_mean
from rstyle.rlang.conversion import to_value
from rstyle.rlang.levels import as_coded, codes_among
from rstyle.rlang.values import Coded, Columns, Logical, Numeric, Value


class Axis(NamedTuple):
    values: Value  # as the model takes them
    shown: Value
    observed: Ints | None = None  # each fitted row's level among all the factor's
    levels: Ints | None = None  # the same, for each of the values


class Reference:
    """`terms` has the variables of each term, and `nests` those in which a factor is nested."""

    def __init__(
        self,
        fit: HasCovariance,
        at: Any = None,
        cov_reduce: Any = None,
        cov_keep: Any = 2,
        **mode: Any,
    ) -> None:
        self.fit, self._frame = fit, fit.frame.in_memory("A reference grid")
        self.variables, design = Variables(fit), fit.frame.design
        self.mode, in_mean = mode_of(fit, **mode), terms_in_mean(fit)
        if self.mode.design is not None:
            in_mean = [fit.layouts[self.mode.design].terms]
        inputs = {key: inputs_of(design.recipes[key]) for key in design.explanatory_keys}
        self.terms = [
            frozenset(name for v in term for name in inputs[v])
            for part in in_mean
            for term in part.members
        ]
        keys = [key for part in in_mean for key in (*part.predictors, *part.offsets)]
        self.names = list(dict.fromkeys(name for key in keys for name in inputs[key]))
        factors = [v for v, shape in design.shapes.items() if shape.contrasts and v in keys]
        self.factors = {n for v in factors if not design.shapes[v].is_logical for n in inputs[v]}
        if not isinstance(at, Mapping | None):
            raise RStyleError('at= must be a dict of values by variable, such as {"x": [1, 2]}.')
        given = {self.named(name): values for name, values in (at or {}).items()}
        self.axes = {
            name: self._axis(name, given.get(name), *self._reduction(name, cov_reduce, cov_keep))
            for name in self.names
        }
        self.nests = self._nests()
        self._cross()

    def named(self, given: Any) -> str:
        return variable_named(given, self.names)

    def _reduction(self, name: str, reduce: Any, keep: Any) -> tuple[Callable[..., Any], float]:
        """What gives a covariate's values, unless it has at most so many."""
        if isinstance(reduce, Mapping):
            reduce = {self.named(key): each for key, each in reduce.items()}.get(name, True)
        if reduce is range:  # R's
            reduce = functools.partial(np.quantile, q=[0, 1])
        if not (callable(reduce) or isinstance(reduce, bool | None)):
            raise RStyleError("cov_reduce= must be a function, False, or a dict of functions.")
        kept = [str(each) for each in as_list(keep)]
        most = max((int(each) for each in kept if each.isdecimal()), default=0)
        if reduce is False or name in [self.named(each) for each in kept if not each.isdecimal()]:
            return np.mean, np.inf
        return reduce if callable(reduce) else np.mean, most

    def _axis(self, name: str, given: Any, reduce: Callable[..., Any], most_kept: float) -> Axis:
        variables, observed = self.variables, self.variables.observed(name)
        present = variables.present(name)
        is_factor = name in self.factors or isinstance(present, Coded | Logical)
        levels = variables.as_levels(name) if is_factor else None
        values = None if given is None else self._read(name, given)
        if levels is None:
            if values is None and _has_at_most(present, most_kept):
                distinct, codes = np.unique(observed.values, return_inverse=True)
                values = replace(present, values=distinct[distinct == distinct])
                return Axis(values, values, codes, np.arange(len(values)))
            if values is None and isinstance(present, Numeric):
                values = self._read(name, reduce(present.values.copy()))
            values = variables.typical(name, reduce) if values is None else values
            return Axis(values, values)
        codes = np.full(len(observed), len(levels.levels))
        codes[~observed.missing()] = levels.values
        members = np.empty(len(levels.levels), np.intp)
        members[levels.values] = np.arange(len(present))
        own = present.take(members)
        if isinstance(own, Coded) or (own.values[levels.values] == present.values).all():
            labels = Column(own, np.arange(len(own))).labels()
            if values is None:
                shown = Column.of(labels).levels if isinstance(own, Coded) else own
                return Axis(own, shown, codes, np.arange(len(own)))
            chosen = Column(values, np.arange(len(values))).labels()
            return Axis(values, Column.of(chosen).levels, codes, codes_among(values, labels, False))
        if values is not None:
            return Axis(values, values)
        # Each level is a range of values, as of `cut(x, 3)`, and any one of them stands for it.
        middles = [variables.at_level(name, levels, k).values for k in range(len(own))]
        own, shown = replace(own, values=np.concatenate(middles)), Column.of(levels.levels).levels
        return Axis(own, shown, codes, np.arange(len(own)))

    def _read(self, name: str, given: Any) -> Value:
        values = self.variables.read(name, to_value(given))
        if values.missing().any() or np.isinf(values.values).any():
            raise RStyleError(f"The values of '{name}' in the grid must all be finite.")
        if isinstance(values, Columns):
            return values
        return values.take(np.sort(np.unique(as_coded(values).values, return_index=True)[1]))

    def _nests(self) -> dict[str, list[str]]:
        """A factor is nested in another that all its terms have, or that its own level fixes."""
        factors = [name for name in self.names if name in self.factors]
        is_aliased = np.isnan(self.fit.estimates).any()

        def is_within(inner: str, outer: str) -> bool:
            a, b = self.axes[inner].observed, self.axes[outer].observed
            if a is None or b is None:
                return False
            if all(outer in term for term in self.terms if inner in term):
                return True
            if not is_aliased:
                return False
            fixed = np.zeros(a.max() + 1, np.intp)
            fixed[a] = b
            return bool((fixed[a] == b).all())

        within = {pair for pair in itertools.permutations(factors, 2) if is_within(*pair)}
        nests = {
            inner: [o for o in factors if (inner, o) in within and (o, inner) not in within]
            for inner in factors
        }
        return {inner: outer for inner, outer in nests.items() if outer}

    def _cross(self) -> None:
        places = {name: Numeric(np.arange(len(axis.values))) for name, axis in self.axes.items()}
        try:
            grid = crossed(self.fit, places)
        except RStyleError as error:
            raise RStyleError(f"{error} at= picks some levels of a factor.") from None
        columns = {n: Column(a.shown, grid.variables[n].values) for n, a in self.axes.items()}
        cells = Cells(columns, np.zeros(len(grid)), np.ones(len(grid)))
        cells = replace(cells, counts=self._counts(cells, self.names))
        for inner, outer in self.nests.items():
            cells = cells.take(np.flatnonzero(self._counts(cells, [inner, *outer])))
        if not len(cells):
            raise RStyleError("The levels in at= never occur together: one factor is in another.")
        for inner, outer in self.nests.items():
            nest = cells.ids(outer)
            firsts = np.unique(cells.ids([inner, *outer]), return_index=True)[1]
            cells = replace(cells, shares=cells.shares / np.bincount(nest[firsts])[nest])
        self.cells = cells

    def _counts(self, cells: Cells, names: list[str]) -> Floats:
        """The weight of the fitted rows that are at each cell's levels of these variables."""
        frame = self._frame
        seen, wanted = np.zeros(frame.nobs, np.intp), np.zeros(len(cells), np.intp)
        for name in names:
            _, _, observed, levels = self.axes[name]
            if observed is not None and levels is not None:
                size = max(observed.max(), levels.max()) + 2
                seen = seen * size + observed
                wanted = wanted * size + levels[cells.columns[name].codes]
                if seen.max() > frame.nobs:  # numbered afresh, so that they stay small
                    seen, wanted = np.split(pd.factorize(np.append(seen, wanted))[0], [len(seen)])
        weights = None if frame.outcome.weights is None else frame.outcome.weights[frame.counted]
        return np.bincount(seen, weights, wanted.max() + 1)[wanted].astype(float)

    def regressors(self, changed: Mapping[str, Value]) -> tuple[Floats, Floats | None]:
        """Of each cell, without the effects of groups. An `offset=` argument is at its mean."""
        design, size = self.fit.frame.design, len(self.cells)
        values = {n: axis.values.take(self.cells.columns[n].codes) for n, axis in self.axes.items()}
        for name in set(design.inputs) - set(values):  # such as an instrument: any value will do
            values[name] = self.variables.present(name).take(np.zeros(size, np.intp))
        setting = Setting({**values, **changed}, size)
        with np.errstate(all="ignore"):
            block = design.on(setting).as_block()
            x, offset = self.fit.regressors(block)
        if len(x) < size or not np.isfinite(x).all():
            raise RStyleError(
                "A term of the model has no finite value at some point of the reference grid. "
                "Choose other values with at=."
            )
        offset = block.offset if any(design.groups) else offset
        if offset is not None and OFFSET in design.recipes:
            fitted = (self._frame.extras or {})[OFFSET].values[self._frame.counted]
            offset = offset - design.value_on(OFFSET, setting).values + fitted.mean()
        return x, offset


def _has_at_most(value: Value, most: float) -> bool:
    if not isinstance(value, Numeric):
        return False
    return all(len(pd.unique(some)) <= most for some in (value.values[:100], value.values))

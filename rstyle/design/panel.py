"""A panel: each row's unit and period, and lags that respect the units and the gaps in time."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError
from rstyle.numerics.factors import sorted_codes
from rstyle.rlang.levels import as_coded, as_factor
from rstyle.rlang.values import LONG, Coded, Numeric, Value

STEPS = ("unitary", "consecutive", "within.consecutive")
Step = str | float | None


@dataclass(frozen=True, eq=False)
class Panel:
    units: Ints  # from 0; -1 where the unit or the time is missing
    periods: Ints  # from 0, in steps, so that a gap in time leaves a gap here
    spell: Callable[[int], str]  # a row's unit and time, for a message

    @classmethod
    def of(cls, unit: Value, time: Value, step: Step = None) -> "Panel":
        """One period is `step`: a number; "unitary", the largest that divides every gap;
        "consecutive", to the next time that occurs; or "within.consecutive", to the unit's next.
        By default it is unitary for numbers, even as labels, and otherwise consecutive."""
        units = np.where(time.missing(), -1, as_coded(unit).values)
        known, periods = units >= 0, np.zeros(len(units), np.intp)
        if known.any():
            periods[known] = _periods(units[known], time.take(known), step)
        return cls(units, periods, functools.partial(_spelt, unit, time))

    @functools.cached_property
    def _sorted(self) -> tuple[Ints, Ints, int]:
        """The known rows in order of unit and period; their keys; and the keys for each unit."""
        span = int(self.periods.max(initial=0)) + 1
        if span * (int(self.units.max(initial=0)) + 1) >= 2**62:
            raise RStyleError("The times are too many steps apart. Number the periods.")
        keys = np.where(self.units < 0, -1, self.units * span + self.periods)
        order = keys.argsort(kind="stable")[np.count_nonzero(keys < 0) :]
        return order, keys[order], span

    @property
    def order(self) -> Ints:
        """The rows by unit and then by period, without those that lack either."""
        return self._sorted[0]

    def require_unique(self, needed_by: str) -> None:
        order, keys, _ = self._sorted
        if len(repeats := (keys[1:] == keys[:-1]).nonzero()[0]):
            raise RStyleError(
                f"{needed_by} needs one row for each unit and time, but the pair "
                f"{self.spell(order[repeats[0]])} is duplicated. Remove or combine the repeated "
                "rows, or use a finer unit."
            )

    def earlier(self, lag: int) -> Ints:
        """For each row, the position of its unit's (first) row `lag` periods before, or -1."""
        order, keys, span = self._sorted
        found = np.full(len(self.units), -1)
        if abs(lag) < span and len(keys):
            places = np.minimum(keys.searchsorted(keys - lag), len(keys) - 1)
            sources = order[places]
            is_there = (keys[places] == keys - lag) & (self.units[sources] == self.units[order])
            found[order] = np.where(is_there, sources, -1)
        return found


def _spelt(unit: Value, time: Value, row: int) -> str:
    labels = (as_coded(each.take(slice(row, row + 1))) for each in (unit, time))
    return "('{}', '{}')".format(*(each.levels[each.values[0]] for each in labels))


def _as_numbers(time: Value) -> Value:
    """Years held as labels keep their order and their gaps."""
    if isinstance(time, Coded) and all(re.fullmatch(r"-?\d+", level) for level in time.levels):
        return Numeric(time.lookup(np.array(time.levels, dtype=float), np.nan))
    return time


def _periods(units: Ints, time: Value, step: Step) -> Any:
    time = _as_numbers(time)
    values = time.values
    is_whole = isinstance(time, Numeric) and np.all((values % 1 == 0) & (abs(values) < LONG))
    if step == "consecutive" or (step is None and not isinstance(time, Numeric)):
        return as_factor(time).values
    if step == "within.consecutive":
        ranks = as_factor(time).values
        keys = units * (ranks.max() + 1) + ranks
        codes, distinct = sorted_codes(keys)
        return codes - distinct.searchsorted(keys - ranks)
    if not isinstance(time, Numeric):
        raise RStyleError(
            f'A time step of {step!r} needs times that are numbers. Try "consecutive".'
        )
    if step in (None, "unitary") and not is_whole:
        raise RStyleError(
            "The times are not whole numbers. Number the periods, or give their step."
        )
    elapsed = values - values.min()
    if step in (None, "unitary"):
        whole = elapsed.astype(np.intp)
        return whole // (np.gcd.reduce(whole) or 1)
    steps = elapsed / step
    if not np.all((abs(steps - np.rint(steps)) < 1e-6) & (steps < LONG)):
        raise RStyleError(
            f"The times are not whole steps of {step} apart. Give a step that they are."
        )
    return np.rint(steps)

"""The power of a test, or the size, effect or level that gives a wanted power."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtr, ndtri, stdtrit

from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb_method
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.printing.numbers import format_numbers
from rstyle.rlang.arguments import as_numbers

_SIDES = ("two.sided", "one.sided")
_PER_GROUP = "n is number in *each* group"
_DESIGNS = {
    "two.sample": ("Two-sample", _PER_GROUP),
    "one.sample": ("One-sample", None),
    "paired": ("Paired", "n is number of *pairs*, sd is std.dev. of *differences* within pairs"),
}
_LEVELS = (1e-12, 1e-4, 0.5, 1 - 1e-10)


@dataclass(frozen=True, eq=False, repr=False)
class Power(Printed):
    """A power calculation. Each of its quantities is a component."""

    _quantities: Mapping[str, Any]
    alternative: str
    note: str | None
    method: str

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._quantities:
            self._refuse(name)
        return self._quantities[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._quantities]

    def lines(self) -> list[str]:
        shown = {
            name.replace("_", "."): ", ".join(x.strip() for x in format_numbers(np.ravel(value)))
            for name, value in self._quantities.items()
        }
        rows = [
            f"{k:>15} = {text}" for k, text in (shown | {"alternative": self.alternative}).items()
        ]
        note = ["", f"NOTE: {self.note}"] if self.note else []
        return ["", f"     {self.method} ", "", *rows, *note, ""]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        order = ("n", "delta", "sd", "sig_level", "power", "p1", "p2")
        return plain({name: self._quantities[name] for name in order if name in self._quantities})


def _read(name: str, given: Any) -> Any:
    """A number, or an array of them."""
    values = as_numbers(given, name)
    low, high = {"delta": (-math.inf, math.inf), "n": (0, math.inf), "sd": (0, math.inf)}.get(
        name, (0, 1)
    )
    is_valid = (values > low) & (values < high)
    if name in ("p1", "p2"):
        is_valid |= (values == low) | (values == high)
    if values.ndim > 1 or not values.size or not is_valid.all():
        raise RStyleError(f"{name}= must lie between {low:g} and {high:g}, not {given!r}.")
    return values.copy() if values.ndim else float(values)


def _completed(
    given: dict[str, Any], power_of: Callable[..., Any], steps: Callable[[str], Sequence[float]]
) -> dict[str, Any]:
    """The quantities, with the one that is None found. It is sought between successive `steps`."""
    unknown = [name for name, value in given.items() if value is None]
    if len(unknown) != 1:
        raise RStyleError(
            f"Exactly one of {listing(given)} must be None, and that one is computed. "
            f"Here {len(unknown)} are."
        )
    (sought,) = unknown
    known = {name: _read(name, value) for name, value in given.items() if name != sought}
    lengths = {len(value) for value in known.values() if not isinstance(value, float)}
    if len(lengths) > (sought == "power"):
        raise RStyleError("Vectors, of one length, can be given only when the power is computed.")
    if sought == "power":
        power = power_of(**known)
        if np.isnan(power).any():
            raise RStyleError("With these values the data would be constant, so there is no test.")
        return given | known | {"power": power if lengths else float(power)}
    from scipy.optimize import brentq

    wanted = known.pop("power")

    def shortfall(value: float) -> float:
        return float(wanted - power_of(**known, **{sought: value}))

    tried = ((value, shortfall(value)) for value in steps(sought))
    for (a, at_a), (b, at_b) in itertools.pairwise(tried):
        if at_a * at_b <= 0:
            return (
                given
                | known
                | {"power": wanted, sought: brentq(shortfall, a, b, xtol=1e-300, rtol=1e-12)}
            )
    raise RStyleError(f"No {sought} gives a power of {wanted:g} with these values of the others.")


def _noncentral_beyond(critical: Any, df: Any, shift: Any) -> Any:
    chance = nctdtr(df, -shift, -critical)
    return np.where(np.isnan(chance), shift > critical, chance)  # SciPy gives up in the far tails


@public
def power_t_test(
    n: Any = None,
    delta: Any = None,
    sd: Any = 1,
    sig_level: Any = 0.05,
    power: Any = None,
    type: str = "two.sample",
    alternative: str = "two.sided",
    strict: bool = False,
    tol: float | None = None,
) -> Power:
    """The power of a t test, or whichever one of its first five arguments is None.

    type: "two.sample", "one.sample" or "paired".
    strict: count rejections on the wrong side too.
    tol: R's tolerance. The answer is found to 12 digits whatever it is.

    >>> round(power_t_test(delta=0.5, power=0.9).n, 2)
    85.03
    """
    design, side = choice("type", type, tuple(_DESIGNS)), choice("alternative", alternative, _SIDES)
    groups, tails = 1 + (design == "two.sample"), 1 + (side == "two.sided")
    if n is not None and np.any(_read("n", n) <= 1):
        raise RStyleError("There are too few observations: n= must be above 1.")
    if delta is not None and tails == 2:
        delta = abs(_read("delta", delta))

    def power_of(n: Any, delta: Any, sd: Any, sig_level: Any) -> Any:
        df, shift = (n - 1) * groups, np.sqrt(n / groups) * delta / sd
        critical = -stdtrit(df, sig_level / tails)
        wrong_side = _noncentral_beyond(critical, df, -shift) if strict and tails == 2 else 0
        return _noncentral_beyond(critical, df, shift) + wrong_side

    def steps(sought: str) -> Sequence[float]:
        if sought == "n":
            return [1.2, *(2 * 8.0**k for k in range(20))]
        if sought == "delta":
            return [0, *(sd * 4.0**k for k in range(-3, 12))]
        return [abs(delta) * 4.0**k or 1 for k in range(-8, 16)] if sought == "sd" else _LEVELS

    given = {"n": n, "delta": delta, "sd": sd, "sig_level": sig_level, "power": power}
    title, note = _DESIGNS[design]
    return Power(
        _completed(given, power_of, steps), side, note, f"{title} t test power calculation"
    )


@public
def power_prop_test(
    n: Any = None,
    p1: Any = None,
    p2: Any = None,
    sig_level: Any = 0.05,
    power: Any = None,
    alternative: str = "two.sided",
    strict: bool = False,
    tol: float | None = None,
) -> Power:
    """The power to tell two proportions apart, or whichever of its first five arguments is None.

    A `p1` is sought below `p2`, and a `p2` above `p1`. The rest is as in `power_t_test`.

    >>> round(power_prop_test(p1=0.5, p2=0.75, power=0.9).n, 1)
    76.7
    """
    side = choice("alternative", alternative, _SIDES)
    tails = 1 + (side == "two.sided")

    @np.errstate(divide="ignore", invalid="ignore")
    def power_of(n: Any, p1: Any, p2: Any, sig_level: Any) -> Any:
        critical = -ndtri(sig_level / tails) * np.sqrt((p1 + p2) * (1 - (p1 + p2) / 2))
        shift, spread = np.sqrt(n) * abs(p1 - p2), np.sqrt(p1 * (1 - p1) + p2 * (1 - p2))
        wrong_side = ndtr((-shift - critical) / spread) if strict and tails == 2 else 0
        return ndtr((shift - critical) / spread) + wrong_side

    def steps(sought: str) -> Sequence[float]:
        if sought in ("p1", "p2"):
            return (0, p2 * (1 - 1e-12)) if sought == "p1" else (p1 + 1e-12 * (1 - p1), 1)
        return [8.0**k for k in range(-2, 20)] if sought == "n" else _LEVELS

    given = {"n": n, "p1": p1, "p2": p2, "sig_level": sig_level, "power": power}
    method = "Two-sample comparison of proportions power calculation"
    return Power(_completed(given, power_of, steps), side, _PER_GROUP, method)

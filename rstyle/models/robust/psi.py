"""The psi functions, which say how hard a residual pulls on the fit (Huber 1981, Hampel 1986).

As in MASS, each gives the weight psi(u) / u, or with `deriv=1` the slope of psi.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import choice, positive, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import ArgumentError, RStyleError, listing
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.library.exporting import printed_like


class Huber(NamedTuple):
    k: float = 1.345

    def weights(self, u: Floats) -> Floats:
        return self.k / np.maximum(np.abs(u), self.k)

    def slopes(self, u: Floats) -> Floats:
        return 1.0 * (np.abs(u) <= self.k)


class Hampel(NamedTuple):
    a: float = 2
    b: float = 4
    c: float = 8

    def weights(self, u: Floats) -> Floats:
        a, b, c = self
        size = np.abs(u)
        return a / np.maximum(size, a) * ((c - size.clip(b, c)) / (c - b))

    def slopes(self, u: Floats) -> Floats:
        a, b, c = self
        size = np.abs(u)
        return (size <= a) - a / (c - b) * ((b < size) & (size <= c))


class Bisquare(NamedTuple):
    c: float = 4.685

    def weights(self, u: Floats) -> Floats:
        return (1 - self._squares(u)) ** 2

    def slopes(self, u: Floats) -> Floats:
        squares = self._squares(u)
        return (1 - squares) * (1 - 5 * squares) + 0.0  # which turns -0 into 0

    def _squares(self, u: Floats) -> Floats:
        return np.minimum(np.abs(u) / self.c, 1) ** 2


class Custom(NamedTuple):
    """A user's function, with MASS's convention."""

    function: Callable[..., Any]

    def weights(self, u: Floats) -> Floats:
        found = self._values(u, 0)
        if (found < 0).any():
            raise RStyleError("psi= must give the weights psi(u) / u, but gave a negative one.")
        return found

    def slopes(self, u: Floats) -> Floats:
        return self._values(u, 1)

    def _values(self, u: Floats, deriv: int) -> Floats:
        found = np.array(as_numbers(self.function(u.copy(), deriv=deriv), "psi"))
        if found.shape != u.shape or not np.isfinite(found).all():
            raise RStyleError("psi= must give a finite number for each residual, even one of 0.")
        return found


Psi = Huber | Hampel | Bisquare | Custom


def _tuned(kind: Any, constants: Mapping[str, Any]) -> Psi:
    psi = kind(**{name: positive(name, value) for name, value in constants.items()})
    if isinstance(psi, Hampel) and not psi.a <= psi.b < psi.c:
        raise RStyleError(f"Hampel's psi needs a <= b < c, not {psi.a:g}, {psi.b:g}, {psi.c:g}.")
    return psi


def evaluate(psi: Psi, u: Any, deriv: int = 0) -> Any:
    values = as_numbers(u, "u")
    found = (psi.slopes if whole_number("deriv", deriv, 0, 1) else psi.weights)(values)
    found = np.where(np.isnan(values), np.nan, found)
    return printed_like(u, found) if np.ndim(u) else found.item()


@public
def psi_huber(u: Any, k: float = 1.345, deriv: int = 0) -> Any:
    """Huber's weights, for `rlm`: 1 up to `k`, then k / |u|. `deriv=1` gives the slope of psi.

    >>> psi_huber([0, 1, 2, 10])
    [1] 1.0000 1.0000 0.6725 0.1345
    """
    return evaluate(_tuned(Huber, {"k": k}), u, deriv)


@public
def psi_hampel(u: Any, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> Any:
    """Hampel's weights, for `rlm`: psi rises up to `a`, is flat up to `b`, and falls to 0 at `c`.

    >>> psi_hampel([0, 4, 5, 10])
    [1] 1.0 0.5 0.3 0.0
    """
    return evaluate(_tuned(Hampel, {"a": a, "b": b, "c": c}), u, deriv)


@public
def psi_bisquare(u: Any, c: float = 4.685, deriv: int = 0) -> Any:
    """Tukey's weights, for `rlm`: (1 - (u / c)^2)^2, and 0 beyond `c`.

    >>> psi_bisquare([0, 1, 2, 10], c=2)
    [1] 1.0000 0.5625 0.0000 0.0000
    """
    return evaluate(_tuned(Bisquare, {"c": c}), u, deriv)


_KINDS: dict[Any, Any] = {psi_huber: Huber, psi_hampel: Hampel, psi_bisquare: Bisquare}
_NAMED = {function.__name__: function for function in _KINDS}


def read_psi(given: Any, constants: Mapping[str, Any]) -> Psi:
    """From a function or its name, and the constants that were given beside it."""
    if not callable(given):
        spelt = given.replace(".", "_") if isinstance(given, str) else given
        given = _NAMED[choice("psi", spelt, list(_NAMED))]
    if kind := _KINDS.get(given):
        if stray := [name for name in constants if name not in kind._fields]:
            raise ArgumentError(
                f"{stray[0]}= is no constant of {given.__name__}, which takes "
                f"{listing(kind._fields)}."
            )
        return _tuned(kind, constants)
    try:
        inspect.signature(given).bind(0.0, deriv=0, **constants)
    except (TypeError, ValueError) as error:
        raise ArgumentError(
            f"psi= must be a function like psi_huber(u, deriv=0): {error}."
        ) from None
    return Custom(functools.partial(given, **constants))

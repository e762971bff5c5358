"""Numbers that must be told apart or matched digit for digit, as identifiers and codes are."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.values import LONG, Coded, Logical, Numeric, Text, Value, integers

C = TypeVar("C", bound=Coded)

_SCIENTIFIC = re.compile(r"-?[1-9](\.[0-9]+)?e[-+][0-9]{2,3}")  # as R writes it


def exact_of(value: Value) -> NDArray[Any] | None:
    """The integers themselves, if some are too long for a double."""
    return value.exact if isinstance(value, Numeric) else None


def any_long(*values: Value) -> bool:
    return any(exact_of(value) is not None for value in values)


def _was_rounded(value: Value) -> bool:
    """Whether these look like long integers that were already rounded to doubles."""
    lacks_digits = isinstance(value, Numeric) and value.integer and value.exact is None
    return lacks_digits and bool((np.abs(value.values) >= LONG).any())


def _lost_digits() -> RStyleError:
    return RStyleError(
        "it has integers too long for a double, which have lost their last digits and can't be "
        "told apart. Read them again as integers or as text: rstyle's read_csv() does, and so "
        'does pandas with dtype={column: "Int64"}.'
    )


def python_integers(value: Value) -> NDArray[Any] | None:
    """Integers that can't overflow, with 0 for the missing; None unless all are whole."""
    if (exact := exact_of(value)) is not None:
        return exact.astype(object)
    if not isinstance(value, Numeric | Logical) or _was_rounded(value):
        return None
    present = np.where(value.missing(), 0, value.values)
    if not np.isfinite(present).all() or (present % 1).any():
        return None
    return np.array(list(map(int, present.tolist())), dtype=object)


def joined(parts: Sequence[Value], doubles: Numeric) -> Numeric:
    """`doubles`, which is the parts end to end, with the digits of any long integers among them."""
    if not any_long(*parts):
        return doubles
    whole = [each for each in map(python_integers, parts) if each is not None]
    if len(whole) < len(parts):
        return doubles
    return integers(np.concatenate(whole), doubles.missing())


def _rounding_errors(value: Value) -> Floats:
    """What must be added to each double to give the integer."""
    errors = np.zeros(len(value))
    if (exact := exact_of(value)) is not None:
        long = np.abs(value.values) >= LONG
        pairs = zip(exact[long].tolist(), value.values[long].tolist(), strict=True)
        errors[long] = [integer - int(double) for integer, double in pairs]
    return errors


def _is_round(x: float) -> bool:
    """Whether a large double has few enough digits to have been typed, as 1e17 has."""
    return float(f"{x:.15g}") == x


def require_all_digits(x: float, integer: bool) -> None:
    """Refuse a double as the name of a group if it looks like a rounded 64-bit identifier."""
    if abs(x) >= LONG and (integer or (abs(x) <= 2**64 and not _is_round(x))):
        raise _lost_digits()


def ranks(*sides: Value) -> list[Floats]:
    """Doubles in the order of these vectors' values: ranks, if long integers would tie."""
    if len(sides) == 2:
        shorter, longer = sorted((side.values for side in sides), key=len)
        long = shorter[np.abs(shorter) >= LONG]
        if len(long) and any(map(_was_rounded, sides)) and np.isin(long, longer).any():
            raise _lost_digits()
    if not any_long(*sides):
        return [side.values for side in sides]
    errors = list(map(_rounding_errors, sides))
    # A double that is the nearest to an integer may have been that integer, or its neighbour.
    unsure = np.concatenate([side.values[e != 0] for side, e in zip(sides, errors, strict=True)])
    for side in sides:
        if not any_long(side) and len(tied := side.values[np.isin(side.values, unsure)]):
            is_column = len(side) == max(map(len, sides)) > 1
            if is_column or not all(map(_is_round, tied.tolist())):
                raise _lost_digits()
    doubles = np.concatenate([side.values for side in sides])
    # Complex numbers sort by their real parts first.
    keys = np.where(np.isnan(doubles), 0, doubles) + 1j * np.concatenate(errors)
    found = np.where(np.isnan(doubles), np.nan, np.unique(keys, return_inverse=True)[1])
    return np.split(found, np.cumsum([len(side) for side in sides[:-1]], dtype=np.intp))


def long_levels(value: Numeric) -> Text:
    """Long integers as text, with their levels in increasing order."""
    assert value.exact is not None
    present, codes = ~value.missing(), np.full(len(value), -1)
    codes[present], distinct = pd.factorize(value.exact[present], sort=True)
    return Text(codes, tuple(map(str, distinct.tolist())))


def _in_full(label: str) -> str:
    return format(Decimal(label), "f") if "e" in label and _SCIENTIFIC.fullmatch(label) else label


def respelt(coded: C, levels: Sequence[str]) -> C:
    """The same values, where 100000 and 1e+05 are each spelt as they are among `levels`."""
    unknown = set(coded.levels).difference(levels)
    if not unknown:
        return coded
    own = set(coded.levels)
    free = {_in_full(level): level for level in levels if level not in own}
    renamed = (
        free.get(_in_full(label), label) if label in unknown else label for label in coded.levels
    )
    return replace(coded, levels=tuple(renamed))

"""R's kinds of vector, as a formula computes with them."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rstyle.core.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    from rstyle.rlang.contrasts import Contrasts

TRUE, FALSE = True, False
SECONDS_A_DAY = 86_400
SECONDS_IN = {"secs": 1, "mins": 60, "hours": 3600, "days": SECONDS_A_DAY, "weeks": 604_800}
LONG = 2**53  # from here on, neighbouring integers share a double


@dataclass(frozen=True, eq=False)
class Value:
    """A vector, which is never changed in place. One number is a vector of length one."""

    kind: ClassVar[str]
    gap: ClassVar[float] = np.nan  # what stands for a missing value
    values: NDArray[Any]

    def __len__(self) -> int:
        return len(self.values)

    def holding(self, values: NDArray[Any]) -> Self:
        """Other values of the same kind; `dataclasses.replace` takes several times as long."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), values=values)
        return twin

    def take(self, rows: Ints | Mask | slice) -> Self:
        return self.holding(self.values[rows])

    def missing(self) -> Mask:
        return np.isnan(self.values)

    def pick(self, positions: Ints) -> Self:
        """Like `take`, but the position -1 gives a missing value."""
        gap = np.full((1, *self.values.shape[1:]), self.gap)
        return self.holding(np.concatenate([self.values, gap])[positions])


@dataclass(frozen=True, eq=False)
class Numeric(Value):
    """Always doubles, so nothing overflows. R spells an `integer` 100000 and a double 1e+05.

    Integers that are too long for a double are also held `exact`, with 0 for the missing.
    """

    kind = "numeric"
    integer: bool = False
    exact: NDArray[Any] | None = field(default=None, init=False)  # so that `replace` drops it

    def holding(self, values: NDArray[Any], exact: NDArray[Any] | None = None) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(values=values, integer=self.integer, exact=exact)
        return twin

    def take(self, rows: Ints | Mask | slice) -> Self:
        return self.holding(self.values[rows], None if self.exact is None else self.exact[rows])

    def pick(self, positions: Ints) -> Self:
        picked = super().pick(positions)
        if self.exact is None:
            return picked
        gap = np.zeros(1, self.exact.dtype)
        return self.holding(picked.values, np.append(self.exact, gap)[positions])


@dataclass(frozen=True, eq=False)
class Logical(Value):
    """1.0, 0.0 or NaN."""

    kind = "logical"


@dataclass(frozen=True, eq=False)
class Times(Value):
    """Days or seconds from 1970, or the length of a `span`.

    A span is in one of R's units, or else is held in "seconds" and `lacks_unit`.
    """

    kind = "a date or time"
    unit: str = "days"
    span: bool = False
    zone: Any = None
    is_count: bool = False  # a span that Python sees as numbers of its unit, not as timedeltas

    @property
    def lacks_unit(self) -> bool:
        return self.span and self.unit == "seconds"

    def counted_in(self, unit: str) -> Floats:
        own, wanted = SECONDS_IN.get(self.unit, 1), SECONDS_IN.get(unit, 1)
        if own == wanted:
            return self.values
        if own == 1:
            return self.values / wanted
        # Seven hours, once held as 7/24 of a day, must be seven hours again.
        seconds = self.values * own
        whole = np.rint(seconds)
        return np.where(np.isclose(seconds, whole, rtol=4e-16, atol=0), whole, seconds) / wanted

    def in_unit(self, unit: str) -> "Times":
        return Times(self.counted_in(unit), unit, self.span, self.zone)


@dataclass(frozen=True, eq=False)
class Columns(Value):
    """A numeric matrix. `names` are what each column adds to the variable's label."""

    kind = "a matrix"
    names: tuple[str, ...] = ()

    def missing(self) -> Mask:
        return np.asarray(np.isnan(self.values).any(axis=1))


@dataclass(frozen=True, eq=False)
class Coded(Value):
    """Positions among `levels`; -1 is missing."""

    gap = -1
    levels: tuple[str, ...] = ()

    def missing(self) -> Mask:
        return self.values < 0

    def lookup(self, by_level: Any, missing: Any) -> NDArray[Any]:
        """For each row, its level's entry in `by_level`."""
        return np.append(by_level, missing)[self.values]

    def counts(self) -> Ints:
        try:
            return np.bincount(self.values, minlength=len(self.levels))
        except ValueError:  # some are missing
            return np.bincount(self.values + 1, minlength=len(self.levels) + 1)[1:]


@dataclass(frozen=True, eq=False)
class Text(Coded):
    """Strings. Their levels are in no particular order."""

    kind = "text"


@dataclass(frozen=True, eq=False)
class Factor(Coded):
    kind = "a factor"
    ordered: bool = False
    contrasts: "Contrasts | None" = None
    categories: pd.Index | None = None  # what the levels were in pandas, if they came from there


@dataclass(frozen=True, repr=False)
class StoredContrasts:
    """A factor's own contrasts, held as the name of its categories.

    Unlike a frame's `attrs`, that follows the column through merges and renamings.
    """

    levels: tuple[str, ...]  # with any others, the contrasts lapse
    contrasts: "Contrasts"

    def __repr__(self) -> str:
        return f"<contrasts: {self.contrasts.name}>"


@dataclass(frozen=True, eq=False)
class Opaque(Value):
    """Python objects that R has no counterpart for. Only the caller's functions can use them."""

    kind = "of a type that a model can't use, or of several types"

    def missing(self) -> Mask:
        return pd.isna(self.values)


def number(value: float, integer: bool = False) -> Numeric:
    return Numeric(np.array([value], dtype=float), integer)


def integers(exact: NDArray[Any], missing: Mask | None = None) -> Numeric:
    """Integers of any length, from an array of NumPy's or of Python's."""
    value = Numeric(exact.astype(float), integer=True)
    if missing is not None:
        value.values[missing] = np.nan
    # Most integers are small and none is negative, which one pass shows.
    is_long = not 0 <= int(np.bitwise_or.reduce(exact, initial=0)) < LONG and (
        max(int(exact.max()), -int(exact.min())) >= LONG
    )
    return value.holding(value.values, exact.copy()) if is_long else value


def string(value: str) -> Text:
    return Text(np.zeros(1, dtype=np.intp), (value,))


def logical(truth: Any, missing: Mask | None = None) -> Logical:
    values = np.array(truth, dtype=float, ndmin=1)
    if missing is not None:
        values[missing] = np.nan
    return Logical(values)


def all_integers(*values: Value) -> bool:
    """Whether R would keep a sum of these, or a choice among them, as an integer."""
    return all(isinstance(v, Logical) or (isinstance(v, Numeric) and v.integer) for v in values)


def numbered_columns(values: Floats) -> Columns:
    return Columns(values, tuple(str(j + 1) for j in range(values.shape[1])))

"""The words that stand for a coefficient: its variables' labels, and its factors' levels."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.design.design import Design
from rstyle.design.layout import Layout
from rstyle.fit.base import Fit
from rstyle.report.tables.latex import joined
from rstyle.report.tables.sheet import one_line

Key = frozenset[str]

INTERCEPT = "(Intercept)"
_AS_FACTOR = re.compile(r"(?:as\.)?(?:factor|ordered|i)\(([\w.]+|`[^`]+`)\)")
_CALL = re.compile(r"([\w.]+\()([\w.]+|`[^`]+`)((?:, \d+)?\))")


class Piece(NamedTuple):
    """What one variable brings to a coefficient."""

    variable: str
    suffix: str = ""  # as R appends it to the name
    level: str = ""  # as a table shows it
    is_factor: bool = False


class Coefficient(NamedTuple):
    name: str
    pieces: tuple[Piece, ...]
    part: str = ""  # the equation or the category that it belongs to

    @property
    def key(self) -> Key:
        """Equal for the same coefficient of two fits, however they order an interaction."""
        own = [piece.variable + piece.suffix for piece in self.pieces]
        return frozenset([*own, f"{self.part}:"] if self.part else own)

    @property
    def term(self) -> tuple[str, ...]:
        return tuple(piece.variable for piece in self.pieces)


def coefficients_of(fit: Fit) -> list[Coefficient]:
    """A parameter named as a prefix and a column, as `zero_age` is, belongs to that part."""
    design = fit.frame.design
    own = list(_columns(design, fit.layout))
    known = {
        name: pieces
        for layout in (*design.others, fit.layout)
        for name, pieces in zip(layout.names, _columns(design, layout), strict=True)
    }
    names = fit.parameter_names
    found: list[Coefficient] = []
    has_parts = known.keys().isdisjoint(names)
    for j, name in enumerate(names):
        if fit.layout.names[j : j + 1] == (name,):  # two columns can have one name
            found.append(Coefficient(name, own[j]))
            continue
        cuts = re.finditer(": ?|_", name) if has_parts else ()
        parted = (
            Coefficient(name, known[rest], name[: cut.start()])
            for cut in cuts
            if (rest := name[cut.end() :]) in known
        )
        column = known.get(name) or known.get(name.removeprefix("fit_"))  # fixest's instrumented
        found.append(
            Coefficient(name, column) if column else next(parted, Coefficient(name, (Piece(name),)))
        )
    # So does one that is no column, such as `count_Log(theta)`, if others have made its part.
    for part in {each.part for each in found} - {""}:
        for j, each in enumerate(found):
            if not each.part and each.name.startswith(f"{part}_"):
                found[j] = Coefficient(each.name, (Piece(each.name[len(part) + 1 :]),), part)
    return found


def _columns(design: Design, layout: Layout) -> Iterator[tuple[Piece, ...]]:
    if layout.terms.intercept:
        yield (Piece(INTERCEPT),)
    for block in layout.blocks:
        choices = []
        for v, coding in reversed(block.parts):
            # The columns of sum or Helmert contrasts are numbered, and would pass for levels.
            lead = "contrast " if coding and coding.matrix is not None else ""
            suffixes = coding.suffixes if coding else design.shapes[v].names
            name = layout.terms.variable_labels[v]
            is_factor = bool(coding) or name.startswith("i(")
            choices.append([Piece(name, s, s and lead + s, is_factor) for s in suffixes])
        cells = [cell[::-1] for cell in itertools.product(*choices)]
        yield from cells if block.chosen is None else (cells[j] for j in block.chosen)


def as_fits_have_them(rows: Iterable[Coefficient], fitted: list[Coefficient]) -> list[Coefficient]:
    """A frame's `factor(cyl)6` is that dummy, and so is its contrast "6 - 4" if 4 has none.
    The contrast "1 - 0" of a number is that number's own row."""
    named = {each.name: each for each in fitted}
    dummies = {
        (each.part, bare(piece.variable), piece.level): each
        for each in fitted
        for piece in each.pieces
        if len(each.pieces) == 1
    }

    def matched(row: Coefficient) -> Coefficient:
        variable, (level, minus, base) = bare(row.term[0]), row.pieces[0].level.partition(" - ")
        if (level, base) == ("1", "0") and (number := dummies.get((row.part, variable, ""))):
            return number
        if minus and (row.part, variable, base) not in dummies:
            return dummies.get((row.part, variable, level), row)
        return named.get(row.name, row)

    return list(map(matched, rows))


def bare(variable: str) -> str:
    """`cyl`, of `factor(cyl)`."""
    return (found[1] if (found := _AS_FACTOR.fullmatch(variable)) else variable).strip("`")


def require_known(
    argument: str, given: Iterable[Any], known: Collection[Any], lacking: str = "these fits do"
) -> None:
    for name in given:
        if name not in known:
            hint = nearest_or_all(str(name), dict.fromkeys(known), most=25)
            raise RStyleError(f"{argument}= names '{name}', which {lacking} not have.{hint}")


def renaming(rename: Any) -> dict[str, str]:
    if not isinstance(rename, Mapping | None):
        raise RStyleError('rename= must be a dict, such as {"wt": "Weight"}.')
    return {str(name): one_line(label) for name, label in (rename or {}).items()}


class Wording:
    """Labels come from `rename`, then from the data's file, and last from the names."""

    def __init__(
        self, variables: Iterable[str], stored: Mapping[str, str], renamed: Mapping[str, str]
    ) -> None:
        used = {inner_name(variable) for variable in variables}
        labels = {name: text for name in used if (text := one_line(stored.get(name, "")))}
        # Surveys give several variables one label, which must not give them one row.
        counts = Counter([*labels.values(), *(used - labels.keys())])
        self.labels = {
            name: text if counts[text] == 1 else f"{text} ({name})" for name, text in labels.items()
        } | dict(renamed)

    def variable(self, variable: str) -> str:
        for name in (variable, bare(variable)):
            if name in self.labels:
                return self.labels[name]
        call = _CALL.fullmatch(bare(variable))
        if call and (inner := call[2].strip("`")) in self.labels:
            return joined("", [call[1], self.labels[inner], call[3]])
        return one_line(bare(variable))

    def term(self, variables: Iterable[str]) -> str:
        return joined(" × ", map(self.variable, variables))

    def level(self, variable: str, level: str) -> str:
        if variable.startswith("i(") and "::" in level:  # fixest's dummies name themselves
            variable, level = level.split("::", 1)
        return joined(": ", [self.variable(variable), *[one_line(level)] * bool(level)])

    def coefficient(self, coefficient: Coefficient) -> str:
        return joined(" × ", (self.level(each.variable, each.level) for each in coefficient.pieces))


def inner_name(variable: str) -> str:
    """`income`, of `log(income)`."""
    return (call[2] if (call := _CALL.fullmatch(variable)) else variable).strip("`")

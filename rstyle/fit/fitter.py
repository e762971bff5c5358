"""A fitter: the arguments that are particular to one kind of model, and how it uses them."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from types import NoneType
from typing import TYPE_CHECKING, Any, ClassVar, cast

from rstyle.core.arguments import flag, spelling_hint
from rstyle.core.arrays import Floats
from rstyle.core.errors import ArgumentError, RStyleError, listing
from rstyle.core.frozen import Frozen
from rstyle.design.outcome import Outcome, numeric_outcome
from rstyle.design.source import snapshot
from rstyle.formulas.formula import Formula
from rstyle.formulas.parts import PLAIN, Syntax
from rstyle.formulas.terms import Terms, terms_of
from rstyle.rlang.syntax.tree import Node, functions_in, names_in
from rstyle.rlang.values import Value

if TYPE_CHECKING:
    from rstyle.fit.call import Call

_OF_THE_FRAME = ("data", "subset", "weights", "offset", "na_action", "contrasts")  # `Call` has them
_OF_RS_STORAGE = ("model", "x", "y", "qr", "x_ret", "y_ret", "Hess")  # what R's fit would keep


class Fitter(Frozen):
    """Its fields are those arguments. One that is `Annotated` with a function of its name and its
    value is read by that function. Otherwise a `bool` is checked, and one that can only be `None`
    is refused. A field with a leading underscore is no argument."""

    searches: ClassVar[bool] = False  # whether it chooses among models, and so must on other rows
    formula_name: ClassVar[str] = "formula"  # that of its argument
    weights_name: ClassVar[str] = "weights"  # likewise
    printed_first: ClassVar[tuple[str, ...]] = ("formula",)
    printed_last: ClassVar[tuple[str, ...]] = ()  # those that follow `...` in R
    syntax: ClassVar[Syntax] = PLAIN  # the parts and special terms that it claims of a formula

    def __call__(self, call: "Call") -> Any:
        raise NotImplementedError

    def expanded(self, formula: Formula, columns: Sequence[str] | None) -> Terms:
        return terms_of(formula, columns, self.syntax)

    def written_out(self, terms: Terms) -> Formula:
        """The formula as `update` leaves it."""
        return terms.simplified()

    def designs(self, terms: Terms) -> Terms:
        """What to build on the rows: by default, a design for each part. Special terms and
        instruments get none unless they are passed to `terms.beside`."""
        return terms.beside(*terms.later) if terms.later else terms

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return numeric_outcome(response, label, weights)

    @classmethod
    def renamed(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """A user's arguments, with the weights under the name that the frame knows."""
        if cls.weights_name == "weights":
            return dict(arguments)
        return {"weights" if k == cls.weights_name else k: each for k, each in arguments.items()}

    @classmethod
    def read(cls, function: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The fields for a user's arguments. None stands for a default."""
        known, values = _arguments_of(cast(Any, cls)), {}
        for name, given in arguments.items():
            if name in known:
                default, reader = known[name]
                values[name] = default if given is None else reader(name, given)
            elif name in _OF_RS_STORAGE:
                if given:
                    flag(name, given)
            elif name not in _OF_THE_FRAME:
                names = [*_OF_THE_FRAME, *known]
                hint = spelling_hint(name, names) or f" It takes {listing(names, 30)}."
                raise ArgumentError(f"{function}() has no argument '{name}'.{hint}")
        return values

    def changed(self, function: str, changes: Mapping[str, Any]) -> "Fitter":
        """What `update` fits with."""
        return replace(self, **self.read(function, changes))

    def for_another_formula(self) -> "Fitter":
        return self

    @property
    def expressions(self) -> Mapping[str, Node | None]:
        """Its arguments that speak of variables. One named `weights` is then not the frame's."""
        return {}

    @property
    def mentions(self) -> tuple[str, ...]:
        """The columns that its own arguments name, which a pickle must keep."""
        trees = filter(None, self.expressions.values())
        return tuple(name for tree in trees for name in names_in(tree) + functions_in(tree))

    @property
    def candidates(self) -> Formula | None:
        """A formula of all the variables that a search may want."""
        return None


def refused(why: str = "Leave it out.") -> Callable[[str, Any], None]:
    """The reader of an argument of R's that rstyle lacks."""

    def read(name: str, given: Any) -> None:
        raise RStyleError(f"{name}= is not supported. {why}")

    return read


def control_of(*settings: str) -> Callable[[str, Any], dict[str, Any]]:
    """The reader of an argument that is a dict of these. A key may keep R's dots."""

    def read(name: str, given: Any) -> dict[str, Any]:
        expected = f"{name}= is a dict of {listing(settings, 20)}"
        if not isinstance(given, Mapping):
            raise RStyleError(f"{expected}.")
        found = {str(key).replace(".", "_"): value for key, value in given.items()}
        if unknown := [key for key in found if key not in settings]:
            raise RStyleError(f"{expected}, and has no '{unknown[0]}'.")
        return snapshot(found)

    return read


@functools.cache
def _arguments_of(kind: Any) -> dict[str, Any]:
    """Each argument's default and reader."""
    return {
        each.name: (each.default, _reader_of(each.type))
        for each in fields(kind)
        if not each.name.startswith("_")
    }


def _reader_of(annotation: Any) -> Callable[[str, Any], Any]:
    if annotation in (bool, bool | None):
        return flag
    if annotation in (None, NoneType):
        return refused()
    return getattr(annotation, "__metadata__", [lambda name, given: snapshot(given)])[0]

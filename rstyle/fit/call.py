"""A fit's call: the fitter, its arguments and a snapshot of the data. It is how a fit refits."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rstyle.core.arguments import explain_mismatch
from rstyle.core.arrays import Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.core.settings import current
from rstyle.design.frame import ModelFrame
from rstyle.design.partitioned.data import source_of
from rstyle.design.source import DataSource, snapshot
from rstyle.design.subset import Positions
from rstyle.fit.fitter import Fitter
from rstyle.fit.spelling import r_name, spelling
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.terms import Terms
from rstyle.printing.text import for_console
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Argument, Node, functions_in, names_in

_PER_ROW = ("subset", "weights", "offset")


class FrameArguments(NamedTuple):
    """What every fitter takes beside the formula and the data."""

    default_contrasts: tuple[str, str]  # the option, as it was at the first call
    subset: Any = None
    weights: str | None = None  # an expression: an array is bound to a name in the data
    offset: str | None = None
    na_action: str | None = None
    contrasts: Mapping[str, Any] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    function: Callable[..., Any]  # the exported one, which gives the name and the signature
    fitter: Fitter
    formula: Formula
    data: DataSource
    arguments: FrameArguments
    # How R would print each argument that was given. A "formula" here stands in for the real one.
    shown: Mapping[str, Node | None]

    @classmethod
    def record(
        cls, function: Callable[..., Any], kind: type[Fitter], /, formula: Any, **arguments: Any
    ) -> "Call":
        """The call that the user is making. Pass every argument; defaults are not printed."""
        defaults, arguments = _defaults(function), kind.renamed(arguments)
        given = {k: value for k, value in arguments.items() if value is not defaults.get(k)}
        fitter = kind(**kind.read(function.__name__, arguments))
        parsed, data = as_formula(formula), source_of(given.get("data"))
        by_option = FrameArguments(current().contrasts, na_action=current().na_action)
        bare = cls(function, fitter, parsed, data, by_option, {})
        return bare._given(given, parsed)

    def _given(self, changes: Mapping[str, Any], mentioned: Formula | None) -> "Call":
        """Take in these arguments, and capture the names that they and the formula mention."""
        caller, data = Caller(), self.data
        arguments, shown = self.arguments, dict(self.shown)
        if mentioned is not None:
            data.capture(caller, mentioned.names, mentioned.functions)
        own = self.fitter.expressions
        for name, value in changes.items():
            if name in own and (tree := own[name]) is not None:
                shown[name] = spelling(value, caller)
                data.capture_for(caller, tree)
                continue
            if name in _PER_ROW and isinstance(value, str):
                value = value.strip().removeprefix("~")  # as fixest has it
                tree = shown[name] = parse(value)
                data.capture_for(caller, tree)
            elif value is None:
                shown.pop(name, None)
            else:
                shown[name] = spelling(value, caller)
                if name in ("weights", "offset"):
                    data.bind(f"({name})", value)
                    value = f"`({name})`"
            if name in arguments._fields:
                arguments = arguments._replace(**{name: snapshot(value)})
        return Call(self.function, self.fitter, self.formula, data, arguments, shown)

    def changed(self, formula: Any = None, /, **changes: Any) -> "Call":
        """R's `update`: a `.` in the formula is what was there, and None removes an argument."""
        if {"x", "y"} & set(changes) and next(iter(_defaults(self.function))) == "x":
            raise RStyleError(
                f"update() can't change x= or y=. Call {self.function.__name__}() again."
            )
        if not changes.keys() <= _defaults(self.function).keys():
            named = {self.fitter.formula_name: None, **changes}
            explain_mismatch("update", self.function, (), named)
        data, edit, changes = self.data.copy(), None, self.fitter.renamed(changes)
        if "data" in changes:
            data = data.around(source_of(changes["data"]))
        fitter = self.fitter.changed(self.function.__name__, changes)
        call = replace(self, fitter=fitter, data=data)
        if formula is not None or "data" in changes:  # a formula and data replace x and y
            replaced = ("formula", "x", "y") if self.is_of_matrix else ()
            call = replace(call, shown={k: v for k, v in self.shown.items() if k not in replaced})
        if formula is not None:
            edit = as_formula(formula)
            terms = call._terms(self._terms(self.formula).formula.edited(edit, fitter.syntax))
            for caution in terms.cautions:
                warn(caution)
            call = call.with_formula(fitter.written_out(terms))
        return call._given(changes, edit)

    @property
    def is_of_matrix(self) -> bool:
        """Whether the user gave a matrix `x` and `y`, for which the formula only stands in."""
        return "formula" in self.shown and self.shown["formula"] is None

    def with_formula(self, formula: Formula) -> "Call":
        """Another formula. Contrasts for variables that it no longer has are set aside."""
        arguments = self.arguments
        if arguments.contrasts:
            terms = self.fitter.designs(self._terms(formula))
            names = {*terms.variable_labels, *map(terms.column_name, range(len(terms.variables)))}
            kept = {name: each for name, each in arguments.contrasts.items() if name in names}
            arguments = arguments._replace(contrasts=kept)
        shown = {name: node for name, node in self.shown.items() if name != "formula"}
        return Call(
            self.function, self.fitter.for_another_formula(), formula, self.data, arguments, shown
        )

    def on_rows(self, positions: Ints) -> Self:
        """The same call on these rows of its data, such as some of `fit.frame.rows.positions`."""
        data = self.data.in_memory("A refit to some of the rows")
        arguments = self.arguments._replace(subset=None)
        return replace(self, data=data.take(positions), arguments=arguments)

    def resampled(self, positions: Ints) -> Self:
        """As `on_rows`, but variables are computed from all the rows, so a basis stays put."""
        whole = self.on_rows(np.arange(len(self.data)))
        return replace(whole, arguments=whole.arguments._replace(subset=Positions(positions)))

    def run(self) -> Any:
        return self.fitter(self)

    def model_frame(self) -> ModelFrame:
        return self._frame(read_outcome=self.fitter.read_outcome)

    def bare_frame(self, has_columns: bool = True) -> ModelFrame:
        """Needs no response. Without columns no factor is coded, so any levels will do."""
        return self._frame(read_outcome=None, has_columns=has_columns)

    def _frame(self, **how: Any) -> ModelFrame:
        terms = self.fitter.designs(self._terms(self.formula))
        return self.data.model_frame(terms, **how, **self.arguments._asdict())

    def _terms(self, formula: Formula) -> Terms:
        return self.fitter.expanded(formula, self.data.column_names)

    def lines(self, typed: bool = True) -> list[str]:
        """The call as R prints it. Unless `typed`, 2L is written as 2, as MASS writes it."""
        return deparse_lines(self.tree, typed=typed)

    def console_lines(self, share: float) -> list[str]:
        """As pscl and AER print it: a line breaks once past this share of the console's width."""
        return deparse_lines(self.tree, max(int(current().width * share), 20))

    @property
    def tree(self) -> Apply:
        shown = {"formula": self.formula.tree, **self.shown}
        if "weights" in shown:
            shown[self.fitter.weights_name] = shown.pop("weights")
        first, last = self.fitter.printed_first, self.fitter.printed_last
        order = [
            k for k in dict.fromkeys([*first, *_defaults(self.function), *shown]) if k not in last
        ]
        order += last
        names = {k: r_name(k) for k in order} | {"formula": self.fitter.formula_name}
        arguments = (Argument(names[k], node) for k in order if (node := shown.get(k)) is not None)
        return Apply(r_name(self.function.__name__), tuple(arguments))

    def __repr__(self) -> str:
        return for_console(self.lines())

    def __deepcopy__(self, memo: object) -> Self:
        return self  # nothing in it changes, and a pickle's way of copying would drop columns

    def __getstate__(self) -> dict[str, Any]:
        """A pickle carries only the columns and the variables that a refit can use."""
        formula = self._terms(self.fitter.candidates or self.formula).formula
        used = [*formula.names, *formula.functions, *self.fitter.mentions]
        for name in _PER_ROW:
            if isinstance(expression := getattr(self.arguments, name), str):
                used += names_in(parse(expression)) + functions_in(parse(expression))
        return {**vars(self), "data": self.data.trimmed(used)}


@functools.cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}

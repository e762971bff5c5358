"""A fit's call: the fitter, its arguments and a snapshot of the data. It is how a fit refits."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Self, TypeVar

import numpy as np

from rstyle.core.arguments import explain_mismatch
from rstyle.core.arrays import Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import warn
from rstyle.core.settings import current
from rstyle.design.build import build_frame
from rstyle.design.dataset import Dataset, snapshot
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import OutcomeReader, numeric_outcome
from rstyle.design.partitioned.build import partitioned_frame
from rstyle.design.partitioned.data import PartitionedData, dataset_of
from rstyle.design.rows import Positions
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.terms import terms_of
from rstyle.model.spelling import r_name, spelling
from rstyle.printing.text import for_console
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Argument, Node, functions_in, names_in

C = TypeVar("C", bound="Call")

_PER_ROW = ("subset", "weights", "offset")
_FRAME_ARGUMENTS = (*_PER_ROW, "na_action", "contrasts")


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    function: Callable[..., Any]  # the exported one, which gives the name and the signature
    fitter: Callable[["Call"], Any]
    formula: Formula
    data: Dataset
    arguments: Mapping[str, Any]  # the others; `weights` and `offset` are always expressions
    shown: Mapping[str, Node]  # how R would print each argument that was given
    default_contrasts: tuple[str, str]

    @classmethod
    def record(
        cls,
        function: Callable[..., Any],
        fitter: Callable[["Call"], Any],
        formula: Any,
        **arguments: Any,
    ) -> "Call":
        """The call that the user is making. Pass every argument; defaults are not printed."""
        defaults = _defaults(function)
        given = {
            name: value for name, value in arguments.items() if value is not defaults.get(name)
        }
        parsed, data = as_formula(formula), dataset_of(given.get("data"))
        arguments.pop("data", None)
        bare = cls(function, fitter, parsed, data, arguments, {}, current().contrasts)
        return bare._given(given, parsed)

    def _given(self, changes: Mapping[str, Any], mentioned: Formula | None) -> "Call":
        """Take in these arguments, and capture the names that they and the formula mention."""
        caller, data = Caller(), self.data
        arguments, shown = dict(self.arguments), dict(self.shown)
        if mentioned is not None:
            data.capture(caller, mentioned.names, mentioned.functions)
        for name, value in changes.items():
            if name in _PER_ROW and isinstance(value, str):
                tree = shown[name] = parse(value)
                data.capture(caller, names_in(tree), functions_in(tree))
            elif value is None:
                shown.pop(name, None)
            else:
                shown[name] = spelling(value, caller)
                if name in ("weights", "offset"):
                    data.bind(f"({name})", value)
                    value = f"`({name})`"
            if name != "data":
                arguments[name] = snapshot(value)
        fitting = self.function, self.fitter, self.formula
        return Call(*fitting, data, arguments, shown, self.default_contrasts)

    def recast(self, kind: type[C], **changes: Any) -> C:
        """Another kind of call, with the fields that it shares with this one."""
        given = vars(self) | changes
        return kind(**{f.name: given[f.name] for f in fields(kind) if f.name in given})

    def changed(self, formula: Any = None, /, **changes: Any) -> "Call":
        """R's `update`: a `.` in the formula is what was there, and None removes an argument."""
        explain_mismatch(
            "update", self.function, (), {"formula": None, **self.arguments, **changes}
        )
        data, edit = self.data.copy(), None
        if "data" in changes:
            data = data.around(dataset_of(changes["data"]))
        call = replace(self, data=data)
        if formula is not None:
            edit = as_formula(formula)
            current_formula = terms_of(self.formula, self.data.column_names).formula
            terms = terms_of(current_formula.edited(edit), data.column_names)
            for caution in terms.cautions:
                warn(caution)
            call = call.with_formula(terms.simplified())
        defaults = _defaults(self.function)
        call = call._given(changes, edit)
        reset = {
            name: defaults.get(name)
            for name, value in changes.items()
            if value is None and name != "data"
        }
        return replace(call, arguments={**call.arguments, **reset})

    def with_formula(self, formula: Formula) -> "Call":
        """Another formula. Contrasts for variables that it no longer has are set aside."""
        arguments = dict(self.arguments)
        if arguments.get("contrasts"):
            terms = terms_of(formula, self.data.column_names)
            names = {*terms.variable_labels, *map(terms.column_name, range(len(terms.variables)))}
            arguments["contrasts"] = {k: v for k, v in arguments["contrasts"].items() if k in names}
        return replace(self, formula=formula, arguments=arguments)

    def on_rows(self, positions: Ints) -> Self:
        """The same call on these rows of its data, such as some of `fit.frame.rows.positions`."""
        arguments = dict(self.arguments)
        if "subset" in arguments:
            arguments["subset"] = None
        return replace(self, data=self.data.take(positions), arguments=arguments)

    def resampled(self, positions: Ints) -> Self:
        """As `on_rows`, but variables are computed from all the rows, so a basis stays put."""
        whole = self.on_rows(np.arange(len(self.data)))
        return replace(whole, arguments={**whole.arguments, "subset": Positions(positions)})

    def run(self) -> Any:
        return self.fitter(self)

    def model_frame(self, read_outcome: OutcomeReader | None = numeric_outcome) -> ModelFrame:
        return self._frame(read_outcome=read_outcome)

    def variables(self) -> ModelFrame:
        """The variables alone. No factor is coded, so any number of levels will do."""
        return self._frame(read_outcome=None, has_columns=False)

    def _frame(self, **how: Any) -> ModelFrame:
        build: Any = partitioned_frame if isinstance(self.data, PartitionedData) else build_frame
        return build(
            self.formula,
            self.data,
            default_contrasts=self.default_contrasts,
            **how,
            **{name: self.arguments.get(name) for name in _FRAME_ARGUMENTS},
        )

    def lines(self) -> list[str]:
        """The call as R prints it."""
        shown = {"formula": self.formula.tree, **self.shown}
        order = {name: position for position, name in enumerate(_defaults(self.function))}
        names = sorted(shown, key=lambda name: order.get(name, len(order)))
        arguments = tuple(Argument(r_name(name), shown[name]) for name in names)
        return deparse_lines(Apply(r_name(self.function.__name__), arguments))

    def __repr__(self) -> str:
        return for_console(self.lines())

    def __deepcopy__(self, memo: object) -> Self:
        return self  # nothing in it changes, and a pickle's way of copying would drop columns

    def __getstate__(self) -> dict[str, Any]:
        formula = terms_of(self.formula, self.data.column_names).formula
        used = formula.names + formula.functions
        for name in _PER_ROW:
            if isinstance(expression := self.arguments.get(name), str):
                used += names_in(parse(expression)) + functions_in(parse(expression))
        return {**vars(self), "data": self.data.trimmed(used)}


@functools.cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}

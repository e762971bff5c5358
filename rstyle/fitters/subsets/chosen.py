"""The call of a chosen subset: it reads as `lm` on the chosen columns, and knows how to refit."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from rstyle.core.errors import RStyleError, listing
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout, TermColumns
from rstyle.fit import Fit
from rstyle.fitters.lm import least_squares_fit, lm
from rstyle.formulas.formula import Formula
from rstyle.model.call import Call
from rstyle.numerics.least_squares import TOLERANCE
from rstyle.rlang.syntax.tree import Name, Node

_SHARED_WITH_LM = ("data", "subset", "weights", "na_action", "contrasts", "offset")

# An interaction's label and its columns' names list their parts in the formula's order, which an
# edit of the formula can change.
Parts = frozenset[str]


@dataclass(frozen=True, eq=False, repr=False)
class ChosenCall(Call):
    """With other rows or arguments it searches again. With another formula it is a plain `lm`,
    in which each chosen term keeps just its chosen columns."""

    candidates: Formula
    layout: Layout

    def with_formula(self, formula: Formula) -> Call:
        kept = {
            _parts(label): {_parts(name) for name in self.layout.names[block.span]}
            for label, block in zip(self.layout.terms.term_labels, self.layout.blocks, strict=True)
            if _is_spelt_out(block)
        }
        return self.recast(Call, fitter=functools.partial(_fit_keeping, kept)).with_formula(formula)

    def lines(self) -> list[str]:
        shown = {**self.shown, "formula": _by_column(self.layout).tree}
        return self.recast(Call, shown=shown).lines()

    def __getstate__(self) -> dict[str, Any]:
        searching = self.recast(Call, formula=self.candidates)
        return {**vars(self), "data": searching.__getstate__()["data"]}


def chosen_call(
    call: Call, again: Callable[[Call], Fit], candidates: Formula, layout: Layout
) -> Call:
    """`lm` on the columns of `layout`, with the arguments that it shares with `call`."""
    shared = call.function is lm
    arguments = {k: v for k, v in call.arguments.items() if shared or k in _SHARED_WITH_LM}
    shown = {k: v for k, v in call.shown.items() if shared or k in _SHARED_WITH_LM}
    return ChosenCall(
        lm,
        again,
        layout.terms.formula,
        call.data,
        {"tol": TOLERANCE, **arguments},
        shown,
        call.default_contrasts,
        candidates,
        layout,
    )


def _parts(name: str) -> Parts:
    return frozenset(name.split(":"))


def _is_spelt_out(block: TermColumns) -> bool:
    """Whether a term's label would not say which columns it has."""
    return block.chosen is not None or any(coding is not None for _, coding in block.parts)


def _by_column(layout: Layout) -> Formula:
    """The formula, with a factor's columns in place of its label."""
    terms = layout.terms
    variables: list[Node] = list(terms.variables)
    members = []
    for term, block in zip(terms.members, layout.blocks, strict=True):
        if not _is_spelt_out(block):
            members.append(term)
            continue
        for name in layout.names[block.span]:
            members.append((len(variables),))
            variables.append(Name(name.replace("`", "")))
    return replace(terms, variables=tuple(variables), members=tuple(members)).simplified()


def _fit_keeping(kept: Mapping[Parts, set[Parts]], call: Call) -> Fit:
    frame = _restricted(call.model_frame(), kept)
    edited = chosen_call(call, call.fitter, call.formula, frame.design.layout)
    return least_squares_fit(edited, frame, call.arguments["tol"])


def _restricted(frame: ModelFrame, kept: Mapping[Parts, set[Parts]]) -> ModelFrame:
    layout = frame.design.layout
    columns = list(range(layout.terms.intercept))
    for label, block in zip(layout.terms.term_labels, layout.blocks, strict=True):
        own = {_parts(layout.names[j]): j for j in range(block.span.start, block.span.stop)}
        wanted = kept.get(_parts(label), set(own))
        if not wanted <= own.keys():
            lost = listing(":".join(sorted(name)) for name in wanted - own.keys())
            raise RStyleError(
                f"The chosen column {lost} is not among those that {label} has in this model. "
                "Write the model out for lm()."
            )
        columns += [own[name] for name in wanted]
    return frame.with_columns(columns)

"""The call of a chosen subset: it reads as `lm` on the chosen columns, and knows how to refit."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from rstyle.core.errors import RStyleError, listing
from rstyle.design.column_keys import Key, column_keys
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout, TermColumns
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.formula import Formula
from rstyle.models.linear.lm import LeastSquares, least_squares_fit, lm
from rstyle.rlang.syntax.tree import Name, Node

_SHARED_WITH_LM = ("data", "subset", "weights", "na_action", "contrasts", "offset", "tol")


class ChosenColumns(LeastSquares):
    """`lm`, in which each chosen term keeps just its chosen columns, whatever else is added."""

    _kept: Mapping[Key, set[Key]] | None = None  # by term, where its label would not say

    def for_another_formula(self) -> Fitter:
        return ChosenColumns(tol=self.tol, _kept=self._kept)

    def __call__(self, call: Call) -> Fit:
        frame = _restricted(call.model_frame(), self._kept or {})
        return least_squares_fit(chosen_call(call, self, frame.design.layout), frame, self.tol)


def chosen_call(call: Call, fitter: ChosenColumns, layout: Layout) -> Call:
    """`lm` on the columns of `layout`, with the arguments that it shares with `call`."""
    kept = {term: set(own) for term, block, own in _by_term(layout) if _is_spelt_out(block)}
    shown = {name: node for name, node in call.shown.items() if name in _SHARED_WITH_LM}
    shown["formula"] = _by_column(layout).tree
    return Call(
        lm, replace(fitter, _kept=kept), layout.terms.formula, call.data, call.arguments, shown
    )


def _by_term(layout: Layout) -> Iterator[tuple[Key, TermColumns, dict[Key, int]]]:
    """Each term and its columns, under keys that an edit of the formula does not change."""
    keys, labels = column_keys(layout), layout.terms.variable_labels
    for members, block in zip(layout.terms.members, layout.blocks, strict=True):
        own = {keys[j]: j for j in range(block.span.start, block.span.stop)}
        yield frozenset(labels[v] for v in members), block, own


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


def _restricted(frame: ModelFrame, kept: Mapping[Key, set[Key]]) -> ModelFrame:
    layout = frame.design.layout
    columns = list(range(layout.terms.intercept))
    for label, (term, _, own) in zip(layout.terms.term_labels, _by_term(layout), strict=True):
        wanted = kept.get(term, set(own))
        if not wanted <= own.keys():
            lost = listing(":".join(sorted(name)) for name in wanted - own.keys())
            raise RStyleError(
                f"The chosen column {lost} is not among those that {label} has in this model. "
                "Write the model out for lm()."
            )
        columns += [own[name] for name in wanted]
    return frame.with_columns(columns)

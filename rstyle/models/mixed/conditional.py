"""What the random effects add to a row's linear predictor, for fitted rows and for new ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.design.block import Block, Predictor
from rstyle.design.groups import Groups
from rstyle.design.memory_frame import MemoryFrame
from rstyle.formulas.formula import as_formula
from rstyle.formulas.terms import terms_of
from rstyle.models.mixed.terms import SYNTAX, RandomTerm, bars_of
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.values import Factor, Value


class Modes(NamedTuple):
    """A term's conditional modes."""

    term: RandomTerm
    values: Floats  # the columns of its layout x its levels

    def of_rows(self, block: Block) -> Floats:
        """A group that the fit never saw has effects of 0."""
        codes = self.term.groups.codes(block)
        by_row = self.values.take(codes, axis=1, mode="clip") * (codes < self.term.levels)
        return np.einsum("ai,ai->i", block.columns(self.term.layout), by_row)


class ConditionalPredictor(Predictor):
    """Xβ + Zb, plus the offset."""

    def __init__(self, beta: Floats, modes: Sequence[Modes]) -> None:
        super().__init__(beta)
        self.modes = modes

    def computed(self, block: Block) -> Floats:
        return sum((each.of_rows(block) for each in self.modes), super().computed(block))

    def __reduce__(self) -> Any:
        return ConditionalPredictor, (self.beta, self.modes)


class FittedGroups(Groups):
    """Refuses new rows of a group that the fit never saw."""

    def among_levels(self, value: Value) -> Factor:
        factor, known = super().among_levels(value), len(self.levels)
        if len(new := np.unique(factor.values[factor.values >= known])):
            raise RStyleError(
                f"the fit has no group {listing((factor.levels[code] for code in new), 3)}. To "
                "predict for a new group as for a typical one, pass allow_new_levels=True to "
                "predict()."
            )
        return factor


class AnyGroups(Groups):
    """Takes a missing group for a new one."""

    def among_levels(self, value: Value) -> Factor:
        factor = super().among_levels(value)
        codes = np.where(factor.values < 0, np.intp(len(factor.levels)), factor.values)
        return Factor(codes, (*factor.levels, ""))


def needing(
    frame: MemoryFrame,
    terms: Sequence[RandomTerm],
    kind: type[Groups],
    ungrouped: Sequence[RandomTerm] = (),
) -> MemoryFrame:
    """The frame with a design that asks new rows for the variables of these random terms only,
    and for the columns of the `ungrouped` ones."""
    design = frame.design
    narrowed = replace(
        design.terms,
        others=tuple(term.layout.terms for term in (*terms, *ungrouped)),
        groups=tuple((term.groups.variable,) for term in terms),
    )
    design = replace(
        design,
        layout=replace(design.layout, terms=narrowed),
        shapes={v: design.shapes[v] for v in narrowed.coded},
        others=tuple(term.layout for term in (*terms, *ungrouped)),
        groups=tuple((kind(*term.groups),) for term in terms),
    )
    return replace(frame, design=design)


def read_re_form(given: Any, modes: Sequence[Modes]) -> list[Modes]:
    """The effects that `re_form=` names: some terms, or some of their columns."""
    if given is None:
        return list(modes)
    if given is False or (isinstance(given, float) and given != given) or given == "NA":
        return []
    if not isinstance(given, str) or "~" not in given:
        raise RStyleError(
            're_form= is None for all the random effects, "~0" for none, or a formula of some, '
            'such as "~ (1 | group)".'
        )
    wanted = terms_of(as_formula(given), None, SYNTAX)
    if wanted.members:
        raise RStyleError(f"re_form= takes only random terms, not {listing(wanted.term_labels)}.")
    chosen = [np.zeros(len(each.values), dtype=bool) for each in modes]
    for bar in bars_of(wanted):
        found = set[frozenset[str]]()
        for each, mask in zip(modes, chosen, strict=True):
            if each.term.bar.group_key == bar.group_key:
                keys = [frozenset[str](), *filter(None, each.term.bar.effect_keys)]
                mask |= np.array([key in bar.effect_keys for key in keys])[each.term.layout.assign]
                found.update(each.term.bar.effect_keys)
        if not found.issuperset(bar.effect_keys):
            own = listing(f"({deparse(each.term.bar.tree)})" for each in modes)
            raise RStyleError(f"re_form= has ({deparse(bar.tree)}), but the fit has only {own}.")
    pairs = zip(modes, chosen, strict=True)
    return [Modes(term, values * mask[:, None]) for (term, values), mask in pairs if mask.any()]


def whole_terms(re_form: Any, modes: Sequence[Modes]) -> list[Modes]:
    """The same, where the other effects are to be random: a term's are correlated."""
    held = read_re_form(re_form, modes)
    if any(a.term is b.term and (a.values != b.values).any() for a in held for b in modes):
        raise RStyleError("Here re_form= must name whole random terms, with all their effects.")
    return held

"""Which coefficients a regression table shows, under what labels, and which it only says Yes to."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rstyle.core.arguments import as_list, flag
from rstyle.core.errors import RStyleError
from rstyle.report.tables.labels import (
    INTERCEPT,
    Coefficient,
    Key,
    Wording,
    as_fits_have_them,
    bare,
    inner_name,
    renaming,
    require_known,
)
from rstyle.report.tables.latex import joined
from rstyle.report.tables.models import Fitted, Tidied
from rstyle.report.tables.sheet import Cell, Row, one_line

Model = Fitted | Tidied
Place = tuple[str, str]  # the heading of a panel, and the label of a row


class Rows:
    """The coefficients of all the models. The first spelling of each stands."""

    def __init__(self, models: Sequence[Model], rename: Any, r_names: bool) -> None:
        self.models, self.r_names = models, r_names
        fitted = [c for model in models if isinstance(model, Fitted) for c in model.coefficients]
        self.own = [
            m.coefficients if isinstance(m, Fitted) else as_fits_have_them(m.coefficients, fitted)
            for m in models
        ]
        self.coefficients: dict[Key, Coefficient] = {}
        self.members: dict[Key, list[Key]] = {}  # of each coefficient, and of each term
        self.names: dict[str, Key] = {}
        for each in (coefficient for own in self.own for coefficient in own):
            key, term = each.key, frozenset(each.term)
            self.coefficients.setdefault(key, each)
            self.names[each.name] = key
            self.names.setdefault(":".join(each.term), term)
            for whole in {key, term}:
                self.members.setdefault(whole, []).append(key)
        for each in self.coefficients.values():  # `factor(firm)` is shown as firm, so answers to it
            self.names.setdefault(":".join(map(bare, each.term)), frozenset(each.term))

        self.absorbed = [[tuple(name.split("^")) for name in model.absorbed] for model in models]
        variables = {v for each in self.coefficients.values() for v in each.term}
        variables |= {v for own in self.absorbed for term in own for v in term}
        for model in models:
            variables |= {*as_list(model.description.get("response"))}
            variables |= {*model.description.get("groups", ())}
        self.renamed, by_variable = self._read(renaming(rename), variables)
        stored = (
            {} if r_names else {k: v for m in models[::-1] for k, v in m.variable_labels.items()}
        )
        self.wording = Wording(variables, stored, by_variable)
        self.headings = {
            category: self.wording.level(model.description["response"], category)
            for model in models
            for category in model.categories
        } | by_variable

    def _read(
        self, rename: Mapping[str, str], variables: set[str]
    ) -> tuple[dict[Key, str], dict[str, str]]:
        """The new labels of coefficients and terms, and those of variables."""
        variables = variables | {*map(inner_name, variables), *map(bare, variables)}
        parts = {each.part for each in self.coefficients.values() if each.part}
        by_variable = {name: label for name, label in rename.items() if name in variables | parts}
        renamed = {}
        for name, label in rename.items():
            key = self.names.get(name) or frozenset(name.split(":"))
            if key in self.members:
                renamed[key] = label
            elif name not in by_variable:
                require_known("rename", [name], [*self.names, *sorted(variables - {*self.names})])
        return renamed, by_variable

    def keys_in(self, argument: str, given: Any) -> list[Key]:
        found = []
        for name in as_list(given):
            key = self.names.get(str(name)) or frozenset(str(name).split(":"))
            if key not in self.members:
                require_known(argument, [name], self.names)
            found += self.members[key]
        return found

    def place(self, key: Key) -> Place:
        """A coefficient that is renamed leaves its panel, so that it can share any row."""
        each = self.coefficients[key]
        if key in self.renamed:
            return "", self.renamed[key]
        if self.r_names:
            return "", one_line(each.name)
        part = each.part and self.headings.get(each.part, one_line(each.part))
        if len(each.term) > 1 and (label := self.renamed.get(frozenset(each.term))):
            levels = " × ".join(one_line(piece.level) for piece in each.pieces if piece.level)
            return part, joined(": ", [label, *[levels] * bool(levels)])
        return part, self.wording.coefficient(each)

    def chosen(self, keep: Any, omit: Any, indicate: Any) -> dict[Key, Place]:
        """The coefficients to show, in order."""
        omitted = set(self.keys_in("omit", omit)).union(*self._sets(indicate).values())
        kept = self.coefficients if keep is None else self.keys_in("keep", keep)
        return {key: self.place(key) for key in kept if key not in omitted}

    def _sets(self, indicate: Any) -> dict[str, set[Key]]:
        if not isinstance(indicate, Mapping):
            flag("indicate", indicate)
            return {}
        return {one_line(k): set(self.keys_in("indicate", names)) for k, names in indicate.items()}

    def indicators(self, shown: Collection[Key], indicate: Any) -> list[Row]:
        """A row for each named set, each absorbed effect and each set of dummies that is hidden."""
        sets, rows = self._sets(indicate), []
        if not isinstance(indicate, Mapping) and not indicate:
            return []
        for label, keys in sets.items():
            terms = {frozenset(self.coefficients[key].term) for key in keys}
            held = [{frozenset(c.term) for c in own if c.key in keys} for own in self.own]
            rows.append([label, *("Yes" if h == terms else "Some" if h else "No" for h in held)])

        told = {frozenset(self.coefficients[key].term) for key in set(shown).union(*sets.values())}
        hidden = [
            term
            for each in self.coefficients.values()
            if any(piece.is_factor for piece in each.pieces)
            and frozenset(term := each.term) not in told
        ]
        effects: dict[Key, tuple[str, ...]] = {}
        for term in (*(term for own in self.absorbed for term in own), *dict.fromkeys(hidden)):
            effects.setdefault(frozenset(map(bare, term)), term)
        having = [self._effects_of(i) for i in range(len(self.models))]
        for effect, term in effects.items():
            label = self.renamed.get(frozenset(term)) or self.wording.term(term)
            # A frame may have left out what its model had, so it says nothing.
            answers = (
                "Yes" if effect in own else "No" * isinstance(model, Fitted)
                for model, own in zip(self.models, having, strict=True)
            )
            rows.append([joined(" ", [label, "effects"]), *answers])
        return [list(map(Cell, row)) for row in rows]

    def _effects_of(self, i: int) -> set[Key]:
        dummies = (c.term for c in self.own[i] if any(piece.is_factor for piece in c.pieces))
        return {frozenset(map(bare, term)) for term in (*self.absorbed[i], *dummies)}

    def require_something_in_common(self) -> None:
        """Refuse fits of which no two share a variable or a label: they were mixed up. A frame
        does not say what data it came from."""
        if not all(isinstance(model, Fitted) for model in self.models):
            return
        seen: set[str] = set()
        for model, own in zip(self.models, self.own, strict=True):
            responses = map(inner_name, as_list(model.description.get("response")))
            slopes = [each for each in own if each.term != (INTERCEPT,)] or own
            names = {*responses, *model.data_columns}
            names |= {inner_name(variable) for each in slopes for variable in each.term}
            names |= {self.renamed[each.key] for each in slopes if each.key in self.renamed}
            if names & seen:
                return
            seen |= names
        raise RStyleError(
            "These fits have nothing in common: no two share a response, a predictor or a "
            "column of their data. Make a table of each; or give coefficients that mean the "
            "same one label with rename=, or list those to show with keep=."
        )

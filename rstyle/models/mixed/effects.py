"""Tables of the groups' effects: what `ranef` and `coef` return."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import Frame, frame, numbered, vector
from rstyle.labelled.constructors import as_index
from rstyle.models.linear.sections import Sections
from rstyle.models.mixed.caterpillar import plot_effect_quantiles, plot_effects
from rstyle.models.mixed.conditional import Modes
from rstyle.printing.vectors import named_list


def by_groups(modes: Sequence[Modes]) -> dict[str, Frame]:
    """A table for each way of grouping, with the columns of all its terms."""
    tables = {}
    for groups in dict.fromkeys(each.term.groups for each in modes):
        own = [each for each in modes if each.term.groups.label == groups.label]
        names = [name for each in own for name in each.term.names]
        values = np.vstack([each.values for each in own]).T
        tables[groups.label] = Frame(values, as_index(groups.levels), as_index(names))
    return tables


def _dropped(table: Frame) -> Any:
    return table if table.shape[1] > 1 else vector(table.to_numpy()[:, 0].copy(), table.index)


def _as_list(parts: Sequence[tuple[str, Any]]) -> list[str]:
    return named_list((name, part.lines()) for name, part in parts)


class RandomEffects(Sections):
    """A table for each way of grouping. `postVar` has the conditional covariances."""

    def __init__(
        self, modes: Sequence[Modes], covariances: Callable[[], list[Floats]] | None, drop: bool
    ) -> None:
        parts = [(label, _dropped(x) if drop else x) for label, x in by_groups(modes).items()]
        super().__init__(parts, _as_list)
        self._modes, self._covariances = modes, covariances

    plot = verb_method(plot_effects)
    dotplot = verb_method(plot_effects)
    qqmath = verb_method(plot_effect_quantiles)

    @cached_property
    def _by_term(self) -> list[Floats]:
        if self._covariances is None:
            raise RStyleError("Conditional variances need ranef(fit, condVar=True).")
        return self._covariances()

    @property
    def postVar(self) -> dict[str, Any]:
        """For each way of grouping, effects x effects x groups; a list, if it has several terms."""
        found: dict[str, list[Floats]] = {label: [] for label in self.keys()}
        for each, covariances in zip(self._modes, self._by_term, strict=True):
            found[each.term.groups.label].append(covariances.copy())
        return {label: own if len(own) > 1 else own[0] for label, own in found.items()}

    def to_frame(self) -> pd.DataFrame:
        """R's `as.data.frame`: a row for each effect of each group."""
        pieces = []
        for label in self.keys():
            for t, (term, values) in enumerate(self._modes):
                for j, name in enumerate(term.names if term.groups.label == label else ()):
                    piece = {"grpvar": label, "term": name, "grp": term.groups.levels}
                    pieces.append(pd.DataFrame({**piece, "condval": values[j]}))
                    if self._covariances:
                        pieces[-1]["condsd"] = np.sqrt(self._by_term[t][j, j])
        table = pd.concat(pieces)
        return frame({name: table[name].to_numpy() for name in table}, numbered(len(table)))

    def lines(self) -> list[str]:
        if self._covariances is None:
            return super().lines()
        opening, closing = "“”" if current().useFancyQuotes else '""'
        labels = "".join(f"{opening}{label}{closing} " for label in self.keys())
        return [*super().lines(), f"with conditional variances for {labels}"]


def group_coefficients(modes: Sequence[Modes], fixed: pd.Series) -> Sections:
    """Each group's fixed and random effects, summed. Those with no fixed part come first."""
    tables = by_groups(modes)
    only_random = [name for table in tables.values() for name in table if name not in fixed.index]
    typical = dict.fromkeys(only_random, 0.0) | fixed.to_dict()
    parts = []
    for label, table in tables.items():
        columns = {name: np.full(len(table), value) for name, value in typical.items()}
        for name, effects in table.items():
            columns[name] += effects.to_numpy()
        parts.append((label, frame(columns, table.index)))
    return Sections(parts, _as_coefficients)


def _as_coefficients(parts: Sequence[tuple[str, Any]]) -> list[str]:
    return [*_as_list(parts), 'attr(,"class")', '[1] "coef.mer"']

"""The draws of a simulation, and its summary in the layout of Zelig 3."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.inference.simulation.scenario import Scenario
from rstyle.labelled import Matrix, matrix, numbered
from rstyle.labelled.cells import labels as labels_of
from rstyle.labelled.classes import Printed
from rstyle.printing.matrices import numeric_matrix

_DIGITS = 4

HEADINGS = {
    "ev": "Expected Values: E(Y|X)",
    "pv": "Predicted Values: Y|X",
    "fd": "First Differences in Expected Values: E(Y|X1)-E(Y|X)",
    "rr": "Risk Ratios: P(Y=1|X1)/P(Y=1|X)",
}
NAMES = ("ev", "pv", "ev1", "pv1", "fd", "rr")


class NotSimulated(RStyleError, AttributeError):
    """A quantity that this simulation does not have."""


class Quantities(Printed):
    """Frames of draws x scenarios: `ev`, `pv`, `ev1`, `pv1`, `fd` and `rr`.

    Probabilities of categories are labelled by category and, if there are several, by scenario.
    """

    def __init__(
        self,
        expected: Sequence[Floats],
        predicted: Sequence[Floats],
        labels: Sequence[pd.Index],
        is_binary: bool,
        why_no_outcomes: str | None,
        categories: tuple[str, ...] = (),
    ) -> None:
        self._expected, self._predicted, self._labels = expected, predicted, labels
        self.is_binary, self.why_no_outcomes = is_binary, why_no_outcomes
        self.categories = categories

    def why_not(self, name: str) -> str | None:
        """Why there is no such quantity, if there is none."""
        if name in ("pv", "pv1") and self.why_no_outcomes:
            return self.why_no_outcomes
        if name not in ("ev", "pv") and len(self._expected) == 1:
            return f"{name} needs a second scenario. Give sim() one as x1=."
        if name == "rr" and not (self.is_binary or self.categories):
            return "Risk ratios are for a binary outcome. For a ratio of means, divide ev1 by ev."
        return None

    @property
    def names(self) -> list[str]:
        return [name for name in NAMES if self.why_not(name) is None]

    def draws(self, name: str) -> tuple[Floats, pd.Index]:
        """A quantity as an array, and the labels of its scenarios."""
        if (reason := self.why_not(name)) is not None:
            raise NotSimulated(reason)
        if name in ("fd", "rr"):
            values = (np.subtract if name == "fd" else np.divide)(*self._expected[::-1])
            return values, max(self._labels, key=len)
        both, which = self._expected if "ev" in name else self._predicted, name.endswith("1")
        return both[which].copy(), self._labels[which]

    def by_category(self) -> dict[str, "Quantities"]:
        """Each category against the rest."""
        return {
            category: Quantities(
                [each[..., k] for each in self._expected],
                [1.0 * (each == k) for each in self._predicted],
                self._labels,
                True,
                self.why_no_outcomes,
            )
            for k, category in enumerate(self.categories)
        }

    def __getattr__(self, name: str) -> Any:
        if name not in NAMES:
            raise AttributeError(f"There is no quantity '{name}'. There are {', '.join(NAMES)}.")
        values, labels = self.draws(name)
        if values.ndim == 3:
            values = values.swapaxes(1, 2).reshape(len(values), -1)
            both = pd.MultiIndex.from_product([self.categories, labels])
            labels = both if len(labels) > 1 else pd.Index(self.categories)
        elif self.categories:
            values = np.array(self.categories, dtype=object)[values.astype(np.intp)]
        vars(self)[name] = draws = matrix(values, numbered(len(values)), labels)
        return draws

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.names]

    def lines(self) -> list[str]:
        return [f"{len(self._expected[0])} draws of {', '.join(self.names)}"]


def for_category(label: str, category: str | None) -> str:
    """E(Y|X) as the probability of a category, which is "k" for each of them."""
    return label if category is None else re.sub(r"E\(Y|P\(Y=1", lambda _: f"P(Y={category}", label)


def percentiles(draws: Floats, level: float) -> Floats:
    """The central interval of each column, as a row."""
    # Sorting is several times quicker than the partitions of np.quantile alone.
    return np.quantile(np.sort(draws.T), [(1 - level) / 2, (1 + level) / 2], axis=1).T


def described(draws: pd.DataFrame, level: float) -> Matrix:
    """A row for each column of draws: its mean, standard deviation and central interval."""
    values = draws.to_numpy()
    with np.errstate(all="ignore"):  # draws from a separated fit can overflow
        gaps = values - values[:1]  # so that the spread of a constant is exactly 0
        spread = gaps.std(axis=0, ddof=1) if len(values) > 1 else np.full(values.shape[1], np.nan)
        table = np.column_stack([values.mean(axis=0), spread, percentiles(values, level)])
    tails = (f"{50 + side * 50 * level:.7g}%" for side in (-1, 1))
    return matrix(table, draws.columns, ["mean", "sd", *tails])


def _blocks_and_notes(blocks: dict[str, pd.DataFrame], notes: Sequence[str]) -> list[str]:
    lines = []
    for heading, table in blocks.items():
        rows, columns = map(labels_of, table.axes)
        lines += ["", heading, *numeric_matrix(table.to_numpy(), rows, columns, _DIGITS)]
    wrapped = [line for note in notes for line in textwrap.wrap(note, current().width)]
    return [*lines[1:], *([""] if wrapped else []), *wrapped]


class SimulationSummary(Printed):
    """A matrix for each of `x`, `x1` and the quantities, with a row for each scenario."""

    def __init__(
        self, x: Scenario, x1: Scenario | None, qi: Quantities, level: float, notes: Sequence[str]
    ) -> None:
        self.x, self.x1 = x.table, None if x1 is None else x1.table
        self.notes = [*notes, *([qi.why_no_outcomes] if qi.why_no_outcomes else [])]
        self._qi, self._level = qi, level

    def __getattr__(self, name: str) -> Matrix:
        if name not in NAMES:
            raise AttributeError(f"A simulation's summary has no '{name}'.")
        qi = self._qi
        if not name.startswith("pv") or not (qi.is_binary or qi.categories):
            return described(qi[name], self._level)
        (drawn, labels), outcomes = qi.draws(name), qi.categories or ("0", "1")
        shares = [(drawn == k).mean(axis=0) for k in range(len(outcomes))]
        return matrix(np.transpose(shares), labels, outcomes)

    def lines(self) -> list[str]:
        category = "k" if self._qi.categories else None
        headings = {name: for_category(text, category) for name, text in HEADINGS.items()}
        blocks = {"Values of X": self.x} | ({} if self.x1 is None else {"Values of X1": self.x1})
        blocks |= {headings[n]: getattr(self, n) for n in self._qi.names if n in headings}
        return _blocks_and_notes(blocks, self.notes)


class EstimatesSummary(Printed):
    """`table` has each estimate beside the mean, spread and central interval of its draws."""

    def __init__(self, heading: str, table: Matrix, notes: Sequence[str]) -> None:
        self.heading, self.table, self.notes = heading, table, notes

    def lines(self) -> list[str]:
        return _blocks_and_notes({self.heading: self.table}, self.notes)

"""Vuong's (1989) test between two models of the same counts, of which neither holds the other."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import public, significant_digits
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.design.block import Block
from rstyle.fit.base import Fit
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.comparison.comparable import require_same_rows
from rstyle.labelled import frame
from rstyle.labelled.classes import Printed
from rstyle.models.zeros.counts import log_probability
from rstyle.numerics.curves import is_fractional
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers
from rstyle.printing.pvalues import format_pvalues

_ROWS = ("Raw", "AIC-corrected", "BIC-corrected")
_ALIKE = 1e-6  # a standard deviation of the log ratios that only convergence would leave


class Counts(Fit):
    @abstractmethod
    def log_probabilities(self, block: Block) -> Floats:
        """Of each row's count, without its weight."""


@dataclass(frozen=True, eq=False, repr=False)
class VuongTest(Printed):
    table: pd.DataFrame
    _digits: int | None

    def lines(self) -> list[str]:
        z, favoured, p = (column.tolist() for _, column in self.table.items())
        cells = [
            format_numbers(z, self._digits),
            favoured,
            format_pvalues(p, max(1, current().digits - 2)),
        ]
        return [
            "Vuong Non-Nested Hypothesis Test-Statistic: ",
            "(test-statistic is asymptotically distributed N(0,1) under the",
            " null that the models are indistinguishible)",
            "-" * 61,
            *matrix_lines(cells, _ROWS, list(self.table)),
        ]


@public
def vuong(m1: Fit, m2: Fit, digits: int | None = None) -> VuongTest:
    """Vuong's test that one model of some counts is nearer the truth than another, as in pscl.

    Each is from `zeroinfl`, `hurdle`, `glm_nb`, or `glm` with counts or a 0/1 response. A positive
    statistic favours `m1`, and each p-value is one-sided. The result's `table` has the numbers.

    >>> d = data("bioChemists")
    >>> test = vuong(hurdle("art ~ ment", d), glm_nb("art ~ ment", d))
    >>> test.table["H_A"].tolist()
    ['model2 > model1', 'model2 > model1', 'model2 > model1']
    """
    require_same_rows("vuong", [m1, m2])
    one, other = (fit.frame.in_memory("vuong()") for fit in (m1, m2))
    weights, theirs = (
        np.concatenate([b.or_ones(b.weights) for b in f.blocks]) for f in (one, other)
    )
    y, their_y = one.outcome.y[one.counted], other.outcome.y[other.counted]
    weights, theirs = weights[one.counted], theirs[other.counted]
    labels, their_labels = (each.rows.labels[each.counted] for each in (one, other))
    is_reordered = labels.isin(their_labels).all() and not labels.equals(their_labels)
    if is_reordered or not (np.array_equal(y, their_y) and np.array_equal(weights, theirs)):
        raise RStyleError(
            "vuong() compares two models row by row, so they need the same response and weights, "
            "with the rows in the same order."
        )
    ratios = _log_probabilities(m1) - _log_probabilities(m2)
    n, total = weights.sum(), weights @ ratios
    if n <= 1:
        raise RStyleError(
            "vuong() takes weights as numbers of cases, and these add up to 1 or less."
        )
    deviation = math.sqrt(weights @ (ratios - total / n) ** 2 / (n - 1))
    if deviation < _ALIKE:
        raise RStyleError(
            "The two models give each row the same probability, so neither is nearer."
        )
    extra = (m1.rank + len(m1.nuisance)) - (m2.rank + len(m2.nuisance))
    z = (total - extra * np.array([0, 1, math.log(n) / 2])) / (deviation * math.sqrt(n))
    favoured = np.where(z > 0, "model1 > model2", "model2 > model1")
    columns = {"Vuong z-statistic": z, "H_A": favoured, "p-value": special.ndtr(-abs(z))}
    return VuongTest(frame(columns, _ROWS), significant_digits(digits))


def _log_probabilities(fit: Fit) -> Floats:
    """Of each counted row's outcome."""
    rows = fit.frame.in_memory("vuong()")
    family = fit.family if isinstance(fit, LinearPredictor) else None
    name = family.name if family and not is_fractional(rows.outcome.y).any() else None

    def of_block(block: Block) -> Floats:
        if isinstance(fit, Counts):
            return fit.log_probabilities(block)
        if name == "binomial" and block.trials is None:
            return np.log(np.where(block.y > 0, mu := fit.mu(block), 1 - mu))
        if name in ("poisson", "negative binomial"):
            log_theta = np.log([vars(family)["theta"]]) if name != "poisson" else None
            return log_probability(np.rint(block.y), np.log(fit.mu(block)), log_theta)
        raise RStyleError(
            "vuong() needs the probability of each count, from zeroinfl(), hurdle(), glm_nb(), or "
            "a Poisson glm() or one with a 0/1 response."
        )

    with np.errstate(all="ignore"):
        return rows.collect(of_block)[rows.counted]

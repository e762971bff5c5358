"""ROC curves, and the interval for an area."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.graphics.curves import Curve
from rstyle.inference.classification.plots import draw_curves
from rstyle.labelled import Vector, numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.numerics.roc import curve
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import as_character, signif
from rstyle.rlang.arguments import name_of


@dataclass(frozen=True, eq=False)
class Scored:
    """The data's rows, each with its class (1 for a case) and its score. NaN if it is not used."""

    labels: pd.Index
    actual: Floats
    scores: Floats
    levels: tuple[str, str]  # of the controls, and of the cases
    response: str
    predictor: str
    model: str | None = None  # the formula of the fit that gave the scores
    is_reversed: bool = False  # whether they were negated, so that a higher one means a case


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Printed, Curve):
    """A ROC curve. `controls` and `cases` are their scores, sorted."""

    scored: Scored
    _controls: Floats  # as `scored` has them
    _cases: Floats
    auc: float
    _call: Sequence[str]

    @functools.cached_property
    def _points(self) -> tuple[Floats, Floats, Floats]:
        thresholds, sensitivities, specificities = curve(self._controls, self._cases)
        return self._turned(thresholds), specificities, sensitivities

    def _along(self, axis: int) -> pd.Series:
        return vector(self._points[axis], numbered(len(self._points[axis])))

    def _turned(self, scores: Floats) -> Floats:
        return 0.0 - scores if self.scored.is_reversed else scores

    def _as_given(self, scores: Floats) -> Floats:
        return self._turned(scores[::-1]) if self.scored.is_reversed else scores

    def rates_at(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Specificities and sensitivities. A score at the threshold counts as a case."""
        turned = self._turned(thresholds)
        cleared, missed = (s.searchsorted(turned) / len(s) for s in (self._controls, self._cases))
        return cleared, 1 - missed

    controls = property(lambda self: self._as_given(self._controls))
    cases = property(lambda self: self._as_given(self._cases))
    direction = property(lambda self: ">" if self.scored.is_reversed else "<")
    levels = property(lambda self: self.scored.levels)
    thresholds = functools.cached_property(lambda self: self._along(0))
    sensitivities = functools.cached_property(lambda self: self._along(2))
    specificities = functools.cached_property(lambda self: self._along(1))

    def lines(self) -> list[str]:
        (control, case), response = self.levels, self.scored.response
        return [
            *("", "Call:", *self._call, ""),
            f"Data: {self.scored.predictor} in {len(self.controls)} controls ({response} {control})"
            f" {self.direction} {len(self.cases)} cases ({response} {case}).",
            f"Area under the curve: {_short(self.auc)}",
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        curve = self.thresholds, self.specificities, self.sensitivities
        return plain(dict(zip(("threshold", "specificity", "sensitivity"), curve, strict=True)))

    @property
    def legend(self) -> str:
        return name_of(self, self.scored.model or self.scored.predictor)

    draw_together = staticmethod(draw_curves)


def _short(x: float) -> str:
    return as_character(signif(x, model_digits()))


class AreaInterval(Vector):
    """The lower limit, the area and the upper limit. What is computed from it is a plain vector."""

    _metadata = [*Vector._metadata, "conf_level"]  # noqa: RUF012
    conf_level: float

    def lines(self) -> list[str]:
        low, _, high = map(_short, self)
        return [f"{100 * self.conf_level:g}% CI: {low}-{high} (DeLong)"]

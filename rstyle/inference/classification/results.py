"""ROC curves, the interval for an area, and the comparison of two."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rstyle.classical.htest import htest_lines
from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.graphics.curves import Curve
from rstyle.inference.classification.plots import draw_curves
from rstyle.labelled import Vector, numbered, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import TidyColumns, plain
from rstyle.numerics.ranking import curve
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import as_character, format_numbers, signif
from rstyle.rlang.arguments import name_of

ALTERNATIVES = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}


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


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Printed, Curve):
    """A ROC curve. `controls` and `cases` are their scores, sorted."""

    scored: Scored
    controls: Floats
    cases: Floats
    auc: float
    _call: Sequence[str]

    @functools.cached_property
    def _curve(self) -> list[pd.Series]:
        return [vector(v, numbered(len(v))) for v in curve(self.controls, self.cases)]

    levels = property(lambda self: self.scored.levels)
    thresholds = property(lambda self: self._curve[0])
    sensitivities = property(lambda self: self._curve[1])
    specificities = property(lambda self: self._curve[2])

    def lines(self) -> list[str]:
        (control, case), response = self.levels, self.scored.response
        return [
            *("", "Call:", *self._call, ""),
            f"Data: {self.scored.predictor} in {len(self.controls)} controls ({response} {control})"
            f" < {len(self.cases)} cases ({response} {case}).",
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


@dataclass(frozen=True, eq=False, repr=False)
class RocTest(Printed):
    """DeLong's test. A paired one has `conf_int`, and an unpaired one `parameter`."""

    data_names: str
    alternative: str
    estimate: pd.Series
    statistic: pd.Series
    parameter: pd.Series | None
    p_value: float
    conf_int: pd.Series | None
    conf_level: float

    @property
    def method(self) -> str:
        return f"DeLong's test for two {'correlated ' * (self.parameter is None)}ROC curves"

    def lines(self) -> list[str]:
        found = [
            *self.statistic.items(),
            *([] if self.parameter is None else self.parameter.items()),
        ]
        lines = [
            *htest_lines(self.method, self.data_names, found, self.p_value),
            f"alternative hypothesis: true difference in AUC is {ALTERNATIVES[self.alternative]} 0",
        ]
        if self.conf_int is not None:
            lines.append(f"{100 * self.conf_level:g} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(self.conf_int.to_numpy())))
        return [*lines, "sample estimates:", *self.estimate.lines(), ""]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        columns: TidyColumns = dict(zip(("estimate1", "estimate2"), self.estimate, strict=True))
        columns |= {"statistic": self.statistic.item(), "p_value": self.p_value}
        if self.parameter is not None:
            columns["parameter"] = self.parameter.item()
        if self.conf_int is not None:
            columns["conf_low"], columns["conf_high"] = self.conf_int
        return plain(columns | {"method": self.method, "alternative": self.alternative})

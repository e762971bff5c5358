"""MASS's name for the stepwise search, and its heading for the path."""

from dataclasses import replace
from typing import Any

from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Likelihood
from rstyle.labelled import Table
from rstyle.labelled.cells import labels
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers
from rstyle.selection.step import stepwise


class StepPath(Table):
    """The steps, with a blank where the start has no change."""

    def body(self) -> list[str]:
        columns = [
            format_numbers(column, na="") if column.dtype.kind in "fi" else column.tolist()
            for _, column in self.items()
        ]
        return matrix_lines(columns, labels(self.index), labels(self.columns))


@verb
def stepAIC(
    fit: Likelihood,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: float = 1,
    *,
    steps: int = 1000,
    use_start: bool = False,
    k: float = 2,
) -> Fit:
    """Stepwise selection as in `step`, except that each `glm_nb` candidate gets its own theta.

    The result's `path` prints as MASS's `$anova`. `use_start` changes nothing here.

    >>> formula(stepAIC(lm("mpg ~ wt + qsec + disp", data("mtcars")), trace=0))
    mpg ~ wt + qsec
    """
    chosen = stepwise(fit, scope, scale, direction, trace, steps, k, reestimates=True)
    path = StepPath(chosen.found["path"].assign(Df=lambda steps: steps["Df"].abs()))
    path.heading = (
        "Stepwise Model Path \nAnalysis of Deviance Table",
        f"\nInitial Model:\n{fit.layout.terms.formula!r}",
        f"\nFinal Model:\n{chosen.layout.terms.formula!r}\n\n",
    )
    return replace(chosen, found={**chosen.found, "path": path})

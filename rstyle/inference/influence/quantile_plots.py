"""`qqPlot`: a sample, or a fit's studentized residuals, against a distribution."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import choice, confidence_level, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_or
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.additions import draw_straight
from rstyle.graphics.canvas import last_axes, new_axes
from rstyle.graphics.clouds import draw_cloud, largest, name_points
from rstyle.graphics.colours import DISTINCT
from rstyle.graphics.look import POINT, TITLES, Look, finish, read_look
from rstyle.graphics.qq import expected_quantiles, quartile_line
from rstyle.graphics.variables import sample_values
from rstyle.inference.influence.outliers import outlier_measures
from rstyle.labelled.constructors import is_made_up, numbered, vector
from rstyle.labelled.unnamed import unnamed
from rstyle.numerics.plot_statistics import plotting_positions
from rstyle.rlang.arguments import name_of, paired
from rstyle.rlang.library import distributions

_BLUE = DISTINCT[0]
_ALLOWED = (*TITLES, "xlim", "ylim", *POINT)
_MOST_RANKS = 500  # at which an envelope is drawn


class _Reference:
    """A distribution, by the name in R's d and q functions."""

    def __init__(self, name: str, parameters: dict[str, Any]) -> None:
        functions = [getattr(distributions, f"{kind}{name}", None) for kind in "dq"]
        if not all(map(callable, functions)):
            raise RStyleError(f'distribution= must be a name such as "norm" or "t", not {name!r}.')
        self._density: Any = functions[0]
        self._quantile: Any = functions[1]
        self._parameters = parameters

    def quantile(self, p: Floats) -> Floats:
        return np.asarray(self._quantile(p, **self._parameters))

    def envelope(self, count: int, ranks: Ints, line: tuple[float, float], level: float) -> Floats:
        """Pointwise, from the large-sample standard errors of order statistics."""
        p = plotting_positions(count)[ranks]
        z = self.quantile(p)
        errors = line[1] / self._density(z, **self._parameters) * np.sqrt(p * (1 - p) / count)
        return line[0] + line[1] * z + np.outer([-1, 1], special.ndtri((1 + level) / 2) * errors)


def _compare(
    y: Floats,
    labels: pd.Index,
    reference: _Reference,
    look: Look,
    ax: Any,
    line: str,
    envelope: Any,
    id: bool,
    simulated: Callable[[Ints], Floats] | None = None,
) -> Ints:
    """Draw a quantile comparison, and return the rows that it names."""
    line, y = choice("line", line, ("quartiles", "none")), np.where(np.isfinite(y), y, np.nan)
    level = 0.95 if isinstance(envelope, bool) else confidence_level(envelope, "envelope")
    x, straight = expected_quantiles(y, reference.quantile), quartile_line(y, reference.quantile)
    count = int(np.count_nonzero(y == y))
    extremes, ax = largest(y - np.nanmean(y), 2 * id), new_axes(ax)
    draw_cloud(ax, x, y, look, extremes)
    finish(ax, look).set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    if envelope:
        steps = special.expit(np.linspace(-1, 1, _MOST_RANKS) * np.log(2 * count))  # dense in tails
        ranks = np.unique((steps * count).astype(np.intp))
        if simulated is None:
            band = reference.envelope(count, ranks, straight, level)
        else:
            band = np.quantile(simulated(ranks), [(1 - level) / 2, (1 + level) / 2], axis=0)
        ax.fill_between(np.sort(x)[ranks], *band, color=_BLUE, alpha=0.15, linewidth=0.8)
    if line != "none":
        draw_straight(ax, *straight, color=_BLUE, linewidth=1.4)
    name_points(ax, (x, y), extremes, labels[extremes])
    return extremes


def _positions(rows: Ints, labels: pd.Index) -> Any:
    """Counted from 1, with the rows' names unless those say the same."""
    return (
        unnamed((rows + 1).tolist())
        if labels.equals(numbered(len(labels))) or is_made_up(labels)
        else vector(rows + 1, labels[rows])
    )


def _of_sample(
    x: Any,
    distribution: str = "norm",
    *,
    envelope: Any = True,
    line: str = "quartiles",
    id: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    parameters = {name: graphics.pop(name) for name in list(graphics) if name not in _ALLOWED}
    titles = {"xlab": f"{distribution} quantiles", "ylab": name_of(x, "x")}
    look = read_look("qqPlot", graphics, _ALLOWED, **titles)
    reference = _Reference(distribution, parameters)
    y, labels = sample_values(x, "x"), paired({"x": x})[0]
    rows = _compare(y, labels, reference, look, ax, line, envelope, id)
    if not id:
        return last_axes("qqPlot")
    return _positions(rows, labels)


@verb_or(_of_sample)
def qqPlot(
    x: WorkingProblem,
    distribution: str = "t",
    *,
    line: str = "quartiles",
    simulate: bool = True,
    envelope: Any = True,
    reps: int = 100,
    id: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """A Q-Q plot in a pointwise envelope: of a sample, or a linear model's studentized residuals.

    A sample is compared with the normal, or as in `qqPlot(x, "chisq", df=3)`. A model's envelope
    comes from `reps` simulated responses. The result is the positions, from 1, of the two rows
    that are named; with `id=False` it is the axes.

    >>> qqPlot(lm("prestige ~ income + education", data("Duncan"))).index.tolist()
    ['minister', 'reporter']
    """
    rows = x.frame.in_memory("qqPlot()")
    if not isinstance(x, AdditiveErrors):
        raise RStyleError("qqPlot() is for linear models. For a glm, see plot(fit, which=2).")
    t, hat, _ = outlier_measures("qqPlot", x)
    distribution, df = choice("distribution", distribution, ("t", "norm")), x.df_residual - 1
    reference = _Reference(distribution, {"df": df} if distribution == "t" else {})
    ylab = f"Studentized Residuals({Caller().name_of(x) or 'fit'})"
    look = read_look("qqPlot", graphics, _ALLOWED, xlab=f"{distribution} Quantiles", ylab=ylab)
    count = whole_number("reps", reps, 2, 100_000)

    def simulated(ranks: Ints) -> Floats:
        """Studentized residuals depend on neither the coefficients nor the variance."""
        q, used, found = rows.collect(lambda block: x.q(block).T)[hat == hat], np.isfinite(t), []
        for _ in range(count):
            noise = distributions.rnorm(len(q))
            residuals = noise - q @ (noise @ q)
            scaled = residuals[used[hat == hat]] / np.sqrt(1 - hat[used])
            found.append(np.sort(scaled / np.sqrt((residuals @ residuals - scaled**2) / df))[ranks])
        return np.array(found)

    labels = rows.rows.labels
    named = np.sort(
        _compare(
            t, labels, reference, look, ax, line, envelope, id, simulated if simulate else None
        )
    )
    if not id:
        return last_axes("qqPlot")
    return _positions(rows.rows.positions[named], rows.rows.data_labels)

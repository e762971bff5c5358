"""What the bootstrap resamples: rows, or the trials that a table of frequencies counts."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance


class OwnResamples(Fit):
    """Its rows are not independent, so its bootstrap is parametric."""

    @abstractmethod
    def resample(self) -> Fit:
        """The model, fitted to responses that are drawn from it."""


def resampler(fit: Fit, generator: np.random.Generator) -> tuple[Callable[[], Any], str]:
    """A source of refits to new resamples, and what a printout says of them."""
    if isinstance(fit, OwnResamples):
        return fit.resample, ", each to responses drawn from the model"
    if (counts := frequencies(fit)) is None:
        if isinstance(fit, HasCovariance) and not fit.df_residual:
            raise RStyleError(
                "The fit has a coefficient for each row, so resampling the rows shows none of its "
                "uncertainty. Simulate without bootstrap=True."
            )
        positions = fit.frame.in_memory("A resample").counted_positions
        return lambda: fit.call.resampled(generator.choice(positions, len(positions))).run(), ""
    if fit.call.fitter.searches:
        raise RStyleError(
            "The weights count trials, and the fit's search can't be repeated on other counts. "
            "Give each trial a row, as d.iloc[np.arange(len(d)).repeat(d['count'])] does, and "
            "search again without weights=."
        )
    total = int(counts.sum())

    def of_trials() -> Any:
        drawn = generator.multinomial(total, counts / total)
        return fit.call.changed(weights=drawn).resampled(drawn.nonzero()[0]).run()

    return of_trials, f", each on a resample of the {total:,} trials that the weights count"


def frequencies(fit: Fit) -> Floats | None:
    """For each row of the data, how many trials had its outcome, if that is what weights say."""
    if not fit.weights_are_counts:
        return None
    frame = fit.frame.in_memory("A resample")
    counts = np.bincount(frame.rows.positions, frame.outcome.weights, len(fit.call.data))
    return counts.astype(float)

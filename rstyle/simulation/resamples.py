"""What the bootstrap resamples: rows, or the trials that a table of frequencies counts."""

from collections.abc import Callable

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.model.call import Call
from rstyle.model.model import Model
from rstyle.simulation.variables import counted_positions


def resampler(fit: Model, generator: np.random.Generator) -> tuple[Callable[[], Call], str]:
    """A source of the fit's call on new resamples, and what a printout says of them."""
    if (counts := frequencies(fit)) is None:
        if fit.inference is not None and not fit.df_residual:
            raise RStyleError(
                "The fit has a coefficient for each row, so resampling the rows shows none of its "
                "uncertainty. Simulate without bootstrap=True."
            )
        positions = counted_positions(fit)
        return lambda: fit.call.resampled(generator.choice(positions, len(positions))), ""
    if type(fit.call) is not Call:
        raise RStyleError(
            "The weights count trials, and the fit's search can't be repeated on other counts. "
            "Give each trial a row, as d.iloc[np.arange(len(d)).repeat(d['count'])] does, and "
            "search again without weights=."
        )
    total = int(counts.sum())

    def of_trials() -> Call:
        drawn = generator.multinomial(total, counts / total)
        return fit.call.changed(weights=drawn).resampled(drawn.nonzero()[0])

    return of_trials, f", each on a resample of the {total:,} trials that the weights count"


def frequencies(fit: Model) -> Floats | None:
    """For each row of the data, how many trials had its outcome, if that is what weights say."""
    y, weights, trials = fit.frame.outcome
    if fit.family.name != "binomial" or fit.inference is None:
        return None
    if weights is None or trials is not None or weights.max() <= 1:
        return None
    if (weights % 1).any() or (y % 1)[weights > 0].any():
        return None
    return np.bincount(fit.frame.rows.positions, weights, len(fit.call.data)).astype(float)

"""The scales on which `emmeans` averages an ordinal model."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats, plus_offset
from rstyle.inference.means.modes import Mode, probabilities
from rstyle.inference.means.scales import Scale

if TYPE_CHECKING:
    from rstyle.models.ordinal.fit import OrdinalFit


def modes(fit: "OrdinalFit") -> dict[str, Mode]:
    cuts = "cut", tuple(map("|".join, itertools.pairwise(fit.lev)))

    def to_cuts(x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        beta, zeta = np.hsplit(draws, [fit.slope_count])
        return zeta[:, None] - plus_offset(beta @ x[:, 1:].T, offset)[..., None]

    def below(x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return fit.expected(x, offset, draws).cumsum(axis=-1)[..., :-1]

    link = "logit" if fit.method == "logistic" else fit.method
    return {
        "latent": Mode(lambda *given: -to_cuts(*given).mean(axis=-1)),
        "linear.predictor": Mode(to_cuts, scale=Scale.of_link(link, "cumprob"), outcomes=cuts),
        "cum.prob": Mode(below, "cumprob", outcomes=cuts),
        "exc.prob": Mode(lambda *given: 1 - below(*given), "exc.prob", outcomes=cuts),
        "prob": probabilities(fit),
        "mean.class": Mode(lambda *given: (1 - below(*given)).sum(axis=-1) + 1, "mean.class"),
    }

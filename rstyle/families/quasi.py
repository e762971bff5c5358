"""Families that give only a link and a variance (Wedderburn 1974)."""

from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.design.block import Block
from rstyle.families import standard
from rstyle.families.family import Family
from rstyle.families.links import LINKS
from rstyle.families.names import link_among, written


class _Quasi(Family):
    name = "quasi"
    has_dispersion = True
    has_likelihood = False


class ConstantVariance(_Quasi, standard.Gaussian):
    pass


class BinomialVariance(_Quasi, standard.Binomial):
    def mustart(self, block: Block) -> Floats:
        return np.clip(block.y, 0.001, 0.999)


class ProportionalVariance(_Quasi, standard.Poisson):
    def mustart(self, block: Block) -> Floats:
        return block.y + 0.1 * (block.y == 0)


class SquareVariance(_Quasi, standard.GammaFamily):
    pass


class CubeVariance(_Quasi, standard.InverseGaussian):
    pass


_VARIANCES: dict[str, type[Family]] = {
    "constant": ConstantVariance,
    "mu(1-mu)": BinomialVariance,
    "mu": ProportionalVariance,
    "mu^2": SquareVariance,
    "mu^3": CubeVariance,
}


@public
def quasi(*unnamed: Any, link: Any = None, variance: str | None = None) -> Family:
    """The quasi-likelihood family of `glm`, which pairs any link with a variance function.

    link: "identity" (the default), or that of any other family.
    variance: "constant" (the default), "mu(1-mu)", "mu", "mu^2" or "mu^3".

    >>> quasi(link="log", variance="mu^2").link
    'log'
    """
    given, call = written("quasi", unnamed, link=link, variance=variance)
    if not isinstance(name := given.get("variance", "constant"), str) or name not in _VARIANCES:
        raise RStyleError(f"variance= must be one of {listing(_VARIANCES)}, not {name!r}.")
    return _VARIANCES[name](link_among(given.get("link"), tuple(LINKS), "quasi"), call)

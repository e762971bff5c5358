"""Means from linear predictors, and outcomes drawn about those means."""

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.model.families import Binomial, GammaFamily, InverseGaussian, NegativeBinomial, Poisson
from rstyle.model.family import Family

_LARGEST_RATE = 1e18  # NumPy's limit; beyond it a count's noise is a billionth of its mean
_LEAST_DISPERSION = 1e-100  # stands for none, where a distribution takes its reciprocal


def means(family: Family, eta: Floats) -> Floats:
    """For draws x rows. A draw that puts any mean outside the family's range is all NaN."""
    link = family.linking
    mu = link.inverse(eta)
    if link.allows(eta) and family.allows(mu):
        return mu
    allowed = [link.allows(e) and family.allows(m) for e, m in zip(eta, mu, strict=True)]
    return np.where(np.array(allowed)[:, None], mu, np.nan)


def outcomes(
    family: Family, mu: Floats, dispersion: Floats, generator: np.random.Generator
) -> Floats:
    """One new observation for each mean. A binomial one is a single trial."""
    dispersion = np.maximum(dispersion, _LEAST_DISPERSION)
    match family:
        case Binomial():
            return (generator.random(mu.shape) < mu).astype(float)
        case NegativeBinomial():
            return _counts(generator.gamma(1 / dispersion, mu * dispersion), generator)
        case Poisson():
            return _counts(mu, generator)
        case GammaFamily():
            return generator.gamma(1 / dispersion, mu * dispersion)
        case InverseGaussian():
            return generator.wald(mu, 1 / dispersion)
    return mu + np.sqrt(dispersion) * generator.standard_normal(mu.shape)


def _counts(rates: Floats, generator: np.random.Generator) -> Floats:
    drawn = generator.poisson(np.minimum(rates, _LARGEST_RATE))
    return np.where(rates < _LARGEST_RATE, drawn, rates)

"""How cross-validation scores held-out rows."""

import numpy as np
from scipy.special import xlogy

from rstyle.core.arrays import Floats, Mask
from rstyle.models.penalized.elastic_net.problem import BINOMIAL, GAUSSIAN, POISSON, inverse_link

# For each family, the name that R prints for each `type_measure`. The first is the default.
MEASURES = {
    GAUSSIAN: {
        "mse": "Mean-Squared Error",
        "deviance": "Mean-squared Error",
        "mae": "Mean Absolute Error",
    },
    BINOMIAL: {
        "deviance": "Binomial Deviance",
        "class": "Misclassification Error",
        "auc": "AUC",
        "mse": "Mean-Squared Error",
        "mae": "Mean Absolute Error",
    },
    POISSON: {
        "deviance": "Poisson Deviance",
        "mse": "Mean-Squared Error",
        "mae": "Mean Absolute Error",
    },
}
# One confident mistake would otherwise outweigh every other row.
LEAST_PROBABILITY = 1e-5


def is_success(eta: Floats) -> Mask:
    """Whether the log odds favour the second class. Even odds, up to rounding, do not."""
    return eta > 1e-14


def losses(family: int, measure: str, y: Floats, eta: Floats) -> Floats:
    """The loss of each row under each linear predictor, which is a row of `eta`."""
    if measure == "class":
        return np.where(is_success(eta), 1 - y, y)
    mu = inverse_link(family, eta)
    if measure == "deviance" and family == POISSON:
        return 2 * (xlogy(y, y) - y - y * eta + mu)
    if measure == "deviance" and family == BINOMIAL:
        mu = np.clip(mu, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return 2 * (xlogy(y, y) + xlogy(1 - y, 1 - y) - y * np.log(mu) - (1 - y) * np.log(1 - mu))
    # glmnet counts the error once for each of the two classes.
    classes = 2 if family == BINOMIAL else 1
    return classes * (np.abs(y - mu) if measure == "mae" else (y - mu) ** 2)


def area_under_curve(y: Floats, weights: Floats, score: Floats) -> float:
    """The weighted share of pairs in which the success scores higher. A tie counts half."""
    rank = np.unique(score, return_inverse=True)[1]
    successes, failures = np.bincount(rank, weights * y), np.bincount(rank, weights * (1 - y))
    return float(
        successes @ (failures.cumsum() - failures / 2) / (successes.sum() * failures.sum())
    )

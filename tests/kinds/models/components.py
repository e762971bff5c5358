import numpy as np

import rstyle
from tests.kinds import Kind, same, sample


def chosen(fitter):
    def fit(formula, data, **more):
        return fitter(formula, data=data, scale=True, **more).select(2)

    return fit


def check_coef(fit, kind):
    same(fit.model_matrix() @ fit.coef(), fit.fitted())


def check_tidy(fit, kind):
    same(fit.tidy().estimate, fit.coef())


def check_deviance(fit, kind):
    same(fit.deviance(), np.square(sample().y - fit.fitted()).sum())


def check_aliasing(fit, kind):
    """A repeated column counts twice towards the components, and shares their coefficient."""
    same(fit.coef()["x"], 2 * fit.coef()["twice"])


OWN = {
    "aliasing": check_aliasing,
    "coef": check_coef,
    "tidy": check_tidy,
    "deviance": check_deviance,
}
NEED_ERRORS = ["sim", "sim_ame", "sim_apply"] + [
    prefix + verb
    for prefix in ("", "avg_", "plot_")
    for verb in ("predictions", "comparisons", "slopes")
]
REFUSES = {"weights=": "no argument 'weights'", **dict.fromkeys(NEED_ERRORS, "standard errors")}
KINDS = {
    "pcr": Kind(chosen(rstyle.pcr), own=OWN, refuses=REFUSES),
    "plsr": Kind(chosen(rstyle.plsr), own=OWN, refuses=REFUSES),
}

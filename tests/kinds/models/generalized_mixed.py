import functools

from rstyle import binomial, glmer, poisson
from tests.kinds import Kind, same
from tests.kinds.models.mixed import OWN, REFUSES


def check_coef(fit, kind):
    same(fit.coef().firm["(Intercept)"], fit.fixef().iloc[0] + fit.ranef().firm["(Intercept)"])


def check_deviance(fit, kind):
    same(fit.deviance(), fit.family.unit_deviance(fit.model.iloc[:, 0], fit.fitted()).sum())


def kind(response, **arguments):
    own = {name: check for name, check in OWN.items() if name != "drop1"}
    return Kind(
        functools.partial(glmer, **arguments),
        response + " ~ {terms} + (1 | firm)",
        refuses=REFUSES | {"REMLcrit": "for linear models"},
        own=own | {"coef": check_coef, "deviance": check_deviance},
    )


KINDS = {
    "glmer": kind("count", family=poisson),
    "glmer by quadrature": kind("won", family=binomial("probit"), nAGQ=5),
}

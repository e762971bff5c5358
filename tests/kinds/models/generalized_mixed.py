import functools

from rstyle import binomial, glmer, poisson
from tests.kinds import Kind, same, sample
from tests.kinds.models.mixed import OWN, REFUSES
from tests.kinds.verbs.effects import slopes_of


def check_coef(fit, kind):
    same(fit.coef().firm["(Intercept)"], fit.fixef().iloc[0] + fit.ranef().firm["(Intercept)"])


def check_deviance(fit, kind):
    same(fit.deviance(), fit.family.unit_deviance(fit.model.iloc[:, 0], fit.fitted()).sum())


def check_avg_slopes(fit, kind):
    """Not beside `sim`, which unlike it draws the effects of given groups."""
    found = fit.avg_slopes(variables="z")
    same(found.estimate, [slopes_of(kind, sample()).mean()], 1e-4)
    same(found.std_error, [fit.sim_ame("z", num=3000).draws.to_numpy().std()], 0.05)


def kind(response, **arguments):
    own = {name: check for name, check in OWN.items() if name != "drop1"}
    return Kind(
        functools.partial(glmer, **arguments),
        response + " ~ {terms} + (1 | firm)",
        refuses=REFUSES | {"REMLcrit": "for linear models"},
        own=own | {"coef": check_coef, "deviance": check_deviance, "avg_slopes": check_avg_slopes},
    )


KINDS = {
    "glmer": kind("count", family=poisson),
    "glmer by quadrature": kind("won", family=binomial("probit"), nAGQ=5),
}

"""The kinds whose other verbs are checked in `test_contract.py` and `models/`."""

import rstyle
from tests.kinds import Kind


def checked(*arguments, elsewhere=()):
    return Kind(*arguments, own=dict.fromkeys(elsewhere), has_a_textbook=True)


def glm(family):
    return lambda formula, data, **more: rstyle.glm(formula, family, data, **more)


KINDS = {
    "lm": checked(rstyle.lm, elsewhere=["deviance"]),
    "logit": checked(glm(rstyle.binomial), "won ~ {terms}"),
    "glm_nb": checked(rstyle.glm_nb, "count ~ {terms}", elsewhere=["add1", "drop1", "deviance"]),
    "polr": checked(rstyle.polr, "grade ~ {terms}", elsewhere=["resid"]),
    "multinom": checked(
        rstyle.multinom, "grade ~ {terms}", "high:z", elsewhere=["resid", "confint"]
    ),
    "rlm": checked(rstyle.rlm),
}

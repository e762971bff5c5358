"""Effects in models with random or absorbed effects."""

import pytest
from numpy.testing import assert_allclose

import rstyle as r
from rstyle import RStyleError

firms = r.data("Grunfeld")
within = r.plm("inv ~ value * capital", firms, model="within")
dummies = r.lm("inv ~ value * capital + factor(firm)", firms)


def test_absorbed_effects_give_the_slopes_of_dummies():
    expected = r.avg_slopes(dummies, variables=["capital", "value"])
    assert_allclose(*(e[["estimate", "std_error"]] for e in (r.avg_slopes(within), expected)), 1e-6)


def test_absorbed_effects_give_predictions_no_errors_and_say_so():
    found = r.avg_predictions(within, by="firm")
    assert_allclose(found.estimate, r.avg_predictions(dummies, by="firm").estimate)
    assert "std_error" not in found and "absorbed effects have none" in repr(found)
    with pytest.raises(RStyleError, match="Leave out vcov="):
        r.predictions(within, vcov="HC1")


@pytest.mark.parametrize("verb", [r.avg_slopes, r.sim_ame])
def test_a_grouping_variable_has_no_effect(verb):
    with pytest.raises(RStyleError, match="only groups the rows"):
        verb(within, **{"var" if verb is r.sim_ame else "variables": "firm"})


def test_numbers_that_label_groups_take_their_mode():
    d = r.data("sleepstudy").astype({"Subject": int}).iloc[1:]
    fit = r.lmer("Reaction ~ Days + (Days | Subject)", d)
    assert r.datagrid(model=fit).Subject.tolist() == [309]
    assert "Subject" not in r.setx(fit).variables  # it leaves the group open
    found = r.avg_slopes(fit, df="satterthwaite")
    assert_allclose(found[["std_error", "df"]], r.coef(r.summary(fit)).iloc[1:, 1:3], 1e-6)

"""A fitter that takes `**options` still knows the arguments that every fitter has."""

import pytest

from rstyle import RStyleError, data, lasso, ridge


@pytest.mark.parametrize("fitter", [lasso, ridge])
@pytest.mark.parametrize(("slip", "meant"), [("weight", "weights"), ("na.action", "na_action")])
def test_a_misspelt_argument_of_the_frame_is_told_its_spelling(fitter, slip, meant):
    with pytest.raises(RStyleError, match=f"Did you mean '{meant}'"):
        fitter("mpg ~ wt + hp", data("mtcars"), 1, **{slip: "wt"})

"""`Frozen` keeps what a frozen dataclass promises."""

from dataclasses import FrozenInstanceError, field, replace

import pytest

from rstyle import data, lm
from rstyle.core.frozen import Frozen


class Search(Frozen):
    maxit: int = 25
    path: list = field(default_factory=list)


class Bounded(Search):
    lower: float


def test_fields_are_inherited_with_their_defaults():
    first, second = Bounded(lower=0), Bounded(lower=1, maxit=5)
    assert vars(first) == {"maxit": 25, "path": [], "lower": 0}
    assert first.path is not second.path
    assert vars(replace(second, path=[2])) == {"maxit": 5, "path": [2], "lower": 1}


@pytest.mark.parametrize(("given", "wrong"), [({}, "lower"), ({"lower": 0, "upper": 1}, "upper")])
def test_a_missing_or_unknown_field_is_named(given, wrong):
    with pytest.raises(TypeError, match=rf"Bounded.*\['{wrong}'\]"):
        Bounded(**given)


def test_a_fit_cannot_be_changed():
    fit = lm("dist ~ speed", data("cars"))
    with pytest.raises(FrozenInstanceError, match="assign to field 'estimates'"):
        fit.estimates = None
    with pytest.raises(FrozenInstanceError, match="delete field 'call'"):
        del fit.call

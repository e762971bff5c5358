import dataclasses

import pytest
from IPython.core.formatters import DisplayFormatter

from rstyle import RStyleError, options
from rstyle.core.settings import Settings, current


def test_a_block_restores_every_option_even_after_an_error():
    with pytest.raises(ZeroDivisionError), options():
        options(digits=3, width=40, contrasts=["contr.sum", "contr.poly"])
        assert current() == Settings(digits=3, width=40, contrasts=("contr.sum", "contr.poly"))
        raise ZeroDivisionError
    assert current() == Settings()


def test_the_result_holds_and_restores_the_earlier_values():
    saved = options(digits=3, scipen=5)
    assert (saved.digits, options().digits) == (7, 3)
    options(saved)
    assert current() == Settings()


def test_only_a_call_without_arguments_shows_anything(capsys):
    assert DisplayFormatter().format(options(digits=4)) == ({}, {})
    assert capsys.readouterr().out == ""
    DisplayFormatter().format(options())
    shown = capsys.readouterr().out
    assert "digits = 4" in shown
    assert all(field.name in shown for field in dataclasses.fields(Settings))


def test_contrasts_may_be_named_as_in_r():
    options(contrasts={"ordered": "contr.helmert", "unordered": "contr_sum"})
    assert current().contrasts == ("contr.sum", "contr.helmert")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"digits": 23}, "digits"),
        ({"digits": 2.5}, "digits"),
        ({"scipen": "10"}, "scipen"),
        ({"useFancyQuotes": "no"}, "True or False"),
        ({"contrasts": "contr.sum"}, "two names"),
        ({"contrasts": ["contr.summ", "contr.poly"]}, "Did you mean 'contr.sum'"),
        ({"show.signif.stars": False}, "show_signif_stars"),
    ],
)
def test_a_bad_option_is_refused_and_changes_nothing(bad, message):
    with pytest.raises(RStyleError, match=message):
        options(width=40, **bad)
    assert current() == Settings()


def test_reading_an_option_as_r_does_is_shown_the_way():
    with pytest.raises(RStyleError, match=r"options\(\)\.digits"):
        options("digits")

"""Every kind of model takes data as `lm` does, and answers every verb rightly or says why not."""

import contextlib
import pickle
import re
import warnings

import numpy as np
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

import rstyle
from rstyle import Fit, RStyleError
from tests.kinds import CHECKS, TERMS, all_kinds, same, sample

KINDS = all_kinds()
VERBS = [name for name in rstyle.__all__ if getattr(Fit, name, None) is getattr(rstyle, name)]
each_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def lacking(fit, verb):
    """What the refusal says if the fit has neither the verb's capability nor its own answer."""
    capability = next(iter(getattr(rstyle, verb).__annotations__.values()))
    if isinstance(fit, capability) or hasattr(getattr(type(fit), verb), "is_verb"):
        return None
    return re.escape(f"{verb}() needs {capability.role}")


def unless_refused(words):
    return pytest.raises(RStyleError, match=words) if words else contextlib.nullcontext()


@pytest.mark.parametrize("verb", VERBS)
@each_kind
def test_a_verb_is_right_or_says_why_not(kind, verb):
    fit, check = kind.fitted, kind.own.get(verb, CHECKS.get(verb))
    rstyle.set_seed(1)
    if words := lacking(fit, verb):
        with unless_refused(words):
            getattr(fit, verb)()
    elif check:
        with unless_refused(kind.refuses.get(verb)):
            check(fit, kind)
    elif verb in kind.refuses:
        with unless_refused(kind.refuses[verb]):
            getattr(fit, verb)()
    else:
        assert kind.has_a_textbook, f"nothing checks what {verb}() answers"


@each_kind
def test_a_subset_is_the_fit_to_those_rows(kind):
    d = sample()
    same(kind.fit(d, subset="firm > 4").estimates, kind.fit(d[d.firm > 4]).estimates)


@each_kind
def test_a_weight_of_zero_removes_a_row(kind):
    d = sample()
    with unless_refused(kind.refuses.get("weights=")):
        found = kind.fit(d.assign(w=d.w * (d.firm > 4)), weights="w")
        same(found.estimates, kind.fit(d[d.firm > 4], weights="w").estimates, 1e-4)


@each_kind
def test_excluded_rows_keep_their_places(kind):
    d = sample()
    d = d.assign(z=d.z.mask(d.firm == 3))
    fit = kind.fit(d, na_action="na.exclude")
    same(fit.estimates, kind.fit(d.dropna()).estimates)
    assert (d.z.isna().to_numpy() == np.isnan(np.asarray(fit.fitted())).T).all()


@each_kind
def test_an_aliased_column_and_an_unused_level_change_nothing(kind):
    d = sample()
    d = d.assign(g=d.g.astype("category").cat.add_categories("none"), twice=2 * d.x)
    with unless_refused(kind.refuses.get("aliasing")), rstyle_warnings_allowed():
        fit = kind.fit(d, f"{TERMS} + twice")
        kind.own.get("aliasing", check_aliasing)(fit, kind)
        assert "gb" in repr(fit.summary())


def check_aliasing(fit, kind):
    same(fit.estimates[~np.isnan(fit.estimates)], kind.fitted.estimates, 1e-4)


@contextlib.contextmanager
def rstyle_warnings_allowed():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(twice|rank.deficient)", rstyle.RStyleWarning)
        yield


@each_kind
def test_any_frame_will_do_and_none_is_changed(kind):
    d = sample()
    other = pl.from_pandas(d).cast({"grade": pl.Enum(list(d.grade.cat.categories))})
    same(kind.fit(other).estimates, kind.fit(d).estimates)
    assert_frame_equal(d, sample())


@each_kind
def test_the_answer_does_not_depend_on_a_predictors_units(kind):
    d = sample()
    same(kind.fit(d.assign(z=d.z * 1e6 + 3e6)).fitted(), kind.fitted.fitted(), 1e-4)


@each_kind
def test_it_survives_a_pickle_and_has_what_it_lists(kind):
    fit = pickle.loads(pickle.dumps(kind.fitted))
    assert repr(fit) == repr(kind.fitted)
    assert repr(fit.summary()) == repr(kind.fitted.summary())
    assert [name for name in dir(fit) if not hasattr(fit, name)] == []


@each_kind
def test_it_enters_a_table(kind):
    assert f"{kind.estimate:.3f}" in repr(rstyle.regression_table(kind.fitted, KINDS["lm"].fitted))

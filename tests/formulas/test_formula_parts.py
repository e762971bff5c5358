"""Little fitters that claim a formula's parts and special terms, held to closed forms and to R."""

import operator
import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rstyle import RStyleError, coef, lm, model_matrix
from rstyle.design.partitioned.data import source_of
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.row_likelihood import offsets_of
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.parts import Syntax
from rstyle.formulas.terms import terms_of


class TwoParts(Fitter):
    syntax = Syntax(parts=2)


class Instruments(Fitter):
    """`y ~ x + w | x + z`, or `y ~ x | w | z`."""

    syntax = Syntax(parts=3, dot_is_previous=True)

    def designs(self, terms):
        if len(terms.later) == 1:
            return super().designs(terms)
        endogenous, instruments = terms.later
        return terms.plus(endogenous).beside(terms.plus(instruments))


class Within(Fitter):
    syntax = Syntax(parts=2, specials=((), ("^",)), has_instruments=True)

    def designs(self, terms):
        return terms.beside(*terms.instrumented, groups=terms.later)


class Mixed(Fitter):
    syntax = Syntax(specials=(("|", "||"),))

    def designs(self, terms):
        effects, groups = (
            [terms_of(Formula(None, bar.operands[side])) for bar in terms.specials]
            for side in (0, 1)
        )
        return terms.beside(*effects, groups=groups)


class Strata(Fitter):
    syntax = Syntax(specials=(("Error",),))

    def designs(self, terms):
        [error] = terms.specials
        return terms.beside(terms_of(Formula(None, error.arguments[0].value)))


def little(formula, data=None, subset=None, offset=None, contrasts=None):
    """The exported function of each of those fitters."""


def call_of(fitter, formula, data=None, **arguments):
    return Call.record(little, fitter, formula, data=data, **arguments)


def frame_of(fitter, formula, data, **arguments):
    return call_of(fitter, formula, data, **arguments).model_frame()


def on_new_rows(frame, data):
    return source_of(data, "newdata").new_frame(frame.design)


def rows():
    rng, n = np.random.default_rng(11), 150
    d = pd.DataFrame(rng.normal(size=(n, 4)), columns=["x", "z", "u", "noise"])
    d["firm"] = np.repeat([30, 4, 100, 7, 12, 9], 25)  # no partition has them all
    d["g"], d["h"] = rng.choice(["b", "a", "c"], n), rng.choice(["q", "p"], n)
    d["w"] = d.z + d.noise + rng.normal(size=n)
    d["y"] = 1 + d.x - d.w + d.firm / 50 + d.noise
    return d.drop(columns="noise")


@pytest.fixture(params=["memory", "dask"])
def held(request):
    return lambda d: d if request.param == "memory" else dd.from_pandas(d, npartitions=3)


def stacked(frame, of_block):
    return np.concatenate(frame.reduce(lambda block: [of_block(block)], operator.add))


def other_columns(frame, position=0):
    return stacked(frame, lambda block: block.columns(frame.design.others[position]).T)


def labels_of(frame, groups):
    return list(np.array([*groups.levels, "new"]).take(stacked(frame, groups.codes), mode="clip"))


def two_stage_least_squares(frame):
    def products(block):
        z = block.columns(frame.design.others[0]).T
        return z.T @ np.column_stack([z, block.x(), block.y])

    zz, zx, zy = np.split(sums := frame.total(products), [len(sums), -1], axis=1)
    first_stage = np.linalg.solve(zz, zx)
    beta = np.linalg.solve(first_stage.T @ zx, first_stage.T @ zy)
    return pd.Series(beta[:, 0], frame.design.layout.names)


@pytest.mark.parametrize(
    "right", ["x + g + w | x + g + z + u", "x + g | w | z + u", "x + g + w | . - w + z + u"]
)
def test_two_stage_least_squares_is_two_regressions(held, right):
    d = rows()
    found = two_stage_least_squares(frame_of(Instruments, f"y ~ {right}", held(d)))
    expected = coef(lm("y ~ x + g + w", d.assign(w=lm("w ~ x + g + z + u", d).fitted_values)))
    assert list(found.index) == list(expected.index)
    assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("effects", "dummies"), [("firm", "factor(firm)"), ("firm^g", "factor(firm):g")]
)
def test_the_within_estimator_is_least_squares_with_dummies(held, effects, dummies):
    d = rows()
    frame = frame_of(Within, f"y ~ x + u | {effects}", held(d))
    [[groups]] = frame.design.groups
    table = pd.DataFrame(stacked(frame, lambda b: np.column_stack([b.x()[:, 1:], b.y])))
    within = (table - table.groupby(stacked(frame, groups.codes)).transform("mean")).to_numpy()
    found = np.linalg.lstsq(within[:, :2], within[:, 2], rcond=None)[0]
    assert_allclose(found, coef(lm(f"y ~ x + u + {dummies}", d))[["x", "u"]])


def test_effects_and_instruments_come_apart(held):
    d = rows()
    frame = frame_of(Within, "y ~ x | firm + g^h^firm + h | w ~ z + u", held(d))
    assert [each.label for each in frame.design.groups[0]] == ["firm", "g:h:firm", "h"]
    assert [layout.names[1:] for layout in frame.design.others] == [("w",), ("z", "u")]
    assert frame.design.terms.formula.text == "y ~ x | firm + g^h^firm + h | w ~ z + u"
    assert not frame_of(Within, "y ~ x | w ~ z", held(d)).design.groups


def test_each_design_is_coded_as_it_would_be_alone(held):
    d = rows()
    first, second = "g * h + poly(x, 2)", "0 + h:g + h:x + poly(x, 2)"
    frame = frame_of(TwoParts, f"y ~ {first} | {second}", held(d), contrasts={"g": "contr.sum"})
    for part, right in ((frame, first), (frame.other(0), second)):
        alone = model_matrix(lm(f"y ~ {right}", d, contrasts={"g": "contr.sum"}))
        assert list(part.design.layout.names) == list(alone.columns)
        assert_allclose(stacked(part, lambda block: block.x()), alone, atol=1e-12)


def test_the_parts_share_their_rows_and_drop_levels_together(held):
    d = rows()
    d.loc[d.g == "a", "z"] = np.nan
    d.loc[d.firm == 7, "x"] = np.nan
    frame = frame_of(Mixed, "y ~ x + g + (z | firm)", held(d), subset="firm != 12")
    used = d.dropna().query("firm != 12")
    assert frame.design.layout.names == ("(Intercept)", "x", "gc")
    assert frame.design.groups[0][0].levels == ("4", "9", "30", "100")
    assert_allclose(other_columns(frame)[:, 1], used.z)
    assert labels_of(frame, frame.design.groups[0][0]) == list(used.firm.astype(str))


def test_each_part_has_its_own_offset(held):
    d = rows()
    frame = frame_of(TwoParts, "y ~ x + offset(u) | g + offset(z)", held(d), offset="w")
    assert_allclose(stacked(frame, lambda b: b.offset), d.u + d.w)
    assert_allclose(stacked(frame, lambda b: offsets_of(b)[1]), d.z)
    assert_allclose(stacked(frame.other(0), lambda b: b.offset), d.z)


def test_a_variable_may_be_a_number_and_a_group_and_groups_may_nest(held):
    d = rows()
    frame = frame_of(Mixed, "y ~ firm + (1 | firm/h) + (0 + x || g)", held(d))
    (firms, cells), (letters,) = frame.design.groups
    assert_allclose(stacked(frame, lambda block: block.x()[:, 1]), d.firm)
    assert [layout.names for layout in frame.design.others] == [("(Intercept)",), ("x",)]
    assert (firms.label, cells.label, letters.levels) == ("firm", "firm:h", ("a", "b", "c"))
    assert cells.levels[:3] == ("4:p", "4:q", "7:p")
    assert labels_of(frame, cells) == list(d.firm.astype(str) + ":" + d.h)
    assert list(frame.to_pandas().columns) == ["y", "firm", "x", "firm:h", "g"]


def test_groups_have_no_limit_of_levels(held):
    d = pd.DataFrame({"y": np.arange(120_000.0), "id": np.arange(120_000) // 2})
    frame = frame_of(Mixed, "y ~ (1 | id)", held(d))
    assert_allclose(stacked(frame, frame.design.groups[0][0].codes), d.id)


def test_error_strata_are_a_design_of_their_own(held):
    frame = frame_of(Strata, "y ~ x + Error(g/h)", held(rows()))
    assert frame.design.layout.names == ("(Intercept)", "x")
    assert_allclose(other_columns(frame), model_matrix("~ g/h", rows()))


def test_new_rows_replay_every_design_and_may_bring_new_groups(held):
    d = rows()
    frame = frame_of(Mixed, "y ~ scale(x) + (poly(z, 2) + g | firm:h)", held(d))
    new = d.iloc[[140, 3, 60, 61, 62, 63]].drop(columns="y").reset_index(drop=True)
    new.loc[3, "firm"], new.loc[4, "z"], new.loc[5, "h"] = 5, np.nan, None
    replayed = on_new_rows(frame, held(new))
    assert_allclose(other_columns(replayed), other_columns(frame)[[140, 3, 60, 61]])
    cells = frame.design.groups[0][0]
    assert labels_of(replayed, cells) == [*np.array(labels_of(frame, cells))[[140, 3, 60]], "new"]
    with pytest.raises(RStyleError, match="needs the column 'h'"):
        on_new_rows(frame, held(new.drop(columns="h")))


def test_a_design_with_groups_survives_a_pickle():
    frame = frame_of(Mixed, "y ~ x + (z | firm:h)", rows())
    design = pickle.loads(pickle.dumps(frame.design))
    cells = design.groups[0][0]
    assert labels_of(design.on(rows()), cells) == labels_of(frame, cells)


def test_a_call_prints_pickles_and_refits_with_all_its_parts():
    d = rows()
    call = call_of(Within, "y ~ x + g | firm^h | w ~ z", d, contrasts={"g": "contr.sum"})
    assert call.lines()[0].startswith("little(formula = y ~ x + g | firm^h | w ~ z, data = ")
    moved = pickle.loads(pickle.dumps(call)).changed(". ~ . - g | . | . ~ . + g")
    design = moved.on_rows(np.arange(50)).model_frame().design
    assert design.others[1].names == ("(Intercept)", "z", "g1", "g2")
    assert design.groups[0][0].levels == ("4:p", "4:q", "30:p", "30:q")


def test_a_dot_stands_for_the_data_in_each_part():
    frame = frame_of(TwoParts, "y ~ . | . - x", rows()[["y", "x", "z"]])
    assert frame.design.terms.formula.text == "y ~ x + z | (x + z) - x"
    assert frame.design.others[0].names == ("(Intercept)", "z")


def test_fewer_columns_leave_the_rest_of_the_formula():
    frame = frame_of(Mixed, "y ~ x + u + (1 | g)", rows()).with_columns([0, 2])
    assert frame.design.terms.formula.text == "y ~ u + (1 | g)"
    assert frame.design.inputs == ["u", "g"]


# As R's update() leaves them: for Formula objects, for plain formulas, and for fixest's fits.
@pytest.mark.parametrize(
    ("fitter", "formula", "edit", "expected"),
    [
        (Instruments, "y ~ x | z", ". ~ . + w", "y ~ x + w | z"),
        (Instruments, "y ~ x | z", ". ~ . | . + w", "y ~ x | z + w"),
        (Instruments, "y ~ x | z", ". ~ . - x | . | q", "y ~ 1 | z | q"),
        (Instruments, "y ~ x | z | u", "log(.) ~ w | .", "log(y) ~ w | z | u"),
        (TwoParts, "y ~ x", ". ~ . | z", "y ~ x | z"),
        (TwoParts, "y ~ x | z", ". ~ . | . - z", "y ~ x | 1"),
        (Mixed, "y ~ x + (1 | g)", ". ~ . + w", "y ~ x + (1 | g) + w"),
        (Mixed, "y ~ (x | g) + x + (1 | h)", ". ~ . - (1 | h)", "y ~ (x | g) + x"),
        (Mixed, "y ~ (x || g)", ". ~ . + w - 1", "y ~ (x || g) + w - 1"),
        (Strata, "y ~ a * b + Error(c/d)", ". ~ . - a:b + e", "y ~ a + b + Error(c/d) + e"),
        (Within, "y ~ x | a + b^c | w ~ z", ". ~ . + u", "y ~ x + u | a + b^c | w ~ z"),
        (Within, "y ~ x | a + b^c | w ~ z", ". ~ . | . - a + d", "y ~ x | b^c + d | w ~ z"),
        (Within, "y ~ x | a | w ~ z", ". ~ . | . | . ~ . + u", "y ~ x | a | w ~ z + u"),
        (Within, "y ~ x | a | w ~ z", ". ~ . + u | w ~ v", "y ~ x + u | a | w ~ v"),
        (Within, "y ~ x | w ~ z", ". ~ . | a", "y ~ x | a | w ~ z"),
    ],
)
def test_update_edits_part_by_part(fitter, formula, edit, expected):
    found = call_of(fitter, formula).changed(edit).formula
    assert repr(found) == repr(as_formula(expected)) == expected


@pytest.mark.parametrize(
    ("fitter", "right", "message"),
    [
        (TwoParts, "x | z | u", "has 3 parts between bars, and this model takes up to 2"),
        (TwoParts, "x + (1 | g) | z", "A bar for groups"),
        (TwoParts, "x || z", "A bar for groups"),
        (TwoParts, "x | w ~ z", "A formula has one '~'"),
        (TwoParts, "x | g^h", r"'\^' crosses terms"),
        (TwoParts, "x | Error(g)", "Error strata are not supported"),
        (TwoParts, "x | log(0 * z)", r"log\(0 \* z\) is infinite"),
        (Within, "x^z | g", r"'\^' crosses terms"),
        (Within, "x | (g + h)^firm", r"'\^' crosses terms"),
        (Within, "x ~ z", "A formula has one '~'"),
        (Within, "x | g + offset(u)", r"offset\(u\) can't group the rows"),
        (Mixed, "x * (1 | g)", r"1 \| g can't be part of an interaction"),
        (Mixed, "(1 | g | h)", "A bar for groups"),
        (Mixed, "(1 | poly(x, 2))", r"poly\(x, 2\).*has no levels"),
    ],
)
def test_what_is_not_claimed_or_makes_no_sense_is_refused(held, fitter, right, message):
    with pytest.raises(RStyleError, match=message):
        frame_of(fitter, f"y ~ {right}", held(rows()))


def test_a_fitter_that_claims_nothing_refuses_instruments():
    with pytest.raises(RStyleError, match="A formula has one '~', between the response and the"):
        lm("y ~ x | g | w ~ z", rows())


def test_groups_whose_labels_would_merge_are_refused(held):
    d = pd.DataFrame({"y": [1.0, 2, 3], "a": ["i:j", "m", "i"], "b": ["k", "m", "j:k"]})
    with pytest.raises(RStyleError, match=r"two groups get the label .?i:j:k"):
        frame_of(Mixed, "y ~ (1 | a:b)", held(d))

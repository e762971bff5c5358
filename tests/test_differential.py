"""The differential tester can fail: faults planted in recorded answers are reported."""

import functools

import numpy as np
import pytest
from differential import recorded
from differential.answers import Numbers, Refusal, Text
from differential.dice import Dice
from differential.faults import FAULTS, LEAST_SHARE, Score
from differential.judge import AGREES, DEPARTS, ROUNDING, UNEXPLAINED, Result
from differential.trial import Step

RECORDED = recorded.read()
DEPARTURE = ("a listed departure",)


@functools.cache
def score():
    tally, dice = Score(), Dice(1)
    for _, result in RECORDED * 3:
        tally.plant_in(result, dice)
    return tally


def verdict(ours, theirs, amended=None, *nudged):
    return Result(Step("", "", ""), ours, theirs, amended, nudged).verdict


def numbers(*values, departures=()):
    return Numbers(np.array(values)[:, None], departures=departures)


def test_recorded_results_keep_their_verdicts():
    assert [result.verdict for _, result in RECORDED] == [then for then, _ in RECORDED]
    assert {then for then, _ in RECORDED} == {AGREES, DEPARTS, ROUNDING}


@pytest.mark.parametrize("before", [AGREES, DEPARTS])
def test_planted_faults_are_reported(before):
    assert score().counts(before)[1] > 500
    assert score().share(before) >= LEAST_SHARE


@pytest.mark.parametrize("kind", sorted({kind for faults in FAULTS.values() for kind in faults}))
def test_every_kind_of_fault_is_planted_and_reported(kind):
    assert score().counts(kind)[0] > 0


def test_a_departure_excuses_only_the_answer_that_r_computes_for_it():
    right = numbers(8.0, departures=DEPARTURE)
    assert verdict(numbers(8.0), numbers(10.0), right) == DEPARTS
    assert verdict(numbers(7.2), numbers(10.0), right) == UNEXPLAINED
    assert verdict(numbers(8.0), numbers(10.0), numbers(8.0)) == UNEXPLAINED


def test_a_refusal_needs_its_words_and_its_cause():
    ours, theirs = Refusal("They were fitted to different rows."), numbers(1.0)
    due = Refusal("different rows", due=True, departures=DEPARTURE)
    assert verdict(ours, theirs, due) == DEPARTS
    assert verdict(Refusal("No."), theirs, due) == UNEXPLAINED
    assert verdict(ours, theirs, theirs) == UNEXPLAINED
    assert verdict(ours, theirs, Refusal("different rows", departures=DEPARTURE)) == UNEXPLAINED
    assert verdict(ours, theirs, theirs, Refusal("singular")) == UNEXPLAINED


def test_rounding_in_one_number_excuses_no_other():
    in_r = [numbers(noise, 2e-14) for noise in (1e-17, 4e-17, -3e-17)]
    assert verdict(numbers(0.0, 2e-14), *in_r[:1], *in_r) == ROUNDING
    assert verdict(numbers(0.0, 2.001e-14), *in_r[:1], *in_r) == UNEXPLAINED
    assert verdict(numbers(1e-15, 2e-14), *in_r[:1], *in_r) == UNEXPLAINED


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x 0.00 2.50\ny 1 *", ROUNDING),
        ("x 2.0e-17 2.5e+00\ny 1 *", ROUNDING),
        ("x 2.0e-17 2.6e+00\ny 1 *", UNEXPLAINED),
        ("z 2.0e-17 2.5e+00\ny 1 *", UNEXPLAINED),
        ("x 2.0e-17  2.5e+00\ny 1 *", UNEXPLAINED),
        ("x 2.0e-17 2.5e+00\ny 1 **", UNEXPLAINED),
    ],
)
def test_rounding_in_a_printout_excuses_only_its_own_digits(text, expected):
    in_r = [Text.printed(f"x {noise} 2.5e+00\ny 1 *") for noise in ("1.0e-17", "4.0e-17")]
    assert verdict(Text.printed(text), in_r[0], *in_r) == expected

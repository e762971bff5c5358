"""How well scores rank cases above controls (DeLong, DeLong and Clarke-Pearson 1988)."""

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.numerics.descriptive import variance


def _share_below(ordered: Floats, scores: Floats) -> Floats:
    """For each score, the share of `ordered` that is below it. A tie counts half."""
    below = ordered.searchsorted(scores)
    through, tied = below.copy(), ordered.take(below, mode="clip") == scores
    through[tied] = ordered.searchsorted(scores[tied], "right")
    return (below + through) / (2 * len(ordered))


def area(controls: Floats, cases: Floats) -> float:
    """The chance that a case outscores a control. Both are sorted."""
    return float(_share_below(controls, cases).mean())


def placements(scores: Floats, is_case: Mask) -> tuple[Floats, Floats]:
    """Each case's and each control's share of rightly ordered pairs. Both average to the area."""
    cases, controls = scores[is_case], scores[~is_case]
    by_case, by_control = cases.argsort(), controls.argsort()
    cases, controls = cases[by_case], controls[by_control]
    of_cases, of_controls = np.empty(len(cases)), np.empty(len(controls))
    of_cases[by_case] = _share_below(controls, cases)
    of_controls[by_control] = 1 - _share_below(cases, controls)
    return of_cases, of_controls


def area_variance(of_cases: Floats, of_controls: Floats) -> float:
    """From placements; from their differences, it is the variance of a paired difference."""
    return variance(of_cases) / len(of_cases) + variance(of_controls) / len(of_controls)


def curve(controls: Floats, cases: Floats) -> tuple[Floats, Floats, Floats]:
    """Thresholds midway between the scores, with their sensitivities and specificities."""
    scores = np.concatenate([controls, cases])
    order = scores.argsort(kind="stable")  # which only has to merge two sorted runs
    scores = scores[order]
    starts = np.flatnonzero(np.concatenate([[True], scores[1:] != scores[:-1], [True]]))
    cleared = np.concatenate([[0], (order < len(controls)).cumsum()])[starts]
    halves = scores[starts[:-1]] / 2
    thresholds = np.concatenate([[-np.inf], halves[:-1] + halves[1:], [np.inf]])
    return thresholds, 1 - (starts - cleared) / len(cases), cleared / len(controls)

"""Runs a trial in rstyle, as a notebook would."""

import signal
import traceback
import warnings

import numpy as np
import pandas as pd

import rstyle

from .answers import Answer, Numbers, Refusal, Text
from .r_side import PATIENCE
from .trial import Step, Trial
from .verbs import CATEGORIES, TOBIT, ZEROS

# After these warnings a fit's numbers are arbitrary, so they count as refusals.
_NOTHING_TO_COMPARE = "The scale is zero|The rows that determine"
_ON_A_BOUNDARY = "There is separation|There is no zero inflation|The .* theta|The fit did not conv"


def run(trial: Trial) -> list[Answer]:
    """Each step's answer; only the first, if the fit is refused."""
    scope = _scope(trial)
    rstyle.set_seed(0)
    with rstyle.options(), warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", rstyle.RStyleWarning)
        warnings.filterwarnings("error", _NOTHING_TO_COMPARE, rstyle.RStyleWarning)
        if trial.fitter in (*CATEGORIES, "fepois", "glmer"):  # they follow no iteration of R's
            warnings.filterwarnings("error", "There is separation", rstyle.RStyleWarning)
        if trial.fitter in ZEROS + TOBIT:
            warnings.filterwarnings("error", _ON_A_BOUNDARY, rstyle.RStyleWarning)
        first = _answer(trial.steps[0], scope)
        others = () if isinstance(first, Refusal) else trial.steps[1:]
        return [first, *(_answer(step, scope) for step in others)]


def fit_of(trial: Trial) -> rstyle.Fit:
    exec(trial.steps[0].python, scope := _scope(trial))
    return scope["fit"]


def _scope(trial: Trial) -> dict:
    scope = {"__name__": "__main__", "np": np, "pd": pd, **trial.frames}
    scope |= {name: getattr(rstyle, name) for name in rstyle.__all__}
    helpers = _columns, _response, _score, _numbers, _resampled_losses
    return scope | {helper.__name__[1:]: helper for helper in helpers}


def _columns(fit: rstyle.Fit) -> pd.DataFrame:
    """A fit's estimable columns, for the fitters that take a matrix."""
    x = fit.model_matrix().loc[:, fit.coefficients.notna().to_numpy()]
    if not (2 < x.shape[1] < len(x) - 8 and x.columns[0] == "(Intercept)"):
        raise rstyle.RStyleError("The design does not suit them.")
    return x.iloc[:, 1:13]


def _response(fit: rstyle.Fit) -> np.ndarray:
    return fit.model.iloc[:, 0].to_numpy(float)


def _score(fit: rstyle.Fit) -> np.ndarray:
    """The fitted values, rounded so that some tie."""
    return np.array([float(f"{value:.3g}") for value in fit.fitted_values])


def _numbers(tidied: pd.DataFrame) -> pd.DataFrame:
    return tidied.select_dtypes("number")


def _resampled_losses(fit: rstyle.Fit, resampled, method: str) -> np.ndarray:
    """The loss of each resample's solution, and the standard errors over the solutions' spread."""
    x, y, solutions = fit.programme.x.T, fit.programme.y, np.asarray(resampled.B)
    n, losses = len(y), []
    rstyle.set_seed(1)
    while len(losses) < len(solutions):
        if method == "xy":
            counts = np.bincount(np.asarray(rstyle.sample(n, n, replace=True)) - 1, minlength=n)
        else:
            counts = np.asarray(rstyle.rexp(n))
        if np.linalg.matrix_rank(x[counts > 0]) == x.shape[1]:
            residuals = y - x @ solutions[len(losses)]
            losses.append(counts * residuals @ (fit.tau - (residuals < 0)))
    return np.r_[losses, resampled.coefficients.iloc[:, 1] / solutions.std(axis=0, ddof=1)]


def _give_up(*_: object) -> None:
    raise TimeoutError


def _answer(step: Step, scope: dict) -> Answer:
    statements, _, expression = step.python.rpartition("\n")
    signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        exec(statements, scope)
        value = eval(expression, scope)
        return Text.printed(repr(value)) if step.prints else _described(value)
    except (rstyle.RStyleError, rstyle.RStyleWarning) as error:
        return Refusal(str(error))
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Refusal(f"{error!r} at {place.filename}:{place.lineno}", crashed=True)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _described(value: object) -> Answer:
    if isinstance(value, list | tuple) and value and isinstance(value[0], str):
        return Text(tuple(value))
    values = np.array([] if value is None else value, dtype=float, ndmin=1)
    labels = value.axes if isinstance(value, pd.Series | pd.DataFrame) else []
    matrix = values if values.ndim == 2 else values[:, None]
    return Numbers(matrix, *(tuple(map(str, axis)) for axis in labels))

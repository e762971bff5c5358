"""The folds and the measure of a cross-validation."""

from typing import Any

import numpy as np

from rstyle.core.arguments import choice, whole_number
from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, warn
from rstyle.design.folds import given_folds, random_folds
from rstyle.models.penalized.elastic_net.measures import MEASURES
from rstyle.models.penalized.elastic_net.problem import BINOMIAL
from rstyle.models.penalized.elastic_net.validation import Validation, validate
from rstyle.models.penalized.settings import ValidationArguments
from rstyle.models.penalized.training import Training, class_sizes, require_both_classes

_FEWEST_FOLDS = 3
_FEWEST_ROWS_TO_GROUP = 3
_FEWEST_ROWS_FOR_AUC = 10


def cross_validated(
    training: Training, given: ValidationArguments, quiet: bool = False
) -> tuple[Validation, str, Ints]:
    """The cross-validation that the call asks for, with its measure and each row's fold."""
    settings = training.settings
    if settings.lambdas is not None and len(settings.lambdas) < 2:
        raise RStyleError("Cross-validation needs more than one value in lambda_=.")
    measures = list(MEASURES[settings.family])
    measure = choice(
        "type_measure",
        "default" if given.type_measure is None else given.type_measure,
        ["default", *measures],
    )
    measure = measures[0] if measure == "default" else measure
    folds = _read_folds(training, given.foldid, given.nfolds)
    size, grouped = len(folds) / (folds.max() + 1), given.grouped is not False
    if measure == "auc" and size < _FEWEST_ROWS_FOR_AUC:
        measure = "deviance"
        warn(
            f"type_measure='auc' needs {_FEWEST_ROWS_FOR_AUC} observations per fold, so 'deviance' "
            "is used. Choose a smaller nfolds."
        )
    _require_usable(training, folds, measure)
    require_both_classes(training)
    if grouped and size < _FEWEST_ROWS_TO_GROUP:
        grouped = False
        if not quiet:
            warn(
                f"With under {_FEWEST_ROWS_TO_GROUP} observations per fold, grouped=False is used."
            )
    return validate(training.rows, settings, folds, measure, grouped, given.keep), measure, folds


def _read_folds(training: Training, foldid: Any, nfolds: Any) -> Ints:
    n = len(rows := training.frame.in_memory("Cross-validation").rows)
    if n < _FEWEST_FOLDS:
        raise RStyleError(
            f"Cross-validation needs at least {_FEWEST_FOLDS} rows, but there are {n}."
        )
    if foldid is None:
        count = 10 if nfolds is None else whole_number("nfolds", nfolds, _FEWEST_FOLDS, n)
        return random_folds(rows, count)
    folds, _ = given_folds(training.call.data, rows, foldid)
    if folds.max() + 1 < _FEWEST_FOLDS:
        raise RStyleError(f"foldid= must name at least {_FEWEST_FOLDS} folds.")
    return folds


def _require_usable(training: Training, folds: Ints, measure: str) -> None:
    way_out = "Choose folds that share them out with foldid=, or another nfolds."
    if not (weights := np.bincount(folds, training.rows.weights)).all():
        raise RStyleError(f"Fold {weights.argmin() + 1} has no rows of positive weight. {way_out}")
    if training.settings.family != BINOMIAL:
        return
    inside = np.array([np.bincount(folds, sizes) for sizes in class_sizes(training.rows)])
    outside = (inside.sum(axis=1, keepdims=True) - inside).min(axis=0)
    if outside.min() <= 1:
        raise RStyleError(
            f"A class is missing, or has one observation, once fold {outside.argmin() + 1} is "
            f"left out: it has too few rows. {way_out}"
        )
    if measure == "auc" and not inside.all():
        raise RStyleError(
            f"A class is missing from fold {inside.min(axis=0).argmin() + 1}, so that fold has no "
            f"AUC: the class has too few rows. {way_out}"
        )

"""The absorbed effects themselves, and the predictions that use them."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import choice, confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.memory_frame import MemoryFrame
from rstyle.inference.prediction.new_rows import estimable_only, frame_for
from rstyle.labelled import vector
from rstyle.labelled.components import Components
from rstyle.models.fixed_effects.frames import absorbed, absorbed_names, absorption_of
from rstyle.numerics.significance import critical_value
from rstyle.printing.vectors import named_list
from rstyle.rlang.values import Coded

if TYPE_CHECKING:
    from rstyle.models.fixed_effects.fit import AbsorbedFit


class FixedEffects(Components):
    """A Series for each factor. `references` counts the effects that were set to 0 in each."""

    __slots__ = ("_is_logged", "references")
    references: Any
    _is_logged: bool

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name] if name in vars(self) else super().__getitem__(name)

    def lines(self) -> list[str]:
        lines = named_list((name, values.lines()) for name, values in vars(self).items())
        lines += ['attr(,"class")', '[1] "fixest.fixef" "list"        ']
        if len(self.references) > 1:
            lines += ['attr(,"references")', *self.references.lines()]
        return [*lines, 'attr(,"exponential")', f"[1] {str(self._is_logged).upper()}"]


def _normalised(fit: "AbsorbedFit") -> tuple[list[Floats], list[int]]:
    """In each group of rows that is connected, the first row's later effects are made 0."""
    if not fit.effects:
        raise RStyleError("The fit has no fixed effects. They follow a bar, as in y ~ x | firm.")
    absorption = absorption_of(fit.frame, None, fit.options.fixef_iter)
    effects, references = [each.copy() for each in fit.effects], [0]
    for q in range(1, len(effects)):
        of_first, own = absorption.components(0, q)
        first_rows = np.full(own.max() + 1, len(fit.frame))
        np.minimum.at(first_rows, own[absorption.codes[q]], np.arange(len(fit.frame)))
        shifts = effects[q][absorption.codes[q][first_rows]]
        effects[q] -= shifts[own]
        effects[0] += shifts[of_first]
        references.append(len(shifts))
    return effects, references


def fixed_effects(fit: "AbsorbedFit", notes: bool = True) -> FixedEffects:
    (effects, references), names = _normalised(fit), absorbed_names(fit.frame)
    if notes and sum(map(len, effects)) - fit.free_effects >= len(effects):
        warn(
            "The fixed effects are not regular: their groups are disconnected or nested, so each "
            "set of connected ones has a reference of its own. Compare effects only within a set."
        )
    found = {}
    for name, values, groups in zip(names, effects, absorbed(fit.frame), strict=True):
        joins = name.count("^")
        found[name] = vector(values, [level.replace(":", "_", joins) for level in groups.levels])
    result = FixedEffects(**found)
    result.references = vector(np.array(references), names)
    result._is_logged = fit.family.link == "log"
    return result


def slack(frame: MemoryFrame, maxit: int) -> list[Floats]:
    """Two arbitrary changes to the effects that leave every fitted row as it is. They move just
    those new rows whose levels the fitted ones do not connect."""
    absorption, generator = absorption_of(frame, None, maxit), np.random.default_rng(0)
    changes = [generator.normal(size=(size, 2)) for size in absorption.sizes]
    moves: Any = sum(each[own] for each, own in zip(changes, absorption.codes, strict=True))
    undoing = absorption.effects([(slice(None), moves.T.copy())]).by_factor
    return [change - undone for change, undone in zip(changes, undoing, strict=True)]


def predictions(
    fit: "AbsorbedFit",
    newdata: Any = None,
    type: str | None = None,
    se_fit: bool = False,
    interval: str = "none",
    level: float = 0.95,
    fixef: bool = False,
    *,
    vcov: Any = None,
    ssc: Any = None,
) -> Any:
    """`fixef` gives each row's effects instead. `se_fit` and `interval` are for least squares
    without absorbed effects, and give the columns fit, se_fit, ci_low and ci_high."""
    predicted = (
        fit.mu
        if choice("type", type or "response", ("response", "link")) == "response"
        else fit.eta
    )
    interval = choice("interval", interval, ("none", "confidence", "prediction"))
    frame = frame_for(fit, newdata, None, interval == "prediction").in_memory("predict()")
    if newdata is not None:
        _report_unknown_levels(fit, frame)
        predicted = estimable_only(fit, frame, predicted)
    if fixef:
        pairs = list(zip(_normalised(fit)[0], absorbed(fit.frame), strict=True))

        def of_block(block: Block) -> Floats:
            return np.array(
                [np.append(e, np.nan).take(g.codes(block), mode="clip") for e, g in pairs]
            ).T

        return frame.per_row(of_block, absorbed_names(fit.frame))
    if se_fit or interval != "none":
        return _with_errors(fit.with_errors(vcov, ssc=ssc), frame, predicted, interval, level)
    if vcov is not None or ssc is not None:
        raise RStyleError("vcov= and ssc= go with se_fit=True or interval=.")
    return frame.per_row(predicted)


def _report_unknown_levels(fit: "AbsorbedFit", frame: MemoryFrame) -> None:
    is_removed = np.zeros(len(frame), dtype=bool)
    names = absorbed_names(fit.frame)
    for name, groups, emptied in zip(names, absorbed(fit.frame), fit.emptied, strict=False):
        value, size = frame.variables[groups.variable], len(groups.levels)
        assert isinstance(value, Coded)
        others = [value.levels[size + j] for j in value.counts()[size:].nonzero()[0]]
        if others and (new := sorted(set(others).difference(emptied))):
            raise RStyleError(
                f"{name} has the new level {listing(new, 3)}, which the fit never saw, and so "
                "has no effect for. Drop those rows."
            )
        is_removed |= value.values >= size
    if is_removed.any():
        warn(
            f"{is_removed.sum():,} of the predictions are NaN: their groups were removed from the "
            "fit, and have no estimated effect."
        )
    has_pairs = len(fit.effects) > 1 and len(frame)
    if has_pairs and (apart := np.isnan(frame.collect(fit.absorbed_part))[~is_removed].sum()):
        warn(
            f"{apart:,} of the predictions can't be estimated, and are NaN: they combine "
            "levels of the fixed effects that no chain of fitted rows connects."
        )


def _with_errors(
    fit: "AbsorbedFit", frame: ModelFrame, predicted: Any, interval: str, level: float
) -> Any:
    if fit.effects or fit.family.link != "identity":
        raise RStyleError(
            "se_fit= and interval= are only for feols() without fixed effects, whose own errors "
            "are not computed. For intervals, fit the effects as factors with lm() or glm()."
        )
    critical = critical_value(confidence_level(level), fit.covariance.df)

    def of_block(block: Block) -> Floats:
        centre = predicted(block)
        variance = fit.covariance.variances_of(block.x()) + 0 * centre
        if interval == "none":
            return np.array([centre, variance**0.5]).T
        noise = fit.dispersion / block.or_ones(block.weights) if interval == "prediction" else 0
        margin = critical * np.sqrt(variance + noise)
        return np.array([centre, variance**0.5, centre - margin, centre + margin]).T

    return frame.per_row(of_block, ["fit", "se_fit", *["ci_low", "ci_high"] * (interval != "none")])

"""Models of one kind on the same rows, as `drop1`, `add1`, `step` and `Anova` compare them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats, consecutive_spans
from rstyle.core.errors import RStyleError, warn
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout, TermColumns, layout_of
from rstyle.formulas.terms import Term
from rstyle.numerics.significance import chisq_p

if TYPE_CHECKING:
    from rstyle.fit.capabilities import Likelihood

Blocks = Sequence[TermColumns]


Tests = dict[str, Floats]


class Submodel(NamedTuple):
    rank: int
    deviance: float
    fit: Any = None  # a linear model is measured without one


class Criterion(NamedTuple):
    """A penalty of `k` a coefficient, and a known dispersion or else 0."""

    scale: float
    k: float

    @classmethod
    def read(cls, scale: Any, k: Any) -> "Criterion":
        return cls(number("scale", scale, 0, 1e300), number("k", k, 0, 1e300))


def changes(models: Sequence[Submodel], values: Any) -> Floats:
    """How far each model's value is from the first one's; 0 if it has the same rank."""
    with np.errstate(invalid="ignore"):
        change = np.abs(np.subtract(values, values[0]), dtype=float)
    change[[model.rank == models[0].rank for model in models]] = 0.0
    change[0] = np.nan
    return change


def df_changes(models: Sequence[Submodel]) -> Floats:
    return changes(models, [model.rank for model in models])


class Submodels:
    """Fits models of the same kind as `fit`, made of the variables and rows of `frame`.

    A model is given by the columns of each of its terms. In a comparison, the first model is the
    one from which the others differ by a term.
    """

    tests: ClassVar[tuple[str, ...]] = ("Chisq", "LRT")
    needs_refits: ClassVar[bool] = True  # whether `step` fits each model that it arrives at

    def __init__(self, fit: "Likelihood", frame: ModelFrame) -> None:
        self.fit, self.frame = fit, frame
        self._terms, self._shapes = frame.design.terms, frame.design.shapes
        self._position = {label: v for v, label in enumerate(self._terms.variable_labels)}

    @property
    def own(self) -> Submodel:
        return _submodel(self.fit)

    def criterion_name(self, criterion: Criterion) -> str:
        return "AIC"

    def aic(self, model: Submodel, criterion: Criterion) -> float:
        """What `extractAIC` gives."""
        if criterion.scale:
            raise RStyleError("scale= is for a model with a dispersion, from lm() or glm().")
        return -2 * model.fit.log_likelihood() + criterion.k * self.edf(model)

    def edf(self, model: Submodel) -> int:
        return model.rank + (len(model.fit.nuisance) if self.fit.counts_nuisance else 0)

    def table(self, models: Sequence[Submodel], criterion: Criterion, own_aic: float) -> Tests:
        """A comparison without a test."""
        aic = np.array([self.aic(model, criterion) for model in models])
        return {"Df": df_changes(models), "AIC": aic}

    def test(self, models: Sequence[Submodel], criterion: Criterion, test: str) -> Tests:
        ratios = changes(models, [model.deviance for model in models])
        return {"LRT": ratios, "Pr(>Chi)": tail_p(ratios, df_changes(models))}

    def require_steps(self, criterion: Criterion) -> None:
        """Refuse a model from which `step` can't start."""

    def warn_if_perfect(self) -> None:
        """Such a fit's comparisons reflect only rounding error."""

    def refitted(self, frame: ModelFrame) -> "Likelihood":
        return self.fit.refitted(frame)

    def of_columns(self, columns: Sequence[int]) -> Submodel:
        return _submodel(self.refitted(self.frame.with_columns(columns)))

    def measure(self, blocks: Blocks) -> Submodel:
        fit = self.refitted(self._frame_of(blocks))
        if not fit.has_converged:
            warn("One of the models that are compared did not converge. Raise the fit's maxit=.")
        return _submodel(fit)

    def without(self, blocks: Blocks, positions: Sequence[int]) -> list[Submodel]:
        """Without each of these terms. As in R, the other terms keep their columns."""
        return [self.measure([*blocks[:i], *blocks[i + 1 :]]) for i in positions]

    def adding(
        self, model: Collection[frozenset[str]], candidates: Collection[frozenset[str]]
    ) -> list[Submodel]:
        """With each of these terms, coded as its own formula would be."""
        old, new = self._members(model), self._members(candidates)
        if self._all_get_contrasts(old, new):
            coded = self._coded(dict.fromkeys([*old, *new]))
            return self._with_each([coded[term] for term in old], [coded[term] for term in new])
        models = [list(self._coded(dict.fromkeys([*old, term])).values()) for term in new]
        self._prepare([block for blocks in models for block in blocks])
        return [self.measure(blocks) for blocks in models]

    def blocks(self, model: Collection[frozenset[str]]) -> Blocks:
        return list(self._coded(self._members(model)).values())

    def _with_each(self, blocks: Blocks, extras: Blocks) -> list[Submodel]:
        return [self.measure([*blocks, extra]) for extra in extras]

    def _prepare(self, blocks: Blocks) -> None:
        """Notice that these columns are about to be needed."""

    def _members(self, keys: Collection[frozenset[str]]) -> list[Term]:
        return [tuple(sorted([self._position[label] for label in key])) for key in keys]

    def _all_get_contrasts(self, old: list[Term], new: list[Term]) -> bool:
        """Whether the model has every margin that a factor needs, so no addition recodes it."""
        margins = {*old, *([()] if self._terms.intercept else [])}
        return all(
            term[:i] + term[i + 1 :] in margins
            for term in (*old, *new)
            for i, variable in enumerate(term)
            if self._shapes[variable].contrasts is not None
        )

    def _coded(self, members: Collection[Term]) -> dict[Term, TermColumns]:
        terms = replace(self._terms, members=tuple(sorted(members, key=len)))
        layout = layout_of(terms, tuple(self._shapes[v] for v in terms.predictors))
        return dict(zip(terms.members, layout.blocks, strict=True))

    def _spans(self, blocks: Blocks) -> list[slice]:
        """Where the blocks stand when they are set side by side."""
        return consecutive_spans((block.width for block in blocks), int(self._terms.intercept))

    def _frame_of(self, blocks: Blocks) -> ModelFrame:
        members = tuple(tuple(variable for variable, _ in block.parts) for block in blocks)
        placed = zip(blocks, self._spans(blocks), strict=True)
        layout = Layout(
            replace(self._terms, members=members),
            tuple(TermColumns(block.parts, span, block.chosen) for block, span in placed),
            ("",) * (self._terms.intercept + sum(block.width for block in blocks)),
        )
        return self.frame.with_layout(layout)


def _submodel(fit: "Likelihood") -> Submodel:
    return Submodel(fit.rank, fit.residual_deviance, fit)


def tail_p(chisq: Floats, df: Floats) -> Floats:
    return chisq_p(chisq, np.where(df > 0, df, np.nan))

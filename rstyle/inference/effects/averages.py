"""A model's means, their differences and their slopes, as functions of the parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import silenced
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.recipes import inputs_of
from rstyle.families.links import LINKS, Curve, Link
from rstyle.fit.base import Fit
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.effects.rows import Grouping, Rows
from rstyle.rlang.values import Value

Changed = Mapping[str, Value]

_STEP = 1e-5  # about the cube root of the machine's epsilon, as suits a central difference
_CHUNK_CELLS = 32_768  # draws x rows at a time, so that the work stays in a core's cache


class Steps(NamedTuple):
    """How far to move a variable for a numerical derivative."""

    least: float
    spread: float
    share: float = _STEP

    @classmethod
    def within(cls, observed: Floats) -> "Steps":
        spread = float(np.nanstd(observed)) or 1.0
        # Shorter ones drown in rounding.
        return cls(spread * (1e-3 if np.nanmin(observed) < 0 else 1e-7), spread)

    def at(self, x: Floats) -> Floats:
        """A share of the distance within which a term bends little: `log(x)` bends within x."""
        sizes = np.where(x == 0, 1.0, np.abs(x))
        return self.share * np.maximum(np.clip(sizes, self.least, self.spread), 1e-9 * np.abs(x))


@dataclass(frozen=True, eq=False)
class Averages:
    """Each result is draws x groups (or rows, if there is no grouping), and x categories if the
    model has them. What can't be estimated is NaN, and `flaws` says why."""

    model: Fit
    draws: Floats
    rows: Rows
    grouping: Grouping | None
    type: str = "response"
    to_first_order: bool = False  # whether the draws are so near that a tangent will do
    flaws: list[str] = field(default_factory=list)
    _last: list[Any] = field(default_factory=list, init=False)

    def means(self, changed: Changed) -> Floats:
        def of_block(block: Block) -> Floats:
            x, link = self._estimable(self._regressors(block)), self._link
            if self._is_linear:
                return self._linear(block, x)
            if link and self.to_first_order:
                return self._indexed(block, link.linkinv, x)
            return self._by_draws(block, lambda draws: self._expected(x, draws))

        return self._over(of_block, changed)

    def differences(self, low: Changed, high: Changed) -> Floats:
        if not self._is_linear:
            return self.means(high) - self._baseline(low)

        def of_blocks(below: Block, above: Block) -> Floats:
            """A difference may be estimable where neither mean is."""
            change = self._regressors(above)
            change -= self._regressors(below)
            return self._linear(below, self._estimable(change))

        return self._over(of_blocks, low, high)

    def slopes(self, name: str, steps: Steps, kind: str = "dydx") -> Floats:
        """In `kind`, an e for a d makes the change in y or in x a relative one.

        The regressors' derivative is numerical. That of a link is exact.
        """
        value, link = self.rows.values[name], self._link
        step = steps.at(value.values)
        ends = [value.values - step, value.values + step]
        widths = np.nan_to_num(ends[1] - ends[0], nan=1.0)
        units = value.values if kind.endswith("ex") else np.ones(len(value))

        def of_blocks(below: Block, above: Block) -> Floats:
            low, high = self._regressors(below), self._regressors(above)
            width, unit = widths[below.rows], units[below.rows]
            rates = self._estimable((high - low) / width)
            if self._is_linear and kind.startswith("dy"):
                return self._linear(below, rates * unit)
            x = self._estimable((low + high) / 2)
            if link:
                curve = link.mu_eta if kind.startswith("dy") else _relative_rate(link)
                return self._indexed(below, curve, x, rates * unit)
            reach = self._widened(x, rates, width, 10 * steps.share * steps.spread)

            def of_draws(draws: Floats) -> Floats:
                a, b = (self._expected(x + side * reach * rates, draws) for side in (-0.5, 0.5))
                change = b - a if kind.startswith("dy") else 2 * (b - a) / (b + a)
                return (change.swapaxes(1, -1) * (unit / reach)).swapaxes(1, -1)

            return self._by_draws(below, of_draws)

        return self._over(of_blocks, *({name: replace(value, values=end)} for end in ends))

    def why_no_slope(self, name: str, steps: Steps) -> str | None:
        """Across a jump, a difference quotient depends on its step. Between jumps, it is 0."""
        design = self.model.frame.design
        recipes = (design.recipes[key] for key in design.explanatory_keys)
        if all(len(recipe) == 1 or name not in inputs_of(recipe) for recipe in recipes):
            return None
        estimates = np.nan_to_num(self.model.estimates)[None]
        each_row = replace(self, draws=estimates, grouping=None, flaws=[])
        narrow, wide = (each_row.slopes(name, steps._replace(share=k * _STEP)) for k in (1, 2))
        if each_row.flaws:
            return each_row.flaws[0]
        rounding = 1e-6 * np.abs(each_row.means({})).max() / steps.spread
        if not np.allclose(narrow.mean(axis=1), wide.mean(axis=1), 0.01, rounding, equal_nan=True):
            return "the model jumps at some of its values"
        is_every_row = self.rows.weights is not None and len(self.rows) == self.model.frame.nobs
        if is_every_row and not narrow.any():
            return "the model changes with it only in jumps"
        return None

    def _baseline(self, low: Changed) -> Floats:
        """Each level of a factor is compared with the same one, which is averaged only once."""
        if self._last[:1] != [low]:
            self._last[:] = low, self.means(low)
        return cast(Floats, self._last[1])

    def unknown(self, flaw: str) -> Floats:
        self.flaws.append(flaw)
        count = len(self.model.frame.design.categories)
        size = len(self.rows) if self.grouping is None else self.grouping.size
        return np.full((len(self.draws), size, *[count] * bool(count)), np.nan)

    @property
    def _link(self) -> Link | None:
        if not isinstance(self.model, LinearPredictor):
            return None
        return LINKS["identity"] if "link" in self.type else self.model.family.link_functions

    @property
    def _is_linear(self) -> bool:
        return self._link is not None and self._link.name == "identity"

    def _over(self, of_blocks: Callable[..., Floats], *settings: Changed) -> Floats:
        """Gather a function of the same block of rows under each setting."""
        design = self.model.frame.design
        with silenced():  # a spline would warn of a step past its boundary knot
            frames: list[MemoryFrame] = [design.on(self.rows.setting(each)) for each in settings]
        if any(frame.omitted for frame in frames):
            return self.unknown("a term is undefined at some of the values that it needs")
        first, *others = frames
        twins = {block: [each.blocks[i] for each in others] for i, block in enumerate(first.blocks)}
        _ = self.model.estimable  # this may go through the rows, which a block must not do

        def of_block(block: Block) -> Floats:
            with np.errstate(all="ignore"):
                return of_blocks(block, *twins[block])

        if self.grouping is None:
            return np.concatenate([of_block(block) for block in first.blocks], axis=1)
        return first.total(of_block)

    def _regressors(self, block: Block) -> Floats:
        """Columns x rows. The last is the offset."""
        x, offset = self.model.regressors(block)
        return np.vstack([x.T, np.zeros(block.size) if offset is None else offset])

    def _estimable(self, x: Floats) -> Floats:
        known = self.model.estimable(x[:-1].T)
        if known.all():
            return x
        self.flaws.append("the fit has aliased columns that leave it open")
        return np.where(known, x, np.nan)

    def _expected(self, x: Floats, draws: Floats) -> Floats:
        predicted = self.model.other_predictions.get(self.type, self.model.expected)
        return predicted(x[:-1].T, x[-1], draws)

    def _total(self, block: Block, values: Floats) -> Floats:
        return values if self.grouping is None else self.grouping.total(values, block.rows)

    def _by_draws(self, block: Block, of_draws: Callable[[Floats], Floats]) -> Floats:
        step = max(_CHUNK_CELLS // block.size, 1)
        chunks = (self.draws[i : i + step] for i in range(0, len(self.draws), step))
        return np.concatenate([self._total(block, of_draws(draws)) for draws in chunks])

    def _linear(self, block: Block, x: Floats) -> Floats:
        """The rows are averaged once, and not for each draw."""
        return _predictor(self._total(block, x), self.draws)

    def _indexed(
        self, block: Block, curve: Curve, x: Floats, rates: Floats | None = None
    ) -> Floats:
        """A curve of the linear predictor of `x`, times that of any `rates`; or its tangent."""
        if not self.to_first_order:
            assert rates is not None
            return self._by_draws(block, lambda d: curve(_predictor(x, d)) * _predictor(rates, d))
        beta = np.nan_to_num(self.model.estimates)
        eta = _predictor(x, beta)
        height, rise = curve(eta), _derivative(curve, eta)
        if rates is None:
            value, gradient = height, x[:-1] * rise
        else:
            rate = _predictor(rates, beta)
            value, gradient = height * rate, x[:-1] * (rise * rate) + rates[:-1] * height
        return self._total(block, value[None]) + (self.draws - beta) @ self._total(block, gradient)

    def _widened(self, x: Floats, rates: Floats, width: Floats, most: float) -> Floats:
        """The steps near 0 are short in case of a log. Where the mean hardly feels them, longer
        ones keep more digits."""
        beta = np.nan_to_num(self.model.estimates)[None]
        low, high = (self._expected(x + side * width * rates, beta) for side in (-0.5, 0.5))
        change = np.abs(high / low - 1).reshape(len(width), -1).max(axis=1)
        return np.fmax(width, np.fmin(1e-4 * width / change, most))


def _predictor(x: Floats, draws: Floats) -> Floats:
    return draws @ x[:-1] + x[-1]


def _derivative(curve: Curve, eta: Floats) -> Floats:
    # A step relative to eta keeps clear of a pole at 0, such as the inverse link has.
    step = _STEP * np.where(np.isfinite(curve(np.zeros(1))), np.maximum(abs(eta), 1), abs(eta))
    return (curve(eta + step) - curve(eta - step)) / (2 * step)


def _relative_rate(link: Link) -> Curve:
    return lambda eta: link.mu_eta(eta) / link.linkinv(eta)

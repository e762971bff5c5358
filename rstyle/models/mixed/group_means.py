"""A mixed model's mean with more of its randomness: averaged over groups, or with the errors of
some groups' own effects."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, Ints, Mask, plus_offset
from rstyle.core.room import require_dense_room
from rstyle.design.block import Block
from rstyle.families.family import Family
from rstyle.fit.capabilities import Outcomes, SeveralMeans
from rstyle.fit.separation import Separation
from rstyle.inference.means.modes import HasModes, Mode
from rstyle.inference.simulation.resamples import OwnResamples
from rstyle.models.mixed.conditional import FittedGroups, needing
from rstyle.models.mixed.prediction_errors import PredictionErrors
from rstyle.numerics.covariance import Covariance, repaired_root

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

_REACH = 7.5  # standard deviations of the effects, over which a mean is averaged
_FEWER_GROUPS = "Name fewer groups at a time."


class Named(NamedTuple):
    """Some groups of one random term."""

    term: int
    levels: Ints


class GroupMeans(HasModes, Outcomes, OwnResamples, SeveralMeans):
    """After β, its parameters are the errors of the `named` groups' modes. Its regressors have a
    column for each, and then the variance of the effects that are `averaged` over."""

    source: "MixedFit"  # whose modes are those that are held
    family: Family
    averaged: Sequence[int]  # positions of terms
    named: Sequence[Named]

    @classmethod
    def of(cls, model: "MixedFit", averaged: Sequence[int], named: Sequence[Named] = ()) -> Self:
        terms = model.z.terms
        held, others = [each.term for each in model.modes], [terms[t] for t in averaged]
        errors = np.zeros(sum(len(terms[t].names) * len(levels) for t, levels in named))
        return cls(
            call=model.call,
            frame=needing(model.z.frame, held, FittedGroups, others),
            estimates=np.append(model.estimates, errors),
            source=model,
            family=model.family,
            averaged=averaged,
            named=named,
        )

    @property
    def mean_note(self) -> str | None:
        return self.source.mean_note

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        terms = self.source.z.terms
        return self.layout.names + tuple(
            f"{name}|{terms[t].groups.label} {terms[t].groups.levels[level]}"
            for t, levels in self.named
            for name in terms[t].names
            for level in levels
        )

    @property
    def parameter_columns(self) -> Ints:
        columns = np.arange(len(self.estimates))
        return np.where(columns < len(self.layout.names), columns, -1)

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return self.parameter_names + ("(variance)",) * bool(self.averaged)

    def regressors(self, block: Block) -> tuple[Floats, Floats | None]:
        (x, offset), terms = self.source.regressors(block), self.source.z.terms
        columns = [x.T]
        for t, levels in self.named:
            require_dense_room(block.size, len(levels) * len(terms[t].names), _FEWER_GROUPS, 2)
            is_own = terms[t].groups.codes(block) == levels[:, None]
            columns += [column * is_own for column in block.columns(terms[t].layout)]
        if self.averaged:
            columns.append(self.source.random_variance(block, self.averaged)[None])
        return np.vstack(columns).T, offset

    @cached_property
    def estimable(self) -> Callable[[Floats], Mask]:
        return partial(_by_first_columns, self.source.estimable, len(self.layout.names))

    @cached_property
    def covariance(self) -> Covariance:
        """The effects make up for some of β's error, and have an error of their own beside."""
        own, z, width = self.source.covariance, self.source.z, len(self.layout.names)
        if not self.named:
            return own
        places = list(z.by_term(np.arange(z.size)))  # type: ignore[arg-type]
        wanted = np.concatenate(
            [places[t][:, levels] for t, levels in self.named], axis=None
        ).astype(int)
        require_dense_room(z.size, len(wanted), _FEWER_GROUPS, copies=4)
        errors, picked = PredictionErrors(self.source), np.zeros((z.size, len(wanted)))
        picked[wanted, np.arange(len(wanted))] = 1
        sides = errors.factor.to_spherical(picked)
        conditional = repaired_root(self.source.dispersion * sides.T @ errors.factor.solve(sides))
        beside = np.zeros((len(own.kept), conditional.shape[1]))
        made_up = errors.made_up[:, : self.source.rank]
        bases = (np.kron(z.terms[t].basis, np.eye(len(levels))) for t, levels in self.named)
        of_effects = linalg.block_diag(*bases) @ np.hstack([-sides.T @ made_up, conditional])
        kept = np.append(own.kept, np.arange(width, len(self.estimates)))
        return Covariance(kept, np.vstack([np.hstack([own.factor, beside]), of_effects]), math.inf)

    @property
    def separation(self) -> Separation | None:
        found, more = self.source.separation, len(self.estimates) - len(self.source.estimates)
        return found and found._replace(elsewhere=np.pad(found.elsewhere, [(0, 0), (0, more)]))

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return self.outcome_laws(x, offset, draws)[..., 0]

    def outcome_laws(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        """The mean; and the linear predictor, with its standard deviation among groups."""
        eta = plus_offset(draws @ x[:, : draws.shape[1]].T, offset)
        spread = np.sqrt(x[:, -1].clip(0)) if self.averaged else np.zeros(len(x))
        mu = normal_mean(self.family, eta, spread)
        if not self.family.validmu(mu):
            mu[[not self.family.validmu(row) for row in mu]] = np.nan
        return np.stack(np.broadcast_arrays(mu, eta, spread), axis=-1)

    def modes(self) -> dict[str, Mode]:
        return {"response": Mode(self.expected, "response")}

    def means_of(self, laws: Floats) -> Floats:
        return laws[..., 0]

    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        """Each draw of each scenario is in a new group of its own."""
        eta = generator.normal(mu[..., 1], mu[..., 2])
        return self.family.draw(self.family.linkinv(eta), nuisance, generator)

    @property
    def nuisance(self) -> dict[str, float]:
        return {"dispersion": self.source.dispersion}

    @property
    def why_no_outcomes(self) -> str | None:
        if not self.averaged or self.family.link in self.family.safe_links:
            return None
        return f"With the {self.family.link} link, a new group may have {self.out_of_range}."

    @property
    def out_of_range(self) -> str:
        return self.source.out_of_range

    @property
    def weights_scale_noise(self) -> bool:
        return self.frame.is_weighted and self.source.residual_deviation is not None

    def resample(self) -> Any:
        return self.of(self.source.resample(), self.averaged)


def _by_first_columns(estimable: Callable[[Floats], Mask], width: int, x: Floats) -> Mask:
    return estimable(x[:, :width])


def normal_mean(family: Family, eta: Floats, spread: Floats) -> Floats:
    """The mean of the inverse link, about `eta` with these standard deviations.

    The trapezoid rule converges fast once its steps are shorter than the link's bend.
    """
    if family.link == "identity" or not np.any(spread > 0):
        return family.linkinv(eta).copy()
    if family.link == "log":
        return family.linkinv(eta + spread**2 / 2)
    steps = math.ceil(2.5 * _REACH * np.clip(np.nanmax(spread), 0.6, 100))
    nodes = np.linspace(-_REACH, _REACH, 2 * steps + 1)
    weights, total = np.exp(-(nodes**2) / 2), np.zeros(eta.shape)
    for node, weight in zip(nodes, weights / weights.sum(), strict=True):
        total += weight * family.linkinv(eta + node * spread)
    return total

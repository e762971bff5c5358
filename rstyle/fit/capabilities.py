"""What a kind of model may have. A verb asks for one of these, and refuses a fit without it."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import Fit, component
from rstyle.fit.separation import Separation
from rstyle.fit.submodels import Submodels
from rstyle.numerics.covariance import Covariance

REML_IS_OF_ONE_DESIGN = "REML likelihoods with different fixed effects can't be compared."


class HasCovariance(Fit):
    """Gives Wald tests and intervals, the delta method, and draws of the parameters."""

    role = "standard errors"
    wald_statistic: ClassVar[str] = "Chisq"  # or "F", and then `coeftest` uses t
    lists_aliased: ClassVar[bool] = True  # whether R's `vcov` has rows for aliased parameters
    wald_term_tests: ClassVar[tuple[str, ...]] = ()  # if `Anova` offers these and no others

    dispersion: float = 1.0  # the factor of the covariance that is estimated, if one is

    @property
    @abstractmethod
    def covariance(self) -> Covariance:
        """The model's own."""

    def named_covariance(self, vcov: Any) -> Covariance | None:
        """What a name or a formula in `vcov=` means, if this kind has rules of its own."""
        return None

    @property
    def kept_names(self) -> list[str]:
        """Of the parameters that are not aliased."""
        names = self.parameter_names
        return [names[j] for j in self.covariance.kept]

    def chosen(self, parm: Any) -> list[int]:
        """The parameters that `parm=` picks for intervals."""
        return positions_among("parm", parm, self.parameter_names)

    def perturbed(self, errors: Floats) -> Floats:
        """The estimates plus each row of errors. A kind with bounded parameters keeps to the
        bounds, by adding them on another scale: the same to first order, as in the delta method."""
        return np.nan_to_num(self.estimates) + errors

    @component
    def df_residual(self) -> Any:
        return self.observations - self.rank

    @property
    def separation(self) -> Separation | None:
        return None

    def lmtest_df(self, vcov: Any) -> float | None:
        """The default of `coeftest` and `coefci`. None stands for the covariance's own."""
        return None if self.wald_statistic == "F" else math.inf

    def at_dispersion(self, dispersion: float | None) -> Self:
        """The fit with its dispersion taken as known, if one is given."""
        if dispersion is not None:
            raise RStyleError("dispersion= is for a glm.")
        return self


class Dispersed(HasCovariance):
    """Its `dispersion` is the variance of an error, or a factor of that. Gives `sigma`."""

    role = "a residual variance, as lm() has"

    @property
    def nuisance(self) -> dict[str, float]:
        return {"dispersion": self.dispersion}


class Absorbing(HasCovariance):
    """May have effects of groups that are no parameters. The covariance then covers differences
    within a group, but not the level of a mean."""

    @property
    @abstractmethod
    def absorbed_names(self) -> list[str]:
        """Such as "firm" and "firm^year"."""

    @abstractmethod
    def absorbed_covariance(self, levels: Ints) -> Floats:
        """Of some rows' sums of the effects, for given coefficients. `levels` has a row of codes
        for each of the design's groups."""


def absorbed_by(fit: Fit) -> list[str]:
    return fit.absorbed_names if isinstance(fit, Absorbing) else []


class SeveralMeans(Fit):
    """Has more than one mean, such as a group's own and the average. `expected` is one of them."""

    @property
    @abstractmethod
    def mean_note(self) -> str | None:
        """What a printout must say of which it is."""


def mean_notes(fit: Fit) -> tuple[str, ...]:
    return (fit.mean_note,) if isinstance(fit, SeveralMeans) and fit.mean_note else ()


class HasLikelihood(HasCovariance):
    """Gives `logLik` and AIC."""

    role = "a likelihood"

    @abstractmethod
    def log_likelihood(self) -> float: ...

    @property
    def is_restricted(self) -> bool:
        """Whether the likelihood is REML's: that of the residuals, and so of one design only."""
        return False


class Likelihood(HasLikelihood):
    """Gives likelihood ratios, `drop1` and `step`."""

    role = "a likelihood that it can maximise again on other columns"
    plural: ClassVar[str] = "Models"  # in the heading of a comparison
    counts_nuisance: ClassVar[bool] = False  # whether `extractAIC` does, as `AIC` always does

    residual_deviance: float

    def log_likelihood(self) -> float:
        return -self.residual_deviance / 2

    @abstractmethod
    def refitted(self, frame: ModelFrame) -> Self:
        """The same model on other columns, or with other weights, of the same rows."""

    @property
    def refits_exactly(self) -> bool:
        """Whether `refitted` gives what the call would."""
        return True

    @property
    def has_converged(self) -> bool:
        return True

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        """Equal for two fits of which one may be a special case of the other."""
        return (type(self),)

    def submodels(self, frame: ModelFrame) -> Submodels:
        if self.is_restricted:
            raise RStyleError(f"{REML_IS_OF_ONE_DESIGN} Fit by maximum likelihood.")
        return Submodels(self, frame)

    def reestimating_submodels(self, frame: ModelFrame) -> Submodels:
        """The same, but each estimates afresh what those hold fixed, such as theta."""
        return self.submodels(frame)


class Profiled(Likelihood):
    """Gives intervals from the profile likelihood."""

    @abstractmethod
    def holding(
        self, index: int, value: float, last: Floats, ahead: Floats
    ) -> tuple[Floats, float]:
        """The estimates and the deviance when one parameter is held at a value.

        It may start from the estimates at the `last` value, or from a guess `ahead` of them.
        """

    def profile_limits(self, index: int, level: float) -> list[float] | None:
        """One parameter's interval, if the kind does not read it off the grid of R's glm."""
        return None


class Scores(HasCovariance):
    """Gives every sandwich."""

    role = "a score for each row"
    cluster_type: ClassVar[str] = "HC0"  # the default of `vcovCL`

    @abstractmethod
    def scores(self, block: Block) -> Floats:
        """Parameters x rows, without the aliased ones, as a new array."""

    def score_columns(self, block: Block) -> Floats:
        """The same, before each row was multiplied by its residual, if that is how they arise."""
        raise RStyleError(
            "This covariance needs scores that are one residual times the regressors. "
            f"{self.why_not()}"
        )

    @property
    def scored_rows(self) -> int:
        """The n of a sandwich's adjustments."""
        return self.frame.nobs

    @property
    def score_scale(self) -> float:
        """By which `estfun` divides, and `bread` multiplies. No sandwich depends on it."""
        return 1.0

    @property
    def total_leverage(self) -> int:
        """How many parameters the rows determine, counting any that were absorbed."""
        return self.rank

    @property
    def bread_root(self) -> Floats:
        """S, with S S' the inverse of the derivative of minus the total score."""
        return self.covariance.factor

    def meat(self, inflation: Callable[[Block], Floats] | None = None) -> Floats:
        """The sum over the rows of the outer products of S' times the scores, each inflated."""
        root = self.bread_root

        def of_block(block: Block) -> Floats:
            whitened = root.T @ self.scores(block)
            return (whitened if inflation is None else whitened * inflation(block)) @ whitened.T

        return self.frame.total(of_block)


class Indexed(Scores):
    """Knows each row's unit and time, which the covariances of a panel then take by default."""

    @property
    @abstractmethod
    def panel_index(self) -> Any:
        """As `cluster=` takes them."""


def snapped(hat: Floats, nearly_one: float = 1 - 1e-10) -> Floats:
    """A leverage within rounding error of 1 is 1."""
    return np.where(hat > nearly_one, 1.0, hat)


class Leverages(Scores):
    """Gives the sandwiches that make up for leverage, from HC2 on."""

    @abstractmethod
    def leverages(self) -> Callable[[Block], Floats]:
        """The diagonal of the hat matrix; exactly 1 for a row that alone sets a coefficient."""


class Outcomes(Fit):
    """Gives the predicted values of `sim`."""

    role = "a distribution for the response"

    def outcome_laws(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        """What sets the distribution of each of draws x rows. By default the mean does. A kind for
        which it takes more has a further axis, and says in `means_of` where the mean is."""
        return self.expected(x, offset, draws)

    def means_of(self, laws: Floats) -> Floats:
        return laws

    @abstractmethod
    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        """An outcome for each of `outcome_laws`. `nuisance` has a row for each draw."""

    def draw_nuisance(self, inflation: Floats, generator: np.random.Generator) -> Floats:
        """A row for each draw, whose covariance was multiplied by `inflation`."""
        return np.outer(inflation, list(self.nuisance.values()))

    def nuisance_of(self, refit: Self) -> list[float]:
        """The same row, from a refit to a resample."""
        return list(refit.nuisance.values())

    @property
    def why_no_outcomes(self) -> str | None:
        return None

    @property
    def weights_scale_noise(self) -> bool:
        """Whether a row's weight divides its nuisance parameter, a dispersion."""
        return False

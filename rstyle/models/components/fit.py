"""The regression on one number of components, as a `Fit`."""

from typing import Annotated, Any, ClassVar

from rstyle.core.arguments import one_of
from rstyle.core.errors import RStyleError
from rstyle.core.frozen import Frozen
from rstyle.core.verbs import verb_method
from rstyle.design.matrices import has_names
from rstyle.fit.base import component
from rstyle.fit.fitter import Fitter
from rstyle.fit.shrunken import ShrunkenFit
from rstyle.labelled.classes import Printed
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import format_number


def _read_ncomp(name: str, given: Any) -> Any:
    if has_names(given):
        raise RStyleError("The second argument is ncomp, as in R. Name the frame: data=.")
    return given


class ComponentsArguments(Fitter):
    """What the results need to know of their fitter."""

    searches = True
    title: ClassVar[str]
    algorithm: ClassVar[str]

    ncomp: Annotated[Any, _read_ncomp] = None
    method: str = ""
    scale: Any = False
    center: bool = True
    validation: Annotated[str, one_of("none", "CV", "LOO")] = "none"
    _choice: str | None = None  # the call gives one `Fit`: with "ncomp" components, or by "cv"

    @property
    def _wanted(self) -> Any:
        return self.ncomp if self._choice == "ncomp" else "cv"


class ComponentsFit(ShrunkenFit):
    reported = ("response", "nobs", "ncomp", "r_squared")
    noun = "A fit to components"
    cause = "leaving some out"

    heading: str
    count: int
    is_tuned: bool
    explained: float  # the share of the predictors' variance

    @component
    def ncomp(self) -> int:
        return self.count

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        share = 1 - self.residual_deviance / self.null_deviance if self.null_deviance else 0.0
        return {"ncomp": self.count, "r_squared": share, "deviance": self.residual_deviance}

    def lines(self) -> list[str]:
        how = ", chosen by cross-validation" * self.is_tuned
        plural = "s" * (self.count != 1)
        return [*super().lines(), f"{self.heading} on {self.count} component{plural}{how}", ""]

    @verb_method
    def summary(self) -> "ComponentsSummary":
        """The coefficients and the variance explained, with no tests."""
        return ComponentsSummary(
            coefficients=self.coefficients,
            ncomp=self.count,
            r_squared=self.statistics()["r_squared"],
            explvar=100 * self.explained,
            _fit=self,
        )


class ComponentsSummary(Frozen, Printed):
    coefficients: Any
    ncomp: int
    r_squared: float
    explvar: float
    _fit: ComponentsFit

    def lines(self) -> list[str]:
        x, y = (format_number(v, model_digits()) for v in (self.explvar, 100 * self.r_squared))
        return [*self._fit.lines(), f"Variance explained: {x}% of X, {y}% of the response", ""]

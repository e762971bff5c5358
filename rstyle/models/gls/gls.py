"""`gls`, and its arguments."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from rstyle.core.arguments import one_of, public
from rstyle.core.errors import RStyleError
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter, control_of
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import Terms
from rstyle.models.gls.errors import Errors
from rstyle.models.gls.fit import GlsFit
from rstyle.models.gls.structures import Structure, varFixed
from rstyle.rlang.syntax.deparse import label
from rstyle.rlang.syntax.tree import Node

# These steer nlme's search, which does not change the optimum.
_CONTROLS = (
    *("maxIter", "msMaxIter", "tolerance", "msTol", "msVerbose", "singular_ok", "returnObject"),
    *("apVar", "opt", "optimMethod", "minAbsParApVar", "natural"),
)


@public
def gls(
    model: Any,
    data: Any = None,
    correlation: Structure | None = None,
    weights: Any = None,
    subset: Any = None,
    method: str = "REML",
    na_action: str | None = None,
    control: Mapping[str, Any] | None = None,
    verbose: bool = False,
    *,
    contrasts: Mapping[str, Any] | None = None,
) -> Fit:
    """Generalized least squares, for errors that are correlated or differ in variance, as in nlme.

    model: the formula.
    correlation: `corAR1()` or `corCompSymm()`.
    weights: `varIdent()`, `varPower()`, `varExp()`, or "~ v" for variances proportional to v.
    method: "REML", or "ML" to compare models with different terms.
    na_action: by default a missing value is refused, since dropping a row changes a series.
    control, verbose: accepted for nlme's optimiser, and without effect.

    >>> fit = gls("Employed ~ GNP + Population", data("longley"), corAR1(form="~ Year"))
    >>> coef(fit).round(4)
    (Intercept)         GNP  Population
       101.8581      0.0721     -0.5485
    """
    arguments = dict(locals())
    call = Call.record(gls, GeneralizedLeastSquares, arguments.pop("model"), **arguments)
    return replace(call, arguments=call.arguments._replace(na_action=na_action or "na.fail")).run()


@public
def glsControl(**settings: Any) -> dict[str, Any]:
    """Settings of nlme's optimiser. They are accepted, and `gls` finds the optimum regardless.

    >>> glsControl(maxIter=100)
    {'maxIter': 100}
    """
    return _read_control("control", settings)


def _read_control(name: str, given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping) and "sigma" in given:
        raise RStyleError("gls() can't hold sigma= fixed: it always estimates it.")
    return control_of(*_CONTROLS)(name, given)


def _read_correlation(name: str, given: Any) -> Structure:
    if not isinstance(given, Structure) or not given.kind.startswith("cor"):
        raise RStyleError(
            'correlation= takes corAR1(form="~ time | group") or corCompSymm(form="~ 1 | group"). '
            "A variance function goes in weights=."
        )
    return given


def _read_weights(name: str, given: Any) -> Structure:
    if isinstance(given, Formula) or (isinstance(given, str) and "~" in given):
        return varFixed(given)
    if isinstance(given, Structure) and given.kind.startswith("var"):
        return given
    raise RStyleError(
        'In gls(), weights= describes variances: varIdent(), varPower(), or "~ v" where they are '
        'proportional to v. For the weights w of lm(), write "~ 1/w".'
    )


class GeneralizedLeastSquares(Fitter):
    formula_name: ClassVar[str] = "model"

    correlation: Annotated[Structure | None, _read_correlation] = None
    weights: Annotated[Structure | None, _read_weights] = None
    method: Annotated[str, one_of("REML", "ML")] = "REML"
    control: Annotated[Any, _read_control] = None
    verbose: bool = False

    @property
    def expressions(self) -> Mapping[str, Node | None]:
        given = {"correlation": self.correlation, "weights": self.weights}
        return {name: each.form.tree if each else None for name, each in given.items()}

    def designs(self, terms: Terms) -> Terms:
        """The structures' variables are in no term: they choose rows, and new data needs none."""
        given = filter(None, (self.correlation, self.weights))
        variables = tuple(node for each in given for node in each.variables)
        return terms.plus(
            Terms(terms.formula, variables, tuple(map(label, variables)), (), (), True)
        )

    def __call__(self, call: Call) -> Fit:
        call.data.in_memory("gls(), which sorts the rows by group and time,")
        frame = call.model_frame().in_memory("gls()")
        if not frame.design.layout.names:
            raise RStyleError("gls() needs a model with a coefficient to estimate.")
        errors = Errors.of(frame, self.correlation, self.weights)
        return GlsFit.of(call, frame, errors, self.method == "REML").warned()

"""What a user asks of the errors: a structure for their correlation, and one for their variance."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from rstyle.core.arguments import number, public
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import Formula, as_formula
from rstyle.labelled.classes import Printed
from rstyle.printing.numbers import format_numbers
from rstyle.printing.vectors import named_vector
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Argument, Chain, Node, Number, names_in

FITTED = parse("fitted(.)")

Values = float | Mapping[str, float] | None  # for every stratum, or for those named


@dataclass(frozen=True, eq=False, repr=False)
class Structure(Printed):
    kind: str  # the name of the function that makes it
    form: Formula
    covariate: Node | None
    groups: tuple[Node, ...]
    value: Values  # where the search starts
    fixed: Values

    @classmethod
    def of(cls, kind: str, form: Any, value: Values, fixed: Values) -> Self:
        form = as_formula(form)
        match form.predictors:
            case Chain([covariate, Chain(groups, operators)], ["|"]) if {*operators} <= {*"/*"}:
                pass
            case Chain([covariate, group], ["|"]):
                groups = (group,)
            case covariate:
                groups = ()
        joins = (set(each.operators) for each in (covariate, *groups) if isinstance(each, Chain))
        if form.response is not None or any(each & set("+|:") for each in joins):
            raise RStyleError(
                f'{kind}() takes a form such as "~ time | group", with one variable before the '
                f'bar and groups joined by "/" or "*", not "{form.text}". Put a sum in I().'
            )
        if covariate != FITTED and "." in names_in(form.tree):
            raise RStyleError(f'In the form of {kind}(), "." may only stand in "fitted(.)".')
        return cls(kind, form, None if covariate == Number(1) else covariate, groups, value, fixed)

    @property
    def variables(self) -> tuple[Node, ...]:
        """Those that come from the data."""
        own = () if self.covariate in (None, FITTED) else (self.covariate,)
        return (*filter(None, own), *self.groups)

    @property
    def as_written(self) -> Node:
        """For a call to print."""
        if self.kind == "varFixed":
            return Apply(self.kind, (Argument(None, self.form.tree),))
        given = {"value": self.value, "form": self.form.tree, "fixed": self.fixed}
        if self.kind.startswith("cor") and self.fixed is not None:
            given["fixed"] = parse("TRUE")
        return Apply(
            self.kind, tuple(Argument(k, _tree(v)) for k, v in given.items() if v is not None)
        )

    def lines(self) -> list[str]:
        return [deparse(self.as_written)]


def _tree(value: Any) -> Node:
    if isinstance(value, Mapping):
        return Apply("c", tuple(Argument(name, _tree(each)) for name, each in value.items()))
    return parse(repr(value)) if isinstance(value, float) else value


def parameter_lines(values: Mapping[str, float]) -> list[str]:
    return named_vector(format_numbers(values.values()), list(values))


def _correlation(kind: str, value: Any, form: Any, fixed: bool) -> Structure:
    if isinstance(value, str):
        raise RStyleError(f'{kind}() takes a starting value first. Write form="{value}".')
    if not abs(start := number("value", value)) < 1:
        raise RStyleError(f"value= is a correlation, and must lie between -1 and 1, not {value!r}.")
    found = Structure.of(kind, form, start or None, start if fixed else None)
    if found.covariate == FITTED:
        raise RStyleError(f"{kind}() can't depend on fitted(.).")
    return found


@public
def corAR1(value: float = 0, form: Any = "~1", fixed: bool = False) -> Structure:
    """AR(1) errors for `gls`: those that are k steps apart have the correlation Phi^k.

    form: "~ time | group". Times are whole steps apart, and may have gaps; without any, the rows
        of a group are taken in order. Errors in different groups are independent.
    value, fixed: a starting value for Phi, and whether to hold it there.

    >>> fit = gls("Employed ~ GNP", data("longley"), corAR1(form="~ Year"))
    >>> round(intervals(fit).corStruct.loc["Phi", "est."], 3).item()
    0.323
    """
    return _correlation("corAR1", value, form, fixed)


@public
def corCompSymm(value: float = 0, form: Any = "~1", fixed: bool = False) -> Structure:
    """Compound symmetry for `gls`: any two errors in a group have the correlation Rho.

    form: "~ 1 | group".
    value, fixed: a starting value for Rho, and whether to hold it there.

    >>> fit = gls("extra ~ group", data("sleep"), corCompSymm(form="~ 1 | ID"))
    >>> round(intervals(fit).corStruct.loc["Rho", "est."], 3).item()
    0.79
    """
    return _correlation("corCompSymm", value, form, fixed)


def _by_stratum(kind: str, name: str, given: Any) -> Values:
    if isinstance(given, str):
        raise RStyleError(f'{kind}() takes numbers for {name}=. Write form="{given}".')
    if isinstance(given, Mapping | pd.Series):
        return {str(stratum): number(name, each, -1e300, 1e300) for stratum, each in given.items()}
    return None if given is None else number(name, given, -1e300, 1e300)


def _variance(kind: str, value: Any, form: Any, fixed: Any) -> Structure:
    value, fixed = _by_stratum(kind, "value", value), _by_stratum(kind, "fixed", fixed)
    return Structure.of(kind, form, value, fixed)


@public
def varIdent(value: Any = None, form: Any = "~1", fixed: Any = None) -> Structure:
    """For `gls`: each stratum has its own standard deviation, as a multiple of the first one's.

    form: "~ 1 | stratum", or "~ 1 | a * b" for each combination.
    value, fixed: dicts by stratum, of multiples to start from and to hold.

    >>> fit = gls("len ~ supp", data("ToothGrowth"), weights=varIdent(form="~ 1 | supp"))
    >>> round(intervals(fit).varStruct.loc["OJ", "est."], 3).item()
    0.799
    """
    found = _variance("varIdent", value, form, fixed)
    if not found.groups:
        raise RStyleError('varIdent() needs strata after a bar, as in form="~ 1 | group".')
    for given in (found.value, found.fixed):
        if isinstance(given, float) or min((given or {}).values(), default=1) <= 0:
            raise RStyleError('value= and fixed= take positive multiples by stratum: {"b": 2}.')
    return found


@public
def varPower(value: Any = None, form: Any = "~fitted(.)", fixed: Any = None) -> Structure:
    """For `gls`: the standard deviation is proportional to |covariate|^power.

    form: "~ covariate", or "~ covariate | stratum" for a power in each. "fitted(.)" is the mean.
    value, fixed: powers to start from and to hold: a number, or a dict by stratum.

    >>> fit = gls("dist ~ speed", data("cars"), weights=varPower(form="~ speed"))
    >>> round(intervals(fit).varStruct.loc["power", "est."], 3).item()
    0.8
    """
    return _of_covariate(_variance("varPower", value, form, fixed))


@public
def varExp(value: Any = None, form: Any = "~fitted(.)", fixed: Any = None) -> Structure:
    """For `gls`: the standard deviation is proportional to exp(expon * covariate).

    The arguments are those of `varPower`. Here the covariate may be 0.

    >>> fit = gls("dist ~ speed", data("cars"), weights=varExp(form="~ speed"))
    >>> round(intervals(fit).varStruct.loc["expon", "est."], 2).item()
    0.06
    """
    return _of_covariate(_variance("varExp", value, form, fixed))


@public
def varFixed(value: Any) -> Structure:
    """For `gls`: the variance is proportional to |v|, where `value` is "~ v".

    >>> fit = gls("dist ~ speed", data("cars"), weights=varFixed("~ speed"))
    >>> round(coef(fit)["speed"], 3).item()
    3.633
    """
    found = Structure.of("varFixed", value, None, 0.5)
    if found.covariate is None or found.groups:
        raise RStyleError('Variances proportional to v are written "~ v", with no bar.')
    return found


def _of_covariate(found: Structure) -> Structure:
    if found.covariate is None:
        raise RStyleError(f'{found.kind}() needs a covariate, as in form="~ x" or "~ fitted(.)".')
    return found

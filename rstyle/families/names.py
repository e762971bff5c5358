"""The functions that name a family and its link, as in `binomial("probit")`."""

import functools
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, listing, suggestion
from rstyle.families import standard
from rstyle.families.family import Family
from rstyle.families.links import LINKS, Link
from rstyle.rlang.library.transforms import logit
from rstyle.rlang.syntax.tree import Apply, Argument, Name, Node, Number, String

PROBABILITY_LINKS = ("logit", "probit", "cloglog", "cauchit", "log", "identity")
COUNT_LINKS = ("log", "identity", "sqrt")


def link_among(link: Any, allowed: tuple[str, ...], family: str) -> Link:
    """The link of this name. The first that is allowed is the default."""
    if link is None:
        return LINKS[allowed[0]]
    if not isinstance(link, str) or link not in allowed:
        raise RStyleError(
            f"The link of the {family} family is one of {listing(allowed)}, not {link!r}."
        )
    return LINKS[link]


def written(family: str, unnamed: Sequence[Any], **named: Any) -> tuple[dict[str, Any], Apply]:
    """The arguments by name, and the call, which prints each as it came: named or not."""
    given = {key: value for key, value in named.items() if value is not None}
    free = [key for key in named if key not in given]
    if len(unnamed) > len(free):
        raise RStyleError(f"{family}() was given its {[*named][-1]} twice, or too many arguments.")
    shown = [*((None, value) for value in unnamed), *given.items()]
    call = Apply(family, tuple(Argument(key, _spelt(value)) for key, value in shown))
    given |= zip(free, unnamed, strict=False)
    if given.get("link") is logit:  # as R's users write binomial(link = logit)
        given["link"] = "logit"
    return given, call


def _spelt(value: Any) -> Node:
    if isinstance(value, Real):
        return Number(float(value))
    return Name("logit") if value is logit else String(str(value))


def _family(kind: type[Family], allowed: tuple[str, ...], unnamed: Any, link: Any) -> Family:
    given, call = written(kind.name, [] if unnamed is None else [unnamed], link=link)
    return kind(link_among(given.get("link"), allowed, kind.name), call)


@public
def gaussian(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The normal family of `glm`.

    link: "identity" (the default), "log", "inverse" or "sqrt". It may come first, unnamed.

    >>> gaussian("log").link
    'log'
    """
    return _family(standard.Gaussian, ("identity", "log", "inverse", "sqrt"), name, link)


@public
def binomial(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The binomial family of `glm` and `glmer`, for logistic and probit regression.

    link: "logit" (the default), "probit", "cloglog", "cauchit", "log" or "identity". It may come
        first, unnamed.

    >>> binomial(link="probit").link
    'probit'
    """
    return _family(standard.Binomial, PROBABILITY_LINKS, name, link)


@public
def quasibinomial(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The `binomial` family with an estimated dispersion, for overdispersed proportions.

    >>> quasibinomial().link
    'logit'
    """
    return _family(standard.QuasiBinomial, PROBABILITY_LINKS, name, link)


@public
def poisson(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The Poisson family of `glm` and `glmer`, for counts.

    link: "log" (the default), "identity" or "sqrt". It may come first, unnamed.

    >>> poisson().link
    'log'
    """
    return _family(standard.Poisson, COUNT_LINKS, name, link)


@public
def quasipoisson(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The `poisson` family with an estimated dispersion, for overdispersed counts.

    >>> quasipoisson("sqrt").link
    'sqrt'
    """
    return _family(standard.QuasiPoisson, COUNT_LINKS, name, link)


@public
def Gamma(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The gamma family of `glm`, for positive amounts.

    link: "inverse" (the default), "log", "identity" or "sqrt". It may come first, unnamed.

    >>> Gamma(link="log").link
    'log'
    """
    return _family(standard.GammaFamily, ("inverse", "log", "identity", "sqrt"), name, link)


@public
def inverse_gaussian(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The inverse Gaussian family of `glm`, for positive amounts with a long tail.

    link: "1/mu^2" (the default), "inverse", "log" or "identity". It may come first, unnamed.

    >>> inverse_gaussian().link
    '1/mu^2'
    """
    return _family(standard.InverseGaussian, ("1/mu^2", "inverse", "log", "identity"), name, link)


FAMILIES = {
    function.__name__.replace("_", "."): function
    for function in (
        gaussian,
        binomial,
        quasibinomial,
        poisson,
        quasipoisson,
        Gamma,
        inverse_gaussian,
    )
}


@functools.cache
def _with_default_link(function: Callable[[], Family]) -> Family:
    return function()


def as_family(given: Any) -> Family:
    """From a family, one of the functions above, or its name. None is the Gaussian."""
    if isinstance(given, Family):
        return given
    if given is None or id(given) in map(id, FAMILIES.values()):
        return _with_default_link(given or gaussian)
    if isinstance(given, str) and given.replace("_", ".") in FAMILIES:
        return FAMILIES[given.replace("_", ".")]()
    name = given if isinstance(given, str) else getattr(given, "__name__", None)
    if name in ("quasi", "negative_binomial"):
        example = 'link="log", variance="mu"' if name == "quasi" else "theta=2"
        raise RStyleError(f"This family takes arguments, as in {name}({example}).")
    if name == "multinomial":
        raise RStyleError("There is no family 'multinomial'. For categories, use multinom().")
    if isinstance(given, str):
        hint = suggestion(given, FAMILIES) or f" There are {listing(FAMILIES)}, and glm_nb()."
        raise RStyleError(f"There is no family '{given}'.{hint}")
    raise RStyleError(
        f"family must be one of rstyle's, such as binomial, not a {type(given).__name__}. "
        "As in R it is glm's second argument, so name the data: glm(formula, data=d)."
    )

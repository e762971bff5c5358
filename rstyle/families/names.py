"""The functions that name a family and its link, as in `binomial("probit")`."""

from typing import Any

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, listing, suggestion
from rstyle.families import standard
from rstyle.families.family import Family
from rstyle.families.links import LINKS, Link
from rstyle.rlang.syntax.tree import Apply, Argument, String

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


def _family(
    kind: type[Family], allowed: tuple[str, ...], unnamed: str | None, link: str | None
) -> Family:
    """The link may come by position or by name, and the call prints it as it came."""
    given = [Argument(key, String(text)) for key, text in ((None, unnamed), ("link", link)) if text]
    if len(given) > 1:
        raise RStyleError(f"{kind.name}() was given its link twice.")
    return kind(link_among(unnamed or link, allowed, kind.name), Apply(kind.name, tuple(given)))


@public
def gaussian(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The normal family. Its link is "identity", "log", "inverse" or "sqrt".

    >>> gaussian("log").link
    'log'
    """
    return _family(standard.Gaussian, ("identity", "log", "inverse", "sqrt"), name, link)


@public
def binomial(name: str | None = None, /, *, link: str | None = None) -> Family:
    """For successes and failures: "logit", "probit", "cloglog", "cauchit", "log" or "identity".

    >>> binomial(link="probit").link
    'probit'
    """
    return _family(standard.Binomial, PROBABILITY_LINKS, name, link)


@public
def quasibinomial(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The binomial family with an estimated dispersion.

    >>> quasibinomial().link
    'logit'
    """
    return _family(standard.QuasiBinomial, PROBABILITY_LINKS, name, link)


@public
def poisson(name: str | None = None, /, *, link: str | None = None) -> Family:
    """For counts. Its link is "log", "identity" or "sqrt".

    >>> poisson().link
    'log'
    """
    return _family(standard.Poisson, COUNT_LINKS, name, link)


@public
def quasipoisson(name: str | None = None, /, *, link: str | None = None) -> Family:
    """The Poisson family with an estimated dispersion.

    >>> quasipoisson("sqrt").link
    'sqrt'
    """
    return _family(standard.QuasiPoisson, COUNT_LINKS, name, link)


@public
def Gamma(name: str | None = None, /, *, link: str | None = None) -> Family:
    """For positive amounts. Its link is "inverse", "log", "identity" or "sqrt".

    >>> Gamma(link="log").link
    'log'
    """
    return _family(standard.GammaFamily, ("inverse", "log", "identity", "sqrt"), name, link)


@public
def inverse_gaussian(name: str | None = None, /, *, link: str | None = None) -> Family:
    """For positive amounts with a long tail: "1/mu^2", "inverse", "log" or "identity".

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


def as_family(given: Any) -> Family:
    """From a family, one of the functions above, or its name. None is the Gaussian."""
    if isinstance(given, Family):
        return given
    if given is None or any(given is function for function in FAMILIES.values()):
        return (given or gaussian)()
    if isinstance(given, str) and given.replace("_", ".") in FAMILIES:
        return FAMILIES[given.replace("_", ".")]()
    if isinstance(given, str):
        hint = suggestion(given, FAMILIES) or f" There are {listing(FAMILIES)}, and glm_nb()."
        raise RStyleError(f"There is no family '{given}'.{hint}")
    raise RStyleError(
        f"family must be one of rstyle's, such as binomial, not a {type(given).__name__}. "
        "As in R it is glm's second argument, so name the data: glm(formula, data=d)."
    )

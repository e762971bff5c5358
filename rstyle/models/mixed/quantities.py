"""Which groups a quantity of interest is for: given ones, a typical one, or their average.

The verbs of simulation, marginal effects and marginal means are the shared ones. Here each gains
`groups=` and `re_form=`, and is handed a copy of the fit whose mean is the one that was asked for.
"""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import shared
from rstyle.design.dataset import Dataset
from rstyle.design.recipes import inputs_of
from rstyle.fit.base import Fit
from rstyle.inference.effects.simulated import sim_ame
from rstyle.inference.quantities.variables import Setting, Variables
from rstyle.inference.simulation.scenario import Scenario
from rstyle.inference.simulation.setx import read_scenario, setx
from rstyle.inference.simulation.sim import sim
from rstyle.models.mixed.conditional import FittedGroups, Modes, needing, read_re_form, whole_terms
from rstyle.models.mixed.group_means import GroupMeans, Named

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

GROUPS = "given", "typical", "average"
_OF_BETA = "The uncertainty is that of the fixed effects alone."
_OF_NEW_GROUPS = (
    'bootstrap=True draws new groups, so it can\'t be for given ones. Pass groups="typical" or '
    '"average", or leave out bootstrap=.'
)


def _read(fit: "MixedFit", groups: Any, re_form: Any) -> tuple[list[Modes], bool]:
    """The modes that are held, and whether the other effects are averaged over."""
    kind = choice("groups", groups, GROUPS) if groups is not None else None
    if re_form is None:
        return list(fit.modes) if kind in (None, "given") else [], kind == "average"
    if kind == "given":
        raise RStyleError('groups="given" holds all the effects. For some, give just re_form=.')
    return (whole_terms if kind == "average" else read_re_form)(
        re_form, fit.modes
    ), kind == "average"


def _others(fit: "MixedFit", held: Sequence[Modes]) -> list[int]:
    return [t for t, term in enumerate(fit.z.terms) if all(term is not x.term for x in held)]


def _scope(fit: "MixedFit", held: Sequence[Modes], is_average: bool) -> str:
    given = dict.fromkeys(each.term.groups.label for each in held)
    others = " and ".join(dict.fromkeys(fit.z.terms[t].groups.label for t in _others(fit, held)))
    rest = f"averaged over groups of {others}" if is_average else f"for a typical {others}"
    parts = [f"for given groups of {' and '.join(given)}"] * bool(given) + [rest] * bool(others)
    text = ", and ".join(parts)
    return text[0].upper() + text[1:]


def _noted(fit: "MixedFit", held: Sequence[Modes], is_average: bool, more: str = "") -> "MixedFit":
    is_typical = bool(_others(fit, held)) and not is_average
    note = _scope(fit, held, is_average) + ", with random effects of 0" * is_typical
    return replace(fit.given(held), note=f"{note}. {more}".strip())


def _scoped(fit: "MixedFit", held: Sequence[Modes], is_average: bool, more: str = "") -> Fit:
    """With the identity link, the average is the typical group's mean."""
    model = _noted(fit, held, is_average, more)
    if is_average and _others(fit, held) and fit.family.link != "identity":
        return GroupMeans.of(model, _others(fit, held))
    return model


def of_effects(verb: Callable[..., Any]) -> Callable[..., Any]:
    """By default each row is in its own group, as in R."""
    body, is_plot = shared(verb), verb.__name__.startswith("plot_")

    def method(
        fit: "MixedFit", *args: Any, groups: Any = None, re_form: Any = None, **how: Any
    ) -> Any:
        if fit.note is not None:  # one such verb has called another
            return body(fit, *args, **how)
        held, is_average = _read(fit, groups, re_form)
        if is_plot and how.get("draw", True):
            how = {"sub": _scope(fit, held, is_average)} | how
        more = _OF_BETA if (held or is_average) else ""
        return body(_scoped(fit, held, is_average, more), *args, **how)

    return functools.update_wrapper(method, verb, ("__name__", "__doc__"))


def sim_ame_mixed(
    fit: "MixedFit",
    var: str,
    num: int = 1000,
    vcov: Any = None,
    bootstrap: bool = False,
    *,
    weighted: bool | None = None,
    groups: str | None = None,
    re_form: Any = None,
) -> Any:
    held, is_average = _read(fit, groups, re_form)
    if held and bootstrap:
        raise RStyleError(_OF_NEW_GROUPS)
    model = _scoped(fit, held, is_average, "" if bootstrap else _OF_BETA)
    return shared(sim_ame)(model, var, num, vcov, bootstrap, weighted=weighted)


def of_means(verb: Callable[..., Any]) -> Callable[..., Any]:
    """By default for a typical group, as in R, and with R's printout. The identity link needs no
    note either way."""
    body = shared(verb)

    def method(fit: "MixedFit", *args: Any, groups: Any = None, **how: Any) -> Any:
        if fit.note is not None:
            return body(fit, *args, **how)
        held, is_average = _read(fit, groups or "typical", None)
        if held:
            raise RStyleError(
                "A reference grid has no random groups. For given ones, use avg_predictions() with "
                f'by="{fit.z.terms[0].groups.label.partition(":")[0]}", or sim().'
            )
        if groups is None or fit.family.link == "identity":
            return body(replace(fit.given([]), note=""), *args, **how)
        return body(_scoped(fit, [], is_average, _OF_BETA * is_average), *args, **how)

    return functools.update_wrapper(method, verb, ("__name__", "__doc__"))


def _grouped_by(fit: "MixedFit", names: Collection[str]) -> list[Modes]:
    """The terms whose groups these variables settle."""
    recipes = fit.z.frame.design.recipes
    return [x for x in fit.modes if set(inputs_of(recipes[x.term.groups.variable])) <= set(names)]


def setx_mixed(fit: "MixedFit", values: Any = None, /, **named: Any) -> Scenario:
    """A group that is not named is left open, and not filled in with the commonest."""
    variables, terms = Variables(fit), fit.z.terms
    keys = [*(values if isinstance(values, Mapping) else ()), *(named.keys() - {"fn"})]
    given = set(map(variables.named, keys))
    held = _grouped_by(fit, {*given, *fit.given([]).frame.design.inputs})
    frame = needing(fit.z.frame, [each.term for each in held], FittedGroups, terms)
    if unused := given & set(fit.z.frame.design.inputs) - set(frame.design.inputs):
        raise RStyleError(
            f"{listing(sorted(unused))} names no group by itself. The groups are those of "
            f"{listing(fit.group_counts)}: give every variable of one."
        )
    return shared(setx)(replace(fit, frame=frame, modes=held), values, **named)


def _names_in(x: Any) -> Collection[str]:
    if isinstance(x, Scenario):
        return x.variables or ()
    if hasattr(x, "keys"):
        return list(map(str, x.keys()))
    return (Dataset(x, "x").column_names or ()) if hasattr(x, "columns") else ()


def sim_mixed(
    fit: "MixedFit",
    x: Any = None,
    x1: Any = None,
    num: int = 1000,
    vcov: Any = None,
    bootstrap: bool = False,
    *,
    groups: str | None = None,
    re_form: Any = None,
) -> Any:
    """By default, for the groups that the scenarios name, and otherwise for a typical one."""
    given = [setx_mixed(fit) if x is None else x, *([] if x1 is None else [x1])]
    held, is_average = _read(fit, groups, re_form)
    if re_form is not None:
        held = whole_terms(re_form, fit.modes)
    first, *second = ([id(each.term) for each in _grouped_by(fit, _names_in(s))] for s in given)
    if groups is None and re_form is None:
        held = [each for each in held if any(id(each.term) in ids for ids in (first, *second))]
    for each in held:
        if not all(id(each.term) in ids for ids in (first, *second)):
            raise RStyleError(
                f"For given groups, every scenario must name its {each.term.groups.label}. "
                'Otherwise pass groups="typical" or "average".'
            )
    if held and (bootstrap or vcov is not None):
        raise RStyleError(
            _OF_NEW_GROUPS
            if bootstrap
            else 'vcov= covers no group\'s own effects. Pass groups="typical" or "average".'
        )
    is_held = not bootstrap and (held or fit.covariance.df_by_combination is None)
    more = "The variances are held at their estimates." if is_held else ""
    model, others = _noted(fit, held, is_average, more), _others(fit, held)
    scenarios = (
        [read_scenario(model, s, name) for s, name in zip(given, ("x", "x1"), strict=False)]
        if held
        else given
    )
    named = []
    for t in sorted(set(range(len(fit.z.terms))) - set(others)):
        frames = (model.frame.design.on(Setting(s.variables or {}, len(s))) for s in scenarios)
        codes = [fit.z.terms[t].groups.codes(frame.as_block()) for frame in frames]
        named.append(Named(t, np.unique(np.concatenate(codes))))
    view = GroupMeans.of(model, others if is_average else [], named)
    return shared(sim)(view, *scenarios, num=num, vcov=vcov, bootstrap=bootstrap)

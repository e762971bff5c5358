"""New responses from a mixed model, and the model fitted to them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arguments import count
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.rows import UsedRows
from rstyle.formulas.formula import Formula
from rstyle.inference.simulation.responses import as_responses, by_family, seeded
from rstyle.labelled.matching import by_label
from rstyle.labelled.unlabelled import has_labels
from rstyle.models.mixed.conditional import Modes, whole_terms
from rstyle.numerics.random.continuous import normals
from rstyle.rlang.arguments import within_limit
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Name, names_in
from rstyle.rlang.tables import as_pandas

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

F = TypeVar("F", bound="MixedFit")


def simulate_mixed(
    fit: "MixedFit",
    nsim: int = 1,
    seed: int | None = None,
    use_u: bool = False,
    re_form: Any = "~0",
) -> pd.DataFrame:
    """The terms in `re_form`, or with `use_u` all, keep their modes. The rest are drawn afresh."""
    if use_u and re_form not in ("~0", None):
        raise RStyleError("use_u=True keeps all the groups' effects. Give that or re_form=.")
    held = whole_terms(None if use_u else re_form, fit.modes)
    within_limit(count("nsim", nsim) * len(fit.frame))
    with seeded(seed):
        means = np.array(list(_means(fit, count("nsim", nsim), held)))
        return as_responses(by_family(fit, fit.z.frame, means), fit.z.frame)


def _means(fit: "MixedFit", nsim: int, held: Sequence[Modes]) -> Iterator[Floats]:
    """Of the rows, for each draw of the effects. The normals are spent in lme4's order."""
    block, kept = fit.z.frame.as_block(), {id(each.term) for each in held}
    pairs = zip(fit.z.terms, fit.components, strict=True)
    drawn = [(term, each.triangle) for term, each in pairs if id(term) not in kept]
    sizes = [term.levels * len(term.names) for term, _ in drawn]
    within_limit(nsim * sum(sizes))
    fixed, family = fit.given(held).eta(block), fit.family
    for spherical in normals(nsim * sum(sizes)).reshape(nsim, -1):
        eta = fixed.copy()
        for (term, root), own in zip(drawn, np.split(spherical, np.cumsum(sizes)), strict=False):
            eta += Modes(term, root @ own.reshape(term.levels, -1).T).of_rows(block)
        mu = family.linkinv(eta)
        if not family.validmu(mu[fit.z.frame.counted]):
            raise RStyleError(
                f"Some groups that were drawn have {fit.out_of_range}, which the {family.link} "
                f"link allows. Fit with the {family.safe_links[0]} link."
            )
        yield mu


def parametric_refits(fit: F, nsim: int) -> Iterator[F]:
    """The model fitted to responses drawn from it, with new effects for every group."""
    frame = fit.z.frame
    if fit.family.name == "poisson" and frame.is_weighted:
        raise RStyleError("A weighted Poisson fit has no distribution to bootstrap from.")
    for mu in _means(fit, nsim, []):
        y = np.nan_to_num(by_family(fit, frame, mu[None])[0])
        yield fit.refitted(replace(frame, outcome=replace(frame.outcome, y=y)))


def with_response(fit: F, newresp: Any) -> F:
    """The call gets the new response as a column, so that `update` and the like use it too."""
    call, formula = fit.call, fit.layout.terms.formula
    assert formula.response is not None
    name = formula.response.name if isinstance(formula.response, Name) else None
    name = name or deparse(formula.response)
    expressions = (each for each in call.arguments[1:4] if isinstance(each, str))
    if any(name in names_in(node) for node in (formula.predictors, *map(parse, expressions))):
        name = "(response)"
    data = call.data.with_column(name, _on_all_rows(newresp, fit.z.frame.rows))
    return replace(call, data=data).with_formula(Formula(Name(name), formula.predictors)).run()


def _on_all_rows(given: Any, rows: UsedRows) -> Any:
    """A value for each row of the data; a missing one where the fit had no use for the row."""
    given, size = as_pandas(given), len(rows.data_labels)
    if np.ndim(given) not in (1, 2) or np.shape(given)[1:] not in ((), (1,), (2,)):
        raise RStyleError(
            "newresp= takes one response: a value for each row, or successes and failures. Of "
            'several simulations, pick one, as in simulate(fit, 10)["sim_1"].'
        )
    if len(np.unique(rows.positions)) < len(rows):
        raise RStyleError("The fit's subset= repeats rows, so they can't each get a new response.")
    chosen = np.arange(size) if rows.chosen is None else rows.chosen
    places = {len(each): each for each in (np.arange(size), chosen, rows.positions)}
    if len(given) not in places:
        raise RStyleError(f"newresp= has {len(given):,} rows, and the fit has {len(rows):,}.")
    positions = places[len(given)]
    if has_labels(given) and rows.is_labelled:
        given = by_label(rows.data_labels.take(positions), given, "newresp")
    table = pd.DataFrame(given).set_axis(positions).loc[rows.positions]
    table = table.astype(float) if table.dtypes.iloc[0].kind == "b" else table
    table = table.reindex(range(size))
    return table.iloc[:, 0].array if table.shape[1] == 1 else table.to_numpy()

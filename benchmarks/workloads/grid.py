"""Every job of `jobs.py`, crossed with sizes, designs, and calls as a function or as a method.

A job meets half of its designs at 50 rows, the other half at 5,000, and one, in turn, at 1e6.
"""

import ast
import functools
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

import rstyle
from benchmarks.designs import NUMERIC, SIZES, Design
from benchmarks.jobs import JOBS, R_HELPERS, Job
from benchmarks.workload import FIXEST, Side, Workload

FITS = {
    "fit": "lm({y})",
    "nested": 'update(fit, ". ~ . - x2")',
    "logit": "glm({won}, family=binomial)",
}
METHODS = {
    name for name in rstyle.__all__ if getattr(rstyle.Fit, name, None) is getattr(rstyle, name)
}
_RANDOM = re.compile(r"\b(cv_glm|cross_validate|boot|jitter|sample_int)\(")


def shown(result: Any) -> Any:
    str(result)
    return result


def drawn(plot: Any) -> None:
    from matplotlib import pyplot

    figure = plot.figure  # a figure's is itself
    figure.savefig(io.BytesIO(), format="png")
    pyplot.close(figure)


def afresh(fit: rstyle.Fit) -> rstyle.Fit:
    """The same fit, without what it has remembered from the verbs of earlier runs."""
    return replace(fit)


NAMES = {name: getattr(rstyle, name) for name in dir(rstyle)} | {"shown": shown, "drawn": drawn}


def filled(text: str, design: Design) -> str:
    return text.format(
        **{response: design.arguments(response) for response in ("y", "won", "count", "grade")}
    )


def in_r(python: str) -> str:
    """R's spelling, by rstyle's own rules in reverse."""
    text = re.sub(r'"([^"]*~[^"]*)"', r"\1", python).replace('weights="w"', "weights=w")
    text = re.sub(r"\bd\.(?=\w)", "d$", text)
    # A name after `::` is R's already, and may have underscores of its own.
    return re.sub(r"(::\w+)|(?<=\w)_(?=\w)", lambda found: found[1] or ".", text)


class _AsMethods(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        if getattr(node.func, "id", None) in METHODS and _is_fit(node.args[0]):
            return ast.Call(ast.Attribute(node.args[0], node.func.id), node.args[1:], node.keywords)
        return node


def _is_fit(node: ast.expr) -> bool:
    return ast.unparse(node).startswith((*FITS, "lm(", "glm(", "glm_nb(", "lasso(", "ridge("))


def as_methods(python: str) -> str:
    """`{y}` reads as a set, so it comes through."""
    return ast.unparse(_AsMethods().visit(ast.parse(python))).replace("'", '"')


def side(python: str) -> Side:
    used = [name for name in FITS if re.search(rf"\b{name}\b(?!\")", python)]
    function = eval(f"lambda {', '.join(['d', 'x', *used])}: {python}", NAMES)
    is_random = _RANDOM.search(python)

    def run(d: Any, x: Any, fits: dict[str, rstyle.Fit]) -> Any:
        if is_random:
            rstyle.set_seed(1)
        return function(d, x, *(afresh(fits[name]) for name in used))

    return run


def cell_data(design: Design, d: pd.DataFrame) -> dict[str, Any]:
    fits: dict[str, rstyle.Fit] = {}
    for name, python in FITS.items():
        fits[name] = eval(filled(python, design), {**NAMES, **fits, "d": d})
    return {"d": d, "x": d.filter(regex=r"^x\d").to_numpy(), "fits": fits}


@functools.cache
def data_for(design: Design, rows: int) -> Any:
    """Cached, so that the workloads of a cell share one function, and so its data."""
    return lambda rng: cell_data(design, design.frame(rng, rows))


def r_setup(code: str, design: Design) -> str:
    """Loads the packages and makes the fits that the code names, unless an earlier job has."""
    packages = [f"loadNamespace('{name}')" for name in re.findall(r"(\w+)::", R_HELPERS + code)]
    fits = [
        f"if (!exists('{name}', inherits = FALSE)) {name} <- {in_r(filled(python, design))}"
        for name, python in FITS.items()
        if re.search(rf"\b{name}\b", code)
    ]
    return "\n".join([R_HELPERS, *packages, *fits])


def workload(job: Job, design: Design, rows: int, as_method: bool) -> Workload:
    spelt = as_methods(job.python) if as_method else job.python
    r = {"R": in_r(filled(job.r or job.python, design))}
    if _RANDOM.search(spelt):
        r["R"] = f"set.seed(1); {r['R']}"
    if job.fixest:
        r["fixest"] = in_r(filled(job.fixest, design)).replace("weights=w", "weights=~w")
    label = re.sub(r"\{(\w+)\}", r"\1 ~ …", spelt)
    return Workload(
        f"`{label}`, {rows:,} rows, {design.name}",
        data=data_for(design, rows),
        rstyle=side(filled(spelt, design)),
        r=r,
        r_setup=r_setup(r["R"], design) + FIXEST * bool(job.fixest),
        peers=job.numeric_peers if design is NUMERIC else {},
        tolerance=job.tolerance,
    )


def cells(job: Job, turn: int) -> Iterator[tuple[Design, int]]:
    turn %= len(job.designs)
    designs = job.designs[turn:] + job.designs[:turn]
    shares = designs[::2], designs[1::2] or designs, designs[:1]
    for rows, share in zip(SIZES, shares, strict=True):
        if rows in job.sizes:
            yield from ((design, rows) for design in (designs if job.in_full else share))


WORKLOADS = [
    workload(job, design, rows, as_method=(turn + i) % 2 == 1)
    for turn, job in enumerate(JOBS)
    for i, (design, rows) in enumerate(cells(job, turn))
]

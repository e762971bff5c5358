"""Plots of a subset search, and of a path of penalties."""

from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.generic import extends
from rstyle.graphics.canvas import INK, Axes, new_axes
from rstyle.graphics.colours import DISTINCT, GREY, RED, colours
from rstyle.graphics.diagnostics import plot
from rstyle.graphics.look import AS_TEXT, FRAME, LINE, MARKS, TITLES, finish, name_ticks, read_look
from rstyle.graphics.marks import draw, line_styles
from rstyle.model.penalized import PathModel, ValidatedPathModel
from rstyle.model.subsets import SubsetSearch
from rstyle.results.subsets import ErrorBySize, SubsetsSummary
from rstyle.verbs.subsets import criteria

# Each criterion's title, and the sign that makes less better.
_CRITERIA = {
    "bic": ("BIC", 1),
    "cp": ("Cp", 1),
    "adjr2": ("Adjusted R²", -1),
    "rsq": ("R²", -1),
    "rss": ("RSS", 1),
}
_MOST_NAMED_PATHS = 25


def _criterion(scale: Any) -> str:
    spelt = str(scale).lower()
    return choice("scale", "rsq" if spelt == "r2" else spelt, tuple(_CRITERIA))


def _finite(values: Floats, scale: str) -> Ints:
    if not len(found := np.flatnonzero(np.isfinite(values))):
        raise RStyleError(f'No model has a finite "{scale}". Plot scale="rss" instead.')
    return found


@extends(plot, SubsetSearch)
def _variable_grid(
    x: SubsetSearch, scale: str = "bic", *, labels: Any = None, ax: Any = None, **graphics: Any
) -> Axes:
    """A row for each model, the best on top, with its columns filled in."""
    title, sign = _CRITERIA[scale := _criterion(scale)]
    values, greys = criteria(x)[scale], np.linspace(0.1, 0.8, 64)[:, None].repeat(3, axis=1)
    look = read_look("plot", graphics, (*TITLES, "col"), col=greys, ylab=title, bty="o")
    names = x.xnames if labels is None else list(map(str, labels))
    if len(names) != len(x.xnames):
        raise RStyleError(f"labels= has {len(names)} entries for {len(x.xnames)} columns.")
    rows = _finite(values, scale)
    rows = rows[(sign * values[rows]).argsort(kind="stable")]
    shades, spread = colours(look.col), np.ptp(values[rows]) or 1
    behind_best = np.abs(values[rows] - values[rows[0]]) / spread
    depth = (behind_best * (len(shades) - 1)).round().astype(int)
    chosen = np.array([np.isin(x.order, x.models[row].columns) for row in rows])
    ax = new_axes(ax, (max(5.6, 1.5 + 0.17 * min(len(names), 80)), 4.8))
    cells = np.where(chosen[..., None], shades[depth][:, None], 0.0)
    ax.imshow(cells, aspect="auto", interpolation="none")
    decimals = max(0, 2 - int(np.floor(np.log10(spread))))
    name_ticks(ax, "x", range(len(names)), names)
    name_ticks(ax, "y", range(len(rows)), [f"{value:.{decimals}f}" for value in values[rows]])
    return finish(ax, look)


@extends(plot, SubsetsSummary)
def _criterion_by_size(
    x: SubsetsSummary, scale: str = "bic", *, ax: Any = None, **graphics: Any
) -> Axes:
    """A line through the best model of each size, with the best of all marked."""
    title, sign = _CRITERIA[scale := _criterion(scale)]
    sizes, values = x.which.index.to_numpy(float), getattr(x, scale).to_numpy()
    rows = _finite(values, scale)
    first = np.isin(np.arange(len(sizes)), np.unique(sizes, return_index=True)[1])
    ax = _by_size(sizes[first], values[first], title, ax, graphics, (sizes[~first], values[~first]))
    best = rows[(sign * values[rows]).argmin()]
    ax.scatter(sizes[best], values[best], s=45, color=RED, zorder=3)
    return ax


@extends(plot, ErrorBySize)
def _error_by_size(x: ErrorBySize, *, ax: Any = None, **graphics: Any) -> Axes:
    sizes, error, se = (each.to_numpy(float) for each in (x.errors.columns, x.error, x.se))
    ax = _by_size(sizes, error, "Cross-validated mean squared error", ax, graphics, None)
    ax.vlines(sizes, error - se, error + se, color="0.72", linewidth=0.9, zorder=1)
    ax.scatter(x.size, x.error[x.size], s=45, color=RED, zorder=3)
    return ax


def _by_size(sizes: Floats, values: Floats, ylab: str, ax: Any, graphics: Any, others: Any) -> Axes:
    defaults = {"xlab": "Number of variables", "ylab": ylab, "type": "o", "pch": 20}
    look, ax = read_look("plot", graphics, FRAME + MARKS, **defaults), new_axes(ax)
    draw(ax, sizes, values, look)
    if others is not None:
        draw(ax, others[0], others[1], replace(look, type="p", col=GREY))
    ax.locator_params("x", integer=True)
    return finish(ax, look)


def _log_penalties(path: PathModel, sign: int) -> tuple[Floats, str]:
    if sign not in (-1, 1):
        raise RStyleError(f"sign_lambda= must be 1 or -1, not {sign!r}.")
    lambdas = path.solved.lambdas
    if not lambdas.any():
        raise RStyleError("There is no path to plot: lambda is 0. Fit with several penalties.")
    return sign * np.log(np.where(lambdas > 0, lambdas, np.nan)), "−" * (sign < 0) + "Log(λ)"


def _count_on_top(ax: Axes, at: Floats, path: PathModel) -> None:
    """The number of nonzero coefficients, at the steps nearest to evenly spaced places."""
    places = np.linspace(np.nanmin(at), np.nanmax(at), 9)
    steps = np.unique([np.nanargmin(np.abs(at - place)) for place in places])
    top = ax.secondary_xaxis("top")
    top.set_xticks(at[steps], map(str, path.df.to_numpy()[steps]))
    top.tick_params(labelsize=8, length=0, colors="0.4")
    top.spines["top"].set_visible(False)


@extends(plot, PathModel)
def _coefficient_paths(
    x: PathModel,
    xvar: str = "lambda",
    label: bool = False,
    *,
    sign_lambda: int = -1,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    slopes = x.solved.slopes
    at, xlab = {
        "lambda": _log_penalties(x, sign_lambda),
        "norm": (np.abs(slopes).sum(axis=1), "L1 Norm"),
        "dev": (x.solved.dev_ratio, "Fraction Deviance Explained"),
    }[choice("xvar", xvar, ("lambda", "norm", "dev"))]
    defaults = {"xlab": xlab, "ylab": "Coefficients", "col": DISTINCT, "lwd": 1.2}
    look = read_look("plot", graphics, (*TITLES, *LINE, "xlim", "ylim"), **defaults)
    entered, ax = np.flatnonzero(slopes.any(axis=0)), new_axes(ax)
    ax.axhline(0, color=GREY, linestyle=":", linewidth=0.9)
    curves = [
        ax.plot(at, slopes[:, j], label=x.training.names[j], **style)[0]
        for j, style in zip(entered, line_styles(look, len(entered)), strict=True)
    ]
    _count_on_top(finish(ax, look), at, x)
    if label:
        _name_ends(ax, curves, left=xvar[0] == "l" and sign_lambda > 0)
    return ax


def _name_ends(ax: Axes, curves: list[Any], left: bool) -> None:
    """Name the largest paths at their ends, moved apart so that the names don't overlap."""
    largest = sorted(curves, key=lambda curve: -abs(curve.get_ydata()[-1]))[:_MOST_NAMED_PATHS]
    if not largest:
        return
    largest.sort(key=lambda curve: curve.get_ydata()[-1])
    ends = np.array([curve.get_ydata()[-1] for curve in largest])
    gaps = np.arange(len(ends)) * np.ptp(ax.get_ylim()) * 8.5 * ax.figure.dpi / 72 / ax.bbox.height
    pushed_up = np.maximum.accumulate(ends - gaps)
    pushed_down = np.minimum.accumulate((ends - gaps)[::-1])[::-1]
    bottom, top = sorted(ax.get_ylim())
    levels = ((pushed_up + pushed_down) / 2).clip(bottom, top - gaps[-1]) + gaps
    for curve, end, level in zip(largest, ends, levels, strict=True):
        last = (np.nanmin if left else np.nanmax)(curve.get_xdata())
        ax.annotate(
            curve.get_label(),
            (last, end),
            (-12 if left else 12, level),
            textcoords=("offset points", "data"),
            arrowprops={"arrowstyle": "-", "lw": 0.4, "color": GREY, "relpos": (left, 0.5)},
            ha="right" if left else "left",
            va="center",
            size=7.5,
            color=curve.get_color(),
            **AS_TEXT,
        )
    if left:  # the names take the place of the axis
        ax.yaxis.set(ticks_position="right", label_position="right")
        ax.spines["left"].set_visible(False)
        ax.spines["right"].set_visible(True)


@extends(plot, ValidatedPathModel)
def _validation_curve(
    x: ValidatedPathModel, sign_lambda: int = -1, *, ax: Any = None, **graphics: Any
) -> Axes:
    at, xlab = _log_penalties(x.glmnet_fit, sign_lambda)
    defaults = {"xlab": xlab, "ylab": x.name, "col": RED, "pch": 20}
    look, ax = read_look("plot", graphics, FRAME + MARKS, **defaults), new_axes(ax)
    draw(ax, at, x.cvm.to_numpy(), look)
    ax.vlines(at, x.cvlo, x.cvup, color="0.72", linewidth=0.9, zorder=1)
    for step in x.index:
        ax.axvline(at[step - 1], color=INK, linestyle=":", linewidth=0.9)
    _count_on_top(finish(ax, look), at, x.glmnet_fit)
    return ax

"""Plots of a path of penalties."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import INK, Axes, new_axes
from rstyle.graphics.colours import DISTINCT, GREY, RED
from rstyle.graphics.look import AS_TEXT, FRAME, LINE, MARKS, TITLES, finish, read_look
from rstyle.graphics.marks import draw, line_styles

if TYPE_CHECKING:
    from rstyle.models.penalized.paths import CvGlmnet, Glmnet

_MOST_NAMED_PATHS = 25


def _log_penalties(path: "Glmnet", sign: int) -> tuple[Floats, str]:
    if sign not in (-1, 1):
        raise RStyleError(f"sign_lambda= must be 1 or -1, not {sign!r}.")
    lambdas = path.solved.lambdas
    if not lambdas.any():
        raise RStyleError("There is no path to plot: lambda is 0. Fit with several penalties.")
    return sign * np.log(np.where(lambdas > 0, lambdas, np.nan)), "−" * (sign < 0) + "Log(λ)"


def _count_on_top(ax: Axes, at: Floats, path: "Glmnet") -> None:
    """The number of nonzero coefficients, at the steps nearest to evenly spaced places."""
    places = np.linspace(np.nanmin(at), np.nanmax(at), 9)
    steps = np.unique([np.nanargmin(np.abs(at - place)) for place in places])
    top = ax.secondary_xaxis("top")
    top.set_xticks(at[steps], map(str, path.df.to_numpy()[steps]))
    top.tick_params(labelsize=8, length=0, colors="0.4")
    top.spines["top"].set_visible(False)


def coefficient_paths(
    x: "Glmnet",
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


def validation_curve(
    x: "CvGlmnet", sign_lambda: int = -1, *, ax: Any = None, **graphics: Any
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

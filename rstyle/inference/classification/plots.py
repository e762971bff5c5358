"""ROC curves."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rstyle.graphics.canvas import Axes, last_axes, new_axes
from rstyle.graphics.colours import DISTINCT, GREY
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import LINE, TITLES, finish, read_look
from rstyle.graphics.marks import line_styles

if TYPE_CHECKING:
    from rstyle.inference.classification.results import Roc


def draw_curves(
    curves: list[tuple[str, "Roc"]],
    /,
    *,
    add: bool = False,
    print_auc: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    titles = {
        "xlab": "False positive rate (1 − specificity)",
        "ylab": "True positive rate (sensitivity)",
    }
    look = read_look("plot", graphics, (*TITLES, *LINE, "xlim", "ylim"), lwd=1.5, asp=1, **titles)
    ax = last_axes("plot", ax) if add else new_axes(ax, (4.6, 4.6))
    earlier = sum(line.get_gid() == "roc" for line in ax.lines)
    if graphics.get("col") is None:
        look = replace(
            look, col=[DISTINCT[(earlier + i) % len(DISTINCT)] for i in range(len(curves))]
        )
    for (name, curve), style in zip(curves, line_styles(look, len(curves)), strict=True):
        label = f"{name} (AUC {curve.auc:.3f})" if print_auc else name
        rates = 1 - curve.specificities.to_numpy(), curve.sensitivities.to_numpy()
        ax.plot(*rates, label=label, gid="roc", **style)
    drawn = [line for line in ax.lines if line.get_gid() == "roc"]
    if print_auc or len(drawn) > 1:
        add_legend(ax, drawn, [str(line.get_label()) for line in drawn], loc="lower right")
    if add:
        return ax
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8, zorder=1)
    return finish(ax, look)

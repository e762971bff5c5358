"""plm's `vcovHC`, which clusters by unit unless it is told otherwise (Arellano 1987)."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.clusters import at_least_two
from rstyle.inference.covariance.sandwich import ROW_POWERS, SandwichMatrix, adjustment

if TYPE_CHECKING:
    from rstyle.models.panel.fit import PanelFit


class PanelCovariance(SandwichMatrix):
    """Knows what a summary says of it."""

    _metadata = [*SandwichMatrix._metadata, "_clusters", "_call"]  # noqa: RUF012
    _clusters: int | None = None
    _call: str | None = None


def panel_covariance(
    fit: "PanelFit", method: str | None = None, type: str | None = None, cluster: str | None = None
) -> pd.DataFrame:
    """method: "arellano" allows any correlation within a cluster; "white1" only unequal variances;
        "white2" a variance for each cluster.
    type: "HC0" (the default) to "HC4", or "sss" for Stata's adjustment.
    cluster: "group" (the default) or "time".
    """
    given = {"method": method, "type": type, "cluster": cluster}
    method = choice("method", method or "arellano", ("arellano", "white1", "white2"))
    type = choice("type", type or "HC0", ("HC0", "sss", "HC1", "HC2", "HC3", "HC4"))
    by_unit = choice("cluster", cluster or "group", ("group", "time")) == "group"
    way, rows = fit.shape.units if by_unit else fit.shape.periods, fit.regression.rows
    hat = fit.frame.collect(fit.leverages())
    columns, errors = fit.bread_root.T @ fit.regression.x, fit.regression.residuals
    if (weights := fit.regression.weights) is not None:
        columns, errors = columns * np.sqrt(weights), errors * np.sqrt(weights)
    if rows is not None:
        hat, way = hat[rows], way._replace(codes=way.codes[rows])
    counts = np.bincount(way.codes)
    size = int(np.count_nonzero(counts))
    if power := ROW_POWERS.get(type):
        if (hat == 1).any():
            raise RStyleError(f"A row has leverage 1, so {type} is undefined. Use type='HC1'.")
        errors = errors * (1 - hat) ** (-power(hat / hat.mean()) / 2)
    if method == "arellano":
        at_least_two("The unit" if by_unit else "The time", size)
        root = np.array([np.bincount(way.codes, each * errors) for each in columns])
    elif method == "white2":
        root = columns * np.sqrt(np.bincount(way.codes, errors**2)[way.codes] / counts[way.codes])
    else:
        root = columns * errors
    factor = adjustment(fit, type in ("HC1", "sss"))
    if type == "sss" and method == "arellano":
        factor *= size / (size - 1) * (1 - 1 / len(errors))
    result = PanelCovariance.of(fit.bread_root, factor * root @ root.T, fit.kept_names)
    named = (f'{name} = "{value}"' for name, value in given.items() if value)
    result._call = f"vcovHC({', '.join([Caller().name_of(fit) or 'fit', *named])})"
    result._clusters = size
    return result

"""Every influence measure in one table, with the large ones flagged."""

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.influence.deletion import Deletion, each_row
from rstyle.inference.influence.table import InfluenceMeasures
from rstyle.printing.names import abbreviate


@verb
def influence_measures(fit: WorkingProblem) -> InfluenceMeasures:
    """`dfbetas`, `dffits`, `covratio`, Cook's distance and leverage, for each row.

    `infmat` holds them, and `is_inf` flags the large ones. `summary` keeps the flagged rows.

    >>> summary(influence_measures(lm("dist ~ speed", data("cars")))).infmat.index.tolist()
    [1, 2, 23, 49, 50]
    """
    k = fit.rank
    if not fit.df_residual:
        raise RStyleError("influence_measures() needs more rows than the fit has coefficients.")
    short = abbreviate(["1_" if name == "(Intercept)" else name for name in fit.kept_names])
    columns = [*(f"dfb.{name}" for name in short), "dffit", "cov.r", "cook.d", "hat"]
    is_padded = fit.frame.in_memory("influence_measures()").rows.padded
    gaps = [*[0] * k, np.nan, 1, np.nan, 0] if is_padded else np.nan
    table = each_row(fit, _measures, columns, excluded=gaps)
    values = table.to_numpy()
    dffit, ratio, cook, hat = values[:, k:].T
    n = max(int(np.count_nonzero(hat)), k + 1)
    flags = np.empty(values.shape, dtype=bool, order="F")
    flags[:, :k] = (values[:, :k] > 1) | (values[:, :k] < -1)
    flags[:, k:].T[:] = (
        np.abs(dffit) > 3 * np.sqrt(k / (n - k)),
        np.abs(1 - ratio) > 3 * k / (n - k),
        cook > special.fdtri(k, n - k, 0.5),
        hat > 3 * k / n,
    )
    return InfluenceMeasures(table, type(table)(flags, table.index, table.columns), fit.call)


def _measures(rows: Deletion) -> Floats:
    each = rows.dfbetas().T, rows.dffits(), rows.covratio(), rows.cooks_distance(), rows.hat
    return np.vstack(each).T

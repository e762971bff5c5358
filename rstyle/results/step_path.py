"""The table of the steps that `step` took."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.labelled import frame, numbered


def path_table(
    moves: Sequence[str], df: Ints, deviance: Floats, criterion: Mapping[str, Sequence[float]]
) -> pd.DataFrame:
    """A row for each model on the way, from its residual degrees of freedom and deviance."""
    df_change = np.diff(df, prepend=np.nan)
    change = np.abs(np.diff(deviance, prepend=np.nan))
    change[(df_change == 0) & (change < 1e-10 * deviance)] = 0.0  # an aliased term left
    columns = {
        "Step": moves,
        "Df": df_change,
        "Deviance": change,
        "Resid. Df": df,
        "Resid. Dev": deviance,
    }
    return frame({**columns, **criterion}, numbered(len(moves)))

"""The grid's data: one frame, at three sizes, and six designs on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

SIZES = (50, 5_000, 1_000_000)


@dataclass(frozen=True)
class Design:
    name: str
    terms: str  # each design has x1 and, outside any interaction, x2
    weighted: bool = False
    incomplete: bool = False

    def arguments(self, response: str) -> str:
        """What a fitter is given, as Python text."""
        return f'"{response} ~ {self.terms}", data=d' + ', weights="w"' * self.weighted

    def frame(self, rng: np.random.Generator, rows: int) -> pd.DataFrame:
        x = rng.normal(size=(5, rows)) + rng.normal(size=rows) / 2
        group = rng.permutation(rows) % 4
        eta = 0.3 * x[0] + 0.6 * x[1] - 0.3 * np.sin(x[2]) + 0.1 * group
        columns = {
            **{f"x{j}": column for j, column in enumerate(x, 1)},
            "g": pd.Index(["east", "north", "south", "west"]).take(group),
            "w": rng.integers(1, 4, rows),
            "firm": rng.permutation(rows) % max(rows // 100, 12),
            "y": 3 + eta + rng.normal(size=rows),
            "won": 1 * (eta / 2 + rng.logistic(size=rows) > 0),
            "count": rng.poisson(rng.gamma(2, np.exp(eta / 2 + 1))),
            "grade": pd.qcut(eta + rng.logistic(size=rows), 3, ["low", "mid", "high"]),
        }
        if self.incomplete:
            x[0, 3::20] = x[2, 7::25] = np.nan
        return pd.DataFrame(columns).set_axis(pd.RangeIndex(1, rows + 1))


DESIGNS = (
    NUMERIC := Design("numeric", "x1 + x2 + x3 + x4 + x5"),
    Design("text factor", "x1 + x2 + g"),
    Design("interaction", "x1 * g + x2"),
    Design("spline", "x1 + x2 + ns(x3, 4)"),
    Design("weighted", "x1 + x2 + x3", weighted=True),
    Design("missing values", "x1 + x2 + x3 + g", incomplete=True),
)

"""A model to simulate from, and the intervals that are asked of its fit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

SLOPE = 0.5  # of x in the linear predictor

# Each column's interval, and the name of what it should cover. `qi` is what `sim` draws.
INTERVALS = {
    "confint": ("confint(fit, parm)", "slope"),
    "HC": ("confint(fit, parm, vcov=hc)", "slope"),
    "cluster": ('confint(fit, parm, vcov="~ g")', "slope"),
    "mean": ('predict(fit, at, type="response", interval="confidence")', "mean"),
    "new": ('predict(fit, at, interval="prediction")', "outcome"),
    "ev": ("qi().ev", "mean"),
    "pv": ("qi().pv", "outcome"),
    "emmeans": ('confint(emmeans(fit, "x", at=at, type="response"))', "mean"),
    "slopes": ('avg_slopes(fit, variables="x")', "effect"),
}


@dataclass(frozen=True)
class Model:
    name: str
    fit: str  # sees the sample, `d`
    law: Callable[[np.random.Generator, Any, pd.DataFrame], Any]  # the response, given η
    columns: str  # those of `INTERVALS` that apply
    mean: Callable[[Any], Any] = np.positive  # given η
    groups: int = 50
    size: int = 6  # of each group
    spread: float = 0  # of the groups' effects on η
    at: Mapping[str, Any] = field(default_factory=lambda: {"x": 1.0, "z": 1.0})
    parm: str = "x"
    hc: str = "HC3"
    own: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # in place of `INTERVALS`

    @property
    def intervals(self) -> dict[str, tuple[str, str]]:
        return {column: INTERVALS[column] for column in self.columns.split()} | dict(self.own)

    def sample(self, rng: np.random.Generator) -> tuple[pd.DataFrame, dict[str, Any]]:
        """The rows, and the true values. Those at `at` are for the group that it names; without
        one, the mean is a typical group's, and the outcome a new group's.

        Row t of group g has x, which is the sum of w, u and a part that the group shares, and z,
        which is 1 in every other group.
        """
        g, t = np.divmod(np.arange(self.groups * self.size + 1), self.size)
        w, u = rng.normal(size=(2, len(g)))
        shared, effects = rng.normal(size=(2, self.groups + 1))
        x, z = (w + u + shared[g]) / 3**0.5, g % 2.0
        x[-1], z[-1], g[-1] = 1, 1, self.at.get("g", self.groups)
        typical = 0.5 + SLOPE * x - 0.5 * z
        eta = typical + self.spread * effects[g]
        d = pd.DataFrame({"x": x, "z": z, "w": w, "u": u, "g": g, "t": t})
        d["y"] = self.law(rng, eta, d)
        rises = (self.mean(eta[:-1] + 1e-5) - self.mean(eta[:-1] - 1e-5)) / 2e-5
        return d[:-1], {
            "slope": SLOPE,
            "zero": 0,
            "mean": self.mean((eta if "g" in self.at else typical)[-1]),
            "outcome": d.y.iloc[-1],
            "effect": SLOPE * rises.mean(),
        }

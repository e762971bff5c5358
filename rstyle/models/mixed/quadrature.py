"""Adaptive Gauss-Hermite quadrature, for one scalar effect in each group (Liu and Pierce 1994).

A group's nodes are centred on its mode, and spread by the root of its 1 / M. Importing this module
loads numba.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.families.family import Family
from rstyle.models.mixed.laplace import Approximation, Laplace, Near
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root

# Of M - 1. The gradient in the variance is that in its root over twice the root, and so needs one.
_LEAST_SIGNAL = 1e-12


class Quadrature(Laplace):
    def __init__(self, z: RandomDesign, family: Family, count: int) -> None:
        super().__init__(z, family)
        nodes, weights = special.roots_hermitenorm(count)
        self.nodes = nodes[:, None]
        self.log_weights = np.log(weights / weights.sum())[:, None] + self.nodes**2 / 2
        self.groups = z.terms[0].groups.codes(z.frame.as_block())

    def at(self, roots: Sequence[Root], free: Floats, near: Near | None = None) -> "Integral":
        return Integral(self, roots, free, near)


class Integral(Approximation):
    """Arrays are nodes x groups."""

    model: Quadrature

    def __init__(
        self, model: Quadrature, roots: Sequence[Root], free: Floats, near: Near | None
    ) -> None:
        super().__init__(model, roots, free, near)
        if self.deviance == math.inf:
            return
        information = model.products(self.mode.rows.expected)[0].ravel()
        least = math.sqrt(_LEAST_SIGNAL / information.mean())
        if roots[0].scales[0] < least:
            super().__init__(model, [Root(roots[0].axes, np.array([least]))], free, self.mode)
        self._spreads = (1 + self.roots[0].scales[0] ** 2 * information) ** -0.5
        self._points = self.mode.spherical + model.nodes * self._spreads
        deviances = np.array([self._deviances(point) for point in self._points])
        logs = model.log_weights - (deviances + self._points**2) / 2
        totals = special.logsumexp(logs, axis=0)
        self._shares = np.exp(logs - totals)
        self.deviance = self.factor.log_determinant - 2 * float(totals.sum())

    def _deviances(self, point: Floats) -> Floats:
        """Outside the link's range the likelihood is 0."""
        deviances = np.bincount(self.model.groups, self.rows_at(point).deviances)
        return np.where(np.isnan(deviances), math.inf, deviances)

    def gradient(self) -> Floats:
        model, spreads, u = self.model, self._spreads, self.mode.spherical
        scores, pulls = np.zeros(len(model.groups)), np.empty(self._points.shape)
        for k, (point, shares) in enumerate(zip(self._points, self._shares, strict=True)):
            weighted = np.nan_to_num(self.rows_at(point).scores * shares[model.groups])
            scores += weighted
            pulls[k] = self.factor.to_spherical(model.sums(weighted))
        by_point = 2 * (self._shares * self._points - pulls)
        by_mode = by_point.sum(axis=0)
        by_log_m = 1 - spreads * (by_point * model.nodes).sum(axis=0) / 2
        by_weight = by_log_m[model.groups] * self.leverages()
        by_row, v = self.through_mode(by_weight * self.mode.rows.expected_slopes, by_mode)
        variance = self.roots[0].scales[0] ** 2
        direct = by_log_m.dot(1 - spreads**2) - np.vdot(self._points, pulls)
        of_variance = (direct + u.dot(v - by_mode / 2)) / variance
        return np.append(of_variance, model.x.dot(by_row - 2 * scores))

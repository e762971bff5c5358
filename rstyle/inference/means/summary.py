"""The estimates of a grid with their intervals and tests, and the notes that say what was done."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.inference.means.adjustments import (
    TWO_SIDED_ONLY,
    WITH_INTERVALS,
    FamilyOfTests,
    adjusted_p,
)
from rstyle.inference.means.combinations import ABSORBED
from rstyle.inference.means.printout import MeansTable, table_lines
from rstyle.inference.means.scales import Scale
from rstyle.inference.noted import note_lines
from rstyle.numerics.significance import f_p
from rstyle.printing.numbers import format_number, round
from rstyle.rlang.conversion import to_array
from rstyle.rlang.values import Columns

if TYPE_CHECKING:
    from rstyle.inference.means.grid import EmmGrid

_AIMS = {-1: "nonsuperiority", 0: "equivalence", 1: "noninferiority"}


@dataclass(frozen=True, eq=False)
class Inferences:
    """Each `by` group is one family, and its rows stand together."""

    grid: "EmmGrid"
    groups: list[Ints]

    @classmethod
    def of(cls, grid: "EmmGrid") -> "Inferences":
        if grid.options.is_response and grid.scale is not None:
            grid = replace(grid, cells=grid.cells.as_ratios())
        groups = grid.cells.groups(grid.options.by)
        if len(groups) > 1:
            grid = grid.take(np.concatenate(groups))
            groups = grid.cells.groups(grid.options.by)
        return cls(grid, groups)

    @cached_property
    def df(self) -> Floats:
        values, df = self.grid.values, np.full(len(self.grid.cells), np.nan)
        given, known = self.grid.options.df, values.known
        df[known] = given or values.covariance.df_of(values.kept_jacobian[known])
        return df

    @property
    def is_asymptotic(self) -> bool:
        return not np.isfinite(self.df).any()

    @cached_property
    def back_scale(self) -> Scale | None:
        """The scale from which results are taken back, if they are."""
        scale, wanted = self.grid.scale, self.grid.options.type
        if scale is None or not scale.steps or not self.grid.options.is_response:
            return None
        return scale if wanted == "response" else replace(scale, inner=None)

    @property
    def heading(self) -> str:
        scale = self.back_scale or (self.grid.options.type == "response" and self.grid.scale)
        return (scale.inner or scale).heading if scale else self.grid.heading

    def _back(self, eta: Floats, centre: Floats | None = None) -> Floats:
        return eta if self.back_scale is None else self.back_scale.back(eta, centre)[0]

    @cached_property
    def estimates(self) -> dict[str, Floats]:
        estimate, errors = self.grid.values.estimate, self.grid.values.errors
        if self.back_scale is not None:
            estimate, slope = self.back_scale.back(estimate)
            errors = errors * np.abs(slope)
        return {self.heading: estimate, "SE": errors, "df": self.df}

    def labels(self) -> dict[str, Any]:
        values = {name: column.value for name, column in self.grid.cells.columns.items()}
        return {name: to_array(v) for name, v in values.items() if not isinstance(v, Columns)}

    def _families(self, two_sided: bool) -> tuple[list[tuple[Ints, FamilyOfTests]], str]:
        """Without what can't be tested; and the method, or Sidak's where that would not hold."""
        grid, method = self.grid, self.grid.options.adjust
        testable = [rows[grid.values.errors[rows] > 0] for rows in self.groups]
        families = [
            (rows, FamilyOfTests(grid.values.take(rows), self.df[rows], two_sided))
            for rows in testable
            if len(rows)
        ]
        if all(len(family) == 1 for _, family in families):
            return families, "none"
        is_unsuited = method in TWO_SIDED_ONLY and not two_sided
        if is_unsuited or (method == "tukey" and not all(map(grid.is_all_pairs, self.groups))):
            method = "sidak"
        return families, method

    def intervals(self) -> tuple[Floats, Floats, list[str]]:
        values, options = self.grid.values, self.grid.options
        families, method = self._families(not options.side)
        method, margin = method if method in WITH_INTERVALS else "bonferroni", values.errors.copy()
        for rows, family in families:
            margin[rows] *= family.critical_values(options.level, method)
        low = values.estimate - (margin if options.side >= 0 else np.inf)
        high = values.estimate + (margin if options.side <= 0 else np.inf)
        ends = self._back(low, values.estimate), self._back(high, values.estimate)
        notes = [f"Confidence level used: {format_number(options.level, 15)}"]
        notes += _adjustment("Conf-level", method, families, "estimates")
        if self.back_scale is not None:
            notes.append(
                f"Intervals are back-transformed from the {self.back_scale.full_name} scale"
            )
        return np.minimum(*ends), np.maximum(*ends), notes

    @cached_property
    def null(self) -> Floats:
        given, null = np.ravel(self.grid.options.null), np.empty(len(self.df))
        for rows in self.groups:
            if len(given) not in (1, len(rows)):
                raise RStyleError(f"null= must be one number, or {len(rows)}: one for each test.")
            null[rows] = given
        return null

    def tests(self) -> tuple[dict[str, Floats], list[str]]:
        values, options = self.grid.values, self.grid.options
        side, delta, distance = options.side, options.delta, values.estimate - self.null
        tail = -1 if delta and not side else side
        with np.errstate(all="ignore"):
            t = ((np.abs(distance) if tail != side else distance) + tail * delta) / values.errors
        (families, method), p = self._families(not tail), np.full(len(t), np.nan)
        p[np.isinf(t)] = np.sign(t[np.isinf(t)]) == -tail  # known without error
        for rows, family in families:
            p[rows] = family.p_values(t[rows] * (tail or 1), method)
        notes = _adjustment("P value", method, families, "tests") + self._across_groups(p)
        if delta:
            threshold = format_number(delta, 5)
            notes.append(f"Statistics are tests of {_AIMS[side]} with a threshold of {threshold}")
        if tail:
            notes.append(f"P values are {'left' if tail < 0 else 'right'}-tailed")
        if self.back_scale is not None:
            notes.append(f"Tests are performed on the {self.back_scale.full_name} scale")
        null = self._back(self.null)
        columns = {"null": null} if null.any() else {}
        return columns | {"z.ratio" if self.is_asymptotic else "t.ratio": t, "p.value": p}, notes

    def _across_groups(self, p: Floats) -> list[str]:
        """Adjusts each p-value again, among those at its place in the other groups."""
        method = self.grid.options.cross_adjust
        if method == "none" or len(self.groups) == 1:
            return []
        if len(set(map(len, self.groups))) > 1:
            raise RStyleError("cross_adjust= needs groups of one size. Use by=None and adjust=.")
        for rows in np.transpose(self.groups):
            p[rows[p[rows] >= 0]] = adjusted_p(p[rows[p[rows] >= 0]], method)
        return [f"Cross-group P-value adjustment: {method} method for {len(self.groups)} tests"]

    def opening_notes(self) -> list[str]:
        grid, notes = self.grid, list[str]()
        if grid.averaged:
            notes.append(f"Results are averaged over the levels of: {', '.join(grid.averaged)}")
        notes += [*grid.notes, *note_lines(grid.values.covariance.note)]
        if grid.values.absorbed is not None and grid.values.absorbed.any():
            notes.append(ABSORBED)
        if method := "user-specified" if grid.options.df else grid.df_method:
            notes.append(f"Degrees-of-freedom method: {method}")
        if grid.scale is not None and self.back_scale is None:
            notes.append(
                f'Unknown transformation "{grid.scale.name}": no transformation done'
                if grid.options.type == "response"
                else f"Results are given on the {grid.scale.name} (not the response) scale."
            )
        return notes

    def columns_and_notes(self) -> tuple[dict[str, Any], list[str]]:
        columns, notes = dict(self.estimates), self.opening_notes()
        with_intervals, with_tests = self.grid.options.infer
        if with_intervals:
            low, high, own = self.intervals()
            names = ("asymp.LCL", "asymp.UCL") if self.is_asymptotic else ("lower.CL", "upper.CL")
            columns, notes = columns | dict(zip(names, (low, high), strict=True)), notes + own
        if with_tests:
            tests, own = self.tests()
            columns, notes = columns | tests, notes + own
        return self.beside_labels(columns), notes

    def beside_labels(self, columns: dict[str, Any]) -> dict[str, Any]:
        """A variable with the name of a result gains a dot, so that neither is lost."""
        labels = self.labels()
        return {f"{name}." if name in columns else name: v for name, v in labels.items()} | columns

    def table(self) -> MeansTable:
        columns, notes = self.columns_and_notes()
        return MeansTable.of(columns, self.heading, self.grid.options.by, notes)

    def lines(self) -> list[str]:
        columns, notes = self.columns_and_notes()
        return table_lines(columns, self.heading, self.grid.options.by, notes)

    def tidy_columns(self, conf_int: bool) -> dict[str, Any]:
        columns: dict[str, Any] = dict(self.estimates)
        columns = {{"SE": "std_error"}.get(n, n.replace(".", "_")): v for n, v in columns.items()}
        if "emmean" in columns:
            columns = {"estimate": columns.pop("emmean"), **columns}
        if conf_int:
            columns["conf_low"], columns["conf_high"], _ = self.intervals()
        tests, notes = self.tests()
        *_, statistic, p = tests.values()
        if "null" in tests:
            columns["null"] = tests["null"]
        is_adjusted = any("adjustment" in note for note in notes)
        columns |= {"statistic": statistic, "adj_p_value" if is_adjusted else "p_value": p}
        labels = {
            name: np.asarray(each) if isinstance(each, pd.Categorical) else each
            for name, each in self.beside_labels(columns).items()
        }
        if self.grid.parent is None or "contrast" not in labels:
            return labels
        by = {name: labels.pop(name) for name in self.grid.options.by if name in labels}
        compared = (n for n in self.grid.parent.cells.columns if n not in self.grid.cells.columns)
        first = {"term": "*".join(compared), "contrast": labels.pop("contrast")}
        return by | first | {"null_value": self.null} | labels

    def joint_tests(self) -> MeansTable:
        """For each group, Wald's test that every value is its null."""
        grid, found = self.grid, []
        for rows in self.groups:
            if not grid.values.known[rows].all():
                raise RStyleError("A joint test needs estimable values, and some here are not.")
            own = rows[grid.values.take(rows).independent()]
            if len(own) < len(rows) and self.null.any():
                raise RStyleError("These values follow from one another, so null= must be 0.")
            values = grid.values.take(own)
            shares = values.covariance.wald_shares(
                values.kept_jacobian, values.estimate - self.null[own]
            )
            df, f = float(self.df[rows].min()), np.nan if shares is None else shares.mean()
            found.append((len(own), df, f, f_p(f, len(own), df)))
        df1, df2, ratios, p = map(np.array, zip(*found, strict=True))
        firsts = [rows[0] for rows in self.groups]
        columns = {n: v[firsts] for n, v in self.labels().items() if n in grid.options.by}
        columns |= {"df1": df1, "df2": df2, "F.ratio": ratios}
        if self.is_asymptotic:
            columns["Chisq"] = (ratios * df1).round(3)
        columns["p.value"] = p
        is_reduced = df1 < [len(rows) for rows in self.groups]
        if not is_reduced.any():
            return MeansTable.of(columns, "", (), [])
        columns["note"] = np.where(is_reduced, " d", "")
        return MeansTable.of(columns, "", (), ["d: df1 reduced due to linear dependence"])


def _adjustment(
    of: str, method: str, families: list[tuple[Ints, FamilyOfTests]], unit: str
) -> list[str]:
    if method == "none":
        return []
    if method == "tukey":
        sizes = {format_number(round(family.means, 2)) for _, family in families}
        one, several = "for comparing a family of {} estimates", "for varying family sizes"
    elif method == "scheffe":
        sizes = {str(family.rank) for _, family in families}
        one, several = "with rank {}", "with varying rank"
    else:
        sizes = {str(len(family)) for _, family in families}
        one, several = f"for {{}} {unit}", f"for varying numbers of {unit}"
    return [f"{of} adjustment: {method} method {several if len(sizes) > 1 else one.format(*sizes)}"]

"""The units and periods of the rows that were fitted."""

from dataclasses import dataclass
from typing import Self

from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.panel import Panel
from rstyle.models.panel.regression import Way

# For each `effect=`, its ways by name and by their place in the index.
EFFECTS = {
    "individual": {"individual": 0},
    "time": {"time": 1},
    "twoways": {"individual": 0, "time": 1},
}


@dataclass(frozen=True, eq=False)
class Shape:
    units: Way
    periods: Way
    panel: Panel

    @classmethod
    def of(cls, frame: MemoryFrame) -> Self:
        index = frame.design.groups[0]
        unit, time = (frame.variables[each.variable] for each in index)
        panel = Panel.of(unit, time)
        panel.require_unique("plm()")
        return cls(
            Way.of(unit.values, index[0].levels), Way.of(time.values, index[1].levels), panel
        )

    def ways(self, effect: str) -> dict[str, Way]:
        return {name: (self.units, self.periods)[way] for name, way in EFFECTS[effect].items()}

    @property
    def is_balanced(self) -> bool:
        return len(self.units.codes) == len(self.units.levels) * len(self.periods.levels)

    def __str__(self) -> str:
        counts = self.units.counts
        title, span = "Balanced", f"{counts.max()}"
        if not self.is_balanced:
            title, span = "Unbalanced", f"{counts.min()}-{span}"
        return f"{title} Panel: n = {len(counts)}, T = {span}, N = {counts.sum()}"

"""Two-stage least squares within groups, its first stages, and their tests."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.design import Design
from rstyle.design.layout import Layout
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.base import component
from rstyle.models.fixed_effects.frames import absorbed, columns_of
from rstyle.models.fixed_effects.least_squares import WithinFit, least_squares, swept, within_fields
from rstyle.models.fixed_effects.measures import Test
from rstyle.models.fixed_effects.options import FixestFitter
from rstyle.models.fixed_effects.summary import FixestSummary, Stages
from rstyle.numerics.absorption import Effects
from rstyle.numerics.triangle import of_columns
from rstyle.numerics.two_stage import Gain, TwoStage, two_stage
from rstyle.printing.text import justify


class FirstStageFit(WithinFit):
    title = "TSLS"

    roles: list[str]  # the lines that name the response, the endogenous and the instruments
    response: str
    excluded: Ints  # the columns of the instruments
    gain: Gain

    @property
    def heading(self) -> list[str]:
        return ["TSLS estimation: First stage", *self.roles, f"Dep. Var.: {self.response}"]

    @property
    def printed_measures(self) -> list[str]:
        return [*super().printed_measures, "ivf"]

    def description(self) -> dict[str, Any]:
        return super().description() | {"response": self.response}

    @verb_method
    def update(self, formula: Any = None, **changes: Any) -> Any:
        raise RStyleError("A first stage can't be updated. Update the fit that it came from.")

    def tests(self, name: str) -> list[Test]:
        if name == "ivwald":
            return [Test.wald("Wald (1st stage)", self, self.excluded)]
        return [Test.of("F-test (1st stage)", self.gain, self.df_residual)] * (name == "ivf")


class TwoStageFit(WithinFit):
    title = "TSLS"
    reported = (*WithinFit.reported, "first_stage_f")

    stages: TwoStage
    first_layout: Layout  # the excluded instruments, then the exogenous regressors
    instruments: Layout
    instrument_effects: Effects
    endogenous: Ints
    order: Ints  # of the regressors and then the instruments, in the triangle of `stages`

    @property
    def parameter_names(self) -> tuple[str, ...]:
        names = self.layout.names
        return tuple("fit_" * (j in self.endogenous) + name for j, name in enumerate(names))

    @property
    def unexplained(self) -> float:
        """By the regressors' projections, as in fixest."""
        stages = self.stages
        return stages.second.rss + float(
            np.square(stages.rotated[len(stages.instruments) :, -1]).sum()
        )

    @property
    def mean_design(self) -> Design:
        return self.frame.design.without_others()  # the instruments

    def score_columns(self, block: Block) -> Floats:
        codes = [each.codes(block) for each in absorbed(self.frame)]
        excluded = self.instrument_effects.remove(block.columns(self.instruments), codes)
        z = np.vstack([self.swept(block), excluded])[self.order[: self.stages.width]]
        return self.stages.projection[:, self.solution.kept].T @ z

    @property
    def _roles(self) -> list[str]:
        terms = self.layout.terms
        endogenous, instruments = (", ".join(side.term_labels) for side in terms.instrumented)
        response = terms.variable_labels[0]
        return [
            f"|- D.V.   : {response}",
            f"|- Endo.  : {endogenous}",
            f"|- Instr. : {instruments}",
        ]

    @property
    def heading(self) -> list[str]:
        response = self.layout.terms.variable_labels[0]
        return ["TSLS estimation: Second stage", *self._roles, f"Dep. Var.: {response}"]

    @property
    def printed_measures(self) -> list[str]:
        return [*super().printed_measures, "ivf", "wh", "sargan"]

    @property
    def _gains(self) -> dict[int, Gain]:
        return dict(zip(self.stages.endogenous.tolist(), self.stages.first_stages, strict=True))

    @component
    def iv_first_stage(self) -> dict[str, FirstStageFit]:
        """A fit for each endogenous regressor, by name."""
        frame, found = replace(self.frame, offset=None).with_layout(self.first_layout), {}
        excluded = columns_of(self.first_layout, self.instruments.terms.term_labels)
        for j, gain in self._gains.items():
            name, layout = self.layout.names[j], self.layout.with_columns([j])
            y = self.frame.as_block().columns(layout)[0]
            parts = least_squares(self.options, replace(frame, outcome=replace(frame.outcome, y=y)))
            parts |= {
                "call": self.call,
                "request": self.request,
                "unused": self.unused,
                "emptied": self.emptied,
            }
            found[name] = FirstStageFit(
                **parts, roles=self._roles, response=name, excluded=excluded, gain=gain
            )
        return found

    def tests(self, name: str) -> list[Test]:
        stages, free = self.stages, len(self.frame) - self.counted_effects
        names = justify([self.layout.names[j] for j in self._gains])
        if name == "ivf":
            return [
                Test.of(f"F-test (1st stage), {regressor}", gain, free - gain.full.rank)
                for regressor, gain in zip(names, self._gains.values(), strict=True)
            ]
        if name == "ivwald":
            return [
                Test.wald(f"Wald (1st stage), {regressor}", fit, fit.excluded)
                for regressor, fit in zip(names, self.iv_first_stage.values(), strict=True)
            ]
        if name == "wh" and stages.wu_hausman.df:
            return [Test.of("Wu-Hausman", stages.wu_hausman, free - stages.wu_hausman.full.rank)]
        if name == "sargan" and stages.overidentified:
            return [Test("Sargan", stages.sargan(len(self.frame)), stages.overidentified)]
        return []

    def description(self) -> dict[str, Any]:
        weakest = min((test.stat for test in self.tests("ivf")), default=math.nan)
        return super().description() | {"first_stage_f": weakest}

    def summarised(self, stage: Any, most: int) -> Any:
        wanted = [2] if stage is None else np.ravel(stage).tolist()
        if not wanted or not set(wanted) <= {1, 2}:
            raise RStyleError(f"stage= must be 1, 2 or [1, 2], not {stage!r}.")
        fits: dict[str, WithinFit] = {}
        for each in wanted:
            if each == 1:
                fits |= {f"First stage: {name}": fit for name, fit in self.iv_first_stage.items()}
            else:
                fits["Second stage"] = self
        found = {name: FixestSummary.of_fit(fit, most) for name, fit in fits.items()}
        return Stages(**found) if len(found) > 1 else next(iter(found.values()))


def two_stages(options: FixestFitter, frame: MemoryFrame, first_layout: Layout) -> dict[str, Any]:
    layout, (left, right) = frame.design.layout, frame.design.terms.instrumented
    endogenous = columns_of(layout, left.term_labels)
    instruments = first_layout.with_columns(columns_of(first_layout, right.term_labels))
    width, excluded = len(layout.names), len(instruments.names)

    def columns(block: Block) -> Floats:
        return np.vstack([block.columns(layout), block.beside(block.y, instruments)])

    within, free = swept(options, frame, columns)
    order = np.r_[np.setdiff1d(range(width), endogenous), width : width + excluded, endogenous]
    triangle, regressors = of_columns(within.triangle, order), order.argsort()[:width]
    stages = two_stage(
        triangle, len(order) - len(endogenous), regressors, layout.names, within.intercept
    )
    # New rows need no instruments.
    alone = replace(layout, terms=replace(layout.terms, others=()))
    frame = replace(frame, design=replace(frame.design, layout=alone, others=()))
    return within_fields(frame, within, free, stages.second, stages.rss) | {
        "ordinary": within.solved(of_columns(within.triangle, np.arange(width))),
        "stages": stages,
        "first_layout": replace(
            first_layout, terms=replace(first_layout.terms, groups=layout.terms.groups)
        ),
        "instruments": instruments,
        "instrument_effects": within.effects._replace(
            by_factor=[each[:, width:-1].copy() for each in within.effects.by_factor]
        ),
        "endogenous": endogenous,
        "order": order,
    }

"""The arguments that `feols` and `fepois` share, and the frame that they lead to."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple

from rstyle.core.arguments import choice, count, number, one_of
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.panel import STEPS, Step
from rstyle.design.subset import subset_positions
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.parts import Syntax
from rstyle.formulas.terms import Terms
from rstyle.models.fixed_effects import frames
from rstyle.models.fixed_effects.errors import Request, SmallSample, read_ssc
from rstyle.models.fixed_effects.functions import PanelId, fixest_functions
from rstyle.models.fixed_effects.variables import groupings_in, lacking, plain
from rstyle.rlang.syntax.tree import Node, names_in

_REMOVALS = ("perfect_fit", "singletons", "infinite_coef", "none")
_LAGS = frozenset("lfd")
_STEPWISE = frozenset(["sw", "sw0", "csw", "csw0", "mvsw"])


def _read_panel(name: str, given: Any) -> list[Node]:
    is_pair = isinstance(given, str) and "~" not in given and "," in given
    nodes = groupings_in(name, [each.strip() for each in given.split(",")] if is_pair else given)
    if len(nodes) != 2:
        raise RStyleError(f'{name}= names the unit and the time, as in "~ firm + year".')
    return nodes


def _read_step(name: str, given: Any) -> Step:
    return choice(name, given, STEPS) if isinstance(given, str) else number(name, given, 1e-300)


def _refuse_unsupported(call: Call) -> None:
    functions = set(call.formula.functions) - call.data.functions.keys()
    if "sunab" in functions:
        raise RStyleError(
            'sunab() is not supported. The vignette "Panels and instruments" shows another way '
            "to allow for staggered treatment."
        )
    if stepwise := sorted(functions & _STEPWISE):
        raise RStyleError(f"{stepwise[0]}() is not supported. Fit one model at a time, in a loop.")


class Prepared(NamedTuple):
    call: Call
    frame: MemoryFrame
    emptied: list[list[str]]  # each effect's levels whose rows were all removed


class FixestFitter(Fitter):
    syntax = Syntax(2, ((), ("^",)), has_instruments=True)
    removes_zeros: ClassVar[bool] = False  # whether a group of all zeros has an infinite effect

    vcov: Any = None
    cluster: Any = None
    se: Any = None
    ssc: Annotated[SmallSample, read_ssc] = SmallSample()
    panel_id: Annotated[Any, _read_panel] = ()
    panel_time_step: Annotated[Step, _read_step] = None
    panel_duplicate_method: Annotated[str, one_of("none", "first")] = "none"
    fixef_rm: Annotated[str, one_of(*_REMOVALS)] = "perfect_fit"
    fixef_iter: Annotated[int, count] = 10_000
    notes: bool = True

    # These steer only fixest's own algorithm, storage or console.
    fixef_tol: Any = None
    nthreads: Any = None
    lean: Any = None
    verbose: Any = None
    data_save: Any = None
    mem_clean: Any = None

    @property
    def request(self) -> Request:
        return Request(rules=self.ssc).changed(self.vcov, self.cluster, self.se)

    @property
    def mentions(self) -> tuple[str, ...]:
        nodes = [*self.panel_id, *self.request.parts[2]]
        return tuple(name for node in nodes for name in names_in(node))

    def changed(self, function: str, changes: Any) -> Fitter:
        """A new choice of standard errors replaces the old one, under whichever name."""
        choices = dict.fromkeys(["vcov", "cluster", "se"])
        return super().changed(function, choices | changes if choices.keys() & changes else changes)

    def designs(self, terms: Terms) -> Terms:
        return frames.designs_of(terms)

    def note(self, message: str) -> None:
        if self.notes:
            warn(message)

    def prepared(self, call: Call) -> Prepared:
        name = f"{call.function.__name__}()"
        _refuse_unsupported(call)
        formula = replace(call.formula, predictors=frames.with_powers(call.formula.predictors))
        data = call.data.in_memory(name).with_functions(fixest_functions(self._panel(call)))
        call, subset = replace(call, formula=formula, data=data), call.arguments.subset
        has_lags = self.panel_id and _LAGS.intersection(formula.functions)
        if subset is None or has_lags or data.column_names is None:
            return Prepared(call, *self._usable_rows(call))
        # Unlike lm, fixest takes the subset first: a median(x) in the formula is the subset's.
        if not len(chosen := subset_positions(subset, data, Caller())):
            raise RStyleError("There are no rows to fit: subset chooses none.")
        arguments = call.arguments._replace(subset=None)
        frame, emptied = self._usable_rows(
            replace(call, data=data.take(chosen), arguments=arguments)
        )
        rows = replace(frame.rows, data_labels=data.labels, chosen=chosen)
        return Prepared(call, replace(frame, rows=rows), emptied)

    def _usable_rows(self, call: Call) -> tuple[MemoryFrame, list[list[str]]]:
        frame, data = call.model_frame().in_memory(""), call.data.in_memory("")
        unusable = lacking(frame, data, self.request.parts[2])
        if frame.outcome.weights is not None:
            unusable |= frame.outcome.weights == 0
        if unusable.all():
            raise RStyleError("There are no rows to fit: each lacks a cluster or has weight 0.")
        singletons = self.fixef_rm in ("perfect_fit", "singletons")
        zeros = self.removes_zeros and self.fixef_rm in ("perfect_fit", "infinite_coef")
        exact = frames.fitted_exactly(
            frame, unusable if unusable.any() else None, singletons, zeros
        )
        if exact is None and not unusable.any():
            return frame, [[] for _ in frames.absorbed(frame)]
        unusable = unusable if exact is None else unusable | exact
        rows, emptied = frame.rows, frames.emptied_levels(frame, unusable)
        del frame  # so that two copies of the columns never exist together
        frame = frames.without_rows(call, rows, unusable)
        data.release()  # the frame has its own copy of the rows that are left
        if exact is not None:
            lost = map(len, emptied)
            causes = ["only 0 outcomes"] * zeros + ["singletons"] * singletons
            removed = int(exact.sum())
            self.note(
                f"{'/'.join(map(str, lost))} fixed-effects ({removed:,} "
                f"observation{'s' * (removed > 1)}) removed because of {' or '.join(causes)}."
            )
        return frame, emptied

    def _panel(self, call: Call) -> PanelId | None:
        if self.panel_id:
            allows_repeats = self.panel_duplicate_method == "first"
            unit, time = map(plain, self.panel_id)
            call.data.capture(Caller(), self.mentions)
            return PanelId(unit, time, self.panel_time_step, allows_repeats)
        if lags := sorted(_LAGS.intersection(call.formula.functions) - call.data.functions.keys()):
            raise RStyleError(
                f'{lags[0]}() needs the unit and the time, as in panel_id="~ firm + year".'
            )
        return None

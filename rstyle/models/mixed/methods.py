"""The verbs that a mixed model answers in its own way, each written in a module of its own."""

from typing import Any

from rstyle.core.verbs import verb_method
from rstyle.inference.effects import marginal, plots
from rstyle.inference.means.emmeans import emmeans, ref_grid
from rstyle.inference.means.emmip import emmip
from rstyle.inference.means.trends import emtrends
from rstyle.inference.simulation.resamples import OwnResamples
from rstyle.models.mixed.diagnostics import (
    cooks_distance_mixed,
    hatvalues_mixed,
    plot_mixed,
    rstudent_mixed,
)
from rstyle.models.mixed.intervals import confint_mixed
from rstyle.models.mixed.prediction import predict_mixed
from rstyle.models.mixed.quantities import (
    of_effects,
    of_means,
    setx_mixed,
    sim_ame_mixed,
    sim_mixed,
)
from rstyle.models.mixed.responses import simulate_mixed
from rstyle.models.mixed.tidying import augment_mixed, glance_mixed, tidy_mixed


class MixedMethods(OwnResamples):
    predict = verb_method(predict_mixed)
    confint = verb_method(confint_mixed)
    simulate = verb_method(simulate_mixed)
    tidy = verb_method(tidy_mixed)
    glance = verb_method(glance_mixed)
    augment = verb_method(augment_mixed)
    plot = verb_method(plot_mixed)
    hatvalues = verb_method(hatvalues_mixed)
    cooks_distance = verb_method(cooks_distance_mixed)
    rstudent = verb_method(rstudent_mixed)

    setx = verb_method(setx_mixed)
    sim = verb_method(sim_mixed)
    sim_ame = verb_method(sim_ame_mixed)

    predictions = verb_method(of_effects(marginal.predictions))
    comparisons = verb_method(of_effects(marginal.comparisons))
    slopes = verb_method(of_effects(marginal.slopes))
    avg_predictions = verb_method(of_effects(marginal.avg_predictions))
    avg_comparisons = verb_method(of_effects(marginal.avg_comparisons))
    avg_slopes = verb_method(of_effects(marginal.avg_slopes))
    plot_predictions = verb_method(of_effects(plots.plot_predictions))
    plot_comparisons = verb_method(of_effects(plots.plot_comparisons))
    plot_slopes = verb_method(of_effects(plots.plot_slopes))

    ref_grid = verb_method(of_means(ref_grid))
    emmeans = verb_method(of_means(emmeans))
    emtrends = verb_method(of_means(emtrends))
    emmip = verb_method(of_means(emmip))

    @verb_method
    def qqmath(self: Any, **how: Any) -> Any:
        return plot_mixed(self, 2, **how)

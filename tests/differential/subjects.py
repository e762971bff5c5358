"""What a run draws: every fitter, with its share of each hundred models."""

from collections.abc import Callable
from functools import partial

from . import classical, components, models, optima, panels, penalized, quantiles, smooths
from .dice import Dice
from .trial import Trial

SUBJECTS: dict[str, tuple[int, Callable[[Dice], Trial]]] = {
    "lm": (23, partial(models.draw, "lm")),
    "glm": (15, partial(models.draw, "glm")),
    "glm_nb": (2, partial(models.draw, "glm.nb")),
    "aov": (4, partial(models.draw, "aov")),
    "manova": (2, components.draw_manova),
    "rlm": (3, partial(models.draw, "rlm")),
    "polr": (2, partial(models.draw, "polr")),
    "multinom": (2, partial(models.draw, "multinom")),
    "zeroinfl": (1, partial(models.draw, "zeroinfl")),
    "hurdle": (1, partial(models.draw, "hurdle")),
    "tobit": (2, partial(models.draw, "tobit")),
    "rq": (1, quantiles.draw),
    "nls": (2, optima.draw_nls),
    "gls": (1, optima.draw_gls),
    "lmer": (1, optima.draw_lmer),
    "lmer-criterion": (1, optima.draw_lmer_criterion),
    "glmer": (1, optima.draw_glmer),
    "feols": (2, partial(panels.draw, "feols")),
    "fepois": (1, partial(panels.draw, "fepois")),
    "ivreg": (1, partial(panels.draw, "ivreg")),
    "plm": (1, partial(panels.draw, "plm")),
    "loess": (2, smooths.draw_loess),
    "smooth_spline": (2, smooths.draw_spline),
    "lowess": (2, smooths.draw_lowess),
    "prcomp": (2, partial(components.draw, "prcomp")),
    "pcr": (2, partial(components.draw, "pcr")),
    "plsr": (2, partial(components.draw, "plsr")),
    "regsubsets": (2, penalized.draw_subsets),
    "glmnet": (2, penalized.draw_path),
    "cv_glmnet": (1, penalized.draw_validated_path),
    "lasso": (2, partial(penalized.draw_shrunken, "lasso")),
    "ridge": (2, partial(penalized.draw_shrunken, "ridge")),
    "lm_ridge": (2, penalized.draw_ridge_trace),
    "zelig": (1, models.draw_zelig),
    "datasets": (4, models.draw_on_dataset),
    "covariances": (1, partial(panels.draw, "covariances")),
    "tests": (2, classical.draw),
}
_TURNS = [name for name, (share, _) in SUBJECTS.items() for _ in range(share)]


def subject_of(number: int) -> str:
    return _TURNS[number * 37 % len(_TURNS)]  # in strides, so that a short run is mixed too


def draw(subject: str, seed: int, number: int) -> Trial:
    return SUBJECTS[subject][1](Dice(seed, number))

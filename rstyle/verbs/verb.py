"""The decorator that exports a function of a fit."""

from rstyle.core.generic import generic
from rstyle.model.model import Model

verb = generic(Model, 'a fit, such as lm("y ~ x", data)')

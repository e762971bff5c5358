"""R's linear modelling in Python: R's formulas, R's numbers and R's printout.

>>> from rstyle import *
>>> coef(lm("dist ~ speed", data("cars")))
(Intercept)       speed
 -17.579095    3.932409
"""

from rstyle.core import exports as _exports

__version__ = "0.1.0"

# `__init__.pyi` lists the exports, and each is imported when it is first asked for.
__all__ = sorted(_exports.VERBS + _exports.OTHERS)


def __getattr__(name: str) -> object:
    if name not in _exports.MODULES:
        raise AttributeError(f"module 'rstyle' has no attribute '{name}'")
    return globals().setdefault(name, _exports.export(name))


def __dir__() -> list[str]:
    return list(globals() | _exports.MODULES)

"""Former homes of names that the upper layers still import from here."""

from rstyle.rlang.arguments import name_of as name_of
from rstyle.rlang.arguments import paired as paired

"""Former homes of names that the upper layers still import from here."""

from rstyle.rlang.arguments import as_numbers as as_numbers

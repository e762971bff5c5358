"""Former homes of names that the upper layers still import from here."""

from rstyle.rlang.library.summaries import mean as mean

"""Former homes of names that the upper layers still import from here."""

from rstyle.rlang.library.frames import data_frame as data_frame

"""R's printout of data, and summaries of it. The answer is the number of lines printed."""

import pandas as pd

from benchmarks.workload import Workload
from rstyle import summary
from rstyle.labelled import Frame


def _numbers(rows):
    return lambda rng: {"d": pd.DataFrame(rng.normal(size=(rows, 10)), columns=list("abcdefghij"))}


def _line_count(value):
    return repr(value).count("\n") + 1


def _r_line_count(code):
    # capture.output() would add time that grows with the square of the lines.
    return (
        f'out <- rawConnection(raw(), "w"); sink(out); print({code}); sink()\n'
        "n <- sum(rawConnectionValue(out) == as.raw(10)); close(out); n"
    )


WORKLOADS = [
    *(
        Workload(
            f"print a frame of {rows:,} x 10",
            data=_numbers(rows),
            rstyle=lambda d: _line_count(Frame(d)),
            r=_r_line_count("d"),
            target=2,
        )
        for rows in (30, 5000)
    ),
    *(
        Workload(
            f"print the summary of {rows:,} x 10",
            data=_numbers(rows),
            rstyle=lambda d: _line_count(summary(d)),
            r=_r_line_count("summary(d)"),
            target=2,
        )
        for rows in (150, 1_000_000)
    ),
]

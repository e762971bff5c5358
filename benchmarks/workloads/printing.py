"""R's printout of data, and summaries of it. The answer is the number of lines printed."""

import pandas as pd

from benchmarks.workload import Workload
from rstyle import summary
from rstyle.labelled import Frame


def _printing(what, rows, rstyle, r):
    return Workload(
        f"print {what} of {rows:,} x 10",
        data=lambda rng: {"d": pd.DataFrame(rng.normal(size=(rows, 10)), columns=[*"abcdefghij"])},
        rstyle=lambda d: repr(rstyle(d)).count("\n") + 1,
        # capture.output() would add time that grows with the square of the lines.
        r=f"""out <- rawConnection(raw(), "w"); sink(out); print({r}); sink()
            n <- sum(rawConnectionValue(out) == as.raw(10)); close(out); n""",
        target=2,
    )


WORKLOADS = [
    _printing("a frame", 30, Frame, "d"),
    _printing("a frame", 5000, Frame, "d"),
    _printing("the summary", 150, summary, "summary(d)"),
    _printing("the summary", 1_000_000, summary, "summary(d)"),
]

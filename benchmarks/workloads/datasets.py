"""Loading a bundled dataset. R's `data` reads it from its lazy-load database."""

from benchmarks.workload import Workload
from rstyle import data


def loading(name: str, size: str) -> Workload:
    return Workload(
        f"data, {size}",
        rstyle=lambda: len(data(name)),
        r=f'{{ e <- new.env(); data("{name}", package = "datasets", envir = e); NROW(e${name}) }}',
    )


WORKLOADS = [loading("mtcars", "32 x 11"), loading("treering", "7,980 values")]

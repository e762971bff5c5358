"""What numba's compiling adds to a first call: python -m benchmarks.compilation [REGEX]

Each call runs in a process with an empty cache, and then in another with the cache that it left.
The exit status is nonzero if compiling takes 10 s, or if the second process compiles again.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT = 10  # seconds
CALLS = {
    "lmer": 'summary(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy")))',
    "lmer, crossed": 'summary(lmer("mpg ~ wt + (1 | cyl) + (1 | carb)", d))',
    "glmer": 'summary(glmer("am ~ mpg + (1 | cyl)", d, binomial))',
    "glmnet": 'cv_glmnet("mpg ~ .", d)',
    "glmnet, binomial": 'cv_glmnet("am ~ .", d, family="binomial", nfolds=3)',
    "regsubsets": 'regsubsets("mpg ~ .", d)',
    "rq": 'summary(rq("mpg ~ wt", data=d))',
    "rq, bootstrap": 'summary(rq("mpg ~ wt", data=d), se="boot")',
    "smooth_spline": "smooth_spline(d.wt, d.mpg)",
    "rgamma": "rgamma(100_000, 2.5)",
    "rbeta": "rbeta(100_000, 2, 3)",
    "rbinom": "rbinom(100_000, 200, runif(100_000))",
    "rpois": "rpois(100_000, runif(100_000, 0, 50))",
    "rnbinom": "rnbinom(100_000, 3, 0.4)",
    "chisq_test, simulated": "chisq_test(d.cyl, d.gear, simulate_p_value=True)",
}
TIMED = """
import time
from rstyle import *
d, start = data("mtcars"), time.process_time()
{}
print(time.process_time() - start)
"""


def seconds(call: str, cache: str) -> float:
    command = [sys.executable, "-W", "ignore", "-c", TIMED.format(call)]
    return float(subprocess.check_output(command, env={**os.environ, "NUMBA_CACHE_DIR": cache}))


def written(cache: str) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in Path(cache).rglob("*.nb?")}


def main(pattern: str = "") -> int:
    print("| first call of | after installing | in a later process | cache |\n|---|---|---|---|")
    failed = False
    for name, call in CALLS.items():
        if not re.search(pattern, name):
            continue
        with tempfile.TemporaryDirectory() as cache:
            first, files = seconds(call, cache), written(cache)
            later, is_reused = seconds(call, cache), written(cache) == files
        verdict = "reused" if is_reused else "compiled again"
        print(f"| {name} | {first:.1f} s | {later:.1f} s | {verdict} |", flush=True)
        failed |= first >= LIMIT or not is_reused
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

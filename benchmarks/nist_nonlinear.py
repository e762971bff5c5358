"""Correct digits on NIST's 27 nonlinear problems, from both starts, beside R's `nls`.

`python -m benchmarks.nist_nonlinear FOLDER`, where the folder holds NIST's files, as Misra1a.dat.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

from benchmarks.workload import rscript
from rstyle import RStyleError, nls, summary

MOST_DIGITS = 11  # as NIST certifies
DATA_LINE = 60  # in every file, the one that names the columns


def problem(path: Path) -> tuple[str, pd.DataFrame, np.ndarray]:
    """The formula, the data, and a column each of the starts, the estimates and their errors."""
    text = path.read_text()
    lines = text.splitlines()
    model = re.search(r"^ +((?:y|log\[y\]) += .*?)\+ +e\s", text, re.DOTALL | re.MULTILINE)
    assert model
    formula = " ".join(model[1].split()).translate(str.maketrans("[]=", "()~"))
    table = [row.split() for row in re.findall(r"^ +b\d+ *=(.*)", text, re.MULTILINE)]
    data = pd.DataFrame(np.loadtxt(lines[DATA_LINE:]), columns=lines[DATA_LINE - 1].split()[1:])
    return formula.replace("**", "^").replace("arctan", "atan"), data, np.array(table, float)


def rstyle_answers(formula: str, data: pd.DataFrame, start: dict[str, float]) -> np.ndarray:
    try:
        return summary(nls(formula, data, start)).coefficients.iloc[:, :2].to_numpy().ravel("F")
    except RStyleError:
        return np.array([])


def r_answers(path: Path, formula: str, data: pd.DataFrame, starts: list[dict]) -> list[np.ndarray]:
    """By R's default algorithm from each start, and then by "port"."""
    lists = ", ".join(f"c({', '.join(f'{k} = {v}' for k, v in s.items())})" for s in starts)
    code = f"""d <- read.table({path.as_posix()!r}, skip = {DATA_LINE})
    names(d) <- c({", ".join(map(repr, data))})
    for (how in c('default', 'port')) for (start in list({lists})) cat(tryCatch(
        sprintf('%.17g', coef(summary(nls({formula}, d, start, algorithm = how)))[, 1:2]),
        error = function(e) ''), ';')"""
    return [np.array(each.split(), float) for each in rscript(code)().split(";")[:-1]]


def correct_digits(found: np.ndarray, certified: np.ndarray) -> list[float | None]:
    """The worst among the estimates, and among their standard errors."""
    if not len(found):
        return [None, None]
    errors = np.abs(found.reshape(2, -1) / certified.T - 1).max(axis=1)
    return list(-np.log10(errors.clip(10.0**-MOST_DIGITS, 1)) + 0)


def main(folder: Path) -> None:
    table = []
    for path in sorted(folder.glob("*.dat")):
        formula, data, values = problem(path)
        starts = [{f"b{j}": v for j, v in enumerate(each.tolist(), 1)} for each in values.T[:2]]
        answers = [rstyle_answers(formula, data, start) for start in starts]
        answers += r_answers(path, formula, data, starts)
        digits = [correct_digits(each, values[:, 2:]) for each in answers]
        table.append([path.stem, *(each[0] for each in digits), digits[1][1], digits[3][1]])
    headers = ["problem", "start 1", "start 2", "R 1", "R 2", "port 1", "port 2", "errors", "R"]
    print(tabulate(table, headers, tablefmt="github", floatfmt=".1f", missingval="fails"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

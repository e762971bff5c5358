"""Correct digits on NIST's eleven linear problems, beside R's: `python -m benchmarks.nist FOLDER`.

The folder holds the problems as CSV files with a header, named as below. The true answers are
computed here from the decimal text, in exact rational arithmetic.
"""

import csv
import math
import sys
import warnings
from decimal import Decimal, getcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.workload import rscript
from rstyle import RStyleWarning, lm, read_csv, summary

MOST_DIGITS = 15  # as NIST certifies
TOL = 1e-10  # at the default, both systems call a column of Filip aliased

Term = tuple[str, int]  # a column and its power; the power 0 is the intercept


def polynomial(column: str, degree: int) -> list[Term]:
    return [(column, power) for power in range(degree + 1)]


PROBLEMS: dict[str, list[Term]] = {
    "norris": polynomial("x", 1),
    "pontius": polynomial("x", 2),
    "noint1": [("x", 1)],
    "noint2": [("x", 1)],
    "filip": polynomial("x1", 10),
    "longley": [("x1", 0), *((f"x{j}", 1) for j in range(1, 7))],
    **{f"wampler{i}": polynomial("x", 5) for i in range(1, 6)},
}


def formula_of(terms: list[Term]) -> str:
    parts = [f"I({column}^{power})" if power > 1 else column for column, power in terms if power]
    return "y ~ " + " + ".join(["0" if terms[0][1] else "1", *parts])


def exact_answers(path: Path, terms: list[Term]) -> list[Decimal]:
    """The coefficients, their standard errors and sigma."""
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    x = np.array([[Fraction(row[column]) ** power for column, power in terms] for row in rows])
    y = np.array([Fraction(row["y"]) for row in rows])
    size = len(terms)
    work = np.hstack([x.T @ x, np.eye(size, dtype=int).astype(object)])
    for j in range(size):
        pivot = work[j] / work[j, j]
        work = work - np.outer(work[:, j], pivot)
        work[j] = pivot
    beta = work[:, size:] @ (x.T @ y)
    variance = ((y - x @ beta) ** 2).sum() / (len(y) - size)
    squares = [*(variance * work[:, size:].diagonal()), variance]
    return [*map(as_decimal, beta), *(as_decimal(square).sqrt() for square in squares)]


def as_decimal(number: Fraction) -> Decimal:
    return Decimal(number.numerator) / number.denominator


def rstyle_answers(path: Path, formula: str) -> list[float]:
    with warnings.catch_warnings(action="ignore", category=RStyleWarning):  # two fits are perfect
        result = summary(lm(formula, read_csv(path), tol=TOL))
    return [*result.coefficients.iloc[:, :2].to_numpy().ravel("F"), result.sigma]


def r_answers(path: Path, formula: str) -> list[float]:
    fit = f"lm({formula}, read.csv({path.as_posix()!r}, fileEncoding = 'UTF-8-BOM'), tol = {TOL})"
    code = f"s <- suppressWarnings(summary({fit})); cat(sprintf('%a', c(coef(s)[, 1:2], s$sigma)))"
    return list(map(float.fromhex, rscript(code)().split()))


def correct_digits(found: list[float], exact: list[Decimal]) -> list[float]:
    """The worst among the coefficients, among the standard errors, and sigma's."""
    errors = [abs(Decimal(a) - b) / (abs(b) or 1) for a, b in zip(found, exact, strict=True)]
    digits = [min(-math.log10(error), MOST_DIGITS) if error else MOST_DIGITS for error in errors]
    size = len(digits) // 2
    return [min(digits[:size]), min(digits[size:-1]), digits[-1]]


def main(folder: Path) -> None:
    getcontext().prec = 40
    table = []
    for name, terms in PROBLEMS.items():
        path = folder / f"{name}.csv"
        exact, formula = exact_answers(path, terms), formula_of(terms)
        ours, theirs = (
            correct_digits(f(path, formula), exact) for f in (rstyle_answers, r_answers)
        )
        table.append([name, *np.column_stack([ours, theirs]).ravel()])
    table.append(["mean", *np.mean([row[1:] for row in table], axis=0)])
    headers = ["problem", "coefficients", "R", "standard errors", "R", "σ", "R"]
    print(tabulate(table, headers, tablefmt="github", floatfmt=".1f"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

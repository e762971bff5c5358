"""How often the 95% intervals of `sim` cover the truth, for a linear model on 8 rows.

    python -m benchmarks.coverage

The exit status is nonzero unless both intervals cover from 94% to 96% of the time.
"""

import sys

import numpy as np

from rstyle import lm, predict, set_seed, setx, sim

ROWS, SAMPLES, DRAWS = 8, 20_000, 1000
BETA, AT = np.array([1.0, 2.0, -1.0]), {"x": 0.5, "z": -1.0}


def covers(draws, truth):
    low, high = np.quantile(draws, [0.025, 0.975])
    return low <= truth <= high


def one_sample(rng):
    """Whether each interval covers: those of `sim`, then normal ones that hold sigma fixed."""
    x, z = rng.normal(size=(2, ROWS))
    y = BETA[0] + BETA[1] * x + BETA[2] * z + rng.normal(size=ROWS)
    expected = BETA @ [1, AT["x"], AT["z"]]
    outcome = expected + rng.normal()
    fit = lm("y ~ x + z", {"y": y, "x": x, "z": z})
    qi = sim(fit, setx(fit, AT), num=DRAWS).qi
    at = predict(fit, AT, se_fit=True)
    fixed = at.fit.item() + at.se_fit.item() * rng.normal(size=DRAWS)
    return [
        [covers(qi.ev, expected), covers(qi.pv, outcome)],
        [
            covers(fixed, expected),
            covers(fixed + at.residual_scale * rng.normal(size=DRAWS), outcome),
        ],
    ]


def main():
    set_seed(1)
    rng = np.random.default_rng(1)
    ours, fixed = np.mean([one_sample(rng) for _ in range(SAMPLES)], axis=0)
    print("| draws | ev | pv |\n|---|---|---|")
    for name, (ev, pv) in (("sim", ours), ("sigma held fixed, as in Zelig", fixed)):
        print(f"| {name} | {ev:.1%} | {pv:.1%} |")
    error = np.sqrt(0.95 * 0.05 / SAMPLES)
    print(
        f"\n{SAMPLES:,} samples of {ROWS} rows, {DRAWS:,} draws each; standard error {error:.2%}."
    )
    return int(not all(0.94 <= share <= 0.96 for share in ours))


if __name__ == "__main__":
    sys.exit(main())

"""Absorbed effects equal least squares on dummies, by each of the solver's three routes."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from rstyle import RStyleError
from rstyle.numerics.absorption import Absorption
from rstyle.numerics.factors import components, is_nested, perfectly_fitted


def coded(*factors):
    codes = [np.unique(each, return_inverse=True)[1] for each in factors]
    return codes, [int(each.max()) + 1 for each in codes]


def movers(generator, workers, firms, share, years=5):
    worker = np.repeat(np.arange(workers), years)
    moves = generator.random(len(worker)) < share
    return worker, np.where(moves, generator.integers(firms, size=len(worker)), worker % firms)


@pytest.mark.parametrize("seed", range(30))
def test_residuals_and_rank_are_those_of_dummies(seed):
    generator = np.random.default_rng(seed)
    rows = generator.integers(5, 120)
    island = generator.integers(generator.integers(1, 4), size=rows)
    factors = [island * 50 + generator.integers(size, size=rows) for size in (12, 4, 7, 2)]
    if seed % 5 == 0:
        factors[2] = factors[0] - factors[1]  # as a cohort is to a period and an age
    codes, sizes = coded(*factors[: 1 + seed % 4])
    weights = generator.uniform(0.1, 9, rows) if seed % 3 else None
    root = np.ones(rows) if weights is None else weights**0.5
    columns = generator.normal(size=(3, rows))
    dummies = np.hstack([np.eye(size)[own] for own, size in zip(codes, sizes, strict=True)])
    effects = np.linalg.lstsq(dummies * root[:, None], (columns * root).T, rcond=1e-10)[0]
    absorption = Absorption(codes, sizes, weights)
    assert absorption.demeaned(columns) == pytest.approx(columns - (dummies @ effects).T, abs=1e-10)
    assert absorption.rank() == np.linalg.matrix_rank(dummies)


@pytest.mark.parametrize(
    ("firms", "share", "ways"), [(300, 1, 2), (600, 0.02, 2), (1500, 0.03, 2), (1500, 0.03, 3)]
)
def test_large_tables_recover_planted_residuals(firms, share, ways):
    generator = np.random.default_rng(firms)
    worker, firm = (np.tile(each, 2) for each in movers(generator, 6000, firms, share))
    codes, sizes = coded(*[worker, firm, np.arange(len(firm)) % 5][:ways])
    half = generator.normal(size=len(firm) // 2)
    left = np.r_[half, -half]  # each row has a twin, so this is orthogonal to every dummy
    effects = sum(generator.normal(size=size)[own] for own, size in zip(codes, sizes, strict=True))
    weights = np.tile(generator.uniform(0.5, 2, len(half)), 2)
    columns = np.array([left + effects, 1e200 * (left + effects), 1e6 + 0.1 * effects, 0 * left])
    found = Absorption(codes, sizes, weights).demeaned(columns[[0, 2, 3]])
    assert np.abs(found[0] - left).max() < 1e-8
    assert not found[1:].any()
    huge = Absorption(codes, sizes, weights).effects([(slice(None), columns[1:2].copy())])
    assert np.abs(huge.remove(columns[1:2], codes) / 1e200 - left).max() < 1e-8


def test_too_few_iterations_give_no_answer():
    generator = np.random.default_rng(0)
    codes, sizes = coded(*movers(generator, 6000, 1500, 0.1))
    with pytest.raises(RStyleError, match="did not converge in 3 iterations"):
        Absorption(codes, sizes, maxit=3).demeaned(generator.normal(size=(1, 30_000)))


@pytest.mark.parametrize("share", [0, 0.005, 0.05])
def test_components_are_the_graph_s(share):
    codes, sizes = coded(*movers(np.random.default_rng(1), 30_000, 2000, share))
    edges = (np.ones(len(codes[0])), (codes[0], sizes[0] + codes[1]))
    count, labels = connected_components(sparse.coo_array(edges, (sum(sizes),) * 2), directed=False)
    found = np.concatenate(components(*codes, tuple(sizes)))
    assert found.max() + 1 == count == len(set(zip(found, labels, strict=True)))
    assert is_nested(codes[0], sizes[0], codes[1]) == (share == 0)


def test_a_level_goes_if_its_only_count_was_a_singleton():
    codes = [np.array([0, 0, 0, 1, 1, 1, 1]), np.array([0, 1, 2, 1, 1, 2, 2])]
    counts = np.array([4.0, 0, 0, 1, 2, 3, 1])
    assert perfectly_fitted(codes, [2, 3], True, counts).nonzero()[0].tolist() == [0, 1, 2]


def test_singletons_go_until_none_is_left():
    chain = np.arange(9)
    codes, sizes = coded(np.r_[chain // 2, 4, 4], np.r_[(chain + 1) // 2, 4, 4])
    assert perfectly_fitted(codes, sizes, True).tolist() == [True] * 8 + [False] * 3
    assert perfectly_fitted(codes, sizes, False) is None
    counts = np.r_[0.0, np.ones(10)]
    assert perfectly_fitted(codes, sizes, False, counts).nonzero()[0].tolist() == [0]


def test_a_long_chain_of_groups_takes_few_iterations():
    generator = np.random.default_rng(0)
    worker = np.repeat(np.arange(20_000), 2)
    firm = generator.permutation(20_001)[worker + np.arange(40_000) % 2]
    codes, sizes = coded(np.tile(worker, 2), np.tile(firm, 2))
    half = generator.normal(size=40_000)
    column = np.r_[half, -half] + generator.normal(size=20_001)[codes[1]]
    found = Absorption(codes, sizes, maxit=50).demeaned(column[None])
    assert np.abs(found[0] - np.r_[half, -half]).max() < 1e-7

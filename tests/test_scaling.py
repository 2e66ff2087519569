"""`learn`'s preprocessing removes corruption, and keeps signal."""

from math import exp
from random import Random

import numpy
import pytest
from helpers import seeds
from hypothesis import given
from hypothesis import strategies as st

from pm_reference import learn
from pm_reference.recipes.learning.dataset import build_dataset


def make_two_coin_rows(rng):
    factors = [(rng.random() < 0.5, rng.random() < 0.3) for _ in range(300)]
    rows = [[2 * a + b + 0.5 * rng.random(), a + 2 * b + 0.5 * rng.random()] for a, b in factors]
    return rows, factors


def make_amounts(rng, sigma):
    return [[0]] * 948 + [[exp(rng.gauss(5, sigma))] for _ in range(52)]


@given(seeds, st.sampled_from([0.5, 2, 5]), st.lists(st.floats(-1e9, 1e9), max_size=5))
def test_scaling_preserves_order(seed, sigma, unseen_values):
    rows = make_amounts(Random(seed), sigma)
    [scaler] = build_dataset(rows, 1, None).columns
    scaled = [scaler.scale(x) for x in sorted([x for [x] in rows] + unseen_values)]
    assert scaled == sorted(scaled) and scaled[-1] == 1


def test_largest_amount_is_not_coded_like_zero():
    rows = make_amounts(Random(0), sigma=2)
    zero, largest = learn(rows, 1).encode([[0], max(rows)])
    assert zero != largest


@pytest.mark.parametrize("markers", [[-999], [9999], [-999, 9999]])
def test_frequent_marker_is_imputed_and_reported(markers):
    rows, factors = make_two_coin_rows(Random(0))
    for k in range(18):
        rows[k][0] = markers[k % len(markers)]
    result = learn(rows, 2)
    assert len(set(zip(factors[18:], map(tuple, result.codes[18:])))) == len(result.groups) == 4
    extent = f"from {markers[0]} to {markers[-1]}"
    assert f"Column 0 has 18 outliers {extent}, imputed as missing." in str(result)
    assert "variance of the 282 rows without outliers" in str(result)


@pytest.mark.parametrize("off", [0, 5])
def test_exact_off_level_is_factor(off):
    rng = Random(0)
    result = learn([[rng.uniform(229, 231) if k % 2 else off] for k in range(200)], 1)
    assert result.codes[:2] * 100 == result.codes and len(result.groups) == 2
    assert "outlier" not in str(result)


def test_keep_treats_rare_category_as_data():
    rng = Random(0)
    rows = [[0 if k % 50 == 0 else rng.choice([220, 240]) + rng.random()] for k in range(300)]
    assert "Column 0 has 6 outliers from 0 to 0, clipped." in str(learn(rows, 2))
    result = learn(rows, 2, outliers="keep")
    assert result.decode(result.encode([[0]])) == [[0]] and "outlier" not in str(result)


def test_tiny_column_keeps_its_differences():
    result = learn([[9.1e-31, -1], [1.9e-28, -1], [9.1e-31, 1], [1.7e-27, 1]], 2)
    assert len(set(map(tuple, result.codes))) == 4


@pytest.mark.parametrize(
    "values",
    [
        [1, 1 + 2**-23, 1 - 2**-24],
        [0.99999994, 1.0, 1.0000001],
        [1e-20, float(numpy.float32(1e-20))],
        [1000, 1000 + 2**-14],
        [0.3, 0.1 + 0.2],
    ],
)
def test_rounding_error_is_constant(values):
    result = learn([[x, k / 100] for x in values for k in range(100)], 1, budget=1)
    assert len(result.real.y) == 100 and "outlier" not in str(result)


@pytest.mark.parametrize(
    "values", [[2**23, 2**23 + 1], [1e15, 1e15 + 1], [1.7e9, 1.7e9 + 0.001], [4e6, 4e6 + 0.5]]
)
def test_integers_and_offset_data_keep_their_differences(values):
    assert sorted(learn([[x] for x in values], 1).codes) == [[0], [1]]

from array import array
from itertools import permutations, product
from math import prod
from random import Random
from unittest.mock import patch

import pytest
from helpers import seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from pm_reference import code_by_sorting
from pm_reference.codes import Code, compute_entropy
from pm_reference.recipes import sorting
from pm_reference.tools.patterns import all_bits
from tutorials.studies.synthetic_data import compute_product_distribution

odds = st.tuples(st.integers(1, 4), st.integers(1, 4))  # small, so that many are equal


def find_min_redundancy(counts, units):
    """By trying every invertible code in which the first pattern's codeword is all 0."""
    p = [count / sum(counts) for count in counts]
    minimum = float("inf")
    for rest in permutations(all_bits(units)[1:], len(p) - 1):
        entropy_sum = 0
        for unit in zip(*rest):
            on = sum(p_k for p_k, bit in zip(p[1:], unit) if bit)
            entropy_sum += compute_entropy([on, 1 - on])
        minimum = min(minimum, entropy_sum)
    return minimum - compute_entropy(p)


@given(st.lists(odds, min_size=1, max_size=7), st.integers(0, 2), seeds)
def test_finds_factorial_code_for_counts(bits, unused_count, seed):
    counts = [prod(choice) for choice in product(*bits)]
    Random(seed).shuffle(counts)
    code = code_by_sorting(counts, len(bits) + unused_count)
    assert len(code.y) == len(counts) and len(code.y[0]) == len(bits) + unused_count
    assert Code(code.y, counts).solved()


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=7), st.sampled_from("df"))
def test_finds_factorial_code_for_floats(on, precision):
    assert code_by_sorting(array(precision, compute_product_distribution(on)), len(on)).solved()


def test_finds_factorial_code_for_4096_patterns():
    bits = [(k + 2, 2 * k + 1) for k in range(12)]
    assert code_by_sorting([prod(choice) for choice in product(*bits)], 12).solved()


def test_counts_are_compared_exactly():
    assert not code_by_sorting([10**9, 10**9, 10**9, 10**9 + 1], 2).factorial


@pytest.mark.parametrize(
    ("patterns", "units"), [(3, 2), (4, 2), (4, 4), (5, 3), (6, 3), (7, 3), (8, 3)]
)
@settings(max_examples=8)
@given(seeds, st.sampled_from([1, 3, 6]))
def test_matches_exhaustive_search_up_to_8_patterns(patterns, units, seed, skew):
    rng = Random(seed)
    counts = [rng.randint(1, 9) ** skew for _ in range(patterns)]
    code = code_by_sorting(counts, units)
    assert code.invertible
    assert code.redundancy == approx(find_min_redundancy(counts, units), abs=1e-12)


@pytest.mark.parametrize(("letters", "units"), [(16, 4), (26, 5), (26, 40)])
def test_beats_binary_counting_beyond_8_patterns(letters, units):
    zipf = [1 / k for k in range(1, letters + 1)]
    counting = Code(all_bits(5)[:letters], zipf)
    code = code_by_sorting(zipf, units)
    assert code.invertible and code.redundancy < counting.redundancy - 0.005


def test_work_is_bounded_with_many_units():
    zipf = [1 / k for k in range(1, 4001)]
    with patch.object(sorting, "compute_marginals", wraps=sorting.compute_marginals) as spy:
        assert code_by_sorting(zipf, 64).invertible
    assert spy.call_count * len(zipf) <= sorting.MAX_WORK


def test_zero_probability_patterns_get_codeword_0():
    code = code_by_sorting([0, 3, 0, 1], 1)
    assert code.rows == [[0], [0], [0], [1]] and code.solved()
    assert code_by_sorting([5], 2).rows == [[0, 0]]


def test_too_few_units_raises():
    with pytest.raises(ValueError, match="^units must be >= 3 for 5 patterns, got 2"):
        code_by_sorting([1] * 5, 2)

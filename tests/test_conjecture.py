"""Schmidhuber §7 conjectures that a factorial code maximizes T = V_C - γH."""

from fractions import Fraction
from itertools import permutations

import pytest

from pm_reference import objectives as o
from pm_reference.codes import Code
from pm_reference.tools.patterns import all_bits

WORDS = all_bits(3)
SWAPPED = [WORDS[k] for k in (0, 1, 2, 4, 3, 5, 6, 7)]  # 011 and 100 are swapped


def T(code, gamma):
    signals = code.ideal()
    return o.conditioned_variance(signals) - gamma * o.predictability(signals)


def make_counts(k):
    """Counts for three independent bits with odds k : (4k - 1), 1 : 2 and 1 : 2."""
    return [(4 * k - 1, k)[a] * (2, 1)[b] * (2, 1)[c] for a, b, c in WORDS]


def test_conjecture_fails_at_gamma_0():
    counts = [45, 9, 15, 3, 15, 3, 5, 1]
    factorial = Code(WORDS, counts)
    swapped_code = Code([WORDS[k] for k in (0, 3, 1, 5, 2, 6, 4, 7)], counts)
    assert factorial.factorial and not swapped_code.factorial
    assert T(swapped_code, 0) == Fraction(247, 480) > T(factorial, 0) == Fraction(37, 72)


@pytest.mark.parametrize("gamma", [0, 1, 10, 1000, 10**6, 10**30])
def test_conjecture_fails_for_every_gamma(gamma):
    counts = make_counts(k=2 * gamma + 3)
    factorial = Code(WORDS, counts)
    swapped_code = Code(SWAPPED, counts)
    assert factorial.solved() and swapped_code.invertible and not swapped_code.factorial
    assert T(swapped_code, gamma) > T(factorial, gamma)


def test_swapped_code_beats_every_factorial_code():
    counts = make_counts(k=10)
    assert counts == [156, 78, 78, 39, 40, 20, 20, 10]
    # Flipping bits changes nothing, so the first pattern may keep the codeword 000.
    codes = [Code([WORDS[0], *rest], counts) for rest in permutations(WORDS[1:])]
    totals = [T(code, gamma=6) for code in codes if code.factorial]
    assert len(totals) == 12
    assert max(totals) < T(Code(SWAPPED, counts), gamma=6)

from array import array
from collections import Counter
from fractions import Fraction
from itertools import product
from math import log

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pm_reference import objectives as o
from pm_reference.codes import Code
from pm_reference.tools.patterns import all_bits
from tutorials.studies.synthetic_data import compute_product_distribution

F = [[0, 0], [0, 1], [1, 0], [1, 1]]
B = [[0, 1], [0, 0], [1, 0], [1, 1]]
SECTION_12_3_COUNTS = [Fraction(n, 9) for n in (1, 2, 2, 4)]


@st.composite
def ensembles(draw):
    codewords = st.sampled_from(list(product((0, 1), repeat=draw(st.integers(1, 4)))))
    rows = draw(st.lists(codewords, min_size=1, max_size=8))
    return rows, [draw(st.integers(1, 4)) for _ in rows]


def Q_C(code):
    return o.conditioned_variance(code.ideal())


def test_section_12_3_values_are_exact():
    f = Code(F, SECTION_12_3_COUNTS)
    b = Code(B, [1, 2, 2, 4])
    assert (Q_C(f), Q_C(b)) == (Fraction(4, 9), Fraction(19, 45))
    assert f.factorial and not b.factorial
    assert f.invertible and b.invertible
    assert o.predictability(f.ideal()) == 0 < o.predictability(b.ideal())
    assert o.absolute_error(f.ideal()) == 2 * Q_C(f)


def test_pairwise_independence_does_not_imply_factorial():
    codewords = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]]
    for i, j in (0, 1), (0, 2), (1, 2):
        assert Code([[word[i], word[j]] for word in codewords]).factorial
    code = Code(codewords)
    assert not code.factorial and Q_C(code) == 0
    assert code.bit_entropies == approx([log(2)] * 3)
    assert (code.information, code.redundancy) == approx((log(4), log(2)))


@given(ensembles())
def test_eq_7_and_eq_9(ensemble):
    code = Code(*ensemble)
    unconditioned = sum(m * (1 - m) for m in code.mean)
    assert Q_C(code) <= unconditioned == o.variance(code.ideal())
    assert (Q_C(code) == unconditioned) == code.factorial == (code.redundancy < 1e-12)


@given(ensembles())
def test_eq_8_matches_definition(ensemble):
    rows, counts = ensemble
    eq_8 = 0
    for i in range(len(rows[0])):
        seen = Counter()
        on = Counter()
        for y, count in zip(rows, counts):
            seen[y[:i], y[i + 1 :]] += Fraction(count, sum(counts))
            on[y[:i], y[i + 1 :]] += Fraction(count, sum(counts)) * y[i]
        eq_8 += sum(p * (on[a] / p) * (1 - on[a] / p) for a, p in seen.items())
    assert Q_C(Code(rows, counts)) == eq_8


@given(ensembles(), st.randoms())
def test_criteria_are_invariant_to_permuting_and_flipping_bits(ensemble, rng):
    rows, counts = ensemble
    order = rng.sample(range(len(rows[0])), len(rows[0]))
    flips = [rng.randint(0, 1) for _ in order]
    changed = []
    for y in rows:
        changed.append([y[i] ^ flips[i] for i in order])
    a = Code(rows, counts)
    b = Code(changed, counts)
    assert (a.invertible, a.factorial, Q_C(a)) == (b.invertible, b.factorial, Q_C(b))
    assert (a.information, a.redundancy) == approx((b.information, b.redundancy))


@given(st.lists(st.floats(0.001, 0.999), min_size=1, max_size=5))
def test_independent_bits_are_factorial_in_float32(on):
    assert Code(all_bits(len(on)), array("f", compute_product_distribution(on))).factorial


def test_nearly_independent_bits_are_not_factorial():
    assert not Code(F, [10**9, 10**9, 10**9, 10**9 + 1]).factorial
    assert not Code(F, [0.25, 0.25, 0.2499, 0.2501]).factorial
    assert not Code(F[:3], [1.0, 1e-8, 1e-8]).factorial


def test_binary_and_quasi_binary():
    assert Code([[0.04], [0.96]]).binary and not Code([[0.06], [0.96]]).quasi_binary
    assert Code([[0.05], [0.95]]).binary
    assert Code([[0.09], [0.91]], margin=0.05).binary
    with_constant_unit = Code([[0, 0.48], [1, 0.52]])
    assert (
        with_constant_unit.quasi_binary
        and not with_constant_unit.binary
        and with_constant_unit.constant == [False, True]
    )
    assert with_constant_unit.rounded().y == [(0, 0), (1, 0)] and with_constant_unit.solved()


def test_solved_requires_all_three_criteria():
    assert Code(F).solved()
    assert not Code([[0.2], [0.8]]).solved()
    assert not Code([[0], [0], [1], [1]]).solved()
    assert not Code(B, SECTION_12_3_COUNTS).solved()


def test_zero_probability_pattern_is_excluded():
    assert Code([[0], [1], [1]], [1, 1, 0]).invertible


def test_criteria_use_rounded_outputs():
    solved = Code([[0.01, 0.02], [0.03, 0.97], [0.96, 0.04], [0.99, 0.98]])
    assert solved.factorial and solved.redundancy == approx(0)
    assert (solved.information, Q_C(solved)) == approx((log(4), 0.5))
    collided = Code([[0.99, 1.0], [0.0, 0.99], [0.04, 0.0], [0.98, 0.99]])
    assert not collided.invertible and collided.information == approx(1.5 * log(2))


def test_plus_minus_one_outputs_are_bits():
    code = Code([[-1, -1], [-1, 1], [1, -1], [1.0, 1.0]], SECTION_12_3_COUNTS)
    assert code.solved() and code.binary
    assert code.codewords == Code(F).codewords and Q_C(code) == Fraction(4, 9)


@pytest.mark.parametrize("bad", [[[0], [7]], [[-1], [0], [1]], [[-0.9], [0.9]]])
def test_outputs_outside_unit_interval_are_rejected(bad):
    with pytest.raises(ValueError, match="^y must be from 0 to 1"):
        Code(bad)

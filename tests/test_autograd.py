import copy
import math
import operator
from fractions import Fraction
from random import Random

import numpy
import pytest
from helpers import assert_close, random_rows, scale_matrix, seeds
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pm_reference import exp, finite_differences, gradient, log, sigmoid
from pm_reference.autograd import detach, layer, value_and_gradient
from pm_reference.tape import chain, sum_in_order


def differentiate(f, x):
    [[result]] = gradient(lambda w: f(w[0][0]), [[x]])
    return result


def tanh(x):
    """A reader's own operation, copied from `exp`."""
    y = math.tanh(detach(x))
    return chain(y, (x, 1 - y * y))


OPERATIONS = {
    "a + b": lambda a, b: a + b,
    "a - b": lambda a, b: a - b,
    "a * b": lambda a, b: a * b,
    "a / b": lambda a, b: a / (b * b + 1),
    "signs": lambda a, b: -a * +b,
    "powers": lambda a, b: a**3 + (b * b + 1) ** -0.5 + a**0 + b**1,
    "number on the left": lambda a, b: (2 + a) * (3 - b) + 4 * a + 5 / (b * b + 1),
    "number on the right": lambda a, b: (a + 2) * (b - 3) + a * 4 + b / 5,
    "sum": lambda a, b: sum([a, b, 1.5, a * b]),
    "total": lambda a, b: sum_in_order([a, b, 1.5, a * b]),
    "exp": lambda a, b: exp(a - b / 2),
    "log": lambda a, b: log(a * a + b * b + 0.5),
    "sigmoid": lambda a, b: sigmoid(a * b),
    "a reader's tanh": lambda a, b: tanh(a * b),
}


@pytest.mark.parametrize("name", OPERATIONS)
@given(st.floats(-3, 3), st.floats(-3, 3))
def test_operations_against_finite_differences(name, a, b):
    def f(w):
        return OPERATIONS[name](w[0][0], w[1][0])

    w = [[a], [b]]
    assert type(f(w)) is float
    assert value_and_gradient(f, w)[0] == pytest.approx(f(w), rel=1e-14, abs=1e-14)
    assert_close(gradient(f, w), finite_differences(f, w))


# An expression is a leaf, or a tuple of an operation's name and its operands.
SMOOTH = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: sigmoid(a) * b,
    "divide": lambda a, b: a / (1 + b**2),
    "log": lambda a, b: log(1 + a * a) - b,
    "exp": lambda a, b: exp(-sigmoid(a)) * b,
}
BRANCHING = {
    "max": max,
    "min": min,
    "abs": lambda a, b: abs(a - b),
    "<": lambda a, b: 2 * a if a < b else b + 1,
    "<=": lambda a, b: 2 * a if a <= b else b + 1,
    ">": lambda a, b: 2 * a if a > b else b + 1,
    ">=": lambda a, b: 2 * a if a >= b else b + 1,
    "==": lambda a, b: 2 * a + 1 if a == b else 3 * b,
    "!=": lambda a, b: 2 * a + 1 if a != b else 3 * b,
    "truth": lambda a, b: 2 * a + 1 if a - b else 3 * b,
}
numbers = st.sampled_from([0.0, 1.0, 2.0]) | st.floats(-2, 2)
expressions = st.recursive(
    st.sampled_from(["u", "v", "u", "v", 0, 1, 2.0]),
    lambda inner: st.tuples(st.sampled_from([*SMOOTH, *BRANCHING]), inner, inner),
    max_leaves=10,
)


def evaluate(expression, w, margins):
    """Its value. `margins` collects the difference between the operands of each comparison."""
    if not isinstance(expression, tuple):
        return {"u": w[0][0], "v": w[0][1]}.get(expression, expression)
    name, left, right = expression
    a = evaluate(left, w, margins)
    b = evaluate(right, w, margins)
    if name in SMOOTH:
        return SMOOTH[name](a, b)
    margins.append(abs(detach(a) - detach(b)))
    return BRANCHING[name](a, b)


@settings(max_examples=400)
@given(expressions, numbers, numbers)
def test_random_expressions_against_finite_differences(expression, u, v):
    def f(w):
        return evaluate(expression, w, [])

    w = [[u, v]]
    margins = []
    value, grads = value_and_gradient(f, w)
    assert value == evaluate(expression, w, margins)  # even at a tie
    if min(margins, default=1) > 0.01:  # finite differences are wrong across a branch
        assert_close(grads, finite_differences(f, w), 1e-5)


@pytest.mark.parametrize(
    "compare", [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]
)
@pytest.mark.parametrize("other", [1, 2.0, 3, Fraction(2), numpy.float32(2), math.nan])
def test_value_compares_like_float(compare, other):
    def f(x):
        assert compare(x, other) == compare(2.0, other)
        assert compare(other, x) == compare(other, 2.0)
        return x

    assert differentiate(f, 2) == 1


@pytest.mark.parametrize(
    ("f", "x", "expected"),
    [
        (lambda x: x * x if x else 3 * x, 0, 3),
        (lambda x: 3 * x if x == 2 else x, 2, 3),
        (lambda x: 3 * x if x in [1, 2] else x, 2, 3),
        (lambda x: x**2, -3, -6),
        (lambda x: x**0, 0, 0),
        (lambda x: x**1, 0, 1),
        (abs, -3, -1),
        (abs, 0, 1),
        (lambda x: max(x, 0), -3, 0),
        (lambda x: max(x, 0), 3, 1),
        (lambda x: x * (x > 0), 3, 1),
        (lambda x: (x - numpy.uint8(2)) ** 2, 3, 2),
        (lambda x: (numpy.uint8(2) - x) ** numpy.uint8(2), 3, 2),
        (lambda x: x * numpy.float32(1) / 3, 1, 1 / 3),
        (lambda x: x * Fraction(1, 4), 3, 0.25),
        (lambda x: x * copy.copy(x) * copy.deepcopy(x), 2, 12),
    ],
)
def test_gradient_of_python_idioms(f, x, expected):
    assert differentiate(f, x) == expected


def test_rows_support_list_operations():
    def f(w):
        assert w == [[1, 2], [3]] and w[0] != [1, 3] and str(w) == "[[1.0, 2.0], [3.0]]"
        joined = [0] + w[0] + copy.deepcopy(w)[1]
        return numpy.dot(joined, [1, 2, 3, 4]) + w[0][::-1][0] + sum(w[1] + [1])

    assert gradient(f, [[1, 2], [3]]) == [[2, 4], [5]]


def test_value_formats_like_float():
    printed = []
    differentiate(lambda x: printed.append(f"{x} {x!r} {x:.2f}") or x, 0.5)
    assert printed == ["0.5 0.5 0.50"]


@pytest.mark.parametrize(
    "f",
    [math.tanh, math.floor, float, int, round, numpy.tanh]
    + [lambda x: 2**x, lambda x: x**x, lambda x: x % 2, lambda x: x // 2],
)
def test_unsupported_operation_raises_type_error(f):
    with pytest.raises(TypeError):
        differentiate(f, 1.5)


def test_value_is_unhashable():
    with pytest.raises(TypeError, match="unhashable"):
        differentiate(lambda x: {x: x}[x], 1)


@pytest.mark.parametrize(("x", "n"), [(-8, 0.5), (0, 0.5), (0, -1)])
def test_power_without_real_derivative_raises(x, n):
    with pytest.raises(ValueError):
        differentiate(lambda x: x**n, x)


@pytest.mark.parametrize("inner", [lambda x, y: x * y, lambda x, y: y * x])
def test_nested_gradient_calls_raise(inner):
    with pytest.raises(ValueError, match="do not nest"):
        differentiate(lambda x: x * differentiate(lambda y: inner(x, y), 1), 4)


@pytest.mark.parametrize(
    "use",
    [
        lambda old, new: old[0][0],
        lambda old, new: old[0][0] * new[0][0],
        lambda old, new: new[0][0] + old[0][0] * new[0][0],
        lambda old, new: layer(old, [new[0][0]])[0],
        lambda old, new: layer(new, [old[0][0]])[0],
    ],
)
def test_value_from_another_tape_raises(use):
    old_rows = []
    gradient(lambda w: old_rows.extend(w) or 0, [[1, 2]])
    with pytest.raises(ValueError, match="another call"):
        gradient(lambda w: use(old_rows, w), [[1, 2]])


def neuron(row, x):
    """The definition of a unit, in single operations."""
    return sigmoid(sum_in_order(w * x_j for w, x_j in zip(row, x)) + row[-1])


ROW_TRANSFORMS = {
    "rows": lambda w: w,
    "lists": lambda w: [list(row) for row in w],
    "slices": lambda w: [row[::-1] for row in w],
    "scaled": lambda w: scale_matrix(2, w),
    "frozen": lambda w: [[0.5] * len(row) for row in w],
    "partly frozen": lambda w: [[row[0], *[0.5] * (len(row) - 1)] for row in w],
    "mixed": lambda w: [[0.5] * len(w[0]), *w, list(w[0])],
}


@pytest.mark.parametrize("kind", ROW_TRANSFORMS)
@given(seeds, st.integers(1, 3), st.booleans())
def test_fused_layer_matches_scalar_operations(kind, seed, units, tracked):
    def with_units(make_units, w):
        x = [w[0][0] - 0.25, 0.0, w[0][1], 1.5] if tracked else [0.0, 0.0, -1.0, 1.5]
        outputs = make_units(ROW_TRANSFORMS[kind](w[1:]), x)
        return sum(k * y * y for k, y in enumerate(outputs, start=1)) * w[1][-1]

    def fused(w):
        return with_units(layer, w)

    def defined(w):
        return with_units(lambda rows, x: [neuron(row, x) for row in rows], w)

    w = random_rows(Random(seed), units + 1, 5, -2, 2)
    w[0][0] = 0.25  # an input that is 0 and still has a gradient
    assume(fused(w) != 0)
    assert fused(w) == defined(w)
    assert_close(gradient(fused, w), gradient(defined, w), 1e-12)
    assert_close(gradient(fused, w), finite_differences(fused, w))


def test_layer_is_sigmoid_with_bias_last():
    assert layer([[2, -1, 0.5]], [1, 3]) == [pytest.approx(1 / (1 + math.exp(0.5)))]


@pytest.mark.parametrize("x", [[1], [1, 2, 3]])
def test_layer_rejects_wrong_input_length(x):
    with pytest.raises(ValueError, match="^inputs must have length 2"):
        layer([[1, 2, 3]], x)


def test_long_chain_does_not_overflow_stack():
    assert differentiate(lambda x: sum([x] * 5000), 1) == 5000


def test_gradient_is_repeatable():
    w = [[3.0]]
    for _ in range(2):
        assert gradient(lambda w: 2 * w[0][0] * w[0][0], w) == [[12]]
    assert w == [[3.0]]


def test_reused_value_accumulates_gradient():
    def f(x):
        square = x * x
        return square * square + square

    assert differentiate(f, 2) == 36


@pytest.mark.parametrize(("x", "y"), [(800, 1), (-800, 0)])
def test_sigmoid_saturates_without_overflow(x, y):
    assert sigmoid(x) == y
    assert differentiate(sigmoid, x) == 0


def test_unused_weights_have_zero_gradient():
    assert gradient(lambda w: 7, [[1, 2], [3]]) == [[0, 0], [0]]
    assert gradient(lambda w: w[0][1], [[1, 2], [3]]) == [[0, 1], [0]]


def test_summation_order_is_fixed():
    assert sum_in_order([1e16, 1.0, -1e16]) == 0  # the builtin gives 1 from Python 3.12 on
    # Backwards, the large terms cancel first.
    assert differentiate(lambda x: x * 1.0 + x * 1e16 + x * -1e16, 0) == 1


@pytest.mark.parametrize("x", [1e12, -1e90, 0])
def test_finite_differences_at_any_scale(x):
    assert_close(finite_differences(lambda w: w[0][0], [[x]]), [[1]])


def test_finite_differences_rejects_step_below_precision():
    with pytest.raises(ValueError, match="^h=1e-05 is below the precision"):
        finite_differences(lambda w: w[0][0] + 1e12, [[0]])
    assert finite_differences(lambda w: w[0][0] + 1e12, [[0]], h=1) == [[1]]
    with pytest.raises(ValueError, match="^h must be > 0"):
        finite_differences(lambda w: w[0][0], [[0]], h=0)


@pytest.mark.parametrize("method", [gradient, finite_differences])
@pytest.mark.parametrize("f", [lambda w: w[0][0] * math.inf, lambda w: w, print])
def test_non_finite_result_raises(method, f):
    with pytest.raises(ValueError, match="^f must return a finite scalar"):
        method(f, [[1.0]])


def test_non_finite_gradient_raises():
    with pytest.raises(ValueError, match="gradient at weights.0..0. must be finite"):
        differentiate(log, 5e-324)


def scale_in_place(rows):
    rows[0][0] *= 3


def normalize_in_place(rows):
    norm = sum(w * w for w in rows[0]) + 1
    for j in range(len(rows[0])):
        rows[0][j] /= norm


EDITS = [
    scale_in_place,
    normalize_in_place,
    lambda rows: rows[0].sort(),
    lambda rows: rows[0].reverse(),
    lambda rows: rows[0].append(rows[0].pop(0)),
    lambda rows: rows[0].append(rows[0][0]),
    lambda rows: rows.reverse(),
]


@given(seeds, st.lists(st.sampled_from(EDITS), min_size=1, max_size=4), st.booleans())
def test_in_place_edits_against_finite_differences(seed, edits, edit_layer_outputs):
    def f(w):
        rows = [layer(w, [1, -2]), layer(w, [0.5, 1])] if edit_layer_outputs else w
        for edit in edits:
            edit(rows)
        return sum(k * x * x for k, x in enumerate(rows[0] + rows[1], start=1))

    weights = random_rows(Random(seed), 2, 3, -1, 1)
    assert_close(gradient(f, weights), finite_differences(f, weights), 1e-6)


def test_gradient_is_with_respect_to_unedited_weights():
    def f(w):
        scale_in_place(w)
        return w[0][0] ** 2

    assert gradient(f, [[1]]) == [[18]]


@pytest.mark.parametrize("h", [2**-10, 1e-5, None])
def test_finite_differences_at_large_offset(h):
    assert_close(finite_differences(lambda w: sigmoid(w[0][0] - 1.7e9), [[1.7e9]], h), [[0.25]])


@pytest.mark.parametrize(
    ("h", "message"), [(1e-5, "^h=1e-05 is below"), (None, "^h must be given")]
)
def test_finite_differences_rejects_step_that_cannot_resolve_f(h, message):
    with pytest.raises(ValueError, match=message):
        finite_differences(lambda w: sigmoid(w[0][0] - 1e15), [[1e15]], h)


@pytest.mark.parametrize(
    ("operation", "expected"),
    [(operator.add, 2), (operator.sub, 2), (operator.mul, 6), (operator.truediv, 0.75)],
)
def test_value_on_left_of_array(operation, expected):
    assert differentiate(lambda x: operation(x, numpy.array([2.0, 4.0])).sum(), 3) == expected

"""Every public function accepts the same containers, and rejects the same ones."""

import math
from collections import Counter
from fractions import Fraction
from random import Random

import numpy
import pandas
import pytest
from helpers import assert_close

from pm_reference import code_by_sorting, finite_differences, gradient, learn
from pm_reference import objectives as o
from pm_reference.autograd import layer
from pm_reference.boltzmann import Machine, random_weights
from pm_reference.codes import Code
from pm_reference.recipes import learn_machine, search
from pm_reference.sequences import encode_sequence, train_read_out, train_sequences
from pm_reference.settings import OFF_LINE, ON_LINE, STOCHASTIC
from pm_reference.training import Sample, encode, new_state, step, train

ROWS = [[0, 1], [1, 0]]
COUNTS = [1, 3]
MASKED = numpy.ma.masked_equal([1, 9], 9)
STATE = new_state(OFF_LINE, 2, Random(0))
RECURRENT = new_state(ON_LINE, 4, Random(0))
STOCHASTIC_STATE = new_state(STOCHASTIC, 2, Random(0))
WEIGHTS = random_weights((2, 1, 0))
LEARNED = learn(ROWS, 1)


def multiply_weights(w):
    return w[0][1] * w[1][0]


# Each is (the argument's name, a function of that argument).
MATRIX_ARGUMENT_CASES = [
    ("weights", lambda rows: gradient(multiply_weights, rows)),
    ("weights", lambda rows: finite_differences(multiply_weights, rows)),
    ("weights", lambda rows: Machine(rows, [[1]], 1)),
    ("patterns", lambda rows: Machine(WEIGHTS, rows, 1)),
    ("patterns", lambda rows: next(train(rows, OFF_LINE))),
    ("patterns", lambda rows: learn(rows, 1).codes),
    ("patterns", lambda rows: next(search(rows, 1)).codes),
    ("patterns", LEARNED.encode),
    ("patterns", lambda rows: learn_machine(rows, 1)),
    ("y", lambda rows: Code(rows).codewords),
    ("sequences", lambda rows: next(train_sequences([rows], ON_LINE))),
    ("sequence", lambda rows: encode_sequence(RECURRENT, rows)),
    ("states", lambda rows: next(train_read_out(rows, ROWS)).y),
    ("targets", lambda rows: next(train_read_out(ROWS, rows)).encoder),
]
COUNT_ARGUMENT_CASES = [
    lambda counts: next(train(ROWS, OFF_LINE, counts)),
    lambda counts: learn(ROWS, 1, counts).code.p,
    lambda counts: Code(ROWS, counts).p,
    lambda counts: Machine(WEIGHTS, ROWS, 1, counts),
    lambda counts: code_by_sorting(counts, 1).p,
]
VECTOR_ARGUMENT_CASES = [
    ("x", lambda x: encode(STATE, x)),
    ("x", lambda x: step(STATE, [Sample(x)])),
    ("inputs", lambda x: layer([[1, 2, 3]], x)),
    ("draws", lambda draws: encode(STOCHASTIC_STATE, [0, 1], draws)),
    ("draws", lambda draws: step(STOCHASTIC_STATE, [Sample([0, 1], draws=draws)])),
]
SEED_ARGUMENT_CASES = [
    lambda seed: next(train(ROWS, ON_LINE, seed=seed)),
    lambda seed: next(train_sequences([ROWS], ON_LINE, seed)),
    lambda seed: next(train_read_out(ROWS, ROWS, seed)).y,
    lambda seed: learn(ROWS, 1, seed=seed).real.y,
    lambda seed: learn_machine(ROWS, 1, seed),
    lambda seed: random_weights((2, 1, 0), seed=seed),
]


def assert_raises_value_error(function, value, message):
    with pytest.raises(ValueError, match=message) as raised:
        function(value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(("name", "function"), MATRIX_ARGUMENT_CASES)
def test_matrix_accepts_ordered_containers(name, function):
    expected = function(ROWS)
    assert function(tuple(map(tuple, ROWS))) == expected
    assert function(iter(row) for row in ROWS) == expected
    assert function(pandas.DataFrame(ROWS, columns=["a", "b"], index=[5, 3])) == expected
    for dtype in numpy.uint8, numpy.float32, bool:
        assert function(numpy.array(ROWS, dtype=dtype)) == expected


@pytest.mark.parametrize(("name", "function"), MATRIX_ARGUMENT_CASES)
@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (Counter({(0, 1): 5, (1, 0): 1}), r"got a Counter; pass list\(d.values"),
        ({(0, 1), (1, 0)}, "a set, which has no order"),
        ([{0: 0, 1: 1}, {0: 1, 1: 0}], "got a dict"),
        ([{0, 1}, {0, 1}], "a set, which has no order"),
        (pandas.DataFrame([[0, 1], [1, None]]), r"\[1\]\[1\] must be a number"),
        (pandas.DataFrame([[0, 1], [1, None]], dtype="Int64"), r"\[1\]\[1\] must be a number"),
        (pandas.DataFrame({"a": [0, 1], "b": ["x", "y"]}), r"\[0\]\[1\] must be a number"),
        ([0, 1], "list of rows"),
        (numpy.array([0, 1]), "list of rows"),
        (None, "list of rows"),
        ("01", "list of rows"),
        ([], "at least one row"),
        ([[], []], "empty"),
        ([[0, 1], [1, math.nan]], r"\[1\]\[1\] must be a number within"),
        ([[0, 1], [1, 10**400]], r"\[1\]\[1\] must be a number within"),
        ([[0, 1], [1.0, "0"]], r"\[1\]\[1\] must be a number, got '0'"),
        ([[0, 1], [1, 1j]], "must be a number"),
        (numpy.zeros((2, 2, 2)), "must be a number"),
        (numpy.ma.masked_equal([[0, 1], [1, 9]], 9), r"\[1\]\[1\] .* a masked cell"),
    ],
)
def test_invalid_matrix_is_rejected(name, function, value, cause):
    assert_raises_value_error(function, value, f"^{name}.*{cause}")


@pytest.mark.parametrize(("name", "function"), MATRIX_ARGUMENT_CASES[2:])
def test_ragged_matrix_is_rejected(name, function):
    assert_raises_value_error(function, [[0, 1], [1]], f"^{name}.*must have length 2, got 1")


@pytest.mark.parametrize("function", COUNT_ARGUMENT_CASES)
def test_counts_accept_ordered_containers(function):
    expected = function(COUNTS)
    assert function(iter(COUNTS)) == expected
    assert function(dict(zip("ab", COUNTS)).values()) == expected
    assert function(numpy.array(COUNTS)) == expected
    assert function(pandas.Series(COUNTS, index=[1, 0])) == expected
    assert function([Fraction(count) for count in COUNTS]) == expected


@pytest.mark.parametrize("function", COUNT_ARGUMENT_CASES)
@pytest.mark.parametrize(
    "value", [{1: 0.9, 2: 0.1}, {1, 3}, [2, -1], [0, 0], [1, math.nan], [], 1, "13", MASKED]
)
def test_invalid_counts_are_rejected(function, value):
    assert_raises_value_error(function, value, "^probabilities")


@pytest.mark.parametrize("function", COUNT_ARGUMENT_CASES[:-1])
def test_count_length_must_match_patterns(function):
    assert_raises_value_error(function, [1, 2, 3], "^probabilities must have length 2, got 3")


def test_numpy_integers_stay_exact():
    words = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert not Code(words, numpy.array([2**62, 2**62, 2**62, 2**62 + 1])).factorial
    assert Code(words, numpy.array([200] * 4, numpy.uint8)).p == [Fraction(1, 4)] * 4


@pytest.mark.parametrize(("name", "function"), VECTOR_ARGUMENT_CASES)
def test_vector_argument_is_validated(name, function):
    expected = function([0, 1])
    assert function(numpy.array([0, 1], numpy.float32)) == expected
    assert function(iter([0, 1])) == expected
    for value in ["", None], [0, math.nan], {0: 1, 1: 0}, {0, 1}, [1], [0, 1, 0], 1:
        assert_raises_value_error(function, value, f"^{name}")
    assert_raises_value_error(function, MASKED, f"^{name}.* a masked cell")


def test_signals_accept_narrow_integer_arrays():
    y, P, counts = [numpy.array(v, numpy.uint8) for v in ([[20]], [[0]], [200])]
    assert o.prediction_error(o.Signals(y, P, counts)) == 200 * 20**2
    assert o.mean(y, counts) == [20]


@pytest.mark.parametrize(
    ("name", "value"),
    [("counts", Counter({5: 1})), ("y", [{1: 0}]), ("P", [MASKED]), ("mean", {0.5})],
)
def test_invalid_signals_are_rejected(name, value):
    signals = o.Signals([[1, 0]], [[0, 1]], [1], [0.5, 0.5])._replace(**{name: value})
    assert_raises_value_error(o.predictability, signals, f"^{name}")


@pytest.mark.parametrize("function", SEED_ARGUMENT_CASES)
def test_seed_is_validated(function):
    assert function(numpy.int64(3)) == function(3) != function(4)
    for value in None, 1.5, "3":
        assert_raises_value_error(function, value, "^seed")


def test_default_seed_is_0():
    assert next(train(ROWS, ON_LINE)) == SEED_ARGUMENT_CASES[0](0)
    assert next(train_sequences([ROWS], ON_LINE)) == SEED_ARGUMENT_CASES[1](0)
    assert next(train_read_out(ROWS, ROWS)).y == SEED_ARGUMENT_CASES[2](0)
    assert random_weights((2, 2, 0)) == random_weights((2, 2, 0), False, seed=0)


def test_single_sequence_must_be_in_list():
    with pytest.raises(ValueError, match=r"^sequences\[0\].* pass \[sequence\]"):
        train_sequences(ROWS, ON_LINE)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: learn(ROWS, 10**6), "units"),
        (lambda: code_by_sorting(COUNTS, 10**6), "units"),
        (lambda: code_by_sorting([1] * 70_000, 20), "probabilities"),
        (lambda: learn_machine(ROWS, 17), "outputs"),
        (lambda: random_weights((100_000, 2, 0)), "layers"),
        (lambda: train(ROWS, OFF_LINE._replace(units=10**5)), "units"),
        (lambda: train(ROWS, OFF_LINE._replace(encoder_hidden=10**9)), "units and enc"),
        (lambda: train(ROWS, OFF_LINE._replace(decoder_hidden=10**9)), "decoder"),
    ],
)
def test_size_over_limit_is_rejected(call, name):
    with pytest.raises(ValueError, match=f"^{name}.*limit"):
        call()


def test_settings_accept_numpy_numbers():
    numpy_settings = OFF_LINE._replace(units=numpy.uint8(2), encoder_rate=numpy.float32(0.25))
    builtin_settings = OFF_LINE._replace(encoder_rate=0.25)
    assert next(train(ROWS, numpy_settings)) == next(train(ROWS, builtin_settings))


def test_encode_propagates_or_rejects_values():
    def compute_first_output(encoder):
        return encode(STATE._replace(encoder=encoder), [0.5, 1])[0]

    by_tape = gradient(compute_first_output, STATE.encoder)
    assert_close(by_tape, finite_differences(compute_first_output, STATE.encoder))
    with pytest.raises(ValueError, match=r"^x\[0\] must be a constant"):
        gradient(lambda w: encode(STATE, w[0])[0], ROWS)

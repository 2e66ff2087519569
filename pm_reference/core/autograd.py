"""Reverse-mode automatic differentiation (backpropagation) of ordinary Python functions.

Every operation computes its result from floats. It also appends a backward function to the tape,
which will propagate the result's gradient to the operands. Calling those functions from last to
first gives the gradient with respect to every weight.

If no operand is a Value, the result is a float, so a frozen net costs no tape.
To add an operation such as tanh, copy `exp`.
"""

import math
import reprlib
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from typing import Self, final

type Real = float | Fraction  # Fractions keep the criteria for a code exact
type Vector = list[float]
type Matrix = list[Vector]
type Number = Real | Value
type Numbers = Sequence[Number]
type Rows = Sequence[Numbers]
type ScalarFunction = Callable[[Rows], Number]
type Tape = list[Callable[[], None]]

MIXED_TAPES_MESSAGE = "f must not use a Value from another call of gradient; calls do not nest"
# Returned for `Value * array`, so that Python lets the array apply * to each of its entries.
DEFER_TO_ARRAY: Number = NotImplemented


@final
class Value:
    """A scalar that is recorded on a tape."""

    __slots__ = ("data", "grad", "tape")  # less memory, and faster attribute access

    def __init__(self, data: float, tape: Tape) -> None:
        self.data = data
        self.tape = tape
        self.grad = 0.0  # df/d(this number), accumulated by the backward pass

    def __add__(self, other: Number) -> Number:
        return chain(self.data + detach(other), (self, 1.0), (other, 1.0))

    def __sub__(self, other: Number) -> Number:
        return chain(self.data - detach(other), (self, 1.0), (other, -1.0))

    def __rsub__(self, other: Real) -> Number:
        return chain(other - self.data, (self, -1.0))

    def __mul__(self, other: Number) -> Number:
        factor = detach(other)
        return chain(self.data * factor, (self, factor), (other, self.data))

    def __truediv__(self, other: Number) -> Number:
        divisor = detach(other)
        ratio = self.data / divisor
        return chain(ratio, (self, 1 / divisor), (other, -ratio / divisor))

    def __rtruediv__(self, other: Real) -> Number:
        ratio = other / self.data
        return chain(ratio, (self, -ratio / self.data))

    def __pow__(self, exponent: Real) -> Number:
        n = float(exponent)
        derivative = n * math.pow(self.data, n - 1) if n != 0 else 0.0
        return chain(math.pow(self.data, n), (self, derivative))

    def __neg__(self) -> Number:
        return self * -1.0

    def __abs__(self) -> Number:
        return self if self.data >= 0 else -self

    __radd__ = __add__
    __rmul__ = __mul__

    # The remaining methods make f behave the same on Values as on floats. A port needs none of it.

    def __eq__(self, other: object) -> bool:
        return other == self.data

    def __lt__(self, other: Number) -> bool:
        return self.data < detach(other)

    def __le__(self, other: Number) -> bool:
        return self.data <= detach(other)

    def __gt__(self, other: Number) -> bool:
        return self.data > detach(other)

    def __ge__(self, other: Number) -> bool:
        return self.data >= detach(other)

    def __bool__(self) -> bool:
        return self.data != 0

    def __format__(self, spec: str = "") -> str:
        return format(self.data, spec)

    def __deepcopy__(self, memo: object = None) -> Self:
        return self  # a new object would accumulate its gradient separately

    __repr__ = __format__
    __pos__ = __copy__ = __deepcopy__


def detach(x: Number) -> Real:
    """Stop-gradient: the same number, as a constant for backpropagation."""
    return x.data if type(x) is Value else x


def detach_all(numbers: Numbers) -> Vector:
    """Stop-gradient for a list: the same numbers, as floats."""
    return [x.data if type(x) is Value else float(x) for x in numbers]


def chain(number: Real, *edges: tuple[Number, Real]) -> Number:
    """Record one operation. Each edge is (operand, d result / d operand)."""
    if type(number) is not float and getattr(number, "ndim", 0) > 0:
        return DEFER_TO_ARRAY
    tracked = [(x, derivative) for x, derivative in edges if type(x) is Value]
    if not tracked:
        return number
    first_operand, _ = tracked[0]
    result = Value(float(number), first_operand.tape)

    def backward() -> None:
        for x, derivative in tracked:
            if x.tape is not result.tape:
                raise ValueError(MIXED_TAPES_MESSAGE)
            x.grad += result.grad * float(derivative)

    result.tape.append(backward)
    return result


def exp(x: Number) -> Number:
    """e to the power x, which is its own derivative."""
    y = math.exp(detach(x))
    return chain(y, (x, y))


def log(x: Number) -> Number:
    """The natural logarithm of x, a number or a Value."""
    return chain(math.log(detach(x)), (x, 1 / detach(x)))


def logistic(x: Real) -> float:
    """1 / (1 + e^-x) of a float, arranged so that e^-x cannot overflow."""
    if x >= 0.0:
        return 1.0 / (1.0 + math.exp(-x))
    e_x = math.exp(x)
    return e_x / (1.0 + e_x)


def sigmoid(x: Number) -> Number:
    """y = 1 / (1 + e^-x), the logistic function. Its derivative is y (1 - y)."""
    y = logistic(detach(x))
    return chain(y, (x, y * (1.0 - y)))


def sum_in_order[Term: (float, Real, Number)](terms: Iterable[Term]) -> Term:
    """Add from left to right, as a loop in C would. Python's `sum` rounds differently."""
    result: Term = 0
    for term in terms:
        result = result + term
    return result


def backpropagate(result: Number, tape: Tape, name: str = "f") -> float:
    """Run the tape backwards to fill in every `grad`. Return the value of `result`."""
    value = require_finite(detach(result), name)
    if type(result) is Value:
        if result.tape is not tape:
            raise ValueError(MIXED_TAPES_MESSAGE)
        result.grad = 1.0
    while tape:
        backward = tape.pop()
        backward()
    return value


def require_finite(value: object, name: str) -> float:
    """Return the result of the function called `name` as a float, or raise ValueError."""
    is_array = getattr(value, "shape", ()) != ()
    if is_array or not hasattr(value, "__float__") or not math.isfinite(value):
        raise ValueError(f"{name} must return a finite scalar, got {reprlib.repr(value)}")
    return float(value)


def value_and_gradient(f: ScalarFunction, weights: Matrix) -> tuple[float, Matrix]:
    """Run f forwards on a new tape, and then run the tape backwards."""
    tape: Tape = []
    rows = [[Value(w, tape) for w in row] for row in weights]
    value = backpropagate(f([list(row) for row in rows]), tape)  # f may edit its copy
    return value, [[w.grad for w in row] for row in rows]


def central_difference(f: ScalarFunction, weights: Matrix, i: int, j: int, h: float) -> float:
    """(f(w + h) - f(w - h)) / 2h for w = weights[i][j]."""
    values = []
    points = [weights[i][j] + h, weights[i][j] - h]
    for point in points:
        rows = [list(row) for row in weights]
        rows[i][j] = point
        values.append(require_finite(f(rows), "f"))
    rise = values[0] - values[1]
    run = points[0] - points[1]  # 2h, but for the rounding of the points
    if math.ulp(weights[i][j]) > h or math.ulp(values[0]) > 1e-3 * max(run, abs(rise)):
        raise ValueError(f"h={h:g} is below the precision of weights[{i}][{j}] or of f's value")
    return rise / run


def finite_differences(f: ScalarFunction, weights: Matrix, h: float) -> Matrix:
    """The numerical gradient, with the step size h."""
    differentiate = partial(central_difference, f, weights, h=h)
    return [[differentiate(i, j) for j in range(len(row))] for i, row in enumerate(weights)]

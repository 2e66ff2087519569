"""Gradients of ordinary Python functions of rows of weights, by core/autograd.py."""

from functools import partial
from math import isclose, isfinite, ulp

from .core import autograd as core
from .core.autograd import Matrix, ScalarFunction, detach
from .networks import layer
from .validation.values import Patterns, make_error, require, validate_float, validate_matrix

__all__ = ["detach", "finite_differences", "gradient", "layer", "value_and_gradient"]

DEFAULT_STEP = 1e-5
MIN_STEP_ULPS = 2**12  # so that rounding f changes a difference by less than 1 part in 1,000


def validate_weights(weights: Patterns) -> Matrix:
    return [core.detach_all(row) for row in validate_matrix("weights", weights, ragged=True)]


def validate_gradient(grads: Matrix) -> Matrix:
    for i, row in enumerate(grads):
        for j, grad in enumerate(row):
            if not isfinite(grad):
                raise make_error(f"f's gradient at weights[{i}][{j}]", "finite", grad)
    return grads


def value_and_gradient(f: ScalarFunction, weights: Patterns) -> tuple[float, Matrix]:
    """Return f(weights), and what `gradient` returns."""
    value, grads = core.value_and_gradient(f, validate_weights(weights))
    return value, validate_gradient(grads)


def gradient(f: ScalarFunction, weights: Patterns) -> Matrix:
    """Differentiate f by backpropagation. Calls do not nest.

    f        maps rows of numbers to one number, using + - * /, ** with a constant exponent,
             abs, comparisons, and this package's exp, log and sigmoid
    weights  the rows at which to differentiate, which may differ in length

    Returns df/dw for each weight w, in the shape of `weights`.
    """
    _, grads = value_and_gradient(f, weights)
    return grads


def differentiate_with_default_step(f: ScalarFunction, weights: Matrix, i: int, j: int) -> float:
    h = max(DEFAULT_STEP, MIN_STEP_ULPS * ulp(weights[i][j]))
    derivative = core.central_difference(f, weights, i, j, h)
    if h > DEFAULT_STEP:  # it may be too wide for f, so a second step size must agree
        second = core.central_difference(f, weights, i, j, 2 * h)
        message = f"h must be given: the default step {h:g} at weights[{i}][{j}] is too wide for f"
        require(isclose(derivative, second, rel_tol=1e-3), message)
    return derivative


def finite_differences(f: ScalarFunction, weights: Patterns, h: float | None = None) -> Matrix:
    """Differentiate f numerically, to check `gradient`.

    f        maps rows of floats to one number
    weights  the rows at which to differentiate
    h        the step size. It is rejected if rounding would hide it. None means 1e-5, or more
             for a weight that is too large to change by that little.

    Returns (f(w + h) - f(w - h)) / 2h for each weight w, in the shape of `weights`.
    """
    rows = validate_weights(weights)
    if h is None:
        differentiate = partial(differentiate_with_default_step, f, rows)
        grads = [[differentiate(i, j) for j in range(len(row))] for i, row in enumerate(rows)]
    else:
        h = validate_float("h", h)
        require(h > 0, f"h must be > 0, got {h}")
        grads = core.finite_differences(f, rows, h)
    return validate_gradient(grads)

"""Nets that are given as rows of weights, which may be Values. core/networks.py defines them."""

from typing import cast

from .core import networks as core
from .core.autograd import MIXED_TAPES_MESSAGE, Matrix, Numbers, Rows, Tape, Value, detach_all
from .core.networks import Net, Unit
from .validation.model import check_net, check_predictors
from .validation.values import (
    check_length,
    require,
    validate_integer,
    validate_operand_rows,
    validate_operands,
)


def convert_row(row: Numbers, tape: Tape) -> Unit:
    """Return a unit whose backward pass adds its gradients to the Values in `row`."""
    unit = Unit(detach_all(row), tape)

    def backward() -> None:
        for weight, grad in zip(row, unit.grads):
            if type(weight) is Value:
                weight.grad += grad

    tape.append(backward)
    return unit


def convert_net(rows: Rows, inputs: Numbers) -> Net:
    """Return the rows as the core's units, on the tape of any Value in `rows` or `inputs`."""
    numbers = [*row for row in (inputs, *rows)]
    if Value not in set(map(type, numbers)):
        return core.build_net(cast(Matrix, rows))
    values = [x for x in numbers if type(x) is Value]
    tape = values[0].tape
    require(all(value.tape is tape for value in values), MIXED_TAPES_MESSAGE)
    return [convert_row(row, tape) for row in rows]


def forward(net: Rows, x: Numbers, outputs: int) -> Numbers:
    """Return the activations of the net's last `outputs` units for the input x."""
    rows = validate_operand_rows("net", net)
    x = validate_operands("x", x)
    outputs = validate_integer("outputs", outputs)
    require(rows, "net must have at least one row")
    check_length("x", x, len(rows[0]) - 1)
    check_net("net", rows, len(x), outputs)
    return core.forward(convert_net(rows, x), x, outputs)


def layer(rows: Rows, inputs: Numbers) -> Numbers:
    """Return sigmoid(Σ w x + bias) for each row of weights, whose last entry is the bias."""
    net = validate_operand_rows("rows", rows)
    x = validate_operands("inputs", inputs)
    for row in net:
        check_length("inputs", x, len(row) - 1)
    return core.apply_layer(convert_net(net, x), x, core.LOGISTIC) if net else []


def predict(predictors: Rows, y: Numbers, context: Numbers = ()) -> Numbers:
    """§4: P_i from every unit but i. `predictors` concatenates the rows of all predictors."""
    rows = validate_operand_rows("predictors", predictors)
    y = validate_operands("y", y)
    context = validate_operands("context", context)
    require(y, "y must have at least one unit")
    check_predictors("predictors", rows, len(y), len(context))
    return core.predict(convert_net(rows, y + context), y, context)

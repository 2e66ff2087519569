"""Three-layer logistic nets (Schmidhuber §8.1, §12): encoder, predictors and decoder.

A net is a list of rows, one for each unit: the hidden units first, then the outputs.
    A hidden unit's row:   a weight for each input, then the bias.
    An output unit's row:  a weight for each hidden unit, one for each input if the
                           net has direct connections, then the bias.
"""

from collections.abc import Callable
from random import Random

from .autograd import Matrix, Number, Numbers, Real, Tape, Value, Vector, logistic
from .sampling import sample_uniform

# An activation is a pair of functions. The first maps a unit's net input to its output y. The
# second is its backward pass: from y and the gradient at y, the gradient at the net input.
type Activation = tuple[Callable[[float], float], Callable[[float, float], float]]
LOGISTIC: Activation = (logistic, lambda y, grad: grad * y * (1.0 - y))
HIDDEN = LOGISTIC  # §12: the hidden units are logistic, like the outputs


class Unit:
    """A row of weights, and their gradients. A unit without a tape is frozen."""

    def __init__(self, weights: Vector, tape: Tape | None) -> None:
        self.weights = weights
        self.grads = [0.0] * len(weights)
        self.tape = tape


type Net = list[Unit]


def build_net(rows: Matrix, tape: Tape | None = None) -> Net:
    """A net whose gradients are recorded on `tape`. Without a tape it is frozen."""
    return [Unit(row, tape) for row in rows]


def apply_layer(units: Net, inputs: Numbers, activation: Activation) -> Numbers:
    """y = activate(Σ w x + bias) for each unit, fused into one operation on the tape."""
    activate, activation_grad = activation
    tape = units[0].tape
    nonzero_inputs: list[tuple[int, Real]] = []  # (j, x_j), leaving out any constant 0
    tracked = []  # (j, x_j) for the inputs that need a gradient
    for j, x in enumerate(inputs):
        if type(x) is Value:
            nonzero_inputs.append((j, x.data))
            tracked.append((j, x))
            tape = x.tape
        elif x != 0.0:
            nonzero_inputs.append((j, x))

    outputs = []
    for unit in units:
        w = unit.weights
        net_input = 0.0
        for j, x_j in nonzero_inputs:
            net_input += w[j] * x_j
        outputs.append(activate(net_input + w[-1]))
    if tape is None:
        return outputs
    y = [Value(output, tape) for output in outputs]

    def backward() -> None:
        for k in reversed(range(len(units))):
            delta = activation_grad(y[k].data, y[k].grad)
            grads = units[k].grads
            for j, x_j in nonzero_inputs:
                grads[j] += delta * x_j
            grads[-1] += delta
            for j, x in tracked:
                x.grad += delta * units[k].weights[j]

    tape.append(backward)
    return list(y)  # a copy, since `backward` reads y


def forward(net: Net, x: Numbers, output_count: int) -> Numbers:
    """The activations of the net's last `output_count` units for the input x."""
    if len(net) == output_count:
        return apply_layer(net, x, LOGISTIC)
    hidden = apply_layer(net[:-output_count], x, HIDDEN)
    is_direct = len(net[-1].weights) > len(hidden) + 1
    return apply_layer(net[-output_count:], [*hidden, *x] if is_direct else hidden, LOGISTIC)


def predict(predictors: Net, y: Numbers, context: Numbers = ()) -> Numbers:
    """§4: P_i from every unit but i. `predictors` concatenates the rows of all predictors."""
    rows_per_predictor = len(predictors) // len(y)
    P: list[Number] = []
    for i in range(len(y)):
        net = predictors[i * rows_per_predictor : (i + 1) * rows_per_predictor]
        others = [*y, *context]
        del others[i]
        P += forward(net, others, 1)
    return P


def initialize_net(
    inputs: int, hidden: int, outputs: int, direct: bool, bound: float, rng: Random
) -> Matrix:
    """Uniform weights within ±bound, for these unit counts. With no hidden units it is direct."""
    output_fan_in = hidden + inputs if direct or hidden == 0 else hidden
    net = []
    for fan_in in [inputs] * hidden + [output_fan_in] * outputs:
        net.append([sample_uniform(-bound, bound, rng) for _ in range(fan_in + 1)])
    return net


def add_scaled(weights: Matrix, grads: Matrix, rate: float) -> Matrix:
    """weights + rate × grads: gradient ascent for a positive rate, descent for a negative."""
    result = []
    for row, row_grads in zip(weights, grads):
        result.append([w + rate * grad for w, grad in zip(row, row_grads)])
    return result

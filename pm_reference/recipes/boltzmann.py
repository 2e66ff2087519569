"""A recipe for Deco and Parra's encoder problems."""

from math import hypot

from ..boltzmann import Machine, random_weights
from ..core import boltzmann as core
from ..core.autograd import Matrix, Vector
from ..core.sampling import sample_index
from ..validation.machine import MAX_FREE_UNITS, check_machine_size
from ..validation.values import (
    Patterns,
    create_rng,
    make_error,
    require,
    validate_integer,
    validate_matrix,
)
from .progress import ProgressLine
from .scaling import fit_min_max_scaler
from .sorting import count_required_units
from .transforms import LinearTransform, fit_linear_transform, scale_row

INPUT_NORM = 1.45
CONSTANT = 1.0  # the value of a constant input during training
ETA = 2.0
EPOCHS_PER_RESTART = 20
MAX_EPOCHS = 3000
MAX_WORK = 300_000_000  # operations in all epochs together, which take up to about a minute
LATE_RESTART_WEIGHT_SCALE = 30  # from tiny weights, all outputs may learn the same hyperplane
RESULT_TAU = 1e6  # large enough to make the codes of almost any weights certain
BIAS_ADVICE = "a machine has no biases, so add a constant input of 1 to each row"


def check_separable(x: Matrix, outputs: int) -> None:
    """Reject patterns that no weights from inputs to outputs could separate."""
    if len(x) > 1 << outputs:
        constraint = f">= {count_required_units(len(x))} for {len(x):,} patterns"
        raise make_error("outputs", constraint, outputs)
    directions: dict[tuple[float, ...], int] = {}
    for p, row in enumerate(x):
        require(any(row), f"patterns[{p}] must not be all 0; {BIAS_ADVICE}")
        norm = hypot(*row)
        first = directions.setdefault(tuple(round(x_j / norm, 12) for x_j in row), p)
        if first != p:
            require(row != x[first], f"patterns[{p}] must differ from patterns[{first}]")
            constraint = f"must not be a multiple of patterns[{first}]"
            raise ValueError(f"patterns[{p}] {constraint}; {BIAS_ADVICE}")


def compute_epoch_limit(pattern_count: int, input_count: int, output_count: int) -> int:
    """Return how many epochs fit in MAX_WORK, from an estimate of one epoch's operations."""
    enumeration = (pattern_count * (output_count + 12) + 2 * output_count**2) << output_count
    input_fields = 3 * pattern_count * input_count * output_count
    weight_matrices = 2 * (input_count + output_count) ** 2
    return min(MAX_EPOCHS, max(1, MAX_WORK // (enumeration + input_fields + weight_matrices)))


def find_constant_input(transform: LinearTransform) -> int | None:
    """Return the index of the first input that can serve as a bias, if there is one."""
    for j, column in enumerate(transform.columns):
        if column.low == column.high != 0:
            return j
    return None


def convert_to_raw_weights(row: Vector, transform: LinearTransform) -> Vector:
    """Return an output's weights for the raw inputs in place of the centred ones.

    Centring is equivalent to a bias. A constant input absorbs it; without one it is dropped.
    """
    weights = []
    bias = 0.0
    for w, column, centre in zip(row, transform.columns, transform.centre):
        span = column.high - column.low
        weights.append(w * transform.gain / span if span > 0 else 0.0)
        bias -= weights[-1] * column.unscale(centre)
    j = find_constant_input(transform)
    if j is not None:
        weights[j] = (bias + row[j] * CONSTANT) / transform.columns[j].low
    return weights


def build_raw_machine(learner: core.Machine, transform: LinearTransform, x: Matrix) -> core.Machine:
    inputs = len(x[0])
    weights = core.zeros(len(learner.weights))
    for i in range(inputs, len(weights)):
        for j, w in enumerate(convert_to_raw_weights(list(learner.weights[i][:inputs]), transform)):
            weights[i][j] = weights[j][i] = w
    return core.Machine(weights, x, learner.outputs, tau=RESULT_TAU)


def learn_machine(patterns: Patterns, outputs: int, seed: int = 0) -> tuple[Machine, int]:
    """Return a machine whose codes all differ, and its epoch count, or raise ValueError."""
    x = validate_matrix("patterns", patterns)
    outputs = validate_integer("outputs", outputs, maximum=MAX_FREE_UNITS)
    check_separable(x, outputs)
    layers = (len(x[0]), outputs, 0)
    check_machine_size("patterns", sum(layers), outputs, len(x))
    rng = create_rng(seed)

    columns = [fit_min_max_scaler(values) for values in zip(*x)]
    rows = [scale_row(columns, row) for row in x]
    equal = [1 / len(x)] * len(x)
    transform, centred = fit_linear_transform(columns, rows, equal, INPUT_NORM, ridge=None)
    j = find_constant_input(transform)
    if j is not None:
        for row in centred:
            row[j] = CONSTANT

    epoch_limit = compute_epoch_limit(len(x), len(x[0]), outputs)
    with ProgressLine() as progress:
        for epoch in range(epoch_limit):
            progress.update(f"learn_machine: {epoch:,} of {epoch_limit:,} epochs")
            if epoch % EPOCHS_PER_RESTART == 0:
                weights = random_weights(layers, seed=sample_index(2**32, rng))
                if epoch >= epoch_limit / 2:
                    weights = [[LATE_RESTART_WEIGHT_SCALE * w for w in row] for row in weights]
                learner = core.Machine(weights, centred, outputs)
            learner = learner.updated(ETA)
            machine = build_raw_machine(learner, transform, x)
            # Each output's more probable value is the sign of its field, which is cheap to check.
            signs = {tuple(core.dot(w, row) > 0 for w in machine.weights[-outputs:]) for row in x}
            if len(signs) == len(x) and machine.certainty >= 0.99:
                return Machine(machine.weights, x, outputs, tau=RESULT_TAU), epoch + 1

    failure = f"found no distinct codes in {epoch_limit:,} epochs, the limit at this size"
    advice = BIAS_ADVICE if j is None else "change the number of outputs, or use learn"
    raise ValueError(f"patterns: {failure}; each output is one hyperplane; {advice}")

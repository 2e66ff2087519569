"""Generators of the suite's inputs. Numbers are rounded, so that a case is easy to read."""

from random import Random
from typing import NamedTuple

from ....boltzmann import random_weights
from ....core.autograd import Matrix, Vector
from ....core.networks import initialize_net
from ....core.sampling import sample_index, sample_uniform
from ..schema import Raw

DIGITS = 3
INITIAL_WEIGHT_BOUND = 0.01  # of `random_weights` when edition 2 was released


class CaseInput(NamedTuple):
    name: str
    op: str
    comment: str
    input: Raw


class Shape(NamedTuple):
    """The architecture of a net."""

    hidden: int
    direct: bool


class CaseSampler:
    def __init__(self, rng: Random) -> None:
        self.rng = rng

    def row(self, length: int, low: float = 0, high: float = 1) -> Vector:
        return [round(sample_uniform(low, high, self.rng), DIGITS) for _ in range(length)]

    def rows(self, count: int, length: int, low: float = 0, high: float = 1) -> Matrix:
        return [self.row(length, low, high) for _ in range(count)]

    def sample_indices(self, count: int, length: int, choices: int = 2) -> list[list[int]]:
        """Rows of integers below `choices`."""
        rows = []
        for _ in range(count):
            rows.append([sample_index(choices, self.rng) for _ in range(length)])
        return rows

    def net(self, inputs: int, shape: Shape, outputs: int, size: float = 1) -> Matrix:
        net = initialize_net(inputs, shape.hidden, outputs, shape.direct, size, self.rng)
        rows = []
        for row in net:
            rows.append([round(w, DIGITS) for w in row])
        return rows

    def machine(
        self, layers: tuple[int, int, int], lateral: bool, size: float, digits: int = 5
    ) -> Matrix:
        rows = []
        for row in random_weights(layers, lateral, seed=sample_index(2**32, self.rng)):
            rows.append([round(w * size / INITIAL_WEIGHT_BOUND, digits) for w in row])
        return rows


SHALLOW = Shape(0, direct=True)
DEEP = Shape(2, direct=False)
BOTH = Shape(2, direct=True)


COEFFICIENTS = {
    "combined": [1.5, 4, 3],
    "minimum_entropy": [0.3, 2, 1.5],
    "conditioned": [0.5, 2],
    "imbalance": [3],
}


class SystemSpec(NamedTuple):
    """A system before its weights are sampled."""

    fields: Raw
    encoder: Shape
    predictor: Shape
    decoder: Shape | None = None
    units: int = 3
    context: int = 0  # numbers in the context; for sequences, any but 0 means chunking
    size: float = 1.0  # of the weights


OFF_LINE: Raw = {
    "objective": "conditioned_variance",
    "error": "prediction_error",
    "encoder_rate": 0.3,
    "predictor_rate": 0.2,
    "predictor_epochs": 5,
    "on_line": False,
    "through_predictors": True,
    "stochastic": False,
    "margin": 0,
    "shift": 0,
    "centred": False,
}
ON_LINE = OFF_LINE | {
    "encoder_rate": 0.1,
    "predictor_rate": 1,
    "predictor_epochs": 1,
    "on_line": True,
    "through_predictors": False,
    "margin": 0.05,
    "shift": -0.1,
}
STOCHASTIC = ON_LINE | {"through_predictors": True, "stochastic": True, "margin": 0, "shift": 0}
PAPER = {
    "off-line": SystemSpec(OFF_LINE, BOTH, DEEP),
    "on-line": SystemSpec(ON_LINE, BOTH, BOTH),
    "stochastic": SystemSpec(STOCHASTIC, BOTH, BOTH),
}


def name_objective(name: str) -> Raw:
    return {"objective": name, "coefficients": COEFFICIENTS.get(name, [])}


def make_system(
    sampler: CaseSampler, spec: SystemSpec, inputs: int, context: int, draw_count: int
) -> Raw:
    """The fields that the three ops share, for `draw_count` presentations."""
    fields = dict(spec.fields)
    fields["encoder"] = sampler.net(inputs, spec.encoder, spec.units, spec.size)
    predictors: Matrix = []
    for _ in range(spec.units):
        fan_in = spec.units - 1 + context
        predictors += sampler.net(fan_in, spec.predictor, 1, spec.size)
    fields["predictors"] = predictors
    if spec.decoder is not None:
        fields["decoder"] = sampler.net(spec.units, spec.decoder, inputs, spec.size)
    fields["mean"] = sampler.row(spec.units, 0.2, 0.8)
    if fields["stochastic"]:
        fields["draws"] = sampler.rows(draw_count, spec.units)
    return fields


def make_patterns(sampler: CaseSampler, count: int, inputs: int) -> Raw:
    """Patterns with uneven counts, which add up to at most about 6."""
    max_count = min(2, 8 / count)
    counts = sampler.row(count, max_count / 4, max_count)
    return {"x": sampler.rows(count, inputs, -1, 1), "counts": counts}


def make_step(sampler: CaseSampler, spec: SystemSpec, batch: int, inputs: int = 2) -> Raw:
    fields = make_system(sampler, spec, inputs, spec.context, batch)
    fields |= make_patterns(sampler, batch, inputs)
    if spec.context > 0:
        fields["context"] = sampler.rows(batch, spec.context)
    return fields


def make_run(sampler: CaseSampler, spec: SystemSpec, order: list[list[int]]) -> Raw:
    fields = make_system(sampler, spec, inputs=2, context=0, draw_count=sum(map(len, order)))
    count = 1 + max(map(max, order))
    return fields | make_patterns(sampler, count, inputs=2) | {"order": order}


def make_sequence_run(
    sampler: CaseSampler, spec: SystemSpec, lengths: list[int], width: int = 2
) -> Raw:
    inputs = width + spec.units
    chunking = spec.context > 0
    fields = make_system(sampler, spec, inputs, inputs if chunking else 0, sum(lengths))
    sequences: list[Matrix] = [sampler.rows(length, width) for length in lengths]
    return fields | {"chunking": chunking, "sequences": sequences}


UNEVEN = [0.05, 0.1, 0.15, 0.3, 0.4]


def make_machine(
    sampler: CaseSampler, layers: tuple[int, int, int], size: float, p: list[float] = UNEVEN
) -> Raw:
    """A machine with lateral weights, real inputs and uneven probabilities."""
    inputs, outputs, _ = layers
    return {
        "weights": sampler.machine(layers, lateral=True, size=size),
        "outputs": outputs,
        "tau": 1.5,
        "patterns": sampler.rows(len(p), inputs, -2, 2),
        "probabilities": p,
    }


def make_machine_case(name: str, comment: str, fields: Raw) -> CaseInput:
    op = "boltzmann_run" if "epochs" in fields else "boltzmann"
    return CaseInput(f"boltzmann-{name}", op, comment, fields)

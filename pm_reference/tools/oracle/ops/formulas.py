"""The ops that evaluate one formula: forward, objective, target and code."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from ....codes import FLOAT_TOLERANCE, Code
from ....core import objectives as o
from ....core.autograd import Matrix, Number, Rows, detach, detach_all, value_and_gradient
from ....core.networks import HIDDEN, apply_layer, build_net, forward
from ....validation.model import check_net
from ....validation.values import check_length, require
from ..schema import (
    UNIT_INTERVAL,
    Count,
    Counts,
    NetRows,
    Probabilities,
    Scalar,
    Scalars,
    Table,
    integer_in_range,
    one_of,
    table_of,
)
from .base import Cost, Op, Output, Outputs, get_tape_size_per_term

# Each objective's function, and the names of its coefficients.
OBJECTIVES: dict[str, tuple[Callable[..., Number], list[str]]] = {
    "prediction_error": (o.prediction_error, []),
    "cross_entropy": (o.cross_entropy, []),
    "variance": (o.variance, []),
    "reconstruction_error": (o.reconstruction_error, []),
    "predictability": (o.predictability, []),
    "combined": (o.combined, ["alpha", "beta", "gamma"]),
    "bit_entropy": (o.bit_entropy, []),
    "minimum_entropy": (o.minimum_entropy, ["alpha", "beta", "delta"]),
    "conditioned_variance": (o.conditioned_variance, []),
    "conditioned": (o.conditioned, ["gamma", "delta"]),
    "absolute_error": (o.absolute_error, []),
    "imbalance": (o.imbalance, ["delta"]),
}


def detach_rows(rows: Rows) -> Matrix:
    return [detach_all(row) for row in rows]


@dataclass(frozen=True, kw_only=True)
class ForwardOp(Op):
    net: NetRows
    outputs: Count
    x: Table

    main = ["y"]

    def check(self) -> None:
        check_net("input.net", self.net, len(self.x[0]), self.outputs)

    def estimate_cost(self) -> Cost:
        return Cost(sum(map(len, self.net)) * len(self.x), len(self.net) * len(self.x))

    def compute_outputs(self) -> Outputs:
        net = build_net(self.net)
        lower = net[: -self.outputs]
        hidden = [apply_layer(lower, x, HIDDEN) if lower else [] for x in self.x]
        y = [forward(net, x, self.outputs) for x in self.x]
        fan_in = max(map(len, self.net))
        return {
            "hidden": Output(detach_rows(hidden), term_count=fan_in),
            "y": Output(detach_rows(y), term_count=fan_in),
        }


@dataclass(frozen=True, kw_only=True)
class WithObjective(Op):
    """The fields that name an objective."""

    objective: Annotated[str, one_of(OBJECTIVES)]
    coefficients: Scalars = field(default_factory=list)

    def check(self) -> None:
        _, names = OBJECTIVES[self.objective]
        fits = len(self.coefficients) == len(names)
        require(fits, f"input.coefficients must be {names}, got {self.coefficients}")

    def get_max_coefficient(self) -> float:
        return max([1.0, *map(abs, self.coefficients)])

    def build_objective(self) -> o.Objective:
        function, names = OBJECTIVES[self.objective]
        return partial(function, **dict(zip(names, self.coefficients)))


@dataclass(frozen=True, kw_only=True)
class ObjectiveOp(WithObjective):
    y: Table
    P: Table
    counts: Counts
    x: Table = field(default_factory=list)
    z: Table = field(default_factory=list)

    main = ["value", "dy", "dP", "dz"]

    def get_batch_size(self) -> int:
        return len(self.counts)

    def count_terms(self) -> int:
        return sum(map(len, self.y + self.x))

    def check(self) -> None:
        super().check()
        check_length("input.P", self.P, len(self.y))
        check_length("input.P[0]", self.P[0], len(self.y[0]))
        check_length("input.counts", self.counts, len(self.y))
        require(any(self.counts), "input.counts must have an entry > 0")
        require(bool(self.x) == bool(self.z), "input.x and input.z must be given together")
        if self.x:
            check_length("input.x", self.x, len(self.y))
            check_length("input.z", self.z, len(self.y))
            check_length("input.z[0]", self.z[0], len(self.x[0]))

        # Their logarithms are taken.
        if self.objective == "cross_entropy":
            table_of(UNIT_INTERVAL)("input.P", self.P)
        if self.objective == "bit_entropy":
            table_of(UNIT_INTERVAL)("input.y", self.y)

    def estimate_cost(self) -> Cost:
        return Cost(tape_size=get_tape_size_per_term(self.objective) * self.count_terms())

    def compute_outputs(self) -> Outputs:
        n = len(self.counts)

        def evaluate(rows: Rows) -> Number:
            y, P, z = rows[:n], rows[n : 2 * n], rows[2 * n :]
            mean = o.mean(y, self.counts)
            return self.build_objective()(o.Signals(y, P, self.counts, mean, self.x, z))

        value, grads = value_and_gradient(evaluate, self.y + self.P + self.z)
        total_count = sum(self.counts)
        coefficient = self.get_max_coefficient()

        def make_gradient(rows: Matrix) -> Output:
            """A row's terms are weighted by its count, or through the mean by its probability."""
            weights = [coefficient * (count + count / total_count) for count in self.counts]
            scale = [[weight] * len(row) for weight, row in zip(weights, rows)]
            return Output(rows, scale, biased_roundings=n / 2, is_gradient=True)

        term_count = self.count_terms()
        return {
            "mean": Output(detach_all(o.mean(self.y, self.counts)), term_count=2 * n),
            "value": Output(value, coefficient * total_count, term_count, term_count / 2),
            "dy": make_gradient(grads[:n]),
            "dP": make_gradient(grads[n : 2 * n]),
            "dz": make_gradient(grads[2 * n :]),
        }


@dataclass(frozen=True, kw_only=True)
class TargetOp(Op):
    y: Table
    shift: Scalar

    main = ["target"]

    def check(self) -> None:
        """Any rows are valid."""

    def compute_outputs(self) -> Outputs:
        targets = []
        for y_p in self.y:
            targets.append([o.shifted_target(y_i, self.shift) for y_i in y_p])
        return {"target": Output(targets)}


@dataclass(frozen=True, kw_only=True)
class WithProbabilities(Op):
    probabilities: Probabilities

    def get_batch_size(self) -> int:
        return len(self.probabilities)

    def get_normalization_error(self) -> float:
        return abs(sum(self.probabilities) - 1)


@dataclass(frozen=True, kw_only=True)
class CodeOp(WithProbabilities):
    codes: Annotated[list[list[int]], table_of(integer_in_range(0, 1))]

    main = ["conditioned_variance", "invertible", "factorial"]

    def check(self) -> None:
        check_length("input.probabilities", self.probabilities, len(self.codes))

    def estimate_cost(self) -> Cost:
        bit_count = sum(map(len, self.codes))
        return Cost(bit_count * len(self.codes[0]), tape_size=2 * bit_count)

    def compute_outputs(self) -> Outputs:
        code = Code(self.codes, self.probabilities)
        ideal = code.ideal()
        n = len(self.codes)
        units = len(self.codes[0])
        # Every output is a function of probabilities, which are sums over the rows.
        make_sum = partial(Output, scale=units, term_count=n * units, biased_roundings=n)

        def evaluate(objective: o.Objective) -> Output:
            return make_sum(float(detach(objective(ideal))))

        # The product rule compares one sum over the rows with a product of such sums.
        margin = float(abs(code.max_product_error - FLOAT_TOLERANCE))
        return {
            "mean": make_sum(detach_all(code.mean), scale=1.0),
            "conditioned_variance": evaluate(o.conditioned_variance),
            "predictability": evaluate(o.predictability),
            "absolute_error": evaluate(o.absolute_error),
            "bit_entropies": make_sum(code.bit_entropies),
            "information": make_sum(code.information),
            "redundancy": make_sum(code.redundancy),
            "invertible": Output(code.invertible),
            "factorial": Output(code.factorial, term_count=n * (units + 1), flag_margin=margin),
        }

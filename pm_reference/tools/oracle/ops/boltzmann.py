"""The ops of the Boltzmann machine: boltzmann and boltzmann_run."""

from dataclasses import dataclass
from functools import cached_property
from math import inf, log, sqrt

from ....core import boltzmann as core
from ....core.autograd import Matrix
from ....validation.machine import check_machine_shape, validate_symmetric_weights
from ....validation.values import check_length
from ..schema import Count, Nonnegative, Scalar, Table, Tree, scale_tree
from .base import Cost, Noise, Output, Outputs
from .bounds import bound_correlations, bound_energies, measure_summation_bias
from .formulas import WithProbabilities


@dataclass(frozen=True, kw_only=True)
class PerturbedMachine(core.Machine):
    """A machine whose energies have independent rounding errors, as a port's do.

    Perturbing the weights cannot imitate that where a large term is the same in all likely states.
    """

    noise: Noise

    @cached_property
    def joint(self) -> core.MatrixLike:
        rows = []
        for bound, exact in zip(bound_energies(self), super().joint):
            tau_H = [bound * self.noise() - log(P) if P > 0 else inf for P in exact]
            rows.append(core.distribution(tau_H, tau=1))
        return rows


def to_lists(table: core.MatrixLike) -> Matrix:
    return [list(row) for row in table]


@dataclass(frozen=True, kw_only=True)
class BoltzmannOp(WithProbabilities):
    weights: Table
    outputs: Count
    tau: Nonnegative
    patterns: Table

    main = ["mutual_information", "gradient"]

    def count_free_units(self) -> int:
        return len(self.weights) - len(self.patterns[0])

    def check(self) -> None:
        check_length("input.probabilities", self.probabilities, len(self.patterns))
        check_machine_shape(validate_symmetric_weights(self.weights), self.patterns, self.outputs)

    def estimate_cost(self) -> Cost:
        pair_count = len(self.patterns) << self.count_free_units()
        # The three matrices count as one: where they are large, they are mostly zeros.
        return Cost(pair_count, 2 * pair_count + len(self.weights) ** 2)

    def compute_outputs(self) -> Outputs:
        fields = (self.weights, self.patterns, self.outputs, self.probabilities, self.tau)
        return self.collect_outputs(core.Machine(*fields))

    def compute_perturbed_outputs(self, noise: Noise) -> Outputs:
        fields = (self.weights, self.patterns, self.outputs, self.probabilities, self.tau)
        return self.collect_outputs(PerturbedMachine(*fields, noise=noise))

    def describe_sum(self, machine: core.Machine, value: Tree, scale: Tree) -> Output:
        """Return the output for a sum over the patterns and the states."""
        # The worst case over the states is far too wide, so their part is measured.
        over_states = 2 * measure_summation_bias(machine) + sqrt(len(machine.states))
        return Output(value, scale, len(self.patterns), over_states + len(self.patterns) / 2)

    def collect_outputs(self, machine: core.Machine) -> Outputs:
        def describe_probabilities(table: core.MatrixLike) -> Output:
            scale = [scale_tree(1 + bound, P) for bound, P in zip(bound_energies(machine), table)]
            return Output(to_lists(table), scale, len(machine.states))

        information = self.describe_sum(machine, machine.mutual_information(), 1.0)
        correlation = information._replace(scale=bound_correlations(machine, gain=1))
        scale = scale_tree(self.tau, correlation.scale)
        gradient = correlation._replace(scale=scale, is_gradient=True)
        return {
            "joint": describe_probabilities(machine.joint),
            "conditional": describe_probabilities(machine.conditional),
            "mutual_information": information,
            "hebbian": correlation._replace(value=machine.hebbian()),
            "anti_hebbian": correlation._replace(value=machine.anti_hebbian()),
            "gradient": gradient._replace(value=machine.gradient()),
        }


@dataclass(frozen=True, kw_only=True)
class BoltzmannRunOp(BoltzmannOp):
    eta: Scalar
    epochs: Count

    main = ["weights"]

    def estimate_cost(self) -> Cost:
        units = len(self.weights)
        free_count = self.count_free_units()
        per_row = (units + (1 << free_count)) * (free_count + 8)
        return Cost(self.epochs * (1000 + (len(self.patterns) + units) * per_row))

    def collect_outputs(self, machine: core.Machine) -> Outputs:
        history = []
        for _ in range(self.epochs):
            history.append(machine.mutual_information())
            last_machine, machine = machine, machine.updated(self.eta)
        information = self.describe_sum(last_machine, history, 1.0)
        scale = bound_correlations(last_machine, gain=self.epochs * abs(self.eta) / 2 * self.tau)
        update = information._replace(scale=scale, is_gradient=True, update_count=self.epochs)
        weights = update._replace(value=to_lists(machine.weights), initial=self.weights)
        return {"mutual_information": information, "weights": weights}

"""Bounds on the terms that each output entry sums, which determine its tolerance."""

from array import array
from math import sumprod

from ....core import boltzmann as core
from ....core.autograd import Matrix, Vector
from ..schema import flatten


def sum_magnitudes(rows: Matrix, counts: Vector) -> Vector:
    return [sumprod(counts, map(abs, column)) for column in zip(*rows)]


def bound_gradient_terms(
    old: Matrix, new: Matrix, output_count: int, input_sums: Vector, total_count: float
) -> Matrix:
    """Return a bound on Σ_p |δ x_j| for each weight of a net, where |δ| <= 1 at an output.

    A hidden unit's δ is scaled by its outgoing weights, in the `old` or the `new` net.
    """
    hidden_count = len(old) - output_count
    output_rows = old[hidden_count:] + new[hidden_count:]
    bounds = []
    for h in range(hidden_count):
        gain = min(1.0, sum(abs(row[h]) for row in output_rows) / 4)
        bounds.append([gain * bound for bound in [*input_sums, total_count]])
    is_direct = len(old[-1]) > hidden_count + 1
    output_bounds = [total_count] * hidden_count + (input_sums if is_direct else []) + [total_count]
    return bounds + [output_bounds] * output_count


def bound_energies(machine: core.Machine) -> Vector:
    """Return τ Σ |terms of H| for each pattern. Rounding H changes log P in proportion to it."""
    input_count = len(machine.patterns[0])
    free_rows = [list(map(abs, row)) for row in machine.weights[input_count:]]
    couplings = sum(sum(row[input_count:]) for row in free_rows) / 2
    input_weights = [sum(column) for column in zip(*free_rows)][:input_count]
    fields = [sumprod(input_weights, map(abs, pattern)) for pattern in machine.patterns]
    return [machine.tau * (couplings + field) for field in fields]


def measure_summation_bias(machine: core.Machine) -> float:
    """Return the relative error of Z when summed from left to right in float32, in roundings.

    It can be far above the square root of the number of states, since each tiny term is dropped.
    """
    errors = []
    for P in machine.joint:
        max_probability = max(P)
        Z = array("f", [0])
        for probability in P:
            Z[0] += probability / max_probability
        errors.append(abs(Z[0] * max_probability - 1))
    return max(errors) * 2**24


def bound_correlations(machine: core.Machine, gain: float) -> Vector:
    """Return gain × Σ_γ P(γ) ⟨1 + |L|⟩ |S_i S_j| for each weight. The 1 is for L's rounding."""
    weights = []
    for p, P, L in zip(machine.p, machine.conditional, machine.log_ratio):
        weights.append(gain * p * (1 + sumprod(P, map(abs, L))))
    input_bounds = [sumprod(weights, map(abs, column)) for column in zip(*machine.patterns)]
    free_count = len(machine.weights) - len(input_bounds)
    input_rows = [[0.0] * len(input_bounds) + [bound] * free_count for bound in input_bounds]
    return flatten(input_rows + [input_bounds + [sum(weights)] * free_count] * free_count)

"""Deco and Parra's infomax Boltzmann machine, by enumerating every state.

Units are ±1 and ordered inputs, outputs, hidden. γ is an input pattern, α a state of
the outputs and β one of the hidden units. ⟨ ⟩ is a mean over the states that one γ
gives. There are no biases: use a constant input.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import batched, product
from math import exp, log
from random import Random
from typing import Self

from .autograd import Matrix, Real, Vector, logistic, sum_in_order
from .sampling import sample_uniform

type MatrixLike = Sequence[Sequence[float]]  # a read-only matrix

INITIAL_WEIGHT_BOUND = 0.01  # not in the paper, which gives no initial weights


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    """Σ_i a_i b_i."""
    result = 0.0
    for a_i, b_i in zip(a, b):
        result += a_i * b_i
    return result


def zeros(size: int) -> Matrix:
    return [[0.0] * size for _ in range(size)]


def unit_probability(weights: MatrixLike, state: Vector, i: int, tau: float) -> float:
    """Eq. 2.1: the probability that unit i is +1, given the state of the others."""
    return logistic(2 * tau * dot(weights[i], state))


def energy(weights: MatrixLike, state: Sequence[float]) -> float:
    """Eq. 2.3: H = -½ Σ_ij w_ij S_i S_j."""
    return -0.5 * dot(state, [dot(row, state) for row in weights])


def distribution(energies: Vector, tau: float) -> Vector:
    """Eq. 2.2: e^(-τH) / Z. Subtracting the minimum of H prevents overflow."""
    min_energy = min(energies)
    terms = [exp(-tau * (H - min_energy)) for H in energies]
    Z = sum_in_order(terms)
    return [term / Z for term in terms]


@dataclass(frozen=True)
class Machine:
    """Weights and an ensemble of patterns, and the probabilities that follow.

    A machine is immutable: `dataclasses.replace` creates another. Each of its tables is a tuple,
    computed on first use.
    """

    weights: MatrixLike
    patterns: MatrixLike
    outputs: int
    probabilities: Sequence[Real] | None = None
    tau: float = 10.0  # §3's "T = 0.1", read as a temperature

    @cached_property
    def p(self) -> Sequence[float]:
        """P(γ)."""
        counts = self.probabilities or [1] * len(self.patterns)
        total_count = sum_in_order(counts)
        return tuple(float(count / total_count) for count in counts)

    @cached_property
    def states(self) -> MatrixLike:
        """Every αβ, in binary order. So states that share their α are contiguous."""
        free_count = len(self.weights) - len(self.patterns[0])
        return tuple(product((-1.0, 1.0), repeat=free_count))

    @cached_property
    def hidden_state_count(self) -> int:
        """The number of states β, which share each α."""
        return len(self.states) // (1 << self.outputs)  # 2^outputs values of α

    @cached_property
    def joint(self) -> MatrixLike:
        """P(αβ|γ). H is the energy among the free units, minus the input field's term."""
        input_count = len(self.patterns[0])
        free_weights = [row[input_count:] for row in self.weights[input_count:]]
        free_unit_energies = [energy(free_weights, S) for S in self.states]
        rows = []
        for pattern in self.patterns:
            field = [dot(row[:input_count], pattern) for row in self.weights[input_count:]]
            energies = [H - dot(field, S) for H, S in zip(free_unit_energies, self.states)]
            rows.append(tuple(distribution(energies, self.tau)))
        return tuple(rows)

    @cached_property
    def conditional(self) -> MatrixLike:
        """P(α|γ) = Σ_β P(αβ|γ)."""
        rows = []
        for P in self.joint:
            rows.append(tuple(map(sum_in_order, batched(P, self.hidden_state_count, strict=True))))
        return tuple(rows)

    @cached_property
    def log_ratio(self) -> MatrixLike:
        """L = log(P(α|γ) / P(α)), and 0 where P(γ) P(α|γ) is 0."""
        marginal = [dot(self.p, column) for column in zip(*self.conditional)]  # P(α)
        rows = []
        for p, conditional in zip(self.p, self.conditional):
            L = []
            for P, P_alpha in zip(conditional, marginal):
                L.append(log(P) - log(P_alpha) if p * P > 0 else 0.0)
            rows.append(tuple(L))
        return tuple(rows)

    @property
    def codes(self) -> Matrix:
        """Each pattern's most probable output state."""
        alphas = [P.index(max(P)) for P in self.conditional]
        return [list(self.states[a * self.hidden_state_count][: self.outputs]) for a in alphas]

    @property
    def certainty(self) -> float:
        """The probability of the least certain code."""
        return min(max(P) for P in self.conditional)

    def mean_log_ratio(self) -> Vector:
        """⟨L⟩ = Σ_α P(α|γ) L, for each γ."""
        return [dot(P, L) for P, L in zip(self.conditional, self.log_ratio)]

    def mutual_information(self) -> float:
        """M (eq. 2.4): Σ_γ P(γ) ⟨L⟩, in nats. Only rounding could take it below 0."""
        return max(0.0, dot(self.p, self.mean_log_ratio()))

    def hebbian(self) -> Matrix:
        """Eq. 2.8's first term: Σ_γ P(γ) ⟨L S_i S_j⟩."""
        return self.correlation(lambda P_gamma, P, L, mean_L: P_gamma * P * L)

    def anti_hebbian(self) -> Matrix:
        """Eq. 2.8's second term: Σ_γ P(γ) ⟨L⟩ ⟨S_i S_j⟩."""
        return self.correlation(lambda P_gamma, P, L, mean_L: P_gamma * P * mean_L)

    def gradient(self) -> Matrix:
        """Eq. 2.6 with eq. 2.7: dM/dw_ij, for the one weight that i and j share.

            τ Σ_γ P(γ) Σ_αβ P(αβ|γ) L (S_i S_j - ⟨S_i S_j⟩)      as in eq. 2.8
          = τ Σ_γ P(γ) Σ_αβ P(αβ|γ) (L - ⟨L⟩) S_i S_j

        Both are τ (Hebbian - anti-Hebbian). In the second, all weights share a factor.
        """

        def term(P_gamma: float, P_alpha_beta: float, L: float, mean_L: float) -> float:
            return P_gamma * P_alpha_beta * (self.tau * (L - mean_L))

        return self.correlation(term)  # multiplies each term by S_i S_j, and sums

    def updated(self, eta: float = 0.01) -> Self:
        """Eq. 2.8, which is eq. 2.5 with τ/2 for τ: w_ij gains η/2 × dM/dw_ij."""
        grads = self.gradient()
        weights = zeros(len(grads))
        for i, row in enumerate(self.weights):
            for j, w in enumerate(row):
                if w != 0:  # a weight of exactly 0 is no connection
                    weights[i][j] = w + eta / 2 * grads[i][j]
        return replace(self, weights=weights)

    def correlation(self, term: Callable[[float, float, float, float], float]) -> Matrix:
        """Σ_γ Σ_αβ term(P(γ), P(αβ|γ), L, ⟨L⟩) S_i S_j, and 0 between two inputs."""
        terms = []  # for each γ and αβ
        tables = zip(self.p, self.joint, self.log_ratio, self.mean_log_ratio())
        for p, joint, L, mean_L in tables:
            row = [term(p, P, L[k // self.hidden_state_count], mean_L) for k, P in enumerate(joint)]
            terms.append(row)
        by_state = [sum_in_order(column) for column in zip(*terms)]

        # S[j] lists an input's value in each pattern, or a free unit's in each state.
        S = [*zip(*self.patterns), *zip(*self.states)]
        input_count = len(self.patterns[0])
        result = zeros(len(S))
        for i in range(input_count, len(S)):
            by_pattern = [dot(row, S[i]) for row in terms]
            for j in range(input_count):
                result[i][j] = result[j][i] = dot(by_pattern, S[j])
            for j in range(input_count, i):
                products = [S_i * S_j for S_i, S_j in zip(S[i], S[j])]
                result[i][j] = result[j][i] = dot(by_state, products)
        return result


def random_weights(layers: tuple[int, int, int], lateral: bool, rng: Random) -> Matrix:
    """Small weights between the layers, whose sizes are (inputs, outputs, hidden).

    `lateral` also connects the outputs to each other, and the hidden units. The paper does
    not say whether its experiments did.
    """
    input_count, output_count, hidden_count = layers
    layer_names = ["input"] * input_count + ["output"] * output_count + ["hidden"] * hidden_count
    weights = zeros(len(layer_names))
    for i, layer_name in enumerate(layer_names):
        for j in range(i):
            w = sample_uniform(-INITIAL_WEIGHT_BOUND, INITIAL_WEIGHT_BOUND, rng)
            if layer_name != layer_names[j] or (lateral and layer_name != "input"):
                weights[i][j] = weights[j][i] = w
    return weights

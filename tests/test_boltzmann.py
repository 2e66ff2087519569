import math
from dataclasses import FrozenInstanceError, replace
from itertools import product
from random import Random

import pytest
from helpers import assert_close, map_elementwise, random_rows, scale_matrix, seeds
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pm_reference import exp, finite_differences, gradient, log
from pm_reference.boltzmann import Machine, distribution, energy, random_weights, unit_probability
from pm_reference.core.boltzmann import zeros
from pm_reference.tools.experiments import EXPERIMENTS, LINE


@st.composite
def machines(draw):
    inputs = draw(st.integers(1, 3))
    outputs = draw(st.integers(1, 2))
    layers = (inputs, outputs, draw(st.integers(0, 2)))
    weights = scale_matrix(70, random_weights(layers, draw(st.booleans()), draw(seeds)))
    rng = Random(draw(seeds))
    patterns = random_rows(rng, draw(st.integers(2, 4)), inputs, -2, 2)
    [probabilities] = random_rows(rng, 1, len(patterns))
    return Machine(weights, patterns, outputs, probabilities, tau=rng.uniform(0.3, 2))


def make_neuron(w, tau=10, probabilities=None):
    return Machine([[0, w], [w, 0]], [[1], [-1]], 1, probabilities, tau)


def symmetrize(w):
    """The symmetric matrix with w's lower triangle."""
    result = zeros(len(w))
    for i in range(len(w)):
        for j in range(i):
            result[i][j] = result[j][i] = w[i][j]
    return result


def compute_conditional(m, w, x):
    """Eq. 2.2 and eq. 2.3 as printed, summed over β, with w_ij and w_ji apart."""
    terms = {}
    for free in product((-1, 1), repeat=len(w) - len(x)):
        S = [*x, *free]
        H = 0
        for i, j in product(range(len(w)), repeat=2):
            H -= 0.5 * w[i][j] * (S[i] * S[j])
        alpha = free[: m.outputs]
        terms[alpha] = terms.get(alpha, 0) + exp(-m.tau * H)
    Z = sum(terms.values())
    return [term / Z for term in terms.values()]


def compute_eq_2_4(m, w):
    """Eq. 2.4 as printed."""
    conditional = [compute_conditional(m, w, x) for x in m.patterns]
    M = 0
    for column in zip(*conditional):
        marginal = sum(p * P for p, P in zip(m.p, column))
        M += sum(p * P * (log(P) - log(marginal)) for p, P in zip(m.p, column))
    return M


@given(machines())
def test_gradient_against_finite_differences(m):
    def M(w):  # only the lower triangle counts, so a perturbation changes the shared weight
        return replace(m, weights=symmetrize(w)).mutual_information()

    assert_close(m.gradient(), symmetrize(finite_differences(M, m.weights)))


@given(machines())
def test_update_rule_is_half_the_gradient_of_eq_2_4(m):
    def M(w):
        return compute_eq_2_4(m, w)

    def rule(w, grad):
        return w + 0.1 * grad if w != 0 else 0

    assert m.mutual_information() == approx(M(m.weights))
    one_entry = gradient(M, m.weights)
    assert_close(one_entry, finite_differences(M, m.weights))
    assert_close(scale_matrix(2, one_entry), m.gradient())
    assert_close(m.updated(eta=0.1).weights, map_elementwise(rule, m.weights, one_entry))


@given(machines())
def test_gradient_is_hebbian_minus_anti_hebbian(m):
    difference = map_elementwise(lambda h, a: h - a, m.hebbian(), m.anti_hebbian())
    assert_close(scale_matrix(m.tau, difference), m.gradient())


@given(machines())
def test_eq_2_1_is_conditional_of_eq_2_2(m):
    P = dict(zip(m.states, m.joint[0]))
    x = m.patterns[0]
    for state, i in product(m.states, range(len(m.states[0]))):
        on = (*state[:i], 1, *state[i + 1 :])
        off = (*state[:i], -1, *state[i + 1 :])
        probability = unit_probability(m.weights, x + state, len(x) + i, m.tau)
        assert probability == approx(P[on] / (P[on] + P[off]))
        difference = energy(m.weights, x + off) - energy(m.weights, x + on)
        assert math.log(P[on] / P[off]) == approx(m.tau * difference)


@given(machines(), st.sampled_from([1e-9, 1, 30, 1e3, 1e50]))
def test_mutual_information_is_bounded_by_input_entropy(m, tau):
    m = replace(m, tau=tau)
    information = m.mutual_information()
    assert information <= -sum(p * math.log(p) for p in m.p) + 1e-12
    assert all(map(math.isfinite, sum(m.gradient(), [])))

    # By Pinsker's inequality, any one pattern that shifts the outputs makes M positive.
    first = [row[0] for row in m.conditional]
    overall = sum(p * P for p, P in zip(m.p, first))
    assert information >= max(0, 2 * m.p[0] * (first[0] - overall) ** 2 - 1e-12)


@given(st.floats(-0.5, 0.5))
def test_one_neuron_matches_closed_form(w):
    m = make_neuron(w)
    u = 10 * w
    M = u * math.tanh(u) - math.log(math.cosh(u))
    assert m.mutual_information() == approx(M)
    assert m.gradient()[0][1] == approx(10 * u / math.cosh(u) ** 2)
    assert m.hebbian()[0][1] == approx(u - math.tanh(u) * math.log(math.cosh(u)))
    assert m.anti_hebbian()[0][1] == approx(M * math.tanh(u))


@pytest.mark.parametrize("offset", [0, -1e6, 1e6])
def test_distribution_is_normalized_boltzmann_factor(offset):
    energies = [offset, offset + math.log(3) / 2]
    assert distribution(energies, tau=2) == approx([0.75, 0.25])


def test_extreme_weights_give_finite_results():
    assert make_neuron(100).mutual_information() == approx(math.log(2))
    assert make_neuron(100).gradient() == zeros(2)
    for w in 0.1, 100:
        one_pattern = make_neuron(w, probabilities=[1, 0])
        assert one_pattern.mutual_information() == 0
        assert one_pattern.gradient() == zeros(2)
    assert make_neuron(37, probabilities=[1, 1e-320]).mutual_information() == approx(0)


def test_defaults_match_section_3():
    m = Machine([[0, 0.1], [0.1, 0]], [[1], [-1]], 1)
    assert m.updated() == make_neuron(0.1, tau=10).updated(eta=0.01)
    weights = sum(random_weights((20, 5, 0)), [])
    assert -0.01 < min(weights) < -0.009 and 0.009 < max(weights) < 0.01


@pytest.mark.parametrize("lateral", [False, True])
def test_lateral_weights_learn_only_if_enabled(lateral):
    m = Machine(random_weights((2, 2, 2), lateral), [[1, 2], [-1, 0.5]], 2)
    new = m.updated(eta=1).weights
    assert new[0][1] == 0
    assert 0 not in (new[0][2], new[0][4], new[2][4])
    for i, j in (2, 3), (4, 5):
        assert (new[i][j] != m.weights[i][j]) == lateral


def test_codes_marginalize_hidden_units():
    m = Machine(symmetrize([[], [1], [-1, 0], [1, 0, 0]]), [[1], [-0.1]], 2)
    assert m.codes == [[1, -1], [-1, 1]]
    assert m.certainty == approx(1 / (1 + math.exp(-2)) ** 2)


def test_machine_is_immutable():
    weights = [[0, 0.1], [0.1, 0]]
    patterns = [[1], [-1]]
    probabilities = [1, 1]
    m = Machine(weights, patterns, 1, probabilities)
    weights[0][1] = patterns[0][0] = probabilities[0] = m.codes[0][0] = 7
    assert m.gradient() == make_neuron(0.1).gradient() and m.codes == [[1], [-1]]
    with pytest.raises(FrozenInstanceError):
        m.tau = 1
    for table in m.weights, m.patterns, m.states, m.joint, m.conditional, m.log_ratio:
        with pytest.raises(TypeError):
            table[0][0] = 7


@pytest.mark.parametrize("name", ["neuron", "4-2", "hidden"])
def test_machine_experiments_succeed(name):
    run = EXPERIMENTS[name].run(seed=0)
    assert run.success and run.information >= 0.99 and run.steps > 20


def test_short_budget_reports_failure_reason():
    assert EXPERIMENTS["neuron"]._replace(budget=1).run(0).failure == "uncertain"
    assert EXPERIMENTS["40-6"]._replace(budget=1).run(0).failure == "not invertible"


@given(st.lists(st.floats(-3, 3), min_size=4, max_size=4))
def test_hidden_task_is_unsolvable_without_hidden_or_lateral_weights(w):
    m = Machine(symmetrize([[], [0], w[:2], [*w[2:], 0]]), LINE, 2)
    assert m.mutual_information() <= 1.5 * math.log(2) + 1e-12


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"weights": [[0, 1], [2, 0]]}, "weights .* symmetric"),
        ({"weights": [[1, 1], [1, 0]]}, "weights .* zero diagonal"),
        ({"weights": [[0, 1, 1], [1, 0, 1]]}, "weights, a square matrix"),
        ({"weights": [[0, 0], [1e-17, 0]]}, r"weights .* = 0 and weights.1..0. = 1e-17"),
        ({"weights": zeros(18)}, "weights .* at most 16"),
        ({"weights": zeros(17), "patterns": [[1]] * 17}, r"patterns .* 2\^20"),
        ({"outputs": 2}, "weights must have at least 3 rows"),
        ({"outputs": 0}, "outputs"),
        ({"tau": math.nan}, "tau"),
        ({"tau": -1}, "tau"),
    ],
)
def test_machine_rejects_invalid_arguments(wrong, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        replace(make_neuron(1), **wrong)


@pytest.mark.parametrize("layers", [(4, 10**9, 0), (4, 2), (4, -1, 0), {1, 2, 3}])
def test_random_weights_rejects_invalid_layers(layers):
    with pytest.raises(ValueError, match="^layers"):
        random_weights(layers)

from math import log

import pytest
from pytest import approx

from pm_reference import gradient
from pm_reference import objectives as o

# Two patterns, counted 1 and 3 times, so ȳ = (1/4, 1/2).
Y = [[1, 0.5], [0, 0.5]]
COUNTS = [1, 3]
P = [[0.5, 0.25], [0.5, 0.5]]
S = o.Signals(Y, P, COUNTS, o.mean(Y, COUNTS), x=[[1], [0]], z=[[0.5], [1]])
V = 0.75
I_ = 3.25
H = 0.3125
V_C = 1.0625
OFF_CENTRE = 0.0625


@pytest.mark.parametrize(
    ("function", "coefficients", "value"),
    [
        (o.prediction_error, [], V_C),
        (o.cross_entropy, [], 7 * log(2) - log(3 / 16) / 2),
        (o.variance, [], V),
        (o.reconstruction_error, [], I_),
        (o.predictability, [], H),
        (o.combined, [2, 3, 5], 2 * V - 3 * I_ - 5 * H),
        (o.bit_entropy, [], log(4) / 4 + log(4 / 3) * 3 / 4 + log(2)),
        (o.minimum_entropy, [2, 3], 2 * V - 3 * I_ + OFF_CENTRE),
        (o.conditioned_variance, [], V_C),
        (o.conditioned, [2], V_C - 2 * H),
        (o.conditioned, [2, 3], V_C - 2 * H - 3 * OFF_CENTRE),
        (o.imbalance, [3], 3 * OFF_CENTRE),
        (o.absolute_error, [], 2.25),
    ],
)
def test_values_match_hand_computation(function, coefficients, value):
    assert function(S, *coefficients) == approx(value)


def test_shifted_target_under_both_readings_of_eq_11():
    assert o.shifted_target(0.95, 0.1) == approx(0.905)
    assert o.shifted_target(0.95, -0.1) == approx(0.995)


def test_gradient_flows_through_mean():
    def compute_gradient(objective):
        return gradient(lambda y: objective(S._replace(y=y, mean=o.mean(y, COUNTS))), Y)

    assert compute_gradient(lambda signals: o.imbalance(signals, 1)) == [[-0.125, 0], [-0.375, 0]]
    assert compute_gradient(o.predictability) == [[-0.5, 0.125], [-1.5, 0.375]]


def test_saturated_units_give_finite_values():
    assert o.cross_entropy(o.Signals([[0, 1]], [[0.0, 1.0]], [1])) == approx(0)
    assert o.cross_entropy(o.Signals([[1]], [[0.0]], [1])) == approx(30 * log(10))
    assert o.bit_entropy(S._replace(mean=[0.0, 1.0])) == 0


def test_only_eq_2_requires_decoder():
    assert o.combined(S._replace(z=()), 1, 0, 1) == approx(V - H)
    with pytest.raises(ValueError, match="decoder_hidden"):
        o.combined(S._replace(z=()), 1, 1, 1)


@pytest.mark.parametrize("wrong", [{"P": [[0.5], [0.5]]}, {"P": [[0.5, 0.5]]}, {"counts": [1]}])
def test_mismatched_signal_shapes_are_rejected(wrong):
    with pytest.raises(ValueError, match=r"^(P\[0\]|P, .*|y, .*) must have length"):
        o.conditioned_variance(S._replace(**wrong))

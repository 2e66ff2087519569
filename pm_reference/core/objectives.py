"""Schmidhuber's objectives (§4 to §9): sums over patterns, with no factor ½.

The predictors minimize an error. The encoder, and the decoder if there is one, maximize a total
objective T. Any function from `Signals` to a number can serve as either.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .autograd import Number, Numbers, Real, Rows, chain, detach, log, sum_in_order

LOG_EPSILON = 1e-30  # not in the paper: keeps the log finite where P saturates at 0 or 1


class Signals(NamedTuple):
    """The argument of an objective. y, P, x and z have a row for each pattern p."""

    y: Rows  # the code
    P: Rows  # the predictions of it
    counts: Sequence[Real]  # the weights in Σ_p: counts give V_C, probabilities Q_C
    mean: Numbers = ()  # ȳ, one for each unit
    x: Rows = ()  # the inputs
    z: Rows = ()  # the decoder's reconstructions of them


type Objective = Callable[[Signals], Number]


def mean(y: Rows, counts: Sequence[Real]) -> Numbers:
    """ȳ (§3): each unit's mean over the patterns."""
    total_count = sum_in_order(counts)
    fractions = [count / total_count for count in counts]  # dȳ/dy for each pattern
    means = []
    for unit in zip(*y):
        weighted = sum_in_order([count * detach(y_p) for count, y_p in zip(counts, unit)])
        means.append(chain(weighted / total_count, *zip(unit, fractions)))
    return means


def get_mean(signals: Signals) -> Numbers:
    if not signals.mean:
        raise ValueError("signals.mean is empty: in PASS 1, error receives only y, P and counts")
    return signals.mean


def iterate_terms(signals: Signals, a: Rows, b: Rows) -> Iterator[tuple[Real, Number, Number]]:
    """For each term of Σ_p Σ_i: the pattern's count, a_i and b_i."""
    for count, a_p, b_p in zip(signals.counts, a, b, strict=True):
        for a_i, b_i in zip(a_p, b_p, strict=True):
            yield count, a_i, b_i


def squared_distance(signals: Signals, a: Rows, b: Rows) -> Number:
    """Σ_p Σ_i (a_i - b_i)², fused into one entry on the tape."""
    result: Real = 0
    edges = []
    for count, a_i, b_i in iterate_terms(signals, a, b):
        residual = detach(a_i) - detach(b_i)
        result += count * residual * residual
        derivative = 2 * count * residual
        edges += [(a_i, derivative), (b_i, -derivative)]
    return chain(result, *edges)


def prediction_error(signals: Signals) -> Number:
    """Eq. 1, over all the predictors: Σ_i Σ_p (P_i - y_i)²."""
    return squared_distance(signals, signals.P, signals.y)


def cross_entropy(signals: Signals) -> Number:
    """Footnote 3's other form of eq. 1: -Σ_i Σ_p [y log P + (1 - y) log(1 - P)]."""
    result: Number = 0
    for count, P, y in iterate_terms(signals, signals.P, signals.y):
        result -= count * (y * log(P + LOG_EPSILON) + (1 - y) * log(1 - P + LOG_EPSILON))
    return result


def shifted_target(y: float, shift: float) -> float:
    """Eq. 11's target for a predictor: y + shift × (0.5 - y).

    Eq. 11's brackets do not balance. One repair gives shift = +0.1, the other -0.1.
    The paper's word "overshoot", and its results, choose -0.1.
    """
    return y + shift * (0.5 - y)


def variance(signals: Signals) -> Number:
    """V (§5.1), the binary criterion: Σ_i Σ_p (ȳ_i - y_i)²."""
    return squared_distance(signals, [get_mean(signals)] * len(signals.y), signals.y)


def reconstruction_error(signals: Signals) -> Number:
    """I (eq. 2), the invertibility criterion: Σ_p (z - x)ᵀ(z - x)."""
    if not signals.z:
        raise ValueError("signals.z is empty: eq. 2 requires decoder_hidden, and cannot be error")
    return squared_distance(signals, signals.z, signals.x)


def predictability(signals: Signals) -> Number:
    """H (eq. 3), the independence criterion: Σ_i Σ_p (P_i - ȳ_i)²."""
    return squared_distance(signals, signals.P, [get_mean(signals)] * len(signals.P))


def combined(signals: Signals, alpha: Real, beta: Real, gamma: Real) -> Number:
    """T (eq. 4): αV - βI - γH. §6.1 is α = 0. §6.2 is β = 0, and needs no decoder."""
    beta_I = beta * reconstruction_error(signals) if beta != 0 else 0
    return alpha * variance(signals) - beta_I - gamma * predictability(signals)


def entropy(probabilities: Numbers) -> Number:
    """-Σ p log p, in nats. 0 log 0 is 0."""
    return sum_in_order(-p * log(p) for p in probabilities if p > 0)


def bit_entropy(signals: Signals) -> Number:
    """e(b) (§6.3): the sum of the bit entropies, from each unit's mean."""
    return sum_in_order(entropy([m, 1 - m]) for m in get_mean(signals))


def minimum_entropy(signals: Signals, alpha: Real, beta: Real, delta: Real = 1) -> Number:
    """§6.3's T, with no predictors: αV - βI + δ Σ_i (ȳ_i - ½)². The paper has δ = 1."""
    return combined(signals, alpha, beta, gamma=0) + imbalance(signals, delta)


def conditioned_variance(signals: Signals) -> Number:
    """V_C (eq. 5): the sum that the predictors minimize and the encoder maximizes."""
    return prediction_error(signals)


def conditioned(signals: Signals, gamma: Real, delta: Real = 0) -> Number:
    """T (eq. 6): V_C - γH. With δ > 0, §9's M is subtracted too."""
    T = conditioned_variance(signals) - gamma * predictability(signals)
    return T - imbalance(signals, delta)


def imbalance(signals: Signals, delta: Real) -> Number:
    """M (eq. 10): δ Σ_i (ȳ_i - ½)², which pulls an unused unit to ½. It has no Σ_p."""
    return delta * sum_in_order((m - 0.5) * (m - 0.5) for m in get_mean(signals))


def absolute_error(signals: Signals) -> Number:
    """Footnote 5's other form of Q_C: Σ_i Σ_p |P_i - y_i|."""
    terms = iterate_terms(signals, signals.P, signals.y)
    return sum_in_order(count * abs(P - y) for count, P, y in terms)

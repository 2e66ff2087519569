"""40-6 for far more epochs than `Machine` could run in reasonable time.

Without hidden or lateral weights the outputs are independent given the pattern, so eq. 2.8 is a
few matrix products. Every run first checks this NumPy form against `Machine.updated`.
"""

from itertools import product

import numpy

from pm_reference import Machine
from pm_reference.boltzmann import random_weights
from pm_reference.tools.patterns import one_hot

from .harness import format_rate, map_over_seeds, print_row

TAU = 10
STATES = numpy.array(list(product((-1.0, 1.0), repeat=6)))


def compute_conditional(weights, x):
    exponents = TAU * (x @ weights) @ STATES.T
    terms = numpy.exp(exponents - exponents.max(axis=1, keepdims=True)) + 1e-300
    return terms / terms.sum(axis=1, keepdims=True)


def update_weights(weights, x, eta):
    P = compute_conditional(weights, x)
    L = numpy.log(P / P.mean(axis=0))
    terms = P * (L - (P * L).sum(axis=1, keepdims=True))
    return weights + eta / 2 * TAU / len(x) * x.T @ (terms @ STATES)


def train_encoder(off, eta, checkpoints, seed):
    """At each checkpoint, count the merged patterns and the patterns below 0.99 certainty."""
    machine = Machine(random_weights((40, 6, 0), seed=seed), one_hot(40, off), 6, tau=TAU)
    x = numpy.array(machine.patterns, float)
    weights = numpy.array(machine.weights)[:40, 40:]
    expected = numpy.array(machine.updated(eta).weights)[:40, 40:]
    assert numpy.allclose(update_weights(weights, x, eta), expected, rtol=0, atol=1e-12)
    counts = []
    for epoch in range(1, checkpoints[-1] + 1):
        weights = update_weights(weights, x, eta)
        if epoch in checkpoints:
            P = compute_conditional(weights, x)
            counts.append((40 - len(set(P.argmax(axis=1))), int((P.max(axis=1) < 0.99).sum())))
    return counts


def measure_40_6():
    variants = [(-1, 0.01, [5000, 200_000]), (-1, 0.025, [5000]), (0, 0.4, [5000])]
    for off, eta, checkpoints in variants:
        runs = map_over_seeds(20, train_encoder, off, eta, checkpoints)
        for epochs, counts in zip(checkpoints, zip(*runs)):
            distinct = format_rate([merged == 0 for merged, _ in counts])
            certain = format_rate([count == (0, 0) for count in counts])
            print_row(
                f"{off} and 1", eta, f"{epochs:,}", distinct, certain, *numpy.median(counts, axis=0)
            )

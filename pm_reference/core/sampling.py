"""Sampling from `Random.random` alone, the one stream that is stable across Python versions."""

from bisect import bisect
from random import Random

from .autograd import Vector


def sample_uniform(low: float, high: float, rng: Random) -> float:
    """A uniform variate from low to high."""
    return low + (high - low) * rng.random()


def sample_uniforms(count: int, rng: Random) -> Vector:
    """`count` uniform variates in [0, 1)."""
    return [rng.random() for _ in range(count)]


def sample_index(count: int, rng: Random) -> int:
    """One of 0, 1, ..., count - 1, all equally likely."""
    return int(rng.random() * count)


def sample_weighted_index(cumulative_weights: Vector, rng: Random) -> int:
    """An index, with probability proportional to its weight.

    `bisect` finds the first cumulative weight that is above a uniform variate in their range.
    """
    return bisect(cumulative_weights, rng.random() * cumulative_weights[-1])

"""The input patterns of the papers' experiments."""

from itertools import product

from ..core.autograd import Matrix


def one_hot(n: int, off: float = 0) -> Matrix:
    """Schmidhuber's "local" inputs, or with off = -1 Deco and Parra's encoder task."""
    patterns = []
    for i in range(n):
        pattern = [off] * n
        pattern[i] = 1
        patterns.append(pattern)
    return patterns


def all_bits(n: int) -> Matrix:
    """Schmidhuber's "distributed" inputs."""
    return [list(bits) for bits in product((0, 1), repeat=n)]

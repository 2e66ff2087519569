"""Which units of a trained code are useful, and how much variance they explain."""

from itertools import combinations
from math import sumprod

from ...codes import Codeword, sum_by_key
from ...core.autograd import Matrix, Vector
from ...core.training import State
from ..transforms import compute_covariances, subtract_scaled
from .dataset import Dataset, group_rows
from .trainer import make_disabled_unit

MIN_VARIANCE_PER_UNIT = 0.005  # the fraction of the variance that a unit must explain to be kept
MIN_VARIANCE = 1e-12  # less is rounding error
MAX_CORRELATION = 0.8  # between two units of a converged code


def compute_explained_variance(covariance: Matrix, units: list[int]) -> float:
    """Return the variance of the inputs that `units` explain, by Gaussian elimination.

    Row i of `covariance` has bit i's covariance with each bit, and then with each input.
    """
    remaining = {i: covariance[i] for i in units}
    result = 0.0
    for i in units:
        row = remaining.pop(i)
        if row[i] > MIN_VARIANCE:
            with_inputs = row[len(covariance) :]
            result += sumprod(with_inputs, with_inputs) / row[i]
            for k, other in remaining.items():
                remaining[k] = subtract_scaled(other, row, factor=other[i] / row[i])
    return result


def select_units(codewords: list[Codeword], dataset: Dataset) -> tuple[list[int], float]:
    """Return the units that explain enough variance, and eq. 2 for their best linear decoder."""
    grouped = group_rows(codewords, dataset.scaled, dataset.sample_weights)
    joined = [[*codeword, *group.typical] for codeword, group in grouped.items()]
    weights = [group.share for group in grouped.values()]
    covariance = compute_covariances(joined, weights, row_count=len(codewords[0]))
    variance = dataset.variance
    kept = list(range(len(covariance)))

    def compute_variance_without(i: int) -> float:
        return compute_explained_variance(covariance, [k for k in kept if k != i])

    for i in sorted(kept, key=compute_variance_without, reverse=True):
        gain = compute_explained_variance(covariance, kept) - compute_variance_without(i)
        if gain <= MIN_VARIANCE_PER_UNIT * variance and len(kept) > 1:
            kept.remove(i)
    error = 1 - compute_explained_variance(covariance, kept) / variance if variance > 0 else 0.0
    return kept, max(0.0, error)


def disable_other_units(kept: list[int], state: State) -> State:
    """Return the state with every unit that is not in `kept` fixed at 0."""
    encoder = []
    for i, row in enumerate(state.encoder):
        encoder.append(row if i in kept else make_disabled_unit(len(row)))
    return state._replace(encoder=encoder)


def has_duplicate_units(codewords: list[Codeword], p: Vector) -> bool:
    distribution = sum_by_key(codewords, p)
    weights = list(map(float, distribution.values()))
    covariance = compute_covariances(list(map(list, distribution)), weights, len(codewords[0]))
    return any(
        covariance[i][k] ** 2 > MAX_CORRELATION**2 * covariance[i][i] * covariance[k][k]
        for i, k in combinations(range(len(covariance)), 2)
    )

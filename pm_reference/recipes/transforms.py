"""Input transforms: from a raw row to the input of an encoder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot, inf, sqrt, sumprod
from operator import sub, truediv

from ..core.autograd import Matrix, Vector
from ..validation.values import check_length
from .scaling import ColumnScaler

type Pattern = tuple[float, ...]

ONE_HOT_SCALE = 50.0  # large, so that the encoder's biases are negligible


def scale_row(columns: list[ColumnScaler], x: Sequence[float]) -> Vector:
    check_length("x", x, len(columns))
    return list(map(ColumnScaler.scale, columns, x))


def compute_mean_row(rows: Sequence[Sequence[float]], weights: Vector) -> Vector:
    total_count = sum(weights)
    fractions = [weight / total_count for weight in weights]
    return [sumprod(fractions, column) for column in zip(*rows)]


def subtract_scaled(a: Sequence[float], b: Sequence[float], factor: float = 1.0) -> Vector:
    """a - factor × b."""
    return [a_j - factor * b_j for a_j, b_j in zip(a, b)]


def compute_covariances(rows: Matrix, p: Vector, row_count: int) -> Matrix:
    """Return the first `row_count` rows of the covariance matrix, under the probabilities p."""
    centre = compute_mean_row(rows, p)
    columns = list(zip(*[subtract_scaled(row, centre) for row in rows]))
    covariance = []
    for column in columns[:row_count]:
        weighted = [p_k * x for p_k, x in zip(p, column)]
        covariance.append([sumprod(weighted, other) for other in columns])
    return covariance


def factorize_cholesky(covariance: Matrix, ridge: float) -> Matrix:
    """Return the lower triangular L for which L Lᵀ = covariance + ridge × identity."""
    L: Matrix = []
    for i, entries in enumerate(covariance):
        row: Vector = []
        for j in range(i):
            row.append((entries[j] - sumprod(row, L[j][:j])) / L[j][j])
        row.append(sqrt(entries[i] + ridge - sumprod(row, row)))
        L.append(row)
    return L


@dataclass(frozen=True)
class LinearTransform:
    """Scale, centre, whiten if there is a Cholesky factor, and multiply by `gain`."""

    columns: list[ColumnScaler]
    centre: Vector
    cholesky_factor: Matrix  # L: to whiten is to solve L white = centred
    gain: float = 1.0

    def __call__(self, x: Sequence[float]) -> Vector:
        return self.transform_scaled(scale_row(self.columns, x))

    def transform_scaled(self, x: Vector) -> Vector:
        transformed = subtract_scaled(x, self.centre)
        for j, row in enumerate(self.cholesky_factor):
            transformed[j] = (transformed[j] - sumprod(row[:j], transformed[:j])) / row[j]
        return [self.gain * entry for entry in transformed]

    def inverse_transform(self, transformed: Vector) -> Vector:
        """Return the scaled row, which is the decoder's target."""
        if self.cholesky_factor:
            transformed = [sumprod(row, transformed[: len(row)]) for row in self.cholesky_factor]
        return [c + entry / self.gain for c, entry in zip(self.centre, transformed)]


def fit_linear_transform(
    columns: list[ColumnScaler], rows: Matrix, p: Vector, norm: float, ridge: float | None
) -> tuple[LinearTransform, Matrix]:
    """Return a transform under which the scaled `rows` have this root-mean-square norm, and them.

    With a ridge, as a fraction of the mean variance, it also whitens: it removes correlations, but
    does not amplify directions whose variance is far below the ridge.
    """
    cholesky_factor = []
    if ridge is not None:
        covariance = compute_covariances(rows, p, row_count=len(columns))
        mean_variance = sum(row[j] for j, row in enumerate(covariance)) / len(covariance)
        cholesky_factor = factorize_cholesky(covariance, ridge * mean_variance or 1.0)
    transform = LinearTransform(columns, compute_mean_row(rows, p), cholesky_factor)
    transformed = [transform.transform_scaled(row) for row in rows]
    mean_square = sumprod(p, [sumprod(row, row) for row in transformed])
    gain = norm / sqrt(mean_square) if mean_square > 0 else 1.0
    return replace(transform, gain=gain), [[gain * x for x in row] for row in transformed]


@dataclass(frozen=True)
class OneHotTransform:
    """§12's local representation of the nearest pattern, with each column scaled by its range.

    Pattern k becomes ONE_HOT_SCALE at index k and 0 elsewhere, minus the mean.
    """

    columns: list[ColumnScaler]
    patterns: list[Pattern]

    @cached_property
    def one_hot(self) -> Matrix:
        rows = []
        for k in range(len(self.patterns)):
            rows.append([-ONE_HOT_SCALE / len(self.patterns)] * len(self.patterns))
            rows[k][k] += ONE_HOT_SCALE
        return rows

    def __call__(self, x: Sequence[float]) -> Vector:
        check_length("x", x, len(self.columns))
        spans = [column.high - column.low or inf for column in self.columns]
        # Subtracting before scaling keeps differences that are tiny beside a column's range.
        distances = [hypot(*map(truediv, map(sub, x, row), spans)) for row in self.patterns]
        return self.one_hot[distances.index(min(distances))]

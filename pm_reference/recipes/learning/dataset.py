"""The rows that `learn` is to code, and what follows from them without training."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import dist, sumprod
from typing import Literal, NamedTuple

from ...codes import Code, Codeword, sum_by_key
from ...core.autograd import Matrix, Real, Vector
from ...validation.values import (
    Counts,
    Patterns,
    make_error,
    validate_counts,
    validate_integer,
    validate_matrix,
)
from ..scaling import ColumnScaler, fit_min_max_scaler, fit_robust_scaler, remove_rounding_error
from ..sorting import MAX_PATTERNS, MAX_UNITS, code_by_sorting, count_required_units
from ..transforms import Pattern, compute_mean_row, scale_row

type Job = Literal["ensemble", "samples"]
type OutlierPolicy = Literal["clip", "keep"]

MAX_INFERRED_ENSEMBLE_SIZE = 64  # more distinct rows are samples, unless `job` says otherwise
MAX_ENSEMBLE_SIZE = 256
MIN_SINGLETON_COUNT = 10
OUTLIER_WEIGHT = 1e-20  # not 0, so that a codeword whose rows all have outliers has a centroid
MIN_PROBABILITY = 1e-200


class Group(NamedTuple):
    """The rows that share a codeword."""

    share: float  # their total probability
    typical: Vector  # their centroid


def group_rows(codewords: Sequence[Codeword], rows: Matrix, p: Vector) -> dict[Codeword, Group]:
    members: dict[Codeword, list[int]] = {}
    for k, codeword in enumerate(codewords):
        members.setdefault(codeword, []).append(k)
    groups = {}
    for codeword, indices in members.items():
        weights = [p[k] for k in indices]
        centroid = compute_mean_row([rows[k] for k in indices], weights)
        groups[codeword] = Group(sum(weights), centroid)
    return groups


def compute_probabilities(counts: Sequence[Real]) -> Vector:
    """Return float probabilities, of which none underflows to 0."""
    total_count = sum(counts)
    return [max(float(count / total_count), MIN_PROBABILITY) for count in counts]


@dataclass(frozen=True)
class Dataset:
    rows: Matrix  # in the caller's order; those that occur are without rounding error
    distinct_rows: list[Pattern]  # those that occur
    counts: list[Real]  # of the distinct rows
    columns: list[ColumnScaler]
    units: int
    job: Job

    @property
    def min_units(self) -> int:
        return max(1, count_required_units(len(self.distinct_rows)))

    @property
    def can_be_ensemble(self) -> bool:
        return len(self.distinct_rows) <= min(1 << self.units, MAX_ENSEMBLE_SIZE)

    @cached_property
    def p(self) -> Vector:
        return compute_probabilities(self.counts)

    @cached_property
    def scaled(self) -> Matrix:
        """The distinct rows, with each column's inliers from 0 to 1."""
        return [scale_row(self.columns, x) for x in self.distinct_rows]

    def has_outlier(self, x: Sequence[float]) -> bool:
        return any(map(ColumnScaler.is_outlier, self.columns, x))

    @cached_property
    def excludes_outliers(self) -> bool:
        """Rows with outliers are excluded from training, unless they are most of the rows."""
        return 0 < sumprod(self.p, map(self.has_outlier, self.distinct_rows)) <= 0.5

    @cached_property
    def sample_weights(self) -> Vector:
        """The probabilities of the distinct rows in training."""
        if not self.excludes_outliers:
            return self.p
        pairs = zip(self.distinct_rows, self.p)
        weights = [p * OUTLIER_WEIGHT if self.has_outlier(x) else p for x, p in pairs]
        return compute_probabilities(weights)

    @cached_property
    def variance(self) -> float:
        """The mean squared distance of the scaled rows from their mean."""
        centre = compute_mean_row(self.scaled, self.sample_weights)
        return sumprod(self.sample_weights, [dist(row, centre) ** 2 for row in self.scaled])

    def compute_centroids(self, codewords: list[Codeword]) -> dict[Codeword, Group]:
        """Return each codeword's probability, and the mean of its rows without outliers."""
        rows = [
            list(map(ColumnScaler.replace_outlier, self.columns, x)) for x in self.distinct_rows
        ]
        groups = group_rows(codewords, rows, self.sample_weights)
        probabilities = sum_by_key(codewords, self.p)
        return {key: Group(float(probabilities[key]), groups[key].typical) for key in groups}

    @cached_property
    def baseline_code(self) -> Code:
        return code_by_sorting(self.counts, self.units)

    @property
    def has_product_distribution(self) -> bool:
        """Whether the probabilities are unequal, and exactly those of independent bits."""
        uses_every_codeword = len(self.distinct_rows) == 1 << self.min_units
        fits = self.min_units <= self.units and len(self.distinct_rows) <= MAX_PATTERNS
        is_unequal = len(set(self.counts)) > 1
        return uses_every_codeword and fits and is_unequal and self.baseline_code.factorial


def infer_job(counts: list[Real], row_count: int, units: int) -> Job:
    """A few distinct rows are an ensemble, unless they are evidently a sample of many more.

    They are a sample if most rows are repeats, many occur only once, and the units have four
    times as many codewords as there are distinct rows.
    """
    if len(counts) > min(1 << units, MAX_INFERRED_ENSEMBLE_SIZE):
        return "samples"
    are_mostly_repeats = row_count >= 2 * len(counts)
    has_singletons = counts.count(1) >= MIN_SINGLETON_COUNT
    has_unused_capacity = 4 * len(counts) <= 1 << units
    is_sample = are_mostly_repeats and has_singletons and has_unused_capacity
    return "samples" if is_sample else "ensemble"


def build_dataset(
    patterns: Patterns,
    units: int,
    probabilities: Counts,
    job: Job | None = None,
    outliers: OutlierPolicy = "clip",
) -> Dataset:
    """Validate the arguments, merge duplicate rows, choose the job, and fit the scalers."""
    units = validate_integer("units", units, maximum=MAX_UNITS)
    rows = validate_matrix("patterns", patterns)
    row_counts = validate_counts(probabilities, len(rows))
    if not isinstance(job, str | None) or job not in ("ensemble", "samples", None):
        raise make_error("job", "'ensemble', 'samples' or None", job)
    if not isinstance(outliers, str) or outliers not in ("clip", "keep"):
        raise make_error("outliers", "'clip' or 'keep'", outliers)

    indices = [k for k, count in enumerate(row_counts) if count > 0]
    row_counts = [row_counts[k] for k in indices]
    columns = [remove_rounding_error(column) for column in zip(*[rows[k] for k in indices])]
    for k, row in zip(indices, zip(*columns)):
        rows[k] = list(row)
    totals = sum_by_key(zip(*columns), row_counts)
    counts = list(totals.values())

    job = job or infer_job(counts, len(rows), units)
    if job == "ensemble":
        validate_integer("patterns' distinct row count", len(counts), maximum=MAX_ENSEMBLE_SIZE)
        if len(counts) > 1 << units:
            constraint = f">= {count_required_units(len(counts))} for {len(counts)} distinct rows"
            raise make_error("units", constraint, units)
    if job == "ensemble" or outliers == "keep":
        scalers = [fit_min_max_scaler(column) for column in columns]
    else:
        p = compute_probabilities(row_counts)
        scalers = [fit_robust_scaler(column, p) for column in columns]
    return Dataset(rows, list(totals), counts, scalers, units, job)

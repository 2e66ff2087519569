"""Scaling one column to the range 0 to 1, without being misled by corrupted values.

Every rule here uses only the column's own values, each weighted by its row's probability.

1. Values that differ only by rounding error are made equal.
2. A missing-value marker, such as -999, is replaced by the median.
3. An outlier is clipped to the range of the other values, the inliers. This preserves order.
"""

from array import array
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ..core.autograd import Vector
from ..validation.values import MAX_MAGNITUDE

type Distribution = list[tuple[float, float]]  # (value, probability) for each row, sorted
type Interval = tuple[float, float]

FLOAT64_ROUNDING = 1e-14  # relative
FLOAT32_ROUNDING = 2**-22  # relative: one ulp on each side of a value
MAX_FLOAT32_ERROR = 1e-3  # absolute, so that integers and offset data keep their differences
MIN_DISTANT_GAP = 20  # times the range of the other values
TAIL_PROBABILITY = 0.025
FLAG_WIDTH = 4  # times the lower quartile of the distances from a column's usual value
BINARY_WIDTH = 0.1  # times the difference between a binary column's two values
MAX_OUTLIER_FRACTION = 0.05  # of a binary column


class ColumnScaler(NamedTuple):
    low: float  # the range of the inliers
    high: float
    median: float = 0.0
    fences: Interval = (-MAX_MAGNITUDE, MAX_MAGNITUDE)  # values outside are clipped to the range
    missing_intervals: Sequence[Interval] = ()  # values inside are replaced by the median

    def is_missing(self, x: float) -> bool:
        return any(low <= x <= high for low, high in self.missing_intervals)

    def is_outlier(self, x: float) -> bool:
        """Whether x is clipped or imputed."""
        return not self.fences[0] <= x <= self.fences[1]

    def replace_outlier(self, x: float) -> float:
        if not self.is_outlier(x):
            return x
        return self.median if self.is_missing(x) else min(max(x, self.low), self.high)

    def scale(self, x: float) -> float:
        """Map the lowest inlier to 0, and the highest to 1."""
        if self.high == self.low:
            return 0.0
        return (self.replace_outlier(x) - self.low) / (self.high - self.low)

    def unscale(self, fraction: float) -> float:
        return self.low + fraction * (self.high - self.low)


def is_float32_rounding(low: float, high: float) -> bool:
    """Whether two values could be one number, rounded to float32 in two ways."""
    are_float32 = list(array("f", [low, high])) == [low, high]
    max_error = MAX_FLOAT32_ERROR if are_float32 else FLOAT32_ROUNDING
    return high - low <= min(FLOAT32_ROUNDING * abs(high), max_error)


def remove_rounding_error(column: Sequence[float]) -> Vector:
    """Return the column with one value in place of each group that differs only by rounding."""
    values = sorted(set(column))
    if is_float32_rounding(values[0], values[-1]):
        return [values[len(values) // 2]] * len(column)
    representatives = {}
    first = values[0]
    for x in values:
        if x - first > min(0.5, FLOAT64_ROUNDING * abs(x)):
            first = x
        representatives[x] = first
    return [representatives[x] for x in column]


def find_markers(values: Sequence[float]) -> Vector:
    """Return the lowest value, the highest or both, if they mark missing values.

    A marker is repeated, and is far from the other values, which vary. It does not lie between
    them and 0, so a column that is either exactly 0 or near 230 has none.
    """
    lowest = min(values)
    highest = max(values)
    for markers in [lowest, highest], [lowest], [highest]:
        others = [x for x in values if x not in markers]
        low = min(others, default=0)
        high = max(others, default=0)
        reach = MIN_DISTANT_GAP * (high - low)
        are_distant = all(x < min(0, low - reach) or x > max(0, high + reach) for x in markers)
        if reach > 0 and are_distant and all(values.count(x) > 1 for x in markers):
            return markers
    return []


def compute_quantile(column: Distribution, fraction: float) -> float:
    cumulative = list(accumulate(p for _, p in column))
    value, _ = column[bisect_left(cumulative, fraction * cumulative[-1])]
    return value


def is_binary_column(column: Distribution, low: float, high: float) -> bool:
    """Whether every value is `low` or `high`, except for a few that never repeat."""
    others = [(x, p) for x, p in column if x not in (low, high)]
    are_few = sum(p for _, p in others) <= MAX_OUTLIER_FRACTION
    return are_few and len({x for x, _ in others}) == len(others)


def select_inliers(column: Distribution) -> Distribution:
    """Drop the values that lie outside the middle 95% by more than its width.

    If that middle is one value, as for a rare flag, or two, it needs another width. And if the
    dropped values form a distant cluster that is about as narrow as the rest, they are a rare
    factor with noise, and stay.
    """
    low = compute_quantile(column, TAIL_PROBABILITY)
    high = compute_quantile(column, 1 - TAIL_PROBABILITY)
    width = high - low
    if width == 0:
        distances = sorted((abs(x - low), p) for x, p in column if x != low)
        width = FLAG_WIDTH * compute_quantile(distances, 0.25) if distances else 0
    elif is_binary_column(column, low, high):
        width *= BINARY_WIDTH
    inliers = [(x, p) for x, p in column if low - width <= x <= high + width]
    dropped = {x for x, _ in column} - {x for x, _ in inliers}
    is_cluster = len(dropped) >= 3 and max(dropped) - min(dropped) <= 2 * width
    is_rare_factor = is_cluster and abs(min(dropped) - low) > MIN_DISTANT_GAP * width
    return column if is_rare_factor else inliers


def fit_min_max_scaler(values: Sequence[float]) -> ColumnScaler:
    """Return a scaler for which every value is an inlier."""
    return ColumnScaler(min(values), max(values))


def fit_robust_scaler(values: Sequence[float], p: Vector) -> ColumnScaler:
    """Return a scaler that imputes missing values and clips outliers."""
    markers = find_markers(values)
    inliers = select_inliers(sorted((x, p_x) for x, p_x in zip(values, p) if x not in markers))
    (low, _), (high, _) = inliers[0], inliers[-1]
    fences = (low, high)
    if is_float32_rounding(low, high):
        high = low
    median = compute_quantile(inliers, 0.5)
    return ColumnScaler(low, high, median, fences, [(x, x) for x in markers])

"""Reject inputs on which the paper's initial weights and learning rates fail silently.

Schmidhuber's inputs are a few 0s and 1s. `python -m tutorials.studies input-scale` measures the
limits on raw, centred and standardized tables. The number of columns does not matter.
"""

from collections.abc import Sequence
from math import dist, hypot, sqrt
from statistics import fmean

from ..core.autograd import Matrix, Real, Vector, sum_in_order
from ..core.settings import OFF_LINE, ON_LINE, Settings
from .values import make_error, require

MAX_COLUMN_RMS = 8.0
MIN_DEVIATION = 0.15  # the root-mean-square distance of the distinct rows from the mean row
MAX_EPOCH_WEIGHT = 16  # §12's largest epoch; a larger one collapses the code at its rates
ADVICE = "centre and standardize the columns, or use learn"


def compute_rms(numbers: Sequence[float]) -> float:
    return hypot(*numbers) / sqrt(len(numbers))


def check_saturation(name: str, rows: Matrix, settings: Settings) -> None:
    """A large column saturates the units from the start, unless `spread` is small."""
    rms = max(map(compute_rms, zip(*rows)))
    gain = min(1.0, abs(settings.spread) / ON_LINE.spread)
    cause = f"a column with a root mean square of {rms:.3g} would saturate the units"
    require(gain * rms < MAX_COLUMN_RMS, f"{name}: {cause}; {ADVICE}")


def check_deviation(name: str, rows: Matrix, settings: Settings) -> None:
    """Rows collapse to one codeword if they hardly differ, or if their shared mean dominates."""
    distinct_rows = set(map(tuple, rows))
    if len(distinct_rows) == 1:
        return
    mean_row = [fmean(column) for column in zip(*rows)]
    deviation = compute_rms([dist(row, mean_row) for row in distinct_rows])
    gain = max(1.0, abs(settings.spread) / OFF_LINE.spread)
    cause = f"the rows deviate from their mean by only {deviation:.3g}"
    require(gain * deviation >= MIN_DEVIATION, f"{name}: {cause}; {ADVICE}")

    max_mean_norm = min(max(3, 2 + deviation), 6)
    cause = f"the mean row's norm must be <= {max_mean_norm:.3g}, got {hypot(*mean_row):.3g}"
    require(hypot(*mean_row) <= max_mean_norm, f"{name}: {cause}; {ADVICE}")


def check_unit_interval(name: str, rows: Matrix, net_name: str) -> None:
    """Reject targets outside the range of logistic outputs."""
    for extreme in min(map(min, rows)), max(map(max, rows)):
        if not 0 <= extreme <= 1:
            raise make_error(name, f"from 0 to 1, the range of {net_name}'s outputs", extreme)


def check_input_scale(name: str, rows: Matrix, settings: Settings) -> None:
    """Reject rows on which training with these settings would fail silently."""
    check_saturation(name, rows, settings)
    check_deviation(name, rows, settings)
    if settings.decoder_hidden is not None:
        check_unit_interval(name, rows, "the decoder")


def rescale_counts(counts: Sequence[Real]) -> Vector:
    """Scale counts so that their maximum is 1 and their sum is at most MAX_EPOCH_WEIGHT.

    Not in the paper. Off-line, Σ_p multiplies the learning rates, and updates that are too large
    map every pattern to one codeword.
    """
    max_count = max(counts)
    ratios = [float(count / max_count) for count in counts]
    excess = max(1.0, sum_in_order(ratios) / MAX_EPOCH_WEIGHT)
    return [ratio / excess for ratio in ratios]

"""Corruptions of a table. Each returns the new rows, and their counts."""

from math import pi, tan

CORRUPTED_FRACTION = 0.02  # of the rows, or of the cells


def corrupt_cells(change, rows, rng):
    """The rows, with some of their cells changed."""
    corrupted = []
    for row in rows:
        corrupted.append([change(x) if rng.random() < CORRUPTED_FRACTION else x for x in row])
    return corrupted, None


def keep_rows(rows, rng):
    return rows, None


def mark_rows_missing(rows, rng):
    missing = [-999] * len(rows[0])
    return [missing if rng.random() < CORRUPTED_FRACTION else row for row in rows], None


def mark_cells_missing(rows, rng):
    return corrupt_cells(lambda x: -999, rows, rng)


def scale_cells_by_ten(rows, rng):
    return corrupt_cells(lambda x: 10 * x, rows, rng)


def add_cauchy_noise(rows, rng):
    """Noise from Cauchy's distribution, three times as wide as a factor."""
    return corrupt_cells(lambda x: x + 3 * tan(pi * (rng.random() - 0.5)), rows, rng)


def add_improbable_outlier(rows, rng):
    outlier = [1e6] * len(rows[0])
    return [*rows, outlier], [1] * len(rows) + [1e-9]


CORRUPTIONS = {
    "None": keep_rows,
    "2% of the rows are all −999": mark_rows_missing,
    "2% of the cells are −999": mark_cells_missing,
    "2% of the cells are ten times too large": scale_cells_by_ten,
    "2% of the cells have Cauchy noise": add_cauchy_noise,
    "An outlier of probability 10⁻¹²": add_improbable_outlier,
}

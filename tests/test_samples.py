"""`learn` on noisy rows, with and without corruption."""

from random import Random
from unittest.mock import patch

import numpy
import pytest
from helpers import random_rows
from pytest import approx

from pm_reference import learn
from pm_reference.recipes import objective
from pm_reference.recipes.learning import sample_search, trainer
from pm_reference.recipes.learning.dataset import build_dataset
from pm_reference.recipes.learning.unit_selection import select_units
from pm_reference.recipes.transforms import fit_linear_transform
from pm_reference.tools.patterns import all_bits
from tutorials.studies.corruptions import CORRUPTIONS
from tutorials.studies.synthetic_data import SOURCES, compute_accuracies, sample_gaussian

FAIR = "4 fair factors in 8 reals"


def generate_rows(name, count=256):
    rng = Random(0)
    source = SOURCES[name](rng)
    return source, source.sample_rows(count, rng)[0]


def compute_min_accuracy(result, source, extra=()):
    """On new rows, with these values in any further columns."""
    new_rows, factors = source.sample_rows(500, Random(1))
    codewords = result.encode([[*row, *extra] for row in new_rows])
    return min(compute_accuracies(codewords, factors))


@pytest.mark.parametrize(
    "name",
    [
        FAIR,
        "4 in 8, with 2 extra units",
        "4 in 8, on 5 to 20% of the time",
        "4 bits × 5 copies, 5% flipped",
    ],
)
def test_learn_recovers_latent_factors(name):
    source, patterns = generate_rows(name)
    result = learn(patterns, source.units)
    assert compute_min_accuracy(result, source) >= 0.98
    assert result.code.constant.count(False) == 4
    assert "\n4 bits explain" in str(result)


def test_V_C_reduces_redundancy_without_latent_factors():
    rng = Random(0)
    cloud = []
    for _ in range(200):
        shared = sample_gaussian(rng)
        cloud.append([shared + 0.4 * sample_gaussian(rng) for _ in range(4)])
    with_V_C = learn(cloud, 3, budget=3000)
    with patch.object(objective, "conditioned_variance", lambda signals: 0):
        without = learn(cloud, 3, budget=3000)
    assert with_V_C.redundancy < 0.05 and without.redundancy > 0.15


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_learn_recovers_factors_from_corrupted_rows(corruption):
    source, patterns = generate_rows(FAIR)
    corrupted, counts = CORRUPTIONS[corruption](patterns, Random(2))
    assert compute_min_accuracy(learn(corrupted, 4, counts), source) >= 0.98


def test_noise_in_binary_column_is_outlier():
    rows = [[k % 2, k] for k in range(100)] + [[1.7, 0], [-0.6, 1]]
    scaler, _ = build_dataset(rows, 2, None).columns
    assert (scaler.low, scaler.high) == (0, 1)


def test_column_with_only_rounding_error_is_constant():
    source, patterns = generate_rows(FAIR)
    rows = [[*row, 0.3 if k % 2 else 0.1 + 0.2] for k, row in enumerate(patterns)]
    result = learn(rows, 5)
    assert compute_min_accuracy(result, source, extra=[0.3]) >= 0.98
    assert len(result.groups) == 16


def test_rare_flag_is_not_outlier():
    rows = [[k % 2 + k / 10_000, int(k % 100 == 0)] for k in range(300)]
    result = learn(rows, 1)
    assert "outlier" not in str(result)
    flag_shares = sorted(group.typical[1] for group in result.groups.values())
    assert flag_shares == approx([0, 0.02])


def test_outliers_are_counted_and_excluded_from_centroids():
    rows = [[10 * (k % 2) + k / 1000] for k in range(100)]
    clean = str(learn(rows, 1)).splitlines()
    corrupted = str(learn([*rows, [-999]], 1)).splitlines()
    assert "Column 0 has 1 outlier from -999 to -999, clipped." in corrupted
    for lines in clean, corrupted:
        assert sorted(line.split(" <- ")[1] for line in lines[2:4]) == ["(0)", "(10.1)"]


def test_search_stops_when_first_run_converges():
    with patch.object(trainer, "step", wraps=trainer.step) as counted:
        learn([[0.0], [0.1], [0.9], [1.0]], 1)
    assert counted.call_count == trainer.get_base_step_count(units=1)


def test_search_stops_when_two_runs_agree():
    with patch.object(trainer, "step", wraps=trainer.step) as counted:
        result = learn([[0.0], [0.3], [0.7], [1.0]], 1)
    assert result.error > sample_search.CONVERGED_ERROR
    assert counted.call_count == 2 * trainer.get_base_step_count(units=1)


def test_whitening_decorrelates_and_is_invertible():
    distinct_rows = [(a, a + 0.5 * b, c - a) for a, b, c in random_rows(Random(0), 200, 3)]
    dataset = build_dataset(distinct_rows, 2, None)
    transform, transformed = fit_linear_transform(
        dataset.columns, dataset.scaled, dataset.p, 3, 0.01
    )
    compute_covariances = numpy.cov(transformed, rowvar=False, bias=True)
    assert numpy.trace(compute_covariances) == approx(3**2)
    assert compute_covariances == approx(3 * numpy.eye(3), abs=0.2)
    assert transform(distinct_rows[0]) == approx(transformed[0])
    assert transform.inverse_transform(transformed[0]) == approx(dataset.scaled[0])


def test_error_matches_least_squares_decoder():
    rng = Random(0)
    codewords = [tuple(rng.choices([0, 1], k=3)) for _ in range(50)]
    rows = random_rows(rng, 50, 2)
    for codeword, row in zip(codewords, rows):
        row[0] += codeword[0] + 2 * codeword[1] * codeword[2]
    dataset = build_dataset(rows, 5, None)
    design = numpy.array([[*codeword, 1] for codeword in codewords])
    _, residuals, _, _ = numpy.linalg.lstsq(design, dataset.scaled)
    with_a_copy_and_a_constant = [(*codeword, codeword[0], 1) for codeword in codewords]
    kept, error = select_units(with_a_copy_and_a_constant, dataset)
    assert len(kept) == 3
    variance = sum(numpy.var(dataset.scaled, axis=0))
    assert error == approx(sum(residuals) / 50 / variance)


def test_printout_has_fractions_and_centroids():
    result = learn([[100.0], [100.2], [100.4], [110.0]], 1)
    [low], _, _, [high] = result.codes
    assert str(result).splitlines() == [
        "Samples: 4 rows.",
        " share  codeword <- centroid",
        f" 75.0%  {low} <- (100.2)",
        f" 25.0%  {high} <- (110)",
        "1 bit explains 99.9% of the range-scaled variance of all rows.",
        "The code keeps 0.562 nats of information in 2 codewords; the units' capacity is 0.693.",
    ]


def test_printout_separates_redundancy_from_sampling_noise():
    _, patterns = generate_rows(FAIR, count=100)
    result = learn(patterns, 4)
    assert result.redundancy > 0.02
    assert str(result).endswith("which is no more than sampling noise.")
    three_clusters = [[a + k / 1000, b] for a, b in all_bits(2)[:3] for k in range(50)]
    assert "of which about 0.00" in str(learn(three_clusters, 2))


def test_printout_is_limited_in_height_and_width():
    lines = str(learn([bits * 7 for bits in all_bits(7)], 7, budget=1800)).splitlines()
    assert len(lines) <= 40 and max(map(len, lines)) <= 100
    assert any(line.endswith("rarer codewords") for line in lines)


def test_non_invertible_result_is_not_factorial():
    result = learn(all_bits(2), 1)
    assert result.code.factorial and not result.factorial and not result.invertible
    assert "factorial" not in str(result)


@pytest.mark.parametrize(
    "name", ["A fair factor, and one on 4%, noise 0.005", "A fair factor, and a clean flag on 2%"]
)
@pytest.mark.parametrize("seed", range(3))
def test_rare_factor_gets_its_own_bit(name, seed):
    source, patterns = generate_rows(name, 500)
    assert compute_min_accuracy(learn(patterns, 2, seed=seed), source) == 1


def test_noisy_factor_in_1_percent_of_rows_is_not_outlier():
    rng = Random(0)
    rows = [[k % 2 + rng.gauss(0, 0.005), (k % 99 == 0) + rng.gauss(0, 0.005)] for k in range(500)]
    result = learn(rows, 2)
    assert len(result.groups) == 4 and "outlier" not in str(result)

"""`learn` on families of samples and of ensembles. Each seed generates its own data."""

from functools import partial
from random import Random
from statistics import median

from pm_reference import code_by_sorting, learn
from pm_reference.recipes.learning import learn_with_nets
from pm_reference.recipes.learning.dataset import build_dataset
from pm_reference.recipes.learning.sample_search import BALANCED, SPARSE, STRATEGIES, run_trial
from pm_reference.recipes.learning.trainer import LinearTrainer
from pm_reference.recipes.progress import StepBudget

from .corruptions import CORRUPTIONS, keep_rows
from .harness import FIRST_UNSEEN_SEED, format_rate, map_over_seeds, print_row, time_call
from .synthetic_data import ENSEMBLES, SOURCES, compute_accuracies

DATA_SEED_OFFSET = 10**6  # so that the data and `learn` do not share their random numbers
TRAINING_ROW_COUNT = 600
TEST_ROW_COUNT = 1000
MIN_ACCURACY = 0.98
CORRUPTED_SOURCES = [
    "4 fair factors in 8 reals",
    "4 in 8, on 5 to 20% of the time",
    "4 bits × 5 copies, 5% flipped",
]

map_over_unseen_seeds = partial(map_over_seeds, first=FIRST_UNSEEN_SEED)


def learn_eagerly(*arguments):
    """Call `learn` and compute its lazy `codes`, so that a timing includes them."""
    result = learn(*arguments)
    assert len(result.codes) == len(arguments[0])
    return result


def run_on_samples(name, seed, corruption=keep_rows, method=learn_eagerly):
    """Return whether every factor is recovered on new, clean rows, and the time taken."""
    rng = Random(DATA_SEED_OFFSET + seed)
    source = SOURCES[name](rng)
    patterns, _ = source.sample_rows(TRAINING_ROW_COUNT, rng)
    test_rows, factors = source.sample_rows(TEST_ROW_COUNT, rng)
    patterns, counts = corruption(patterns, rng)
    result, seconds = time_call(method, patterns, source.units, counts, seed)
    # A constant unit must not count as having recovered a rare factor.
    required_accuracy = max(MIN_ACCURACY, 1 - min(source.probabilities) / 2)
    return min(compute_accuracies(result.encode(test_rows), factors)) >= required_accuracy, seconds


def measure_samples():
    for name in SOURCES:
        runs = map_over_unseen_seeds(10 if "bars" in name else 40, run_on_samples, name)
        successes, seconds = zip(*runs)
        print_row(name, format_rate(successes), f"{median(seconds):.1f} s")


def measure_corruptions():
    for description, corruption in CORRUPTIONS.items():
        cells = []
        for name in CORRUPTED_SOURCES:
            runs = map_over_unseen_seeds(20, run_on_samples, name, corruption=corruption)
            cells.append(format_rate([success for success, _ in runs]))
        print_row(description, *cells)


def train_one_long_run(hyperparameters, patterns, units, counts, seed):
    dataset = build_dataset(patterns, units, counts, "samples")
    trainer = LinearTrainer(hyperparameters, dataset, dataset.sample_weights)
    return run_trial(dataset, trainer, len(STRATEGIES), StepBudget(), Random(seed)).candidate


def measure_bars_ablation():
    V_C = {"alpha": BALANCED.alpha, "predictor_rate": 1, "predictor_spread": 0.5}
    variants = {
        "The sparse strategy": SPARSE,
        "Without its δ term": SPARSE._replace(delta=(0, 0)),
        "With V_C in place of that term": SPARSE._replace(delta=(0, 0), **V_C),
        "Without the decoder's weight decay": SPARSE._replace(decoder_decay=0),
        "The balanced strategy": BALANCED,
    }
    for description, hyperparameters in variants.items():
        method = partial(train_one_long_run, hyperparameters)
        cells = []
        for name in [name for name in SOURCES if name.startswith("4 × 4")]:
            runs = map_over_seeds(20, run_on_samples, name, method=method, first=10_000)
            cells.append(format_rate([success for success, _ in runs]))
        print_row(description, *cells)


def run_nets_on_ensemble(name, seed):
    patterns, units, probabilities = ENSEMBLES[name](Random(DATA_SEED_OFFSET + seed))
    result = learn_with_nets(patterns, units, probabilities, seed, budget=30_000)
    baseline = code_by_sorting(probabilities or [1] * len(patterns), units)
    return (
        result.invertible,
        result.factorial,
        baseline.factorial,
        result.redundancy,
        baseline.redundancy,
    )


def run_learn_on_ensemble(name, seed):
    patterns, units, probabilities = ENSEMBLES[name](Random(DATA_SEED_OFFSET + seed))
    result, seconds = time_call(learn_eagerly, patterns, units, probabilities, seed)
    if result.job == "ensemble":
        baseline = code_by_sorting(result.code.p, units)
        assert result.invertible and result.redundancy <= baseline.redundancy + 1e-9
    return result.method == "nets", seconds


def measure_nets_on_ensembles():
    for name in ENSEMBLES:
        is_slow = name in ("64 random rows", "3 biased bits behind XORs")
        runs = map_over_seeds(10 if is_slow else 40, run_nets_on_ensemble, name, first=10_000)
        invertible, factorial, exists, *redundancies = zip(*runs)
        factorial_rate = format_rate(factorial) if any(exists) else "none exists"
        print_row(
            name,
            format_rate(invertible),
            factorial_rate,
            *[f"{median(r):.3f}" for r in redundancies],
        )


def measure_learn_on_ensembles():
    for name in ENSEMBLES:
        from_nets, seconds = zip(*map_over_unseen_seeds(10, run_learn_on_ensemble, name))
        print_row(name, format_rate(from_nets), f"{max(seconds):.1f} s")

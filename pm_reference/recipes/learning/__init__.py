"""`learn`: predictability minimization with restarts, for your own data."""

from collections.abc import Iterator
from random import Random

from ...validation.values import Counts, Patterns, create_rng, validate_integer
from ..progress import ProgressLine, StepBudget
from . import ensemble_search, sample_search
from .dataset import Dataset, Job, OutlierPolicy, build_dataset
from .result import Learned

SAMPLES_BUDGET = 30_000


def learn(
    patterns: Patterns,
    units: int,
    probabilities: Counts = None,
    seed: int = 0,
    budget: int | None = None,
    job: Job | None = None,
    outliers: OutlierPolicy = "clip",
) -> Learned:
    """Learn a binary code for your own data, by predictability minimization with restarts.

    patterns       rows of numbers, at any scale
    units          the number of bits in a codeword, at most 64
    probabilities  a probability or count for each row; None means all equal
    seed           an integer that determines the result
    budget         the maximum number of presentations, over all runs. None means 30,000 for
                   samples, and for an ensemble as many as take a second or two.
    job            "ensemble" gives each distinct row its own codeword, and "samples" finds the
                   independent bits behind noisy rows. None infers it from the rows.
    outliers       for samples, "clip" imputes missing-value markers and clips outliers (see
                   recipes/scaling.py), and "keep" treats every value as data

    Returns a result with `codes`, `encode` and `decode`. Printing it gives a summary.
    If the nets fall short of `code_by_sorting` on an ensemble, the result has sorting's code, and
    its `method` is "sorting".
    """
    dataset = build_dataset(patterns, units, probabilities, job, outliers)
    rng = create_rng(seed)
    if budget is not None:
        budget = validate_integer("budget", budget)
    elif dataset.job == "ensemble":
        budget = ensemble_search.compute_brief_budget(dataset)
    else:
        budget = SAMPLES_BUDGET
    with ProgressLine() as progress:
        result = find_best_code(dataset, rng, StepBudget(budget, progress))
    if dataset.job == "ensemble" and not ensemble_search.matches_baseline(result):
        return ensemble_search.build_sorted_result(result)
    return result


def find_best_code(dataset: Dataset, rng: Random, budget: StepBudget) -> Learned:
    if dataset.job == "ensemble":
        return ensemble_search.find_best_code(dataset, rng, budget)
    return sample_search.find_best_code(dataset, rng, budget)


def learn_with_nets(
    patterns: Patterns, units: int, probabilities: Counts, seed: int, budget: int
) -> Learned:
    """Like `learn`, but never sorts. Every published rate of the nets is measured with this."""
    dataset = build_dataset(patterns, units, probabilities)
    return find_best_code(dataset, create_rng(seed), StepBudget(budget))


def search(
    patterns: Patterns,
    units: int,
    probabilities: Counts = None,
    seed: int = 0,
    job: Job | None = None,
    outliers: OutlierPolicy = "clip",
) -> Iterator[Learned]:
    """Yield the nets' codes indefinitely: one for each epoch, or for samples each run."""
    dataset = build_dataset(patterns, units, probabilities, job, outliers)
    rng = create_rng(seed)
    if dataset.job == "ensemble":
        return (code for _, code in ensemble_search.iterate_candidates(dataset, rng, StepBudget()))
    trials = sample_search.iterate_trials(dataset, rng, StepBudget())
    return (trial.candidate for trial, _ in trials)

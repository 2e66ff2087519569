"""The search on samples: noisy rows, whose independent binary factors are to be found."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from math import inf, log, sumprod
from operator import ne
from random import Random
from typing import NamedTuple

from ...codes import Codeword, compute_distribution, compute_entropy
from ...core.autograd import Matrix, Vector
from ...training import TransformedState
from ..progress import StepBudget
from ..transforms import fit_linear_transform
from .dataset import Dataset, compute_probabilities
from .result import Learned, compute_outputs
from .trainer import MAX_WHITENED_COLUMNS, Hyperparameters, LinearTrainer, get_base_step_count
from .unit_selection import MIN_VARIANCE, disable_other_units, has_duplicate_units, select_units

# Fair factors, and the best code for most real tables.
BALANCED = Hyperparameters(
    alpha=(0.5, 1.8),
    beta=5,
    delta=(-17, -17),
    rate=(0.54, 0),
    encoder_decay=0.015,
    decoder_decay=0.014,
    predictor_hidden=4,
    predictor_spread=1.4,
    predictor_rate=1,
    spread=0.2,
    bias=0,
    norm=3.6,
    ridge=0,
    ridge_per_column=0.0075,
    finds_rare_factors=False,
)
# Rare factors in noisy mixtures.
INTERMEDIATE = Hyperparameters(
    alpha=(0, 0.65),
    beta=6.8,
    delta=(6.4, 32),
    rate=(0.72, 0),
    encoder_decay=0.01,
    decoder_decay=0.0044,
    predictor_hidden=0,
    predictor_spread=0.6,
    predictor_rate=0.8,
    spread=0.75,
    bias=0,
    norm=1.7,
    ridge=0.2,
)
# Factors that are on in a few percent of the rows. It also amplifies any undetected outliers.
OVERSAMPLED = INTERMEDIATE._replace(oversamples_rare_rows=True)
# Rare factors that overlap, such as Földiák's bars. Its T is §6.3's without V.
SPARSE = Hyperparameters(
    alpha=(0, 0),
    beta=5,
    delta=(50, 235),
    rate=(0.54, 0),
    encoder_decay=0.01,
    decoder_decay=0.006,
    predictor_hidden=0,
    predictor_spread=0,
    predictor_rate=0,
    spread=1.4,
    bias=-1.2,
    norm=2.2,
    score_discount=0.45,  # a run that misses one factor scores far worse than one that does not
)
STRATEGIES = [BALANCED, OVERSAMPLED, INTERMEDIATE, SPARSE]

LONG_RUN_MULTIPLIER = 3  # of the steps in a short run
UNUSED_CAPACITY_PENALTY = 3  # score = error × (1 + this × the fraction of unused capacity)
NORM_RIDGE = 0.01  # of the whitening that identifies rare rows
CONVERGED_ERROR = 0.02  # a code has converged if its error is below this,
AMBIGUITY_MARGIN = 0.2  # and its outputs are within this of 0.5
MAX_AMBIGUOUS_FRACTION = 0.01  # for at most this fraction of the rows
MAX_DISAGREEMENT = 0.01  # the fraction of the rows on which equivalent units may differ
SHORT_RUN_DISCOUNT = 0.65  # multiplies the estimated score of a strategy with no long run yet
REPEAT_PENALTY = 1.15  # multiplies it for each long run
NOISE_ERROR_THRESHOLD = 0.4  # if every run has more error, there are no rare factors to find
STOP_SCORE_RATIO = 1.3  # stop once every estimate is this many times the best score


class Trial(NamedTuple):
    """One run's result and its score."""

    candidate: Learned
    codewords: list[Codeword]  # of the distinct rows, without the disabled units
    score: float  # lower is better
    is_converged: bool  # whether the search may stop


def round_outputs(y: Matrix) -> list[Codeword]:
    return [tuple(map(round, y_p)) for y_p in y]


def run_trial(
    dataset: Dataset, trainer: LinearTrainer, run_index: int, budget: StepBudget, rng: Random
) -> Trial:
    """Train once, and disable the units that the code does not need."""
    multiplier = 1 if run_index < len(STRATEGIES) else LONG_RUN_MULTIPLIER
    steps = budget.limit_steps(multiplier * get_base_step_count(dataset.units))
    state = budget.run_to_completion(trainer.run(dataset.units, steps, rng))
    y = compute_outputs(state.encoder, trainer.rows)
    kept, error = select_units(round_outputs(y), dataset)
    nets = TransformedState(*disable_other_units(kept, state), trainer.transform)
    candidate = Learned(dataset, nets, trainer.rows, budget.presentations, error)

    p = dataset.sample_weights
    y = [[y_p[i] for i in kept] for y_p in y]
    codewords = round_outputs(y)
    information = compute_entropy(compute_distribution(codewords, p).values())
    unused_capacity = 1 - information / (dataset.units * log(2))
    score = error * (1 + UNUSED_CAPACITY_PENALTY * unused_capacity)

    is_ambiguous = [any(abs(y_i - 0.5) < AMBIGUITY_MARGIN for y_i in y_p) for y_p in y]
    is_accurate = error < CONVERGED_ERROR and sumprod(p, is_ambiguous) <= MAX_AMBIGUOUS_FRACTION
    return Trial(candidate, codewords, score, is_accurate and not has_duplicate_units(codewords, p))


def are_equivalent_codes(a: Trial, b: Trial, p: Vector) -> bool:
    """Whether each unit of one code nearly equals a unit of the other, or its complement."""

    def are_equivalent_units(unit: Codeword, other: Codeword) -> bool:
        disagreement = sumprod(p, map(ne, unit, other))
        return min(disagreement, 1 - disagreement) <= MAX_DISAGREEMENT

    units_a = list(zip(*a.codewords))
    units_b = list(zip(*b.codewords))
    for units, others in (units_a, units_b), (units_b, units_a):
        for unit in units:
            if not any(are_equivalent_units(unit, other) for other in others):
                return False
    return True


def oversample_rare_rows(dataset: Dataset) -> Vector:
    """Return probabilities in proportion to p times each row's squared norm after whitening.

    A row in which a rare factor is on has a large norm, so the factor becomes common.
    """
    p = dataset.sample_weights
    ridge = NORM_RIDGE if len(dataset.columns) <= MAX_WHITENED_COLUMNS else None
    _, whitened = fit_linear_transform(dataset.columns, dataset.scaled, p, 1, ridge)
    weights = [p_k * (MIN_VARIANCE + sumprod(row, row)) for p_k, row in zip(p, whitened)]
    return compute_probabilities(weights)


class StrategyStatistics:
    """The results so far of one set of hyperparameters."""

    def __init__(self, hyperparameters: Hyperparameters, dataset: Dataset) -> None:
        self.hyperparameters = hyperparameters
        self.dataset = dataset
        self.best_score = inf
        self.runs = 0

    @cached_property
    def trainer(self) -> LinearTrainer:
        p = self.dataset.sample_weights
        if self.hyperparameters.oversamples_rare_rows:
            p = oversample_rare_rows(self.dataset)
        elif not self.hyperparameters.finds_rare_factors and self.dataset.has_product_distribution:
            p = [1 / len(p)] * len(p)  # every combination is listed, so this makes each factor fair
        return LinearTrainer(self.hyperparameters, self.dataset, p)

    def estimate_score(self, min_error: float) -> float:
        """Return an optimistic estimate of the score of this strategy's next run."""
        if self.runs == 0:
            return 0.0
        multiplier = REPEAT_PENALTY ** (self.runs - 1)
        if min_error < NOISE_ERROR_THRESHOLD or not self.hyperparameters.finds_rare_factors:
            multiplier *= SHORT_RUN_DISCOUNT if self.runs == 1 else 1
            multiplier *= self.hyperparameters.score_discount
        return multiplier * (self.best_score + MIN_VARIANCE)


def iterate_trials(
    dataset: Dataset, rng: Random, budget: StepBudget
) -> Iterator[tuple[Trial, float]]:
    """Yield a short run of each strategy, and then long runs of the one with the best estimate.

    Each trial comes with the estimated score of the next.
    """
    strategies = [StrategyStatistics(hyperparameters, dataset) for hyperparameters in STRATEGIES]
    strategy = strategies[0]
    min_error = 1.0
    for run in count():
        latest = run_trial(dataset, strategy.trainer, run, budget, rng)
        strategy.runs += 1
        strategy.best_score = min(strategy.best_score, latest.score)
        min_error = min(min_error, latest.candidate.error or 0.0)
        estimates = [other.estimate_score(min_error) for other in strategies]
        strategy = strategies[estimates.index(min(estimates))]
        yield latest, min(estimates)


def find_best_code(dataset: Dataset, rng: Random, budget: StepBudget) -> Learned:
    """Search until a code converges, two runs agree, or no estimate is close to the best score."""
    trials = iterate_trials(dataset, rng, budget)
    best, estimate = next(trials)
    # The first run may leave a unit unused because it missed a rare factor.
    is_finished = best.is_converged and len(best.codewords[0]) == dataset.units
    while not (is_finished or budget.is_exhausted or estimate > STOP_SCORE_RATIO * best.score):
        latest, estimate = next(trials)
        is_confirmed = are_equivalent_codes(best, latest, dataset.sample_weights)
        if latest.score < best.score:
            best = latest
        is_finished = is_confirmed or best.is_converged
    return best.candidate

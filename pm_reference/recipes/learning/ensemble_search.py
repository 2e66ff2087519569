"""The search on an ensemble: a few patterns, each of which must get a distinct codeword.

Training presents all patterns equally often, so that a rare one is not lost. Their probabilities
only rank the codes that the runs produce.
"""

from collections.abc import Iterable, Iterator
from math import inf
from random import Random
from statistics import fmean

from ...codes import Code
from ...core.autograd import Matrix
from ...core.networks import initialize_net
from ...core.sampling import sample_index
from ...core.settings import ON_LINE_BASE
from ...core.training import Sample, State, StateIterator, new_state, step
from ...training import InputTransform, TransformedState
from ..progress import StepBudget
from ..transforms import ONE_HOT_SCALE, OneHotTransform
from .dataset import Dataset
from .result import Learned
from .trainer import (
    OFF_BIAS,
    Hyperparameters,
    LinearTrainer,
    get_base_step_count,
    make_disabled_unit,
)

STEP_LIMIT_MULTIPLIER = 3  # extra steps in which a factorial linear run can become binary
MAX_RUNS_WITHOUT_IMPROVEMENT = 6  # applies where no factorial code exists
MAX_BRIEF_WORK = 2_500_000  # presentations × (weights + STEP_OVERHEAD), which is a second or two
STEP_OVERHEAD = 200
DIGITS = 12  # to which two codes' entropies must agree to be equally good

CONSTANT_RATE = Hyperparameters(
    alpha=(1, 1),
    beta=20,
    delta=(0, 0),
    rate=(0.13, 0.13),
    encoder_decay=0,
    decoder_decay=0,
    predictor_hidden=0,
    predictor_spread=0.5,
    predictor_rate=0.15,
    spread=0.5,
    bias=0,
    norm=3,
)

# In a one-hot run the encoder receives only the index of the pattern, and V_C alone trains it.
EPOCHS = 150
ENCODER_SPREAD = 0.05
RATE_GROWTH = 3.2e-5  # the encoder's rate is this times the epoch's number
ONE_HOT_SETTINGS = ON_LINE_BASE._replace(
    encoder_hidden=0, predictor_hidden=6, spread=2.5, predictor_rate=0.7, shift=-0.55, centred=True
)


def shuffle_copy[Item](items: Iterable[Item], rng: Random) -> list[Item]:
    """The items in a random order, by Fisher and Yates's method."""
    order = list(items)
    for i in range(len(order) - 1, 0, -1):
        j = sample_index(i + 1, rng)
        order[i], order[j] = order[j], order[i]
    return order


def train_one_hot(one_hot: Matrix, units: int, rng: Random) -> StateIterator:
    state = new_state(ONE_HOT_SETTINGS._replace(units=units), len(one_hot), rng)
    encoder = initialize_net(len(one_hot), 0, units, True, ENCODER_SPREAD, rng)
    state = state._replace(encoder=encoder)
    for epoch in range(1, EPOCHS + 1):
        # The encoder starts slowly, or it would saturate before the predictors have learned.
        settings = state.settings._replace(encoder_rate=RATE_GROWTH * epoch)
        state = state._replace(settings=settings)
        for x in shuffle_copy(one_hot, rng):
            state = step(state, [Sample(x)])
            yield state


# A run, its input transform, the transformed rows, and its step limit unless it is factorial.
type RunSpec = tuple[StateIterator, InputTransform, Matrix, float]


def iterate_runs(dataset: Dataset, rng: Random) -> Iterator[RunSpec]:
    """Yield linear and one-hot runs alternately."""
    pattern_count = len(dataset.distinct_rows)
    equal = [1 / pattern_count] * pattern_count
    min_units = dataset.min_units
    # Rare factors may need more units than the rows do, but fewer than there are rows.
    max_units = min(dataset.units, pattern_count - 1)

    def start_linear_run(trainer: LinearTrainer, units: int) -> RunSpec:
        run = trainer.run(units, STEP_LIMIT_MULTIPLIER * get_base_step_count(units), rng)
        return run, trainer.transform, trainer.rows, get_base_step_count(units)

    def start_one_hot_run(transform: OneHotTransform) -> RunSpec:
        return train_one_hot(transform.one_hot, min_units, rng), transform, transform.one_hot, inf

    centred = LinearTrainer(CONSTANT_RATE, dataset, equal)
    whitened = LinearTrainer(CONSTANT_RATE._replace(ridge=0.01), dataset, equal)
    one_hot = OneHotTransform(dataset.columns, dataset.distinct_rows)
    while True:
        yield start_linear_run(centred, min_units)
        yield start_one_hot_run(one_hot)
        yield start_linear_run(whitened, min_units)
        if max_units > min_units:
            yield start_linear_run(centred, max_units)
        yield start_one_hot_run(one_hot)


def add_zero_inputs(net: Matrix, inputs: int) -> Matrix:
    """Return the direct net with `inputs` more inputs, whose weights are 0."""
    return [row[:-1] + [0.0] * inputs + row[-1:] for row in net]


def pad_state(state: State, units: int) -> State:
    """Return the state with `units` units. The added ones are 0, and are predicted to be 0."""
    unused_count = units - state.settings.units
    encoder = list(state.encoder)
    predictors = add_zero_inputs(state.predictors, unused_count)
    one_predictor = predictors[: state.settings.predictor_hidden + 1]
    for _ in range(unused_count):
        encoder.append(make_disabled_unit(len(encoder[0])))
        predictors += [make_disabled_unit(len(row)) for row in one_predictor]
    settings = state.settings._replace(units=units)
    decoder = add_zero_inputs(state.decoder, unused_count)
    return State(settings, encoder, predictors, decoder, state.mean + [0.0] * unused_count)


def iterate_candidates(
    dataset: Dataset, rng: Random, budget: StepBudget
) -> Iterator[tuple[int, Learned]]:
    """Yield the run's index and its code after each epoch."""
    for run_index, (run, transform, rows, trial_steps) in enumerate(iterate_runs(dataset, rng)):
        for steps, state in enumerate(run, start=1):
            budget.count_step()
            if budget.presentations % len(dataset.distinct_rows) != 0:
                continue
            nets = TransformedState(*pad_state(state, dataset.units), transform)
            candidate = Learned(dataset, nets, rows, budget.presentations)
            yield run_index, candidate
            has_converged = candidate.invertible and candidate.real.binary
            has_failed = steps >= trial_steps and not candidate.factorial
            if has_converged or has_failed:
                break


def rank_code(code: Code) -> tuple[bool, float, float]:
    """Lower is better: invertible first, then by information, then by redundancy."""
    information = round(code.information, DIGITS)
    return not code.invertible, -information, round(code.redundancy, DIGITS)


def matches_baseline(result: Learned) -> bool:
    return result.factorial or rank_code(result.real) <= rank_code(result.dataset.baseline_code)


def find_best_code(dataset: Dataset, rng: Random, budget: StepBudget) -> Learned:
    """Search until a binary code matches the baseline, or the search stalls or is exhausted."""
    search = iterate_candidates(dataset, rng, budget)
    run_index, best = next(search)
    best_rank = rank_code(best.real)
    last_improved_run = 0
    while not budget.is_exhausted:
        if matches_baseline(best) and best.real.quasi_binary:
            break
        is_stale = run_index > last_improved_run + MAX_RUNS_WITHOUT_IMPROVEMENT
        if is_stale and best.invertible and not dataset.baseline_code.factorial:
            break
        run_index, candidate = next(search)
        candidate_rank = rank_code(candidate.real)
        if candidate_rank < best_rank:
            last_improved_run = run_index
        # Of two codes that are equally good, the later has usually sharper outputs.
        if candidate_rank <= best_rank or candidate.real.solved():
            best = candidate
            best_rank = candidate_rank
    return best


def compute_brief_budget(dataset: Dataset) -> int:
    """Return the presentations that fit in MAX_BRIEF_WORK, by the sizes of the largest nets."""
    input_count = max(len(dataset.distinct_rows), 2 * len(dataset.columns))  # with the decoder
    predictor_weights = (ONE_HOT_SETTINGS.predictor_hidden + 1) * (dataset.units + 2)
    return MAX_BRIEF_WORK // (STEP_OVERHEAD + dataset.units * (input_count + predictor_weights))


def build_sorted_result(learned: Learned) -> Learned:
    """Return the baseline code, behind an encoder that looks up the nearest pattern."""
    dataset = learned.dataset
    transform = OneHotTransform(dataset.columns, dataset.distinct_rows)
    encoder = []
    for bits in zip(*dataset.baseline_code.rows):
        net_inputs = [-OFF_BIAS if bit else OFF_BIAS for bit in bits]
        # The bias restores the mean that the transform subtracts.
        encoder.append([a / ONE_HOT_SCALE for a in net_inputs] + [fmean(net_inputs)])
    settings = ONE_HOT_SETTINGS._replace(units=dataset.units, predictor_hidden=0)
    predictors = [[0.0] * dataset.units for _ in encoder]
    state = State(settings, encoder, predictors, decoder=[], mean=[0.5] * dataset.units)
    nets = TransformedState(*state, transform)
    return Learned(dataset, nets, transform.one_hot, learned.presentations, nets_code=learned.code)

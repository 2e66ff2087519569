"""The training of core/training.py, for a caller's own data."""

from collections.abc import Callable, Iterable, Sequence
from operator import eq
from random import Random
from typing import NamedTuple, cast

from .core import training as core
from .core.autograd import Matrix, Real, Vector
from .core.settings import Settings
from .core.training import Batch, Sample, State, StateIterator, clip, fire, running_mean
from .networks import convert_net
from .validation.data import validate_batch, validate_patterns
from .validation.input_scale import check_input_scale, rescale_counts
from .validation.model import (
    check_net,
    check_weight_counts,
    validate_draws,
    validate_initial_state,
    validate_settings,
    validate_state,
)
from .validation.values import (
    Counts,
    Patterns,
    check_length,
    create_rng,
    make_error,
    require,
    validate_counts,
    validate_integer,
    validate_margin,
    validate_matrix,
    validate_vector,
)

__all__ = [
    "Sample", "State", "TransformedState", "clip", "encode", "fire", "new_state", "pass_1",
    "pass_2", "running_mean", "step", "train",
]  # fmt: skip

type InputTransform = Callable[[Vector], Vector]


class TransformedState(NamedTuple):
    """The fields of a State whose encoder takes transform(x) in place of x, and that transform.

    `learn` returns one. It is not a State, so that no function can drop the transform silently.
    """

    settings: Settings
    encoder: Matrix
    predictors: Matrix
    decoder: Matrix
    mean: Vector
    y: Sequence[Vector]
    objective: float
    transform: InputTransform


def prepare_step(state: State | TransformedState, batch: Batch) -> tuple[State, Batch]:
    """Return the validated state and batch as the core takes them."""
    if isinstance(state, TransformedState):
        nets = validate_state(State(*state[:-1]))
        return nets, validate_batch(nets, batch, state.transform)
    state = validate_state(state)
    return state, validate_batch(state, batch, list)


def new_state(settings: Settings, inputs: int, rng: Random) -> State:
    """Return untrained nets for an encoder with `inputs` inputs, and ȳ = 0.5."""
    settings = validate_settings(settings)
    inputs = validate_integer("inputs", inputs)
    check_weight_counts(settings, inputs)
    return core.new_state(settings, inputs, rng)


def encode(state: State | TransformedState, x: Iterable[Real], draws: Counts = None) -> Vector:
    """Run the encoder on one pattern.

    state  a state that `train` yielded, or the `state` of a result of `learn`
    x      the pattern, a row of numbers
    draws  for stochastic units, a uniform variate for each, against which it fires 0 or 1

    Returns the code y, a number from 0 to 1 for each unit. Without `draws`, a stochastic unit
    returns its probability of firing.
    """
    if not isinstance(state, State | TransformedState):
        raise make_error("state", "a State, such as train yields", state)
    row = validate_vector("x", x)
    if isinstance(state, TransformedState):
        row = state.transform(row)
    settings = state.settings
    validate_margin(settings.margin)
    check_length("x", row, len(state.encoder[0]) - 1)
    check_net("encoder", state.encoder, len(row), settings.units)
    y = core.compute_outputs(settings, convert_net(state.encoder, row), row)
    if draws is not None and settings.stochastic:
        y = list(map(fire, y, validate_draws(settings, draws)))
    require(all(map(eq, y, y)), "encoder must have finite weights, got the output nan")
    return cast(Vector, y)  # y has Values only if the state's weights do


def pass_1(state: State | TransformedState, batch: Batch, y: Patterns) -> tuple[float, Matrix]:
    """§8.1: return the predictors' error, and its gradient in their weights. y is constant."""
    state, batch = prepare_step(state, batch)
    y = validate_matrix("y", y)
    check_length("y", y, len(batch))
    check_length("y[0]", y[0], state.settings.units)
    error, grads, _ = core.pass_1(state, batch, y)
    return error, grads


def pass_2(state: State | TransformedState, batch: Batch) -> tuple[float, Matrix]:
    """§8.1: return T, and its gradient in the encoder's rows and then the decoder's."""
    state, batch = prepare_step(state, batch)
    T, grads, _ = core.pass_2(state, batch, core.encode_batch(state, batch))
    return T, grads


def step[AnyState: (State, TransformedState)](state: AnyState, batch: Batch) -> AnyState:
    """Return the state after PASS 1 (descent on the error) and PASS 2 (ascent on T)."""
    after = core.step(*prepare_step(state, batch))
    if isinstance(state, TransformedState):
        return TransformedState(*after, state.transform)
    return after


def train(
    patterns: Patterns,
    settings: Settings,
    probabilities: Counts = None,
    seed: int = 0,
    initial_state: State | None = None,
) -> StateIterator:
    """Train a code by predictability minimization (Schmidhuber §8).

    patterns       rows of numbers, on the scale of a few 0s and 1s; others are rejected
    settings       OFF_LINE, ON_LINE, STOCHASTIC, or a changed copy; see help(Settings)
    probabilities  a probability or count for each pattern; None means all equal. On-line, a step
                   samples one pattern by them. Off-line they weight the sum over all patterns,
                   scaled so that the largest is 1 and their sum is at most 16.
    seed           an integer that determines the initial weights and all sampling
    initial_state  a state to resume from, under `settings`; None means random weights. Off-line
                   and deterministic, a resumed run has the same bits as an uninterrupted one.
                   A state has no random generator, so otherwise pass a new seed.

    Returns an infinite iterator of the state after each step. Pass a state to `encode`.
    """
    x, settings = validate_patterns(patterns, settings)
    counts = validate_counts(probabilities, len(x))
    check_input_scale("patterns", [row for row, count in zip(x, counts) if count > 0], settings)
    state = validate_initial_state(initial_state, settings, len(x[0]))
    return core.train(x, settings, rescale_counts(counts), create_rng(seed), state)

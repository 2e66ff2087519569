"""Adversarial training of the code and its predictors (Schmidhuber §8): two passes a step."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from random import Random
from typing import NamedTuple

from .autograd import (
    Matrix,
    Number,
    Numbers,
    Rows,
    Tape,
    Vector,
    backpropagate,
    chain,
    detach_all,
    sum_in_order,
)
from .networks import Net, add_scaled, build_net, forward, initialize_net, predict
from .objectives import Signals, mean, shifted_target
from .sampling import sample_uniforms, sample_weighted_index
from .settings import Settings

RUNNING_MEAN_RATE = 0.02  # not in the paper: the weight of one on-line step in ȳ


class State(NamedTuple):
    """The settings and all weights between two steps."""

    settings: Settings
    encoder: Matrix
    predictors: Matrix
    decoder: Matrix  # empty if there is none
    mean: Vector  # ȳ
    y: Sequence[Vector] = ()  # the last step's code, a row for each presentation
    objective: float = 0.0  # the last step's T


class Sample(NamedTuple):
    """One presentation of a pattern."""

    x: Vector
    weight: float = 1.0  # its count in Σ_p
    draws: Sequence[float] = ()  # uniform in [0, 1), one for each stochastic unit
    context: Sequence[float] = ()  # §10.1: additional inputs of the predictors


class Encoding(NamedTuple):
    """A batch's code y, with the tape that PASS 2 will extend and run backwards."""

    y: Rows
    encoder: Net
    tape: Tape


type PassResult = tuple[float, Matrix, Signals]  # a value, its gradient, and the signals
type Batch = list[Sample]
type StateIterator = Iterator[State]  # yields the state after each training step


def new_state(settings: Settings, inputs: int, rng: Random) -> State:
    """Untrained nets for an encoder with `inputs` inputs, and ȳ = 0.5."""
    initialize = partial(initialize_net, bound=settings.spread, rng=rng)
    encoder = initialize(inputs, settings.encoder_hidden, settings.units, settings.encoder_direct)
    fan_in = settings.units - 1 + (inputs if settings.chunking else 0)
    predictors = []
    for _ in range(settings.units):
        predictors += initialize(fan_in, settings.predictor_hidden, 1, settings.predictor_direct)
    decoder = []
    if settings.decoder_hidden is not None:
        decoder = initialize(settings.units, settings.decoder_hidden, inputs, direct=False)
    return State(settings, encoder, predictors, decoder, [0.5] * settings.units)


def clip(y: Number, margin: float) -> Number:
    """§12: y within [margin, 1 - margin]. A clipped unit is a constant, so its gradient is 0."""
    return min(max(y, margin), 1 - margin)


def compute_outputs(settings: Settings, encoder: Net, x: Vector) -> Numbers:
    """The encoder's outputs, clipped. Unless the units are stochastic, this is y."""
    return [clip(output, settings.margin) for output in forward(encoder, x, settings.units)]


def fire(probability: Number, draw: float) -> Number:
    """§8.2: sample 0 or 1. The gradient passes unchanged: the straight-through estimator."""
    bit = 1.0 if draw < probability else 0.0
    return chain(bit, (probability, 1.0))


def compute_code(settings: Settings, encoder: Net, sample: Sample) -> Numbers:
    """y: what the units pass on to the predictors and the decoder."""
    y = compute_outputs(settings, encoder, sample.x)
    return list(map(fire, y, sample.draws)) if settings.stochastic else y


def encode(state: State, x: Vector) -> Vector:
    """The code y for one pattern. A stochastic unit returns its probability."""
    return detach_all(compute_outputs(state.settings, build_net(state.encoder), x))


def encode_batch(state: State, batch: Batch) -> Encoding:
    """Run the encoder on every sample, with its weights on a new tape."""
    tape: Tape = []
    encoder = build_net(state.encoder, tape)
    y = [compute_code(state.settings, encoder, sample) for sample in batch]
    return Encoding(y, encoder, tape)


def centre_code(settings: Settings, y: Numbers) -> Numbers:
    """The code as an input of the predictors and the feedback: 2y - 1 if `centred`, else y."""
    return [2 * y_i - 1 for y_i in y] if settings.centred else y


def predict_batch(settings: Settings, predictors: Net, batch: Batch, y: Rows) -> Rows:
    """P for these weights, a row for each presentation."""
    P = []
    for sample, y_p in zip(batch, y):
        P.append(predict(predictors, centre_code(settings, y_p), sample.context))
    return P


def running_mean(state: State, y: Rows, counts: Vector) -> Numbers:
    """ȳ: off-line, the batch's mean. On-line, a running mean; the paper gives none."""
    if not state.settings.on_line:
        return mean(y, counts)
    total_count = sum_in_order(counts)
    fractions = [RUNNING_MEAN_RATE * (count / total_count) for count in counts]
    return mean([state.mean, *y], [1 - RUNNING_MEAN_RATE, *fractions])


def pass_1(state: State, batch: Batch, y: Matrix) -> PassResult:
    """§8.1: the predictors' error, and its gradient in their weights. y is detached."""
    settings = state.settings
    tape: Tape = []
    predictors = build_net(state.predictors, tape)
    targets = []
    for y_p in y:
        targets.append([shifted_target(y_i, settings.shift) for y_i in y_p])
    P = predict_batch(settings, predictors, batch, y)
    signals = Signals(targets, P, [sample.weight for sample in batch])
    error = backpropagate(settings.error(signals), tape, "error")
    return error, [unit.grads for unit in predictors], signals


def pass_2(state: State, batch: Batch, encoding: Encoding, P: Rows = ()) -> PassResult:
    """§8.1: T, and its gradient in the encoder's rows and then the decoder's.

    The predictors are frozen. If no gradient passes through them, a cached P saves running them.
    """
    settings = state.settings
    y, encoder, tape = encoding
    predictor_inputs = y if settings.through_predictors else [detach_all(y_p) for y_p in y]
    P = P or predict_batch(settings, build_net(state.predictors), batch, predictor_inputs)
    decoder = build_net(state.decoder, tape)
    x = [sample.x for sample in batch]
    counts = [sample.weight for sample in batch]
    z = [forward(decoder, y_p, len(x[0])) for y_p in y] if decoder else []
    # §8.2: T is a function of a stochastic unit's probability, not of the sampled bit.
    outputs = [compute_outputs(settings, encoder, x_p) for x_p in x] if settings.stochastic else y
    signals = Signals(outputs, P, counts, running_mean(state, y, counts), x, z)
    T = backpropagate(settings.objective(signals), tape, "objective")
    return T, [unit.grads for unit in encoder + decoder], signals


def step(state: State, batch: Batch) -> State:
    """Return the state after PASS 1 (descent on the error) and PASS 2 (ascent on T)."""
    settings = state.settings
    encoding = encode_batch(state, batch)
    y = [detach_all(y_p) for y_p in encoding.y]

    updated_state = state
    cached_P: Rows = ()
    for epoch in range(settings.predictor_epochs):
        _, grads, signals = pass_1(updated_state, batch, y)
        predictors = add_scaled(updated_state.predictors, grads, -settings.predictor_rate)
        updated_state = updated_state._replace(predictors=predictors)
        if epoch == 0 and settings.on_line and not settings.through_predictors:
            cached_P = [detach_all(P_p) for P_p in signals.P]

    # On-line, PASS 2 uses the predictors from before PASS 1: §8.1's "near-simultaneous updates".
    pass_2_state = state if settings.on_line else updated_state
    T, grads, signals = pass_2(pass_2_state, batch, encoding, cached_P)
    encoder_row_count = len(state.encoder)
    encoder = add_scaled(state.encoder, grads[:encoder_row_count], settings.encoder_rate)
    decoder = add_scaled(state.decoder, grads[encoder_row_count:], settings.encoder_rate)
    return State(settings, encoder, predictors, decoder, detach_all(signals.mean), y, T)


def train(
    x: Matrix, settings: Settings, counts: Vector, rng: Random, state: State | None = None
) -> StateIterator:
    """Yield the state after each step, indefinitely, from `state` or else from random weights.

    On-line, a step presents one pattern, sampled in proportion to its count. Off-line it presents
    them all, and pattern p has the weight counts[p].
    """
    state = state or new_state(settings, len(x[0]), rng)
    cumulative_weights = list(accumulate(counts))
    while True:
        batch = []
        if settings.on_line:
            p = sample_weighted_index(cumulative_weights, rng)
            batch.append(Sample(x[p], 1.0, sample_uniforms(settings.units, rng)))
        else:
            for x_p, count in zip(x, counts):
                batch.append(Sample(x_p, count, sample_uniforms(settings.units, rng)))
        state = step(state, batch)
        yield state

"""Predictability minimization in time (Schmidhuber §10, §11): the same step."""

from collections.abc import Iterable, Iterator
from itertools import count
from random import Random

from .autograd import Matrix, Tape, Vector, backpropagate, detach_all
from .networks import build_net, forward
from .objectives import Signals, cross_entropy
from .sampling import sample_index, sample_uniforms
from .settings import Settings
from .training import PassResult, Sample, State, StateIterator, centre_code, encode, new_state, step


def present(state: State, sequences: Iterable[Matrix], draws: Iterator[Vector]) -> StateIterator:
    """§10: one step for each x(t). y(t-1) is detached, so backpropagation stops there."""
    settings = state.settings
    for sequence in sequences:
        previous_x = [0.0] * len(sequence[0])
        previous_y = [0.0] * settings.units
        for x in sequence:
            feedback = detach_all(centre_code(settings, previous_y))
            context = feedback + previous_x if settings.chunking else []  # §10.1
            state = step(state, [Sample(x + feedback, 1.0, next(draws), context)])
            previous_x = x
            previous_y = state.y[0]
            yield state


def train_sequences(
    sequences: list[Matrix], settings: Settings, rng: Random, state: State | None = None
) -> StateIterator:
    """Yield the state after each time step of uniformly sampled sequences, indefinitely."""
    state = state or new_state(settings, len(sequences[0][0]) + settings.units, rng)
    chosen = (sequences[sample_index(len(sequences), rng)] for _ in count())
    draws = (sample_uniforms(settings.units, rng) for _ in count())
    return present(state, chosen, draws)


def encode_sequence(state: State, sequence: Matrix) -> Matrix:
    """y(1), y(2), ...: a code for each prefix. Stochastic units return their probabilities."""
    y = [0.0] * state.settings.units
    codes = []
    for x in sequence:
        y = encode(state, x + detach_all(centre_code(state.settings, y)))
        codes.append(y)
    return codes


def read_out_pass(net: Matrix, states: Matrix, targets: Matrix) -> PassResult:
    """§11: a supervised net's cross-entropy on its targets, and the gradient in its weights."""
    tape: Tape = []
    units = build_net(net, tape)
    outputs = [forward(units, x, len(targets[0])) for x in states]
    signals = Signals(y=targets, P=outputs, counts=[1.0] * len(states))
    loss = backpropagate(cross_entropy(signals), tape)
    return loss, [unit.grads for unit in units], signals

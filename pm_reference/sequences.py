"""The recurrent systems of core/sequences.py, for a caller's own data."""

from collections.abc import Iterable

from .core import sequences as core
from .core.autograd import Matrix, Vector
from .core.settings import OFF_LINE, Settings
from .core.training import State, StateIterator
from .read_out import fit_read_out
from .validation.data import validate_draw_rows, validate_sequences
from .validation.input_scale import check_input_scale, check_saturation, check_unit_interval
from .validation.model import (
    MAX_WEIGHT_COUNT,
    check_predictors,
    count_weights,
    validate_initial_state,
    validate_state,
)
from .validation.values import Patterns, check_length, create_rng, validate_integer, validate_matrix


def validate_steps(state: State, sequence: Patterns) -> Matrix:
    """Return one sequence, if its rows match the state's encoder."""
    rows = validate_matrix("sequence", sequence)
    check_length("sequence[0]", rows[0], len(state.encoder[0]) - 1 - state.settings.units)
    return rows


def present(state: State, sequences: Iterable[Patterns], draws: Iterable[Vector]) -> StateIterator:
    """§10: one step for each x(t) of these sequences, with a row of `draws` for each step."""
    state = validate_state(state)
    context_length = len(state.encoder[0]) - 1 if state.settings.chunking else 0
    check_predictors("predictors", state.predictors, state.settings.units, context_length)
    x = (validate_steps(state, sequence) for sequence in sequences)
    return core.present(state, x, validate_draw_rows(state.settings, draws))


def train_sequences(
    sequences: Iterable[Patterns],
    settings: Settings,
    seed: int = 0,
    initial_state: State | None = None,
) -> StateIterator:
    """Yield the state after each time step of uniformly sampled sequences, indefinitely.

    The parameters are those of `train`. A resumed run starts at the beginning of a sequence.
    """
    x, settings = validate_sequences(sequences, settings)
    check_input_scale("sequences", [*sequence for sequence in x], settings)
    state = validate_initial_state(initial_state, settings, len(x[0][0]) + settings.units)
    return core.train_sequences(x, settings, create_rng(seed), state)


def encode_sequence(state: State, sequence: Patterns) -> Matrix:
    """Return y(1), y(2), ...: a code for each prefix. Stochastic units return probabilities."""
    state = validate_state(state)
    return core.encode_sequence(state, validate_steps(state, sequence))


def train_read_out(states: Patterns, targets: Patterns, seed: int = 0) -> StateIterator:
    """§11: train a supervised net to map each row of `states` to its row of `targets`."""
    x = validate_matrix("states", states)
    targets = validate_matrix("targets", targets)
    check_length("targets", targets, len(x))
    check_unit_interval("targets", targets, "the read-out")
    check_saturation("states", x, OFF_LINE)
    weight_count = count_weights(len(x[0]), OFF_LINE.encoder_hidden, len(targets[0]))
    validate_integer("the read-out's weight count", weight_count, maximum=MAX_WEIGHT_COUNT)
    return fit_read_out(x, targets, create_rng(seed))

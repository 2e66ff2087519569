"""Validation of training data: patterns, sequences and batches."""

from collections.abc import Callable, Iterable, Iterator

from ..core.autograd import Matrix, Vector, detach_all
from ..core.settings import Settings
from ..core.training import Batch, Sample, State
from .model import check_predictors, check_weight_counts, validate_draws, validate_settings
from .values import (
    check_length,
    make_error,
    require,
    validate_matrix,
    validate_nonnegative,
    validate_sequence,
    validate_vector,
)


def validate_patterns(patterns: object, settings: Settings) -> tuple[Matrix, Settings]:
    """Return rows of floats, and settings that can train on them."""
    x = validate_matrix("patterns", patterns)
    settings = validate_settings(settings)
    require(not settings.chunking, "chunking=True requires train_sequences")
    check_weight_counts(settings, len(x[0]))
    return [detach_all(row) for row in x], settings


def validate_sequences(value: object, settings: Settings) -> tuple[list[Matrix], Settings]:
    """Return sequences of rows of one length, and settings that can train on them."""
    expected = "a list of sequences, each a list of rows (for one, pass [sequence])"
    sequences = []
    for n, sequence in enumerate(validate_sequence("sequences", value, expected)):
        name = f"sequences[{n}]"
        rows = validate_sequence(name, sequence, f"a list of rows, since sequences is {expected}")
        if not all(isinstance(x, Iterable) for x in rows):
            raise make_error(name, f"a list of rows, since sequences is {expected}", rows)
        sequences.append(validate_matrix(name, rows))
        check_length(f"{name}[0]", sequences[n][0], len(sequences[0][0]))
    require(sequences, "sequences must not be empty")
    settings = validate_settings(settings)
    reason = "a step presents one x(t), so an off-line ȳ would equal y"
    require(settings.on_line, f"on_line must be True for sequences: {reason}")
    check_weight_counts(settings, len(sequences[0][0]) + settings.units)
    return sequences, settings


def validate_batch(state: State, value: object, transform: Callable[[Vector], Vector]) -> Batch:
    """Return the samples of one step, with transformed inputs, if they match the state's nets."""
    batch = []
    for sample in validate_sequence("batch", value, "a list such as [Sample(x)]"):
        if not isinstance(sample, Sample):
            raise make_error("batch", "a list such as [Sample(x)]", value)
        x = transform(validate_vector("x", sample.x))
        check_length("x", x, len(state.encoder[0]) - 1)
        weight = validate_nonnegative("weight", sample.weight)
        draws = validate_draws(state.settings, sample.draws)
        batch.append(Sample(x, weight, draws, validate_vector("context", sample.context)))
    require(any(sample.weight for sample in batch), "batch must have a sample with weight > 0")

    for context_length in {len(sample.context) for sample in batch}:
        check_predictors("predictors", state.predictors, state.settings.units, context_length)
    return batch


def validate_draw_rows(settings: Settings, draws: Iterable[object]) -> Iterator[Vector]:
    """Yield the rows of `draws`, and raise ValueError if another is requested after the last."""
    row_count = 0
    for row in draws:
        row_count += 1
        yield validate_draws(settings, row)
    raise ValueError(f"draws must have a row for each time step, got only {row_count}")

"""Validation of settings, nets, states and signals."""

from collections.abc import Sequence, Sized
from random import Random

from ..core.autograd import Matrix, Number, Vector
from ..core.objectives import Signals
from ..core.settings import Settings
from ..core.training import State, new_state
from .values import (
    check_length,
    format_value,
    is_builtin_vector,
    make_error,
    require,
    validate_counts,
    validate_float,
    validate_integer,
    validate_margin,
    validate_matrix,
    validate_operand_rows,
    validate_operands,
    validate_vector,
)

MAX_WEIGHT_COUNT = 10_000_000
FLAG_NAMES = [name for name, value in Settings._field_defaults.items() if type(value) is bool]


def validate_settings(settings: Settings) -> Settings:
    """Return the settings with builtin numbers."""
    if not isinstance(settings, Settings):
        raise make_error("settings", "a Settings, such as pm_reference.ON_LINE", settings)
    for name, function in ("objective", settings.objective), ("error", settings.error):
        if not callable(function):
            raise make_error(name, "a function of Signals", function)
    for name in FLAG_NAMES:
        if getattr(settings, name) not in (True, False):
            raise make_error(name, "True or False", getattr(settings, name))
    decoder_hidden = settings.decoder_hidden
    if decoder_hidden is not None:
        decoder_hidden = validate_integer("decoder_hidden", decoder_hidden, minimum=0)
    return settings._replace(
        units=validate_integer("units", settings.units),
        encoder_hidden=validate_integer("encoder_hidden", settings.encoder_hidden, minimum=0),
        predictor_hidden=validate_integer("predictor_hidden", settings.predictor_hidden, minimum=0),
        decoder_hidden=decoder_hidden,
        predictor_epochs=validate_integer("predictor_epochs", settings.predictor_epochs),
        spread=validate_float("spread", settings.spread),
        encoder_rate=validate_float("encoder_rate", settings.encoder_rate),
        predictor_rate=validate_float("predictor_rate", settings.predictor_rate),
        shift=validate_float("shift", settings.shift),
        margin=validate_margin(settings.margin),
    )


def count_weights(input_count: int, hidden_count: int, output_count: int) -> int:
    """Return the number of weights in a net with direct connections."""
    return hidden_count * (input_count + 1) + output_count * (hidden_count + input_count + 1)


def check_weight_counts(settings: Settings, input_count: int) -> None:
    """Reject nets that would not fit in memory, before any weight is sampled."""
    units = settings.units
    fan_in = units - 1 + (input_count if settings.chunking else 0)
    weight_counts = {
        "units and encoder_hidden": count_weights(input_count, settings.encoder_hidden, units),
        "units and predictor_hidden": units * count_weights(fan_in, settings.predictor_hidden, 1),
    }
    if settings.decoder_hidden is not None:
        weight_counts["decoder_hidden"] = count_weights(units, settings.decoder_hidden, input_count)
    for name, weight_count in weight_counts.items():
        limit = f"at most the limit of {MAX_WEIGHT_COUNT:,} weights"
        require(weight_count <= MAX_WEIGHT_COUNT, f"{name} must give {limit}, got {weight_count:,}")


def check_net(name: str, rows: Sequence[Sized], input_count: int, output_count: int) -> None:
    """Check the row lengths against the layout in core/networks.py."""
    lengths = list(map(len, rows))
    hidden_count = len(rows) - output_count
    hidden = [input_count + 1] * hidden_count
    is_direct = lengths == hidden + [hidden_count + input_count + 1] * output_count
    is_indirect = hidden_count > 0 and lengths == hidden + [hidden_count + 1] * output_count
    if not (is_direct or is_indirect):
        expected = f"a net of {input_count} inputs and {output_count} outputs"
        raise ValueError(f"{name} must be {expected}, got row lengths {format_value(lengths)}")


def check_predictors(name: str, rows: Sequence[Sized], units: int, context_length: int) -> None:
    row_count, remainder = divmod(len(rows), units)
    if remainder != 0:
        raise ValueError(f"{name} must have a multiple of {units} rows, got {len(rows)}")
    lengths = list(map(len, rows))
    has_equal_shapes = lengths == lengths[:row_count] * units  # then one check covers them all
    for i in range(1 if has_equal_shapes else units):
        net = rows[i * row_count : (i + 1) * row_count]
        check_net(name, net, units - 1 + context_length, output_count=1)


def validate_draws(settings: Settings, value: object) -> Vector:
    """Return one uniform variate for each stochastic unit. Other units use none."""
    if not settings.stochastic:
        return []
    draws = validate_vector("draws", value)
    if len(draws) != settings.units or min(draws) < 0 or max(draws) > 1:
        raise make_error("draws", f"{settings.units} numbers from 0 to 1, one for each unit", value)
    return draws


def validate_signal_rows(name: str, value: object, row_count: int) -> list[list[Number]]:
    """Return no rows, or `row_count` rows of equal length."""
    rows = validate_operand_rows(name, value)
    for i in range(1, len(rows)):
        check_length(f"{name}[{i}]", rows[i], len(rows[0]))
    if rows:
        check_length(f"{name}, which has a row for each count,", rows, row_count)
    return rows


def validate_signals(signals: Signals) -> Signals:
    """Return the signals as lists of builtin numbers and Values."""
    if not isinstance(signals, Signals):
        raise make_error("signals", "a Signals", signals)
    counts = validate_counts(signals.counts, name="counts")
    y = validate_signal_rows("y", signals.y, len(counts))
    P = validate_signal_rows("P", signals.P, len(counts))
    x = validate_signal_rows("x", signals.x, len(counts))
    z = validate_signal_rows("z", signals.z, len(counts))
    mean = validate_operands("mean", signals.mean)
    for name, rows, paired_rows in ("P[0]", P, y), ("z[0]", z, x), ("mean", [mean], y or P):
        if rows and rows[0] and paired_rows:
            check_length(name, rows[0], len(paired_rows[0]))
    return Signals(y, P, counts, mean, x, z)


def validate_net(name: str, rows: Matrix) -> Matrix:
    """Like `validate_matrix`, but a valid net of builtin numbers is checked in one call."""
    is_nested_list = type(rows) is list and set(map(type, rows)) == {list}
    if is_nested_list and is_builtin_vector([*row for row in rows]):
        return rows
    return validate_matrix(name, rows, ragged=True)


def validate_state(state: object, name: str = "state") -> State:
    """Return a state with valid settings, and finite weights in nets of consistent shapes."""
    if not isinstance(state, State):
        raise make_error(name, "a State, such as train yields", state)
    settings = validate_settings(state.settings)
    encoder = validate_net("encoder", state.encoder)
    predictors = validate_net("predictors", state.predictors)
    decoder = validate_net("decoder", state.decoder) if len(state.decoder) > 0 else []
    mean = validate_vector("mean", state.mean)
    check_length("mean", mean, settings.units)
    input_count = len(encoder[0]) - 1
    check_net("encoder", encoder, input_count, settings.units)
    if decoder:
        check_net("decoder", decoder, settings.units, input_count)
    return State(settings, encoder, predictors, decoder, mean, state.y, state.objective)


def validate_initial_state(state: object, settings: Settings, input_count: int) -> State | None:
    """Return the state with `settings`, if its nets have the shapes that those give."""
    if state is None:
        return None
    state = validate_state(state, "initial_state")
    expected = new_state(settings, input_count, Random(0))
    for name in "encoder", "predictors", "decoder":
        actual_lengths = list(map(len, getattr(state, name)))
        expected_lengths = list(map(len, getattr(expected, name)))
        if actual_lengths != expected_lengths:
            constraint = f"{format_value(expected_lengths)} for these settings and inputs"
            raise make_error(f"initial_state.{name}'s row lengths", constraint, actual_lengths)
    return state._replace(settings=settings)

import gc
import math
from copy import deepcopy
from functools import wraps
from itertools import islice
from random import Random

import pytest
from helpers import assert_close, infer_gradient, map_elementwise, random_rows, scale_matrix, seeds
from hypothesis import assume, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from pm_reference import finite_differences, gradient
from pm_reference import objectives as o
from pm_reference.codes import Code
from pm_reference.core.sampling import sample_index, sample_uniform, sample_weighted_index
from pm_reference.networks import forward, predict
from pm_reference.sequences import encode_sequence, present, train_sequences
from pm_reference.settings import OFF_LINE, ON_LINE, STOCHASTIC, Settings
from pm_reference.tools.experiments.outcome import get_state_after
from pm_reference.tools.patterns import all_bits, one_hot
from pm_reference.training import Sample, clip, encode, new_state, pass_1, pass_2, step, train

OBJECTIVES = {
    "eq. 1": o.prediction_error,
    "cross-entropy": o.cross_entropy,
    "V": o.variance,
    "I": o.reconstruction_error,
    "H": o.predictability,
    "eq. 4": lambda signals: o.combined(signals, 1, 4, 3),
    "6.1": lambda signals: o.combined(signals, 0, 1, 0.3),
    "6.2": lambda signals: o.combined(signals, 1, 0, 4),
    "6.3": lambda signals: o.minimum_entropy(signals, 0.3, 2),
    "e(b)": o.bit_entropy,
    "V_C": o.conditioned_variance,
    "eq. 6": lambda signals: o.conditioned(signals, 0.5, 2),
    "M": lambda signals: o.imbalance(signals, 2),
    "absolute": o.absolute_error,
    "a reader's own": lambda signals: sum(
        y[0] * y[-1] * P[0] for y, P in zip(signals.y, signals.P)
    ),
}
SYSTEMS = {"off-line": OFF_LINE, "on-line": ON_LINE, "stochastic": STOCHASTIC}
shapes = st.fixed_dictionaries(
    {
        "units": st.integers(1, 3),
        "encoder_hidden": st.integers(0, 3),
        "predictor_hidden": st.integers(0, 2),
        "decoder_hidden": st.integers(0, 2),
        "encoder_direct": st.booleans(),
        "predictor_direct": st.booleans(),
        "through_predictors": st.booleans(),
        "centred": st.booleans(),
    }
)


def make_state_and_batch(settings, seed):
    """A random state and batch."""
    rng = Random(seed)
    inputs = rng.randint(1, 3)
    state = new_state(settings._replace(spread=2.0), inputs, rng)
    state = state._replace(mean=random_rows(rng, 1, settings.units)[0])
    batch = []
    for x in random_rows(rng, 1 if settings.on_line else rng.randint(1, 4), inputs):
        [draws] = random_rows(rng, 1, settings.units)
        batch.append(Sample(x, rng.uniform(0.5, 2), draws))
    if settings.margin:  # finite differences are wrong at the clip's corners
        for y in forward(state.encoder, batch[0].x, settings.units):
            assume(abs(min(y, 1 - y) - settings.margin) > 1e-3)
    return state, batch


def compute_outputs(settings, encoder, batch):
    """The encoder's outputs, clipped."""
    outputs = [forward(encoder, sample.x, settings.units) for sample in batch]
    return map_elementwise(lambda y: min(max(y, settings.margin), 1 - settings.margin), outputs)


def compute_code(state, batch):
    """The code that the other nets receive."""
    y = compute_outputs(state.settings, state.encoder, batch)
    if not state.settings.stochastic:
        return y
    draws = [sample.draws for sample in batch]
    return map_elementwise(lambda draw, probability: float(draw < probability), draws, y)


def predict_batch(settings, predictors, y):
    inputs = map_elementwise(lambda y_i: 2 * y_i - 1, y) if settings.centred else y
    return [predict(predictors, y_p) for y_p in inputs]


def evaluate_objective(state, batch, frozen_predictors, encoder, decoder):
    """T for perturbed weights, with everything constant that PASS 2 detaches."""
    settings = state.settings
    counts = [sample.weight for sample in batch]
    x = [sample.x for sample in batch]
    old_y = compute_code(state, batch)
    old_outputs = compute_outputs(settings, state.encoder, batch)
    new_outputs = compute_outputs(settings, encoder, batch)

    # Straight-through: a sampled bit changes as much as its probability does.
    y = map_elementwise(lambda y, old, new: y + new - old, old_y, old_outputs, new_outputs)
    P = predict_batch(settings, frozen_predictors, y if settings.through_predictors else old_y)
    z = [forward(decoder, y_p, len(x[0])) for y_p in y]
    mean = o.mean(y, counts)
    if settings.on_line:
        mean = [0.98 * old + 0.02 * new for old, new in zip(state.mean, mean)]
    return settings.objective(o.Signals(new_outputs, P, counts, mean, x, z))


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("objective", OBJECTIVES)
@hypothesis_settings(max_examples=12)
@given(shapes, seeds)
def test_pass_2_against_finite_differences(system, objective, shape, seed):
    settings = SYSTEMS[system]._replace(objective=OBJECTIVES[objective], **shape)
    state, batch = make_state_and_batch(settings, seed)
    new = step(state, batch)
    frozen_predictors = state.predictors if settings.on_line else new.predictors
    n = len(state.encoder)

    def T(weights):
        return evaluate_objective(state, batch, frozen_predictors, weights[:n], weights[n:])

    weights = state.encoder + state.decoder
    used = infer_gradient(weights, new.encoder + new.decoder, settings.encoder_rate)
    assert_close(used, finite_differences(T, weights), 1e-6)
    assert new.objective == pytest.approx(T(weights))


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("error", [o.prediction_error, o.cross_entropy])
@hypothesis_settings(max_examples=12)
@given(shapes, seeds)
def test_pass_1_against_finite_differences(system, error, shape, seed):
    settings = SYSTEMS[system]._replace(error=error, **shape)
    state, batch = make_state_and_batch(settings, seed)
    y = compute_code(state, batch)
    counts = [sample.weight for sample in batch]
    targets = map_elementwise(lambda y_i: y_i + settings.shift * (0.5 - y_i), y)

    def compute_error(predictors):
        return error(o.Signals(targets, predict_batch(settings, predictors, y), counts))

    expected = state.predictors
    for _ in range(settings.predictor_epochs):
        grads = finite_differences(compute_error, expected)
        expected = map_elementwise(lambda w, g: w - settings.predictor_rate * g, expected, grads)
    assert_close(step(state, batch).predictors, expected, 1e-6)


@given(shapes, seeds)
def test_predictor_excludes_its_own_unit(shape, seed):
    state, _ = make_state_and_batch(OFF_LINE._replace(**shape), seed)
    [y] = random_rows(Random(seed), 1, shape["units"])
    before = predict(state.predictors, y)
    for i in range(len(y)):
        now = predict(state.predictors, [*y[:i], 2, *y[i + 1 :]])
        unchanged = [k for k in range(len(y)) if now[k] == before[k]]
        assert unchanged == [i]


@pytest.mark.parametrize("system", SYSTEMS)
@given(shapes, seeds)
def test_each_pass_updates_only_its_own_weights(system, shape, seed):
    state, batch = make_state_and_batch(SYSTEMS[system]._replace(**shape), seed)
    original = deepcopy(state)
    settings = state.settings
    only_1 = step(state._replace(settings=settings._replace(encoder_rate=0)), batch)
    only_2 = step(state._replace(settings=settings._replace(predictor_rate=0)), batch)
    assert (only_1.encoder, only_1.decoder) == (state.encoder, state.decoder)
    assert only_2.predictors == state.predictors
    assert only_1.predictors == step(state, batch).predictors != state.predictors
    assert state == original


def test_presets_match_section_12():
    def get_stated_values(settings):
        return (
            settings.predictor_epochs,
            settings.predictor_rate,
            settings.encoder_rate,
            settings.spread,
        )

    assert get_stated_values(OFF_LINE) == (5, 0.2, 0.3, 0.5)
    assert get_stated_values(ON_LINE) == get_stated_values(STOCHASTIC) == (1, 1.0, 0.1, 0.3)
    assert [settings.predictor_direct for settings in SYSTEMS.values()] == [False, True, True]
    assert (OFF_LINE.encoder_hidden, OFF_LINE.predictor_hidden) == (4, 3)
    assert (OFF_LINE.shift, STOCHASTIC.shift) == (0, 0)
    assert not any(settings.centred for settings in SYSTEMS.values())
    assert (ON_LINE.margin, ON_LINE.through_predictors) == (0.05, False)
    assert o.shifted_target(0.95, ON_LINE.shift) == pytest.approx(0.995)  # "overshoot"


def test_settings_docstring_covers_every_field():
    explained = [line.split()[0] for line in Settings.__doc__.splitlines() if line.strip()]
    assert set(Settings._fields) <= set(explained)


def test_new_state_has_expected_shapes_and_range():
    settings = Settings(3, 2, 4, decoder_hidden=1, encoder_direct=False, chunking=True)
    state = new_state(settings, 5, Random(0))
    assert [len(row) for row in state.encoder] == [6, 6, 3, 3, 3]
    assert [len(row) for row in state.predictors] == [8, 8, 8, 8, 5] * 3
    assert [len(row) for row in state.decoder] == [4, 2, 2, 2, 2, 2]
    assert (state.mean, state.objective) == ([0.5] * 3, 0)
    weights = sum(state.predictors, [])
    assert -0.5 < min(weights) < -0.45 and 0.45 < max(weights) < 0.5


class ConstantRandom:
    """A generator that has nothing but `random`, which always gives one number."""

    def __init__(self, number):
        self.random = lambda: number


def test_sampling_requires_only_random_method():
    assert sample_uniform(2, 6, ConstantRandom(0.25)) == 3
    assert [sample_index(4, ConstantRandom(u)) for u in (0, 0.5, 0.999)] == [0, 2, 3]
    cumulative_weights = [0, 1, 1, 4, 4]
    picks = [sample_weighted_index(cumulative_weights, ConstantRandom(u)) for u in (0, 0.25, 0.999)]
    assert picks == [1, 3, 3]


def test_sample_weight_equals_repetition():
    state = new_state(OFF_LINE, 2, Random(0))
    repeated = step(state, [Sample([0, 1]), Sample([1, 0]), Sample([1, 0])])
    weighted = step(state, [Sample([0, 1]), Sample([1, 0], weight=2)])
    assert_close(repeated.encoder, weighted.encoder)


def record_samples(system, counts, steps):
    """The (input, count) of everything that `train` presents."""
    presented = []

    def spy(signals):
        presented.extend(zip([x for [x] in signals.x], signals.counts))
        return 0

    get_state_after(train([[0], [1], [2]], system._replace(objective=spy), counts), steps)
    return presented


def test_on_line_sampling_follows_probabilities():
    presented = record_samples(ON_LINE, [0.75, 0.25, 0], 1000)
    assert 700 < presented.count((0, 1)) < 800
    assert presented.count((0, 1)) + presented.count((1, 1)) == 1000


@pytest.mark.parametrize("counts", [[1, 4, 0], [250, 1000, 0], [0.2, 0.8, 0]])
def test_off_line_counts_are_rescaled(counts):
    assert record_samples(OFF_LINE, counts, 1) == [(0, 0.25), (1, 1), (2, 0)]


def test_large_counts_do_not_collapse_the_code():
    state = get_state_after(train(one_hot(4), OFF_LINE, [100] * 4, seed=1), 300)
    assert Code([encode(state, x) for x in one_hot(4)]).solved()


def test_many_rows_give_same_update_as_sixteen():
    many = get_state_after(train(one_hot(4) * 25, OFF_LINE, seed=1), 25)
    sixteen = get_state_after(train(one_hot(4) * 4, OFF_LINE, seed=1), 25)
    assert_close(many.encoder, sixteen.encoder)
    assert len(Code([encode(many, x) for x in one_hot(4)]).codeword_probabilities) >= 3


@pytest.mark.parametrize(
    ("rows", "changes", "cause"),
    [
        (scale_matrix(255, one_hot(4)), {}, "square of 128 would saturate.* use learn"),
        (scale_matrix(0.01, one_hot(4)), {}, "by only 0.00866.* use learn"),
        ([[5, 0], [5, 1]], {}, "norm must be <= 3, got 5.02; centre"),
        ([[5, 3, 1.4, 0.2], [6.5, 3, 5.5, 2]], {}, "norm must be <= 4.36, got 7.43; centre"),
        ([[-1], [1]], {"decoder_hidden": 0}, "from 0 to 1, the range of the decoder"),
    ],
)
def test_train_rejects_badly_scaled_rows(rows, changes, cause):
    with pytest.raises(ValueError, match=f"^patterns.*{cause}"):
        train(rows, ON_LINE._replace(**changes))
    with pytest.raises(ValueError, match=f"^sequences.*{cause}"):
        train_sequences([rows], ON_LINE._replace(**changes))


def test_stochastic_unit_fires_with_its_probability():
    frozen = STOCHASTIC._replace(units=1, encoder_rate=0, spread=1.5)
    states = list(islice(train([[1]], frozen), 1000))
    [probability] = encode(states[0], [1])
    fraction = sum(state.y[0][0] for state in states) / 1000
    assert 0.05 < probability < 0.95 and fraction == pytest.approx(probability, abs=0.04)
    assert encode(states[0], [1], [probability - 0.01]) == [1]
    assert encode(states[0], [1], [probability]) == [0]


@pytest.mark.parametrize(
    ("batch", "name"),
    [
        ([Sample([1])], "draws"),
        ([Sample([1], draws=[0.5, 7])], "draws"),
        ([Sample([1], -1.0, [0.5, 0.5])], "weight"),
        ([Sample([1], math.nan, [0.5, 0.5])], "weight"),
        ([Sample([1], 0, [0.5, 0.5])], "batch"),
        ([Sample([1], 1, [0.5, 0.5], {1: 1})], "context"),
        ([], "batch"),
        ([[1]], "batch"),
        ({Sample((1,), draws=(0.5, 0.5)): 3}, "batch"),
        (Sample([1]), "batch"),
    ],
)
@pytest.mark.parametrize("function", [step, pass_2])
def test_invalid_batch_error_names_field(function, batch, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        function(new_state(STOCHASTIC, 1, Random(0)), batch)


@pytest.mark.parametrize(("y", "grad"), [(0.2, 0), (0.25, 1), (0.75, 1), (0.8, 0)])
def test_clip_has_zero_gradient_strictly_outside(y, grad):
    assert gradient(lambda w: clip(w[0][0], margin=0.25), [[y]]) == [[grad]]


def test_wrapped_objective_is_used():
    @wraps(o.conditioned_variance)
    def doubled(signals):
        return 2 * o.conditioned_variance(signals)

    wrapped = next(train(one_hot(4), OFF_LINE._replace(objective=doubled)))
    assert wrapped.objective == 2 * next(train(one_hot(4), OFF_LINE)).objective


def test_train_leaves_garbage_collector_enabled():
    def report_collector(signals):
        return float(gc.isenabled())

    assert next(train(one_hot(4), OFF_LINE._replace(objective=report_collector))).objective == 1


def test_same_seed_gives_same_state():
    def run(seed):
        return get_state_after(train(all_bits(2), STOCHASTIC, seed=seed), 50)

    assert run(3) == run(3) != run(4)


@pytest.mark.parametrize("system", [OFF_LINE, ON_LINE])
@pytest.mark.parametrize("name", ["eq. 4", "6.1", "6.2", "6.3", "V_C", "eq. 6"])
def test_every_objective_increases_over_frozen_encoder(system, name):
    def sum_final_objectives(settings):
        steps = 2500 if settings.on_line else 300
        last_steps = islice(train(one_hot(4), settings), steps - 100, steps)
        return sum(state.objective for state in last_steps)

    settings = system._replace(objective=OBJECTIVES[name], decoder_hidden=2)
    assert (
        sum_final_objectives(settings) > sum_final_objectives(settings._replace(encoder_rate=0)) + 1
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("units", 0),
        ("encoder_hidden", -1),
        ("decoder_hidden", 1.5),
        ("predictor_epochs", 0),
        ("encoder_rate", math.nan),
        ("margin", 0.5),
        ("chunking", True),
        ("on_line", "no"),
        ("error", "cross_entropy"),
        ("objective", lambda signals: math.nan),
    ],
)
def test_invalid_setting_error_names_it(name, value):
    with pytest.raises(ValueError, match=f"^{name}[^\n]*$"):
        next(train([[0], [1]], OFF_LINE._replace(**{name: value})))


STEP_FUNCTIONS = [
    lambda state: step(state, [Sample([0, 1, 0])]),
    lambda state: pass_1(state, [Sample([0, 1, 0])], [[0, 1]]),
    lambda state: pass_2(state, [Sample([0, 1, 0])]),
    lambda state: next(present(state, [[[1]]], [[]])),
    lambda state: encode_sequence(state, [[1]]),
]


@pytest.mark.parametrize("function", STEP_FUNCTIONS)
@pytest.mark.parametrize(
    "change", [{"encoder_rate": math.nan}, {"margin": 0.9}, {"predictor_epochs": 0}, {"error": 1}]
)
def test_hand_built_state_raises_same_error_as_train(function, change):
    settings = ON_LINE._replace(**change)
    with pytest.raises(ValueError) as expected:
        train(one_hot(3), settings)
    with pytest.raises(ValueError) as actual:
        function(new_state(ON_LINE, 3, Random(0))._replace(settings=settings))
    assert str(actual.value) == str(expected.value)


@pytest.mark.parametrize("function", STEP_FUNCTIONS)
@pytest.mark.parametrize("net", ["encoder", "predictors"])
def test_nan_weight_error_names_entry(function, net):
    state = new_state(ON_LINE, 3, Random(0))
    getattr(state, net)[1][0] = math.nan
    with pytest.raises(ValueError, match=rf"^{net}\[1\]\[0\] must be a number"):
        function(state)


@pytest.mark.parametrize(
    "error", [o.predictability, o.variance, o.bit_entropy, o.reconstruction_error]
)
def test_error_that_needs_pass_2_signals_names_cause(error):
    with pytest.raises(ValueError, match="^signals.* is empty: .* error"):
        next(train(one_hot(4), OFF_LINE._replace(error=error, decoder_hidden=0)))


def test_train_learns_wide_standardized_table():
    rng = Random(0)
    rows = [[rng.choice([-1, 1]) for _ in range(200)] for _ in range(2)]
    rows += scale_matrix(-1, rows)
    state = get_state_after(train(rows, ON_LINE), 1000)
    assert Code([encode(state, x) for x in rows]).information > 1


def test_resumed_off_line_run_has_same_bits():
    settings = OFF_LINE._replace(objective=OBJECTIVES["eq. 4"], decoder_hidden=2)
    arguments = (one_hot(4), settings, [1, 2, 2, 4])
    resumed = train(*arguments, seed=7, initial_state=get_state_after(train(*arguments), 5))
    assert get_state_after(resumed, 5) == get_state_after(train(*arguments), 10)


def test_resumed_run_uses_new_settings():
    state = next(train(one_hot(4), OFF_LINE))
    resumed = next(train(one_hot(4), OFF_LINE._replace(encoder_rate=0), initial_state=state))
    assert resumed.encoder == state.encoder and resumed.predictors != state.predictors


def test_train_sequences_resumes_at_sequence_boundary():
    sequences = [[[1], [0], [1]]]
    halfway = get_state_after(train_sequences(sequences, ON_LINE), 3)
    resumed = train_sequences(sequences, ON_LINE, initial_state=halfway)
    assert get_state_after(resumed, 3) == get_state_after(train_sequences(sequences, ON_LINE), 6)


@pytest.mark.parametrize(
    ("patterns", "change"),
    [(one_hot(3), {}), (one_hot(4), {"predictor_hidden": 1}), (one_hot(4), {"decoder_hidden": 0})],
)
def test_initial_state_of_wrong_shape_is_rejected(patterns, change):
    state = next(train(one_hot(4), OFF_LINE))
    with pytest.raises(ValueError, match="^initial_state.* row lengths must be"):
        train(patterns, OFF_LINE._replace(**change), initial_state=state)

import json
import pickle
import tracemalloc
from itertools import islice, repeat
from random import Random

import pytest
from helpers import assert_close, infer_gradient, random_rows, run_cli, seeds
from hypothesis import given
from hypothesis import strategies as st

from pm_reference import encode, finite_differences
from pm_reference import objectives as o
from pm_reference.core.networks import initialize_net
from pm_reference.core.sequences import read_out_pass
from pm_reference.networks import forward, predict
from pm_reference.recipes.recurrent import RECURRENT_SETTINGS, WARMUP_STEPS, train_lasting
from pm_reference.sequences import encode_sequence, present, train_read_out, train_sequences
from pm_reference.settings import OFF_LINE, ON_LINE, STOCHASTIC
from pm_reference.tools.experiments import CATALOG, CONSTANT_SEQUENCE, EXPERIMENTS, STRINGS
from pm_reference.tools.experiments.outcome import get_state_after
from pm_reference.tools.experiments.sequential import (
    can_detect_last_step,
    encode_prefixes,
    get_separation_failure,
)
from pm_reference.tools.patterns import all_bits
from pm_reference.training import new_state


@given(seeds, st.booleans(), st.integers(1, 3))
def test_gradient_is_truncated_after_one_step(seed, chunking, units):
    settings = ON_LINE._replace(margin=0, through_predictors=True, spread=2)
    settings = settings._replace(units=units, chunking=chunking)
    rng = Random(seed)
    x = random_rows(rng, 2, 2)
    first, second = present(new_state(settings, 2 + units, rng), [x], repeat([]))
    [y_1] = first.y

    def T(encoder):
        y = forward(encoder, x[1] + y_1, units)
        P = predict(first.predictors, y, y_1 + x[0] if chunking else [])
        return o.conditioned_variance(o.Signals([y], [P], [1]))

    used = infer_gradient(first.encoder, second.encoder, settings.encoder_rate)
    assert_close(used, finite_differences(T, first.encoder), 1e-6)


def test_feedback_resets_for_each_sequence():
    frozen = ON_LINE._replace(encoder_rate=0, centred=True)
    state = new_state(frozen, 3, Random(0))
    sequences = [[[1], [0], [1]], [[0]], [[1], [1]]]
    seen = [after.y[0] for after in present(state, sequences, repeat([]))]
    expected = []
    for sequence in sequences:
        expected += encode_sequence(state, sequence)
    assert seen == expected
    assert seen[0] == seen[4] != seen[2]


def score_copy_of_input(signals):
    """An objective that only the encoder can raise."""
    return -((signals.y[0][0] - signals.x[0][0]) ** 2)


def reconstruct(signals):
    return -o.reconstruction_error(signals)


@pytest.mark.parametrize("system", [ON_LINE, STOCHASTIC])
@pytest.mark.parametrize("objective", [score_copy_of_input, reconstruct])
def test_any_objective_trains_on_sequences(system, objective):
    def sum_final_errors(settings):
        last_steps = islice(train_sequences(STRINGS, settings), 1400, 1500)
        return -sum(state.objective for state in last_steps)

    settings = system._replace(objective=objective, decoder_hidden=0, encoder_rate=0.5)
    assert sum_final_errors(settings) < 0.8 * sum_final_errors(settings._replace(encoder_rate=0))


def test_stochastic_units_get_new_draws_each_step():
    coins = STOCHASTIC._replace(spread=0, encoder_rate=0)
    states = islice(train_sequences(CONSTANT_SEQUENCE, coins), 800)
    words = [state.y[0] for state in states]
    for word in [0, 0], [0, 1], [1, 0], [1, 1]:
        assert 160 < words.count(word) < 240


def test_sequences_are_sampled_uniformly():
    shown = []

    def spy(signals):
        shown.append(signals.x[0][0])
        return 0

    get_state_after(train_sequences([[[0]], [[1]], [[2]]], ON_LINE._replace(objective=spy)), 600)
    assert all(160 < shown.count(x) < 240 for x in range(3))


def test_memory_is_constant_in_sequence_length():
    run = train_sequences([[[1]] * 10_000], ON_LINE._replace(units=1, encoder_hidden=0))
    tracemalloc.start()
    try:
        get_state_after(run, 1000)
        early, _ = tracemalloc.get_traced_memory()
        get_state_after(run, 2000)
        late, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert late - early < 20_000


def test_separation_requires_unit_past_both_thresholds():
    assert get_separation_failure([[0.19, 0.5], [0.81, 0.5]]) == ""
    assert get_separation_failure([[0.2, 0.1], [0.9, 0.7]]) == "not separated"
    assert get_separation_failure([[0.1], [0.9], [0.95]]) == "not invertible"


def test_training_separates_prefix_codes():
    task = CATALOG["12.5-strings"].tuned_task._replace(budget=WARMUP_STEPS)
    run = task.run(seed=0)
    assert run.success and run.steps == task.budget and len(run.codes) == 14
    assert get_separation_failure(encode_prefixes(next(task.start_training(seed=0)), STRINGS))


def test_recipe_has_uncentred_target_and_warmup():
    state = next(train_lasting(CONSTANT_SEQUENCE))
    assert state.settings.objective.target([1, -1, 0, 1]) == [1, 0, 0.5, 1]
    assert state.settings.encoder_rate == pytest.approx(RECURRENT_SETTINGS.encoder_rate / 1000)


@pytest.mark.parametrize("seed", range(2))
def test_chunking_stores_random_bit_instead_of_clock(seed):
    task = EXPERIMENTS["10.1"]
    assert task.run(seed).success
    unchunked = task._replace(settings=task.settings._replace(chunking=False))
    assert unchunked.run(seed).failure == "stores the clock"


def test_read_out_learns_targets():
    net = get_state_after(train_read_out([[0], [1]] * 4, [[1, 0], [0, 0]] * 4), 100)
    assert_close(net.y[:2], [[1, 0], [0, 0]], tolerance=0.05)


def test_read_out_requires_learned_state():
    assert CATALOG["11"].tuned_task._replace(budget=WARMUP_STEPS).run(seed=0).success
    assert not can_detect_last_step(CONSTANT_SEQUENCE[0], seed=0)


@pytest.mark.parametrize("bad", [[], [[]], [[[1]], [[1, 0]]], {"a": [[1]]}])
def test_invalid_sequences_are_rejected(bad):
    with pytest.raises(ValueError, match="^sequences"):
        train_sequences(bad, ON_LINE)


def test_invalid_sequence_settings_are_rejected():
    with pytest.raises(ValueError, match="^on_line must be True"):
        train_sequences(STRINGS, OFF_LINE)
    with pytest.raises(ValueError, match="^decoder_hidden"):
        train_lasting(STRINGS, ON_LINE)
    with pytest.raises(ValueError, match=r"^sequences\[0\] must be from 0 to 1"):
        train_lasting([[[-1], [1]]])


@pytest.mark.parametrize("targets", [[[1]], [[1], [0], [1]], [[0], [2]], [[-1], [1]]])
def test_invalid_read_out_targets_are_rejected(targets):
    with pytest.raises(ValueError, match="^targets"):
        train_read_out([[0], [1]], targets)


def test_present_rejects_too_few_draws():
    with pytest.raises(ValueError, match="^draws must have a row for each time step, got only 1"):
        list(present(new_state(STOCHASTIC, 3, Random(0)), [[[1], [0]]], [[0.5, 0.5]]))


def test_train_lasting_rejects_custom_objective():
    with pytest.raises(ValueError, match="^settings.objective must be conditioned_variance"):
        train_lasting(STRINGS, RECURRENT_SETTINGS._replace(objective=o.variance))


SIX_BIT_STATES = all_bits(6)[3::8]


@pytest.mark.parametrize(
    ("states", "targets", "expected"),
    [
        (SIX_BIT_STATES, [[0.5]] * 8, [[0.5]] * 8),
        (SIX_BIT_STATES * 2, [[0]] * 8 + [[1]] * 8, [[0.5]] * 16),
        ([[1] * 12] * 4, [[1, 0], [0, 0], [0, 1], [0, 1]], [[0.25, 0.5]] * 4),
    ],
)
def test_read_out_converges_to_mean_target(states, targets, expected):
    run = train_read_out(states, targets)
    net = pickle.loads(pickle.dumps(get_state_after(run, 300)))
    for state in net, next(run):
        assert_close([encode(state, x) for x in states], expected, tolerance=1e-3)


@given(seeds)
def test_read_out_gradient_against_finite_differences(seed):
    rng = Random(seed)
    states = random_rows(rng, 3, 2)
    targets = random_rows(rng, 3, 2)
    net = initialize_net(2, 2, 2, True, 1, rng)
    _, grads, _ = read_out_pass(net, states, targets)
    assert_close(grads, finite_differences(lambda w: read_out_pass(w, states, targets)[0], net))


def test_V_C_alone_separates_eight_equal_steps():
    task = EXPERIMENTS["12.5"]
    settings = next(task.start_training(seed=0)).settings
    assert settings.objective is ON_LINE.objective and settings.decoder_hidden is None
    assert task.run(seed=0).success and not task._replace(budget=100).run(seed=0).success


@pytest.mark.parametrize(("name", "expected"), [("12.5", 0.486867), ("12.5-strings", 0.295170)])
def test_tuned_recurrent_runs_are_those_of_release_0_3(name, expected):
    arguments = [name, "--recipe=tuned", "--set=budget=100", "--seeds=1", "--json"]
    _, output, _ = run_cli("reproduce", *arguments)
    assert json.loads(output)["codes"][0][0] == pytest.approx(expected, abs=5e-7)

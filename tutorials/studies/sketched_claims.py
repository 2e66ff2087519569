"""Claims that Schmidhuber makes without an experiment (§6.1, §9, §10.1). The tasks are ours."""

from functools import partial
from random import Random
from statistics import median

from pm_reference import OFF_LINE, ON_LINE, Code, encode, train
from pm_reference.core import objectives as o
from pm_reference.core.networks import add_scaled
from pm_reference.core.training import Sample, encode_batch, new_state, pass_2, step
from pm_reference.sequences import encode_sequence, train_sequences
from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.experiments.outcome import get_state_after
from pm_reference.tools.experiments.sequential import are_separated

from .harness import format_rate, map_over_seeds, print_row

FIRST_SEED = 200


def escapes_local_maximum(seed):
    """§9. If 12.1-1 has a collision after 1,000 epochs, continue for 1,000 with each δ."""
    task = EXPERIMENTS["12.1-1"]._replace(budget=1000)
    if task.run(seed).success:
        return None
    state = get_state_after(train(task.patterns, task.settings, seed=seed), task.budget)
    outcomes = []
    for delta in 0, 2, 10:
        settings = task.settings._replace(objective=partial(o.conditioned, gamma=0, delta=delta))
        final = get_state_after(train(task.patterns, settings, initial_state=state), task.budget)
        outcomes.append(Code([encode(final, x) for x in task.patterns]).invertible)
    return outcomes


def remembers_cue(lag, chunking, seed):
    """§10.1. A one-hot cue is followed by `lag` equal steps. Does the last code still differ?"""
    sequences = [[cue] + [[0, 0, 1]] * lag for cue in ([1, 0, 0], [0, 1, 0])]
    settings = EXPERIMENTS["12.5"].settings._replace(chunking=chunking)
    state = get_state_after(train_sequences(sequences, settings, seed), 5000)
    a, b = [encode_sequence(state, sequence)[-1] for sequence in sequences]
    return are_separated(a, b)


def stores_noise(is_binary, is_persistent, chunking, seed):
    """§10.1. One unit sees noise, and a signal bit that is new each sequence or each step."""
    rng = Random(seed)

    def sample_row(k):
        noise = round(rng.random()) if is_binary else rng.random()
        return [noise, k % 2 if is_persistent else round(rng.random())]

    sequences = [[sample_row(k) for _ in range(8)] for k in range(64)]
    settings = ON_LINE._replace(units=1, predictor_hidden=4, chunking=chunking)
    state = get_state_after(train_sequences(sequences, settings, seed), 5000)
    pairs = [*zip(x, encode_sequence(state, x)) for x in sequences]
    agreement = sum(round(x[0]) == round(y[0]) for x, y in pairs) / len(pairs)
    return max(agreement, 1 - agreement) > 0.8


def count_varying_units(noise, seed):
    """§6.1. Code one real input in three units, with noise between the code and the decoder."""
    rng = Random(seed)
    patterns = [[k / 7] for k in range(8)]
    objective = partial(o.combined, alpha=0, beta=4, gamma=1)
    settings = OFF_LINE._replace(
        units=3, encoder_hidden=0, predictor_hidden=0, decoder_hidden=0, objective=objective
    )
    state = new_state(settings, 1, rng)
    batch = [Sample(x) for x in patterns]
    for _ in range(500):
        encoding = encode_batch(state, batch)
        state = state._replace(predictors=step(state, batch).predictors)
        y = [[y_i + rng.uniform(-noise, noise) for y_i in y_p] for y_p in encoding.y]
        _, grads, _ = pass_2(state, batch, encoding._replace(y=y))
        weights = add_scaled(state.encoder + state.decoder, grads, settings.encoder_rate)
        state = state._replace(encoder=weights[:3], decoder=weights[3:])
    ranges = [max(unit) - min(unit) for unit in zip(*[encode(state, x) for x in patterns])]
    return sum(extent > 0.25 * max(ranges) for extent in ranges)


def measure_claims():
    run_seeds = partial(map_over_seeds, first=FIRST_SEED)
    collided = [outcomes for outcomes in run_seeds(60, escapes_local_maximum) if outcomes]
    print_row("Invertible after 1,000 more epochs, δ = 0, 2, 10", *map(format_rate, zip(*collided)))
    for lag in 3, 8:
        rates = [
            format_rate(run_seeds(10, remembers_cue, lag, chunking)) for chunking in (False, True)
        ]
        print_row(f"Remembers a cue for {lag} steps, without and with chunking", *rates)
    for task in (True, True), (False, True), (False, False):
        rates = [
            format_rate(run_seeds(10, stores_noise, *task, chunking)) for chunking in (False, True)
        ]
        print_row(f"Stores the noise, for (is_binary, is_persistent) = {task}", *rates)
    for noise in 0, 0.1, 0.3:
        counts = run_seeds(10, count_varying_units, noise)
        print_row(
            f"Several units vary, noise {noise}",
            format_rate([n > 1 for n in counts]),
            median(counts),
        )

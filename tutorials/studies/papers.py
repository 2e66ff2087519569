"""The papers' other objectives, other readings, and side claims."""

from array import array
from dataclasses import replace
from functools import partial
from itertools import combinations
from math import sqrt
from random import Random
from statistics import median
from unittest.mock import patch

from pm_reference.codes import Code
from pm_reference.core import objectives as o
from pm_reference.core import sequences, training
from pm_reference.core.boltzmann import Machine, dot
from pm_reference.core.training import encode, fire, new_state, step
from pm_reference.recipes.learning.ensemble_search import shuffle_copy
from pm_reference.sequences import train_sequences
from pm_reference.settings import OFF_LINE, ON_LINE
from pm_reference.tape import chain, detach
from pm_reference.tools.experiments import CATALOG, CONSTANT_SEQUENCE, EXPERIMENTS, resize
from pm_reference.tools.experiments.infomax import Infomax
from pm_reference.tools.experiments.outcome import get_state_after
from pm_reference.tools.experiments.sequential import (
    can_detect_last_step,
    encode_prefixes,
    get_separation_failure,
)
from pm_reference.tools.experiments.static import Static
from pm_reference.tools.patterns import one_hot
from pm_reference.training import train

from .harness import format_rate, map_over_seeds, print_row

OBJECTIVES = {
    "§6: α 1, β 4, γ 4": partial(o.combined, alpha=1, beta=4, gamma=4),
    "§6.1: β 1, γ 0.3": partial(o.combined, alpha=0, beta=1, gamma=0.3),
    "§6.2: α 1, γ 4": partial(o.combined, alpha=1, beta=0, gamma=4),
    "§6.3: α 0.3, β 8, δ 0.4": partial(o.minimum_entropy, alpha=0.3, beta=8, delta=0.4),
    "§7: γ 0.5": partial(o.conditioned, gamma=0.5),
    "§9: δ 2": partial(o.conditioned, gamma=0, delta=2),
}
ON_LINE_FOR_H = ON_LINE._replace(through_predictors=True, predictor_rate=0.2, shift=0)


def is_factorial_at_end(objective, system, steps, seed):
    settings = system._replace(objective=objective, decoder_hidden=4)
    state = get_state_after(train(one_hot(4), settings, seed=seed), steps)
    code = Code([encode(state, x) for x in one_hot(4)])
    return code.invertible and code.factorial


def measure_objectives():
    for name, objective in OBJECTIVES.items():
        off_line = map_over_seeds(40, is_factorial_at_end, objective, OFF_LINE, 3000)
        on_line = map_over_seeds(40, is_factorial_at_end, objective, ON_LINE_FOR_H, 12_000)
        print_row(name, format_rate(off_line), format_rate(on_line))


def step_with_overrides(state, batch, **changes):
    """One step under changed settings."""
    changed = state._replace(settings=state.settings._replace(**changes))
    return step(changed, batch)._replace(settings=state.settings)


def update_predictors_first(state, batch):
    """PASS 2 meets predictors that have already learned from this pattern."""
    state = step_with_overrides(state, batch, encoder_rate=0)
    return step_with_overrides(state, batch, predictor_rate=0)


def compute_V_C_of_bits(draws, signals):
    """V_C between P and the bit that fired, in place of its probability."""
    bits = [fire(probability, draw) for probability, draw in zip(signals.y[0], draws)]
    return o.conditioned_variance(signals._replace(y=[bits]))


def step_with_V_C_of_bits(state, batch):
    return step_with_overrides(state, batch, objective=partial(compute_V_C_of_bits, batch[0].draws))


def predict_from_probabilities(state, batch):
    """Predictors see the probabilities and predict the bits, with no propagation."""
    [sample] = batch
    bits = map(fire, encode(state, sample.x), sample.draws)
    targets = [o.shifted_target(bit, +0.1) for bit in bits]
    return step_with_overrides(
        state,
        batch,
        stochastic=False,
        through_predictors=False,
        error=lambda signals: o.prediction_error(signals._replace(y=[targets])),
        objective=partial(compute_V_C_of_bits, sample.draws),
    )


def is_successful(name, seed, other_step=step, **changes):
    task = EXPERIMENTS[name]
    task = task._replace(settings=task.settings._replace(**changes))
    with patch.object(training, "step", other_step):
        return task.run(seed).success


CHOICES = [
    ("12.4", "predictors see the probabilities", {"other_step": predict_from_probabilities}),
    ("12.1-2", "eq. 11's other repair", {"shift": 0.1}),
    ("12.1-3", "eq. 11's other repair", {"shift": 0.1}),
    ("12.1-5", "eq. 11's other repair", {"shift": 0.1}),
    ("12.1-5", "predictors updated first", {"other_step": update_predictors_first}),
    ("12.4", "PASS 2 scores the bit", {"other_step": step_with_V_C_of_bits}),
    ("12.4", "not through the predictors", {"through_predictors": False}),
]


def get_unused_unit_mean(shift, seed):
    """The value of the constant unit, or None if the run fails."""
    task = EXPERIMENTS["12.2-3"]
    run = task._replace(settings=task.settings._replace(shift=shift)).run(seed)
    code = Code(run.codes)
    return code.mean[code.constant.index(True)] if run.success else None


def measure_brackets():
    for shift in -0.1, +0.1:
        unused_means = map_over_seeds(40, get_unused_unit_mean, shift)
        solved = [unused is not None for unused in unused_means]
        central = [unused is not None and abs(unused - 0.5) < 0.1 for unused in unused_means]
        print_row(shift, format_rate(solved), format_rate(central))


def measure_choices():
    for name, choice, changes in CHOICES:
        print_row(
            f"{name}, {choice}", format_rate(map_over_seeds(40, is_successful, name, **changes))
        )


def clip_with_gradient(y, margin):
    return chain(min(max(detach(y), margin), 1 - margin), (y, 1.0))


def is_code_stable(margin, clip, seed):
    """Whether §12.5's code is separated and unchanged every 10,000 steps from 50,000 to 100,000."""
    settings = EXPERIMENTS["12.5"].settings._replace(margin=margin)
    with patch.object(training, "clip", clip):
        run = train_sequences(CONSTANT_SEQUENCE, settings, seed)
        get_state_after(run, 40_000)
        codes = [encode_prefixes(get_state_after(run, 10_000), CONSTANT_SEQUENCE) for _ in range(6)]
    is_unchanged = len({tuple(Code(code).codewords) for code in codes}) == 1
    return is_unchanged and not any(map(get_separation_failure, codes))


def measure_stability():
    variants = {
        "The clip": (0.05, training.clip),
        "No clip": (0, training.clip),
        "A clip that passes the gradient": (0.05, clip_with_gradient),
    }
    for name, arguments in variants.items():
        print_row(name, format_rate(map_over_seeds(10, is_code_stable, *arguments, first=7000)))


def can_read_out_untrained_code(seed):
    task = EXPERIMENTS["11"]
    state = new_state(task.settings, 1 + task.settings.units, Random(seed))
    return can_detect_last_step(encode_prefixes(state, task.sequences), seed)


def measure_controls():
    alone = map_over_seeds(40, can_detect_last_step, CONSTANT_SEQUENCE[0])
    print_row("11, a read-out of the input alone", format_rate(alone))
    untrained = map_over_seeds(40, can_read_out_untrained_code)
    print_row("11, a read-out of an untrained code", format_rate(untrained))


def compute_max_correlation(codewords, probabilities):
    """The largest correlation between two ±1 units, whatever its sign."""
    correlations = []
    for a, b in combinations(zip(*codewords), 2):
        mean_a = dot(probabilities, a)
        mean_b = dot(probabilities, b)
        products = [a_k * b_k for a_k, b_k in zip(a, b)]
        covariance = dot(probabilities, products) - mean_a * mean_b
        variances = (1 - mean_a * mean_a) * (1 - mean_b * mean_b)
        correlations.append(abs(covariance) / sqrt(variances))
    return max(correlations)


def compute_output_correlations(seed):
    """Between the outputs of a trained 5-3, and of five distinct random codewords."""
    machine, _ = EXPERIMENTS["5-3"].train_machine(seed)
    marginal = [dot(machine.p, column) for column in zip(*machine.conditional)]
    codewords = shuffle_copy(machine.states, Random(seed))[:5]
    learned = compute_max_correlation(machine.states, marginal)
    return learned, compute_max_correlation(codewords, machine.p)


def is_certain_untrained(seed):
    return EXPERIMENTS["40-6"]._replace(tau=1e6).initialize_machine(seed).certainty >= 0.99


def measure_claims():
    task = EXPERIMENTS["12.3-1"]
    on_line = task._replace(settings=resize(ON_LINE, 2, 4, 3), budget=90_000)
    runs = map_over_seeds(100, on_line.run)
    print_row("12.3-1 on-line", format_rate([run.success for run in runs]))

    runs = map_over_seeds(100, task.run)
    invertible = [Code(run.codes, task.counts) for run in runs]
    factorial = [code.factorial for code in invertible if code.invertible]
    print_row("12.3-1, invertible codes that are factorial", format_rate(factorial))

    runs = map_over_seeds(100, EXPERIMENTS["12.2-4"].run)
    late = [run.success and run.steps >= 100_000 for run in runs]
    print_row("12.2-4, successes", format_rate([run.success for run in runs]))
    print_row("12.2-4, successes that need 100,000 presentations or more", format_rate(late))

    learned, random_baseline = zip(*map_over_seeds(40, compute_output_correlations))
    print_row("5-3, largest correlation", f"{median(learned):.2f}")
    print_row("five distinct random codewords", f"{median(random_baseline):.2f}")
    certain = map_over_seeds(20, is_certain_untrained)
    print_row("40-6 untrained, certain at τ = 10⁶", format_rate(certain))

    runs = map_over_seeds(10, EXPERIMENTS["12.1-4"].run)
    codewords = [len(Code(run.codes).codeword_probabilities) for run in runs]
    print_row("12.1-4, distinct codewords", sorted(codewords))


def round_to_float32(rows):
    return [list(array("f", row)) for row in rows]


def step_with_rounding(state, batch):
    new = step(state, batch)
    nets = {name: getattr(new, name) for name in ("encoder", "predictors", "decoder")}
    return new._replace(**{name: round_to_float32(net) for name, net in nets.items()})


def update_with_rounding(machine, eta, updated=Machine.updated):
    return replace(machine, weights=round_to_float32(updated(machine, eta).weights))


def compare_with_rounding(task, seed):
    """With float32 weights, does a run end in the same way? In the same codewords too?"""
    exact = task.run(seed)
    with (
        patch.object(training, "step", step_with_rounding),
        patch.object(sequences, "step", step_with_rounding),
        patch.object(Machine, "updated", update_with_rounding),
    ):
        rounded = task.run(seed)
    same_end = (exact.steps, exact.failure) == (rounded.steps, rounded.failure)
    same_codewords = Code(exact.codes).codewords == Code(rounded.codes).codewords
    return same_end, same_end and same_codewords


def measure_rounding():
    for name, entry in CATALOG.items():
        task = entry.tuned_task or entry.task
        if name == "11":
            continue  # it trains as 12.5 does
        if isinstance(task, Infomax):
            task = task._replace(budget=500)
        elif isinstance(task, Static):
            task = task._replace(budget=10_000 if task.settings.on_line else 1000)
        runs = map_over_seeds(10, compare_with_rounding, task)
        print_row(name, *map(format_rate, zip(*runs)))

"""Does the oracle fail every faulty port, and pass a correct one?"""

import json
import resource
from collections import Counter
from functools import cache
from random import Random

import numpy

from pm_reference.boltzmann import Machine, random_weights
from pm_reference.settings import OFF_LINE, ON_LINE, STOCHASTIC
from pm_reference.tools.oracle import suite
from pm_reference.tools.oracle.comparison import AGREES, UNDECIDABLE, WRONG, Comparison
from pm_reference.tools.oracle.schema import flatten
from pm_reference.tools.oracle.tolerances import PRECISIONS
from pm_reference.training import Sample, new_state, step

from ..ports import port
from .harness import format_rate, map_over_seeds, print_row
from .mutants import (
    CRASH_ERRORS,
    PORT,
    PORT_FILE,
    apply_mutation,
    find_first_failure,
    get_suite_comparators,
    list_mutations,
    load,
    make_comparators,
)
from .port_mutations import FAULTS, OPTIMIZATION_FAULTS
from .random_cases import make_random_case, sample_rows
from .reduced_precision import answer_cases, round_to_bits

WEIGHTS = ["predictors", "encoder", "decoder", "weights"]
SUITE_SEEDS = 6
RANDOM_CASES = 2700
TRAINING_STEPS = 1500
MAX_MEMORY_BYTES = 2**30  # a mutant that would fill the memory gets a MemoryError


@cache
def get_random_comparators():
    return make_comparators(map(make_random_case, range(RANDOM_CASES)), "float64")


def classify_mutant(k):
    """What becomes of the k-th mutant of the port, and what it is."""
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    source, description = apply_mutation(PORT, list_mutations(PORT)[k])
    mutant = load(source)
    if find_first_failure(mutant, get_suite_comparators(), CRASH_ERRORS):
        return "caught by the suite", description
    if find_first_failure(mutant, get_random_comparators(), CRASH_ERRORS):
        return "MISSED by the suite", description
    return "equivalent on every case", description


def measure_mutants():
    assert find_first_failure(port, get_suite_comparators() + get_random_comparators()) is None
    classifications = map_over_seeds(len(list_mutations(PORT)), classify_mutant)
    for outcome, count in Counter(outcome for outcome, _ in classifications).items():
        print_row(outcome, count)
    for outcome, description in sorted(classifications):
        if outcome != "caught by the suite":
            print(f"{outcome}, {description}")


def make_training_input(rng, op, is_trained, width_factor, batch_factor):
    """A step, or a run of 10, at a size that a fast implementation would be used at."""
    inputs = width_factor * rng.choice([16, 32, 64])
    pattern_count = 256 * batch_factor
    units = rng.randint(4, 8)
    system = rng.choice([OFF_LINE, ON_LINE, STOCHASTIC])
    settings = system._replace(units=units, encoder_hidden=rng.choice([4, 8, 16]))
    x = sample_rows(rng, pattern_count, inputs, -1, 1)
    state = new_state(settings, inputs, rng)
    for _ in range(TRAINING_STEPS if is_trained else 0):
        quick = state._replace(settings=settings._replace(predictor_epochs=1))
        state = step(quick, [Sample(rng.choice(x), draws=sample_rows(rng, 1, units)[0])])

    batch = batch_factor * rng.choice([1, 16, 64, 256] if op == "step" else [1, 16, 64])
    steps = 1 if op == "step" else 10
    count = rng.choice([1, 1 / batch])  # a sum over the batch, or a mean
    unused = ["units", "spread", "chunking", "encoder_direct", "predictor_direct"]
    unused += ["encoder_hidden", "predictor_hidden", "decoder_hidden"]
    fields = {name: v for name, v in settings._asdict().items() if name not in unused}
    fields |= {"objective": "conditioned_variance", "error": "prediction_error"}
    fields |= {"encoder": state.encoder, "predictors": state.predictors}
    fields |= {"mean": state.mean, "draws": sample_rows(rng, batch * steps, units)}
    if op == "step":
        return fields | {"x": x[:batch], "counts": [count] * batch}
    order = [rng.sample(range(pattern_count), batch) for _ in range(steps)]
    return fields | {"x": x, "counts": [count] * pattern_count, "order": order}


def make_machine_input(rng, op, is_trained, width_factor, batch_factor):
    inputs = rng.choice([16, 32, 64])
    outputs = rng.randint(4, 6) + (4 if width_factor > 1 else 0)
    x = [rng.choices([-1, 1], k=inputs) for _ in range(batch_factor * rng.choice([8, 16]))]
    weights = random_weights((inputs, outputs, 0), seed=rng.randrange(10**6))
    machine = Machine(weights, x, outputs)
    for _ in range(200 if is_trained else 0):
        machine = machine.updated()
    fields = {"weights": [list(row) for row in machine.weights], "outputs": outputs}
    fields |= {"tau": 10, "patterns": x, "probabilities": list(machine.p)}
    return fields if op == "boltzmann" else fields | {"eta": 0.01, "epochs": 10}


def make_realistic_case(seed, is_large=False):
    """A large case has ten times the inputs or the batch, or for a machine 16 times the states."""
    op = ["step", "run", "boltzmann", "boltzmann_run"][seed % 4]
    is_trained = seed // 4 % 2 == 1
    factors = [(10, 1), (1, 10)][seed // 8 % 2] if is_large else (1, 1)
    make_input = make_training_input if op in ("step", "run") else make_machine_input
    return {"op": op, "input": make_input(Random(seed), op, is_trained, *factors)}


def corrupt_updates(case, output, factors=(0, -1)):
    """Yield the float32 output with one net's update multiplied by each factor, if that shows."""
    for name in WEIGHTS:
        if output.get(name):
            old = port.convert_numbers(case["input"][name], numpy.float32)
            update = port.add_scaled(output[name], old, factor=-1)
            if any(map(any, update)):
                for factor in factors:
                    yield output | {name: port.add_scaled(old, update, factor)}


def classify_realistic_outputs(seed, is_large):
    case = make_realistic_case(seed, is_large)
    [(_, comparator)] = make_comparators([case], "float32")
    output = port.answer(case, numpy.float32)["output"]
    outputs = [("correct", output)]
    outputs += [("an update dropped or reversed", o) for o in corrupt_updates(case, output)]
    outputs += [("an update 1% too large", o) for o in corrupt_updates(case, output, [1.01])]
    rounded = {name: round_to_bits(value, 8) for name, value in output.items()}
    outputs.append(("rounded to bfloat16", rounded))
    return [(description, comparator.compare(o).status) for description, o in outputs]


def measure_tolerances():
    for is_large, case_count in (False, 64), (True, 32):
        results = map_over_seeds(case_count, classify_realistic_outputs, is_large=is_large)
        counts = Counter(pair for pairs in results for pair in pairs)
        for description in dict.fromkeys(description for description, _ in counts):
            statuses = [counts[description, status] for status in (AGREES, UNDECIDABLE, WRONG)]
            print_row("large" if is_large else "medium", description, *statuses)


def classify_suite_outputs(precision, seed):
    cases = answer_cases(suite.generate_cases(seed), precision)
    return [c.compare(case["output"]).status for case, c in make_comparators(cases, precision)]


class FixedTolerance:
    """Compares with a vendored case's output, at rtol=1e-4 and atol=1e-5."""

    def __init__(self, case):
        self.expected = case["output"]

    def compare(self, output):
        for name in self.expected.keys() & output.keys():
            actual = flatten(port.convert_numbers(output[name], float))
            expected = flatten(self.expected[name])
            if len(actual) != len(expected) or not numpy.allclose(actual, expected, 1e-4, 1e-5):
                return Comparison(WRONG)
        return Comparison(AGREES)


@cache
def get_comparators(rule):
    if rule in PRECISIONS:
        return get_suite_comparators(rule)
    cases = map(json.loads, PORT_FILE.with_name("vectors.jsonl").read_text("utf-8").splitlines())
    return [(case, FixedTolerance(case)) for case in cases]


def is_fault_detected(rule, index):
    *case_names, original, replacement = list((FAULTS | OPTIMIZATION_FAULTS).values())[index]
    comparators = get_comparators(rule)
    # The case that is meant for a fault goes first, which saves time.
    comparators = sorted(
        comparators, key=lambda pair: pair[0]["id"].split("@")[0] not in case_names
    )
    return find_first_failure(load(PORT.replace(original, replacement)), comparators) is not None


def measure_precisions():
    names = list(FAULTS | OPTIMIZATION_FAULTS)
    for rule in [*PRECISIONS, "fixed"]:
        if rule in PRECISIONS:
            statuses = Counter(sum(map_over_seeds(SUITE_SEEDS, classify_suite_outputs, rule), []))
        else:
            pairs = get_comparators(rule)
            statuses = Counter(
                c.compare(port.answer(case, numpy.float32)["output"]).status for case, c in pairs
            )
        detected = map_over_seeds(len(names), is_fault_detected, rule)
        missed = [name for name, is_detected in zip(names, detected) if not is_detected]
        counts = [statuses[status] for status in (AGREES, UNDECIDABLE, WRONG)]
        print_row(rule, *counts, format_rate(detected), "; ".join(missed))

"""Random valid cases of every op, drawn independently of the suite's generators."""

from random import Random

from pm_reference.boltzmann import random_weights
from pm_reference.core.networks import initialize_net
from pm_reference.tools.oracle.ops import OPS
from pm_reference.tools.oracle.ops.formulas import OBJECTIVES

ROUND_FRACTIONS = [0, 0.25, 0.5, 0.75, 1]


def sample_flag(rng):
    return rng.random() < 0.5


def sample_rows(rng, count, width, low=0.0, high=1.0):
    """Random rows. One time in three they hold round numbers, which make ties."""
    is_round = rng.random() < 1 / 3
    table = []
    for _ in range(count):
        fractions = [rng.random() for _ in range(width)]
        if is_round:
            fractions = rng.choices(ROUND_FRACTIONS, k=width)
        table.append([low + (high - low) * fraction for fraction in fractions])
    return table


def sample_counts(rng, patterns, zeros=True):
    values = [rng.choice([1, 2, rng.uniform(0.1, 3)]) for _ in range(patterns)]
    if zeros and patterns > 1 and rng.random() < 0.2:
        values[rng.randrange(patterns)] = 0
    return values


def sample_probabilities(rng, patterns):
    values = sample_counts(rng, patterns) if sample_flag(rng) else [1] * patterns
    return [count / sum(values) for count in values]


def sample_net(rng, inputs, outputs, copies=1):
    hidden = rng.choice([0, 1, 2, 3, 10])
    direct = sample_flag(rng)
    size = rng.choice([0, 1, 1, 1, 4])
    weights = []
    for _ in range(copies):
        weights += initialize_net(inputs, hidden, outputs, direct, size, rng)
    return weights


def sample_objective(rng):
    name = rng.choice(list(OBJECTIVES))
    _, coefficients = OBJECTIVES[name]
    values = [rng.choice([0, 1, rng.uniform(-2, 4)]) for _ in coefficients]
    return {"objective": name, "coefficients": values}


def sample_forward_input(rng):
    inputs = rng.randint(1, 5)
    outputs = rng.randint(1, 4)
    x = sample_rows(rng, rng.randint(1, 4), inputs, -2, 2)
    return {"net": sample_net(rng, inputs, outputs), "outputs": outputs, "x": x}


def sample_objective_input(rng):
    patterns = rng.randint(1, 5)
    units = rng.randint(1, 4)
    inputs = rng.randint(1, 4)
    return sample_objective(rng) | {
        "y": sample_rows(rng, patterns, units),
        "P": sample_rows(rng, patterns, units),
        "counts": sample_counts(rng, patterns),
        "x": sample_rows(rng, patterns, inputs),
        "z": sample_rows(rng, patterns, inputs),
    }


def sample_target_input(rng):
    y = sample_rows(rng, rng.randint(1, 3), rng.randint(1, 3))
    return {"y": y, "shift": rng.uniform(-1, 1)}


def sample_code_input(rng):
    patterns = rng.randint(1, 8)
    units = rng.randint(1, 4)
    words = [rng.choices([0, 1], k=units) for _ in range(patterns)]
    return {"codes": words, "probabilities": sample_probabilities(rng, patterns)}


def sample_system(rng, units, inputs, context, shown):
    fields = sample_objective(rng) | {
        "error": rng.choice(["prediction_error", "cross_entropy"]),
        "encoder_rate": rng.uniform(0.01, 0.3),
        "predictor_rate": rng.uniform(0.01, 0.3),
        "predictor_epochs": rng.randint(1, 3),
        "on_line": sample_flag(rng),
        "through_predictors": sample_flag(rng),
        "stochastic": sample_flag(rng),
        "margin": rng.choice([0, 0.05, 0.25]),
        "shift": rng.choice([0, -0.1, 0.3]),
        "centred": sample_flag(rng),
        "encoder": sample_net(rng, inputs, units),
        "predictors": sample_net(rng, units - 1 + context, 1, copies=units),
        "mean": sample_rows(rng, 1, units)[0],
        "draws": sample_rows(rng, shown, units),
    }
    needs_decoder = ["reconstruction_error", "combined", "minimum_entropy"]
    if fields["objective"] in needs_decoder or sample_flag(rng):
        fields["decoder"] = sample_net(rng, units, inputs)
    return fields


def sample_step_input(rng):
    patterns = rng.randint(1, 4)
    inputs = rng.randint(1, 4)
    context = rng.randint(0, 2)
    fields = sample_system(rng, rng.randint(1, 4), inputs, context, patterns)
    fields["x"] = sample_rows(rng, patterns, inputs, -1, 1)
    fields["counts"] = sample_counts(rng, patterns)
    if context > 0:
        fields["context"] = sample_rows(rng, patterns, context)
    return fields


def sample_run_input(rng):
    patterns = rng.randint(1, 4)
    inputs = rng.randint(1, 3)
    order = []
    for _ in range(rng.randint(1, 4)):
        order.append(rng.choices(range(patterns), k=rng.randint(1, 3)))
    fields = sample_system(rng, rng.randint(1, 3), inputs, 0, sum(map(len, order)))
    fields["x"] = sample_rows(rng, patterns, inputs, -1, 1)
    return fields | {"counts": sample_counts(rng, patterns, zeros=False), "order": order}


def sample_sequence_run_input(rng):
    units = rng.randint(1, 3)
    width = rng.randint(1, 3)
    chunking = sample_flag(rng)
    lengths = [rng.randint(1, 3) for _ in range(rng.randint(1, 3))]
    context = width + units if chunking else 0
    fields = sample_system(rng, units, width + units, context, sum(lengths))
    sequences = [sample_rows(rng, length, width) for length in lengths]
    return fields | {"chunking": chunking, "sequences": sequences}


def sample_boltzmann_input(rng):
    inputs = rng.randint(1, 3)
    outputs = rng.randint(1, 3)
    layers = (inputs, outputs, rng.randint(0, 2))
    scale = rng.choice([5, 50, 200])
    weights = []
    for row in random_weights(layers, sample_flag(rng), seed=rng.randrange(10**6)):
        weights.append([scale * w for w in row])
    patterns = rng.randint(1, 4)
    return {
        "weights": weights,
        "outputs": outputs,
        "tau": rng.uniform(0.2, 2),
        "patterns": sample_rows(rng, patterns, inputs, -2, 2),
        "probabilities": sample_probabilities(rng, patterns),
    }


def sample_boltzmann_run_input(rng):
    return sample_boltzmann_input(rng) | {"eta": rng.uniform(0.01, 1), "epochs": rng.randint(1, 3)}


INPUTS = {
    "forward": sample_forward_input,
    "objective": sample_objective_input,
    "target": sample_target_input,
    "code": sample_code_input,
    "step": sample_step_input,
    "run": sample_run_input,
    "sequence_run": sample_sequence_run_input,
    "boltzmann": sample_boltzmann_input,
    "boltzmann_run": sample_boltzmann_run_input,
}


def make_random_case(seed):
    """A case without its output. Consecutive seeds go round the ops."""
    op = list(OPS)[seed % len(OPS)]
    return {"id": f"random-{seed}", "op": op, "input": INPUTS[op](Random(seed))}

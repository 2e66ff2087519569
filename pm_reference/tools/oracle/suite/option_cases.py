"""Edition 2's random cases: small ones, for every op and every mix of its options.

Stored answers depend on each draw and on their order, so nothing here may change.
"""

from collections.abc import Iterator

from ..schema import NUMBER, Raw, table_of
from .generators import (
    BOTH,
    DEEP,
    OFF_LINE,
    ON_LINE,
    PAPER,
    SHALLOW,
    CaseInput,
    CaseSampler,
    Shape,
    SystemSpec,
    make_machine,
    make_machine_case,
    make_run,
    make_sequence_run,
    make_step,
    name_objective,
)

# A copy, so that adding an objective to the oracle cannot change a released edition.
OBJECTIVES = [
    "prediction_error", "cross_entropy", "variance", "reconstruction_error", "predictability",
    "combined", "bit_entropy", "minimum_entropy", "conditioned_variance", "conditioned",
    "absolute_error", "imbalance",
]  # fmt: skip
ENCODER = [[1, -1, -1, -1], [-1, 1, -1, -1], [-1, -1, 1, -1], [-1, -1, -1, 1]]

# Each column is a case of each op. Any two options occur in every combination of their
# values, and the objective is eq. 4, in which each of them changes the answer.
MIXES = {
    "on_line":            [1, 1, 0, 1, 0, 0, 1, 0, 0, 1],
    "through_predictors": [1, 0, 0, 0, 1, 0, 1, 1, 1, 0],
    "stochastic":         [1, 1, 0, 1, 0, 0, 0, 0, 1, 1],
    "margin":             [1, 0, 1, 1, 0, 0, 0, 1, 0, 1],
    "shift":              [1, 0, 1, 1, 0, 0, 0, 0, 1, 1],
    "centred":            [1, 1, 0, 1, 1, 0, 0, 0, 1, 0],
    "cross_entropy":      [1, 0, 0, 1, 1, 0, 1, 0, 1, 0],
    "epochs":             [1, 1, 1, 1, 0, 0, 0, 0, 0, 1],
    "context":            [1, 1, 0, 0, 0, 1, 1, 0, 0, 1],
    "encoder":            [2, 0, 2, 0, 1, 2, 1, 0, 0, 1],
    "predictor":          [2, 2, 0, 1, 1, 1, 0, 2, 0, 2],
    "decoder":            [2, 0, 0, 2, 0, 1, 2, 2, 1, 1],
}  # fmt: skip
SHAPES = [SHALLOW, DEEP, BOTH]  # for the last three options
MARGIN = 0.3  # wide, so that some units are clipped and some are not


def make_forward_case(
    sampler: CaseSampler, name: str, comment: str, inputs: int, shape: Shape, outputs: int
) -> CaseInput:
    net = sampler.net(inputs, shape, outputs)
    fields = {"net": net, "outputs": outputs, "x": sampler.rows(3, inputs, -1, 1)}
    return CaseInput(f"forward-{name}", "forward", comment, fields)


def generate_formula_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    comment = "3 inputs, 4 hidden units, 2 outputs. Catches transposed weights."
    yield make_forward_case(sampler, "hidden", comment, 3, Shape(4, direct=False), 2)
    comment = "Direct connections: an output's row has the hidden units' weights first."
    yield make_forward_case(sampler, "direct", comment, 3, Shape(4, direct=True), 2)
    comment = "As many hidden units as inputs, and no direct connections."
    yield make_forward_case(sampler, "square", comment, 3, Shape(3, direct=False), 3)
    comment = "One input and one hidden unit, with a direct connection."
    yield make_forward_case(sampler, "narrow", comment, 1, Shape(1, direct=True), 1)
    comment = "67 inputs, 35 hidden units, 9 outputs. Catches a buffer of fixed size."
    yield make_forward_case(sampler, "large", comment, 67, Shape(35, direct=True), 9)

    for name in OBJECTIVES:
        fields = name_objective(name) | {
            "y": sampler.rows(4, 3),
            "P": sampler.rows(4, 3, 0.05, 0.95),
            "counts": [1, 2, 0.5, 4],
            "x": sampler.rows(4, 2),
            "z": sampler.rows(4, 2),
        }
        comment = "Catches ignored counts, and a mean that is not differentiated."
        yield CaseInput(f"objective-{name}", "objective", comment, fields)

    probabilities = [0.05, 0.1, 0.15, 0.2, 0.2, 0.3]
    fields = {"codes": sampler.sample_indices(6, 4), "probabilities": probabilities}
    yield CaseInput("code-random", "code", "Six random codewords.", fields)
    fields = {"codes": sampler.sample_indices(32, 3), "probabilities": [1 / 32] * 32}
    yield CaseInput("code-repeats", "code", "32 patterns share 8 codewords.", fields)
    shared = [1, 0, 0, 1, 1, 0, 1, 0, 0]
    codewords = [shared + suffix for suffix in sampler.sample_indices(6, 3)]
    fields = {"codes": codewords, "probabilities": probabilities}
    comment = "Twelve units, of which only the last three vary."
    yield CaseInput("code-long-words", "code", comment, fields)


def make_mixed_spec(choice: dict[str, int], objective: str) -> SystemSpec:
    fields = name_objective(objective) | {
        "error": "cross_entropy" if choice["cross_entropy"] else "prediction_error",
        "encoder_rate": 0.05,
        "predictor_rate": 0.15,
        "predictor_epochs": 3 if choice["epochs"] else 1,
        "on_line": bool(choice["on_line"]),
        "through_predictors": bool(choice["through_predictors"]),
        "stochastic": bool(choice["stochastic"]),
        "margin": MARGIN if choice["margin"] else 0,
        "shift": -0.2 if choice["shift"] else 0,
        "centred": bool(choice["centred"]),
    }
    return SystemSpec(
        fields,
        encoder=SHAPES[choice["encoder"]],
        predictor=SHAPES[choice["predictor"]],
        decoder=SHAPES[choice["decoder"]],
        context=2 if choice["context"] else 0,
    )


def list_option_mixes() -> list[dict[str, int]]:
    return [dict(zip(MIXES, column)) for column in zip(*MIXES.values())]


def generate_step_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    for name, spec in PAPER.items():
        batch = 1 if spec.fields["on_line"] else 5
        comment = f"The paper's {name} system."
        yield CaseInput(f"step-{name}", "step", comment, make_step(sampler, spec, batch))
    for k, choice in enumerate(list_option_mixes()):
        fields = make_step(sampler, make_mixed_spec(choice, "combined"), batch=3)
        yield CaseInput(f"step-mix-{k}", "step", "A mix of the options.", fields)

    comment = "This objective under some options, and then under the opposite ones."
    for k, name in enumerate(OBJECTIVES):
        choice = list_option_mixes()[k % len(list_option_mixes())]
        opposite = {option: 0 if value else 1 for option, value in choice.items()}
        for suffix, options in ("a", choice), ("b", opposite):
            spec = make_mixed_spec(options, name)._replace(units=2, encoder=SHALLOW)
            fields = make_step(sampler, spec, batch=4)
            yield CaseInput(f"step-{name}-{suffix}", "step", comment, fields)

    spec = make_mixed_spec(list_option_mixes()[0], "combined")._replace(units=1, context=0)
    comment = "One unit, whose predictor has hidden units and no inputs."
    yield CaseInput("step-one-unit", "step", comment, make_step(sampler, spec, batch=6))
    spec = SystemSpec(OFF_LINE, Shape(17, direct=True), Shape(9, direct=False), units=9)
    comment = "18 inputs, 17 and 9 hidden units, 9 code units."
    yield CaseInput("step-large", "step", comment, make_step(sampler, spec, 2, inputs=18))
    for name, spec in PAPER.items():
        fields = make_step(sampler, spec._replace(size=6), batch=8)
        comment = "Weights as large as training makes them."
        yield CaseInput(f"step-trained-{name}", "step", comment, fields)


def generate_run_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    comment = "A mix of the options, on batches that are shuffled, repeat and vary."
    for k, choice in enumerate(list_option_mixes()):
        order = [[2, 0, 3], [1], [3, 3, 0, 1], [2]]
        fields = make_run(sampler, make_mixed_spec(choice, "combined"), order)
        yield CaseInput(f"run-mix-{k}", "run", comment, fields)
    orders = {
        "off-line": [[0, 1, 2, 3, 4]] * 20,
        "on-line": sampler.sample_indices(100, 1, choices=5),
        "stochastic": sampler.sample_indices(50, 1, choices=5),
    }
    for name, spec in PAPER.items():
        comment = f"The paper's {name} system. Catches gradients that are not cleared."
        yield CaseInput(f"run-{name}", "run", comment, make_run(sampler, spec, orders[name]))
    spec = SystemSpec(OFF_LINE, SHALLOW, SHALLOW, units=2)
    fields = make_run(sampler, spec, sampler.sample_indices(1, 260, choices=70))
    yield CaseInput("run-large-batch", "run", "260 presentations in one step.", fields)


def generate_sequence_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    op = "sequence_run"
    comment = "y(0) = 0. Catches a gradient that looks back two steps."
    yield CaseInput("sequence-2", op, comment, make_sequence_run(sampler, PAPER["on-line"], [2]))
    comment = "A mix of the options. Catches a state that is not reset."
    for k, choice in enumerate(list_option_mixes()):
        spec = make_mixed_spec(choice, "combined")._replace(units=2)
        yield CaseInput(
            f"sequence-mix-{k}", op, comment, make_sequence_run(sampler, spec, [3, 1, 4])
        )
    spec = SystemSpec(ON_LINE | {"centred": True}, BOTH, BOTH, context=1)
    fields = make_sequence_run(sampler, spec, [40, 5, 35], width=1)
    comment = "80 steps with chunking, and 2y - 1 as the feedback."
    yield CaseInput("sequence-long", op, comment, fields)


def make_encoder_input(sampler: CaseSampler, size: float) -> Raw:
    """The 4-2 encoder at the paper's τ."""
    return {
        "weights": sampler.machine((4, 2, 0), lateral=False, size=size),
        "outputs": 2,
        "tau": 10,
        "patterns": ENCODER,
        "probabilities": [0.25] * 4,
    }


def connect_inputs(fields: Raw) -> Raw:
    weights = table_of(NUMBER)("weights", fields["weights"])
    weights[0][1] = weights[1][0] = 0.75
    return fields | {"weights": weights}


def generate_machine_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    comment = "4-2 at the paper's tau. An absent lateral weight still has a gradient."
    yield make_machine_case("encoder", comment, make_encoder_input(sampler, size=0.05))
    comment = "Catches a mean of S_i S_j that is not conditioned on the pattern."
    yield make_machine_case("hidden", comment, make_machine(sampler, (3, 2, 2), size=0.5))
    comment = "Weak weights, so a small gradient. Catches a gradient of 0."
    yield make_machine_case("small", comment, make_machine(sampler, (3, 2, 1), size=0.02))
    comment = "Weights as large as training makes them, and many improbable states."
    yield make_machine_case(
        "trained", comment, make_machine(sampler, (2, 3, 1), 2, p=[1 / 16] * 16)
    )
    comment = "A weight between two inputs changes nothing; two patterns never occur."
    fields = make_machine(sampler, (2, 1, 2), size=0.5, p=[0, 0.5, 0.125, 0.375, 0])
    yield make_machine_case("joined-inputs", comment, connect_inputs(fields))
    comment = "17 inputs and 5 outputs."
    yield make_machine_case("wide", comment, make_machine(sampler, (17, 5, 0), size=0.1))
    comment = "9 free units, so 512 states."
    yield make_machine_case(
        "deep", comment, make_machine(sampler, (1, 2, 7), size=0.3, p=[0.25, 0.75])
    )

    comment = "Hidden and lateral weights learn. One between two inputs does not move."
    fields = connect_inputs(make_machine(sampler, (3, 2, 2), size=0.5))
    yield make_machine_case("run-3", comment, fields | {"eta": 0.5, "epochs": 3})
    comment = "Weights of exactly 0, here the lateral ones, stay 0."
    fields = make_encoder_input(sampler, size=0.05)
    yield make_machine_case("run-30", comment, fields | {"eta": 0.01, "epochs": 30})


def generate_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    yield from generate_formula_cases(sampler)
    yield from generate_step_cases(sampler)
    yield from generate_run_cases(sampler)
    yield from generate_sequence_cases(sampler)
    yield from generate_machine_cases(sampler)

"""Edition 3: numbers far from 1, and work that only looks as if it could be skipped."""

from collections.abc import Iterator

from ....core.autograd import Matrix
from ...patterns import one_hot
from ..schema import NUMBER, Raw, list_of
from .generators import (
    BOTH,
    OFF_LINE,
    ON_LINE,
    SHALLOW,
    CaseInput,
    CaseSampler,
    SystemSpec,
    make_machine_case,
    make_run,
    make_sequence_run,
    make_step,
    name_objective,
)

SMALL_SYSTEM = SystemSpec(OFF_LINE, BOTH, BOTH, units=2)
SHALLOW_NETS = SystemSpec(OFF_LINE, SHALLOW, SHALLOW, units=2)
RECURRENT_SYSTEM = SystemSpec(ON_LINE | {"margin": 0}, BOTH, BOTH, units=2, context=1)


def scale_rows(factor: float, value: object, biases: bool = True) -> Matrix:
    """The rows times a power of ten, with or without their last entries."""
    rows = list_of(list_of(NUMBER))("rows", value)
    for row in rows:
        for j in range(len(row) if biases else len(row) - 1):
            row[j] = float(f"{factor * row[j]:.6g}")
    return rows


def rescale_inputs(fields: Raw, net: str, factor: float) -> Raw:
    """The inputs times the factor and their weights over it: the same net inputs."""
    weights = scale_rows(1 / factor, fields[net], biases=False)
    return fields | {net: weights, "x": scale_rows(factor, fields["x"])}


def generate_formula_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    fields: Raw = {"net": sampler.net(3, SHALLOW, 2), "outputs": 2, "x": sampler.rows(3, 3, -1, 1)}
    comment = "Inputs near 1e-9, weights near 1e9. Catches a clamp, or inputs taken for 0."
    yield CaseInput("forward-tiny-inputs", "forward", comment, rescale_inputs(fields, "net", 1e-9))
    comment = "Inputs near 1e9, weights near 1e-9. Catches a clamp, or pruned weights."
    yield CaseInput("forward-huge-inputs", "forward", comment, rescale_inputs(fields, "net", 1e9))

    fields = name_objective("conditioned") | {"y": sampler.rows(3, 2), "P": sampler.rows(3, 2)}
    for name, counts in ("huge", [5e9, 3e9, 7e4]), ("tiny", [5e-9, 3e-9, 7e-9]):
        comment = "Catches counts in narrow integers, a clipped gradient, or an added epsilon."
        more: Raw = {"counts": counts}
        yield CaseInput(f"objective-{name}-counts", "objective", comment, fields | more)
    fields = {"objective": "cross_entropy", "y": sampler.rows(2, 2, 0.2, 0.8), "counts": [1, 2]}
    fields["P"] = [[4e-18, 1e-9], [2e-13, 1e-24]]
    comment = "P as small as net inputs of -20 to -55 make it. Catches a clamp on P."
    yield CaseInput("objective-tiny-P", "objective", comment, fields)

    codewords = [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1], [1, 0, 0], [1, 0, 1], [1, 1, 0]]
    rare = 2**-9
    p = [rare ** sum(codeword) * (1 - rare) ** (3 - sum(codeword)) for codeword in codewords]
    comment = "Each codeword here obeys the product rule, but 111 never occurs."
    fields = {"codes": codewords, "probabilities": p}
    yield CaseInput("code-word-never-occurs", "code", comment, fields)
    codewords = [[(k >> i) & 1 for i in range(7)] for k in range(128)]
    fields = {"codes": codewords, "probabilities": [1 / 128] * 128}
    comment = "All 128 codewords: invertible and factorial. Catches a small table of codewords."
    yield CaseInput("code-all-words", "code", comment, fields)


def generate_step_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    def case(name: str, comment: str, fields: Raw) -> CaseInput:
        return CaseInput(f"step-{name}", "step", comment, fields)

    comment = "Inputs near 1e-7, weights near 1e7. Catches a clamp, or inputs taken for 0."
    fields = rescale_inputs(make_step(sampler, SHALLOW_NETS, batch=3), "encoder", 1e-7)
    yield case("tiny-inputs", comment, fields)
    comment = "Inputs near 1e6. Catches a clipped gradient, or a clipped update."
    fields = rescale_inputs(make_step(sampler, SHALLOW_NETS, batch=3), "encoder", 1e6)
    yield case("huge-inputs", comment, fields)
    comment = "Counts near 1e9. Catches narrow integers, or a clipped gradient."
    fields = make_step(sampler, SMALL_SYSTEM, batch=3) | {"counts": [5e9, 3e9, 2e9]}
    yield case("huge-counts", comment, fields | {"predictor_rate": 1e-10, "encoder_rate": 1e-10})
    comment = "Counts near 1e-9. Catches a small gradient that is taken for 0."
    fields = make_step(sampler, SMALL_SYSTEM, batch=3) | {"counts": [5e-9, 3e-9, 2e-9]}
    yield case("tiny-counts", comment, fields | {"predictor_rate": 1e8, "encoder_rate": 1e8})
    comment = "Predictors' weights of 1e4, on a small context. Catches a clamp on them."
    fields = make_step(sampler, SHALLOW_NETS._replace(units=1, context=2), batch=3)
    fields["predictors"] = scale_rows(1e4, fields["predictors"], biases=False)
    yield case(
        "huge-predictors", comment, fields | {"context": scale_rows(1e-4, fields["context"])}
    )

    comment = "Net inputs of -40 under cross-entropy still learn. Catches a cut-off sigmoid."
    fields = make_step(sampler, SHALLOW_NETS, batch=3) | name_objective("cross_entropy")
    fields |= {"error": "cross_entropy", "predictors": [[0.5, -40], [-0.25, -40]]}
    yield case("saturated-predictors", comment, fields)

    for name, size in ("nearly", 1e-2), ("very-nearly", 1e-3):
        comment = "P is close to y, yet every epoch counts. Catches stopping early."
        fields = make_step(sampler, SHALLOW_NETS, batch=3)
        for net in "encoder", "predictors":
            fields[net] = scale_rows(size, fields[net])
        yield case(f"{name}-converged", comment, fields)

    comment = "A row of zeros, a row twice and a count of 0. Catches skipping or merging."
    [x, other] = sampler.rows(2, 2, -1, 1)
    fields = make_step(sampler, SMALL_SYSTEM._replace(context=1), batch=5)
    fields |= {"x": [x, [0, 0], x, x, other], "counts": [1, 1, 0.5, 2, 0]}
    yield case("skippable-rows", comment, fields)


def generate_run_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    comment = "The same batch twice in a row. Catches a y or P kept from the step before."
    order = [[0], [0], [0], [1, 1], [1, 1], [2], [0]]
    yield CaseInput("run-repeats", "run", comment, make_run(sampler, SMALL_SYSTEM, order))
    comment = "Counts near 1e5. Catches narrow integers."
    fields = make_run(sampler, SMALL_SYSTEM, [[0, 1], [2]]) | {"counts": [70_000, 300, 140_000]}
    fields |= {"predictor_rate": 1e-6, "encoder_rate": 1e-6}
    yield CaseInput("run-huge-counts", "run", comment, fields)

    [x, other] = sampler.rows(2, 2)
    comment = "Rows of zeros are steps like any other. Catches taking them for padding."
    sequences = [[x, [0, 0], [0, 0], other, [0, 0]], [[0, 0], x]]
    fields = make_sequence_run(sampler, RECURRENT_SYSTEM, [1]) | {"sequences": sequences}
    yield CaseInput("sequence-zero-rows", "sequence_run", comment, fields)
    comment = "The same row, and the same sequence, twice in a row. Catches a stale cache."
    fields = make_sequence_run(sampler, RECURRENT_SYSTEM, [1]) | {
        "sequences": [[x, x, x, other]] * 2
    }
    yield CaseInput("sequence-repeats", "sequence_run", comment, fields)


def make_coupled_machine(
    sampler: CaseSampler, layers: tuple[int, int, int], couplings: dict[tuple[int, int], float]
) -> Raw:
    """A machine of weak weights, except for these strong couplings. Its first input is ±1."""
    weights = sampler.machine(layers, lateral=True, size=0.5)
    for (i, j), w in couplings.items():
        weights[i][j] = weights[j][i] = w
    inputs, outputs, _ = layers
    rows = [[S, *sampler.row(inputs - 1, -2, 2)] for S in (1, -1, 1, -1)]
    fields: Raw = {"weights": weights, "outputs": outputs, "tau": 1, "patterns": rows}
    return fields | {"probabilities": [0.125, 0.25, 0.25, 0.375]}


def generate_machine_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    """e^x overflows past 709 in float64, so the energy differences exceed that."""
    comment = "The lowest energy differs by 800 between patterns. Catches one shift for all."
    patterns = [[S, *sampler.row(1, -2, 2)] for S in (1, 0, -1, 0)]
    fields = make_coupled_machine(sampler, (2, 2, 1), {(0, 2): 800}) | {"patterns": patterns}
    yield make_machine_case("far-patterns", comment, fields)
    comment = "The lowest energy comes late. Catches a shift by an early state's energy."
    yield make_machine_case(
        "late-lowest", comment, make_coupled_machine(sampler, (2, 2, 6), {(0, 2): 400})
    )
    comment = (
        "Frustrated triangle: no state minimizes all three couplings. Catches a shift by a bound."
    )
    triangle = {(3, 4): -400.0, (4, 5): -400.0, (3, 5): -400.0}
    yield make_machine_case(
        "frustrated", comment, make_coupled_machine(sampler, (2, 2, 2), triangle)
    )
    comment = "All three at once, while learning. Catches a clamp on the weights, too."
    fields = make_coupled_machine(sampler, (2, 2, 2), triangle | {(0, 2): 800}) | {
        "patterns": patterns
    }
    yield make_machine_case("run-strong-links", comment, fields | {"eta": 1, "epochs": 2})

    fields = make_coupled_machine(sampler, (3, 2, 1), {})
    fields["weights"] = scale_rows(1e-6, fields["weights"])
    comment = "tau is 1e6. Catches a clipped gradient, or small weights taken for 0."
    yield make_machine_case("huge-tau", comment, fields | {"tau": 1e6})
    comment = "The paper's 40-6 encoder."
    fields = {"weights": sampler.machine((40, 6, 0), False, size=0.02), "outputs": 6, "tau": 10}
    fields |= {"patterns": one_hot(40, off=-1), "probabilities": [1 / 40] * 40}
    yield make_machine_case("run-40-6", comment, fields | {"eta": 0.01, "epochs": 1})


def generate_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    yield from generate_formula_cases(sampler)
    yield from generate_step_cases(sampler)
    yield from generate_run_cases(sampler)
    yield from generate_machine_cases(sampler)

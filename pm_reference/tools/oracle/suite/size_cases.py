"""Edition 3: every size of every op, one at a time.

Each size is sampled just past a common buffer or tile, and again as a multiple of 64.
The other sizes are as small as they can be, which keeps the file small. No case has a
clip or a draw, since among so many numbers one would fall within rounding of its edge.
"""

from collections.abc import Callable, Iterator
from math import sqrt
from typing import NamedTuple

from ....core.sampling import sample_index
from ..schema import Raw
from .generators import (
    OFF_LINE,
    CaseInput,
    CaseSampler,
    Shape,
    SystemSpec,
    make_patterns,
    make_sequence_run,
    make_step,
    make_system,
    name_objective,
)

WIDTH = 256
BATCH = 1024
BITS = 64
UNITS = 32
FREE_UNITS = 10
TILE = 64


class Sizes(NamedTuple):
    """Of any op's case. An op ignores those that it does not have."""

    inputs: int = 1
    hidden: int = 0
    units: int = 1  # code units, a net's outputs, a codeword's bits or a machine's outputs
    predictor_hidden: int = 0
    decoder_hidden: int = 0
    context: int = 0
    batch: int = 2  # patterns, or a code's rows
    steps: int = 2  # of a run or a sequence; a machine's epochs
    sequences: int = 1
    epochs: int = 1  # the predictors'


def get_weight_bound(*fan_ins: int) -> float:
    """Weights within this leave the widest unit unsaturated."""
    return min(1.0, 3 / sqrt(max(fan_ins)))


def sample_probabilities(sampler: CaseSampler, count: int) -> list[float]:
    """Uneven probabilities that are exact in float32, and add up to 1."""
    denominator = 4 << count.bit_length()
    parts = [1] * count
    for _ in range(denominator - count):
        parts[sample_index(count, sampler.rng)] += 1
    return [part / denominator for part in parts]


def make_forward_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    size = get_weight_bound(sizes.inputs, sizes.hidden)
    net = sampler.net(sizes.inputs, Shape(sizes.hidden, direct=True), sizes.units, size)
    return {"net": net, "outputs": sizes.units, "x": sampler.rows(sizes.batch, sizes.inputs, -1, 1)}


def make_objective_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    fields = name_objective("conditioned")
    if sizes.inputs > 1:
        fields = name_objective("combined")
        fields["x"] = sampler.rows(sizes.batch, sizes.inputs)
        fields["z"] = sampler.rows(sizes.batch, sizes.inputs)
    fields["y"] = sampler.rows(sizes.batch, sizes.units)
    fields["P"] = sampler.rows(sizes.batch, sizes.units)
    return fields | {"counts": [1 + sample_index(3, sampler.rng) for _ in range(sizes.batch)]}


def make_target_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    return {"y": sampler.rows(sizes.batch, sizes.units), "shift": -0.25}


def make_code_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    """Words that differ from a common one in few bits, so that each bit matters."""
    [common] = sampler.sample_indices(1, max(sizes.units, 5))
    codewords = [common]
    for i in range(sizes.units):
        if i < 2 or i >= sizes.units - 4 or i % 16 == 0:
            codewords.append([1 - bit if k == i else bit for k, bit in enumerate(common)])
    if sizes.batch > len(codewords):
        codewords += sampler.sample_indices(sizes.batch - len(codewords), len(common))
    return {"codes": codewords, "probabilities": sample_probabilities(sampler, len(codewords))}


def make_spec(sizes: Sizes) -> SystemSpec:
    """Off-line, so that every path carries a gradient, at rates that keep a run stable."""
    has_decoder = sizes.inputs > 1 or sizes.decoder_hidden > 0
    fields = OFF_LINE | name_objective("combined" if has_decoder else "conditioned")
    steps = sizes.steps * sizes.sequences
    fields["predictor_epochs"] = sizes.epochs
    fields["encoder_rate"] = 0.0625 if steps < 32 else 0.015625
    fields["predictor_rate"] = 0.125 if steps * sizes.epochs < 32 else 0.00390625
    widths = (
        sizes.inputs,
        sizes.hidden,
        sizes.units,
        sizes.predictor_hidden,
        sizes.decoder_hidden,
        sizes.context,
    )
    return SystemSpec(
        fields,
        encoder=Shape(sizes.hidden, direct=True),
        predictor=Shape(sizes.predictor_hidden, direct=True),
        decoder=Shape(sizes.decoder_hidden, direct=False) if has_decoder else None,
        units=sizes.units,
        context=sizes.context,
        size=get_weight_bound(*widths),
    )


def make_sized_step_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    return make_step(sampler, make_spec(sizes), sizes.batch, sizes.inputs)


def make_run(sampler: CaseSampler, sizes: Sizes) -> Raw:
    count = min(sizes.batch, 5)
    order = sampler.sample_indices(sizes.steps, sizes.batch, choices=count)
    fields = make_system(sampler, make_spec(sizes), sizes.inputs, context=0, draw_count=0)
    fields |= make_patterns(sampler, count, sizes.inputs) | {"order": order}
    if sizes.batch > count:
        fields["counts"] = sampler.row(count, 2 / sizes.batch, 8 / sizes.batch)
    return fields


def make_sized_sequence_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    """With a context, the inputs are as wide as it is, and there is chunking."""
    fields = make_sequence_run(
        sampler, make_spec(sizes), [sizes.steps] * sizes.sequences, max(sizes.inputs, sizes.context)
    )
    return fields | {"on_line": True}


def make_boltzmann_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    size = get_weight_bound(sizes.inputs + sizes.units + sizes.hidden) / 2
    weights = sampler.machine((sizes.inputs, sizes.units, sizes.hidden), True, size, digits=3)
    rows = sampler.rows(sizes.batch, sizes.inputs, -2, 2)
    # The first output must tell two patterns apart, or the gradient is only rounding.
    weights[0][sizes.inputs] = weights[sizes.inputs][0] = 0.625
    for row, first_input in zip(rows, [1.5, -1.75]):
        row[0] = first_input
    return {
        "weights": weights,
        "outputs": sizes.units,
        "tau": 1,
        "patterns": rows,
        "probabilities": sample_probabilities(sampler, sizes.batch),
    }


def make_boltzmann_run_input(sampler: CaseSampler, sizes: Sizes) -> Raw:
    return make_boltzmann_input(sampler, sizes) | {
        "eta": 0.5 if sizes.steps < 32 else 0.03125,
        "epochs": sizes.steps,
    }


type InputGenerator = Callable[[CaseSampler, Sizes], Raw]

NETS = {"inputs": WIDTH, "hidden": WIDTH, "units": UNITS, "epochs": WIDTH}
NETS |= {"predictor_hidden": WIDTH, "decoder_hidden": WIDTH}
MACHINES = {"inputs": BITS, "batch": WIDTH, "hidden": FREE_UNITS}

# For each op: its generator, and the size that each of its sizes must pass.
SIZE_LIMITS_BY_OP: dict[str, tuple[InputGenerator, dict[str, int]]] = {
    "forward": (
        make_forward_input,
        {"inputs": WIDTH, "hidden": WIDTH, "units": WIDTH, "batch": BATCH},
    ),
    "objective": (make_objective_input, {"inputs": WIDTH, "units": UNITS, "batch": BATCH}),
    "target": (make_target_input, {"units": UNITS, "batch": BATCH}),
    "code": (make_code_input, {"units": BITS, "batch": BATCH}),
    "step": (make_sized_step_input, NETS | {"context": WIDTH, "batch": BATCH}),
    "run": (make_run, NETS | {"batch": BATCH, "steps": WIDTH}),
    "sequence_run": (
        make_sized_sequence_input,
        NETS | {"context": WIDTH, "steps": WIDTH, "sequences": BITS},
    ),
    "boltzmann": (make_boltzmann_input, MACHINES),
    "boltzmann_run": (make_boltzmann_run_input, MACHINES | {"units": FREE_UNITS, "steps": WIDTH}),
}
OVERFLOW_COMMENT = (
    "Catches a buffer that is too small, a dropped remainder, or a tile that overwrites one."
)
ALIGNMENT_COMMENT = "Catches a dropped last lane, or an incorrect fast path for aligned shapes."


def generate_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    for op, (generate, limits) in SIZE_LIMITS_BY_OP.items():
        for size, limit in limits.items():
            past = limit + 1 + 2 * sample_index(limit // 64 + 1, sampler.rng)
            aligned = 6 if limit == FREE_UNITS else TILE  # 6 units have 64 states
            for suffix, value, purpose in (
                ("past", past, OVERFLOW_COMMENT),
                ("64", aligned, ALIGNMENT_COMMENT),
            ):
                if suffix == "64" and size == "units" and op in ("run", "sequence_run"):
                    continue  # their weights would fill a fifth of the file
                fields = generate(sampler, Sizes()._replace(**{size: value}))
                comment = f"Size: {size.replace('_', ' ')} = {value}. {purpose}"
                yield CaseInput(f"{op}-{size}-{suffix}", op, comment, fields)

        # All sizes at once, so that many seeds try many shapes.
        sizes = {
            size: 1 + sample_index(min(9, limit // 2), sampler.rng)
            for size, limit in limits.items()
        }
        fields = generate(sampler, Sizes()._replace(**sizes))
        yield CaseInput(f"{op}-any-shape", op, f"Random sizes: {sizes}.", fields)

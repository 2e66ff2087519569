"""Edition 4's random cases: sizes that matter only together with another size or an option."""

from collections.abc import Iterator

from .generators import (
    ON_LINE,
    SHALLOW,
    STOCHASTIC,
    CaseInput,
    CaseSampler,
    SystemSpec,
    make_run,
    make_sequence_run,
)
from .size_cases import ALIGNMENT_COMMENT, OVERFLOW_COMMENT, SIZE_LIMITS_BY_OP, Sizes

STEP_COUNT = 300
LOW_RATES = {"encoder_rate": 2**-7, "predictor_rate": 2**-5}  # keep s far from a draw or the clip
SIZED_CASES = [
    ("forward", "aligned", Sizes(inputs=64, batch=64), ALIGNMENT_COMMENT),
    ("step", "aligned-inputs", Sizes(inputs=64, batch=64), ALIGNMENT_COMMENT),
    ("step", "aligned-hidden", Sizes(hidden=64, predictor_hidden=64, batch=128), ALIGNMENT_COMMENT),
    ("step", "batch-2081", Sizes(batch=2081), OVERFLOW_COMMENT),
    ("run", "batch-2081", Sizes(batch=2081, steps=1), OVERFLOW_COMMENT),
    ("boltzmann", "13-free-units", Sizes(units=2, hidden=11), OVERFLOW_COMMENT),
]


def generate_cases(sampler: CaseSampler) -> Iterator[CaseInput]:
    for op, name, sizes, comment in SIZED_CASES:
        generate, _ = SIZE_LIMITS_BY_OP[op]
        yield CaseInput(f"{op}-{name}", op, comment, generate(sampler, sizes))

    on_line = SystemSpec(ON_LINE | LOW_RATES, SHALLOW, SHALLOW, units=2, size=0.25)
    fields = make_run(sampler, on_line, [[299], [256], [3], [270]]) | {"counts": [16] * 300}
    yield CaseInput("run-index-past-255", "run", "Catches an order stored in bytes.", fields)

    comment = f"{STEP_COUNT} steps of one pattern. Catches a buffer or a counter of 256 steps."
    order = sampler.sample_indices(STEP_COUNT, 1, choices=5)
    yield CaseInput("run-on-line-long", "run", comment, make_run(sampler, on_line, order))
    stochastic = on_line._replace(fields=STOCHASTIC | LOW_RATES)
    bits = sampler.sample_indices(STEP_COUNT, stochastic.units)
    draws = {"draws": [[0.97 if bit else 0.03 for bit in row] for row in bits]}
    yield CaseInput(
        "run-stochastic-long", "run", comment, make_run(sampler, stochastic, order) | draws
    )
    fields = make_sequence_run(sampler, stochastic, [STEP_COUNT], width=1) | draws
    yield CaseInput("sequence-stochastic-long", "sequence_run", comment, fields)

    codewords = [[(k >> i) & 1 for i in range(9)] for k in [*range(511), 0]]
    fields = {"codes": codewords, "probabilities": [1 / 512] * 512}
    comment = "Only the first and last rows are equal. Catches comparing rows within a tile."
    yield CaseInput("code-distant-duplicates", "code", comment, fields)

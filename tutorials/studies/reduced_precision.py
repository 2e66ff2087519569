"""port.py with TF32's or bfloat16's rounding, emulated without PyTorch or a GPU.

Both round the operands of every matrix product. bfloat16 also rounds its results and the
activations, as PyTorch's autocast does.
"""

from math import frexp, ldexp

import numpy

from ..ports import port
from .mutants import PORT, load

SIGNIFICANT_BITS = {"tf32": 11, "bfloat16": 8}


def round_to_bits(value, bits):
    """Round a number, or every number in nested lists or tuples."""
    if isinstance(value, list | tuple):
        return [round_to_bits(part, bits) for part in value]
    mantissa, exponent = frexp(value)
    return ldexp(round(ldexp(mantissa, bits)), exponent - bits)


def load_reduced_port(precision):
    module = load(PORT)
    bits = SIGNIFICANT_BITS[precision]
    result_bits = bits if precision == "bfloat16" else 24

    def unit(row, x):
        row, x = round_to_bits([row, x], bits)
        net_input = round_to_bits(sum(w * v for w, v in zip(row, [*x, 1])), result_bits)
        return round_to_bits(port.unit([net_input], []), result_bits)

    def backpropagate_layer(rows, x, y, dy):
        rows, x, dy = round_to_bits([rows, x, dy], bits)
        return round_to_bits(port.backpropagate_layer(rows, x, y, dy), result_bits)

    def compute_joint(f, pairs, states):
        weights = round_to_bits(f["weights"], bits)
        return port.compute_joint(f | {"weights": weights}, pairs, round_to_bits(states, bits))

    module.unit = unit
    module.backpropagate_layer = backpropagate_layer
    module.compute_joint = compute_joint
    return module


def answer_cases(cases, precision):
    """Return the cases with a correct port's outputs at this precision."""
    if precision in SIGNIFICANT_BITS:
        return list(map(load_reduced_port(precision).answer, cases))
    return [port.answer(case, numpy.float32 if precision == "float32" else float) for case in cases]

"""How far a correct output may be from the expected one. tutorials/porting.md states the rule."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import frexp, inf, sqrt, ulp
from random import Random
from typing import NamedTuple

from ...core.sampling import sample_uniform
from ...recipes.progress import show_progress
from .ops.base import Op, Output, Outputs, require_finite
from .schema import flatten, is_list

RELATIVE_ROUNDINGS = 64  # of an entry itself
TERM_ROUNDINGS = 8  # of each of its terms
INPUT_ROUNDINGS = 16  # the largest relative perturbation of an input
ENERGY_ROUNDINGS = 4  # and of an energy inside the op
SENSITIVITY_FACTOR = 6  # times the largest change in those evaluations
EXACT_DENOMINATOR = 256  # short multiples of 1/256 are exact, and are not perturbed

type Entries = Sequence[float]  # a field's numbers, in order


class Precision(NamedTuple):
    """The defaults are float32's. The reduced precisions accumulate and store in float32."""

    rounding: float = 2**-24  # u, of an entry or an input
    term_rounding: float = 2**-24  # u', of one term of a sum
    sum_rounding: float = 2**-24  # u'', of one addition
    operand_bits: int = 24
    trial_count: int = 4  # evaluations with perturbed inputs
    typecode: str = "f"  # of stored numbers, for the array module
    min_normal: float = 1.2e-38  # a smaller number may be flushed to 0
    printing_error: float = 0  # relative, of an output as it is written
    input_tolerance: float = 2e-7  # relative, of an input that a port reads and writes back

    @property
    def is_reduced(self) -> bool:
        return self.operand_bits < 24

    def get_storage_error(self, value: float) -> float:
        return max(ulp(value) * (2**29 if self.typecode == "f" else 1) / 2, self.min_normal)


PRECISIONS = {
    # Far wider than float64 needs, so that a case may be printed to 10 digits.
    "float64": Precision(4e-11, 2e-15, 2e-15, 53, 4, "d", 2.3e-308, 1e-9, 1e-9),
    "float32": Precision(),
    "tf32": Precision(rounding=2**-14, term_rounding=2**-14, operand_bits=11, trial_count=12),
    "bfloat16": Precision(rounding=2**-11, term_rounding=2**-11, operand_bits=8, trial_count=12),
}


def pack(numbers: Iterable[float]) -> Entries:
    """Return the numbers in a quarter of the memory of a list."""
    return array("d", numbers)


def subtract_initial(output: Output, entries: Entries | None = None) -> Entries:
    """Return what is compared: for weights their updates, and otherwise the entries themselves."""
    entries = flatten(output.value) if entries is None else entries
    return pack(a - b for a, b in zip(entries, flatten(output.initial))) or entries


def compute_term_errors(op: Op, output: Output, precision: Precision) -> Entries:
    """Return the error that each entry may have even where its terms cancel."""
    error = TERM_ROUNDINGS * (precision.term_rounding + op.get_normalization_error())
    error += (sqrt(output.term_count) / 4 + output.biased_roundings) * precision.sum_rounding
    if isinstance(output.scale, int | float):
        return [error * output.scale] * len(flatten(output.value))
    return pack(error * scale for scale in flatten(output.scale))


def compute_storage_errors(output: Output, precision: Precision, store_count: int) -> Entries:
    """Return each entry's error from being stored `store_count` times, and from being printed."""
    expected = flatten(output.value)
    initial = flatten(output.initial) or [0.0] * len(expected)
    errors = array("d")
    for entry, start, stored_start in zip(expected, initial, array(precision.typecode, initial)):
        storage_error = store_count * precision.get_storage_error(max(abs(entry), abs(start)))
        printing_error = precision.printing_error * abs(entry)
        errors.append(abs(stored_start - start) + storage_error + printing_error)
    return errors


def compute_base_tolerances(op: Op, output: Output, precision: Precision) -> Entries:
    """Return each entry's tolerance in a well-conditioned case."""
    relative = RELATIVE_ROUNDINGS * precision.rounding + op.get_normalization_error()
    relative += output.term_count / 2 * precision.sum_rounding
    term_errors = compute_term_errors(op, output, precision)
    storage_errors = compute_storage_errors(output, precision, output.update_count)
    parts = zip(subtract_initial(output), term_errors, storage_errors, strict=True)
    return pack(relative * abs(entry) + term + storage for entry, term, storage in parts)


class Perturber:
    """Applies small random relative errors. As in rounding, equal numbers stay equal."""

    def __init__(self, precision: Precision, seed: int) -> None:
        self.precision = precision
        self.rng = Random(seed)
        self.perturbed: dict[float, float] = {}

    def sample_noise(self, roundings: float = ENERGY_ROUNDINGS) -> float:
        return roundings * self.precision.rounding * sample_uniform(-1, 1, self.rng)

    def perturb(self, value: object) -> object:
        if is_list(value):
            return [self.perturb(part) for part in value]
        if not isinstance(value, float):
            return value
        is_short = abs(value) <= EXACT_DENOMINATOR and value * EXACT_DENOMINATOR % 1 == 0
        if is_short and frexp(value)[0] * 2**self.precision.operand_bits % 1 == 0:
            return value
        if value not in self.perturbed:
            result = value * (1 + self.sample_noise(INPUT_ROUNDINGS))
            self.perturbed[value] = min(result, 1.0) if value < 1 else result
        return self.perturbed[value]

    def compute_outputs(self, op: Op) -> Outputs:
        changes = {
            name: self.perturb(value) for name, value in vars(op).items() if name not in op.exact
        }
        op = replace(op, **changes)
        if self.precision.is_reduced:  # a unit's own rounding can move it across a threshold
            op = op.shift_thresholds(self.sample_noise(INPUT_ROUNDINGS))
        return require_finite(op.compute_perturbed_outputs(self.sample_noise))


def compute_sensitivities(op: Op, expected: Outputs, precision: Precision) -> dict[str, Entries]:
    """Return, for each entry of each output, its largest change when the inputs are perturbed."""
    before = {name: subtract_initial(output) for name, output in expected.items()}
    changes = {name: pack(0 for _ in entries) for name, entries in before.items()}
    for trial in range(precision.trial_count):
        show_progress(f"check: perturbed evaluation {trial + 1} of {precision.trial_count}")
        try:
            perturbed = Perturber(precision, seed=trial).compute_outputs(op)
        except ValueError:  # the perturbation caused an overflow
            return {name: [inf] * len(entries) for name, entries in before.items()}
        for name, entries in before.items():
            differences = (abs(a - b) for a, b in zip(subtract_initial(perturbed[name]), entries))
            changes[name] = pack(map(max, changes[name], differences))
    return changes

"""Comparing one case's actual outputs with the expected ones."""

from array import array
from functools import cached_property
from math import log
from operator import gt, truediv
from typing import NamedTuple

from ...core.autograd import Vector
from ...validation.values import format_value
from .ops.base import Op, Outputs
from .schema import Tree, flatten, is_list, to_builtin, validate_object
from .tolerances import (
    PRECISIONS,
    SENSITIVITY_FACTOR,
    Entries,
    compute_base_tolerances,
    compute_sensitivities,
    compute_storage_errors,
    compute_term_errors,
    pack,
    subtract_initial,
)

AGREES = "agrees"
WRONG = "wrong"
UNDECIDABLE = "undecidable"
MAX_CONCLUSIVE_ERROR = 0.1  # of a field's largest entry
MAX_FLOAT = 1e308


class Comparison(NamedTuple):
    status: str
    reason: str = ""
    error_ratio: float = 0.0  # the largest error, as a fraction of its tolerance
    is_informative: bool = False  # whether an output of all zeros would have been wrong


def find_shape_mismatch(actual: object, expected: object, entries: Vector) -> str:
    """Describe where `actual` lacks the expected shape or type. Append its numbers to `entries`."""
    actual = to_builtin(actual)
    if is_list(expected):
        if not is_list(actual) or len(actual) != len(expected):
            return f" is {format_value(actual)}, expected a list of {len(expected)}"
        for i, (actual_part, expected_part) in enumerate(zip(actual, expected)):
            if mismatch := find_shape_mismatch(actual_part, expected_part, entries):
                return f"[{i}]{mismatch}"
        return ""
    is_same_type = isinstance(actual, bool) == isinstance(expected, bool)
    if isinstance(actual, int | float) and is_same_type and abs(actual) <= MAX_FLOAT:
        entries.append(actual)
        return ""
    return f" is {format_value(actual)}, expected {expected}"


def format_index_path(tree: Tree, k: int) -> str:
    """Return the indices of the k-th entry of nested lists, such as [2][0]."""
    if isinstance(tree, int | float):
        return ""
    for i, part in enumerate(tree):
        size = len(flatten(part))
        if k < size:
            return f"[{i}]{format_index_path(part, k)}"
        k -= size
    raise IndexError(k)


class Comparator:
    """Compares outputs with the expected ones, for one case at one precision."""

    def __init__(self, op: Op, expected: Outputs, precision: str) -> None:
        self.op = op
        self.expected = expected
        self.precision = PRECISIONS[precision]
        self.base_tolerances: dict[str, Entries] = {}  # by field, filled on first use

    @cached_property
    def sensitivities(self) -> dict[str, Entries]:
        """These cost four more evaluations, so they are computed only when needed."""
        return compute_sensitivities(self.op, self.expected, self.precision)

    def get_base_tolerances(self, name: str) -> Entries:
        if name not in self.base_tolerances:
            output = self.expected[name]
            self.base_tolerances[name] = compute_base_tolerances(self.op, output, self.precision)
        return self.base_tolerances[name]

    def compute_tolerances(self, name: str) -> Entries:
        pairs = zip(self.get_base_tolerances(name), self.sensitivities[name])
        return pack(base + SENSITIVITY_FACTOR * change for base, change in pairs)

    def get_magnitude(self, name: str) -> float:
        """Return the field's largest entry, or 0 if that is only our own rounding error."""
        output = self.expected[name]
        magnitude = max(map(abs, subtract_initial(output)), default=0)
        if 0 < magnitude <= max(compute_term_errors(self.op, output, PRECISIONS["float64"])):
            is_noise = magnitude <= SENSITIVITY_FACTOR * max(self.sensitivities[name])
            return 0 if is_noise else magnitude
        return magnitude

    def find_inconclusive_index(self, name: str, errors: Entries) -> int | None:
        """Return the first entry that is within its tolerance, but too far off to agree."""
        output = self.expected[name]
        magnitude = self.get_magnitude(name)
        if output.is_gradient and magnitude > 0:  # so that no tolerance hides a dropped update
            allowed = compute_storage_errors(output, self.precision, store_count=1)
        else:
            allowed = self.get_base_tolerances(name)
        limit = MAX_CONCLUSIVE_ERROR * magnitude
        return next((k for k, error in enumerate(errors) if error > limit + allowed[k]), None)

    def compare_field(self, name: str, raw: object) -> Comparison:
        output = self.expected[name]
        actual: Vector = []
        if mismatch := find_shape_mismatch(raw, output.value, actual):
            return Comparison(WRONG, f"output.{name}{mismatch}{self.find_hint(name, raw)}")
        expected = flatten(output.value)

        def describe(k: int) -> str:
            path = f"output.{name}{format_index_path(output.value, k)}"
            return f"{path} is {actual[k]}, expected {expected[k]}"

        if isinstance(output.value, bool):
            is_marginal = output.flag_margin <= output.term_count * self.precision.sum_rounding / 2
            status = AGREES if actual == expected else UNDECIDABLE if is_marginal else WRONG
            return Comparison(status, describe(0), is_informative=True)

        # A float32 may be written exactly, or in its shortest form.
        triples = zip(actual, array(self.precision.typecode, actual), expected)
        errors = pack(min(abs(a - b), abs(stored - b)) for a, stored, b in triples)
        tolerances = self.get_base_tolerances(name)
        if any(map(gt, errors, tolerances)):
            tolerances = self.compute_tolerances(name)
        ratios = pack(map(truediv, errors, tolerances))
        if (k := next((k for k, ratio in enumerate(ratios) if ratio > 1), None)) is not None:
            reason = f"{describe(k)} (tolerance {tolerances[k]:.2g}){self.find_hint(name, raw)}"
            return Comparison(WRONG, reason)
        if (k := self.find_inconclusive_index(name, errors)) is not None:
            return Comparison(UNDECIDABLE, describe(k))
        is_informative = any(map(gt, map(abs, subtract_initial(output)), tolerances))
        return Comparison(AGREES, "", max(ratios, default=0), is_informative)

    def find_hint(self, name: str, raw: object) -> str:
        """Say whether a wrong field is the expected one times a common factor, or transposed."""
        batch = self.op.get_batch_size()
        factors = {"2": 2, "1/2": 0.5, "-1": -1, "ln 2": log(2), "1/ln 2": 1 / log(2)}
        factors |= {f"the batch size, {batch}": batch, "1 / the batch size": 1 / batch}
        hints = []
        actual: Vector = []
        if not find_shape_mismatch(raw, self.expected[name].value, actual) and any(actual):
            hints = [
                f"times {k}"
                for k, factor in factors.items()
                if self.is_multiple(name, actual, factor)
            ]
        if self.is_transposed(name, raw):
            hints.append("transposed")
        subject = (
            "Its update is the expected one"
            if self.expected[name].initial
            else "It is the expected value"
        )
        return f". {subject} {' or '.join(hints)}" if hints else ""

    def is_multiple(self, name: str, actual: Vector, factor: float) -> bool:
        """Whether `actual` is the expected value times `factor`, and that value is not near 0."""
        output = self.expected[name]
        tolerances = self.compute_tolerances(name)
        expected = subtract_initial(output)
        if all(abs(b) <= tolerance for b, tolerance in zip(expected, tolerances)):
            return False
        triples = zip(subtract_initial(output, actual), expected, tolerances)
        return all(abs(a / factor - b) <= tolerance for a, b, tolerance in triples)

    def is_transposed(self, name: str, raw: object) -> bool:
        expected = self.expected[name].value
        if isinstance(expected, int | float):
            return False
        rows = [row for row in expected if not isinstance(row, int | float)]
        actual: Vector = []
        if len(set(map(len, rows))) != 1 or find_shape_mismatch(raw, list(zip(*rows)), actual):
            return False
        restored = flatten([actual[i :: len(rows)] for i in range(len(rows))])
        return self.is_multiple(name, restored, factor=1)

    def compare(self, raw_output: object) -> Comparison:
        """Return the first wrong field in order of computation, or else the first undecidable."""
        main = [name for name in self.op.main if self.expected[name].value != []]
        actual = validate_object("output", raw_output, allowed=self.expected, required=main)
        results = {}
        for name in filter(actual.__contains__, self.expected):
            results[name] = self.compare_field(name, actual[name])
            if results[name].status == WRONG:
                return results[name]
        for result in results.values():
            if result.status == UNDECIDABLE:
                return result
        is_informative = any(results[name].is_informative for name in main)
        if not is_informative and any(map(self.get_magnitude, main)):
            return Comparison(UNDECIDABLE, "every main output is smaller than its tolerance")
        return max(results.values(), key=lambda result: result.error_ratio)

"""Check another implementation's outputs. tutorials/porting.md is the specification.

In a port's own tests:  check([{"op": ..., "input": ..., "output": ...}], "float32")
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ...recipes.progress import show_progress
from ...validation.values import require, validate_sequence
from . import suite
from .case_reader import Located, at_line, read_case, require_cases
from .ops.base import require_finite
from .reports import PASS, check_cases, validate_ops
from .schema import Raw, Tree, flatten

__all__ = ["answer", "check", "list_cases"]

MAX_FULL_OUTPUT_SIZE = 300  # a suite case with more numbers lists only its main outputs
FIRST_EDITION_WITH_LARGE_CASES = 3


def number_cases(cases: Iterable[object]) -> Iterator[Located]:
    require(not isinstance(cases, dict), "cases must be a list; for one, pass [case]")
    return enumerate(validate_sequence("cases", cases, "a list of cases"), start=1)


def round_to_10_digits(tree: Tree) -> Tree:
    if isinstance(tree, int | float):
        return float(f"{tree:.10g}") if isinstance(tree, float) else tree
    return [round_to_10_digits(part) for part in tree]


def fill_outputs(cases: Iterable[Located], limit_work: bool = True) -> Iterator[Raw]:
    """Yield each case with its expected output."""
    for line, raw in require_cases(cases):
        show_progress(f"answer: line {line:,}")
        try:
            with at_line(line):
                case = read_case(raw, limit_work)
                expected = require_finite(case.input.compute_outputs())
        finally:
            show_progress("")
        output = {name: field.value for name, field in expected.items()}
        tag = suite.parse_tag(case.name)
        is_large = len(flatten(list(output.values()))) > MAX_FULL_OUTPUT_SIZE
        if tag and tag.edition >= FIRST_EDITION_WITH_LARGE_CASES and is_large:
            output = {name: round_to_10_digits(output[name]) for name in case.input.main}
        yield case.raw | {"output": output}


def answer(cases: Iterable[object], limit_work: bool = True) -> list[dict[str, Any]]:
    """Return the cases with their expected outputs."""
    return list(fill_outputs(number_cases(cases), limit_work))


def list_cases(ops: Iterable[str] | None = None, seed: int = 0) -> list[dict[str, Any]]:
    """Return the suite's cases of these ops, or of all ops, without outputs."""
    claimed = validate_ops(ops)
    return [case for case in suite.generate_cases(seed) if case["op"] in claimed]


def check(
    cases: Iterable[object],
    precision: str = "float64",
    ops: Iterable[str] | None = None,
    limit_work: bool = True,
    require_complete: bool = True,
) -> str:
    """Return the report, or raise it as an AssertionError unless the cases pass.

    cases             dictionaries with "op", "input" and "output", made of lists or arrays
    precision         "float64", "float32", "tf32" or "bfloat16"
    ops               the ops that a partial port implements; None means all
    limit_work        whether to reject a case that would take long, or much memory
    require_complete  whether one case of the suite requires all the others
    """
    located = number_cases(cases)
    lines, exit_code = check_cases(located, precision, ops, limit_work, require_complete)
    if exit_code != PASS:
        raise AssertionError("\n".join(lines))
    return "\n".join(lines)

"""A file with one case of the suite must have them all, with their inputs unchanged."""

from collections.abc import Collection

from ...validation.values import format_value, require
from . import suite
from .case_reader import Case, read_case
from .schema import Raw, is_list, is_number

MAX_SEEDS = 200  # in one file
MAX_PRINTING_ERROR = 1e-2  # relative: a larger difference is not just from too few digits
ADVICE = "for a case of your own, use an id without the part from @"


def find_difference(actual: object, expected: object, tolerance: float) -> str:
    """Describe the first entry of an input that differs from the suite's, or return ""."""
    if is_list(expected) and is_list(actual) and len(actual) == len(expected):
        for i, (actual_part, expected_part) in enumerate(zip(actual, expected)):
            if difference := find_difference(actual_part, expected_part, tolerance):
                return f"[{i}]{difference}"
        return ""
    advice = ADVICE
    if isinstance(expected, float) and is_number(actual):
        if abs(actual - expected) <= tolerance * abs(expected):
            return ""
        if abs(actual - expected) <= MAX_PRINTING_ERROR * abs(expected):
            advice = "write the inputs with more digits, such as %.17g"
    difference = f" is {format_value(actual)}, but the suite's is {format_value(expected)}"
    return "" if actual == expected else f"{difference}; {advice}"


def find_input_change(case: Case, original: Case, tolerance: float) -> str:
    """Describe how a case with a suite's id differs from the suite's, or return ""."""
    actual = vars(case.input)
    for name, expected in vars(original.input).items():
        if difference := find_difference(actual[name], expected, tolerance):
            return f"input.{name}{difference}"
    return ""


class CompletenessTracker:
    """Tracks the cases of the claimed ops, for each edition and seed that a file names."""

    def __init__(self, ops: Collection[str]) -> None:
        self.ops = ops
        self.suites: dict[suite.SuiteTag, dict[str, Raw]] = {}  # the cases by their ids
        self.seen: set[str] = set()

    def find_original(self, case: Case, tag: suite.SuiteTag) -> Case | None:
        """Mark the suite's case with this id and op as seen, and return it."""
        if tag not in self.suites:
            require(len(self.suites) < MAX_SEEDS, f"id: over the limit of {MAX_SEEDS} suite seeds")
            cases = suite.generate_cases(tag.seed, tag.edition)
            self.suites[tag] = {str(raw["id"]): raw for raw in cases if raw["op"] in self.ops}
        raw = self.suites[tag].get(case.name)
        if raw is None or raw["op"] != case.op:
            return None
        self.seen.add(case.name)
        return read_case(raw)

    def list_missing(self, op: str) -> list[str]:
        cases = [*cases.items() for cases in self.suites.values()]
        return [name for name, raw in cases if raw["op"] == op and name not in self.seen]

    def is_outdated(self) -> bool:
        return max((tag.edition for tag in self.suites), default=suite.EDITION) < suite.EDITION

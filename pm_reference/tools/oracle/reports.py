"""Checking a file of cases, and reporting the cause of its failures."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...recipes.progress import show_progress
from ...validation.values import require, validate_sequence
from . import suite
from .case_reader import Case, Located, at_line, read_case, require_cases
from .comparison import AGREES, UNDECIDABLE, WRONG, Comparator, Comparison
from .completeness import ADVICE, CompletenessTracker, find_input_change
from .ops import OPS
from .ops.base import require_finite
from .schema import is_list, one_of
from .tolerances import PRECISIONS

MISSING = "missing"
EXCLUDED = "undecidable and excluded"  # a suite case, at a reduced precision
PASS = 0
FAIL = 1
UNDECIDED = 3
MAX_DETAILS_PER_OP = 3


class Report(NamedTuple):
    lines: list[str]  # the problems, a line for each op, and then the status
    exit_code: int


def validate_ops(ops: Iterable[str] | None) -> list[str]:
    if ops is None:
        return list(OPS)
    names = ops.split(",") if isinstance(ops, str) else validate_sequence("ops", ops, "op names")
    names = [one_of(OPS)("ops", str(name).strip()) for name in names]
    require(names, "ops must not be empty")
    return [op for op in OPS if op in names]


def describe_options(case: Case) -> dict[str, str]:
    """Return a predicate for each input field that holds for this case, such as margin!=0."""
    options = {}
    for name, value in vars(case.input).items():
        if isinstance(value, bool | str):
            options[name] = f"{name}={json.dumps(value)}"
        else:  # a count, a number or a list: is it the trivial one?
            trivial: object = [] if is_list(value) else 1 if isinstance(value, int) else 0
            options[name] = f"{name}{'=' if value == trivial else '!='}{trivial}"
    return options


class Checker:
    """Accumulates the results of a file's cases, without keeping the cases."""

    def __init__(self, precision: str, ops: list[str]) -> None:
        self.precision = one_of(PRECISIONS)("precision", precision)
        self.counts: dict[str, Counter[str]] = {op: Counter() for op in ops}
        self.tracker = CompletenessTracker(ops)
        self.details: list[str] = []
        self.excluded: list[str] = []
        self.max_error_ratio = 0.0
        self.shared_options: set[tuple[str, str]] | None = None  # of all failures
        self.passing_options: dict[str, set[tuple[str, str]]] = {op: set() for op in ops}

    def compare(self, case: Case, explain: bool) -> Comparison:
        """If `explain`, also find the highest precision at which a wrong output would pass."""
        expected = require_finite(case.input.compute_outputs())
        actual = case.raw.get("output")
        result = Comparator(case.input, expected, self.precision).compare(actual)
        if result.status == UNDECIDABLE:
            cause = f"this case is too ill-conditioned at {self.precision}"
            return result._replace(reason=f"undecidable: {result.reason}; {cause}")
        if result.status == WRONG and explain:
            names = list(PRECISIONS)
            for lower in names[names.index(self.precision) + 1 :]:
                if Comparator(case.input, expected, lower).compare(actual).status == AGREES:
                    return result._replace(reason=f"{result.reason}. It passes --precision {lower}")
        return result

    def add_case(self, line: int, case: Case) -> None:
        tag = suite.parse_tag(case.name)
        original = self.tracker.find_original(case, tag) if tag else case
        if case.op not in self.counts:
            return
        counts = self.counts[case.op]
        precision = PRECISIONS[self.precision]
        if original is None:
            result = Comparison(WRONG, f"the suite has no such case of this op; {ADVICE}")
        elif tag and (change := find_input_change(case, original, precision.input_tolerance)):
            result = Comparison(WRONG, change)
        else:
            case = original._replace(raw=case.raw)  # with the suite's exact input and its comment
            result = self.compare(case, explain=counts[WRONG] < MAX_DETAILS_PER_OP)

        status = (
            EXCLUDED
            if tag and precision.is_reduced and result.status == UNDECIDABLE
            else result.status
        )
        counts[status] += 1
        options = set(describe_options(case).items())
        if status == AGREES:
            self.max_error_ratio = max(self.max_error_ratio, result.error_ratio)
            self.passing_options[case.op] |= options
        elif status == EXCLUDED:
            self.excluded.append(case.name)
        elif counts[status] <= MAX_DETAILS_PER_OP:
            self.details.append(f"line {line}, {case.name!r}: {result.reason}")
            if case.comment:
                self.details.append(f"    comment: {case.comment!r}")
        if status == WRONG:
            previous = options if self.shared_options is None else self.shared_options
            self.shared_options = previous & options

    def add_missing(self, must_have_each_op: bool) -> None:
        for op, counts in self.counts.items():
            if names := self.tracker.list_missing(op):
                counts[MISSING] = len(names)
                self.details.append(f"missing from {op}: {len(names)}, starting with {names[0]}")
            elif must_have_each_op and counts.total() == 0:
                counts[MISSING] = 1
                self.details.append(f"missing from {op}: it is claimed, but has no case")

    def format_notes(self, totals: Counter[str]) -> list[str]:
        notes = []
        # An option suggests a cause only if a failing op agrees under another value of it.
        passing = {*self.passing_options[op] for op in self.counts if self.counts[op][WRONG]}
        options = sorted(
            option
            for name, option in self.shared_options or ()
            if any(name == other and option != value for other, value in passing)
        )
        if totals[WRONG] > 1 and options:
            notes.append(f"{totals[WRONG]} failures, all with {', '.join(options)}")
        if self.excluded:
            notes.append(f"Undecidable, and excluded: {', '.join(self.excluded)}")
        if self.tracker.is_outdated():
            notes.append(f"Edition {suite.EDITION} of the suite is stricter: see `vectors`.")
        return notes

    def build_report(self, is_complete: bool) -> Report:
        lines = list(self.details)
        for op in OPS:
            summary = format_counts(self.counts[op]) if self.counts.get(op) else "no cases"
            lines.append(f"{op:14} {summary if op in self.counts else 'not claimed'}")
        totals = sum(self.counts.values(), Counter())
        lines += self.format_notes(totals)

        is_suite = self.tracker.suites and is_complete
        scope = "the whole suite" if is_suite else "not the current suite"
        if len(self.counts) < len(OPS):
            scope = f"{"the suite's" if is_suite else 'selected'} cases of {', '.join(self.counts)}"
        summary = f"{format_counts(totals, f' at {self.precision}')} ({scope})"
        if totals[WRONG] or totals[MISSING]:
            return Report([*lines, f"FAIL: {summary}"], FAIL)
        if totals[UNDECIDABLE]:
            return Report([*lines, f"UNDECIDED: {summary}"], UNDECIDED)
        ratio = f"The worst error is at most {self.max_error_ratio:.2g} of its tolerance."
        return Report([*lines, ratio, f"PASS: {summary}"], PASS)


def format_counts(counts: Counter[str], suffix: str = "") -> str:
    statuses = (WRONG, MISSING, UNDECIDABLE, EXCLUDED)
    problems = [f"{counts[status]} {status}" for status in statuses if counts[status]]
    return ", ".join([f"{counts[AGREES]} of {counts.total()} agree{suffix}", *problems])


def check_cases(
    cases: Iterable[Located],
    precision: str,
    ops: Iterable[str] | None,
    limit_work: bool = True,
    require_complete: bool = True,
) -> Report:
    """Compare every case of the claimed ops. An invalid case raises ValueError."""
    checker = Checker(precision, validate_ops(ops))
    try:
        for line, raw in require_cases(cases):
            show_progress(f"check: line {line:,}")
            with at_line(line):
                checker.add_case(line, read_case(raw, limit_work))
    finally:
        show_progress("")
    if require_complete:
        checker.add_missing(must_have_each_op=ops is not None)
    return checker.build_report(require_complete)

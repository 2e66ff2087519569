"""Small mechanical changes to a port, and whether the oracle detects them."""

import ast
from functools import cache
from pathlib import Path
from types import ModuleType

from pm_reference.tools.oracle import suite
from pm_reference.tools.oracle.case_reader import read_case
from pm_reference.tools.oracle.comparison import WRONG, Comparator

PORT_FILE = Path(__file__).parents[1] / "ports" / "port.py"
PORT, _ = PORT_FILE.read_text(encoding="utf-8").split("if __name__")

NUMERIC_ERRORS = (ArithmeticError, ValueError)  # overflow, division by 0, and log(0)
# A mechanical change to an index or a condition can also raise these.
CRASH_ERRORS = (*NUMERIC_ERRORS, LookupError, TypeError, MemoryError, UnboundLocalError)

OTHER_OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.USub: [ast.UAdd],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}


def list_other_constants(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1, value - 1] + ([value * 2] if value % 1 != 0 else [])
    return []


def list_changes(node):
    """(field, new value) for each change of an operator, constant, index or test."""
    changes = []
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.UnaryOp | ast.BoolOp):
        for operator in OTHER_OPERATORS.get(type(node.op), []):
            changes.append(("op", operator()))
    if isinstance(node, ast.Compare):
        for operator in OTHER_OPERATORS.get(type(node.ops[0]), []):
            changes.append(("ops", [operator(), *node.ops[1:]]))
    if isinstance(node, ast.Constant):
        changes += [("value", value) for value in list_other_constants(node.value)]
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Name):
        changes += [("slice", ast.Constant(0)), ("slice", ast.Constant(-1))]
    if isinstance(node, ast.If | ast.IfExp):
        changes += [("test", ast.Constant(True)), ("test", ast.Constant(False))]
    return changes


def list_mutations(source):
    """Every single change to the source, as (which node, which of its changes)."""
    mutations = []
    for position, node in enumerate(ast.walk(ast.parse(source))):
        mutations += [(position, k) for k in range(len(list_changes(node)))]
    return mutations


def apply_mutation(source, mutation):
    """The changed source, and a line that says what changed."""
    position, k = mutation
    tree = ast.parse(source)
    node = list(ast.walk(tree))[position]
    before = ast.unparse(node).splitlines()[0]
    field, value = list_changes(node)[k]
    setattr(node, field, value)
    after = ast.unparse(node).splitlines()[0]
    return ast.unparse(tree), f"line {node.lineno}: {before}  ->  {after}"


def load(source):
    module = ModuleType("changed_port")
    exec(source, vars(module))
    return module


def make_comparators(cases, precision):
    """Pair each case with its comparator, so that the expected outputs are computed once."""
    pairs = []
    for case in cases:
        op = read_case(case, limit_work=False).input
        pairs.append((case, Comparator(op, op.compute_outputs(), precision)))
    return pairs


@cache
def get_suite_comparators(precision="float64", edition=suite.EDITION):
    return make_comparators(suite.generate_cases(edition=edition), precision)


def find_first_failure(port, comparators, expected_errors=NUMERIC_ERRORS):
    """Return the id of the first case that the port fails, or None.

    Only `expected_errors` count as a failure. Any other exception propagates, so that a
    mutation whose replacement text is stale cannot pass as a detected one.
    """
    for case, comparator in comparators:
        try:
            output = port.answer(case)["output"]
        except expected_errors:
            return case["id"]
        if comparator.compare(output).status == WRONG:
            return case["id"]
    return None

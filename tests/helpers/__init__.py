"""What several test files share."""

import json
import subprocess
import sys
from pathlib import Path

from hypothesis import strategies as st
from pytest import approx

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "pm_reference"]
seeds = st.integers(0, 10**6)


def run_cli(*arguments, stdin=b"", **options):
    """The exit code, output and error output of the real command."""
    process = subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, cwd=ROOT, **options
    )
    return process.returncode, process.stdout.decode(), process.stderr.decode()


def read_text(path):
    return (ROOT / path).read_text(encoding="utf-8")


def load_cases(path):
    """The cases in a file of JSON Lines."""
    return [json.loads(line) for line in read_text(path).splitlines()]


def assert_close(a, b, tolerance=1e-7):
    assert [len(row) for row in a] == [len(row) for row in b]
    for row_a, row_b in zip(a, b):
        assert list(row_a) == approx(list(row_b), rel=tolerance, abs=tolerance)


def random_rows(rng, rows, columns, low=0.0, high=1.0):
    table = []
    for _ in range(rows):
        table.append([rng.uniform(low, high) for _ in range(columns)])
    return table


def map_elementwise(function, *tables):
    """The function applied to the entries that are at the same index of each table."""
    return [list(map(function, *rows)) for rows in zip(*tables, strict=True)]


def scale_matrix(factor, table):
    return map_elementwise(lambda entry: factor * entry, table)


def infer_gradient(before, after, rate):
    """The gradient that an update at this rate must have used."""
    return map_elementwise(lambda old, new: (new - old) / rate, before, after)

"""The core stands alone: a copy of its directory trains both papers' systems."""

import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

BOTH_PAPERS = """
from itertools import islice
from random import Random
from mine.boltzmann import Machine, random_weights
from mine.settings import OFF_LINE
from mine.training import encode, train

x = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
state = next(islice(train(x, OFF_LINE, [1, 1, 1, 1], Random(1)), 300, None))
print(sorted([round(y_i, 1) for y_i in encode(state, x_p)] for x_p in x))

signs = [[2 * bit - 1 for bit in x_p] for x_p in x]
machine = Machine(random_weights((4, 2, 0), False, Random(0)), signs, 2)
for _ in range(200):
    machine = machine.updated()
print(sorted(machine.codes), machine.certainty > 0.99)
"""


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(ROOT / "pm_reference/core", tmp_path / "mine")


def run_with_copy(copy):
    """With -S and -E, nothing but the standard library and the copy can be imported."""
    command = [sys.executable, "-S", "-E", "-c", BOTH_PAPERS]
    return subprocess.run(command, cwd=copy.parent, capture_output=True, text=True)


def test_copy_of_core_trains_both_systems(copy):
    assert run_with_copy(copy).stdout.splitlines() == [
        "[[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]]",
        "[[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]] True",
    ]


@pytest.mark.parametrize(
    ("file", "definition"),
    [
        ("autograd.py", "1.0 / (1.0 + math.exp(-x))"),
        ("networks.py", "w[j] * x_j"),
        ("networks.py", "grad * y * (1.0 - y)"),
        ("objectives.py", "count * residual * residual"),
        ("boltzmann.py", "(L - mean_L))"),
    ],
)
def test_edits_to_copy_take_effect(copy, file, definition):
    source = (copy / file).read_text(encoding="utf-8")
    assert source.count(definition) == 1
    edited = source.replace(definition, f"{definition} / 0")
    (copy / file).write_text(edited, encoding="utf-8")
    assert "ZeroDivisionError" in run_with_copy(copy).stderr

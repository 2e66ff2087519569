"""tutorials/replay.md is true, and is enough for a port to repeat our runs."""

import re
import subprocess
import sys

import pytest
from helpers import ROOT, read_text

from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.experiments.infomax import Infomax

ROWS = re.findall(r"\| (\S+) \| (0\.\d{6}) \| (.*) \|", read_text("tutorials/replay.md"))
RUNS = []  # (experiment, seed, step, success)
for name, _, runs in ROWS:
    for seed, step, fails in re.findall(r"(\d+): (\d+)( \(fails\))?", runs):
        RUNS.append((name, int(seed), int(step), not fails))


def test_replay_table_lists_every_experiment():
    assert [name for name, _, _ in ROWS] == list(EXPERIMENTS)
    assert RUNS


@pytest.mark.parametrize(("name", "checkpoint"), [row[:2] for row in ROWS])
def test_checkpoints_match(name, checkpoint):
    task = EXPERIMENTS[name]
    if isinstance(task, Infomax):
        value = task._replace(budget=20).run(seed=0).information
    else:
        value = task._replace(budget=100).run(seed=0).codes[0][0]
    assert f"{value:.6f}" == checkpoint


@pytest.mark.parametrize(("name", "seed", "step", "success"), RUNS)
def test_pinned_runs_match(name, seed, step, success):
    run = EXPERIMENTS[name].run(seed)
    assert (run.steps, run.success) == (step, success)


@pytest.mark.parametrize(
    ("name", "seed", "step"), [run[:3] for run in RUNS if run[0] in ("12.1-1", "12.1-2")]
)
def test_example_port_replays_pinned_runs(name, seed, step):
    replay = [sys.executable, ROOT / "tutorials/ports/replay.py", name, str(seed)]
    assert subprocess.check_output(replay, text=True) == f"success {step}\n"

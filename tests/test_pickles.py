"""Release 0.3.0 wrote the files in pickles/. They are never regenerated."""

import json
import pickle
import subprocess
import sys

import pytest
from helpers import ROOT, assert_close, read_text
from pytest import approx

from pm_reference import encode, load_result
from pm_reference.training import Sample, step

EXPECTED = json.loads(read_text("tests/pickles/expected.json"))


def load_pickle(name):
    return pickle.loads((ROOT / f"tests/pickles/{name}.pickle").read_bytes())


def test_pickled_state_loads():
    expected = EXPECTED["state"]
    assert encode(load_pickle("state"), expected["x"]) == approx(expected["y"])


def test_pickled_recurrent_state_continues_training():
    expected = EXPECTED["recurrent-state"]
    state = step(load_pickle("recurrent-state"), [Sample(expected["x"])])
    assert encode(state, expected["x"]) == approx(expected["y"], rel=1e-12)


def test_pickled_machine_loads():
    machine = load_pickle("machine")
    assert machine.mutual_information() == approx(EXPECTED["machine"]["mutual_information"])
    assert_close(machine.gradient(), EXPECTED["machine"]["gradient"])


def run_migration(old_path, new_path):
    command = [sys.executable, "-m", "tutorials.migrate_pickle", old_path, new_path]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["samples", "ensemble-linear", "ensemble-one-hot"])
def test_migrated_result_gives_same_codewords(name, tmp_path):
    assert run_migration(f"tests/pickles/{name}.pickle", tmp_path / "new.json").returncode == 0
    result = load_result(tmp_path / "new.json")
    assert result.encode(EXPECTED[name]["patterns"]) == EXPECTED[name]["codewords"]
    assert result.codes == EXPECTED[name]["codewords"][: len(result.codes)]
    assert result.job in name and result.job in str(result).lower()


def test_migrated_state_keeps_its_transform(tmp_path):
    run_migration("tests/pickles/result-state.pickle", tmp_path / "new.pickle")
    state = pickle.loads((tmp_path / "new.pickle").read_bytes())
    assert encode(state, EXPECTED["result-state"]["x"]) == approx(EXPECTED["result-state"]["y"])


@pytest.mark.parametrize("old_path", ["README.md", "tests/pickles/machine.pickle", "missing"])
def test_migration_of_other_file_fails_with_one_line(old_path, tmp_path):
    process = run_migration(old_path, tmp_path / "new.json")
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)


def test_migration_does_not_overwrite(tmp_path):
    (tmp_path / "new.json").write_text("existing")
    assert run_migration("tests/pickles/samples.pickle", tmp_path / "new.json").returncode == 1
    assert (tmp_path / "new.json").read_text() == "existing"

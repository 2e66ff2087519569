"""The example ports, through the real command."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from helpers import ROOT, read_text, run_cli

from pm_reference.tools import oracle


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript_port_passes():
    port = ["node", ROOT / "tutorials/ports/boltzmann.mjs"]
    suite_cases = run_cli("vectors", "--no-answers")[1].encode()
    answers = subprocess.check_output(port, input=suite_cases)
    code, out, _ = run_cli("check", "-", "--ops", "boltzmann", stdin=answers)
    assert code == 0 and "PASS: 24 of 24 agree" in out
    assert run_cli("check", "-", stdin=answers)[0] == 1


def test_python_port_passes():
    port = [sys.executable, ROOT / "tutorials/ports/port.py"]
    answers = subprocess.check_output(port, input=read_text("tests/format-1.jsonl").encode())
    code, out, _ = run_cli("check", "-", stdin=answers)
    assert code == 0 and "PASS: 10 of 10 agree" in out


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
def test_pytorch_port_passes():
    answers = subprocess.check_output([sys.executable, ROOT / "tutorials/ports/step_torch.py"])
    code, out, _ = run_cli("check", "-", "--precision", "float32", stdin=answers)
    assert code == 0 and "40 of 40 agree" in out
    code, out, _ = run_cli("check", "-", stdin=answers)
    assert code == 1 and "--precision float32" in out


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_javascript_port_checks_itself_against_vendored_file(tmp_path):
    command = ["node", ROOT / "tutorials/ports/boltzmann.mjs"]
    vectors = read_text("tutorials/ports/vectors.jsonl")
    (tmp_path / "correct.jsonl").write_text(vectors)
    (tmp_path / "changed.jsonl").write_text(vectors.replace('"tau":2,', '"tau":2.01,'))
    assert subprocess.check_output([*command, tmp_path / "correct.jsonl"]) == b"24 of 24 agree\n"
    assert subprocess.run([*command, tmp_path / "changed.jsonl"]).returncode == 1


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_vectorised_pytorch_port_passes(precision):
    from tutorials.ports import port_torch

    assert oracle.check(
        [port_torch.answer(case, precision) for case in oracle.list_cases()], precision
    )

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE
from unittest.mock import patch

import pytest
from helpers import COMMAND, ROOT, read_text, run_cli

from pm_reference import __version__
from pm_reference.tools.cli import main
from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.experiments.outcome import Outcome
from pm_reference.tools.experiments.overrides import apply_overrides
from pm_reference.tools.reproduce import format_summary

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


@pytest.fixture
def call_main(capsys):
    """Like `run_cli`, but in this process, which keeps its own signal handlers."""

    def run(*arguments):
        with patch("signal.signal"):
            code = main([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run


def start_cli(*arguments, **streams):
    streams = {"stdout": PIPE, "stderr": PIPE} | streams
    return subprocess.Popen([*COMMAND, *arguments], cwd=ROOT, start_new_session=True, **streams)


def test_demo_learns_code_and_V_C_increases(call_main):
    code, out, _ = call_main()
    V_C = [float(line.split()[9]) for line in out.splitlines() if "#" in line]
    assert code == 0 and out.splitlines()[-1].startswith("factorial")
    assert V_C[-1] > 2 * V_C[0]


def test_version_matches_changelog():
    assert run_cli("--version") == (0, f"pm-reference {__version__}\n", "")
    assert f"| {__version__} |" in read_text("tutorials/changelog.md")


def test_json_output_matches_serial_runs():
    options = ["--seeds=3", "--first-seed=5", "--json"]
    code, out, err = run_cli("reproduce", "12.1-2", "4-2", *options)
    runs = [json.loads(line) for line in out.splitlines()]
    assert (code, err) == (0, "") and [run["seed"] for run in runs] == [5, 6, 7] * 2
    for run in runs:
        alone = EXPERIMENTS[run["experiment"]].run(run["seed"])
        assert (run["success"], run["steps"]) == (alone.success, alone.steps)
        assert run["codes"] == [list(y) for y in alone.codes]


def test_summary_has_rates_median_and_failures():
    runs = [Outcome(steps, []) for steps in (10, 2000, 9000)]
    runs.append(Outcome(20_000, [], "redundant"))
    row = format_summary("12.1-1", runs)
    assert " ".join(row.split()) == "12.1-1 3/4 8/10 2,000 1 redundant"


def test_set_overrides_setting():
    arguments = ["reproduce", "12.1-2", "--seeds=1", "--json"]
    _, out, _ = run_cli(*arguments, "--set", "shift=0.1", "--set", "budget=15")
    task = EXPERIMENTS["12.1-2"]
    task = task._replace(budget=15, settings=task.settings._replace(shift=0.1))
    assert json.loads(out)["codes"] == [list(y) for y in task.run(0).codes]
    assert apply_overrides(EXPERIMENTS["5-3"], ["lateral=True", "tau=1e2"])[4:6] == (True, 100)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["reproduce", "12.9"], "'12.9'"),
        (["reproduce", "10.1", "--recipe", "tuned"], "'10.1'"),
        (["reproduce", "--seeds", "0"], "--seeds"),
        (["reproduce", "--first-seed", "-1"], "--first-seed"),
        (["check", "no-such-file"], "no-such-file"),
        (["answer", ROOT / "tests"], "tests"),
        (["check", os.devnull], "no cases"),
        (["check", os.devnull, "--precision", "float16"], "--precision"),
        (["check", os.devnull, "--ops", "bolzman"], "'bolzman'"),
        (["reproduce", "--seeds", "many"], "--seeds"),
        (["reproduce", "12.4", "--set", "shfit=0.1"], "got 'shfit'"),
        (["reproduce", "12.4", "--set", "shift"], "must be NAME=VALUE"),
        (["reproduce", "12.4", "--set", "shift=a"], "shift must be a number"),
        (["reproduce", "12.4", "--set", "shift=nan"], "shift must be a number"),
        (["reproduce", "12.4", "--set", "units=1.5"], "units must be an integer"),
        (["reproduce", "12.4", "--set", "on_line=1"], "on_line must be true or false"),
        (["reproduce", "12.4", "--set", "chunking=true"], "chunking"),
        (["reproduce", "4-2", "--set", "shift=0.1"], "got 'shift'"),
        (["reproduce", "4-2", "--set", "tau=-1"], "tau"),
        (["reproduce", "12.5", "--set", "budget=0"], "budget"),
        (["reproduce", "4-2", "--set", "tau=1", "--recipe", "tuned"], "--set"),
    ],
)
def test_invalid_input_exits_2_with_one_line(call_main, arguments, name):
    code, out, err = call_main(*arguments)
    assert (code, out, err.count("\n")) == (2, "", 1) and name in err


def test_oversized_file_is_rejected():
    code, _, err = run_cli("check", "-", stdin=b" " * 50_000_001)
    assert code == 2 and "50 MB" in err


def test_vectors_answer_and_check_round_trip(call_main, tmp_path):
    file = tmp_path / "cases.jsonl"
    _, suite_cases, _ = call_main("vectors", "--seed", "7", "--no-answers")
    assert '"output":' not in suite_cases
    objectives = [line for line in suite_cases.splitlines() if '"op":"objective"' in line]
    file.write_text("\n".join(objectives), encoding="utf-8")
    _, answers, _ = call_main("answer", file)
    file.write_text(answers, encoding="utf-8")
    assert call_main("check", file, "--ops", "objective")[0] == 0

    file.write_text(answers.replace('"value":0.75', '"value":0.375'), encoding="utf-8")
    code, out, _ = call_main("check", file, "--ops", "objective")
    assert code == 1 and "line 1, 'objective-by-hand@suite4-seed7': output.value" in out
    assert out.splitlines()[-1].startswith("FAIL")


def test_ascii_console_escapes_non_ascii_id():
    case = json.loads(read_text("tests/format-1.jsonl").splitlines()[0])
    wrong = json.dumps(case | {"id": "τ", "output": {"y": [[0.25]]}}).encode()
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    code, out, _ = run_cli("check", "-", stdin=wrong, env=ascii_only)
    assert code == 1 and "\\u03c4" in out and "FAIL: 0 of 1" in out


def start_long_run():
    """The process, once its workers are busy, and their /proc directories."""
    process = start_cli("reproduce", "neuron", "12.1-4", "--seeds=2")
    assert [process.stdout.readline()[:6] for _ in range(2)] == [b"experi", b"neuron"]
    return process, find_descendants(Path(f"/proc/{process.pid}"))


def find_descendants(directory):
    found = []
    for other in Path("/proc").glob("[0-9]*"):
        if get_status(other).get("PPid") == directory.name:
            found += [other, *find_descendants(other)]
    return found


def get_status(directory):
    try:
        lines = (directory / "status").read_text().splitlines()
    except OSError:
        return {}
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)


def wait_until_exited(workers):
    for _ in range(300):
        if all(get_status(worker).get("State", "Z")[0] == "Z" for worker in workers):
            return
        time.sleep(0.1)
    pytest.fail("a worker is still running")


@linux
def test_killed_worker_exits_2_with_one_line():
    process, workers = start_long_run()
    os.kill(max(int(worker.name) for worker in workers), signal.SIGKILL)
    _, err = process.communicate(timeout=30)
    assert process.returncode == 2 and err.count(b"\n") == 1 and b"worker" in err
    wait_until_exited(workers)


@linux
@pytest.mark.parametrize(("name", "lines"), [("SIGTERM", 1), ("SIGKILL", 0)])
def test_workers_exit_with_parent(name, lines):
    process, workers = start_long_run()
    process.send_signal(signal.Signals[name])
    _, err = process.communicate(timeout=30)
    assert process.returncode != 0 and err.count(b"pm-reference") == lines
    wait_until_exited(workers)


@posix
def test_sigint_exits_130_without_output():
    process, _ = start_long_run()
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=30) == (b"", b"") and process.returncode == 130


@posix
@pytest.mark.parametrize("delay", [0, 0.01, 0.03, 0.06, 0.1, 0.2])
def test_sigint_during_worker_startup_exits_130(delay):
    with start_cli("reproduce", "12.1-4", "--seeds=2") as process:
        assert process.stdout.readline().startswith(b"experiment")
        time.sleep(delay)
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=30) == (b"", b"")
    assert process.returncode == 130


def test_cli_import_does_not_load_core():
    script = "import sys, pm_reference.tools.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT).split()
    assert b"pm_reference.tools.cli" in loaded and b"pm_reference.core" not in loaded


@posix
@pytest.mark.parametrize("redirection", [">&-", "> /dev/full"])
def test_unwritable_stdout_exits_2(redirection):
    check = shlex.join([*COMMAND, "check", "tests/format-1.jsonl"])
    done = subprocess.run(f"{check} {redirection}", shell=True, cwd=ROOT, stderr=PIPE)
    assert done.returncode == 2 and done.stderr.count(b"\n") == 1


@posix
@pytest.mark.parametrize("arguments", [["vectors"], ["reproduce", "4-2", "--json", "--seeds=9999"]])
def test_broken_pipe_exits_141(arguments):
    with start_cli(*arguments) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait(timeout=30)) == (b"", 141)


@posix
def test_progress_is_shown_on_terminal():
    screen, terminal = os.openpty()
    with start_cli("reproduce", "neuron", "--seeds=2", stderr=terminal) as process:
        process.communicate(timeout=30)
    assert b"neuron: 1 of 2 runs done" in os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)

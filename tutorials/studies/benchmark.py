"""Timings and memory. `time_step` needs  pip install -e ".[benchmark]"."""

import gc
import json
import subprocess
import sys
from contextlib import suppress
from itertools import product
from math import prod
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter, sleep
from unittest.mock import patch

import numpy

from pm_reference import code_by_sorting, learn
from pm_reference.boltzmann import Machine, random_weights
from pm_reference.core import training as core
from pm_reference.recipes import learn_machine
from pm_reference.sequences import train_sequences
from pm_reference.settings import OFF_LINE, ON_LINE
from pm_reference.tools import oracle
from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.experiments.outcome import get_state_after
from pm_reference.tools.oracle import suite
from pm_reference.tools.patterns import one_hot
from pm_reference.training import train

from ..ports import port
from .harness import print_row
from .synthetic_data import SOURCES
lazy from . import baselines

COMMAND = [sys.executable, "-m", "pm_reference"]
ROUNDS = 15
STEPS_IN_A_ROUND = {"12.1-5": 160, "12.1-1": 50, "12.1-4": 4}


def measure_seconds(work, *arguments, **options):
    start = perf_counter()
    work(*arguments, **options)
    return perf_counter() - start


def measure_without_gc(work):
    """With the garbage collector off, which favours micrograd."""
    gc.disable()
    time = measure_seconds(work)
    gc.enable()
    gc.collect()
    return time


def record_first_steps(task, steps):
    """The first state of seed 0, and the rows that its first steps show."""
    with patch.object(core, "step", wraps=core.step) as spy:
        get_state_after(train(task.patterns, task.settings, seed=0), steps)
    calls = [call.args for call in spy.call_args_list]
    first_state, _ = calls[0]
    return first_state, [[sample.x for sample in batch] for _, batch in calls]


def time_step():
    sys.setrecursionlimit(100_000)  # micrograd sorts its graph by recursion
    for name, steps in STEPS_IN_A_ROUND.items():
        task = EXPERIMENTS[name]
        reference = baselines.Reference(task, steps)
        micrograd = baselines.Micrograd(*record_first_steps(task, steps))
        torch = baselines.PyTorch(*record_first_steps(task, steps))
        gc.freeze()  # or the collector's walks through PyTorch's objects would count

        for implementation in reference, micrograd, torch:  # to warm up, and to see them agree
            implementation.run_round()
            assert numpy.allclose(implementation.get_weights(), reference.get_weights(), 0, 1e-9)
        rounds = []
        for _ in range(ROUNDS):
            times = [measure_seconds(reference.run_round), measure_seconds(micrograd.run_round)]
            gc.collect()
            times += [measure_without_gc(micrograd.run_round), measure_seconds(torch.run_round)]
            rounds.append(times)
        our_time, *baseline_times = (median(times) for times in zip(*rounds))
        ratios = [f"{time / our_time:.3g}×" for time in baseline_times]
        print_row(name, f"{our_time / steps * 1e6:,.0f} µs", *ratios)


def measure_check(real, precision):
    answers = [port.answer(case, real) for case in suite.generate_cases()]
    data = "\n".join(json.dumps(case, default=float) for case in answers).encode()
    check = [*COMMAND, "check", "-", "--precision", precision]
    return median(measure_seconds(subprocess.check_output, check, input=data) for _ in range(5))


def time_tasks():
    tasks = {}
    times = [measure_seconds(learn_machine, one_hot(40, -1), 6, seed) for seed in range(20)]
    tasks["`learn_machine` on 40-6, median of 20 seeds"] = median(times)
    counts = [prod(choice) for choice in product(*[(k + 2, 1) for k in range(12)])]
    tasks["sorting, 4,096 counts, factorial"] = measure_seconds(code_by_sorting, counts, 12)
    for patterns, units in (400, 64), (65_536, 16), (65_536, 64):
        zipf = [1 / k for k in range(1, patterns + 1)]
        name = f"sorting, {patterns:,} of Zipf's in {units} units"
        tasks[name] = measure_seconds(code_by_sorting, zipf, units)
    tasks["`check` on the suite, float64"] = measure_check(float, "float64")
    tasks["`check` on the suite, float32"] = measure_check(numpy.float32, "float32")
    for name, time in tasks.items():
        print_row(name, f"{time:.2f} s")


def time_scale():
    rng = Random(0)
    noisy, _ = SOURCES["4 fair factors in 8 reals"](rng).sample_rows(100_000, rng)
    data = [[rng.random() for _ in range(8)] for _ in range(10_000)]
    weights = random_weights((8, 4, 0))
    answers = oracle.answer(suite.generate_cases())
    jobs = {
        "`learn`, from 1,000 noisy rows": lambda k: learn(noisy[: 1000 * k], 4),
        "`learn`, from 10,000": lambda k: learn(noisy[: 10_000 * k], 4),
        "An off-line step, from 100 patterns": lambda k: next(train(data[: 100 * k], OFF_LINE)),
        "An off-line step, from 1,000": lambda k: next(train(data[: 1000 * k], OFF_LINE)),
        "A Boltzmann epoch, from 1,000 patterns": lambda k: Machine(
            weights, data[: 1000 * k], 4
        ).updated(),
        "A sequence, from 5,000 steps": lambda k: get_state_after(
            train_sequences([[[1]] * 5000 * k], ON_LINE), 5000 * k
        ),
        "`check`, from the suite": lambda k: oracle.check(answers * k),
    }
    for name, job in jobs.items():
        small = min(measure_seconds(job, 1) for _ in range(3))
        large = min(measure_seconds(job, 10) for _ in range(2))
        print_row(name, f"{small:.2f} s", f"{large / small:.1f}×")


def find_process_tree(pid):
    """A process and all its descendants, from Linux's /proc."""
    members = [pid]
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in children.read_text().split():
            members += find_process_tree(child)
    return members


def read_peak_megabytes(pid):
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM"):
            return int(line.split()[1]) / 1024
    return 0


def measure_memory():
    """Workers come from a fork server, so only /proc can see them all."""
    everything = [*COMMAND, "reproduce", *EXPERIMENTS, "--seeds", "1"]
    peaks = {}
    with subprocess.Popen(everything, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError):  # a process may end while we look
                for pid in find_process_tree(process.pid):
                    peaks[pid] = max(peaks.get(pid, 0), read_peak_megabytes(pid))
            sleep(0.05)
    sizes = ", ".join(f"{peak:.0f} MB" for peak in peaks.values())
    print_row("Peak memory of each process of `reproduce`", sizes)

"""The command `reproduce`."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import median

from ..recipes.progress import show_progress
from ..validation.values import make_error, require, validate_integer
from .experiments import CATALOG
from .experiments.infomax import Infomax
from .experiments.outcome import Outcome
from .experiments.overrides import apply_overrides
from .experiments.static import Static
from .process_pool import map_in_processes

HEADER = "experiment         here  paper  median steps  failures and notes"
type Runner = Callable[[int], Outcome]  # a function of the seed


def format_summary(name: str, runs: list[Outcome]) -> str:
    """One row of the table."""
    steps = [run.steps for run in runs if run.success]
    failures = Counter(run.failure for run in runs if not run.success)
    notes = [f"{run_count} {failure}" for failure, run_count in failures.items()]
    informations = [run.information for run in runs if run.information is not None]
    certainties = [run.certainty for run in runs if run.certainty is not None]
    if informations:
        notes.append(f"median M / ln N {median(informations):.3f}")
        notes.append(f"median lowest P(code) {median(certainties):.3f}")
    rate = f"{len(steps)}/{len(runs)}"
    paper = CATALOG[name].reported
    median_steps = f"{median(steps):,.0f}" if steps else "-"
    return f"{name:14} {rate:>8} {paper:>6} {median_steps:>13}  {', '.join(notes)}".rstrip()


def format_json(name: str, seed: int, args: Namespace, run: Outcome) -> str:
    fields = {"experiment": name, "seed": seed, "recipe": args.recipe}
    if args.set:
        fields["set"] = args.set
    fields["success"] = run.success
    for field, value in run._asdict().items():
        if value is not None:
            fields[field] = value
    return json.dumps(fields)


def make_runner(name: str, args: Namespace) -> Runner:
    task = CATALOG[name].task
    if args.recipe == "tuned":
        task = CATALOG[name].tuned_task or task
    if args.recipe == "tuned" and isinstance(task, Static | Infomax):
        require(not args.set, "--set must not be combined with --recipe tuned")
        return task.run_tuned
    try:
        return apply_overrides(task, args.set).run
    except ValueError as error:
        raise ValueError(f"--set, for {name}: {error}") from None


def iterate_jobs(runners: list[Runner], seeds: range) -> Iterator[Callable[[], Outcome]]:
    for run in runners:
        for seed in seeds:
            yield partial(run, seed)


def print_results(name: str, seeds: range, results: Iterator[Outcome], args: Namespace) -> None:
    """Print one experiment's results, as they come."""
    runs = []
    for done_count, seed in enumerate(seeds):
        show_progress(f"{name}: {done_count} of {args.seeds} runs done")
        try:
            runs.append(next(results))
        finally:
            show_progress("")
        if args.json:
            print(format_json(name, seed, args, runs[-1]), flush=True)
    if not args.json:
        print(format_summary(name, runs), flush=True)


def reproduce(args: Namespace) -> None:
    """Run experiments on all cores, and print them in order."""
    is_tuned = args.recipe == "tuned"
    available = [name for name, entry in CATALOG.items() if entry.is_tunable or not is_tuned]
    slow = [name for name in available if CATALOG[name].is_slow]
    if is_tuned:  # `learn` is quick on all of its experiments
        slow = [name for name in slow if CATALOG[name].tuned_task]
    skipped = [] if args.names else slow
    names = args.names or [name for name in available if name not in skipped]
    for name in names:
        if name not in available:
            constraint = f"one of {' '.join(available)} for --recipe {args.recipe}"
            raise make_error("NAME", constraint, name)
    first = validate_integer("--first-seed", args.first_seed, minimum=0)
    seeds = range(first, first + validate_integer("--seeds", args.seeds))
    runners = [make_runner(name, args) for name in names]

    if not args.json:
        print(HEADER, flush=True)
    with closing(map_in_processes(iterate_jobs(runners, seeds))) as results:
        for name in names:
            print_results(name, seeds, results, args)
    if skipped:
        command = f"pm-reference reproduce {' '.join(skipped)} --recipe {args.recipe}"
        print(f"The rest take longer: {command}", file=sys.stderr)

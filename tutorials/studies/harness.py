"""What the studies share: running consecutive seeds, timing, and printing a row."""

from functools import partial
from time import process_time

from pm_reference.tools.process_pool import map_in_processes

FIRST_UNSEEN_SEED = 20_000  # the first of the seeds that nobody looked at while tuning `learn`


def map_over_seeds(count, trial, *arguments, first=0, **options):
    """trial(*arguments, seed, **options) for `count` seeds, on all cores."""
    seeds = range(first, first + count)
    jobs = [partial(trial, *arguments, seed, **options) for seed in seeds]
    return list(map_in_processes(jobs))


def time_call(work, *arguments, **options):
    """The work's result, and its seconds of processor time."""
    start = process_time()
    result = work(*arguments, **options)
    return result, process_time() - start


def format_rate(outcomes):
    return f"{sum(outcomes)}/{len(outcomes)}"


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)

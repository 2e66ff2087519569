"""A budget of training steps, and one line of progress on a terminal."""

import sys
from math import inf
from time import monotonic

from ..core.training import State, StateIterator

PROGRESS_DELAY_SECONDS = 2.0
PROGRESS_INTERVAL_SECONDS = 0.25


def show_progress(text: str) -> None:
    """Rewrite the last line of standard error, if that is a terminal."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


class ProgressLine:
    """A context manager that shows progress after a delay, and erases it on exit."""

    def __init__(self) -> None:
        self.next_update = monotonic() + PROGRESS_DELAY_SECONDS
        self.is_visible = False

    def update(self, text: str) -> None:
        if monotonic() >= self.next_update:
            show_progress(text)
            self.next_update = monotonic() + PROGRESS_INTERVAL_SECONDS
            self.is_visible = True

    def __enter__(self) -> ProgressLine:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.is_visible:
            show_progress("")


class StepBudget:
    """Counts presentations against a limit."""

    def __init__(self, limit: float = inf, progress: ProgressLine | None = None) -> None:
        self.limit = limit
        self.progress = progress
        self.presentations = 0

    @property
    def is_exhausted(self) -> bool:
        return self.presentations >= self.limit

    def limit_steps(self, step_count: int) -> int:
        """Return `step_count`, or the remaining budget if that is smaller."""
        return int(min(step_count, self.limit - self.presentations))

    def count_step(self) -> None:
        self.presentations += 1
        if self.progress:
            self.progress.update(f"learn: {self.presentations:,} of {self.limit:,} presentations")

    def run_to_completion(self, run: StateIterator) -> State:
        """Count every step of a run, and return its last state."""
        for state in run:
            self.count_step()
            last_state = state
        return last_state

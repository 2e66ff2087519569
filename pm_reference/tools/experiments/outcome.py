"""The outcome of one run of an experiment, and helpers to step through a run."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ...core.training import State, StateIterator

CHECKPOINT_INTERVAL = 10  # steps


class Outcome(NamedTuple):
    """How one run ended."""

    steps: int
    codes: Sequence[Sequence[float]]
    failure: str = ""  # empty for a success
    information: float | None = None  # a machine's M / ln N
    certainty: float | None = None  # the probability of its least certain code

    @property
    def success(self) -> bool:
        return not self.failure


def get_state_after(run: StateIterator, steps: int) -> State:
    """Advance the run by `steps` steps, and return the last state."""
    return next(islice(run, steps - 1, None))


def iterate_checkpoints(run: StateIterator, budget: int) -> Iterator[tuple[int, State]]:
    """Yield (step count, state) for every tenth step within the budget, and for the last."""
    for steps, state in enumerate(islice(run, budget), start=1):
        if steps % CHECKPOINT_INTERVAL == 0 or steps == budget:
            yield steps, state

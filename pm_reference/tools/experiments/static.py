"""Schmidhuber's experiments on single patterns (§12.1 to §12.4)."""

from random import Random
from typing import NamedTuple

from ...codes import Code
from ...core.autograd import Matrix, Vector, detach_all
from ...core.settings import Settings
from ...core.training import encode, train
from ...recipes.learning import learn_with_nets
from ...validation.data import validate_patterns
from ...validation.values import validate_integer
from .outcome import Outcome, iterate_checkpoints


def get_failure_reason(code: Code) -> str:
    """The first of §3's criteria that a failed run's code violates."""
    if not code.invertible:
        return "not invertible"
    if not code.factorial:
        return "redundant"
    return "not binary"


class Static(NamedTuple):
    patterns: Matrix
    settings: Settings
    budget: int  # epochs off-line, presentations on-line
    counts: Vector | None = None  # how often an epoch shows each pattern; None: once

    def check(self) -> None:
        validate_patterns(self.patterns, self.settings)
        validate_integer("budget", self.budget)

    def get_counts(self) -> Vector:
        return self.counts or [1] * len(self.patterns)

    def run(self, seed: int) -> Outcome:
        """Train as the paper did, until success. Stochastic units must end binary."""
        settings = self.settings
        p = [float(count) for count in self.get_counts()]  # Code is faster on floats
        run = train([detach_all(x) for x in self.patterns], settings, p, Random(seed))
        for steps, state in iterate_checkpoints(run, self.budget):
            code = Code([encode(state, x) for x in self.patterns], p, settings.margin)
            if code.solved() and (code.binary or not settings.stochastic):
                return Outcome(steps, code.y)
        return Outcome(self.budget, code.y, get_failure_reason(code))

    def get_tuned_budget(self) -> int:
        """Half the presentations that the paper allowed its encoder."""
        per_step = 1 if self.settings.on_line else int(sum(self.get_counts()))
        return self.budget * per_step // 2

    def run_tuned(self, seed: int) -> Outcome:
        """`learn`'s nets, on half the paper's budget, restarts included."""
        budget = self.get_tuned_budget()
        result = learn_with_nets(self.patterns, self.settings.units, self.counts, seed, budget)
        if result.real.solved():
            return Outcome(result.presentations, result.real.y)
        return Outcome(budget, result.real.y, get_failure_reason(result.real))

"""The total objective that `learn` and `train_lasting` share."""

from collections.abc import Callable
from dataclasses import dataclass

from ..core.autograd import Number, Vector, detach_all
from ..core.objectives import Signals, conditioned_variance, imbalance, reconstruction_error


@dataclass(frozen=True)
class WeightedObjective:
    """T = α V_C - β I + δ Σ_i (ȳ_i - ½)²: eq. 5, eq. 2 and the last term of §6.3."""

    alpha: float
    beta: float
    delta: float
    target: Callable[[Vector], Vector]  # maps the encoder's input to the decoder's target

    def __call__(self, signals: Signals) -> Number:
        targets = [self.target(detach_all(x)) for x in signals.x]
        T = -self.beta * reconstruction_error(signals._replace(x=targets))
        if self.alpha != 0:
            T += self.alpha * conditioned_variance(signals)
        if self.delta != 0:
            T += imbalance(signals, self.delta)
        return T

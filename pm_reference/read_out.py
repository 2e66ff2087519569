"""Training a supervised read-out (§11). The paper gives no algorithm, so the schedule is ours.

No constant learning rate suits all targets: one that is fast for 0s and 1s oscillates for ever
on a target of 0.5. So the rate is halved whenever an epoch fails to lower the loss enough.
"""

from math import hypot, inf
from random import Random

from .core.autograd import Matrix, detach_all
from .core.networks import add_scaled, initialize_net
from .core.sequences import read_out_pass
from .core.settings import OFF_LINE
from .core.training import State, StateIterator

MAX_RATE = 4  # divided by the number of rows, since the loss is a sum
RATE_GROWTH = 1.05
MIN_DECREASE = 0.1  # of the decrease that the gradient predicts (Armijo's condition)


def fit_read_out(states: Matrix, targets: Matrix, rng: Random) -> StateIterator:
    """Yield a state after each epoch. Its encoder is the read-out, and it has no predictors."""
    settings = OFF_LINE._replace(units=len(targets[0]))
    sizes = (len(states[0]), settings.encoder_hidden, settings.units)
    net = initialize_net(*sizes, direct=True, bound=settings.spread, rng=rng)
    rate = max_rate = MAX_RATE / len(states)
    required_loss = inf
    while True:
        loss, grads, signals = read_out_pass(net, states, targets)
        rate = min(RATE_GROWTH * rate, max_rate) if loss <= required_loss else rate / 2
        required_loss = loss - MIN_DECREASE * rate * hypot(*[*row for row in grads]) ** 2
        net = add_scaled(net, grads, -rate)
        outputs = [detach_all(row) for row in signals.P]
        yield State(settings._replace(encoder_rate=rate), net, [], [], [], outputs, -loss)

"""The objectives of core/objectives.py, for a caller's own signals."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate

from .core import objectives as core
from .core.autograd import Number, Numbers, Real, Rows
from .core.objectives import Objective as Objective
from .core.objectives import Signals as Signals
from .validation.model import validate_signal_rows, validate_signals
from .validation.values import validate_counts, validate_float, validate_operands


def with_validation[**Coefficients](
    objective: Callable[Concatenate[Signals, Coefficients], Number],
) -> Callable[Concatenate[Signals, Coefficients], Number]:
    """Wrap the objective so that it validates its arguments first."""

    # __module__ is not copied, so that pickle finds the wrapper in this module.
    @wraps(objective, assigned=["__name__", "__qualname__", "__doc__"])
    def wrapper(
        signals: Signals, /, *args: Coefficients.args, **kwargs: Coefficients.kwargs
    ) -> Number:
        validate_operands("coefficients", [*args, *kwargs.values()])
        return objective(validate_signals(signals), *args, **kwargs)

    return wrapper


prediction_error = with_validation(core.prediction_error)
cross_entropy = with_validation(core.cross_entropy)
variance = with_validation(core.variance)
reconstruction_error = with_validation(core.reconstruction_error)
predictability = with_validation(core.predictability)
combined = with_validation(core.combined)
bit_entropy = with_validation(core.bit_entropy)
minimum_entropy = with_validation(core.minimum_entropy)
conditioned_variance = with_validation(core.conditioned_variance)
conditioned = with_validation(core.conditioned)
imbalance = with_validation(core.imbalance)
absolute_error = with_validation(core.absolute_error)


def mean(y: Rows, counts: Sequence[Real]) -> Numbers:
    """ȳ (§3): each unit's mean over the patterns."""
    counts = validate_counts(counts, name="counts")
    return core.mean(validate_signal_rows("y", y, len(counts)), counts)


def shifted_target(y: float, shift: float) -> float:
    """Eq. 11's target for a predictor: y + shift × (0.5 - y)."""
    return core.shifted_target(validate_float("y", y), validate_float("shift", shift))

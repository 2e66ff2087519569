"""States that `train_lasting` yielded in release 0.3.0 were pickled with this name."""

from .objective import WeightedObjective as Total

__all__ = ["Total"]

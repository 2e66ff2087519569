"""Operations on numbers that may be on a tape. core/autograd.py defines them."""

from .core.autograd import Value, chain, detach, exp, log, sigmoid, sum_in_order

__all__ = ["Value", "chain", "detach", "exp", "log", "sigmoid", "sum_in_order"]

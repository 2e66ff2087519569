"""Our own training recipes, which are not in the papers."""

from .boltzmann import learn_machine
from .learning import learn, search
from .learning.result import load_result
from .sorting import code_by_sorting

__all__ = ["code_by_sorting", "learn", "learn_machine", "load_result", "search"]

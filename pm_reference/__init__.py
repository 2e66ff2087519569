"""Predictability minimization (Schmidhuber 1991) and infomax (Deco and Parra 1993).

Schmidhuber      train, encode, Settings, OFF_LINE, ON_LINE, STOCHASTIC, Code
Deco and Parra   Machine
The autograd     gradient, finite_differences, exp, log, sigmoid
Our recipes      learn, load_result, code_by_sorting

The papers' definitions are in core/. The public modules validate a caller's data and call it.
"""

# Lazy, so that the command installs its signal handlers before anything else is imported.
lazy from .autograd import finite_differences, gradient
lazy from .boltzmann import Machine
lazy from .codes import Code
lazy from .recipes import code_by_sorting, learn, load_result
lazy from .settings import OFF_LINE, ON_LINE, STOCHASTIC, Settings
lazy from .tape import exp, log, sigmoid
lazy from .training import encode, train

__version__ = "0.4.0"

__all__ = [
    "Code", "Machine", "OFF_LINE", "ON_LINE", "STOCHASTIC", "Settings", "code_by_sorting",
    "encode", "exp", "finite_differences", "gradient", "learn", "load_result", "log",
    "sigmoid", "train",
]  # fmt: skip

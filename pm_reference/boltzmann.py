"""The machine of core/boltzmann.py, for a caller's own data."""

from typing import Self

from .core import boltzmann as core
from .core.autograd import Matrix, Vector
from .validation.machine import (
    check_machine_shape,
    check_machine_size,
    validate_symmetric_weights,
    validate_tuple_matrix,
)
from .validation.values import (
    Counts,
    Patterns,
    check_length,
    create_rng,
    require,
    validate_counts,
    validate_float,
    validate_integer,
    validate_nonnegative,
    validate_sequence,
    validate_vector,
)


class Machine(core.Machine):
    """Deco and Parra's infomax Boltzmann machine, computed exactly by enumeration.

    weights        a symmetric matrix with a zero diagonal, ordered inputs, outputs, hidden units;
                   `pm_reference.boltzmann.random_weights` samples one
    patterns       the input patterns, one row each
    outputs        the number of output units; with the hidden units, at most 16
    probabilities  a probability or count for each pattern; None means all equal
    tau            the inverse temperature

    Returns an immutable machine. `updated()` returns the machine after one epoch of learning,
    `mutual_information()` is the objective, and `codes` has each pattern's most probable output.
    """

    def __init__(
        self,
        weights: Patterns,
        patterns: Patterns,
        outputs: int,
        probabilities: Counts = None,
        tau: float = core.Machine.tau,
    ) -> None:
        w = validate_symmetric_weights(weights)
        x = validate_tuple_matrix("patterns", patterns)
        outputs = validate_integer("outputs", outputs)
        check_machine_shape(w, x, outputs)
        if probabilities is not None:
            probabilities = tuple(validate_counts(probabilities, len(x)))
        super().__init__(w, x, outputs, probabilities, validate_nonnegative("tau", tau))

    def updated(self, eta: float = 0.01) -> Self:
        """Return the machine after one epoch of eq. 2.8, with the learning rate `eta`."""
        return super().updated(validate_float("eta", eta))


def random_weights(layers: tuple[int, int, int], lateral: bool = False, seed: int = 0) -> Matrix:
    """Sample small weights between the layers, whose sizes are (inputs, outputs, hidden).

    `lateral` also connects the outputs to each other, and the hidden units. The paper does not
    say whether its experiments did; leaving them out by default is our choice.
    """
    sizes = validate_sequence("layers", layers, "(inputs, outputs, hidden)")
    check_length("layers", sizes, 3)
    inputs, outputs, hidden = [validate_integer("layers", size, minimum=0) for size in sizes]
    check_machine_size("layers", inputs + outputs + hidden, outputs + hidden)
    return core.random_weights((inputs, outputs, hidden), lateral, create_rng(seed))


def unit_probability(weights: Patterns, state: Vector, i: int, tau: float) -> float:
    """Eq. 2.1: the probability that unit i is +1, given the state of the others."""
    w = validate_symmetric_weights(weights)
    state = validate_vector("state", state)
    check_length("state", state, len(w))
    i = validate_integer("i", i, minimum=0, maximum=len(w) - 1)
    return core.unit_probability(w, state, i, validate_nonnegative("tau", tau))


def energy(weights: Patterns, state: Vector) -> float:
    """Eq. 2.3: H = -½ Σ_ij w_ij S_i S_j."""
    w = validate_symmetric_weights(weights)
    state = validate_vector("state", state)
    check_length("state", state, len(w))
    return core.energy(w, state)


def distribution(energies: Vector, tau: float) -> Vector:
    """Eq. 2.2: e^(-τH) / Z, for each state's energy H."""
    H = validate_vector("energies", energies)
    require(H, "energies must not be empty")
    return core.distribution(H, validate_nonnegative("tau", tau))

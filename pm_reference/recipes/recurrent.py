"""Our recurrent recipe: a separated code for each prefix, with few units.

§10 allows any total objective, and this one adds eq. 2 to V_C: a decoder must recover x(t) and
y(t-1) from y(t), so no two prefixes may share a code.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from random import Random

from .. import objectives
from ..core.autograd import Matrix, Vector
from ..core.objectives import conditioned_variance
from ..core.sampling import sample_index, sample_uniforms
from ..core.sequences import present
from ..core.settings import ON_LINE, Settings
from ..core.training import StateIterator, new_state
from ..validation.data import validate_sequences
from ..validation.input_scale import check_deviation, check_unit_interval
from ..validation.values import Patterns, create_rng, make_error, require, validate_float
from .objective import WeightedObjective

BETA = 20.0  # T = V_C - 20 I
WARMUP_STEPS = 8000  # steps over which the encoder's rate grows from 0
RECURRENT_SETTINGS = ON_LINE._replace(
    units=6,
    encoder_hidden=20,
    predictor_hidden=3,
    decoder_hidden=0,
    spread=0.07,
    encoder_rate=0.12,
    predictor_rate=0.2,
    margin=0.02,
    shift=0.45,
    centred=True,
)


@dataclass(frozen=True)
class Uncentred:
    """The decoder's target: x(t), and then y(t-1) itself in place of 2y - 1."""

    width: int  # of x(t)

    def __call__(self, x: Vector) -> Vector:
        return x[: self.width] + [(fed + 1) / 2 for fed in x[self.width :]]


def train_with_warmup(x: list[Matrix], settings: Settings, rng: Random) -> StateIterator:
    state = new_state(settings, len(x[0][0]) + settings.units, rng)
    draws = (sample_uniforms(settings.units, rng) for _ in count())
    steps = 0
    while True:
        sequence = x[sample_index(len(x), rng)]
        steps += len(sequence)
        rate = settings.encoder_rate * min(1, steps / WARMUP_STEPS)
        start = state._replace(settings=settings._replace(encoder_rate=rate))
        for state in present(start, [sequence], draws):
            yield state


def train_lasting(
    sequences: Iterable[Patterns],
    settings: Settings = RECURRENT_SETTINGS,
    seed: int = 0,
    alpha: float = 1.0,
    beta: float = BETA,
) -> StateIterator:
    """Like `train_sequences`, with T = alpha × V_C - beta × I and a learning-rate warm-up."""
    x, settings = validate_sequences(sequences, settings)
    if settings.objective not in (conditioned_variance, objectives.conditioned_variance):
        constraint = "conditioned_variance, since alpha and beta define T (use train_sequences)"
        raise make_error("settings.objective", constraint, settings.objective)
    require(settings.decoder_hidden is not None, "decoder_hidden must be an integer, got None")
    for n, sequence in enumerate(x):
        check_unit_interval(f"sequences[{n}]", sequence, "the decoder")
    check_deviation("sequences", [*sequence for sequence in x], settings)
    objective = WeightedObjective(
        validate_float("alpha", alpha),
        validate_float("beta", beta),
        delta=0,
        target=Uncentred(len(x[0][0])) if settings.centred else list,
    )
    return train_with_warmup(x, settings._replace(objective=objective), create_rng(seed))

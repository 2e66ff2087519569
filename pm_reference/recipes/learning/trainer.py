"""One run of linear nets from random weights: the encoder and decoder have no hidden units."""

from itertools import accumulate
from random import Random
from typing import NamedTuple

from ...core.autograd import Matrix, Vector
from ...core.sampling import sample_weighted_index
from ...core.settings import ON_LINE_BASE
from ...core.training import Sample, State, StateIterator, new_state, step
from ..objective import WeightedObjective
from ..transforms import fit_linear_transform
from .dataset import Dataset

MAX_WHITENED_COLUMNS = 256  # inputs; whitening costs their square for each row
OFF_BIAS = -40.0  # sigmoid(-40) is 4e-18

type LinearSchedule = tuple[float, float]  # the values at the start and at the end of a run


class Hyperparameters(NamedTuple):
    alpha: LinearSchedule
    beta: float
    delta: LinearSchedule
    rate: LinearSchedule  # of the encoder and the decoder
    encoder_decay: float  # weight decay, per unit of learning rate
    decoder_decay: float
    predictor_hidden: int
    predictor_spread: float
    predictor_rate: float
    spread: float  # of the encoder and the decoder
    bias: float  # added to the encoder's initial biases
    norm: float  # the root-mean-square norm of the transformed rows
    ridge: float | None = None  # regularizes the whitening; None means no whitening
    ridge_per_column: float = 0  # among many columns, more directions are only noise
    score_discount: float = 1  # multiplies the estimated score of this strategy's next run
    finds_rare_factors: bool = True
    oversamples_rare_rows: bool = False


class LinearTrainer:
    """Trains on a dataset's transformed rows, which it samples with the probabilities p."""

    def __init__(self, params: Hyperparameters, dataset: Dataset, p: Vector) -> None:
        self.params = params
        self.cumulative_weights = list(accumulate(p))
        columns = dataset.columns
        ridge = None
        if params.ridge is not None and len(columns) <= MAX_WHITENED_COLUMNS:
            ridge = params.ridge + params.ridge_per_column * len(columns)
        rows = dataset.scaled
        self.transform, self.rows = fit_linear_transform(columns, rows, p, params.norm, ridge)

    def initialize_state(self, units: int, rng: Random) -> State:
        params = self.params
        settings = ON_LINE_BASE._replace(
            units=units,
            encoder_hidden=0,
            predictor_hidden=params.predictor_hidden,
            decoder_hidden=0,
            spread=params.spread,
            predictor_rate=params.predictor_rate,
            centred=True,
            through_predictors=any(params.alpha),  # without V_C no gradient passes
        )
        state = new_state(settings, len(self.rows[0]), rng)
        for row in state.encoder:
            row[-1] += params.bias
        gain = params.predictor_spread / params.spread
        predictors = [[gain * w for w in row] for row in state.predictors]
        return state._replace(predictors=predictors)

    def run(self, units: int, steps: int, rng: Random) -> StateIterator:
        params = self.params
        state = self.initialize_state(units, rng)
        for t in range(steps):
            rate = interpolate(params.rate, t / steps)
            alpha = interpolate(params.alpha, t / steps)
            delta = interpolate(params.delta, t / steps)
            objective = WeightedObjective(
                alpha, params.beta, delta, self.transform.inverse_transform
            )
            state = state._replace(
                settings=state.settings._replace(objective=objective, encoder_rate=rate),
                encoder=apply_weight_decay(state.encoder, params.encoder_decay * rate),
                decoder=apply_weight_decay(state.decoder, params.decoder_decay * rate),
            )
            x = self.rows[sample_weighted_index(self.cumulative_weights, rng)]
            state = step(state, [Sample(x)])
            yield state


def get_base_step_count(units: int) -> int:
    """Return the number of presentations in a short run."""
    return 200 + 32 * units * units


def interpolate(schedule: LinearSchedule, progress: float) -> float:
    first, last = schedule
    return first + (last - first) * progress


def apply_weight_decay(net: Matrix, fraction: float) -> Matrix:
    """Return the net with its weights, but not its biases, reduced by `fraction`."""
    if fraction == 0:
        return net
    factor = 1 - fraction
    return [[factor * w for w in row[:-1]] + row[-1:] for row in net]


def make_disabled_unit(width: int) -> Vector:
    """Return the weights of a unit whose output is always 0."""
    return [0.0] * (width - 1) + [OFF_BIAS]

"""The ops that train: step, run and sequence_run."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Annotated, NamedTuple, Self

from ....core.autograd import Matrix, Vector
from ....core.objectives import cross_entropy, prediction_error
from ....core.sequences import present
from ....core.settings import Settings
from ....core.training import Sample, State, StateIterator, encode_batch, pass_1, pass_2, step
from ....validation.model import check_net, check_predictors
from ....validation.values import check_length, require
from ..schema import (
    NUMBER,
    UNIT_INTERVAL,
    Count,
    Counts,
    Flag,
    NetRows,
    Scalar,
    Table,
    integer_in_range,
    list_of,
    one_of,
    scale_tree,
    table_of,
)
from .base import Cost, Output, Outputs, get_tape_size_per_term
from .bounds import bound_gradient_terms, sum_magnitudes
from .formulas import WithObjective, detach_rows

OBJECTIVES_WITHOUT_MEAN = ["conditioned_variance", "prediction_error", "cross_entropy"]
ERRORS = {"prediction_error": prediction_error, "cross_entropy": cross_entropy}

type Gradients = tuple[Output, Output, Output]  # of the predictors, the encoder and the decoder


class Workload(NamedTuple):
    """What an op presents to its nets."""

    batches: list[Vector]  # the counts in each step
    input_sums: Vector  # Σ count × |x_j| over all presentations, for each input j
    context_sums: Vector  # the same for the predictors' context


@dataclass(frozen=True, kw_only=True)
class System(WithObjective):
    """The fields that the three ops share."""

    error: Annotated[str, one_of(ERRORS)]
    encoder_rate: Scalar
    predictor_rate: Scalar
    predictor_epochs: Count
    on_line: Flag
    through_predictors: Flag
    stochastic: Flag
    margin: Annotated[float, UNIT_INTERVAL]
    shift: Scalar
    centred: Flag
    encoder: NetRows
    predictors: NetRows
    mean: Annotated[Vector, list_of(UNIT_INTERVAL)]
    decoder: NetRows = field(default_factory=list)
    draws: Annotated[Matrix, table_of(UNIT_INTERVAL)] = field(default_factory=list)

    main = ["predictors", "encoder", "decoder"]
    exact = ["margin"]  # a clipped unit equals it at any precision

    @abstractmethod
    def get_workload(self) -> Workload: ...

    def check(self) -> None:
        super().check()
        batches, input_sums, context_sums = self.get_workload()
        require(all(map(any, batches)), "input.counts must have an entry > 0 in every batch")
        units = len(self.mean)
        check_net("input.encoder", self.encoder, len(input_sums), units)
        check_predictors("input.predictors", self.predictors, units, len(context_sums))
        if self.decoder:
            check_net("input.decoder", self.decoder, units, len(input_sums))
        if self.stochastic:
            check_length("input.draws", self.draws, sum(map(len, batches)))
            check_length("input.draws[0]", self.draws[0], units)
        require(self.margin < 0.5, f"input.margin must be < 0.5, got {self.margin}")

    def estimate_cost(self) -> Cost:
        batches, input_sums, context_sums = self.get_workload()
        units = len(self.mean)
        presentations = sum(map(len, batches))
        rows = self.encoder + self.predictors + self.decoder
        weight_count = sum(map(len, rows))
        per_unit = units + len(context_sums) + get_tape_size_per_term(self.objective, self.error)
        return Cost(
            multiplications=(100 + weight_count) * presentations * (self.predictor_epochs + 2),
            output_size=2 * (presentations * units + weight_count),
            tape_size=max(map(len, batches)) * (len(rows) + len(input_sums) + units * per_unit),
        )

    def shift_thresholds(self, offset: float) -> Self:
        draws = [[draw + offset for draw in row] for row in self.draws]
        return replace(self, draws=draws, margin=self.margin + offset if self.margin > 0 else 0)

    def build_state(self, chunking: bool = False) -> State:
        settings = Settings(
            units=len(self.mean),
            objective=self.build_objective(),
            error=ERRORS[self.error],
            encoder_rate=self.encoder_rate,
            predictor_rate=self.predictor_rate,
            predictor_epochs=self.predictor_epochs,
            on_line=self.on_line,
            through_predictors=self.through_predictors,
            stochastic=self.stochastic,
            margin=self.margin,
            shift=self.shift,
            chunking=chunking,
            centred=self.centred,
        )
        return State(settings, self.encoder, self.predictors, self.decoder, self.mean)

    def iterate_draws(self) -> Iterator[Vector]:
        return iter(self.draws) if self.stochastic else repeat([])

    def describe_gradients(self, final: State, workload: Workload) -> Gradients:
        """Return outputs without values, for the gradients of predictors, encoder and decoder."""
        batches, input_sums, context_sums = workload
        units = len(self.mean)
        total = sum(map(sum, batches))
        size = len(self.predictors) // units
        sums = [total] * (units - 1) + context_sums
        predictors = []
        for k in range(0, len(self.predictors), size):
            old, new = self.predictors[k : k + size], final.predictors[k : k + size]
            predictors += bound_gradient_terms(old, new, 1, sums, total)
        encoder = bound_gradient_terms(self.encoder, final.encoder, units, input_sums, total)
        decoder = []
        if self.decoder:
            decoder = bound_gradient_terms(
                self.decoder, final.decoder, len(input_sums), [total] * units, total
            )

        batch_size = max(map(len, batches))
        bias = 0 if self.objective in OBJECTIVES_WITHOUT_MEAN else batch_size / 8  # ȳ's rounding
        coefficient = self.get_max_coefficient()
        return (
            Output((), predictors, batch_size, is_gradient=True),
            Output((), scale_tree(coefficient, encoder), batch_size, bias, is_gradient=True),
            Output((), scale_tree(coefficient, decoder), batch_size, is_gradient=True),
        )

    def collect_final_outputs(self, final: State, T: float | Vector) -> tuple[Outputs, Gradients]:
        """Return the outputs that all three ops end with, and the gradients behind the updates."""
        workload = self.get_workload()
        predictors, encoder, decoder = gradients = self.describe_gradients(final, workload)
        batches = workload.batches
        steps = len(batches)
        epochs = self.predictor_epochs
        term_count = encoder.term_count * (len(self.mean) + len(self.decoder))
        T_scale = max(map(sum, batches)) * self.get_max_coefficient()
        rate = self.encoder_rate
        outputs = {
            "predictors": describe_update(
                predictors,
                self.predictors,
                final.predictors,
                epochs * self.predictor_rate,
                epochs * steps,
            ),
            "mean": Output(final.mean, term_count=2 * encoder.term_count),
            "T": Output(T, T_scale, term_count, term_count / 2),
            "encoder": describe_update(encoder, self.encoder, final.encoder, rate, steps),
            "decoder": describe_update(decoder, self.decoder, final.decoder, rate, steps),
        }
        return outputs, gradients

    def collect_outputs(self, run: StateIterator) -> Outputs:
        """Collect y and T from each step, and the weights from the last."""
        y: Matrix = []
        T = []
        for state in run:
            y += state.y
            T.append(state.objective)
        last, _ = self.collect_final_outputs(state, T)
        return {"y": Output(y), "T": last["T"]} | last


def describe_update(gradient: Output, old: Matrix, new: Matrix, rate: float, count: int) -> Output:
    """Return the output for a net after `count` updates, whose gradients sum to `gradient`."""
    scale = scale_tree(abs(rate), gradient.scale)
    return gradient._replace(value=new, scale=scale, initial=old, update_count=count)


@dataclass(frozen=True, kw_only=True)
class WithPatterns(System):
    x: Table
    counts: Counts

    def get_batch_size(self) -> int:
        return len(self.counts)

    def check(self) -> None:
        check_length("input.counts", self.counts, len(self.x))
        super().check()


@dataclass(frozen=True, kw_only=True)
class StepOp(WithPatterns):
    context: Table = field(default_factory=list)

    main = ["predictor_gradient", "encoder_gradient", "decoder_gradient", *System.main]

    def get_workload(self) -> Workload:
        input_sums = sum_magnitudes(self.x, self.counts)
        return Workload([self.counts], input_sums, sum_magnitudes(self.context, self.counts))

    def check(self) -> None:
        if self.context:
            check_length("input.context", self.context, len(self.x))
        super().check()

    def compute_outputs(self) -> Outputs:
        state = self.build_state()
        contexts = self.context or [[] for _ in self.x]
        batch = list(map(Sample, self.x, self.counts, self.iterate_draws(), contexts))
        after = step(state, batch)

        # Repeat the passes, for their intermediate values.
        error, predictor_grads, first = pass_1(state, batch, list(after.y))
        pass_2_state = state if self.on_line else state._replace(predictors=after.predictors)
        T, grads, second = pass_2(pass_2_state, batch, encode_batch(pass_2_state, batch))
        last, (predictors, encoder, decoder) = self.collect_final_outputs(after, T)
        n = len(self.encoder)
        return {
            "s": Output(detach_rows(second.y)),
            "y": Output(after.y),
            "P": Output(detach_rows(first.P)),
            "target": Output(detach_rows(first.y)),
            "error": last["T"]._replace(value=error),
            "predictor_gradient": predictors._replace(value=predictor_grads),
            "predictors": last["predictors"],
            "P_pass_2": Output(detach_rows(second.P)),
            "z": Output(detach_rows(second.z)),
            "mean": last["mean"],
            "T": last["T"],
            "encoder_gradient": encoder._replace(value=grads[:n]),
            "decoder_gradient": decoder._replace(value=grads[n:]),
            "encoder": last["encoder"],
            "decoder": last["decoder"],
        }


@dataclass(frozen=True, kw_only=True)
class RunOp(WithPatterns):
    order: Annotated[list[list[int]], list_of(list_of(integer_in_range(0, 10**9)))]

    def get_workload(self) -> Workload:
        batches = [[self.counts[p] for p in indices] for indices in self.order]
        repeats = Counter(p for indices in self.order for p in indices)
        counts = [count * repeats[p] for p, count in enumerate(self.counts)]
        return Workload(batches, sum_magnitudes(self.x, counts), [])

    def check(self) -> None:
        last = len(self.x) - 1
        fits = max(map(max, self.order)) <= last
        require(fits, f"input.order must have indices from 0 to {last}")
        super().check()

    def iterate_states(self) -> StateIterator:
        state = self.build_state()
        draws = self.iterate_draws()
        for indices in self.order:
            batch = [Sample(self.x[p], self.counts[p], next(draws)) for p in indices]
            state = step(state, batch)
            yield state

    def compute_outputs(self) -> Outputs:
        return self.collect_outputs(self.iterate_states())


@dataclass(frozen=True, kw_only=True)
class SequenceRunOp(System):
    chunking: Flag
    sequences: Annotated[list[Matrix], list_of(table_of(NUMBER))]

    def get_workload(self) -> Workload:
        rows = [*sequence for sequence in self.sequences]
        input_sums = sum_magnitudes(rows, [1.0] * len(rows))
        feedback_sums = [float(len(rows))] * len(self.mean)
        context_sums = feedback_sums + input_sums if self.chunking else []
        return Workload([[1.0]] * len(rows), input_sums + feedback_sums, context_sums)

    def check(self) -> None:
        width = len(self.sequences[0][0])
        for n, sequence in enumerate(self.sequences):
            check_length(f"input.sequences[{n}][0]", sequence[0], width)
        super().check()

    def compute_outputs(self) -> Outputs:
        state = self.build_state(self.chunking)
        return self.collect_outputs(present(state, self.sequences, self.iterate_draws()))

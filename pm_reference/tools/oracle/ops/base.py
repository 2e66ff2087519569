"""An op is a record of its inputs, which validates itself and computes the expected outputs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields
from math import isfinite
from typing import ClassVar, NamedTuple, Self, get_args

from ....validation.values import require
from ..schema import Tree, count_numbers, flatten, to_builtin, validate_object

MAX_WORK = 5e7  # multiplications
MAX_NUMBERS = 3_000_000  # in a case's input, in its output, and on the tape at once

type Noise = Callable[[], float]  # returns a random relative error


class Output(NamedTuple):
    """An expected output, with what its tolerance depends on."""

    value: Tree
    scale: Tree = 1.0  # S, a bound on the sum of an entry's |terms|: for each entry, or for all
    term_count: int = 1  # n
    biased_roundings: float = 0.0  # b: errors in units of S that all have one sign
    is_gradient: bool = False  # a gradient or an update, for which 0 is never close enough
    initial: Tree = ()  # for weights: their values before the updates
    update_count: int = 1
    flag_margin: float = 1.0  # for a flag: the relative error that would invert it


type Outputs = dict[str, Output]  # in order of computation


class Cost(NamedTuple):
    multiplications: float = 0
    output_size: float = 0
    tape_size: float = 0


@dataclass(frozen=True, kw_only=True)
class Op(ABC):
    """A field's annotation has its validator. A field with a default is optional."""

    main: ClassVar[list[str]]  # the outputs that a case must have
    exact: ClassVar[list[str]] = []  # the fields that are never perturbed

    @classmethod
    def read(cls, raw_input: object, limit_work: bool = True) -> Self:
        """Return a case's validated `input`."""
        allowed = [field.name for field in fields(cls)]
        required = [field.name for field in fields(cls) if field.default_factory is MISSING]
        raw = validate_object("input", raw_input, allowed, required)
        if limit_work:
            check_limit(sum(map(count_numbers, raw.values())), MAX_NUMBERS, "numbers")
        validated = {}
        for field in fields(cls):
            _, validate = get_args(field.type)
            value = to_builtin(raw.get(field.name, []))
            if field.name in required or value not in ([], ()):
                validated[field.name] = validate(f"input.{field.name}", value)
        op = cls(**validated)
        op.check()
        if limit_work:
            cost = op.estimate_cost()
            check_limit(cost.multiplications, MAX_WORK, "multiplications")
            check_limit(cost.output_size, MAX_NUMBERS, "numbers of output")
            check_limit(cost.tape_size, MAX_NUMBERS, "numbers in memory at once")
        return op

    @abstractmethod
    def check(self) -> None:
        """Reject fields that are inconsistent with each other."""

    @abstractmethod
    def compute_outputs(self) -> Outputs: ...

    def estimate_cost(self) -> Cost:
        return Cost()

    def compute_perturbed_outputs(self, noise: Noise) -> Outputs:
        """Like `compute_outputs`, with any rounding that perturbed inputs cannot imitate."""
        return self.compute_outputs()

    def shift_thresholds(self, offset: float) -> Self:
        """Return the op with `offset` added to the numbers that outputs are compared with."""
        return self

    def get_batch_size(self) -> int:
        """Return the number that a port may wrongly have divided or multiplied by."""
        return 1

    def get_normalization_error(self) -> float:
        """Return |Σ probabilities - 1|, which a port need not correct."""
        return 0.0


def check_limit(cost: float, limit: float, unit: str) -> None:
    excess = f"{cost:.2g} {unit} where the limit is {limit:.2g}"
    require(cost <= limit, f"input: too large, {excess}; --no-work-limit lifts it")


def get_tape_size_per_term(*objectives: str) -> int:
    """Return the most numbers that one term of these objectives leaves on the tape."""
    return 22 if "cross_entropy" in objectives else 12


def require_finite(outputs: Outputs) -> Outputs:
    for name, output in outputs.items():
        require(all(map(isfinite, flatten(output.value))), f"input makes output.{name} overflow")
    return outputs

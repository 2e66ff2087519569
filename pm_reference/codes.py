"""Criteria for a code (Schmidhuber §1, §3, §12), computed by counting.

With integers or Fractions as probabilities, the criteria are exact.
"""

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from math import inf, prod
from operator import mul

from .core.autograd import Matrix, Real, detach, sum_in_order
from .core.objectives import Signals, entropy
from .validation.values import (
    Counts,
    Patterns,
    format_value,
    require,
    validate_counts,
    validate_margin,
    validate_matrix,
)

TOLERANCE = 0.05  # §12: a binary unit's distance from 0 or 1, and a constant unit's from its mean
FLOAT_TOLERANCE = 1e-6  # in the product rule: floats may have been rounded to float32

type Codeword = tuple[int, ...]


def sum_by_key[Event: Hashable](
    events: Iterable[Event], counts: Iterable[Real]
) -> dict[Event, Real]:
    """Return the total count of each distinct event."""
    totals: dict[Event, Real] = {}
    for event, count in zip(events, counts):
        totals[event] = totals.get(event, 0) + count
    return totals


def normalize(counts: Sequence[Real]) -> list[Real]:
    """Return probabilities that sum to 1. Integers give Fractions, and floats give floats."""
    total_count = sum_in_order(counts) * Fraction(1)
    return [count / total_count for count in counts]


def compute_distribution[Event: Hashable](
    events: Iterable[Event], counts: Iterable[Real]
) -> dict[Event, Real]:
    """Return the probability of each distinct event."""
    totals = sum_by_key(events, counts)
    return dict(zip(totals, normalize(list(totals.values()))))


def compute_entropy(probabilities: Iterable[Real]) -> float:
    """Return the entropy in nats, as a float."""
    return float(detach(entropy([float(p) for p in probabilities])))


def validate_outputs(value: Patterns) -> Matrix:
    """Return outputs from 0 to 1. Outputs of ±1 are converted to 0 and 1."""
    rows = validate_matrix("y", value)
    symbols = {*row for row in rows}
    if symbols <= {-1, 1}:
        return [[1 if S == 1 else 0 for S in row] for row in rows]
    for extreme in min(symbols), max(symbols):
        require(0 <= extreme <= 1, f"y must be from 0 to 1, or only -1 and +1, got {extreme}")
    return rows


class Code:
    """Evaluate a code by the criteria of Schmidhuber §3 and §12.

    y              a row of outputs for each distinct pattern: from 0 to 1, or all ±1
    probabilities  a probability or count for each pattern; None means all equal
    margin         the units' clip, if they had one (see Settings)

    Returns an object whose attributes are the criteria. `binary`, `quasi_binary` and `constant`
    use the outputs. `invertible`, `factorial`, `information` and `redundancy` use `codewords`, the
    outputs rounded to bits. `solved()` is §12's test of success. A pattern of probability 0 has a
    row in `rows`, and is excluded from everything else.
    """

    def __init__(self, y: Patterns, probabilities: Counts = None, margin: float = 0):
        self.rows = validate_outputs(y)
        self.counts = validate_counts(probabilities, len(self.rows))
        self.margin = validate_margin(margin)

    def __repr__(self) -> str:
        rows = format_value(self.rows)
        return f"Code({rows}, {format_value(self.counts)})"

    @cached_property
    def y(self) -> list[tuple[float, ...]]:
        """The outputs for the patterns that occur."""
        return [tuple(row) for row, count in zip(self.rows, self.counts) if count > 0]

    @cached_property
    def positive_counts(self) -> list[Real]:
        """Their counts. Integers are much faster to sum than Fractions."""
        return [count for count in self.counts if count > 0]

    @cached_property
    def p(self) -> list[Real]:
        """Their probabilities."""
        return normalize(self.positive_counts)

    @cached_property
    def mean(self) -> list[Real]:
        """ȳ, for each unit. It is exact, if the outputs and counts are."""
        total_count = sum_in_order(self.positive_counts) * Fraction(1)
        return [
            sum_in_order(map(mul, self.positive_counts, unit)) / total_count
            for unit in zip(*self.y)
        ]

    @cached_property
    def constant(self) -> list[bool]:
        """For each unit, whether it stays within 0.05 of its mean."""
        flags = []
        for unit, unit_mean in zip(zip(*self.y), self.mean):
            max_deviation = max(max(unit) - unit_mean, unit_mean - min(unit))
            flags.append(max_deviation <= TOLERANCE)
        return flags

    @cached_property
    def binary_units(self) -> list[bool]:
        """For each unit, whether it stays within 0.05 of the ends of its range."""
        high = 1 - TOLERANCE - self.margin
        flags = []
        for unit in zip(*self.y):
            flags.append(all(max(y_i, 1 - y_i) >= high for y_i in unit))
        return flags

    @property
    def binary(self) -> bool:
        """§3's binary criterion."""
        return all(self.binary_units)

    @property
    def quasi_binary(self) -> bool:
        """§3: every unit is binary or constant."""
        return all(b or c for b, c in zip(self.binary_units, self.constant))

    def binarize(self, y: Sequence[float]) -> list[int]:
        """Round a row of outputs. A constant unit gives one bit, even across 0.5."""
        codeword = []
        for y_i, unit_mean, constant in zip(y, self.mean, self.constant, strict=True):
            level = unit_mean if constant else y_i
            codeword.append(1 if level > 0.5 else 0)
        return codeword

    @cached_property
    def codewords(self) -> list[Codeword]:
        """The rounded outputs, for the patterns that occur."""
        return [tuple(self.binarize(y_p)) for y_p in self.y]

    @cached_property
    def codeword_probabilities(self) -> dict[Codeword, Real]:
        """P(y), for the codewords that occur."""
        return compute_distribution(self.codewords, self.positive_counts)

    @cached_property
    def bit_marginals(self) -> list[dict[int, Real]]:
        """P(y_i), for each unit i."""
        counts = sum_by_key(self.codewords, self.positive_counts)
        return [compute_distribution(unit, counts.values()) for unit in zip(*counts)]

    @property
    def invertible(self) -> bool:
        """§3's invertibility criterion: no two patterns share a codeword."""
        return len(set(self.codewords)) == len(self.codewords)

    @cached_property
    def max_product_error(self) -> Real:
        """The largest relative difference between P(y) and Π_i P(y_i), over all codewords.

        It is infinite if the marginals allow a codeword that never occurs.
        """
        varying = {
            i: marginal for i, marginal in enumerate(self.bit_marginals) if len(marginal) > 1
        }
        if len(self.codeword_probabilities) < 1 << len(varying):
            return inf
        errors = []
        for codeword, probability in self.codeword_probabilities.items():
            product = prod(marginal[codeword[i]] for i, marginal in varying.items())
            difference = max(product - probability, probability - product)
            errors.append(difference / probability if probability > 0 else inf)
        return max(errors)

    @property
    def factorial(self) -> bool:
        """§3's independence criterion: P(y) = Π_i P(y_i)."""
        is_exact = not any(isinstance(count, float) for count in self.positive_counts)
        return self.max_product_error <= (0 if is_exact else FLOAT_TOLERANCE)

    @property
    def information(self) -> float:
        """§1's R for a noiseless code: the entropy of the codewords, in nats."""
        return compute_entropy(self.codeword_probabilities.values())

    @property
    def bit_entropies(self) -> list[float]:
        """Each unit's entropy. Their sum is §6.3's e(b)."""
        return [compute_entropy(marginal.values()) for marginal in self.bit_marginals]

    @property
    def redundancy(self) -> float:
        """The total correlation: the sum of the bit entropies minus the information."""
        return max(0.0, sum_in_order(self.bit_entropies) - self.information)

    def rounded(self) -> Code:
        """The code whose outputs are this one's codewords."""
        return Code(self.codewords, self.positive_counts)

    def solved(self) -> bool:
        """§12's success: quasi-binary, invertible and factorial."""
        return self.quasi_binary and self.invertible and self.factorial

    def ideal(self) -> Signals:
        """The codewords with §5.3's ideal predictors, P_i = E(y_i | the other units).

        On these signals `conditioned_variance` is footnote 5's Q_C, which is eq. 8. By
        eq. 7 it is at most eq. 9, which a factorial code reaches.
        """
        P: list[list[Real]] = [[] for _ in self.codewords]
        for i, unit in enumerate(zip(*self.codewords)):
            others = [codeword[:i] + codeword[i + 1 :] for codeword in self.codewords]
            event_probabilities = sum_by_key(others, self.p)
            joint_probabilities = sum_by_key(others, [p * bit for p, bit in zip(self.p, unit)])
            for P_p, event in zip(P, others):
                P_p.append(joint_probabilities[event] / event_probabilities[event])
        return Signals(self.codewords, P, self.p, self.rounded().mean)

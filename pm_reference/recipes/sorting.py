"""The baseline: a code from the patterns' probabilities alone, with no net.

A codeword is an integer here, whose bit i is unit i, and 0 is each unit's more probable value.
An assignment is a list of codewords for the patterns, in order of decreasing probability.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import inf, isclose, log
from random import Random

from ..codes import FLOAT_TOLERANCE, Code, compute_entropy
from ..core.autograd import Real, Vector
from ..core.sampling import sample_uniform
from ..validation.values import require, validate_counts, validate_integer

MAX_UNITS = 64
MAX_PATTERNS = 65_536
MAX_EXACT_PATTERNS = 8  # patterns for which the search is exhaustive
RESTART_COUNT = 20
MAX_INITIAL_COST = 3.0
MAX_BIT_COST = 1000.0  # the cost of a unit that is never on: above any float's log-odds
MIN_IMPROVEMENT = 1e-7  # in nats, below which a restart stops
MAX_WORK = 150_000  # codewords in all assignments together
MIN_ASSIGNMENTS = 12  # whatever the number of patterns

type Scored = tuple[float, list[int]]  # e(b), and the codewords


def count_required_units(pattern_count: int) -> int:
    return (pattern_count - 1).bit_length()


def find_factorial_codewords(p: Sequence[Real], tolerance: float) -> list[int]:
    """The codewords of a code that is about factorial, or [] if there is none.

    The bits found so far predict some of the probabilities. The most probable pattern that
    they do not account for has only one new bit on, and so gives that bit's odds.
    """
    predicted = [(p[0], 0)]  # (probability, codeword)
    for i in range(count_required_units(len(p))):
        k = 0
        while k < len(predicted) and p[k] - predicted[k][0] <= tolerance * p[k]:
            k += 1
        odds = p[k] / p[0]
        predicted += [(p_k * odds, codeword | (1 << i)) for p_k, codeword in predicted]
        predicted.sort(reverse=True)
    fits = all(isclose(a, b, rel_tol=1e-3) for a, (b, _) in zip(p, predicted))
    return [codeword for _, codeword in predicted] if fits else []


def compute_marginals(codewords: list[int], p: Vector, units: int) -> Vector:
    """P(y_i = 1) for each unit."""
    marginals = []
    for i in range(units):
        mask = 1 << i
        marginals.append(sum([p_k for p_k, codeword in zip(p, codewords) if codeword & mask]))
    return marginals


def sum_bit_entropies(marginals: Vector) -> float:
    """§6.3's e(b). For invertible codes, the lower it is, the less the redundancy."""
    return sum(compute_entropy([on, 1 - on]) for on in marginals)


def list_predecessors(codeword: int) -> Iterator[int]:
    """The codewords with unit 0 turned off, or with a bit moved to the next lower unit."""
    if codeword & 1:
        yield codeword - 1
    for i in range(1, codeword.bit_length()):
        if codeword & (1 << i) and not codeword & (1 << (i - 1)):
            yield codeword - (1 << (i - 1))


def enumerate_assignments(
    codewords: list[int], pattern_count: int, units: int
) -> Iterator[list[int]]:
    """Yield every extension of `codewords` in which each codeword follows its predecessors.

    The best code is among them. If it gave a more probable pattern a codeword of higher cost, by
    the costs that `refine_assignment` sets, swapping the two would lower e(b).
    """
    if len(codewords) == pattern_count:
        yield codewords
        return
    for codeword in range(1 << min(units, len(codewords))):
        if codeword not in codewords and all(w in codewords for w in list_predecessors(codeword)):
            yield from enumerate_assignments([*codewords, codeword], pattern_count, units)


def list_lowest_cost_codewords(costs: Vector, count: int) -> list[int]:
    """Return `count` codewords by increasing cost, where unit i adds costs[i] when it is on."""
    scored = [(0.0, 0)]  # (cost, codeword)
    for i, cost in enumerate(costs):
        max_cost = scored[-1][0] if len(scored) == count else inf
        below_max_cost = scored[: bisect(scored, (max_cost - cost,))]
        scored += [
            (codeword_cost + cost, codeword | (1 << i))
            for codeword_cost, codeword in below_max_cost
        ]
        scored = sorted(scored)[:count]
    return [codeword for _, codeword in scored]


def refine_assignment(codewords: list[int], p: Vector, units: int) -> Iterator[Scored]:
    """Set each unit's cost to its log-odds, assign the codewords by cost, and repeat."""
    min_entropy = inf
    while True:
        marginals = compute_marginals(codewords, p, units)
        entropy = sum_bit_entropies(marginals)
        yield entropy, codewords
        if entropy > min_entropy - MIN_IMPROVEMENT:
            return
        min_entropy = entropy
        costs = [abs(log(1 - on) - log(on)) if 0 < on < 1 else MAX_BIT_COST for on in marginals]
        codewords = list_lowest_cost_codewords(costs, len(p))


def generate_assignments(p: Vector, units: int) -> Iterator[Scored]:
    """Yield assignments, refined from counting in binary and then from random costs."""
    yield from refine_assignment(list(range(len(p))), p, count_required_units(len(p)))
    rng = Random(0)
    for start in range(RESTART_COUNT):
        unit_count = min(
            units, count_required_units(len(p)) + 1 + start
        )  # one more unit for each restart
        costs = [sample_uniform(0, MAX_INITIAL_COST, rng) for _ in range(unit_count)]
        yield from refine_assignment(list_lowest_cost_codewords(costs, len(p)), p, unit_count)


def minimize_redundancy(p: Vector, units: int) -> list[int]:
    """Return the optimal assignment for a few patterns, and otherwise the best one generated."""
    if len(p) <= MAX_EXACT_PATTERNS:
        codes = enumerate_assignments([0], len(p), units)
        return min(
            codes, key=lambda codewords: sum_bit_entropies(compute_marginals(codewords, p, units))
        )
    max_assignments = max(MIN_ASSIGNMENTS, MAX_WORK // len(p))
    _, codewords = min(islice(generate_assignments(p, units), max_assignments))
    return codewords


def build_code(codewords: list[int], order: list[int], counts: list[Real], units: int) -> Code:
    """The code that gives pattern order[k] codewords[k]. Any other pattern gets codeword 0."""
    rows = [[0] * units for _ in counts]
    for pattern, codeword in zip(order, codewords):
        rows[pattern] = [(codeword >> i) & 1 for i in reversed(range(units))]
    return Code(rows, counts)


def code_by_sorting(probabilities: Iterable[Real], units: int) -> Code:
    """Construct an invertible code of low redundancy, without training a net.

    probabilities  a probability or count for each pattern, for up to 65,536 patterns
    units          the number of bits in a codeword, at most 64

    Returns a Code whose `rows` are the patterns' codewords, in order. If a factorial code exists,
    this is one: exactly for counts, and to one part in a million for floats. Otherwise it has the
    minimum redundancy for up to 8 patterns. For more it is a heuristic: a better code may exist.
    """
    counts = validate_counts(probabilities)
    units = validate_integer("units", units, maximum=MAX_UNITS)
    validate_integer("probabilities' length", len(counts), maximum=MAX_PATTERNS)
    order = [k for k, count in enumerate(counts) if count > 0]
    order.sort(key=lambda k: -counts[k])
    required_units = count_required_units(len(order))
    expected = f">= {required_units} for {len(order):,} patterns"
    require(units >= required_units, f"units must be {expected}, got {units}")

    max_count = counts[order[0]] * Fraction(1)  # so that integer counts stay exact
    odds = [counts[k] / max_count for k in order]
    uses_every_codeword = len(odds) == 1 << required_units  # as a factorial code must
    if uses_every_codeword:
        is_exact = all(isinstance(odd, Fraction) for odd in odds)
        for tolerance in [0] if is_exact else [1e-12, FLOAT_TOLERANCE]:
            codewords = find_factorial_codewords(odds, tolerance)
            if codewords and (code := build_code(codewords, order, counts, units)).factorial:
                return code

    total_count = sum(map(float, odds))
    p = [float(odd) / total_count for odd in odds]
    codewords = minimize_redundancy(p, min(units, len(p) - 1))
    return build_code(codewords, order, counts, units)

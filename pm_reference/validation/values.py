"""Validation of numbers, and of vectors and matrices of numbers."""

import reprlib
from collections.abc import Iterable, Mapping, MappingView, Set, Sized, ValuesView
from decimal import Decimal
from fractions import Fraction
from math import hypot
from numbers import Integral, Real
from random import Random

from ..core.autograd import Number, Value

# A caller may pass lists, tuples, generators, arrays or DataFrames.
type Patterns = Iterable[Iterable[float | Fraction]]
type Counts = Iterable[float | Fraction] | None  # one for each pattern; None means all equal

MAX_MAGNITUDE = 1e100  # so that a product of three numbers is finite


def require(condition: object, message: str) -> None:
    """Raise ValueError unless the condition is true."""
    if not condition:
        raise ValueError(message)


def format_value(value: object) -> str:
    """Return an abbreviated repr on one line."""
    return " ".join(reprlib.repr(value).split())


def make_error(name: str, constraint: str, value: object) -> ValueError:
    """Return the error "`name` must be `constraint`, got `value`"."""
    return ValueError(f"{name} must be {constraint}, got {format_value(value)}")


def validate_integer(
    name: str, value: object, minimum: int = 1, maximum: float = MAX_MAGNITUDE
) -> int:
    if type(value) is int and minimum <= value <= maximum:
        return value
    if not isinstance(value, Integral) or int(value) < minimum:
        raise make_error(name, f"an integer >= {minimum}", value)
    if int(value) > maximum:
        raise make_error(name, f"at most the limit of {maximum:,}", value)
    return int(value)


def create_rng(seed: object) -> Random:
    if not isinstance(seed, Integral):
        raise make_error("seed", "an integer", seed)
    return Random(int(seed))


def validate_real(name: str, value: object) -> float | Fraction:
    """Return a finite number. Integers and Fractions stay exact."""
    if (type(value) is float or type(value) is int) and abs(value) <= MAX_MAGNITUDE:
        return value
    if getattr(value, "shape", None) == () and hasattr(value, "item"):  # an element of an array
        require(not getattr(value, "mask", False), f"{name} must be a number, got a masked cell")
        value = value.item()
    number: float | Fraction
    if isinstance(value, (float, Decimal)):
        number = float(value)
    elif isinstance(value, Integral):
        number = int(value)
    elif isinstance(value, Real):
        number = value if isinstance(value, Fraction) else float(value)
    elif isinstance(value, Value):
        raise ValueError(f"{name} must be a constant, got a Value; use detach(x)")
    else:
        raise make_error(name, "a number", value)
    if not -MAX_MAGNITUDE <= number <= MAX_MAGNITUDE:  # NaN fails this too
        raise make_error(name, "a number within ±1e100", value)
    return number


def validate_float(name: str, value: object) -> float:
    """Return a finite float or int."""
    number = validate_real(name, value)
    return number if isinstance(number, (float, int)) else float(number)


def validate_nonnegative(name: str, value: object) -> float:
    number = validate_float(name, value)
    if number < 0:
        raise make_error(name, ">= 0", value)
    return number


def validate_sequence(name: str, value: object, expected: str) -> list[object]:
    """Return the entries of an ordered container. `expected` describes it in an error."""
    if type(value) is list or type(value) is tuple:
        return list(value)
    prefix = f"{name} must be {expected}, got a {type(value).__name__}"
    if isinstance(value, Mapping):
        advice = "pass list(d.values()), or its keys as patterns and values as counts"
        raise ValueError(f"{prefix}; {advice}")
    is_ordered_view = isinstance(value, ValuesView | type({}.keys()))
    if isinstance(value, Set | MappingView) and not is_ordered_view:
        raise ValueError(f"{prefix}, which has no order")
    if hasattr(value, "to_numpy"):  # iterating a DataFrame would give its column names
        value = value.to_numpy()
    is_scalar = getattr(value, "shape", None) == ()
    if isinstance(value, str) or is_scalar or not isinstance(value, Iterable):
        raise make_error(name, expected, value)
    return list(value)


def is_builtin_vector(value: list[float] | tuple[float, ...]) -> bool:
    """Whether every entry is a valid int or float. This is far faster than a loop."""
    try:
        return set(map(type, value)) <= {int, float} and hypot(*value) <= MAX_MAGNITUDE
    except OverflowError:  # an int that is too large for a float
        return False


def validate_vector(name: str, value: object, expected: str = "a list of numbers") -> list[float]:
    if isinstance(value, (list, tuple)) and is_builtin_vector(value):
        return list(value)
    entries = validate_sequence(name, value, expected)
    return [validate_float(f"{name}[{j}]", entry) for j, entry in enumerate(entries)]


def validate_matrix(name: str, value: object, ragged: bool = False) -> list[list[float]]:
    """Return one or more rows of numbers, of equal length unless `ragged`."""
    expected = f"a row of numbers, since {name} is a list of rows such as [[0], [1]]"
    rows = []
    for i, entry in enumerate(validate_sequence(name, value, "a list of rows")):
        rows.append(validate_vector(f"{name}[{i}]", entry, expected))
        require(rows[i], f"{name}[{i}] must not be empty")
        if not ragged:
            check_length(f"{name}[{i}]", rows[i], len(rows[0]))
    require(rows, f"{name} must have at least one row")
    return rows


def validate_counts(
    value: object, pattern_count: int | None = None, name: str = "probabilities"
) -> list[float | Fraction]:
    """Return each pattern's probability or count, or 1 for each if `value` is None."""
    if value is None and pattern_count is not None:
        return [1] * pattern_count
    counts = []
    for p, entry in enumerate(validate_sequence(name, value, "a list of numbers")):
        counts.append(validate_real(f"{name}[{p}]", entry))
        if counts[p] < 0:
            raise make_error(f"{name}[{p}]", ">= 0", entry)
    if pattern_count is not None:
        check_length(name, counts, pattern_count)
    require(any(counts), f"{name} must have an entry > 0")
    return counts


def validate_margin(value: object) -> float:
    margin = validate_float("margin", value)
    if not 0 <= margin < 0.5:
        raise make_error("margin", ">= 0 and < 0.5", value)
    return margin


def validate_operands(name: str, value: object) -> list[Number]:
    """Like `validate_vector`, but a Value stays on its tape and a Fraction stays exact."""
    operands: list[Number] = []
    for x in validate_sequence(name, value, "a list of numbers"):
        if type(x) is Value or (type(x) is float and abs(x) <= MAX_MAGNITUDE):
            operands.append(x)
        else:
            operands.append(validate_real(f"{name}[{len(operands)}]", x))
    return operands


def validate_operand_rows(name: str, value: object) -> list[list[Number]]:
    rows = validate_sequence(name, value, "a list of rows")
    return [validate_operands(f"{name}[{i}]", row) for i, row in enumerate(rows)]


def check_length(name: str, value: Sized, expected: int) -> None:
    if len(value) != expected:
        raise ValueError(f"{name} must have length {expected}, got {len(value)}")

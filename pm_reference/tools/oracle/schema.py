"""The types of a case's fields. Each is annotated with the validator of its raw value."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, TypeIs

from ...core.autograd import Matrix, Vector
from ...validation.values import check_length, format_value, make_error, require

MAX_MAGNITUDE = 1e30
LIST_OVERHEAD = 4  # a list takes about the memory of this many numbers

type Raw = dict[str, object]  # a JSON object, not yet validated
type Tree = float | Sequence[Tree]  # a number or a flag, or nested lists of them
type Validator[Item] = Callable[[str, object], Item]  # (path, raw value) -> validated value


def to_builtin(value: object) -> object:
    """Convert an array, a tensor or one of their elements to a list or a number."""
    if hasattr(value, "to_numpy"):  # a DataFrame
        value = value.to_numpy()
    return value.tolist() if hasattr(value, "tolist") else value


def is_list(value: object) -> TypeIs[Sequence[object]]:
    return isinstance(value, list | tuple)


def is_number(value: object) -> TypeIs[float | int]:
    """Whether this is a JSON number, and so not a boolean."""
    return isinstance(value, int | float) and not isinstance(value, bool)


def flatten(tree: Tree) -> Vector:
    """Return the entries of nested lists."""
    if isinstance(tree, int | float):
        return [tree]
    entries: Vector = []
    for part in tree:
        if isinstance(part, int | float):
            entries.append(part)
        else:
            entries += flatten(part)
    return entries


def scale_tree(factor: float, tree: Tree) -> Vector:
    """Return the entries of nested lists, times `factor`."""
    return [factor * entry for entry in flatten(tree)]


def count_numbers(value: object, depth: int = 3) -> int:
    """Return the size of a raw field, in numbers, without converting any."""
    value = to_builtin(value)
    if not is_list(value) or depth == 0:
        return 1
    return LIST_OVERHEAD + sum(count_numbers(part, depth - 1) for part in value)


def validate_object(
    path: str, value: object, allowed: Collection[str], required: Collection[str]
) -> Raw:
    if not isinstance(value, dict):
        raise make_error(path, "an object", value)
    for name in value:
        if name not in allowed:
            choices = ", ".join(allowed)
            raise ValueError(f"{path}: unknown field {format_value(name)}; allowed: {choices}")
    for name in required:
        require(name in value, f"{path}: the field '{name}' is missing")
    return value


def number_in_range(low: float, high: float) -> Validator[float]:
    def validate(path: str, value: object) -> float:
        if not is_number(value) or not low <= value <= high:
            raise make_error(path, f"a number from {low:g} to {high:g}", value)
        return float(value)

    return validate


def integer_in_range(low: int, high: int) -> Validator[int]:
    def validate(path: str, value: object) -> int:
        if not is_number(value) or not low <= value <= high or value % 1 != 0:
            raise make_error(path, f"an integer from {low} to {high:,}", value)
        return int(value)

    return validate


def validate_flag(path: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise make_error(path, "true or false", value)
    return value


def one_of(names: Collection[str]) -> Validator[str]:
    def validate(path: str, value: object) -> str:
        if not isinstance(value, str) or value not in names:
            raise make_error(path, f"one of {', '.join(names)}", value)
        return value

    return validate


def list_of[Item](validate_item: Validator[Item]) -> Validator[list[Item]]:
    def validate(path: str, value: object) -> list[Item]:
        if not is_list(value) or len(value) == 0:
            raise make_error(path, "a non-empty list", value)
        return [validate_item(f"{path}[{i}]", to_builtin(item)) for i, item in enumerate(value)]

    return validate


def table_of[Item](validate_item: Validator[Item]) -> Validator[list[list[Item]]]:
    """Rows of equal length."""

    def validate(path: str, value: object) -> list[list[Item]]:
        rows = list_of(list_of(validate_item))(path, value)
        for i, row in enumerate(rows):
            check_length(f"{path}[{i}]", row, len(rows[0]))
        return rows

    return validate


NUMBER = number_in_range(-MAX_MAGNITUDE, MAX_MAGNITUDE)
NONNEGATIVE = number_in_range(0, MAX_MAGNITUDE)
UNIT_INTERVAL = number_in_range(0, 1)


def validate_probabilities(path: str, value: object) -> Vector:
    probabilities = list_of(NONNEGATIVE)(path, value)
    total = sum(probabilities)
    require(abs(total - 1) <= 1e-5, f"{path} must sum to 1, got {total}")
    return probabilities


Flag = Annotated[bool, validate_flag]
Count = Annotated[int, integer_in_range(1, 10**9)]
Scalar = Annotated[float, NUMBER]
Nonnegative = Annotated[float, NONNEGATIVE]
Scalars = Annotated[Vector, list_of(NUMBER)]
Counts = Annotated[Vector, list_of(NONNEGATIVE)]
Probabilities = Annotated[Vector, validate_probabilities]
Table = Annotated[Matrix, table_of(NUMBER)]
NetRows = Annotated[Matrix, list_of(list_of(NUMBER))]

"""Validation of a Boltzmann machine, whose states must be few enough to enumerate."""

from ..core.boltzmann import MatrixLike
from .values import Patterns, check_length, require, validate_matrix

MAX_UNITS = 2500
MAX_FREE_UNITS = 16
MAX_PATTERN_STATE_PAIRS = 2**20


def check_machine_size(name: str, unit_count: int, free_count: int, pattern_count: int = 1) -> None:
    limit = f"at most {MAX_FREE_UNITS} free units, the limit of enumeration"
    require(free_count <= MAX_FREE_UNITS, f"{name} must give {limit}, got {free_count}")
    limit = f"at most the limit of {MAX_UNITS:,} units"
    require(unit_count <= MAX_UNITS, f"{name} must give {limit}, got {unit_count:,}")
    pair_count = pattern_count << free_count
    message = f"patterns must give at most 2^20 pattern-state pairs, got {pair_count:,}"
    require(pair_count <= MAX_PATTERN_STATE_PAIRS, message)


def validate_tuple_matrix(name: str, value: Patterns) -> MatrixLike:
    return tuple(map(tuple, validate_matrix(name, value)))


def validate_symmetric_weights(value: Patterns) -> MatrixLike:
    weights = validate_tuple_matrix("weights", value)
    check_length("weights, a square matrix,", weights, len(weights[0]))
    for i, (row, column) in enumerate(zip(weights, zip(*weights))):
        require(row[i] == 0, f"weights must have a zero diagonal, got weights[{i}][{i}] = {row[i]}")
        if row != column:
            j = next(j for j in range(len(row)) if row[j] != column[j])
            entries = f"weights[{i}][{j}] = {row[j]} and weights[{j}][{i}] = {column[j]}"
            raise ValueError(f"weights must be exactly symmetric, got {entries}")
    return weights


def check_machine_shape(weights: MatrixLike, patterns: MatrixLike, output_count: int) -> None:
    minimum = len(patterns[0]) + output_count
    expected = f"at least {minimum} rows, for the inputs and outputs"
    require(len(weights) >= minimum, f"weights must have {expected}, got {len(weights)}")
    check_machine_size("weights", len(weights), len(weights) - len(patterns[0]), len(patterns))

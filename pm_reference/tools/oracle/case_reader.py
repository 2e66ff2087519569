"""Reading cases from JSON Lines, indented objects, or one JSON array."""

import json
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ...validation.values import make_error, require
from .ops import OPS
from .ops.base import Op
from .schema import Raw, is_number, one_of, to_builtin, validate_object

FORMAT = 1
CASE_FIELDS = ["format", "id", "op", "comment", "input", "output"]
MAX_FILE_BYTES = 50_000_000
# Files that were concatenated may each begin with a byte-order mark.
NEXT_TOKEN = re.compile(r"[^\s\ufeff]")
PRINTF_NUMBER = re.compile(r"[+-]?(\.|nan|inf)", re.IGNORECASE)

type Located = tuple[int, object]  # a line number, and the case that starts there


class Case(NamedTuple):
    name: str  # its id, or else its op
    op: str
    comment: str
    input: Op
    raw: Raw  # the case as it was read


@contextmanager
def at_line(line: int) -> Generator[None]:
    """Prefix any ValueError with the line number."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def read_text_field(raw: Raw, name: str, default: str) -> str:
    text = to_builtin(raw.get(name))
    if not isinstance(text, str | int | None):
        raise make_error(name, "a string", text)
    return default if text is None else str(text)


def read_case(value: object, limit_work: bool = True) -> Case:
    raw = validate_object("case", value, allowed=CASE_FIELDS, required=["op", "input"])
    version = to_builtin(raw.get("format", FORMAT))
    if not is_number(version) or version != FORMAT:
        raise make_error("format", str(FORMAT), version)
    op = one_of(OPS)("op", raw["op"])
    name = read_text_field(raw, "id", default=op)
    comment = read_text_field(raw, "comment", default="")
    return Case(name, op, comment, OPS[op].read(raw["input"], limit_work), raw)


def require_cases(cases: Iterable[Located]) -> Iterator[Located]:
    """Yield the same cases, and raise ValueError if there are none."""
    is_empty = True
    for located in cases:
        is_empty = False
        yield located
    require(not is_empty, "no cases: expected one JSON object for each")


def reject_duplicate_keys(pairs: list[tuple[str, object]]) -> Raw:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"the key {name!r} occurs twice")
    return fields


def decode_value(text: str, index: int) -> tuple[object, int]:
    """Return the JSON value that starts at `index`, and the index after it."""
    try:
        return json.JSONDecoder(object_pairs_hook=reject_duplicate_keys).raw_decode(text, index)
    except RecursionError:
        raise ValueError("nested too deeply: the limit is 3 levels of lists in a field") from None
    except json.JSONDecodeError as error:
        excerpt = text[max(index, error.pos - 12) : error.pos + 12]
        advice = "; write 0.5 for .5, 1.0 for 1., and null for nan or inf"
        advice = advice if PRINTF_NUMBER.match(text, error.pos) else ""
        raise ValueError(f"invalid JSON near {excerpt!r} ({error}){advice}") from None


def parse_cases(data: bytes) -> Iterator[Located]:
    """Yield the cases in a file's contents."""
    require(len(data) <= MAX_FILE_BYTES, "FILE must be at most the limit of 50 MB")
    try:
        text = data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise ValueError(f"FILE must be UTF-8, UTF-16 or UTF-32 ({error})") from None
    line = 1
    start = end = 0
    is_in_array = is_after_element = False
    while token := NEXT_TOKEN.search(text, end):
        line += text.count("\n", start, token.start())
        start, end = token.span()
        if token[0] == ("]" if is_in_array else "["):
            is_in_array = not is_in_array
            is_after_element = False
        elif is_after_element:
            require(token[0] == ",", f"line {line}: expected a comma or ] after a case")
            is_after_element = False
        else:
            with at_line(line):
                value, end = decode_value(text, start)
            yield line, value
            is_after_element = is_in_array
    require(not is_in_array, f"line {line}: expected ] at the end of the array")

"""Reading case files: valid formats, and invalid files."""

import json
import re
from collections import Counter
from copy import deepcopy
from math import nan
from random import Random

import numpy
import pytest
from helpers import read_text
from hypothesis import given, settings
from hypothesis import strategies as st

from pm_reference.tools import oracle
from pm_reference.tools.oracle.case_reader import parse_cases
from pm_reference.tools.oracle.reports import check_cases

TEXT = read_text("tests/format-1.jsonl")
CASES = {case["id"]: case for case in map(json.loads, TEXT.splitlines())}
NUMBER = r"(?<=[:,\[])-?\d[\d.e+-]*(?=[,\]}])"


def check(data):
    return check_cases(parse_cases(data), "float64", None)


def reformat_numbers(spelling):
    return re.sub(NUMBER, lambda number: spelling(float(number[0])), TEXT)


FORMATS = {
    "joined files": TEXT.replace("\n{", "\n\ufeff{"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "blank lines": "\n" + TEXT.replace("\n", " \n\n\t\n"),
    "no last newline": TEXT.rstrip(),
    "any text": TEXT.replace('"comment":"', '"comment":"τ\u2028'),
    "no format": TEXT.replace('"format":1,', ""),
    "null comments": re.sub('"comment":"[^"]*"', '"comment":null', TEXT),
    "indented": "\n".join(json.dumps(c, indent=2, sort_keys=True) for c in CASES.values()),
    "an array": json.dumps(list(CASES.values())),
    "an indented array": json.dumps(list(CASES.values()), indent=2),
    "integers": reformat_numbers(lambda x: str(int(x)) if x % 1 == 0 else repr(x)),
    "exponents": reformat_numbers(lambda x: f"{x:.17E}"),
    "minus zero": reformat_numbers(lambda x: repr(x or -0.0)),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_equivalent_encodings_give_same_report(name, encoding):
    assert FORMATS[name] != TEXT
    assert check(FORMATS[name].encode(encoding)) == check(TEXT.encode())


def test_case_has_its_first_line_number():
    data = b'\r\n{"a":\r\n1}\r\n[{"b": 2},\r\n\r\n{"c": 3}]'
    assert list(parse_cases(data)) == [(2, {"a": 1}), (4, {"b": 2}), (6, {"c": 3})]


INVALID_FILES = {
    "no cases": b"\n [] \n",
    "line 2: invalid JSON": b"\n{",
    "line 2: expected a comma": b"[" + TEXT.encode(),
    "line 1: the key 'op' occurs twice": b'{"op": "code", "op": "step"}',
    "line 1: the key 'y' occurs twice": b'{"output": {"y": 1, "y": 2}}',
    "FILE must be UTF-8": '{"id": "é"}'.encode("latin-1"),
    "line 1: nested too deeply: the limit is 3": b"[" * 1_000_000,
}


@pytest.mark.parametrize("message", INVALID_FILES)
def test_invalid_file_raises(message):
    with pytest.raises(ValueError, match=f"^{message}"):
        check(INVALID_FILES[message])


def test_numpy_arrays_and_scalars_are_accepted():
    case = deepcopy(CASES["step-by-hand"])
    for fields in case["input"], case["output"]:
        for name, value in fields.items():
            fields[name] = numpy.array(value)[()]
    assert type(case["input"]["on_line"]) is numpy.bool_
    assert "PASS: 1 of 1" in oracle.check([case])


def test_single_case_must_be_in_list():
    with pytest.raises(ValueError, match=r"^cases .* pass \[case\]"):
        oracle.check(CASES["code-B"])


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"op": "froward"}, "op must be one of forward, .* got 'froward'"),
        ({"format": 2}, "format must be 1"),
        ({"format": True}, "format must be 1"),
        ({"id": nan}, "id must be a string"),
        ({"ouput": {}}, "case: unknown field 'ouput'"),
        ({"output": None}, "output must be an object"),
        ({"output": {"y": [[0.5]], "hiden": []}}, "output: unknown field 'hiden'"),
        ({"input": {}}, "input: the field 'net' is missing"),
    ],
)
def test_invalid_case_error_names_field(wrong, message):
    with pytest.raises(ValueError, match=f"^line 1: {message}"):
        oracle.check([CASES["forward-by-hand"] | wrong])


def test_case_without_output_raises():
    case = {key: value for key, value in CASES["code-B"].items() if key != "output"}
    with pytest.raises(ValueError, match="^line 1: output"):
        oracle.check([case])


WIDE_FORWARD = {"net": [[1, 0]] * 5000, "outputs": 5000, "x": [[1]] * 5000}
MANY_LOGARITHMS = {
    "objective": "cross_entropy",
    "coefficients": [],
    "y": [[1] * 40_000] * 4,
    "P": [[1] * 40_000] * 4,
}
WIDE_STEP = {
    "encoder": [[1, 0]] * 1500 + [[0] * 1501],
    "stochastic": False,
    "x": [[1]] * 3500,
    "counts": [1] * 3500,
}


@pytest.mark.parametrize(
    ("name", "wrong", "message"),
    [
        ("forward-by-hand", {"X": 1}, "input: unknown field 'X'"),
        ("forward-by-hand", {"x": [[1, None]]}, r"input.x\[0\]\[1\] must be a number"),
        ("forward-by-hand", {"x": [[1, nan]]}, r"input.x\[0\]\[1\] must be a number"),
        ("forward-by-hand", {"x": [[1, "3"]]}, r"input.x\[0\]\[1\] must be a number"),
        ("forward-by-hand", {"x": [[1, True]]}, r"input.x\[0\]\[1\] must be a number"),
        ("forward-by-hand", {"x": [[1, 3], [1]]}, r"input.x\[1\] must have length 2, got 1"),
        ("forward-by-hand", {"x": [[1]]}, "input.net must be a net of 1 inputs"),
        ("forward-by-hand", {"outputs": 2}, "input.net"),
        ("forward-by-hand", {"outputs": 0.5}, "input.outputs"),
        ("objective-combined", {"coefficients": [1]}, "input.coefficients .*alpha"),
        ("objective-combined", {"objective": "mean"}, "input.objective"),
        ("objective-combined", {"counts": [0] * 4}, "input.counts"),
        ("objective-combined", {"x": []}, "input.x"),
        ("objective-combined", {"counts": [1]}, "input.counts must have length 4"),
        ("objective-combined", {"P": [[0.5]] * 4}, r"input.P\[0\] must have length 3"),
        ("forward-by-hand", WIDE_FORWARD, "input: too large.* output"),
        ("objective-combined", MANY_LOGARITHMS, "input: too large.* memory"),
        ("step-by-hand", WIDE_STEP, "input: too large.* memory"),
        (
            "objective-combined",
            {"objective": "cross_entropy", "coefficients": [], "P": [[2] * 3] * 4},
            "input.P",
        ),
        ("code-B", {"probabilities": [1, 2, 2, 4]}, "input.probabilities must sum to 1, got 9"),
        ("code-B", {"probabilities": [1, 1, -1, 0]}, r"input.probabilities\[2\]"),
        ("code-B", {"codes": [[0.5]] * 4}, r"input.codes\[0\]\[0\] must be an integer"),
        ("code-B", {"codes": [[0] * 10_000] * 4}, "input: too large.* limit"),
        ("step-by-hand", {"draws": []}, "input.draws"),
        ("step-by-hand", {"on_line": 1}, "input.on_line"),
        ("step-by-hand", {"margin": 0.7}, "input.margin"),
        ("step-by-hand", {"predictor_epochs": 10**9}, "input: too large.* limit"),
        ("step-chunking", {"context": []}, "input.predictors"),
        ("step-chunking", {"decoder": [[1]]}, "input.decoder"),
        ("run-on-line-2", {"order": [[5]]}, "input.order must have indices from 0 to 4"),
        ("boltzmann-by-hand", {"weights": [[0, 1], [2, 0]]}, "weights .* symmetric"),
        ("boltzmann-by-hand", {"weights": [[0] * 40] * 40}, "weights .* at most 16"),
        ("boltzmann-run-2", {"epochs": 10**8}, "input: too large.* limit"),
    ],
)
def test_invalid_input_error_names_field(name, wrong, message):
    case = CASES[name] | {"input": CASES[name]["input"] | wrong}
    with pytest.raises(ValueError, match=f"^line 1: {message}"):
        oracle.answer([case])


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
values = st.recursive(
    scalars | st.sampled_from([0, 1, 2, 1e30, -1e30, 1e-320]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


def get_outcome(data):
    """A status, or "rejected" for a one-line ValueError. What we write must be JSON."""
    try:
        status, _, _ = check(data).lines[-1].partition(":")
    except ValueError as error:
        assert re.fullmatch(r"(line \d+:|no cases:|FILE) .*", str(error))
        return "rejected"
    assert json.dumps(list(oracle.fill_outputs(parse_cases(data))), allow_nan=False)
    return status


def test_corrupted_byte_gives_status_or_error():
    rng = Random(0)
    outcomes = Counter()
    for line in TEXT.encode().splitlines() * 20:
        corrupted = bytearray(line)
        corrupted[rng.randrange(len(line))] = rng.choice(b"0123456789-e,[\xff")
        outcomes[get_outcome(bytes(corrupted))] += 1
    assert outcomes.keys() == {"PASS", "FAIL", "rejected"}
    assert min(outcomes.values()) >= 20


@settings(max_examples=300)
@given(st.sampled_from(sorted(CASES)), st.randoms(), values)
def test_any_edit_gives_status_or_one_line_error(name, rng, value):
    case = deepcopy(CASES[name])
    container = case
    key = rng.choice(["input"] * 4 + ["output", "op", "id", "format"])
    while isinstance(container[key], list | dict) and container[key] and rng.random() < 0.85:
        container = container[key]
        key = rng.choice(list(container) if isinstance(container, dict) else range(len(container)))
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = value
    status = get_outcome(json.dumps(case).encode())
    assert status in ("PASS", "FAIL", "UNDECIDED", "rejected")


@settings(max_examples=200)
@given(st.binary() | values.map(lambda value: json.dumps(value).encode()))
def test_arbitrary_bytes_give_one_line_error(data):
    with pytest.raises(ValueError, match=r"^(line \d+:|no cases:|FILE) .*$"):
        check(data)

"""A report names the cause of its failures."""

import json
import tracemalloc

import pytest
from helpers import run_cli

from pm_reference.tools import oracle
from pm_reference.tools.oracle import suite
from pm_reference.tools.oracle.case_reader import parse_cases
from pm_reference.tools.oracle.ops import base
from pm_reference.tools.oracle.reports import check_cases
from tutorials.ports import port


def test_report_names_option_that_all_failures_share():
    answers = []
    for case in suite.generate_cases(edition=2):
        override = {"through_predictors": True} if "through_predictors" in case["input"] else {}
        answers.append(
            case | {"output": port.answer(case | {"input": case["input"] | override})["output"]}
        )
    lines, _ = check_cases(enumerate(answers), "float64", None)
    [summary] = [line for line in lines if " failures, all with " in line]
    assert summary.endswith("all with through_predictors=false")
    assert int(summary.split()[0]) > sum(line.startswith("line ") for line in lines) == 9


@pytest.mark.parametrize("number", ["nan", "-nan", "inf", ".5", "1."])
def test_printf_number_is_quoted_with_advice(number):
    text = f'{{"op": "target", "output": {{"target": [[0.25, {number}]]}}}}'
    with pytest.raises(ValueError, match="write 0.5 for .5.* null for nan or inf") as raised:
        list(parse_cases(text.encode()))
    assert f" {number}]]" in str(raised.value)


def test_input_with_too_few_digits_gets_both_values():
    text = json.dumps(oracle.answer(oracle.list_cases(["code"])))
    cases = json.loads(text, parse_float=lambda number: float(f"{float(number):g}"))
    report = "\n".join(check_cases(enumerate(cases), "float32", ["code"]).lines)
    assert (
        "is 0.111111, but the suite's is 0.1111111111111111; write the inputs with more" in report
    )
    assert "without the part from @" not in report


def test_work_limit_can_be_lifted(monkeypatch):
    cases = oracle.answer(oracle.list_cases(["forward"]))
    monkeypatch.setattr(base, "MAX_WORK", 1)
    own_case = cases[0] | {"id": "own"}
    with pytest.raises(ValueError, match="too large.* --no-work-limit"):
        oracle.check([own_case])
    assert "PASS" in oracle.check(oracle.answer([own_case], limit_work=False), limit_work=False)


def test_command_lifts_work_limit():
    fields = {"codes": [[0] * 7100], "probabilities": [1]}
    case = json.dumps({"op": "code", "input": fields}).encode()
    assert run_cli("answer", "-", stdin=case)[0] == 2
    assert run_cli("answer", "-", "--no-work-limit", stdin=case)[0] == 0


def test_memory_does_not_grow_with_skipped_cases():
    def measure_peak(seed_count):
        cases = [*oracle.answer(oracle.list_cases(["target"], seed)) for seed in range(seed_count)]
        tracemalloc.start()
        oracle.check(cases, ops=["target"])
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert measure_peak(4) < 2.5 * measure_peak(1)


@pytest.mark.parametrize("case", oracle.list_cases(["target"]), ids=lambda case: case["id"])
def test_listed_case_can_be_checked_alone(case):
    assert "PASS: 1 of 1" in oracle.check([port.answer(case)], require_complete=False)

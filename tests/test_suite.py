"""The test vectors: correct ports pass, faulty ones do not, and all must be answered."""

import json
from copy import deepcopy
from hashlib import sha256
from itertools import combinations, product

import numpy
import pytest
from helpers import ROOT, load_cases
from pytest import approx

from pm_reference.tools import oracle
from pm_reference.tools.oracle import suite
from pm_reference.tools.oracle.ops import OPS
from pm_reference.tools.oracle.suite.option_cases import MIXES, list_option_mixes
from tutorials.ports import port
from tutorials.studies.mutants import (
    CRASH_ERRORS,
    PORT,
    apply_mutation,
    find_first_failure,
    get_suite_comparators,
    list_mutations,
    load,
    make_comparators,
)
from tutorials.studies.port_mutations import FAULTS, OPTIMIZATION_FAULTS
from tutorials.studies.random_cases import make_random_case
from tutorials.studies.reduced_precision import answer_cases

VECTORS = "tutorials/ports/vectors.jsonl"
# Edition 2 is the quick part of edition 4, and is checked by the same rules.
ANSWERS = oracle.answer(suite.generate_cases(edition=2))
BY_NAME = {case["id"].partition("@")[0]: case for case in ANSWERS}
SUITE_CASES = {case["id"].partition("@")[0]: case for case in suite.generate_cases()}


def get_failure_report(cases, *arguments, **options):
    with pytest.raises(AssertionError) as raised:
        oracle.check(cases, *arguments, **options)
    return str(raised.value)


def round_to_10_digits(number):
    return float(f"{float(number):.10g}")


def test_vendored_vectors_match_suite_at_10_digits():
    assert (ROOT / VECTORS).stat().st_size < 1_700_000
    vectors = load_cases(VECTORS)
    for case, suite_case in zip(vectors, SUITE_CASES.values(), strict=True):
        assert case == suite_case | {"output": case["output"]}
    rewritten = json.loads(json.dumps(vectors), parse_float=round_to_10_digits)
    assert rewritten != vectors
    assert oracle.check(rewritten).endswith("agree at float64 (the whole suite)")


@pytest.mark.parametrize(
    ("edition", "seed", "digest"),
    [
        (2, 0, "9db4994441f111a6"),
        (2, 7, "2ee463c2c5739450"),
        (2, -3, "f90d70d4b1167a2e"),
        (3, 0, "4acb924ecf73ddbe"),
        (3, 7, "bea92b9874b2a882"),
        (4, 0, "8cf667a5b5777956"),
        (4, 7, "c41e3f377ba6a2e7"),
    ],
)
def test_released_editions_are_unchanged(edition, seed, digest):
    cases = [[c["id"], c["op"], c["input"]] for c in suite.generate_cases(seed, edition)]
    text = json.dumps(cases, sort_keys=True)
    assert sha256(text.encode()).hexdigest().startswith(digest)


def test_new_edition_extends_previous():
    for name, case in BY_NAME.items():
        assert SUITE_CASES[name]["input"] == case["input"]
    edition_3 = [case["input"] for case in suite.generate_cases(edition=3)]
    assert [case["input"] for case in SUITE_CASES.values()][: len(edition_3)] == edition_3
    assert "Edition 4 of the suite is stricter" in oracle.check(ANSWERS)


def test_seed_changes_sizes():
    comments = {suite_case["comment"] for suite_case in SUITE_CASES.values()}
    others = [suite_case["comment"] for suite_case in suite.generate_cases(seed=1)]
    assert sum(comment not in comments for comment in others) > 20


@pytest.mark.parametrize("path", ["tests/format-1.jsonl", "tests/suite-1.jsonl"])
@pytest.mark.parametrize("precision", ["float64", "float32"])
def test_release_0_1_files_pass(path, precision):
    last_line = oracle.check(load_cases(path), precision).splitlines()[-1]
    assert last_line.startswith("PASS") and last_line.endswith("(not the current suite)")


def test_fixed_cases_match_their_comments():
    def output(name, field):
        return BY_NAME[name]["output"][field]

    assert output("forward-by-hand", "y") == [[0.5]]
    assert output("objective-by-hand", "value") == 0.75
    assert output("objective-no-decoder", "value") == 0.5
    assert (output("objective-tie", "dP")[0], output("objective-tie", "dy")[0]) == ([2], [-2])
    assert output("code-B", "conditioned_variance") == approx(19 / 45)
    assert output("code-just-factorial", "factorial")
    assert not output("code-just-not-factorial", "factorial")
    assert output("step-by-hand", "predictor_gradient") == [[-0.25]]
    assert output("step-by-hand", "T") == approx(1 / 16)
    assert output("step-by-hand", "encoder_gradient")[0] == approx([3 / 32] * 2)
    assert output("step-draw-equals-chance", "y") == [[0]]
    assert output("boltzmann-run-by-hand", "weights")[0][1] == approx(0.92, abs=1e-3)


def test_option_mixes_cover_all_pairs():
    for a, b in combinations(MIXES, 2):
        assert set(zip(MIXES[a], MIXES[b])) == set(product(MIXES[a], MIXES[b]))


OFF = {
    "on_line": False,
    "through_predictors": False,
    "stochastic": False,
    "margin": 0,
    "shift": 0,
    "centred": False,
    "error": "prediction_error",
    "predictor_epochs": 1,
}


@pytest.mark.parametrize("name", ["step-mix-0", "run-mix-0", "sequence-mix-0"])
@pytest.mark.parametrize("option", OFF)
def test_each_option_changes_output(name, option):
    assert all(list_option_mixes()[0].values())
    case = BY_NAME[name]
    other = port.answer(case | {"input": case["input"] | {option: OFF[option]}})
    assert "1 wrong" in get_failure_report(
        [case | {"id": "x", "output": other["output"]}], "float32"
    )


@pytest.mark.parametrize(
    ("seed", "real", "precision"), [(1, float, "float64"), (0, numpy.float32, "float32")]
)
def test_second_implementation_passes_suite(seed, real, precision):
    answers = [port.answer(case, real) for case in suite.generate_cases(seed)]
    assert oracle.check(answers, precision).endswith("(the whole suite)")


@pytest.mark.parametrize("precision", ["tf32", "bfloat16"])
def test_emulated_reduced_precision_passes_only_at_that_precision(precision):
    answers = answer_cases(suite.generate_cases(), precision)
    assert oracle.check(answers, precision).endswith("(the whole suite)")
    report = get_failure_report(answers[:60], "float32", require_complete=False)
    assert "It passes --precision " in report


@pytest.mark.parametrize("fault", ["a spurious half", "propagation flipped", "eta for eta/2"])
@pytest.mark.parametrize("precision", ["tf32", "bfloat16"])
def test_injected_fault_is_detected_at_reduced_precision(fault, precision):
    faulty_port = load(PORT.replace(*FAULTS[fault]))
    assert find_first_failure(faulty_port, get_suite_comparators(precision, edition=2))


def test_undecidable_suite_case_blocks_pass_only_at_full_precision():
    case = SUITE_CASES["step-draws-near-probability"]
    inverted = port.answer(case | {"input": case["input"] | {"draws": [[0.6], [0.4]]}})
    answered = case | {"output": inverted["output"]}
    report = oracle.check([answered], "bfloat16", require_complete=False)
    assert f"and excluded: {case['id']}" in report
    assert "UNDECIDED" in get_failure_report([answered | {"id": "own"}], "bfloat16")
    assert "FAIL" in get_failure_report([answered], "float32", require_complete=False)


def test_second_implementation_passes_random_cases():
    answers = [port.answer(make_random_case(seed)) for seed in range(450)]
    assert "PASS: 450 of 450" in oracle.check(answers)


@pytest.mark.parametrize("fault", FAULTS)
def test_injected_fault_is_detected_at_float32(fault):
    original, replacement = FAULTS[fault]
    assert original in PORT
    faulty_port = load(PORT.replace(original, replacement))
    assert find_first_failure(faulty_port, get_suite_comparators("float32", edition=2))


@pytest.mark.parametrize("fault", OPTIMIZATION_FAULTS)
def test_optimization_fault_is_detected_by_its_case(fault):
    name, original, replacement = OPTIMIZATION_FAULTS[fault]
    assert original in PORT
    faulty_port = load(PORT.replace(original, replacement))
    suite_case = SUITE_CASES[name]
    easy = next(case for case in ANSWERS if case["op"] == suite_case["op"])
    comparators = make_comparators([easy, suite_case], "float32")
    assert find_first_failure(faulty_port, comparators) == suite_case["id"]


def test_stale_replacement_text_does_not_count_as_detected():
    stale_port = load(PORT.replace("if a > 0:", "if renamed_variable > 0:"))
    with pytest.raises(NameError):
        find_first_failure(stale_port, get_suite_comparators("float32", edition=2))


def test_failure_report_has_case_comment():
    case = port.answer(SUITE_CASES["code-word-never-occurs"])
    case["output"]["factorial"] = True
    del case["comment"]
    assert "but 111 never occurs" in get_failure_report([case], ops=["code"])


def test_sampled_mutants_are_detected_or_equivalent():
    """`python -m tutorials.studies mutants` tries them all."""
    get_random_comparators = make_comparators(map(make_random_case, range(90)), "float64")
    # A mutant that takes inputs for free units would list 2^39 states of this case.
    quick = get_suite_comparators(edition=2)
    comparators = [pair for pair in quick if "boltzmann-wide" not in pair[0]["id"]]
    sample = list_mutations(PORT)[::23]
    detected_count = 0
    for mutation in sample:
        source, description = apply_mutation(PORT, mutation)
        if find_first_failure(load(source), comparators, CRASH_ERRORS):
            detected_count += 1
        else:
            assert find_first_failure(load(source), get_random_comparators, CRASH_ERRORS) is None, (
                description
            )
    assert detected_count > 0.8 * len(sample)


@pytest.mark.parametrize(
    ("edition", "seed", "answer_count"), [(2, 0, 1), (2, -3, -1), (3, 7, 60), (3, 0, 134)]
)
def test_incomplete_suite_fails(edition, seed, answer_count):
    suite_cases = suite.generate_cases(seed, edition)
    report = get_failure_report(oracle.answer(suite_cases[:answer_count]))
    omitted = suite_cases[answer_count:]
    assert omitted[0]["id"] in report
    assert report.splitlines()[-1].startswith("FAIL")
    assert f"{len(omitted)} missing" in report.splitlines()[-1]


def test_duplicate_case_does_not_replace_missing_case():
    assert "1 missing" in get_failure_report([*ANSWERS[:-1], ANSWERS[0]])


def test_modified_input_fails():
    suite_cases = suite.generate_cases(edition=2)
    suite_cases[0]["input"]["x"] = [[1, 2]]
    assert (
        "input.x[0][1] is 2.0, but the suite's is 3.0; for a case of your own"
        in get_failure_report(oracle.answer(suite_cases))
    )


def test_float32_inputs_in_any_order_pass():
    answers = []
    for case in reversed(deepcopy(ANSWERS)):
        for name, value in case["input"].items():
            case["input"][name] = port.convert_numbers(value, numpy.float32)
        answers.append({name: case[name] for name in ("id", "op", "input", "output")})
    assert oracle.check(answers, "float32").endswith("(the whole suite)")


def test_partial_port_must_complete_claimed_ops():
    claimed = ["boltzmann", "boltzmann_run"]
    machines = [case for case in ANSWERS if case["op"] in claimed]
    assert "missing from step" in get_failure_report(machines)
    assert "step           not claimed" in oracle.check(machines, ops=claimed)
    assert machines[-1]["id"] in get_failure_report(machines[:-1], ops=claimed)
    assert "missing from code" in get_failure_report(machines, ops=[*claimed, "code"])
    unanswered = [case for case in suite.generate_cases(0, 2) if case["op"] not in claimed]
    assert "PASS" in oracle.check(unanswered + machines, ops=claimed)


def test_untagged_cases_need_no_suite():
    own = ANSWERS[0] | {"id": "mine"}
    assert "PASS: 1 of 1" in oracle.check([own])
    assert "claimed, but has no case" in get_failure_report([own], ops=["forward", "step"])
    with pytest.raises(ValueError, match="^ops must be one of .* got 'froward'"):
        oracle.check([own], ops=["froward"])


@pytest.mark.parametrize("op", OPS)
def test_main_outputs_are_required_and_sufficient(op):
    case = next(case for case in ANSWERS if case["op"] == op) | {"id": "mine"}
    main = {name: case["output"][name] for name in OPS[op].main if case["output"][name] != []}
    assert "1 of 1" in oracle.check([case | {"output": main}])
    for name in main:
        fewer = {other: value for other, value in main.items() if other != name}
        with pytest.raises(ValueError, match=f"output: the field '{name}' is missing"):
            oracle.check([case | {"output": fewer}])

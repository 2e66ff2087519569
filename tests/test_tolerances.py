"""The comparison of one output with the expected one."""

from copy import deepcopy
from math import inf, log, nan

import numpy
import pytest
from helpers import map_elementwise, scale_matrix

from pm_reference.boltzmann import random_weights
from pm_reference.tools import oracle
from pm_reference.tools.oracle import suite
from pm_reference.tools.oracle.reports import check_cases
from tutorials.ports import port
from tutorials.studies.oracle import corrupt_updates, make_realistic_case

SUITE_CASES = {case["id"].partition("@")[0]: case for case in suite.generate_cases()}
PRECISIONS = ["float64", "float32"]


def make_case(name, **changes):
    """A case of one's own: a suite case with changed inputs, and our answer."""
    suite_case = SUITE_CASES[name] | {"id": name}
    suite_case["input"] = suite_case["input"] | changes
    return deepcopy(oracle.answer([suite_case])[0])


def compare(case, precision="float64", **outputs):
    """The status, and the report's first line, with changed outputs."""
    changed = case | {"output": case["output"] | outputs}
    lines, exit_code = check_cases([(1, changed)], precision, None)
    status = lines[-1].partition(":")[0]
    assert exit_code == {"PASS": 0, "FAIL": 1, "UNDECIDED": 3}[status]
    return status, lines[0]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_update_is_compared_relative_to_its_size(precision):
    case = make_case("step-small-update")
    [[weight, bias]] = case["output"]["encoder"]
    assert 5e-5 < bias - 7.5 < 6e-5
    for wrong_bias in 7.5, 15 - bias:
        assert compare(case, precision, encoder=[[weight, wrong_bias]])[0] == "FAIL"
    _, line = compare(case, precision, encoder=[[-weight, 15 - bias]])
    assert line.endswith("Its update is the expected one times -1")


@pytest.mark.parametrize("rate", [1e-3, 1e-4, 1e-5, 3e-6, 1e-6])
def test_representable_update_must_not_be_dropped(rate):
    case = make_case("run-on-line", encoder_rate=rate, order=[[0]], counts=[1] * 5)
    correct = port.answer(case, numpy.float32)
    assert compare(correct, "float32")[0] == "PASS"
    corrupted_outputs = list(corrupt_updates(case, correct["output"]))
    assert len(corrupted_outputs) == 4
    for output in corrupted_outputs:
        assert compare(case | {"output": output}, "float32")[0] != "PASS"


@pytest.mark.parametrize("precision", PRECISIONS)
def test_large_entry_does_not_widen_other_tolerances(precision):
    case = make_case("objective-saturated-and-wrong")
    assert case["output"]["dP"][1] == [-2, pytest.approx(4 / 3)]
    huge, [_, other] = case["output"]["dP"]
    for wrong in 1e15, 2, -2.01:
        assert compare(case, precision, dP=[huge, [wrong, other]])[0] == "FAIL"


def test_unnormalized_probabilities_widen_tolerance_proportionally():
    changes = {"patterns": [[10], [20], [-100]], "probabilities": [0.333333] * 3}
    changes |= {"weights": [[0, 0.002], [0.002, 0]], "eta": 0.001}
    case = make_case("boltzmann-run-by-hand", **changes)
    assert compare(case, weights=[[0, 0], [0, 0]])[0] == "FAIL"
    assert compare(case, weights=changes["weights"])[0] == "FAIL"
    case = make_case("code-F", probabilities=[0.111111, 0.222222, 0.222222, 0.444444])
    unnormalized = 0.999999 * case["output"]["conditioned_variance"]
    assert compare(case, conditioned_variance=unnormalized)[0] == "PASS"


@pytest.mark.parametrize("seed", [0, 2, 3, 9])  # quick ones, one for each op
def test_correct_float32_port_passes_at_realistic_sizes(seed):
    case = port.answer(make_realistic_case(seed), numpy.float32)
    assert compare(case, "float32")[0] == "PASS"
    assert compare(case)[1].endswith("It passes --precision float32")


@pytest.mark.parametrize("rows", [100, 1000])
def test_float32_tolerance_grows_with_sum_length(rows):
    case = make_case("code-F", codes=[[1]] * rows, probabilities=[1 / rows] * rows)
    *_, mean = numpy.cumsum(numpy.full(rows, 1 / rows, numpy.float32))
    assert mean != 1
    outputs = {"mean": [mean], "predictability": 0, "redundancy": 1 - mean}
    assert compare(case, "float32", **outputs)[0] == "PASS"
    status, line = compare(case, "float32", predictability=0.01)
    assert (
        status == "FAIL" and "times" not in line
    )  # the expected value is 0, so no factor explains it


@pytest.mark.parametrize("strong", [20, 50, 400])
def test_float32_tolerance_covers_large_energy(strong):
    weights = [[0, strong, 0.02], [strong, 0, 0], [0.02, 0, 0]]
    case = make_case("boltzmann-by-hand", weights=weights, outputs=2, tau=10)
    assert compare(port.answer(case, numpy.float32), "float32")[0] == "PASS"
    assert compare(case, "float32", mutual_information=0.6)[0] == "FAIL"

    states = numpy.float32([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    joint = []
    for [x] in case["input"]["patterns"]:
        exponents = 10 * x * (states @ numpy.float32([strong, 0.02]))
        terms = numpy.exp(exponents - exponents.max())
        joint.append(terms / terms.sum())
    assert compare(case, "float32", joint=joint)[0] == "PASS"
    assert compare(case, "float32", joint=scale_matrix(1.01, joint))[0] == "FAIL"


def test_draw_within_rounding_of_probability_is_undecidable():
    case = make_case("step-by-hand", draws=[[0.74999999]])
    other_way = make_case("step-by-hand", draws=[[0.8]])["output"]
    status, line = compare(case, "float32", **other_way)
    assert status == "UNDECIDED" and "too ill-conditioned" in line
    assert compare(case, "float64", **other_way)[0] == "FAIL"
    assert compare(case, "float32")[0] == "PASS"
    with pytest.raises(AssertionError, match="0 of 1 agree at float32, 1 undecidable"):
        oracle.check([case | {"output": other_way}], "float32")


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("w", [1e-3, 1e-6, 1e-9, 1e-12])
def test_zero_gradient_does_not_match_small_gradient(precision, w):
    case = make_case("boltzmann-by-hand", weights=[[0, w], [w, 0]])
    assert compare(case, precision, gradient=[[0, 0], [0, 0]])[0] != "PASS"


def test_rounding_error_matches_exact_zero():
    case = make_case("boltzmann-one-pattern")
    assert compare(case, "float32", gradient=[[0, 1e-8], [1e-8, 0]])[0] == "PASS"
    assert compare(case, "float32", gradient=[[0, 1e-4], [1e-4, 0]])[0] == "FAIL"


def test_extreme_inputs_do_not_accept_wrong_outputs():
    case = make_case("boltzmann-saturated", tau=1e9)
    assert compare(case, "float32", mutual_information=log(2) + 0.001)[0] == "FAIL"
    case = make_case("step-by-hand", x=[[1e9]])
    assert compare(case, "float32", T=0.5)[0] != "PASS"
    assert compare(case, "float32", encoder_gradient=[[0, 0]])[0] != "PASS"


@pytest.mark.parametrize(
    ("factor", "hint"),
    [
        (2, "2"),
        (0.5, "1/2"),
        (-1, "-1"),
        (4, "the batch size, 4"),
        (0.25, "1 / the batch size"),
        (log(2), "ln 2"),
        (1 / log(2), "1/ln 2"),
    ],
)
def test_constant_factor_gets_hint(factor, hint):
    case = make_case("objective-combined")
    _, line = compare(case, dy=scale_matrix(factor, case["output"]["dy"]))
    assert line.endswith(f"It is the expected value times {hint}")


def test_transposed_output_gets_hint():
    case = make_case("objective-combined")
    _, line = compare(case, dy=list(zip(*case["output"]["dy"])))
    assert line.endswith("It is the expected value transposed")


def test_failure_names_first_field_in_computation_order():
    case = make_case("step-off-line")
    expected = case["output"]["P"][3][1]
    case["output"]["P"][3][1] = 0.125
    case["output"]["encoder"] = map_elementwise(abs, case["output"]["encoder"])
    case["output"] = dict(reversed(case["output"].items()))
    _, line = compare(case)
    location = "line 1, 'step-off-line': output.P[3][1]"
    assert line.startswith(f"{location} is 0.125, expected {expected} (tolerance")


@pytest.mark.parametrize("wrong", [None, nan, inf, 10**400, "0.5", True, [0.5], {}])
def test_non_numeric_output_fails(wrong):
    status, line = compare(make_case("forward-by-hand"), y=[[wrong]])
    assert status == "FAIL" and "output.y[0][0]" in line


@pytest.mark.parametrize("wrong", [[], [[]], [[0.5], [0.5]], [[0.5, 0.5]], [0.5], 0.5, None])
def test_wrong_shape_fails(wrong):
    status, line = compare(make_case("forward-by-hand"), y=wrong)
    assert status == "FAIL" and "expected a list of 1" in line


@pytest.mark.parametrize("wrong", [False, 1, "true"])
def test_flag_must_be_boolean(wrong):
    status, line = compare(make_case("code-F"), factorial=wrong)
    assert status == "FAIL" and "output.factorial" in line


def make_large_machine_case():
    """14 free units, so that a typical entry of `joint` is far below float32's rounding of 1."""
    weights = scale_matrix(40, random_weights((2, 4, 10), lateral=True))
    return make_case(
        "boltzmann-by-hand", weights=weights, outputs=4, tau=1, patterns=[[1, -1], [-1, 0.5]]
    )


def test_probabilities_are_compared_relatively():
    case = make_large_machine_case()
    joint = numpy.array(case["output"]["joint"])
    sequential_sums = numpy.cumsum(joint, axis=1, dtype=numpy.float32)[:, -1:]
    assert compare(case, "float32", joint=joint / sequential_sums)[0] == "PASS"
    assert compare(case, "float32", joint=numpy.where(joint < 1e-7, 0, joint))[0] == "FAIL"
    gradient = scale_matrix(1 + 2**-9, case["output"]["gradient"])
    assert compare(case, "float32", gradient=gradient)[0] == "FAIL"


def test_one_dropped_sample_in_large_batch_fails():
    case = make_case("step-batch-past")
    counts = [0, *case["input"]["counts"][1:]]
    dropped = make_case("step-batch-past", counts=counts)["output"]
    assert compare(case, "float32", encoder_gradient=dropped["encoder_gradient"])[0] == "FAIL"


def test_case_whose_outputs_are_all_below_tolerance_is_undecidable():
    case = make_case("boltzmann-by-hand", weights=[[0, 1e-8], [1e-8, 0]], tau=1)
    assert compare(case, "float32")[0] == "UNDECIDED"
    assert compare(case, "float64")[0] == "PASS"


def test_pass_reports_worst_error_ratio():
    case = make_case("objective-by-hand")
    case["output"]["value"] += 2e-6
    assert "The worst error is at most 0.43 of its tolerance." in oracle.check([case], "float32")

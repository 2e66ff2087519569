"""`learn` on a few patterns, and `learn_machine`."""

from itertools import takewhile
from math import log
from random import Random
from unittest.mock import patch

import pytest
from helpers import assert_close
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from pm_reference import code_by_sorting, learn
from pm_reference.codes import Code
from pm_reference.recipes import boltzmann, learn_machine, search
from pm_reference.recipes.learning import ensemble_search, learn_with_nets, trainer
from pm_reference.tools.experiments import CATALOG, EXPERIMENTS, LINE
from pm_reference.tools.patterns import all_bits, one_hot
from pm_reference.training import Sample, step
from tutorials.studies.synthetic_data import ENSEMBLES


@pytest.mark.parametrize(
    "name", [name for name, entry in CATALOG.items() if entry.is_tunable and not entry.tuned_task]
)
def test_tuned_recipe_solves_each_experiment(name):
    assert EXPERIMENTS[name].run_tuned(seed=0).success


@pytest.mark.parametrize(
    "name",
    [
        "4 points on a line",
        "16 points on a circle",
        "3 fair bits behind XORs",
        "16 random rows, 2 extra units",
        "4 bits, each on 5% of the time",
        "7 bits, each on 5% of the time",
        "4 bits at 5 to 20%, mixed into 8 reals",
    ],
)
def test_ensembles_get_factorial_codes(name):
    patterns, units, probabilities = ENSEMBLES[name](Random(0))
    result = learn_with_nets(patterns, units, probabilities, 0, 30_000)
    assert result.factorial and Code(result.codes, probabilities).solved()


def test_rare_patterns_get_distinct_codewords():
    assert learn_with_nets(one_hot(7), 3, [10.0**-k for k in range(7)], 0, 30_000).invertible


def test_untrained_nets_find_no_code():
    def skip_step(state, batch):
        return state

    with patch.object(trainer, "step", skip_step), patch.object(ensemble_search, "step", skip_step):
        assert learn(one_hot(16), 4, budget=4000).method == "sorting"
        assert not EXPERIMENTS["12.1-5"].run_tuned(seed=0).success


def test_printout_states_whether_factorial_code_exists():
    assert str(learn(one_hot(5), 3)).endswith("no factorial code exists")
    *_, last_line = str(learn_with_nets(one_hot(16), 4, None, 0, 16)).splitlines()
    assert last_line.startswith("not factorial") and last_line.endswith("one exists")


def test_search_stops_early_if_no_factorial_code_exists():
    with (
        patch.object(ensemble_search, "step", wraps=ensemble_search.step) as one_hot_step,
        patch.object(trainer, "step", wraps=trainer.step) as linear_step,
    ):
        result = learn(one_hot(5), 3, budget=30_000)
    assert result.invertible and result.redundancy == approx(0.23699, abs=1e-5)
    assert one_hot_step.call_count + linear_step.call_count < 10_000  # of 30,000


@pytest.mark.parametrize("tiny", [1e-12, 1e-40])
@pytest.mark.parametrize("budget", [3, 30, 300, 1500])
def test_best_candidate_is_kept(tiny, budget):
    arguments = ([[0], [1], [2]], 2, [1, 1, tiny], 1)
    candidates = takewhile(lambda candidate: candidate.presentations <= budget, search(*arguments))
    was_seen = any(candidate.invertible for candidate in candidates)
    assert learn_with_nets(*arguments, budget).invertible == was_seen
    assert was_seen or budget < 1500


def test_rank_prefers_invertible_and_ignores_bit_flips():
    def rank(*words):
        return ensemble_search.rank_code(Code(words, [0.5, 0.3, 1e-30]))

    best = rank((0, 0), (0, 1), (1, 0))
    assert best == rank((1, 1), (1, 0), (0, 1))
    assert best < rank((0, 0), (1, 1), (1, 0)) < rank((0, 0), (0, 1), (0, 1))


def test_unseen_input_gets_codeword_of_nearest_pattern():
    result = learn([[0], [1], [2], [3]], 2)
    assert result.encode([[-5], [1.4], [1.6], [9]]) == result.codes


def test_degenerate_ensembles():
    assert learn([[3, 4]], 1).factorial
    assert sorted(learn([[5, 0], [5, 1]], 1).codes) == [[0], [1]]
    unseen = learn([[0], [1], [0.9]], 1, [1, 1, 0])
    assert unseen.factorial and unseen.codes[1] == unseen.codes[2] != unseen.codes[0]


@pytest.mark.parametrize(
    ("patterns", "outputs"),
    [
        (one_hot(5, off=-1), 3),
        ([[*bits, 1] for bits in all_bits(2)], 2),
        ([[200, 3, 1], [100, 9, 1], [150, 1, 1], [5, 5, 1]], 2),
        (LINE, 3),
    ],
)
def test_learn_machine_separates_raw_inputs(patterns, outputs):
    machine, _ = learn_machine(patterns, outputs)
    assert_close(machine.patterns, patterns)
    assert Code(machine.codes).invertible
    assert machine.mutual_information() == approx(log(len(patterns)), rel=0.01)


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (all_bits(2), r"patterns\[0\] must not be all 0.* add a constant input"),
        (one_hot(8), "outputs must be >= 3 for 8 patterns, got 2"),
        ([[1, 2], [1, 2]], r"patterns\[1\] must differ from patterns\[0\]"),
        ([[1, 2], [2, 4]], r"patterns\[1\] must not be a multiple of patterns\[0\]"),
        (LINE, "patterns: found no distinct codes in 3,000 epochs.* hyperplane"),
    ],
)
def test_learn_machine_rejects_inseparable_patterns(patterns, message):
    with pytest.raises(ValueError, match=f"^{message}"):
        learn_machine(patterns, 2)


def test_learn_machine_epochs_are_bounded_by_work():
    with (
        patch.object(boltzmann, "MAX_WORK", 6_000_000),
        patch.object(boltzmann, "build_raw_machine", wraps=boltzmann.build_raw_machine) as spy,
        pytest.raises(ValueError, match="^patterns: found no distinct codes in 2 epochs"),
    ):
        learn_machine([[i, 1] for i in range(14)], 12)
    assert spy.call_count == 2


@pytest.mark.parametrize(
    "name", ["64 random rows", "Zipf's 26 letters", "3 biased bits behind XORs"]
)
def test_sorting_replaces_worse_code_and_says_so(name):
    patterns, units, probabilities = ENSEMBLES[name](Random(0))
    result = learn(patterns, units, probabilities, budget=300)
    baseline = code_by_sorting(probabilities or [1] * len(patterns), units)
    assert result.method == "sorting" and result.codes == baseline.rows
    assert result.encode([[x + 0.01 for x in row] for row in patterns]) == result.codes
    assert result.decode(result.codes) == patterns
    reached = f"codewords, with redundancy {result.nets_code.redundancy:.5f}."
    assert str(result).splitlines()[1].startswith("Sorting made") and reached in str(result)
    assert step(result.state, [Sample(patterns[0])]).y[0] == approx(result.codes[0], abs=1e-12)


def test_code_from_nets_says_so():
    result = learn(all_bits(2), 2)
    assert result.method == "nets" and "The nets learned this code." in str(result)


@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.integers(1, 99)), min_size=1, max_size=12))
def test_every_ensemble_is_invertible_and_no_more_redundant_than_sorting(pairs):
    result = learn([[x] for x, _ in pairs], 4, [count for _, count in pairs], budget=50)
    assert result.invertible and result.encode([[x] for x, _ in pairs]) == result.codes
    assert result.redundancy <= code_by_sorting(result.code.p, 4).redundancy + 1e-9

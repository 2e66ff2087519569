import pytest

from pm_reference.codes import Code
from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.experiments.static import Static, get_failure_reason
from pm_reference.tools.patterns import all_bits, one_hot

STATIC = {name: task for name, task in EXPERIMENTS.items() if isinstance(task, Static)}

# From the papers: on-line?, inputs, dim(y), hidden units in a predictor and in the
# encoder, and the budget.
AS_PUBLISHED = {
    "12.1-1": (False, one_hot(4), 2, 3, 4, 20_000),
    "12.1-2": (True, all_bits(2), 2, 2, 4, 3_000),
    "12.1-3": (True, all_bits(3), 3, 4, 6, 20_000),
    "12.1-4": (False, one_hot(16), 4, 3, 16, 20_000),
    "12.1-5": (True, all_bits(4), 4, 6, 8, 4_000),
    "12.2-1": (False, one_hot(4), 3, 3, 4, 10_000),
    "12.2-2": (False, one_hot(4), 4, 3, 4, 10_000),
    "12.2-3": (True, all_bits(2), 3, 2, 4, 100_000),
    "12.2-4": (True, all_bits(2), 4, 2, 4, 250_000),
    "12.3-1": (False, one_hot(4), 2, 3, 4, 10_000),
    "12.3-2": (False, one_hot(4), 3, 3, 4, 10_000),
    "12.4": (True, all_bits(2), 3, 2, 4, 100_000),
    "12.3-1-journal": (False, all_bits(2), 2, 1, 2, 2_000),
    "12.3-2-journal": (False, all_bits(2), 3, 1, 2, 2_000),
}


@pytest.mark.parametrize("name", STATIC)
def test_experiments_match_paper(name):
    patterns, settings, budget, counts = STATIC[name]
    sizes = (settings.units, settings.predictor_hidden, settings.encoder_hidden)
    assert (settings.on_line, patterns, *sizes, budget) == AS_PUBLISHED[name]
    assert counts == ([1, 2, 2, 4] if name.startswith("12.3") else None)
    assert settings.stochastic == (name == "12.4")


def test_unused_units_become_constant():
    run = STATIC["12.2-2"].run(seed=3)
    code = Code(run.codes)
    assert code.solved() and code.constant.count(True) == 2


def test_section_12_3_epoch_has_nine_patterns():
    task = STATIC["12.3-1"]._replace(budget=3)
    nine = [task.patterns[p] for p in (0, 1, 1, 2, 2, 3, 3, 3, 3)]
    listed = task._replace(patterns=nine, counts=None)
    assert task.run(0).codes[0] == pytest.approx(listed.run(0).codes[0], abs=1e-12)


def test_short_budget_reports_failure_reason():
    run = STATIC["12.1-4"]._replace(budget=10).run(0)
    assert (run.success, run.steps, run.failure) == (False, 10, "not invertible")
    assert get_failure_reason(Code([[0, 0], [1, 1]])) == "redundant"
    assert get_failure_reason(Code([[0.2], [0.8]])) == "not binary"


def test_stochastic_unit_must_become_binary():
    coin = STATIC["12.4"].settings._replace(spread=0, encoder_rate=0)
    assert Static([[1]], coin._replace(stochastic=False), 10).run(0).success
    assert Static([[1]], coin, 10).run(0).failure == "not binary"


def test_tuned_recipe_gets_half_the_budget():
    assert STATIC["12.3-1"].get_tuned_budget() == 45_000
    assert STATIC["12.1-5"].get_tuned_budget() == 2_000
    assert STATIC["12.1-4"]._replace(budget=2).run_tuned(0).failure == "not invertible"


def test_failure_shown_in_chapter_3_persists_for_full_budget():
    assert STATIC["12.1-1"].run(seed=3).failure == "not invertible"

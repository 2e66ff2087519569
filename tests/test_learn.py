"""What `learn` does whatever its job: its arguments, its result and its printout."""

import copy
import io
import pickle
from itertools import islice
from math import log
from random import Random
from unittest.mock import patch

import numpy
import pytest
from helpers import assert_close
from pytest import approx

from pm_reference import learn
from pm_reference.codes import Code
from pm_reference.recipes import progress, search
from pm_reference.recipes.learning import trainer
from pm_reference.tools.patterns import all_bits, one_hot
from pm_reference.training import Sample, State, encode, step
from tutorials.studies.synthetic_data import SOURCES

LINE = [[0], [1], [2], [3]]


def generate_rows(name, count):
    rng = Random(0)
    rows, _ = SOURCES[name](rng).sample_rows(count, rng)
    return rows


def test_result_has_codes_criteria_and_table():
    result = learn(one_hot(4), 2)
    assert sorted(result.codes) == all_bits(2)
    assert result.factorial and result.invertible and result.code.solved()
    assert result.bit_entropies == approx([log(2)] * 2)
    assert result.information == approx(log(4))
    assert f"0.2500  {tuple(result.codes[0])} <- (1, 0, 0, 0)" in repr(result)
    assert str(result) == repr(result) and not isinstance(result, Code)
    assert str(result).splitlines()[-1].startswith("factorial")


@pytest.mark.parametrize(
    ("rows", "units", "job"),
    [
        (generate_rows("4 fair factors in 8 reals", 64), 6, "ensemble"),
        (generate_rows("4 fair factors in 8 reals", 65), 7, "samples"),
        (one_hot(5), 2, "samples"),
        (one_hot(20) + one_hot(20)[:10] * 20, 5, "ensemble"),  # as letters in a text
        (generate_rows("4 × 4 bars, each on 1/8 of the time", 300), 8, "samples"),
    ],
)
def test_job_is_inferred_from_rows(rows, units, job):
    assert learn(rows, units, budget=1).job == job


def test_job_argument_overrides_inference():
    noisy = generate_rows("4 fair factors in 8 reals", 64)
    assert 'pass job="samples"' in str(learn(noisy, 6, budget=1)).splitlines()[0]
    as_samples = learn(noisy, 6, job="samples")
    assert len(as_samples.groups) == 16 and as_samples.error < 0.02
    assert 'pass job="ensemble"' in str(as_samples).splitlines()[0]

    listed = all_bits(7)[:65]
    as_ensemble = learn(listed, 7, seed=1, job="ensemble", budget=1000)
    assert as_ensemble.invertible
    assert str(as_ensemble).startswith("An ensemble of 65 patterns.")


@pytest.mark.parametrize("patterns", [one_hot(16), [[k, k % 7] for k in range(100)]])
def test_budget_limits_step_count(patterns):
    with patch.object(trainer, "step", wraps=trainer.step) as counted:
        learn(patterns, 4, budget=48)
    assert counted.call_count == 48


RESULTS = {
    "linear": lambda: (all_bits(2), 3),
    "local": lambda: (LINE, 3),
    "samples": lambda: (generate_rows("4 fair factors in 8 reals", 256), 5),
}


@pytest.mark.parametrize("recipe", RESULTS)
def test_state_takes_raw_inputs_and_result_pickles(recipe):
    patterns, units = RESULTS[recipe]()
    result = learn(patterns, units)
    outputs = [encode(result.state, x) for x in patterns]
    assert [list(map(round, y)) for y in outputs] == result.codes
    assert step(result.state, [Sample(patterns[0])]).y == outputs[:1]
    kept = pickle.loads(pickle.dumps(result))
    assert kept.encode(patterns) == result.codes and str(kept) == str(result)


def test_decode_inverts_ensemble_code():
    result = learn([[0, 5], [1, 5], [7, 2]], 2)
    assert result.decode(result.codes) == [[0, 5], [1, 5], [7, 2]]
    [unused] = [word for word in all_bits(2) if word not in result.codes]
    for words in [unused], [[0]], [[0, 2]], [0, 1]:
        with pytest.raises(ValueError, match=r"^words\[0\]"):
            result.decode(words)


def test_decode_returns_centroid_or_decoder_output():
    rows = [[a + noise, b] for a, b in ((0, 0), (0, 10), (10, 0)) for noise in (0, 0.2)]
    result = learn(rows, 2)
    assert_close(result.decode(result.codes[::2]), [[0.1, 0], [0.1, 10], [10.1, 0]])
    [unused] = [word for word in all_bits(2) if word not in result.codes]
    [guess] = result.decode([unused])
    assert all(5 < value <= 10.2 for value in guess)  # both factors are on


@pytest.mark.parametrize(("off", "on"), [(-1, 1), (0, 255), (1e-9, 2e-9), (1e9, 1e9 + 1)])
def test_code_is_invariant_to_input_scale(off, on):
    scaled = numpy.where(numpy.eye(4), on, off)
    assert_close(learn(scaled, 2).real.y, learn(one_hot(4), 2).real.y)


def test_repeated_rows_equal_counts():
    counts = [1, 2, 2, 4]
    repeated = learn(numpy.repeat(one_hot(4), counts, axis=0), 2)
    counted = learn(one_hot(4), 2, counts)
    assert repeated.codes == numpy.repeat(counted.codes, counts, axis=0).tolist()
    assert Code(counted.codes, counts).factorial and counted.factorial


def test_search_yields_code_per_epoch_or_run():
    candidates = islice(search(one_hot(4), 2, None, 0), 3)
    assert [candidate.presentations for candidate in candidates] == [4, 8, 12]
    candidates = islice(search(one_hot(4), 1), 2)
    assert [candidate.presentations for candidate in candidates] == [232, 464]


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "quiet", "is_shown"),
    [(Terminal, 0, True), (Terminal, 1000, False), (io.StringIO, 0, False)],
)
def test_progress_requires_terminal_and_delay(stream, quiet, is_shown, capsys):
    with patch("sys.stderr", stream()) as stderr:
        with patch.object(progress, "PROGRESS_DELAY_SECONDS", quiet):
            learn(one_hot(4), 2, budget=30_000)
        text = stderr.getvalue()
    assert ("learn: 1 of 30,000 presentations" in text) == is_shown
    assert text.endswith("\r\033[K") if is_shown else text == ""
    assert "\n" not in text and capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"units": 0}, "units"),
        ({"units": 1.5}, "units"),
        ({"budget": 0}, "budget"),
        ({"job": "list"}, "job"),
        ({"job": "ensemble", "units": 1}, "units must be >= 2 for 4 distinct rows"),
        ({"job": "ensemble", "patterns": all_bits(9)}, "patterns.* limit of 256"),
        ({"outliers": "drop"}, "outliers"),
    ],
)
def test_invalid_argument_error_names_it(changes, name):
    with pytest.raises(ValueError, match=f"^{name}"):
        learn(**{"patterns": LINE, "units": 2} | changes)


def test_encode_rejects_wrong_row_length():
    result = learn(all_bits(2), 2)
    with pytest.raises(ValueError, match="^patterns.0. must have length 2"):
        result.encode([[0, 1, 0]])
    with pytest.raises(ValueError, match="^x must have length 2"):
        encode(result.state, [0, 1, 0])


def test_input_transform_cannot_be_dropped_silently():
    result = learn([[0, 100], [0, 300], [9, 100], [9, 300]], 2)
    copied = copy.replace(result.state, objective=0.0)
    assert encode(copied, [9, 100]) == encode(result.state, [9, 100])
    assert not hasattr(result, "nets")
    with pytest.raises(TypeError):
        State(*result.state)

"""Saving and loading results. saved-result-1.json is frozen: every release must open it."""

import json
from fractions import Fraction
from random import Random

import pytest
from helpers import ROOT

from pm_reference import learn, load_result
from pm_reference.tools.patterns import all_bits, one_hot
from pm_reference.training import Sample, step

NOISY_ROWS = [[k % 2 + k / 1000, k % 3 == 0] for k in range(90)] + [[-999, 0], [-999, 1], [9, 0]]
ARGUMENTS = {
    "samples": (NOISY_ROWS, 3),
    "linear": (all_bits(2), 2, [Fraction(n, 9) for n in (1, 2, 2, 4)]),
    "one-hot": ([[0], [1], [2], [3], [7]], 2, [1, 1, 1, 1, 0]),
    "sorting": (one_hot(12), 4, [1 / k for k in range(1, 13)], 0, 100),
}


@pytest.fixture
def path(tmp_path):
    learn(all_bits(2), 2).save(tmp_path / "result.json")
    return tmp_path / "result.json"


@pytest.mark.parametrize("name", ARGUMENTS)
def test_loaded_result_behaves_like_original(name, tmp_path):
    original = learn(*ARGUMENTS[name])
    original.save(tmp_path / "result.json")
    loaded = load_result(str(tmp_path / "result.json"))
    rows = [[3 * x - 1 for x in row] for row in ARGUMENTS[name][0]]
    codewords = all_bits(3) if name == "samples" else original.codes
    assert str(loaded) == str(original)
    assert loaded.encode(rows) == original.encode(rows)
    assert loaded.decode(codewords) == original.decode(codewords)
    for attribute in "codes", "method", "job", "error", "presentations", "factorial", "groups":
        assert getattr(loaded, attribute) == getattr(original, attribute)
    batch = [Sample(rows[0])]
    assert step(loaded.state, batch).encoder == step(original.state, batch).encoder


def test_format_1_file_loads():
    result = load_result(ROOT / "tests/saved-result-1.json")
    assert len(result.groups) == 4 and result.encode(NOISY_ROWS) == result.codes
    assert "Column 0 has 2 outliers from -999 to -999, imputed as missing." in str(result)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reformatted_file_loads(path, encoding):
    expected = str(load_result(path))
    text = json.dumps(json.loads(path.read_text()), indent=2, sort_keys=True)
    path.write_bytes(text.replace(".0,", ",").replace("\n", "\r\n").encode(encoding))
    assert str(load_result(path)) == expected


def test_damaged_file_raises_one_line_error(path):
    data = path.read_bytes()
    rng = Random(0)
    damaged_files = [b"", b"[]", data[:-20], data.replace(b'"format": 1', b'"format": 2')]
    damaged_files += [data[:k] + b"7" + data[k:] for k in rng.sample(range(60), 10)]
    damaged_files += [data.replace(b"0.", b"1.", 1), data.replace(b"encoder", b"encode")]
    for damaged in damaged_files:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"^\S*result.json[^\n]*$"):
            load_result(path)

"""The test vectors. A case's id ends in a tag with the edition and seed: @suite4-seed0.

Stored outputs are checked against the inputs that their ids name. So a released edition never
changes: the next one has the same cases, and then more.
"""

import json
import re
from collections.abc import Iterator
from importlib.resources import read_text
from typing import NamedTuple

from ....validation.values import create_rng
from ..case_reader import FORMAT
from ..schema import Raw
from . import combination_cases, option_cases, range_cases, size_cases
from .generators import CaseInput, CaseSampler

EDITION = 4
TAG_PATTERN = re.compile(r"@suite([234])-seed(-?\d{1,100})$")


class SuiteTag(NamedTuple):
    edition: int
    seed: int


def parse_tag(name: str) -> SuiteTag | None:
    """Return the tag of a suite case's id, or None for any other id."""
    match = TAG_PATTERN.search(name)
    return SuiteTag(int(match[1]), int(match[2])) if match else None


def load_fixed_cases(file_name: str) -> Iterator[CaseInput]:
    """Cases for pencil and paper, the same for every seed.

    Each rule about a tie, a boundary or 0 log 0 has one that is exact in float32.
    """
    for line in read_text(__name__, file_name).splitlines():
        yield CaseInput(**json.loads(line))


def generate_inputs(sampler: CaseSampler, edition: int) -> Iterator[CaseInput]:
    yield from load_fixed_cases("fixed_cases.jsonl")
    yield from option_cases.generate_cases(sampler)
    if edition >= 3:
        yield from range_cases.generate_cases(sampler)
        yield from size_cases.generate_cases(sampler)
    if edition >= 4:
        yield from load_fixed_cases("fixed_cases_4.jsonl")
        yield from combination_cases.generate_cases(sampler)


def generate_cases(seed: int = 0, edition: int = EDITION) -> list[Raw]:
    """Return the suite without its outputs. The cases that can be computed by hand come first."""
    cases: list[Raw] = []
    for name, op, comment, fields in generate_inputs(CaseSampler(create_rng(seed)), edition):
        case_id = f"{name}@suite{edition}-seed{seed}"
        case: Raw = {"format": FORMAT, "id": case_id, "op": op, "comment": comment}
        cases.append(case | {"input": fields})
    return cases

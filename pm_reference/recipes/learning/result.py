"""What `learn` returns."""

from dataclasses import dataclass
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Literal

from ...codes import Code, Codeword
from ...core.autograd import Matrix, detach_all
from ...core.networks import build_net, forward
from ...training import TransformedState
from ...validation.values import Patterns, check_length, make_error, require, validate_matrix
from ..scaling import ColumnScaler
from .dataset import Dataset, Group, Job
from .formatting import format_ensemble, format_samples
from .storage import deserialize, read_fields, serialize, write_fields


def compute_outputs(net: Matrix, rows: Matrix) -> Matrix:
    """Run a net on each row. `learn`'s encoders and decoders have no hidden units and no clip."""
    units = build_net(net)
    return [detach_all(forward(units, x, len(units))) for x in rows]


@dataclass(frozen=True, eq=False, repr=False)
class Learned:
    """A code for a dataset. tutorials/learn.md lists its attributes."""

    dataset: Dataset
    state: TransformedState
    transformed_rows: Matrix  # the dataset's distinct rows, as the encoder takes them
    presentations: int  # up to this code, over all runs
    error: float | None = None  # for samples: eq. 2, as a fraction of the variance
    nets_code: Code | None = None  # if sorting made the code: the best code that the nets reached

    @property
    def method(self) -> Literal["nets", "sorting"]:
        return "nets" if self.nets_code is None else "sorting"

    @property
    def job(self) -> Job:
        return self.dataset.job

    @cached_property
    def real(self) -> Code:
        """The outputs for the distinct rows, before rounding."""
        return Code(compute_outputs(self.state.encoder, self.transformed_rows), self.dataset.counts)

    @cached_property
    def code(self) -> Code:
        """The outputs for the distinct rows, rounded to bits."""
        return self.real.rounded()

    @cached_property
    def codes(self) -> list[list[int]]:
        """A codeword for each row, in the caller's order."""
        codewords = dict(zip(self.dataset.distinct_rows, self.real.codewords))
        return [list(codewords.get(tuple(x)) or self.encode([x])[0]) for x in self.dataset.rows]

    def encode(self, patterns: Patterns) -> list[list[int]]:
        """Return the codeword of each row, which need not be a training row."""
        rows = validate_matrix("patterns", patterns)
        check_length("patterns[0]", rows[0], len(self.dataset.columns))
        outputs = compute_outputs(self.state.encoder, list(map(self.state.transform, rows)))
        for p, y in enumerate(outputs):
            require(not any(map(isnan, y)), f"patterns[{p}] is too far outside the training range")
        return list(map(self.real.binarize, outputs))

    @cached_property
    def groups(self) -> dict[Codeword, Group]:
        """Each codeword's probability and centroid."""
        return self.dataset.compute_centroids(self.real.codewords)

    def decode(self, words: Patterns) -> Matrix:
        """Return each codeword's centroid, or for samples the decoder's output if it has none."""
        rows = []
        for p, bits in enumerate(validate_matrix("words", words)):
            if len(bits) != self.dataset.units or not set(bits) <= {0, 1}:
                raise make_error(f"words[{p}]", f"{self.dataset.units} bits, each 0 or 1", bits)
            codeword = tuple(map(int, bits))
            if codeword in self.groups:
                rows.append(list(self.groups[codeword].typical))
            elif self.job == "samples":
                [z] = compute_outputs(self.state.decoder, [bits])
                rows.append(list(map(ColumnScaler.unscale, self.dataset.columns, z)))
            else:
                raise make_error(f"words[{p}]", "the codeword of one of the patterns", bits)
        return rows

    @property
    def invertible(self) -> bool:
        return self.real.invertible

    @property
    def factorial(self) -> bool:
        """Whether the bits are independent and, unlike for `Code.factorial`, also invertible."""
        return self.real.invertible and self.real.factorial

    @property
    def information(self) -> float:
        return self.real.information

    @property
    def bit_entropies(self) -> list[float]:
        return self.real.bit_entropies

    @property
    def redundancy(self) -> float:
        return self.real.redundancy

    def save(self, path: str | Path) -> None:
        """Write the result, with its training rows, as JSON that `load_result` reads."""
        fields = serialize(self.dataset, self.state, self.nets_code)
        write_fields(path, fields | {"presentations": self.presentations, "error": self.error})

    def __repr__(self) -> str:
        if self.job == "ensemble":
            return format_ensemble(self.dataset, self.real, self.nets_code)
        return format_samples(self.dataset, self.real, self.groups, self.error or 0.0)


def load_result(path: str | Path) -> Learned:
    """Read a result of `learn`.

    path  a file that `result.save(path)` wrote, in this or any earlier release

    Returns a result that encodes, decodes and prints as the saved one did.
    """
    fields = read_fields(path)
    dataset, state, nets_code = deserialize(fields)
    rows = [state.transform(list(x)) for x in dataset.distinct_rows]
    return Learned(dataset, state, rows, fields["presentations"], fields["error"], nets_code)

"""The experiments on sequences (§10.1, §11, §12.5). Each is evaluated once, at its end."""

from itertools import combinations
from typing import NamedTuple

from ...codes import Code
from ...core.autograd import Matrix, Vector
from ...core.settings import Settings
from ...core.training import State, StateIterator
from ...recipes.recurrent import train_lasting
from ...sequences import encode_sequence, train_read_out, train_sequences
from ...training import encode
from ...validation.data import validate_sequences
from ...validation.values import validate_integer
from ..patterns import all_bits
from .outcome import Outcome, get_state_after

LOW_THRESHOLD = 0.2
HIGH_THRESHOLD = 0.8
READ_OUT_EPOCHS = 1000
READ_OUT_TOLERANCE = 0.1


def encode_prefixes(state: State, sequences: list[Matrix]) -> Matrix:
    """The code of each different prefix, in order of first appearance."""
    codes = {}
    for sequence in sequences:
        for t, y in enumerate(encode_sequence(state, sequence), start=1):
            codes[str(sequence[:t])] = y
    return list(codes.values())


def are_separated(a: Vector, b: Vector) -> bool:
    """Whether some unit is below 0.2 in one code and above 0.8 in the other."""
    return any(min(pair) < LOW_THRESHOLD and max(pair) > HIGH_THRESHOLD for pair in zip(a, b))


def get_separation_failure(codes: Matrix) -> str:
    """Return why some two codes are not separated, or "" if all are."""
    if all(are_separated(a, b) for a, b in combinations(codes, 2)):
        return ""
    return "not separated" if Code(codes).invertible else "not invertible"


def can_detect_last_step(states: Matrix, seed: int) -> bool:
    """§11: whether a read-out of the rounded states learns to fire at the last step only."""
    bits = Code(states).codewords
    targets = [[0]] * (len(bits) - 1) + [[1]]
    net = get_state_after(train_read_out(bits, targets, seed), READ_OUT_EPOCHS)
    for codeword, [target] in zip(bits, targets):
        [output] = encode(net, codeword)
        if abs(output - target) >= READ_OUT_TOLERANCE:
            return False
    return True


class Prefixes(NamedTuple):
    """§12.5: the codes of any two prefixes must be separated."""

    sequences: list[Matrix]
    settings: Settings
    budget: int = 20_000  # time steps
    read_out: bool = False  # §11: whether a read-out must succeed too
    alpha: float | None = None  # for our recipe, T = α V_C - β I; None means V_C alone
    beta: float | None = None

    def start_training(self, seed: int) -> StateIterator:
        if self.alpha is None or self.beta is None:
            return train_sequences(self.sequences, self.settings, seed)
        return train_lasting(self.sequences, self.settings, seed, self.alpha, self.beta)

    def check(self) -> None:
        validate_integer("budget", self.budget)
        self.start_training(seed=0)

    def run(self, seed: int) -> Outcome:
        state = get_state_after(self.start_training(seed), self.budget)
        codes = encode_prefixes(state, self.sequences)
        failure = get_separation_failure(codes)
        if self.read_out and not failure and not can_detect_last_step(codes, seed):
            failure = "wrong read-out"
        return Outcome(self.budget, codes, failure)


def make_clocked_sequences() -> list[Matrix]:
    """Every sequence of four steps, each a bit and then three copies of t mod 2."""
    sequences = []
    for bits in all_bits(4):
        sequences.append([[bit, t % 2, t % 2, t % 2] for t, bit in enumerate(bits)])
    return sequences


class Chunking(NamedTuple):
    """§10.1: the first unit must store the random bit, and not the predictable clock."""

    sequences: list[Matrix]
    settings: Settings
    budget: int = 5000  # time steps

    def check(self) -> None:
        validate_integer("budget", self.budget)
        validate_sequences(self.sequences, self.settings)

    def stores_input(self, state: State, j: int) -> bool:
        """Whether the unit always equals input j, or always its complement."""
        matches = set()
        for sequence in self.sequences:
            for x, y in zip(sequence, encode_sequence(state, sequence)):
                matches.add(x[j] == round(y[0]))
        return len(matches) == 1

    def run(self, seed: int) -> Outcome:
        state = get_state_after(train_sequences(self.sequences, self.settings, seed), self.budget)
        failure = ""
        if not self.stores_input(state, 0):
            failure = "stores the clock" if self.stores_input(state, 1) else "stores neither"
        return Outcome(self.budget, encode_prefixes(state, self.sequences), failure)

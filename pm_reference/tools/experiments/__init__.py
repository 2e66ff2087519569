"""The papers' experiments, and a few of ours. tutorials/experiments.md defines them."""

from typing import NamedTuple

from ...core.autograd import Matrix, Vector
from ...core.settings import OFF_LINE, ON_LINE, STOCHASTIC, Settings
from ...recipes.recurrent import BETA, RECURRENT_SETTINGS
from ..patterns import all_bits, one_hot
from .infomax import SUCCESS_THRESHOLD, Infomax
from .sequential import Chunking, Prefixes, make_clocked_sequences
from .static import Static

type Experiment = Static | Prefixes | Chunking | Infomax


class Entry(NamedTuple):
    task: Experiment
    reported: str = "ours"  # the paper's result, if the experiment is the paper's
    is_slow: bool = False  # often uses its entire budget, so it runs only when named
    is_tunable: bool = True  # whether `--recipe tuned` applies
    tuned_task: Prefixes | None = None  # what it runs, if not `learn` or `learn_machine`


def resize(system: Settings, units: int, encoder: int, predictor: int) -> Settings:
    """The system with dim(y) and the numbers of hidden units."""
    return system._replace(units=units, encoder_hidden=encoder, predictor_hidden=predictor)


def to_sequence(bits: Vector) -> Matrix:
    return [[bit] for bit in bits]


CONSTANT_SEQUENCE = [to_sequence([1] * 8)]
STRINGS = [to_sequence(bits) for bits in all_bits(3)]
ONE_CHUNKING_UNIT = resize(ON_LINE, 1, 4, 4)._replace(chunking=True)
UNEQUAL: Vector = [1, 2, 2, 4]  # §12.3's epoch of nine patterns
LINE = [[-3.0, 1.0], [-1.0, 1.0], [1.0, 1.0], [3.0, 1.0]]  # the 1 acts as a bias

# §12.5 gives no settings. These are the on-line system's, with tuned sizes and rates.
RECURRENT = resize(ON_LINE, 12, 8, 4)._replace(predictor_direct=False, encoder_rate=0.7)
RECURRENT_FOR_STRINGS = RECURRENT._replace(units=16, predictor_epochs=2, predictor_rate=0.5)
TUNED_CONSTANT = Prefixes(CONSTANT_SEQUENCE, RECURRENT_SETTINGS, alpha=1.0, beta=BETA)
TUNED_STRINGS = Prefixes(STRINGS, RECURRENT_SETTINGS._replace(spread=0.7), alpha=1.0, beta=BETA)

CATALOG = {
    "12.1-1": Entry(Static(one_hot(4), resize(OFF_LINE, 2, 4, 3), 20_000), "8/10"),
    "12.1-2": Entry(Static(all_bits(2), resize(ON_LINE, 2, 4, 2), 3_000), "10/10"),
    "12.1-3": Entry(Static(all_bits(3), resize(ON_LINE, 3, 6, 4), 20_000), "10/10"),
    "12.1-4": Entry(Static(one_hot(16), resize(OFF_LINE, 4, 16, 3), 20_000), "1/10", is_slow=True),
    "12.1-5": Entry(Static(all_bits(4), resize(ON_LINE, 4, 8, 6), 4_000), "9/10"),
    "12.2-1": Entry(Static(one_hot(4), resize(OFF_LINE, 3, 4, 3), 10_000), "7/10"),
    "12.2-2": Entry(Static(one_hot(4), resize(OFF_LINE, 4, 4, 3), 10_000), "5/10", is_slow=True),
    "12.2-3": Entry(Static(all_bits(2), resize(ON_LINE, 3, 4, 2), 100_000), "10/10"),
    "12.2-4": Entry(Static(all_bits(2), resize(ON_LINE, 4, 4, 2), 250_000), "10/10", is_slow=True),
    "12.3-1": Entry(
        Static(one_hot(4), resize(OFF_LINE, 2, 4, 3), 10_000, UNEQUAL), "5/10", is_slow=True
    ),
    "12.3-2": Entry(
        Static(one_hot(4), resize(OFF_LINE, 3, 4, 3), 10_000, UNEQUAL), "2/10", is_slow=True
    ),
    "12.4": Entry(Static(all_bits(2), resize(STOCHASTIC, 3, 4, 2), 100_000), "10/10"),
    # The 1992 journal version has these two in place of §12.3's.
    "12.3-1-journal": Entry(Static(all_bits(2), resize(OFF_LINE, 2, 2, 1), 2_000, UNEQUAL), "7/10"),
    "12.3-2-journal": Entry(Static(all_bits(2), resize(OFF_LINE, 3, 2, 1), 2_000, UNEQUAL), "9/10"),
    "12.5": Entry(
        Prefixes(CONSTANT_SEQUENCE, RECURRENT), "yes", is_slow=True, tuned_task=TUNED_CONSTANT
    ),
    "12.5-strings": Entry(
        Prefixes(STRINGS, RECURRENT_FOR_STRINGS), is_slow=True, tuned_task=TUNED_STRINGS
    ),
    "10.1": Entry(Chunking(make_clocked_sequences(), ONE_CHUNKING_UNIT), is_tunable=False),
    "11": Entry(
        Prefixes(CONSTANT_SEQUENCE, RECURRENT, read_out=True),
        is_slow=True,
        tuned_task=TUNED_CONSTANT._replace(read_out=True),
    ),
    "neuron": Entry(
        Infomax([[1], [-1]], outputs=1, information=SUCCESS_THRESHOLD), "yes", is_tunable=False
    ),
    "4-2": Entry(Infomax(one_hot(4, off=-1), outputs=2), "yes"),
    "5-3": Entry(Infomax(one_hot(5, off=-1), outputs=3), "yes", is_slow=True),
    "40-6": Entry(Infomax(one_hot(40, off=-1), outputs=6), "yes", is_slow=True),
    "hidden": Entry(
        Infomax(LINE, outputs=2, hidden=4, information=SUCCESS_THRESHOLD), is_tunable=False
    ),
}

EXPERIMENTS = {name: entry.task for name, entry in CATALOG.items()}

"""`learn` on four real tables, beside two other ways to turn rows into bits.

The tables are scikit-learn's copies from the UCI Machine Learning Repository: iris
(Fisher), wine (Forina and others), breast cancer (Wolberg, Street and Mangasarian) and
digits (Alpaydin and Kaynak). Every method is evaluated here, in the same way.
"""

from math import log
from random import Random
from unittest.mock import patch

import numpy
from sklearn import datasets

from pm_reference import ON_LINE, encode, learn, train
from pm_reference.codes import Code
from pm_reference.core.training import train as core_train
from pm_reference.recipes import objective
from pm_reference.tools.experiments.outcome import get_state_after

from .harness import FIRST_UNSEEN_SEED, map_over_seeds, print_row, time_call

TABLES = {
    "iris": (datasets.load_iris, [2, 3, 4]),
    "wine": (datasets.load_wine, [2, 4, 6]),
    "breast cancer": (datasets.load_breast_cancer, [2, 4, 6]),
    "digits": (datasets.load_digits, [2, 4]),
}
SEEDS = 3
ITQ_ROUNDS = 50


def scale_and_centre(x):
    """Each column scaled to a range of 1, less its mean."""
    span = numpy.ptp(x, axis=0)
    return (x - x.mean(axis=0)) / numpy.where(span > 0, span, 1)


def project_on_components(x, units):
    """The rows' first principal components."""
    _, _, axes = numpy.linalg.svd(scale_and_centre(x), full_matrices=False)
    return scale_and_centre(x) @ axes[:units].T


def encode_by_signs(x, units, seed):
    return project_on_components(x, units) > 0


def encode_by_itq(x, units, seed):
    """Gong and Lazebnik (2011): turn the components until they lie near their signs."""
    v = project_on_components(x, units)
    start = numpy.random.default_rng(seed).normal(size=(units, units))
    rotation, _ = numpy.linalg.qr(start)
    for _ in range(ITQ_ROUNDS):
        left, _, right = numpy.linalg.svd(v.T @ numpy.sign(v @ rotation))
        rotation = left @ right
    return v @ rotation > 0


def encode_by_learn(x, units, seed):
    return learn(x.tolist(), units, seed=seed).codes


def encode_without_V_C(x, units, seed):
    with patch.object(objective, "conditioned_variance", lambda signals: 0):
        return encode_by_learn(x, units, seed)


METHODS = {
    "`learn`": encode_by_learn,
    "signs": encode_by_signs,
    "ITQ": encode_by_itq,
    "without V_C": encode_without_V_C,
}


def compute_explained_variance(x, codewords):
    """By the best linear decoder of the bits."""
    design = numpy.column_stack([codewords, numpy.ones(len(x))])
    weights, _, _, _ = numpy.linalg.lstsq(design, scale_and_centre(x))
    residuals = scale_and_centre(x) - design @ weights
    return 1 - numpy.sum(residuals**2) / numpy.sum(scale_and_centre(x) ** 2)


def evaluate_method(method, x, units, seed):
    """Information and redundancy in bits, the variance explained, and the time."""
    codewords, seconds = time_call(method, x, units, seed)
    code = Code(codewords)
    bits = [code.information / log(2), code.redundancy / log(2)]
    return *bits, compute_explained_variance(x, codewords), seconds


def measure_tables():
    print_row("Table, units", *METHODS, "Time of `learn`", "Of the signs", "Of ITQ")
    for name, (load, sizes) in TABLES.items():
        x = load().data
        for units in sizes:
            cells = []
            times = []
            for method in METHODS.values():
                runs = map_over_seeds(
                    SEEDS, evaluate_method, method, x, units, first=FIRST_UNSEEN_SEED
                )
                information, redundancy, variance, seconds = numpy.median(runs, axis=0)
                cells.append(f"{information:.2f} / {redundancy:.2f} / {variance:.0%}")
                times.append(f"{seconds:.2g} s")
            print_row(f"{name}, {units}", *cells, *times[:3])


def compute_information(x, seed):
    """Return the bits of information in 3 units after 4,000 on-line steps, with no scale check."""
    rows = x.tolist()
    run = core_train(rows, ON_LINE._replace(units=3), [1.0] * len(rows), Random(seed))
    state = get_state_after(run, 4000)
    return Code([encode(state, row) for row in rows]).information / log(2)


def is_accepted(x):
    try:
        train(x, ON_LINE)
    except ValueError:
        return False
    return True


def measure_input_scale():
    """Compare what `train` accepts with what the core can learn."""
    for name, (load, _) in TABLES.items():
        raw = load().data
        zero_mean = raw - raw.mean(axis=0)
        standardized = zero_mean / numpy.where(raw.std(axis=0) > 0, raw.std(axis=0), 1)
        cells = []
        for x in raw, zero_mean, standardized:
            information = numpy.median(
                map_over_seeds(3, compute_information, x, first=FIRST_UNSEEN_SEED)
            )
            cells.append(f"{information:.1f}, {'accepted' if is_accepted(x) else 'rejected'}")
        print_row(name, *cells)

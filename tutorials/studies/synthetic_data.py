"""Families of data for `learn`. Each is a function of a random generator."""

from functools import partial
from math import cos, hypot, log, pi, prod, sin, sqrt
from typing import NamedTuple

from pm_reference.core.boltzmann import dot
from pm_reference.core.sampling import sample_index, sample_uniform
from pm_reference.recipes.learning.ensemble_search import shuffle_copy
from pm_reference.tools.patterns import all_bits, one_hot

NOISE = 0.05


def sample_gaussian(rng):
    """By Box and Muller's method."""
    radius = sqrt(-2 * log(1 - rng.random()))
    return radius * cos(2 * pi * rng.random())


def sample_mixing_matrix(width, factors, rng):
    """Gaussian, with columns of length 1."""
    columns = []
    for _ in range(factors):
        column = [sample_gaussian(rng) for _ in range(width)]
        columns.append([entry / hypot(*column) for entry in column])
    return list(zip(*columns))


def mix_factors(matrix, bits):
    signs = [2 * bit - 1 for bit in bits]
    return [dot(row, signs) for row in matrix]


def render_bars(bits):
    """A square image with a bit for each row and then for each column."""
    side = len(bits) // 2
    pixels = []
    for row in bits[:side]:
        pixels += [max(row, column) for column in bits[side:]]
    return pixels


class Source(NamedTuple):
    """A generator of samples."""

    probabilities: list  # of each factor being on
    render: object  # (bits, rng) -> a row
    units: int

    def sample_rows(self, count, rng):
        """`count` rows, and the factors behind them."""
        factors = []
        for _ in range(count):
            factors.append([int(rng.random() < probability) for probability in self.probabilities])
        return [self.render(bits, rng) for bits in factors], factors


def make_noisy_mixture(factors, width, rng, unused=0, on=(0.5, 0.5)):
    """Each factor's probability of being on is drawn from the range `on`."""
    matrix = sample_mixing_matrix(width, factors, rng)

    def render(bits, rng):
        return [value + NOISE * sample_gaussian(rng) for value in mix_factors(matrix, bits)]

    probabilities = [sample_uniform(*on, rng) for _ in range(factors)]
    return Source(probabilities, render, factors + unused)


def render_flipped_copies(bits, rng):
    row = []
    for bit in bits:
        row += [1 - bit if rng.random() < 0.05 else bit for _ in range(5)]
    return row


def render_noisy_copies(bits, rng):
    row = []
    for bit in bits:
        row += [bit + 0.1 * sample_gaussian(rng) for _ in range(3)]
    return row


def make_separate_columns(probabilities, noise_levels, rng):
    """One column for each factor, with its own level of noise."""

    def render(bits, rng):
        return [bit + noise * sample_gaussian(rng) for bit, noise in zip(bits, noise_levels)]

    return Source(probabilities, render, len(probabilities))


def make_bars(side, on, rng):
    """Földiák's bars, each of which is on with this probability."""
    return Source([on] * 2 * side, lambda bits, rng: render_bars(bits), units=2 * side)


SOURCES = {
    "4 fair factors in 8 reals": partial(make_noisy_mixture, 4, 8),
    "8 in 16": partial(make_noisy_mixture, 8, 16),
    "4 in 8, on 20 to 40% of the time": partial(make_noisy_mixture, 4, 8, on=(0.2, 0.4)),
    "6 in 12, on 20 to 40% of the time": partial(make_noisy_mixture, 6, 12, on=(0.2, 0.4)),
    "4 in 8, with 2 extra units": partial(make_noisy_mixture, 4, 8, unused=2),
    "4 bits × 5 copies, 5% flipped": lambda _: Source([0.5] * 4, render_flipped_copies, 4),
    "3 bits at 25% × 3 copies, noise 0.1": lambda _: Source([0.25] * 3, render_noisy_copies, 3),
    "4 in 4": partial(make_noisy_mixture, 4, 4),
    "4 in 8, on 5 to 20% of the time": partial(make_noisy_mixture, 4, 8, on=(0.05, 0.2)),
    "A fair factor, and one on 4%, noise 0.005": partial(
        make_separate_columns, [0.5, 0.04], [0.005] * 2
    ),
    "A fair factor, and a clean flag on 2%": partial(make_separate_columns, [0.5, 0.02], [0.05, 0]),
    "4 × 4 bars, each on 1/4 of the time": partial(make_bars, 4, 1 / 4),
    "4 × 4 bars, each on 1/8 of the time": partial(make_bars, 4, 1 / 8),
    "5 × 5 bars, each on 1/5 of the time": partial(make_bars, 5, 1 / 5),
}


def compute_accuracies(codewords, factors):
    """For each factor, how often the best unit for it, or its complement, agrees."""
    best = []
    for factor in zip(*factors):
        agreements = []
        for unit in zip(*codewords):
            same = sum(a == b for a, b in zip(unit, factor)) / len(factor)
            agreements += [same, 1 - same]
        best.append(max(agreements))
    return best


class Ensemble(NamedTuple):
    patterns: list
    units: int
    probabilities: list | None = None


def compute_product_distribution(on):
    """The probability of each row of `all_bits`, for independent bits."""
    result = []
    for codeword in all_bits(len(on)):
        result.append(prod(p if bit else 1 - p for p, bit in zip(on, codeword)))
    return result


def make_random_rows(count, units, rng):
    return Ensemble(shuffle_copy(all_bits(10), rng)[:count], units)


def make_skewed_rows(rng):
    """3 to 16 rows, with probabilities spread over six powers of ten."""
    count = 3 + sample_index(14, rng)
    p = [10 ** sample_uniform(-6, 0, rng) for _ in range(count)]
    return make_random_rows(count, (count - 1).bit_length(), rng)._replace(probabilities=p)


def make_circle(rng):
    angles = [2 * pi * k / 16 for k in range(16)]
    return Ensemble([[cos(angle), sin(angle)] for angle in angles], 4)


def make_xor_ensemble(on, rng):
    rows = [[a ^ b, b ^ c, a ^ b ^ c, a & c, a | b] for a, b, c in all_bits(3)]
    return Ensemble(rows, 3, compute_product_distribution(on))


def make_logic_ensemble(rng):
    rows = [[a, b, c, a & b, b | c, a & c] for a, b, c in all_bits(3)]
    return Ensemble(rows, 3, compute_product_distribution([0.2, 0.3, 0.4]))


def make_rare_mixture(factors, width, rng):
    matrix = sample_mixing_matrix(width, factors, rng)
    on = [sample_uniform(0.05, 0.2, rng) for _ in range(factors)]
    rows = [mix_factors(matrix, bits) for bits in all_bits(factors)]
    return Ensemble(rows, factors, compute_product_distribution(on))


def make_rare_bits(factors, rng):
    return Ensemble(all_bits(factors), factors, compute_product_distribution([0.05] * factors))


def make_rare_bars(rng):
    """4 × 4 images in which only two of the rows and two of the columns have bars."""
    rows = [render_bars([a, b, 0, 0, c, d, 0, 0]) for a, b, c, d in all_bits(4)]
    return Ensemble(rows, 4, compute_product_distribution([0.05] * 4))


def make_zipf_ensemble(letters, units, rng):
    return Ensemble(one_hot(letters), units, [1 / k for k in range(1, letters + 1)])


ENSEMBLES = {
    "4 points on a line": lambda _: Ensemble([[k] for k in range(4)], 2),
    "16 points on a line": lambda _: Ensemble([[k] for k in range(16)], 4),
    "16 points on a circle": make_circle,
    "3 fair bits behind XORs": partial(make_xor_ensemble, [0.5] * 3),
    "16 one-hot rows": lambda _: Ensemble(one_hot(16), 4),
    "16 random rows, 2 extra units": partial(make_random_rows, 16, 6),
    "32 random rows": partial(make_random_rows, 32, 5),
    "64 random rows": partial(make_random_rows, 64, 6),
    "4 bits, each on 5% of the time": partial(make_rare_bits, 4),
    "7 bits, each on 5% of the time": partial(make_rare_bits, 7),
    "4 bars, each on 5% of the time": make_rare_bars,
    "4 bits at 5 to 20%, mixed into 8 reals": partial(make_rare_mixture, 4, 8),
    "3 bits at 5 to 20%, mixed into 3 reals": partial(make_rare_mixture, 3, 3),
    "3 biased bits, with their ANDs and ORs": make_logic_ensemble,
    "3 biased bits behind XORs": partial(make_xor_ensemble, [0.2, 0.3, 0.4]),
    "5 equally likely rows": lambda _: Ensemble(one_hot(5), 3),
    "3 to 16 rows, odds up to 10⁶ : 1": make_skewed_rows,
    "Zipf's 16 letters": partial(make_zipf_ensemble, 16, 4),
    "Zipf's 26 letters": partial(make_zipf_ensemble, 26, 5),
}

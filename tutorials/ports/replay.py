"""Replay an off-line and an on-line experiment, from ../replay.md and port.py's step.

    python replay.py 12.1-1 5        prints the outcome and the last step of seed 5

Like a port in another language, it brings its own random generator.
"""

import sys

import port

WORD = 2**32
SIZE = 624


def mix_bits(word):
    return word ^ (word >> 30)


def seed_generator(seed):
    """MT19937's words after `init_by_array`, for a key of one word."""
    mt = [19650218]
    for i in range(1, SIZE):
        mt.append((1812433253 * mix_bits(mt[i - 1]) + i) % WORD)
    i = 1
    for k in range(2 * SIZE - 1):
        if k < SIZE:
            mt[i] = ((mt[i] ^ (1664525 * mix_bits(mt[i - 1]))) + seed) % WORD
        else:
            mt[i] = ((mt[i] ^ (1566083941 * mix_bits(mt[i - 1]))) - i) % WORD
        i += 1
        if i == SIZE:
            mt[0] = mt[-1]
            i = 1
    mt[0] = 0x80000000
    return mt


def generate_outputs(seed):
    """MT19937's stream of 32-bit numbers."""
    mt = seed_generator(seed)
    while True:
        for i in range(SIZE):
            y = (mt[i] & 0x80000000) | (mt[(i + 1) % SIZE] & 0x7FFFFFFF)
            mt[i] = mt[(i + 397) % SIZE] ^ (y >> 1) ^ (0x9908B0DF if y & 1 else 0)
            y = mt[i]
            y ^= y >> 11
            y ^= (y << 7) & 0x9D2C5680
            y ^= (y << 15) & 0xEFC60000
            yield y ^ (y >> 18)


def generate_draws(seed):
    """Numbers in [0, 1), each made of two outputs."""
    stream = generate_outputs(seed)
    while True:
        high = next(stream) >> 5
        low = next(stream) >> 6
        yield (high * 2**26 + low) / 2**53


OFF_LINE = {
    "objective": "conditioned_variance",
    "coefficients": [],
    "error": "prediction_error",
    "stochastic": False,
    "centred": False,
    "decoder": [],
    "on_line": False,
    "through_predictors": True,
    "margin": 0,
    "shift": 0,
    "predictor_epochs": 5,
    "predictor_rate": 0.2,
    "encoder_rate": 0.3,
    "spread": 0.5,
    "predictor_direct": False,
}
ON_LINE = OFF_LINE | {
    "on_line": True,
    "through_predictors": False,
    "margin": 0.05,
    "shift": -0.1,
    "predictor_epochs": 1,
    "predictor_rate": 1,
    "encoder_rate": 0.1,
    "spread": 0.3,
    "predictor_direct": True,
}
ONE_HOT = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
TWO_BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
UNITS = 2
ENCODER_HIDDEN = 4

# The patterns, the system, each predictor's hidden units, and the budget.
EXPERIMENTS = {"12.1-1": (ONE_HOT, OFF_LINE, 3, 20_000), "12.1-2": (TWO_BITS, ON_LINE, 2, 3_000)}


def initialize_net(inputs, hidden, outputs, direct, spread, u):
    output_fan_in = hidden + inputs if direct else hidden
    rows = []
    for fan_in in [inputs] * hidden + [output_fan_in] * outputs:
        rows.append([-spread + 2 * spread * next(u) for _ in range(fan_in + 1)])
    return rows


def is_solved(f, patterns):
    """Four patterns need both units, so neither may be constant."""
    codewords = []
    for x in patterns:
        y = port.Net(f["encoder"], x, UNITS).y
        if any(min(y_i, 1 - y_i) > f["margin"] + 0.05 for y_i in y):
            return False
        codewords.append([round(y_i) for y_i in y])
    criteria = port.code({"codes": codewords, "probabilities": [1] * len(codewords)})
    return criteria["invertible"] and criteria["factorial"]


def replay(name, seed):
    patterns, system, hidden, budget = EXPERIMENTS[name]
    u = generate_draws(seed)
    f = system | {"mean": [0.5] * UNITS, "predictors": []}
    spread = f["spread"]
    f["encoder"] = initialize_net(len(patterns[0]), ENCODER_HIDDEN, UNITS, True, spread, u)
    for _ in range(UNITS):
        f["predictors"] += initialize_net(UNITS - 1, hidden, 1, f["predictor_direct"], spread, u)

    for step in range(1, budget + 1):
        batch = patterns
        if f["on_line"]:
            batch = [patterns[int(next(u) * len(patterns))]]
        firing = []  # drawn for every system, though only stochastic units use them
        for _ in batch:
            firing.append([next(u) for _ in range(UNITS)])
        port.advance(f, iter(firing), batch, [1] * len(batch), context=[])
        if step % 10 == 0 and is_solved(f, patterns):
            return "success", step
    return "failure", budget


if __name__ == "__main__":
    print(*replay(sys.argv[1], int(sys.argv[2])))

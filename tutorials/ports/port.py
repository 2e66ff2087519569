"""A second implementation of every op, from the definitions in ../porting.md.

    pm-reference vectors --no-answers | python port.py | pm-reference check -

It imports nothing from the package, and its derivatives are derived by hand. It
computes in whatever type its inputs have, so it is also a float32 port. It gives only
the main outputs. The tests inject faults into it, by altering this file's text.
"""

import json
import math
import sys
from itertools import product

OPTIONAL = ["coefficients", "x", "z", "decoder", "draws", "context"]


def exp(x):
    return type(x)(math.exp(x))


def log(x):
    return type(x)(math.log(x))


def zeros(rows):
    return [[0.0] * len(row) for row in rows]


def add_scaled(a, b, factor=1):
    """a + factor × b, for lists of rows."""
    result = []
    for row_a, row_b in zip(a, b):
        result.append([u + factor * v for u, v in zip(row_a, row_b)])
    return result


def unit(row, x):
    a = sum(w * v for w, v in zip(row, [*x, 1]))
    if a > 0:
        return 1 / (1 + exp(-a))
    return exp(a) / (1 + exp(a))


def backpropagate_layer(rows, x, y, dy):
    """From the gradients in a layer's outputs: those in its rows, and in its inputs."""
    d_rows = []
    dx = [0.0] * len(x)
    for row, y_i, dy_i in zip(rows, y, dy):
        delta = dy_i * y_i * (1 - y_i)
        d_rows.append([delta * v for v in x] + [delta])
        for j in range(len(x)):
            dx[j] += delta * row[j]
    return d_rows, dx


class Net:
    """A net run on one input. Its outputs are `y`."""

    def __init__(self, rows, x, outputs):
        self.lower = rows[: len(rows) - outputs]
        self.upper = rows[len(rows) - outputs :]
        self.x = x
        self.hidden = [unit(row, x) for row in self.lower]
        self.direct = len(rows[-1]) == len(self.lower) + len(x) + 1
        self.top = self.hidden + x if self.direct else self.hidden
        self.y = [unit(row, self.top) for row in self.upper]

    def backpropagate(self, dy):
        """From the gradients in the outputs: those in the rows, and in x."""
        d_upper, d_top = backpropagate_layer(self.upper, self.top, self.y, dy)
        d_hidden = d_top[: len(self.hidden)]
        d_lower, dx = backpropagate_layer(self.lower, self.x, self.hidden, d_hidden)
        if self.direct:
            dx = [a + b for a, b in zip(dx, d_top[len(self.hidden) :])]
        return d_lower + d_upper, dx


def forward(f):
    return {"y": [Net(f["net"], x, f["outputs"]).y for x in f["x"]]}


class Objective:
    """An objective's value, and its gradients in y, P, z and the mean, term by term."""

    def __init__(self, y, P, counts, mean, x=(), z=()):
        self.y = y
        self.P = P
        self.counts = counts
        self.mean = mean
        self.x = x
        self.z = z
        self.value = 0
        self.dy = zeros(y)
        self.dP = zeros(P)
        self.dz = zeros(z)
        self.dmean = [0.0] * len(mean)

    def add_squared_distance(self, weight, a, da, b, db):
        for p, count in enumerate(self.counts):
            for i in range(len(a[p])):
                residual = a[p][i] - b[p][i]
                self.value += weight * count * residual * residual
                da[p][i] += weight * count * 2 * residual
                db[p][i] -= weight * count * 2 * residual

    def add_distance_to_mean(self, weight, a, da):
        patterns = len(self.counts)
        self.add_squared_distance(weight, a, da, [self.mean] * patterns, [self.dmean] * patterns)

    def prediction_error(self):
        self.add_squared_distance(1, self.P, self.dP, self.y, self.dy)

    def variance(self, weight=1):
        self.add_distance_to_mean(weight, self.y, self.dy)

    def predictability(self, weight=1):
        self.add_distance_to_mean(weight, self.P, self.dP)

    def reconstruction_error(self, weight=1):
        if weight != 0:
            self.add_squared_distance(weight, self.z, self.dz, self.x, zeros(self.x))

    def imbalance(self, delta):
        for i, m in enumerate(self.mean):
            self.value += delta * (m - 0.5) * (m - 0.5)
            self.dmean[i] += delta * 2 * (m - 0.5)

    def combined(self, alpha, beta, gamma):
        self.variance(alpha)
        self.reconstruction_error(-beta)
        self.predictability(-gamma)

    def minimum_entropy(self, alpha, beta, delta):
        self.combined(alpha, beta, 0)
        self.imbalance(delta)

    def conditioned(self, gamma, delta):
        self.prediction_error()
        self.predictability(-gamma)
        self.imbalance(-delta)

    def bit_entropy(self):
        for i, m in enumerate(self.mean):
            for probability, sign in (m, 1), (1 - m, -1):
                if probability > 0:
                    self.value -= probability * log(probability)
                    self.dmean[i] -= sign * (log(probability) + 1)

    def cross_entropy(self):
        for p, count in enumerate(self.counts):
            for i, y in enumerate(self.y[p]):
                on = self.P[p][i] + 1e-30
                off = 1 - self.P[p][i] + 1e-30
                self.value -= count * (y * log(on) + (1 - y) * log(off))
                self.dP[p][i] = count * ((1 - y) / off - y / on)
                self.dy[p][i] = count * (log(off) - log(on))

    def absolute_error(self):
        for p, count in enumerate(self.counts):
            for i, y in enumerate(self.y[p]):
                sign = 1 if self.P[p][i] >= y else -1
                self.value += count * sign * (self.P[p][i] - y)
                self.dP[p][i] = count * sign
                self.dy[p][i] = -count * sign


OBJECTIVES = {
    "prediction_error": Objective.prediction_error,
    "conditioned_variance": Objective.prediction_error,
    "cross_entropy": Objective.cross_entropy,
    "absolute_error": Objective.absolute_error,
    "variance": Objective.variance,
    "reconstruction_error": Objective.reconstruction_error,
    "predictability": Objective.predictability,
    "imbalance": Objective.imbalance,
    "bit_entropy": Objective.bit_entropy,
    "combined": Objective.combined,
    "minimum_entropy": Objective.minimum_entropy,
    "conditioned": Objective.conditioned,
}


def weighted_mean(y, counts):
    means = []
    for column in zip(*y):
        means.append(sum(c * v for c, v in zip(counts, column)) / sum(counts))
    return means


def objective(f):
    counts = f["counts"]
    mean = weighted_mean(f["y"], counts)
    score = Objective(f["y"], f["P"], counts, mean, f["x"], f["z"])
    OBJECTIVES[f["objective"]](score, *f["coefficients"])
    dy = []
    for count, direct in zip(counts, score.dy):
        dy.append([d + m * count / sum(counts) for d, m in zip(direct, score.dmean)])
    return {"value": score.value, "dy": dy, "dP": score.dP, "dz": score.dz}


def target(f):
    rows = []
    for y in f["y"]:
        rows.append([v + f["shift"] * (0.5 - v) for v in y])
    return {"target": rows}


def sum_by_key(events, rows):
    """The probability of each event, given an event for each row."""
    probabilities_by_event = {}
    for event, (_, p) in zip(events, rows):
        probabilities_by_event[event] = probabilities_by_event.get(event, 0) + p
    return probabilities_by_event


def code(f):
    total = sum(f["probabilities"])
    rows = []
    for word, p in zip(f["codes"], f["probabilities"]):
        if p > 0:
            rows.append((tuple(word), p / total))
    words = [word for word, _ in rows]
    of_word = sum_by_key(words, rows)
    of_bit = [sum_by_key(column, rows) for column in zip(*words)]

    Q = 0
    for word, p in of_word.items():
        for i, bit in enumerate(word):
            flipped = (*word[:i], 1 - bit, *word[i + 1 :])
            flipped_probability = of_word.get(flipped, 0)
            residual = flipped_probability / (p + flipped_probability)
            Q += p * residual * residual

    possible = math.prod(len(probabilities_by_event) for probabilities_by_event in of_bit)
    factorial = len(of_word) == possible
    for word, p in of_word.items():
        expected = math.prod(
            probabilities_by_event[bit] for probabilities_by_event, bit in zip(of_bit, word)
        )
        if abs(p - expected) > 1e-6 * expected:
            factorial = False
    invertible = len(of_word) == len(rows)
    return {"conditioned_variance": Q, "invertible": invertible, "factorial": factorial}


def centre_code(f, y):
    return [2 * v - 1 for v in y] if f["centred"] else y


def predictor_nets(f, predictors, y, context):
    """Each unit's predictor, run on one presentation."""
    size = len(predictors) // len(y)
    centred = centre_code(f, y)
    nets = []
    for i in range(len(y)):
        inputs = centred[:i] + centred[i + 1 :] + context
        nets.append(Net(predictors[i * size : (i + 1) * size], inputs, 1))
    return nets


def backpropagate_predictors(f, nets, dP):
    """From the gradients in one row of P: those in the predictors' rows, and in y."""
    gain = 2 if f["centred"] else 1
    d_rows = []
    dy = [0.0] * len(nets)
    for i, net in enumerate(nets):
        rows, dx = net.backpropagate([dP[i]])
        d_rows += rows
        others = [k for k in range(len(nets)) if k != i]
        for k, grad in zip(others, dx):
            dy[k] += gain * grad
    return d_rows, dy


def predict(f, predictors, y):
    """The predictors' nets for each presentation, and P."""
    nets = []
    P = []
    for p, y_p in enumerate(y):
        context = f["context"][p] if f["context"] else []
        nets.append(predictor_nets(f, predictors, y_p, context))
        P.append([net.y[0] for net in nets[p]])
    return nets, P


def pass_1(f, y):
    """The first epoch's gradient, and the trained predictors."""
    targets = target({"y": y, "shift": f["shift"]})["target"]
    predictors = f["predictors"]
    gradients = []
    for _ in range(f["predictor_epochs"]):
        nets, P = predict(f, predictors, y)
        error = Objective(targets, P, f["counts"], [])
        OBJECTIVES[f["error"]](error)
        gradient = zeros(predictors)
        for nets_p, dP in zip(nets, error.dP):
            gradient = add_scaled(gradient, backpropagate_predictors(f, nets_p, dP)[0])
        gradients.append(gradient)
        predictors = add_scaled(predictors, gradient, -f["predictor_rate"])
    return gradients[0], predictors


def pass_2(f, encoders, s, y, pass_2_predictors):
    """The new mean, and T's gradients in the encoder and the decoder."""
    counts = f["counts"]
    nets, P = predict(f, pass_2_predictors, y)
    decoders = []
    if f["decoder"]:
        decoders = [Net(f["decoder"], y_p, len(f["x"][0])) for y_p in y]
    rate = 0.02 if f["on_line"] else 1
    mean = []
    for old, new in zip(f["mean"], weighted_mean(y, counts)):
        mean.append((1 - rate) * old + rate * new)
    T = Objective(s, P, counts, mean, f["x"], [net.y for net in decoders])
    OBJECTIVES[f["objective"]](T, *f["coefficients"])

    d_encoder = zeros(f["encoder"])
    d_decoder = zeros(f["decoder"])
    for p, encoder in enumerate(encoders):
        paths = [T.dy[p], [rate * d * counts[p] / sum(counts) for d in T.dmean]]
        if f["through_predictors"]:
            paths.append(backpropagate_predictors(f, nets[p], T.dP[p])[1])
        if decoders:
            rows, dy = decoders[p].backpropagate(T.dz[p])
            d_decoder = add_scaled(d_decoder, rows)
            paths.append(dy)
        ds = [sum(parts) for parts in zip(*paths)]
        for i, output in enumerate(encoder.y):
            if output < f["margin"] or output > 1 - f["margin"]:
                ds[i] = 0
        d_encoder = add_scaled(d_encoder, encoder.backpropagate(ds)[0])
    return mean, d_encoder, d_decoder


def step(f):
    encoders = [Net(f["encoder"], x, len(f["mean"])) for x in f["x"]]
    s = []
    y = []
    for p, encoder in enumerate(encoders):
        s.append([min(max(v, f["margin"]), 1 - f["margin"]) for v in encoder.y])
        if f["stochastic"]:
            pairs = zip(f["draws"][p], s[p])
            y.append([float(draw < probability) for draw, probability in pairs])
        else:
            y.append(s[p])
    d_predictors, predictors = pass_1(f, y)
    pass_2_predictors = f["predictors"] if f["on_line"] else predictors
    mean, d_encoder, d_decoder = pass_2(f, encoders, s, y, pass_2_predictors)
    return {
        "y": y,
        "predictor_gradient": d_predictors,
        "predictors": predictors,
        "mean": mean,
        "encoder_gradient": d_encoder,
        "decoder_gradient": d_decoder,
        "encoder": add_scaled(f["encoder"], d_encoder, f["encoder_rate"]),
        "decoder": add_scaled(f["decoder"], d_decoder, f["encoder_rate"]),
    }


def advance(f, draws, x, counts, context):
    """One step on this batch, with the new state written into f. Gives y."""
    batch = {"x": x, "counts": counts, "context": context}
    batch["draws"] = [next(draws, []) for _ in x]
    after = step(f | batch)
    for name in "predictors", "mean", "encoder", "decoder":
        f[name] = after[name]
    return after["y"]


def get_nets(f):
    return {name: f[name] for name in ("predictors", "encoder", "decoder")}


def run(f):
    draws = iter(f["draws"])
    for indices in f["order"]:
        x = [f["x"][p] for p in indices]
        counts = [f["counts"][p] for p in indices]
        advance(f, draws, x, counts, [])
    return get_nets(f)


def sequence_run(f):
    draws = iter(f["draws"])
    for sequence in f["sequences"]:
        previous_x = [0.0] * len(sequence[0])
        previous_y = [0.0] * len(f["mean"])
        for x in sequence:
            fed = centre_code(f, previous_y)
            context = [fed + previous_x] if f["chunking"] else []
            [previous_y] = advance(f, draws, [x + fed], [1], context)
            previous_x = x
    return get_nets(f)


def compute_joint(f, pairs, states):
    """P(αβ|γ), for the full states of one pattern."""
    exponents = []
    for S in states:
        H = -sum(f["weights"][i][j] * S[i] * S[j] for i, j in pairs)
        exponents.append(-f["tau"] * H)
    max_exponent = max(exponents)
    terms = [exp(exponent - max_exponent) for exponent in exponents]
    Z = sum(terms)
    return [term / Z for term in terms]


def boltzmann(f):
    inputs = len(f["patterns"][0])
    size = len(f["weights"])
    p = [weight / sum(f["probabilities"]) for weight in f["probabilities"]]
    pairs = []
    for i in range(inputs, size):
        pairs += [(i, j) for j in range(i)]
    free_states = list(product((-1, 1), repeat=size - inputs))
    alphas = [state[: f["outputs"]] for state in free_states]

    states = []
    joint = []
    conditional = []
    marginal = dict.fromkeys(alphas, 0)
    for g, pattern in enumerate(f["patterns"]):
        states.append([[*pattern, *state] for state in free_states])
        joint.append(compute_joint(f, pairs, states[g]))
        conditional.append(dict.fromkeys(alphas, 0))
        for alpha, P in zip(alphas, joint[g]):
            conditional[g][alpha] += P
            marginal[alpha] += p[g] * P

    M = 0
    gradient = zeros(f["weights"])
    for g in range(len(p)):
        weighted_terms = []  # P(γ) P(αβ|γ) L
        for alpha, P in zip(alphas, joint[g]):
            L = 0
            if p[g] * conditional[g][alpha] > 0 and marginal[alpha] > 0:
                L = log(conditional[g][alpha]) - log(marginal[alpha])
            weighted_terms.append(p[g] * P * L)
        M += sum(weighted_terms)
        for i, j in pairs:
            products = [S[i] * S[j] for S in states[g]]
            mean = sum(P * SS for P, SS in zip(joint[g], products))
            term = sum(weight * (SS - mean) for weight, SS in zip(weighted_terms, products))
            gradient[i][j] += f["tau"] * term
            gradient[j][i] = gradient[i][j]
    return {"mutual_information": M, "gradient": gradient}


def boltzmann_run(f):
    for _ in range(f["epochs"]):
        gradient = boltzmann(f)["gradient"]
        for i, row in enumerate(f["weights"]):
            for j, w in enumerate(row):
                if w != 0:
                    row[j] = w + f["eta"] / 2 * gradient[i][j]
    return {"weights": f["weights"]}


OPS = {
    "forward": forward,
    "objective": objective,
    "target": target,
    "code": code,
    "step": step,
    "run": run,
    "sequence_run": sequence_run,
    "boltzmann": boltzmann,
    "boltzmann_run": boltzmann_run,
}
INTEGER_FIELDS = ["outputs", "epochs", "predictor_epochs", "order", "codes"]


def convert_numbers(value, kind):
    if isinstance(value, list):
        return [convert_numbers(part, kind) for part in value]
    if isinstance(value, bool | str):
        return value
    return kind(value)


def answer(case, real=float):
    """The case with this port's output, computed in the type `real`."""
    fields = {name: [] for name in OPTIONAL}
    for name, value in case["input"].items():
        fields[name] = convert_numbers(value, int if name in INTEGER_FIELDS else real)
    return case | {"output": OPS[case["op"]](fields)}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line))))

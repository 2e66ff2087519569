"""Faults that a port might have. Each is a fragment of port.py, and its replacement."""

FAULTS = {
    # Nets
    "bias first": ("zip(row, [*x, 1])", "zip(row, [1, *x])"),
    "direct weights first": ("self.hidden + x if", "x + self.hidden if"),
    "sigmoid cut off": ("    if a > 0:", "    if a > 10:\n        return 1.0\n    if a > 0:"),
    "only 8 hidden units learn": (
        "d_top[: len(self.hidden)]",
        "[d * (k < 8) for k, d in enumerate(d_top[: len(self.hidden)])]",
    ),
    "only 64 inputs": ("zip(row, [*x, 1]))", "zip(row, x[:64])) + row[-1]"),
    # Objectives
    "a spurious half": (
        "+= weight * count * residual * residual",
        "+= weight * count * residual * residual / 2",
    ),
    "mean for sum": ("self.counts = counts", "self.counts = [c / len(y) for c in counts]"),
    "counts ignored": ("self.counts = counts", "self.counts = [1] * len(counts)"),
    "mean not differentiated": ("d + m * count / sum(counts)", "d"),
    "mean not weighted": ("    means = []", "    means, counts = [], [1] * len(y)"),
    "M once per pattern": ("self.imbalance(-delta)", "self.imbalance(-delta * len(self.y))"),
    "gradient 0 at a tie": ("sign = 1 if", "sign = 0 if self.P[p][i] == y else 1 if"),
    "the other gradient at a tie": (">= y else", "> y else"),
    "0 log 0": ("if probability > 0:", "if True:"),
    "1 log 1 left out": ("if probability > 0:", "if 0 < probability < 1:"),
    "another epsilon": ("1e-30", "1e-12"),
    "eq. 11's sign": ('v + f["shift"]', 'v - f["shift"]'),
    "target clipped": ('v + f["shift"] * (0.5 - v)', 'min(1, v + f["shift"] * (0.5 - v))'),
    # Codes
    "probabilities ignored": ("p / total", '1 / len(f["codes"])'),
    "unseen patterns count": ("if p > 0:", "if (p := p or 1e-30):"),
    "absolute threshold": ("1e-6 * expected", "1e-6"),
    "loose threshold": ("1e-6 * expected", "1e-5 * expected"),
    "no threshold": ("1e-6 * expected", "1e-12 * expected"),
    "absent words skipped": ("len(of_word) == possible", "True"),
    "factorial needs invertible": (
        '"factorial": factorial',
        '"factorial": factorial and invertible',
    ),
    # Steps
    "predictor sees its own unit": ("centred[:i] + centred[i + 1 :]", "centred[:-1]"),
    "context first": (
        "centred[:i] + centred[i + 1 :] + context",
        "context + centred[:i] + centred[i + 1 :]",
    ),
    "context centred": (":] + context", ":] + centre_code(f, context)"),
    "decoder sees 2y - 1": ('Net(f["decoder"], y_p,', 'Net(f["decoder"], centre_code(f, y_p),'),
    "decoder sees the probability": ("[0])) for y_p in y]", "[0])) for y_p in s]"),
    "decoder at the predictors' rate": (
        'd_decoder, f["encoder_rate"]',
        'd_decoder, f["predictor_rate"]',
    ),
    "mean of the probabilitys": ("weighted_mean(y, counts)):", "weighted_mean(s, counts)):"),
    "pass order swapped": (
        'if f["on_line"] else predictors',
        'if not f["on_line"] else predictors',
    ),
    "propagation flipped": ('if f["through_predictors"]', 'if not f["through_predictors"]'),
    "on-line never propagates": ('if f["through_predictors"]', 'if not f["on_line"]'),
    "clip keeps its gradient": ("ds[i] = 0", "pass"),
    "draw compared the other way": ("draw < probability", "draw > probability"),
    "a tie fires": ("draw < probability", "draw <= probability"),
    "draw meets the unclipped probability": ('f["draws"][p], s[p])', 'f["draws"][p], encoder.y)'),
    "one row of draws for a batch": ('f["draws"][p]', 'f["draws"][0]'),
    "one context for a batch": ('f["context"][p] if', 'f["context"][0] if'),
    "draws always used": ('if f["stochastic"]:', 'if f["draws"] and f["draws"][p]:'),
    "PASS 2 scores the bit": ("T = Objective(s,", "T = Objective(y,"),
    "PASS 2 scores the target": (
        "T = Objective(s,",
        'T = Objective(target(f | {"y": s})["target"],',
    ),
    "one predictor epoch": ('range(f["predictor_epochs"])', "range(1)"),
    "one epoch on-line": (
        'range(f["predictor_epochs"])',
        'range(1 if f["on_line"] else f["predictor_epochs"])',
    ),
    "stale P in PASS 1": (
        "predict(f, predictors, y)\n        error",
        'predict(f, f["predictors"], y)\n        error',
    ),
    "the last epoch's gradient": ("gradients[0], predictors", "gradients[-1], predictors"),
    # Runs
    "mean not carried": ('"predictors", "mean", "encoder"', '"predictors", "encoder"'),
    "decoder not carried": ('"encoder", "decoder":', '"encoder":'),
    "on-line counts are 1": ('[f["counts"][p] for', '[1 if f["on_line"] else f["counts"][p] for'),
    "counts by slot": (
        'f["counts"][p] for p in indices',
        'f["counts"][p % len(f["x"])] for p in range(len(indices))',
    ),
    "batch sorted": ('in f["order"]:', 'in map(sorted, f["order"]):'),
    "repeats dropped": ('in f["order"]:', 'in map(dict.fromkeys, f["order"]):'),
    "at most 256 in a batch": ('in f["order"]:', 'in [batch[:256] for batch in f["order"]]:'),
    "draws start again for each sequence": (
        "        previous_x = [0.0]",
        '        draws = iter(f["draws"])\n        previous_x = [0.0]',
    ),
    "state not reset": (
        'previous_y = [0.0] * len(f["mean"])',
        'previous_y = locals().get("previous_y", [0.0] * len(f["mean"]))',
    ),
    "y(0) is a half": ("previous_y = [0.0]", "previous_y = [0.5]"),
    "feedback not centred": ("fed = centre_code(f, previous_y)", "fed = previous_y"),
    "context in the other order": ("[fed + previous_x]", "[previous_x + fed]"),
    "context not centred": ("[fed + previous_x]", "[previous_y + previous_x]"),
    "context has x(t)": ("[fed + previous_x]", "[fed + x]"),
    # Machines
    "tau/2 for tau": ('f["tau"] * term', 'f["tau"] / 2 * term'),
    "bits for nats": ("p[g] * P * L)", "p[g] * P * L / math.log(2))"),
    "0/1 for ±1": ("product((-1, 1)", "product((0, 1)"),
    "no anti-Hebbian term": ("(SS - mean)", "SS"),
    "hidden units first": ('state[: f["outputs"]]', 'state[-f["outputs"] :]'),
    "patterns equally likely": ('weight / sum(f["probabilities"])', '1 / len(f["patterns"])'),
    "overflow in exp": ("exponent - max_exponent", "exponent"),
    "the first output has no weights": ("range(inputs, size)", "range(inputs + 1, size)"),
    "eta for eta/2": ('f["eta"] / 2', 'f["eta"]'),
    "absent weights learn": ("if w != 0:", "if True:"),
    "tiny weights are absent": ("if w != 0:", "if abs(w) > 1e-9:"),
}

NET_INPUT = "sum(w * v for w, v in zip(row, [*x, 1]))"
WEIGHT_GRADS = "[delta * v for v in x]"
BATCH = "for p, encoder in enumerate(encoders):\n        paths"
EPOCH = "        gradients.append(gradient)\n"
EACH_X = "        for x in sequence:\n"
SHIFT = "max(exponents)"

# Faults of optimized code: the case that must detect each, the fragment, and its replacement.
OPTIMIZATION_FAULTS = {
    # Sizes
    "a buffer of 256 inputs": (
        "forward-inputs-past",
        NET_INPUT,
        "sum(w * v for w, v in zip(row, x[:256])) + row[-1]",
    ),
    "the last full lane is lost": (
        "step-inputs-64",
        WEIGHT_GRADS,
        "[delta * v * (len(x) % 8 != 0 or j < len(x) - 8) for j, v in enumerate(x)]",
    ),
    "a long vector's tail is lost": (
        "step-hidden-past",
        WEIGHT_GRADS,
        "[delta * v * (j < 64 or j < len(x) // 64 * 64) for j, v in enumerate(x)]",
    ),
    "half precision on aligned shapes": (
        "forward-inputs-64",
        NET_INPUT,
        f"{NET_INPUT} * (1 + 2**-11 * (len(x) % 64 == 0))",
    ),
    "each tile of 1,024 overwrites the last": (
        "step-batch-past",
        BATCH,
        "for p, encoder in list(enumerate(encoders))[len(y) // 1024 * 1024 :]:\n        paths",
    ),
    "a mask of 32 code units": ("step-units-past", "if k != i]", "if k != i % 32]"),
    "a buffer of 256 for the context": (
        "sequence_run-context-past",
        "[fed + previous_x]",
        "[fed + previous_x[:256] + [0] * len(previous_x[256:])]",
    ),
    "epochs in a byte": (
        "step-epochs-past",
        'range(f["predictor_epochs"])',
        'range(f["predictor_epochs"] % 256)',
    ),
    "256 steps of a run": ("run-steps-past", 'in f["order"]:', 'in f["order"][:256]:'),
    "256 steps of a sequence": ("sequence_run-steps-past", "in sequence:", "in sequence[:256]:"),
    "words in 64 bits": ("code-units-past", "tuple(word), p", "tuple(word[:64]), p"),
    "1,024 rows of a code": ("code-batch-past", 'zip(f["codes"], f', 'zip(f["codes"][:1024], f'),
    "1,024 states": (
        "boltzmann-hidden-past",
        "list(product((-1, 1), repeat=size - inputs))",
        "list(product((-1, 1), repeat=size - inputs))[:1024]",
    ),
    "256 patterns of a machine": (
        "boltzmann-batch-past",
        "in range(len(p)):",
        "in range(min(256, len(p))):",
    ),
    # Ranges
    "weights clamped": (
        "forward-tiny-inputs",
        "sum(w * v for",
        "sum(min(max(w, -1e4), 1e4) * v for",
    ),
    "tiny inputs skipped": (
        "step-tiny-inputs",
        "zip(row, [*x, 1]))",
        "zip(row, [*x, 1]) if abs(v) > 1e-6)",
    ),
    "gradients clipped": (
        "step-huge-inputs",
        WEIGHT_GRADS,
        "[min(max(delta * v, -1e3), 1e3) for v in x]",
    ),
    "counts in 32 bits": (
        "step-huge-counts",
        "self.counts = counts",
        "self.counts = [count % 2**32 for count in counts]",
    ),
    "sigmoid cut off at -30": (
        "step-saturated-predictors",
        "    if a > 0:",
        "    if a < -30:\n        return 0.0\n    if a > 0:",
    ),
    "one shift for all patterns": (
        "boltzmann-far-patterns",
        SHIFT,
        'f.setdefault("shift", max(exponents))',
    ),
    "a shift from the first tile": ("boltzmann-late-lowest", SHIFT, "max(exponents[:64])"),
    "a shift by a bound": (
        "boltzmann-frustrated",
        SHIFT,
        'f["tau"] * sum(abs(f["weights"][i][j] * S[i] * S[j]) for i, j in pairs)',
    ),
    # What looks skippable
    "rows of zeros are padding": (
        "sequence-zero-rows",
        EACH_X,
        "        for x in filter(any, sequence):\n",
    ),
    "a repeated row is skipped": (
        "sequence-repeats",
        EACH_X,
        EACH_X + "            if x == previous_x:\n                continue\n",
    ),
    "predictors stop early": (
        "step-very-nearly-converged",
        EPOCH,
        EPOCH + "        if error.value < 1e-5:\n            break\n",
    ),
}

EACH_BATCH = 'in f["order"]:'
OPTIMIZATION_FAULTS |= {
    # Edition 4
    "order in bytes": (
        "run-index-past-255",
        EACH_BATCH,
        'in [[p % 256 for p in b] for b in f["order"]]:',
    ),
    "256 steps on-line": (
        "run-on-line-long",
        EACH_BATCH,
        'in f["order"][: 256 if f["on_line"] else None]:',
    ),
    "256 draws in a run": ("run-stochastic-long", 'iter(f["draws"])', 'iter(f["draws"][:256] * 2)'),
    "256 draws in a sequence": (
        "sequence-stochastic-long",
        'iter(f["draws"])',
        'iter(f["draws"][:256] * 2)',
    ),
    "a faulty kernel for aligned shapes": (
        "step-aligned-inputs",
        BATCH,
        "for p, encoder in list(enumerate(encoders))[len(y) % 64 == len(f['x'][0]) % 64 == 0 :]:"
        "\n        paths",
    ),
    "2,048 in a batch": (
        "step-batch-2081",
        BATCH,
        "for p, encoder in enumerate(encoders[:2048]):\n        paths",
    ),
    "4,096 states": (
        "boltzmann-13-free-units",
        "repeat=size - inputs))",
        "repeat=size - inputs))[:4096]",
    ),
    "duplicates only within a tile": (
        "code-distant-duplicates",
        "len(of_word) == len(rows)",
        "len({(k // 256, word) for k, word in enumerate(words)}) == len(rows)",
    ),
    "rare rows dropped": ("code-rare-duplicate", "if p > 0:", "if p > 1e-8:"),
    "rare codewords dropped": ("code-rare-factorial", "if p > 0:", "if p > 1e-8:"),
    "an absolute tolerance of 1e-8": (
        "code-rare-not-factorial",
        "1e-6 * expected",
        "1e-6 * expected + 1e-8",
    ),
    "a Huber loss": (
        "step-large-residual",
        "a[p][i] - b[p][i]",
        "min(max(a[p][i] - b[p][i], -1), 1)",
    ),
    "net inputs clamped at -50": (
        "step-net-input-minus-60",
        "    if a > 0:",
        "    a = max(a, -50.0)\n    if a > 0:",
    ),
    "draws in half precision": (
        "step-draws-near-probability",
        "draw < probability",
        "round(draw * 4096) / 4096 < probability",
    ),
    "a shift by the input field": (
        "boltzmann-strong-couplings",
        SHIFT,
        "min(max(exponents), 10.0)",
    ),
}

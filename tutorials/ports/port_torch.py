"""Every op in PyTorch, vectorised over the batch, on any device and at any precision.

    pm-reference vectors --no-answers > cases.jsonl
    python port_torch.py bfloat16 cuda < cases.jsonl | pm-reference check - --precision bfloat16

The arguments are a precision (float64, float32, tf32 or bfloat16) and a device. tf32 needs a GPU,
and bfloat16 is autocast. It imports nothing from the package, and gives only the main outputs.
"""

import json
import sys

import torch
from torch.nn.functional import linear

TENSOR_FIELDS = ["x", "y", "z", "P", "counts", "mean", "draws", "context"]
TENSOR_FIELDS += ["weights", "patterns", "probabilities"]
NET_FIELDS = ["encoder", "predictors", "decoder"]


def to_tensor(value):
    return torch.tensor(value, dtype=torch.get_default_dtype())


def make_net(rows, output_count):
    """A net is [hidden rows, output rows], or [output rows]. Each row's bias is last."""
    layers = [rows[:-output_count], rows[-output_count:]]
    return [to_tensor(layer).requires_grad_() for layer in layers if layer]


def to_rows(layers):
    return [row for layer in layers for row in layer.tolist()]


def apply_layer(rows, x):
    return linear(x, rows[:, :-1], rows[:, -1]).sigmoid().to(x.dtype)


def run_net(net, x):
    if len(net) == 2:
        hidden = apply_layer(net[0], x)
        is_direct = net[1].shape[1] > hidden.shape[1] + 1
        x = torch.cat([hidden, x], dim=1) if is_direct else hidden
    return apply_layer(net[-1], x)


def compute_gradients(value, tensors):
    if not value.requires_grad:
        return [torch.zeros_like(tensor) for tensor in tensors]
    return torch.autograd.grad(value, tensors, materialize_grads=True)


def compute_mean(y, counts):
    return (counts[:, None] * y).sum(dim=0) / counts.sum()


def evaluate(name, coefficients, y, P, counts, mean=None, x=None, z=None):
    def sum_terms(terms):
        return (counts[:, None] * terms).sum()

    def imbalance(delta):
        return delta * (mean - 0.5).square().sum()

    def combined(alpha, beta, gamma):
        beta_I = beta * sum_terms((z - x).square()) if beta != 0 else 0
        return sum_terms(alpha * (mean - y).square() - gamma * (P - mean).square()) - beta_I

    def bit_entropy():
        probabilities = torch.cat([mean, 1 - mean])
        positive = probabilities[probabilities > 0]
        return -(positive * positive.log()).sum()

    objectives = {
        "prediction_error": lambda: sum_terms((P - y).square()),
        "conditioned_variance": lambda: sum_terms((P - y).square()),
        "cross_entropy": lambda: (
            -sum_terms(y * (P + 1e-30).log() + (1 - y) * (1 - P + 1e-30).log())
        ),
        "absolute_error": lambda: sum_terms(torch.where(y <= P, P - y, y - P)),
        "variance": lambda: combined(1, 0, 0),
        "reconstruction_error": lambda: combined(0, -1, 0),
        "predictability": lambda: combined(0, 0, -1),
        "imbalance": imbalance,
        "bit_entropy": bit_entropy,
        "combined": combined,
        "minimum_entropy": lambda alpha, beta, delta: combined(alpha, beta, 0) + imbalance(delta),
        "conditioned": lambda gamma, delta: (
            sum_terms((P - y).square()) + combined(0, 0, gamma) - imbalance(delta)
        ),
    }
    return objectives[name](*coefficients)


def forward(f):
    return {"y": run_net(make_net(f["net"], f["outputs"]), f["x"]).tolist()}


def objective(f):
    names = [name for name in ("y", "P", "z") if name in f]
    variables = [f[name].requires_grad_() for name in names]
    mean = compute_mean(f["y"], f["counts"])
    signals = (f["y"], f["P"], f["counts"], mean, f.get("x"), f.get("z"))
    value = evaluate(f["objective"], f.get("coefficients", []), *signals)
    grads = compute_gradients(value, variables)
    return {"value": value.item()} | {f"d{name}": grad.tolist() for name, grad in zip(names, grads)}


def target(f):
    return {"target": (f["y"] + f["shift"] * (0.5 - f["y"])).tolist()}


def sum_equal_rows(rows, p):
    """For each row, the total of p over the rows that equal it."""
    return torch.where((rows[:, None] == rows[None]).all(dim=2), p, 0).sum(dim=1)


def code(f):
    occurs = f["probabilities"] > 0
    bits = to_tensor(f["codes"])[occurs]
    p = f["probabilities"][occurs] / f["probabilities"].sum()
    Q = 0
    for i, y in enumerate(bits.T):
        others = torch.cat([bits[:, :i], bits[:, i + 1 :]], dim=1)
        P = sum_equal_rows(others, p * y) / sum_equal_rows(others, p)
        Q += (p * (P - y).square()).sum().item()
    product = torch.stack([sum_equal_rows(y[:, None], p) for y in bits.T]).prod(dim=0)
    codeword_count = len(bits.unique(dim=0))
    is_complete = codeword_count == 2 ** (bits != bits[0]).any(dim=0).sum().item()
    is_product = torch.allclose(sum_equal_rows(bits, p), product, rtol=1e-6, atol=0)
    return {
        "conditioned_variance": Q,
        "invertible": codeword_count == len(bits),
        "factorial": is_complete and is_product,
    }


class System:
    def __init__(self, f):
        self.f = f
        self.mean = f["mean"]
        self.units = len(self.mean)
        self.encoder = make_net(f["encoder"], self.units)
        size = len(f["predictors"]) // self.units
        self.predictors = [
            make_net(f["predictors"][i * size : (i + 1) * size], 1) for i in range(self.units)
        ]
        self.decoder = make_net(f["decoder"], len(f["encoder"][0]) - 1) if "decoder" in f else []
        self.presentations = 0

    def centre(self, y):
        return 2 * y - 1 if self.f["centred"] else y

    def predict(self, predictors, y, context):
        y = self.centre(y)
        P = [
            run_net(net, torch.cat([y[:, :i], y[:, i + 1 :], *context], dim=1))
            for i, net in enumerate(predictors)
        ]
        return torch.cat(P, dim=1)

    def step(self, x, counts, context=()):
        """Update the nets. Return y, and the gradients as rows."""
        f = self.f
        s = run_net(self.encoder, x)
        s = y = s.clamp(f["margin"], 1 - f["margin"]) if f["margin"] > 0 else s
        if f["stochastic"]:
            draws = f["draws"][self.presentations : self.presentations + len(x)]
            y = (draws < s).to(s.dtype) + (s - s.detach())  # the straight-through estimator
        self.presentations += len(x)

        old_predictors = self.predictors
        targets = (y + f["shift"] * (0.5 - y)).detach()
        history = []
        for _ in range(f["predictor_epochs"]):
            P = self.predict(self.predictors, y.detach(), context)
            error = evaluate(f["error"], [], targets, P, counts)
            history.append(compute_gradients(error, sum(self.predictors, [])))
            grads = iter(history[-1])
            self.predictors = [update(net, grads, -f["predictor_rate"]) for net in self.predictors]

        frozen = old_predictors if f["on_line"] else self.predictors
        P = self.predict(frozen, y if f["through_predictors"] else y.detach(), context)
        rate = 0.02 if f["on_line"] else 1
        mean = (1 - rate) * self.mean + rate * compute_mean(y, counts)
        z = run_net(self.decoder, y) if self.decoder else None
        T = evaluate(f["objective"], f.get("coefficients", []), s, P, counts, mean, x, z)
        grads = compute_gradients(T, self.encoder + self.decoder)
        encoder_grads, decoder_grads = grads[: len(self.encoder)], grads[len(self.encoder) :]
        self.encoder = update(self.encoder, encoder_grads, f["encoder_rate"])
        self.decoder = update(self.decoder, decoder_grads, f["encoder_rate"])
        self.mean = mean.detach()
        names = ["predictor_gradient", "encoder_gradient", "decoder_gradient"]
        return y.detach(), dict(
            zip(names, map(to_rows, [history[0], encoder_grads, decoder_grads]))
        )

    def get_nets(self):
        nets = [self.encoder, sum(self.predictors, []), self.decoder]
        return dict(zip(NET_FIELDS, map(to_rows, nets)))


def update(net, grads, rate):
    return [(layer + rate * grad).detach().requires_grad_() for layer, grad in zip(net, grads)]


def step(f):
    system = System(f)
    _, gradients = system.step(f["x"], f["counts"], [f["context"]] if "context" in f else [])
    return gradients | system.get_nets()


def run(f):
    system = System(f)
    for indices in f["order"]:
        system.step(f["x"][indices], f["counts"][indices])
    return system.get_nets()


def sequence_run(f):
    system = System(f)
    for sequence in f["sequences"]:
        previous_x = torch.zeros(1, len(sequence[0]))
        y = torch.zeros(1, system.units)
        for x in to_tensor(sequence).split(1):
            feedback = system.centre(y)
            context = [feedback, previous_x] if f["chunking"] else []
            y, _ = system.step(torch.cat([x, feedback], dim=1), torch.ones(1), context)
            previous_x = x
    return system.get_nets()


def boltzmann(f):
    w, x = f["weights"], f["patterns"]
    p = f["probabilities"] / f["probabilities"].sum()
    n = x.shape[1]
    free_count = len(w) - n
    shifts = torch.arange(free_count - 1, -1, -1)
    S = (2 * (torch.arange(2**free_count)[:, None] >> shifts & 1) - 1).to(w.dtype)
    minus_H = (x @ w[:n, n:] @ S.T).to(w.dtype) + ((S @ w[n:, n:]) * S).sum(dim=1) / 2
    joint = (f["tau"] * minus_H).softmax(dim=1).unflatten(1, (2 ** f["outputs"], -1))
    conditional = joint.sum(dim=2)
    marginal = (p[:, None] * conditional).sum(dim=0)
    L = torch.where(p[:, None] * conditional > 0, conditional.log() - marginal.log(), 0)
    mean_L = (conditional * L).sum(dim=1)
    terms = (f["tau"] * p[:, None, None] * joint * (L - mean_L[:, None])[:, :, None]).flatten(1)
    gradient = torch.zeros_like(w)
    gradient[:n, n:] = x.T @ (terms @ S)
    gradient[n:, n:] = ((S.T * terms.sum(dim=0)) @ S).triu(diagonal=1)
    return {
        "mutual_information": (p * mean_L).sum().item(),
        "gradient": (gradient + gradient.T).tolist(),
    }


def boltzmann_run(f):
    for _ in range(f["epochs"]):
        w = f["weights"]
        f["weights"] = torch.where(
            w != 0, w + f["eta"] / 2 * to_tensor(boltzmann(f)["gradient"]), 0
        )
    return {"weights": f["weights"].tolist()}


OPS = [forward, objective, target, code, step, run, sequence_run, boltzmann, boltzmann_run]


def answer(case, precision="float32", device="cpu"):
    """Return the case with this port's output."""
    torch.set_default_dtype(torch.float64 if precision == "float64" else torch.float32)
    torch.set_float32_matmul_precision("high" if precision == "tf32" else "highest")
    [op] = [op for op in OPS if op.__name__ == case["op"]]
    autocast = torch.autocast(device, torch.bfloat16, precision == "bfloat16", cache_enabled=False)
    with torch.device(device), autocast:
        fields = {name: value for name, value in case["input"].items() if value != []}
        fields |= {name: to_tensor(fields[name]) for name in TENSOR_FIELDS if name in fields}
        return case | {"output": op(fields)}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(answer(json.loads(line), *sys.argv[1:])))

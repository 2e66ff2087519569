"""The training step in PyTorch, checked in float32 on its own random weights and data.

    python tutorials/ports/step_torch.py | pm-reference check - --precision float32

It covers V_C with deterministic units, off-line and on-line. Each layer takes the whole
batch at once, and the predictors are stacked so that one `baddbmm` runs them all.

A stack of nets is [hidden weights, hidden biases, output weights, output biases].
Weights are indexed [net, input, unit], and biases [net, 0, unit].
"""

import json
from functools import cache

import torch


def initialize_stack(nets, inputs, hidden, outputs, direct):
    fan_in = hidden + inputs if direct else hidden
    shapes = [(inputs, hidden), (1, hidden), (fan_in, outputs), (1, outputs)]
    return [(torch.rand(nets, *shape) - 0.5).requires_grad_() for shape in shapes]


def to_rows(stack):
    """The oracle's layout: net after net, a row for each unit, with its bias last."""
    hidden = torch.cat(stack[:2], dim=1).mT.tolist()
    outputs = torch.cat(stack[2:], dim=1).mT.tolist()
    result = []
    for hidden_rows, output_rows in zip(hidden, outputs):
        result += hidden_rows + output_rows
    return result


def forward(stack, x):
    """x is indexed [net, pattern, input]."""
    hidden_weights, hidden_biases, output_weights, output_biases = stack
    inputs = torch.baddbmm(hidden_biases, x, hidden_weights).sigmoid()
    if output_weights.shape[1] > inputs.shape[2]:  # direct connections
        inputs = torch.cat([inputs, x], dim=2)
    return torch.baddbmm(output_biases, inputs, output_weights).sigmoid()


@cache
def index_other_units(units):
    """Row i lists every unit but i."""
    table = []
    for i in range(units):
        table.append([k for k in range(units) if k != i])
    return torch.tensor(table)


def gather_other_units(y):
    """From y[unit, pattern, 0], each predictor's inputs."""
    return y.squeeze(2)[index_other_units(len(y))].mT


def update_weights(stack, grads, rate):
    with torch.no_grad():
        torch._foreach_add_(stack, grads, alpha=rate)


def step(settings, encoder, predictors, x, counts):
    """Both passes, in place. Gives the predictors' first gradient, and the encoder's.

    x is indexed [0, pattern, input], and counts [pattern, 0].
    """
    y = forward(encoder, x).transpose(0, 2)  # [unit, pattern, 0]
    if settings["margin"] > 0:
        y = y.clamp(settings["margin"], 1 - settings["margin"])
    detached = y.detach()
    inputs = gather_other_units(detached)
    target = detached + settings["shift"] * (0.5 - detached) if settings["shift"] != 0 else detached

    gradients = []
    for _ in range(settings["predictor_epochs"]):
        P = forward(predictors, inputs)
        error = (counts * (P - target).square()).sum()
        gradients.append(torch.autograd.grad(error, predictors))
        update_weights(predictors, gradients[-1], -settings["predictor_rate"])

    # On-line, PASS 1's P is a constant. Off-line, we go through the new predictors.
    P = P.detach() if settings["on_line"] else forward(predictors, gather_other_units(y))
    V_C = (counts * (P - y).square()).sum()
    grads = torch.autograd.grad(V_C, encoder)
    update_weights(encoder, grads, settings["encoder_rate"])
    return gradients[0], grads


OFF_LINE = {
    "objective": "conditioned_variance",
    "error": "prediction_error",
    "stochastic": False,
    "centred": False,
    "on_line": False,
    "through_predictors": True,
    "margin": 0,
    "shift": 0,
    "predictor_epochs": 5,
    "predictor_rate": 0.2,
    "encoder_rate": 0.3,
}
ON_LINE = OFF_LINE | {
    "on_line": True,
    "through_predictors": False,
    "margin": 0.05,
    "shift": -0.1,
    "predictor_epochs": 1,
    "predictor_rate": 1.0,
    "encoder_rate": 0.1,
}


def generate_cases(name, settings, patterns, steps=200, inputs=6, units=3):
    """Train for a while, and make a case of every tenth step."""
    encoder = initialize_stack(1, inputs, 5, units, direct=True)
    predictors = initialize_stack(units, units - 1, 4, 1, direct=settings["on_line"])
    for t in range(steps):
        x = torch.randn(patterns, inputs)
        counts = torch.rand(patterns) + 0.5
        fields = settings | {
            "encoder": to_rows(encoder),
            "predictors": to_rows(predictors),
            "mean": [0.5] * units,
            "x": x.tolist(),
            "counts": counts.tolist(),
        }
        first, second = step(settings, encoder, predictors, x[None], counts[:, None])
        output = {
            "predictor_gradient": to_rows(first),
            "predictors": to_rows(predictors),
            "encoder_gradient": to_rows(second),
            "encoder": to_rows(encoder),
        }
        if t % 10 == 0:
            yield {"id": f"{name}-{t}", "op": "step", "input": fields, "output": output}


if __name__ == "__main__":
    torch.manual_seed(0)
    for case in [*generate_cases("off-line", OFF_LINE, 8), *generate_cases("on-line", ON_LINE, 1)]:
        print(json.dumps(case))

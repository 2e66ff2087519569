"""The same training step here, in micrograd and in PyTorch, for the benchmark.

In each class, `run_round` makes a fixed number of steps, and `get_weights` lists the encoder's
weights and then the predictors'. The baselines start from our state, and train on our batches.
"""

import torch
from micrograd.engine import Value

from pm_reference.core.autograd import logistic
from pm_reference.training import train

from ..ports import step_torch

torch.set_num_threads(1)
torch.set_default_dtype(torch.float64)


def flatten(rows):
    entries = []
    for row in rows:
        entries += row
    return entries


def split_rows(rows, parts):
    size = len(rows) // parts
    return [rows[i * size : (i + 1) * size] for i in range(parts)]


class Reference:
    """Through `train`, so our time includes the sampling of each batch."""

    def __init__(self, task, steps):
        self.run = train(task.patterns, task.settings, seed=0)
        self.steps = steps

    def run_round(self):
        for _ in range(self.steps):
            self.state = next(self.run)

    def get_weights(self):
        return flatten(self.state.encoder + self.state.predictors)


def sigmoid(a):
    """micrograd has none, so it gets one as a single node."""
    out = Value(logistic(a.data), (a,))

    def backward():
        a.grad += out.grad * out.data * (1 - out.data)

    out._backward = backward
    return out


def unit(row, x):
    return sigmoid(sum((w * x_j for w, x_j in zip(row, x)), start=row[-1]))


def forward(net, x, outputs):
    hidden = [unit(row, x) for row in net[:-outputs]]
    inputs = hidden + x if len(net[-1]) > len(hidden) + 1 else hidden
    return [unit(row, inputs) for row in net[-outputs:]]


def get_data(rows):
    table = []
    for row in rows:
        table.append([value.data for value in row])
    return table


def update_weights(net, a, b, rate):
    """Move the net's weights along the gradient of Σ (a - b)²."""
    for w in flatten(net):
        w.grad = 0
    sum((u - v) ** 2 for u, v in zip(flatten(a), flatten(b))).backward()
    for w in flatten(net):
        w.data += rate * w.grad


class Micrograd:
    def __init__(self, state, batches):
        self.settings = state.settings
        self.batches = batches
        self.encoder = [list(map(Value, row)) for row in state.encoder]
        self.predictors = [list(map(Value, row)) for row in state.predictors]

    def encode(self, x):
        y = []
        for output in forward(self.encoder, x, self.settings.units):
            clipped = min(max(output.data, self.settings.margin), 1 - self.settings.margin)
            y.append(output if clipped == output.data else Value(clipped))
        return y

    def predict(self, y):
        P = []
        for i, net in enumerate(split_rows(self.predictors, self.settings.units)):
            P += forward(net, y[:i] + y[i + 1 :], 1)
        return P

    def step(self, x):
        settings = self.settings
        y = list(map(self.encode, x))
        detached = get_data(y)
        targets = []
        for y_p in detached:
            targets.append([y_i + settings.shift * (0.5 - y_i) for y_i in y_p])
        for _ in range(settings.predictor_epochs):
            P = list(map(self.predict, detached))
            update_weights(self.predictors, P, targets, -settings.predictor_rate)
        P = get_data(P) if settings.on_line else list(map(self.predict, y))
        update_weights(self.encoder, y, P, settings.encoder_rate)

    def run_round(self):
        for x in self.batches:
            self.step(x)

    def get_weights(self):
        return flatten(get_data(self.encoder + self.predictors))


def stack_nets(nets, outputs):
    stack = []
    for layer in slice(None, -outputs), slice(-outputs, None):
        tensor = torch.tensor([net[layer] for net in nets]).mT
        stack += [tensor[:, :-1], tensor[:, -1:]]
    return [part.contiguous().clone().requires_grad_() for part in stack]


class PyTorch:
    def __init__(self, state, batches):
        units = state.settings.units
        self.settings = state.settings._asdict()
        self.encoder = stack_nets([state.encoder], units)
        self.predictors = stack_nets(split_rows(state.predictors, units), 1)
        self.batches = [(torch.tensor([x]), torch.ones(len(x), 1)) for x in batches]

    def run_round(self):
        for x, counts in self.batches:
            step_torch.step(self.settings, self.encoder, self.predictors, x, counts)

    def get_weights(self):
        return flatten(step_torch.to_rows(self.encoder) + step_torch.to_rows(self.predictors))

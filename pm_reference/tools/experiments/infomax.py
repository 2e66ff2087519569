"""Deco and Parra's experiments (§3)."""

from math import log
from typing import NamedTuple

from ... import boltzmann
from ...codes import Code
from ...core.autograd import Matrix
from ...core.boltzmann import Machine
from ...recipes.boltzmann import MAX_EPOCHS, learn_machine
from ...validation.machine import check_machine_size
from ...validation.values import validate_float, validate_integer, validate_nonnegative
from .outcome import Outcome

SUCCESS_THRESHOLD = 0.99  # of ln N for M, and of probability for a code


class Infomax(NamedTuple):
    patterns: Matrix
    outputs: int
    hidden: int = 0
    information: float = 0.0  # success needs distinct codes, and at least this M / ln N
    lateral: bool = False  # the paper does not say whether outputs are connected
    tau: float = 10.0
    eta: float = 0.01
    budget: int = 5000  # epochs

    def check(self) -> None:
        validate_integer("outputs", self.outputs)
        validate_integer("hidden", self.hidden, minimum=0)
        validate_integer("budget", self.budget)
        validate_float("eta", self.eta)
        validate_nonnegative("tau", self.tau)
        free_count = self.outputs + self.hidden
        unit_count = len(self.patterns[0]) + free_count
        check_machine_size("outputs and hidden", unit_count, free_count, len(self.patterns))

    def initialize_machine(self, seed: int) -> Machine:
        layers = (len(self.patterns[0]), self.outputs, self.hidden)
        weights = boltzmann.random_weights(layers, self.lateral, seed)
        return Machine(weights, self.patterns, self.outputs, tau=self.tau)

    def compute_relative_information(self, machine: Machine) -> float:
        """M / ln N."""
        return machine.mutual_information() / log(len(self.patterns))

    def train_machine(self, seed: int) -> tuple[Machine, int]:
        """The machine and its epochs. It stops early only if all of §3's claims are true."""
        machine = self.initialize_machine(seed)
        for epoch in range(1, self.budget + 1):
            machine = machine.updated(self.eta)
            is_certain = (
                min(self.compute_relative_information(machine), machine.certainty)
                >= SUCCESS_THRESHOLD
            )
            if is_certain and Code(machine.codes).invertible:
                return machine, epoch
        return machine, self.budget

    def evaluate(self, machine: Machine, epochs: int) -> Outcome:
        information = self.compute_relative_information(machine)
        failure = ""
        if not Code(machine.codes).invertible:
            failure = "not invertible"
        elif information < self.information:
            failure = "uncertain"
        return Outcome(epochs, machine.codes, failure, information, machine.certainty)

    def run(self, seed: int) -> Outcome:
        machine, epochs = self.train_machine(seed)
        return self.evaluate(machine, epochs)

    def run_tuned(self, seed: int) -> Outcome:
        try:
            machine, epochs = learn_machine(self.patterns, self.outputs, seed)
        except ValueError:
            return Outcome(MAX_EPOCHS, [], "not invertible")
        return self.evaluate(machine, epochs)

"""The nine ops, in the order in which a port should climb them."""

from .base import Op
from .boltzmann import BoltzmannOp, BoltzmannRunOp
from .formulas import CodeOp, ForwardOp, ObjectiveOp, TargetOp
from .training import RunOp, SequenceRunOp, StepOp

OPS: dict[str, type[Op]] = {
    "forward": ForwardOp,
    "objective": ObjectiveOp,
    "target": TargetOp,
    "code": CodeOp,
    "step": StepOp,
    "run": RunOp,
    "sequence_run": SequenceRunOp,
    "boltzmann": BoltzmannOp,
    "boltzmann_run": BoltzmannRunOp,
}

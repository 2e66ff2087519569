"""Convert what release 0.3.0 pickled from `learn`:  python -m tutorials.migrate_pickle OLD NEW

A result becomes JSON for `pm_reference.load_result`. A `result.state` that was pickled alone
becomes a new pickle. Unpickling can run arbitrary code, so convert only your own files.
"""

import pickle
import sys
from collections import namedtuple
from math import nextafter
from pathlib import Path

from pm_reference.recipes.learning.dataset import Dataset
from pm_reference.recipes.learning.result import Learned
from pm_reference.recipes.objective import WeightedObjective
from pm_reference.recipes.scaling import ColumnScaler
from pm_reference.recipes.transforms import LinearTransform, OneHotTransform
from pm_reference.training import State, TransformedState
from pm_reference.validation.values import MAX_MAGNITUDE


class OldObject:
    """Receives the attributes of an object whose class no longer exists."""

    def undone(self):
        """The name under which an objective refers to its transform's inverse."""


class OldState(State):
    """A State with the additional attribute `view`."""


OLD_CLASSES = {
    "Learned": OldObject,
    "Problem": OldObject,
    "Linear": OldObject,
    "Local": OldObject,
    "Viewing": OldState,
    "Column": namedtuple("Column", "low high median ordinary credible"),
    "Group": namedtuple("Group", "share typical"),
}


class OldUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if module.startswith("pm_reference.") and name in OLD_CLASSES:
            return OLD_CLASSES[name]
        return super().find_class(module, name)


def convert_column(old):
    """0.3.0 imputed every value outside an outer fence, before it applied the inner one."""
    low, high = [min(max(x, -MAX_MAGNITUDE), MAX_MAGNITUDE) for x in old.ordinary]
    missing_intervals = []
    for fence, limit in zip(old.credible, [-MAX_MAGNITUDE, MAX_MAGNITUDE]):
        if abs(fence) < MAX_MAGNITUDE:
            missing_intervals.append(sorted([nextafter(fence, limit), limit]))
    return ColumnScaler(old.low, old.high, old.median, (low, high), missing_intervals)


def convert_state(state, old_transform, patterns=None):
    columns = list(map(convert_column, old_transform.columns))
    if hasattr(old_transform, "one_hot"):
        unscaled = [tuple(map(ColumnScaler.unscale, columns, x)) for x in old_transform.known]
        return TransformedState(*state, OneHotTransform(columns, patterns or unscaled))
    parameters = (old_transform.centre, old_transform.triangle, old_transform.gain)
    transform = LinearTransform(columns, *parameters)
    old = state.settings.objective
    objective = WeightedObjective(old.alpha, old.beta, old.delta, transform.inverse_transform)
    return TransformedState(state.settings._replace(objective=objective), *state[1:], transform)


def convert_result(old):
    problem = old.problem
    state = convert_state(old.nets, old.view, problem.known)
    columns = state.transform.columns
    dataset = Dataset(
        problem.rows, problem.known, problem.counts, columns, problem.units, problem.job
    )
    return Learned(dataset, state, old.seen, old.presentations, old.error)


def migrate(old_path, new_path):
    if Path(new_path).exists():
        raise ValueError(f"NEW must not exist, got {new_path}")
    with open(old_path, "rb") as file:
        try:
            old = OldUnpickler(file).load()
        except Exception as error:  # a damaged pickle can raise anything
            raise ValueError(f"OLD must be a pickle from 0.3.0, got {error!r}") from None
    if isinstance(old, OldState):
        Path(new_path).write_bytes(pickle.dumps(convert_state(old, old.view)))
    elif hasattr(old, "problem"):
        convert_result(old).save(new_path)
    else:
        raise ValueError(f"OLD must contain a result of learn, got a {type(old).__name__}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: python -m tutorials.migrate_pickle OLD NEW")
    try:
        migrate(*sys.argv[1:])
    except (ValueError, OSError) as error:
        sys.exit(f"migrate_pickle: {error}")

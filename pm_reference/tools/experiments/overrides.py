"""`reproduce --set NAME=VALUE`: an experiment with a setting overridden."""

from typing import Any

from ...core.objectives import cross_entropy, prediction_error
from ...validation.values import make_error, validate_float
from . import Experiment
from .infomax import Infomax

FLAGS = {"true": True, "false": False}
ERRORS = {"prediction_error": prediction_error, "cross_entropy": cross_entropy}


def list_overridable_settings(task: Experiment) -> dict[str, object]:
    """Return the settings that are a flag or a number, and the predictors' error."""
    values = task._asdict()
    if not isinstance(task, Infomax):
        values |= task.settings._asdict()
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, int | float) or name in ("error", "decoder_hidden")
    }


def parse_value(name: str, text: str, old_value: object) -> Any:
    """Return a value of the same type as `old_value`."""
    if name == "error" or isinstance(old_value, bool):
        choices = ERRORS if name == "error" else FLAGS
        if text.lower() not in choices:
            raise make_error(name, " or ".join(choices), text)
        return choices[text.lower()]
    try:
        value = float(text)
    except ValueError:
        raise make_error(name, "a number", text) from None
    validate_float(name, value)
    return int(value) if value.is_integer() else value


def apply_overrides(task: Experiment, assignments: list[str]) -> Experiment:
    """Return the validated experiment with these NAME=VALUE overrides."""
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise make_error("the argument", "NAME=VALUE", assignment)
        overridable = list_overridable_settings(task)
        if name not in overridable:
            raise make_error("NAME", f"one of {', '.join(overridable)}", name)
        override = {name: parse_value(name, text, overridable[name])}
        if isinstance(task, Infomax) or name in task._fields:
            task = task._replace(**override)
        else:
            task = task._replace(settings=task.settings._replace(**override))
    task.check()
    return task

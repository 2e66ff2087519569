"""The rows of experiments.md and of chapter 3's table, from the code that runs them."""

from pm_reference.recipes.recurrent import RECURRENT_SETTINGS
from pm_reference.settings import OFF_LINE, ON_LINE, STOCHASTIC
from pm_reference.tools.experiments import CATALOG, CONSTANT_SEQUENCE, EXPERIMENTS, LINE, STRINGS
from pm_reference.tools.experiments.infomax import Infomax
from pm_reference.tools.experiments.sequential import Prefixes, make_clocked_sequences
from pm_reference.tools.experiments.static import Static
from pm_reference.tools.patterns import all_bits, one_hot

SYSTEMS = {
    "off-line": OFF_LINE,
    "on-line": ON_LINE,
    "stochastic": STOCHASTIC,
    "recipe": RECURRENT_SETTINGS,
}
SIZES = ["units", "encoder_hidden", "predictor_hidden"]
NAMED_DATA = {
    "constant": CONSTANT_SEQUENCE,
    "strings": STRINGS,
    "bit and clock": make_clocked_sequences(),
    "line": LINE,
    "+1 and −1": [[1], [-1]],
}


def format_row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def format_value(value):
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"`{value.__name__}`" if callable(value) else f"{value:,g}"


def get_data_name(rows):
    n = len(rows)
    names = NAMED_DATA | {
        f"{n} one-hot": one_hot(n),
        f"{n} one-hot, ±1": one_hot(n, off=-1),
        f"all strings of {n.bit_length() - 1} bits": all_bits(n.bit_length() - 1),
    }
    [name] = [name for name, known in names.items() if known == rows]
    return name


def list_differences(settings, system):
    found = []
    for name, value in settings._asdict().items():
        if name not in SIZES and value != system._asdict()[name]:
            found.append(f"`{name}` {format_value(value)}")
    return found


def describe_system(settings):
    name = min(SYSTEMS, key=lambda name: len(list_differences(settings, SYSTEMS[name])))
    return ", ".join([name, *list_differences(settings, SYSTEMS[name])])


def list_system_rows():
    """Chapter 3's table of the paper's systems, and how ours differs from on-line."""
    rows = [", ".join(list_differences(RECURRENT_SETTINGS, ON_LINE))]
    for name in OFF_LINE._fields:
        values = [
            format_value(settings._asdict()[name]) for settings in (OFF_LINE, ON_LINE, STOCHASTIC)
        ]
        if len(set(values)) > 1:
            rows.append(format_row(f"`{name}`", *values))
    return rows


def format_training_row(name, task):
    settings = task.settings
    system = describe_system(settings)
    if isinstance(task, Prefixes) and task.alpha is not None:
        system += f", α {task.alpha:g}, β {task.beta:g}"
    data = get_data_name(task.patterns if isinstance(task, Static) else task.sequences)
    if isinstance(task, Static) and task.counts:
        data += f", counts {' '.join(map(str, task.counts))}"
    sizes = (settings.units, settings.encoder_hidden, settings.predictor_hidden)
    return format_row(name, data, system, *sizes, format_value(task.budget))


def format_machine_row(name, task):
    settings = (task.lateral, task.tau, task.eta, task.budget, task.information)
    data = get_data_name(task.patterns)
    return format_row(name, data, task.outputs, task.hidden, *map(format_value, settings))


def list_rows():
    rows = list_system_rows()
    for name, task in EXPERIMENTS.items():
        describe = format_machine_row if isinstance(task, Infomax) else format_training_row
        rows.append(describe(name, task))
    for name, entry in CATALOG.items():
        if entry.tuned_task:
            rows.append(format_training_row(f"{name}, tuned", entry.tuned_task))
    return rows

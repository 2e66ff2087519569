"""Redraw the pictures:  python -m tutorials.draw   (needs the extra "studies")

The curves come from runs made here. The success rates take too long for that, and are
read from results.md. Each picture has a white background, so it reads on a dark page too.
"""

import re
from itertools import combinations, islice, product
from math import log
from pathlib import Path

import matplotlib.pyplot as plt
import numpy

from pm_reference.sequences import encode_sequence
from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.experiments.outcome import get_state_after
from pm_reference.training import encode, train

from .examples import run_examples

HERE = Path(__file__).parent
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREY = "#777777"
COLOURS = [BLUE, ORANGE, "#009e73", "#cc79a7"]
STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "font.size": 11,
}


def save_figure(name):
    plt.savefig(HERE / "pictures" / f"{name}.png", dpi=100, facecolor="white")
    plt.close()


def draw_box(ax, x, y, text, colour):
    frame = {"boxstyle": "round,pad=0.5", "fc": "white", "ec": colour, "lw": 2}
    return ax.text(x, y, text, ha="center", va="center", size=13, bbox=frame)


def draw_arrow(ax, start, end, line="-"):
    style = {"arrowstyle": "-|>", "lw": 1.5, "ls": line, "color": GREY}
    style |= {"patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
    ax.annotate("", end.get_position(), start.get_position(), arrowprops=style)


def draw_architecture():
    _, ax = plt.subplots(figsize=(7, 3.4))
    x = draw_box(ax, 0, 1, "x", GREY)
    encoder = draw_box(ax, 1.3, 1, "encoder\nmaximizes $V_C$", BLUE)
    units = [draw_box(ax, 2.8, 2, "$y_1$", BLUE), draw_box(ax, 2.8, 0, "$y_2$", BLUE)]
    predictors = [
        draw_box(ax, 5, 2, "predictor 1\nminimizes $V_C$", ORANGE),
        draw_box(ax, 5, 0, "predictor 2\nminimizes $V_C$", ORANGE),
    ]
    draw_arrow(ax, x, encoder)
    for i in 0, 1:
        draw_arrow(ax, encoder, units[i])
        draw_arrow(ax, units[i], predictors[1 - i])
        draw_arrow(ax, predictors[i], units[i], line=":")
    ax.text(3.7, 2.12, "$P_1$ predicts", ha="center", color=ORANGE)
    ax.text(3.7, -0.27, "$P_2$ predicts", ha="center", color=ORANGE)
    ax.set(xlim=(-0.4, 5.9), ylim=(-0.6, 2.6))
    ax.axis("off")
    save_figure("architecture")


def draw_machine():
    _, ax = plt.subplots(figsize=(7, 3.6))
    inputs = [(0, 0.4), (0, 1.3), (0, 2.2), (0, 3.1)]
    outputs = [(4, 2.4), (3, 3.3)]
    hidden = [(2.6, 0), (3.7, 0.3)]
    for first, second in combinations([inputs, outputs, hidden], 2):
        for a, b in product(first, second):
            ax.plot(*zip(a, b), color=GREY, linewidth=0.8)
    for layer in outputs, hidden:
        ax.plot(*zip(*layer), color=GREY, linestyle=":", linewidth=2)
    for layer, colour in (inputs, "black"), (outputs, BLUE), (hidden, ORANGE):
        ax.scatter(*zip(*layer), 700, "white", edgecolors=colour, lw=2, zorder=3)
    for position, S in zip(inputs, ["−1", "−1", "+1", "−1"]):
        ax.text(*position, S, ha="center", va="center")
    for position in outputs + hidden:
        ax.text(*position, "±1", ha="center", va="center")
    ax.text(-0.4, 1.75, "inputs, clamped\nto a pattern γ", ha="right", va="center")
    ax.text(4.1, 3.1, "outputs,\nin a state α", color=BLUE, va="center")
    ax.text(4.1, 0.1, "hidden units,\nin a state β", color=ORANGE, va="center")
    ax.text(4.2, 1.4, "Each line is one weight.\nDotted ones are lateral.", color=GREY)
    ax.set(xlim=(-1.7, 6.4), ylim=(-0.4, 3.7))
    ax.axis("off")
    save_figure("machine")


def record_history(name, seed, steps):
    """An experiment's states, and each pattern's path: its code after every step."""
    task = EXPERIMENTS[name]
    states = list(islice(train(task.patterns, task.settings, seed=seed), steps))
    paths = {}
    for x in task.patterns:
        paths["".join(map(str, x))] = [encode(state, x) for state in states]
    return states, paths


def draw_square(name, seed, title):
    states, paths = record_history("12.1-1", seed, 1000)
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 3.7))
    for (label, path), colour, marker in zip(paths.items(), COLOURS, "+x12"):
        left.plot(*zip(*path), color=colour, linewidth=1)
        left.plot(*path[0], "o", color=colour, markerfacecolor="white")
        left.plot(*path[-1], marker, color=colour, markersize=15, mew=2.5, zorder=3, label=label)
    left.set(xlim=(-0.06, 1.06), ylim=(-0.06, 1.06), xlabel="$y_1$", ylabel="$y_2$")
    left.set(xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], title=title, aspect=1)
    left.legend(title="pattern\n(○ is its start)", loc="center right", bbox_to_anchor=(-0.2, 0.5))
    right.plot([state.objective for state in states], color="black")
    right.axhline(2, color=GREY, linestyle=":")
    right.set(xlabel="epoch", ylabel="$V_C$", ylim=(0, 2.1))
    right.set(title=f"§12.1, experiment 1, seed {seed}")
    save_figure(name)


def draw_unequal_probabilities():
    task = EXPERIMENTS["12.3-1"]
    nine = [x for x, count in zip(task.patterns, task.counts) for _ in range(count)]
    _, ax = plt.subplots(figsize=(7, 3.5))
    for seed, colour in zip([26, 27], COLOURS):
        states = islice(train(nine, task.settings, seed=seed), 2000)
        ax.plot([state.objective / 9 for state in states], color=colour, label=f"seed {seed}")
    ax.axhline(4 / 9, color=GREY, linestyle=":", label="4/9: factorial")
    ax.axhline(19 / 45, color=GREY, linestyle="--", label="19/45: invertible, not factorial")
    ax.set(xlabel="epoch", ylabel="$Q_C$ with the learned predictors", ylim=(0.3, 0.46))
    ax.legend(loc="lower right")
    save_figure("unequal")


def draw_unused_unit():
    _, paths = record_history("12.2-3", 0, 6000)
    _, axes = plt.subplots(1, 3, figsize=(8, 2.9), sharey=True)
    for i, ax in enumerate(axes):
        for (label, path), colour in zip(paths.items(), COLOURS):
            ax.plot([y[i] for y in path], color=colour, label=label, linewidth=1)
        ax.set(title=f"$y_{i + 1}$", xlabel="presentations")
        ax.set(ylim=(0, 1), xticks=[0, 3000, 6000])
    axes[-1].legend(title="pattern", loc="center left", bbox_to_anchor=(1, 0.5))
    save_figure("spare-unit")


def draw_recurrent():
    task = EXPERIMENTS["12.5"]
    run = task.start_training(seed=0)
    panels = {
        "After 1 step": get_state_after(run, 1),
        "After 20,000": get_state_after(run, 19_999),
        "After 100,000": get_state_after(run, 80_000),
    }
    figure, axes = plt.subplots(1, 3, figsize=(9, 3.6), sharey=True)
    for ax, (title, state) in zip(axes, panels.items()):
        by_unit = list(zip(*encode_sequence(state, task.sequences[0])))
        extent = (0.5, 8.5, len(by_unit) + 0.5, 0.5)
        image = ax.imshow(by_unit, cmap="Greys", vmin=0, vmax=1, extent=extent)
        ax.set(title=title, xlabel="time step", xticks=range(1, 9), yticks=range(2, 13, 2))
    axes[0].set(ylabel="unit")
    figure.colorbar(image, ticks=[0, 0.5, 1], shrink=0.7, label="y")
    save_figure("recurrent")


def draw_samples():
    """The example of learn.md."""
    page = run_examples("learn.md")
    rows = page["rows"]
    codes = page["result"].codes
    _, axes = plt.subplots(1, 3, figsize=(9, 3.1), sharey=True)
    for i, ax in enumerate(axes):
        for bit, colour in (0, BLUE), (1, ORANGE):
            chosen = [row for row, codeword in zip(rows, codes) if codeword[i] == bit]
            first = [row[0] for row in chosen]
            second = [row[1] for row in chosen]
            ax.scatter(first, second, s=8, color=colour, label=str(bit))
        ax.set(title=f"Learned bit {i + 1}", xlabel="first input")
    axes[0].set(ylabel="second input")
    axes[-1].legend(title="bit", loc="center left", bbox_to_anchor=(1, 0.5))
    save_figure("samples")


def draw_weights(ax, weights):
    """Red for positive, blue for negative, and blank for NaN."""
    largest = numpy.nanmax(numpy.abs(weights))
    ax.imshow(weights, cmap="RdBu_r", vmin=-largest, vmax=largest)
    ax.axis("off")


def draw_bars(page):
    encoders = {"$V_C$ alone": page["adversarial"].encoder, "learn": page["result"].state.encoder}
    strips = plt.figure(figsize=(9, 2.9)).subfigures(2, 1)
    for strip, (title, encoder) in zip(strips, encoders.items()):
        strip.suptitle(title)
        for ax, row in zip(strip.subplots(1, 8), encoder):
            draw_weights(ax, numpy.reshape(row[:-1], (4, 4)))
    save_figure("bars")


def draw_filters(page):
    image, *grids = plt.figure(figsize=(9, 3.3)).subfigures(1, 3, wspace=0.06)
    image.suptitle("The image")
    ax = image.subplots()
    ax.imshow(numpy.reshape([*page["image"].values()], (page["SIDE"], -1)), cmap="gray")
    ax.axis("off")
    encoders = {"With predictors": page["learned"], "Without": page["frozen"]}
    for grid, (title, encoder) in zip(grids, encoders.items()):
        grid.suptitle(title)
        for ax, row, field in zip(grid.subplots(4, 4).flat, encoder, page["fields"]):
            patch = numpy.where(field, row, numpy.nan)[:-1].reshape(13, 13)
            top, left = numpy.argwhere(~numpy.isnan(patch)).min(axis=0)
            draw_weights(ax, patch[top : top + 7, left : left + 7])
    save_figure("filters")


def record_epochs(name, count):
    """An experiment's machine, before training and after each epoch."""
    run = [EXPERIMENTS[name].initialize_machine(seed=0)]
    for _ in range(count):
        run.append(run[-1].updated())
    return run


def draw_neuron():
    run = record_epochs("neuron", 2000)
    curves = {
        "M": [m.mutual_information() for m in run],
        "Hebbian term": [m.hebbian()[0][1] for m in run],
        "anti-Hebbian term": [m.anti_hebbian()[0][1] for m in run],
        "weight": [m.weights[0][1] for m in run],
    }
    _, ax = plt.subplots(figsize=(7, 3.5))
    for (label, values), colour in zip(curves.items(), COLOURS):
        ax.semilogx(range(1, len(run)), values[1:], color=colour, label=label)
    ax.axhline(log(2), color=GREY, linestyle=":", label="ln 2")
    ax.set(xlabel="epoch", title="One neuron (Deco and Parra, Figure 1)")
    ax.legend(loc="lower right", ncols=2)
    save_figure("neuron")


def draw_encoders():
    _, ax = plt.subplots(figsize=(7, 3.5))
    for name, colour in zip(["4-2", "5-3"], COLOURS):
        n = len(EXPERIMENTS[name].patterns)
        M = [m.mutual_information() for m in record_epochs(name, 120)]
        ax.plot(M, color=colour, label=f"{name} encoder")
        ax.axhline(log(n), color=colour, linestyle=":", label=f"ln {n}")
    ax.set(xlabel="epoch", ylabel="M (nats)")
    ax.set(title="The encoders (Deco and Parra, Figure 2)")
    ax.legend(loc="lower right", ncols=2)
    save_figure("encoders")


def read_published_rates():
    """For each of the report's experiments: the paper's and our (successes, runs)."""
    rates = {}
    for line in (HERE / "results.md").read_text(encoding="utf-8").splitlines():
        found = re.match(r"\| (12\.[1-4](-\d)?) \|", line)
        if found:
            counts = re.findall(r"(\d+)/(\d+)", line)
            rates.setdefault(found[1], [(int(k), int(n)) for k, n in counts])
    return rates


def compute_wilson_interval(successes, runs, z=1.96):
    centre = (successes + z**2 / 2) / (runs + z**2)
    radius = z * numpy.sqrt(successes * (runs - successes) / runs + z**2 / 4) / (runs + z**2)
    return numpy.array([centre - radius, centre + radius])


def draw_success_rates():
    rates = read_published_rates()
    labels = {"the paper (10 runs)": GREY, "its settings here": BLUE}
    _, ax = plt.subplots(figsize=(9, 3.4))
    for k, (label, colour) in enumerate(labels.items()):
        positions = [i + 0.36 * (k - 0.5) for i in range(len(rates))]
        successes, runs = numpy.transpose([row[k] for row in rates.values()])
        heights = 100 * successes / runs
        errors = abs(100 * compute_wilson_interval(successes, runs) - heights)
        ax.bar(positions, heights, 0.34, yerr=errors, color=colour, label=label)
    ax.set(xticks=range(len(rates)), xticklabels=list(rates))
    ax.set(ylabel="successes (%), 95% intervals")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    save_figure("rates")


if __name__ == "__main__":
    plt.rcParams.update(STYLE)
    draw_architecture()
    draw_square("corners", 1, "Four patterns find four corners")
    draw_square("local-maximum", 3, "Two patterns share a corner")
    draw_unequal_probabilities()
    draw_unused_unit()
    draw_recurrent()
    draw_samples()
    draw_neuron()
    draw_encoders()
    draw_success_rates()
    draw_machine()
    chapter_9 = run_examples("9-pictures.md")
    draw_bars(chapter_9)
    draw_filters(chapter_9)

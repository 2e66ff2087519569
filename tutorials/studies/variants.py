"""The examples of chapter 10 and their controls, over many seeds."""

from functools import cache
from statistics import median

from ..examples import run_examples
from .harness import format_rate, map_over_seeds, print_row

# Each is an expression of the chapter's names and `seed`, and the test of success on its value.
VARIANTS = {
    "share_hidden_units(seed, {})": (["True", "False"], bool),
    "local_infomax(seed, {})": (["1", "0"], lambda correlation: correlation < 0.3),
    "count_codewords(seed, {})": (
        ["cross_entropy_loss", "objectives.reconstruction_error"],
        lambda count: count == 8,
    ),
    "solve_maze(seed, {})": (["5000", "1", "0"], lambda probability: probability > 0.9),
    "code_patches(seed, objectives.{})": (
        ["conditioned_variance", "variance"],
        lambda information: information > 1.3,
    ),
    "code_in_stages(seed, {})": (["[6]", "[6, 2]", "[2]"], lambda count: count == 4),
}


@cache
def load_chapter():
    return run_examples("10-variants.md")


def evaluate(expression, seed):
    return eval(expression, load_chapter() | {"seed": seed})


def measure_variants(first_seed=100, seed_count=20):
    for template, (arguments, is_success) in VARIANTS.items():
        for expression in map(template.format, arguments):
            values = map_over_seeds(seed_count, evaluate, expression, first=first_seed)
            print_row(
                expression, format_rate(list(map(is_success, values))), f"{median(values):.2f}"
            )

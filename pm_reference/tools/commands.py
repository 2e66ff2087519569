"""The commands of `python -m pm_reference`, or `pm-reference` once installed."""

import json
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from typing import NoReturn

from .. import __version__
from .demo import demonstrate
from .experiments import EXPERIMENTS
from .oracle import fill_outputs, suite
from .oracle.case_reader import MAX_FILE_BYTES, Located, parse_cases
from .oracle.reports import check_cases
from .oracle.schema import Raw
from .oracle.tolerances import PRECISIONS
lazy from .reproduce import reproduce


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)  # for one line, with no usage before it


def add_reproduce_arguments(command: ArgumentParser) -> None:
    add = command.add_argument
    names = " ".join(EXPERIMENTS)
    add("names", nargs="*", metavar="NAME", help=f"{names} (default: the quick ones)")
    add("--seeds", type=int, default=10, metavar="N", help="runs of each (default: 10)")
    add("--first-seed", type=int, default=0, metavar="K", help="(default: 0)")
    recipes = ["paper", "tuned"]
    add("--recipe", choices=recipes, default="paper", help="the paper's method, or ours")
    description = "change a setting, such as shift=0.1; may be repeated"
    add("--set", action="append", default=[], metavar="NAME=VALUE", help=description)
    add("--json", action="store_true", help="a line of JSON for each run, and no table")


def add_vectors_arguments(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--seed", type=int, default=0, metavar="N", help="generate other weights and data")
    add("--no-answers", action="store_true", help="leave the outputs out")


def add_file_arguments(command: ArgumentParser) -> None:
    command.add_argument("file", metavar="FILE", help="cases; - for standard input")
    text = "accept a case that takes minutes, or gigabytes"
    command.add_argument("--no-work-limit", action="store_false", dest="limit_work", help=text)


def add_check_arguments(command: ArgumentParser) -> None:
    add_file_arguments(command)
    add = command.add_argument
    add("--precision", choices=PRECISIONS, default="float64", help="(default: float64)")
    add("--ops", metavar="OP,OP", help="what a partial port claims (default: all ops)")


def build_parser() -> ArgumentParser:
    description = "Learn non-redundant codes. With no command: learn one, and show it."
    root = Parser(prog="pm-reference", description=description)
    root.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    command = root.add_subparsers(dest="command").add_parser
    add_reproduce_arguments(command("reproduce", help="rerun the papers' experiments"))
    add_vectors_arguments(command("vectors", help="print the test vectors for a port"))
    add_file_arguments(command("answer", help="read cases and fill in the expected outputs"))
    add_check_arguments(command("check", help="read cases and verify their outputs"))
    return root


def read_cases(path: str) -> Iterator[Located]:
    """The cases in FILE, which is standard input if it is -."""
    with open(0 if path == "-" else path, "rb") as file:
        return parse_cases(file.read(MAX_FILE_BYTES + 1))


def shorten_zeros(value: object) -> object:
    """0 for 0.0, which halves a machine's matrices. JSON has one kind of number."""
    if isinstance(value, dict):
        return {name: shorten_zeros(part) for name, part in value.items()}
    if isinstance(value, list):
        return [shorten_zeros(part) for part in value]
    return 0 if isinstance(value, float) and value == 0 else value


def print_cases(cases: Iterable[Raw]) -> None:
    for case in cases:
        print(json.dumps(shorten_zeros(case), separators=(",", ":")))


def run_command(arguments: list[str] | None) -> int:
    """Run the command, and return its exit code."""
    args = build_parser().parse_args(arguments)
    if args.command == "check":
        located = read_cases(args.file)
        lines, exit_code = check_cases(located, args.precision, args.ops, args.limit_work)
        print(*lines, sep="\n")
        return exit_code
    if args.command == "answer":
        print_cases(fill_outputs(read_cases(args.file), args.limit_work))
    elif args.command == "vectors":
        cases = suite.generate_cases(args.seed)
        print_cases(cases if args.no_answers else fill_outputs(enumerate(cases)))
    elif args.command == "reproduce":
        reproduce(args)
    else:
        demonstrate()
    return 0

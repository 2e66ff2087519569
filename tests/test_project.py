"""The project's own terms: its size, its independence, and docs that are true."""

import ast
import re
import sys
from dataclasses import fields
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from inspect import signature

import pytest
from helpers import ROOT, assert_close, experiment_tables, read_text

import pm_reference
from pm_reference.settings import OFF_LINE
from pm_reference.tools.experiments import EXPERIMENTS
from pm_reference.tools.oracle.ops import OPS
from pm_reference.tools.oracle.ops.formulas import OBJECTIVES
from pm_reference.training import Sample, State, step
from tutorials.examples import run_examples

PACKAGE = ROOT / "pm_reference"
SOURCE = sorted(PACKAGE.rglob("*.py"))
CORE = sorted(PACKAGE.glob("core/*.py"))
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("tutorials/*.md"))]


def walk_ast(path):
    return ast.walk(ast.parse(read_text(path)))


def count_code_lines(path):
    """Lines that are not blank, comment, docstring or import."""
    lines = [line.strip() for line in read_text(path).splitlines()]
    for node in walk_ast(path):
        is_docstring = type(node) is ast.Expr and type(node.value) is ast.Constant
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            for number in range(node.lineno - 1, node.end_lineno):
                lines[number] = ""
    return sum(1 for line in lines if line and not line.startswith("#"))


def test_core_is_within_line_limit():
    assert sum(map(count_code_lines, CORE)) <= 600


@pytest.mark.parametrize("path", CORE, ids=lambda path: path.name)
def test_core_has_no_type_escapes(path):
    assert not re.search(r"type: ignore|\bcast\b|import .*\bAny\b", read_text(path))


def test_annotations_reject_invalid_calls(tmp_path):
    api = pytest.importorskip("mypy.api")
    program = [
        "from pm_reference import gradient, learn, sigmoid",
        "gradient(lambda w: sigmoid(w[0][0]) ** 2, [[1.0]])",
        "learn([(0, 1), (1, 0)], 2, [1, 2])",
        "sigmoid(None)",
        "learn('hello', 2)",
    ]
    options = ["--strict", "--cache-dir", str(tmp_path), "-c", "\n".join(program)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MYPYPATH", str(ROOT))
        report, _, _ = api.run(options)
    assert re.findall(r"<string>:(\d): error", report) == ["4", "5"]


def get_module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def find_imports(path):
    """The modules that a file imports, anywhere in it and for any purpose."""
    package, _, _ = get_module_name(path).rpartition(".")
    result = set()
    for node in walk_ast(path):
        if isinstance(node, ast.Import):
            result.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                qualified_name = f"{base}.{alias.name}"
                result.add(qualified_name if qualified_name in MODULES else base)
    return result


MODULES = {get_module_name(path).removesuffix(".__init__"): path for path in SOURCE}
IMPORTS = {name: find_imports(path) for name, path in MODULES.items()}


LAYERS = ["core", "validation", "", "codes", "recipes", "tools"]  # "" is the public API


def get_layer(module):
    _, _, path = module.partition(".")
    directory = path.partition(".")[0]
    return LAYERS.index(directory if directory in LAYERS else "")


def test_imports_follow_layer_order():
    for name, imported in IMPORTS.items():
        for other in imported:
            if other not in MODULES:
                assert other.partition(".")[0] in sys.stdlib_module_names
            elif name not in ("pm_reference", "pm_reference.__main__"):
                assert get_layer(other) <= get_layer(name), (name, other)
                assert not (".oracle" in name and ".experiments" in other)
                assert not (".experiments" in name and ".oracle" in other)


@pytest.mark.parametrize("name", pm_reference.__all__)
def test_help_explains_every_parameter_of_every_export(name):
    export = getattr(pm_reference, name)
    assert name in dir(pm_reference)
    parameters = export._fields if isinstance(export, tuple) else signature(export).parameters
    assert set(parameters) <= set(re.findall(r"\w+", export.__doc__))


def test_imports_have_no_cycle():
    TopologicalSorter(IMPORTS).prepare()  # raises CycleError


def test_sampling_uses_only_random_method():
    methods = set()
    for path in SOURCE:
        methods.update(re.findall(r"(?:\brng|Random\(\w*\))\.(\w+)", read_text(path)))
    assert methods == {"random"}


def strip_lines(text):
    return "\n".join(line.strip() for line in text.splitlines())


def test_quoted_code_matches_source():
    quotes = []
    for page in PAGES:
        quotes += re.findall(r"```python\n# (core/\S+)\n(.*?)```", read_text(page), re.DOTALL)
    assert quotes
    for file, quote in quotes:
        assert f"\n{strip_lines(quote)}\n" in f"{strip_lines(read_text(PACKAGE / file))}\n"


def test_chapter_0_step_matches_core():
    page = run_examples("0-the-idea.md")
    encoder = [page["random_row"](5) for _ in range(2)]
    predictors = [page["random_row"](2) for _ in range(2)]
    state = State(OFF_LINE, encoder, predictors, decoder=[], mean=[0.5, 0.5])
    after = step(state, [Sample(x) for x in page["patterns"]])
    encoder, predictors = page["one_step"](encoder, predictors)
    assert_close(encoder + predictors, after.encoder + after.predictors, 1e-12)


def test_map_names_exist():
    names = re.findall(r"`(\w+\.[\w.]+)`", read_text("tutorials/map.md"))
    assert names
    for name in names:
        module, *attributes = name.split(".")
        package = "" if module.startswith("test_") else "pm_reference."
        is_core = f"pm_reference.core.{module}" in MODULES
        result = import_module(package + ("core." if is_core else "") + module)
        for attribute in attributes:
            result = vars(result)[attribute]
    mapped = re.findall(r"`reproduce (\S+)`", read_text("tutorials/map.md"))
    assert set(mapped) == set(EXPERIMENTS)


@pytest.mark.parametrize("number", [*range(1, 12), *(f"2.{k}" for k in range(1, 9))])
def test_every_equation_is_in_map_and_source(number):
    source = "".join(map(read_text, [*CORE, PACKAGE / "codes.py"]))
    for text in read_text("tutorials/map.md"), source:
        assert re.search(rf"[Ee]q\. {re.escape(str(number))}(?!\.?\d)", text)


def test_porting_guide_names_every_field_and_objective():
    names = {*OPS, *OBJECTIVES}
    for op in OPS.values():
        names.update(op.main, [field.name for field in fields(op)])
    assert names <= set(re.findall(r"`(\w+)", read_text("tutorials/porting.md")))


def test_experiment_tables_match_code():
    pages = read_text("tutorials/experiments.md") + read_text("tutorials/3-the-game.md")
    for row in experiment_tables.list_rows():
        assert row in pages


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for target, _, section in re.findall(r"\]\(([^)#]*)(#?)([^)]*)\)", read_text(page)):
        path = page.parent / (target or page.name)
        assert path.exists()
        if section:
            titles = re.findall(r"^#+ (.*)", read_text(path).lower(), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", title) for title in titles]
            assert section in [anchor.replace(" ", "-") for anchor in anchors]

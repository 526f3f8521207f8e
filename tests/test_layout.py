"""The shape of the package. import-linter checks its layers."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import product

import pytest

from memory_bandit.graph.machine import NODES, Shape, edges
from memory_bandit.state import NODE_NAMES
from tests.support.processes import ROOT

PACKAGE = ROOT / "memory_bandit"
SOURCES = list(PACKAGE.rglob("*.py"))


def test_nodes_holds_one_file_a_node_and_nothing_else():
    files = {path.stem for path in (PACKAGE / "nodes").glob("*.py")} - {"__init__"}
    assert files == {node.__name__ for node in NODES}


def test_the_tests_mirror_the_package():
    folders = {path.parent.relative_to(ROOT / "tests") for path in ROOT.glob("tests/**/test_*.py")}
    assert [folder for folder in folders if not (PACKAGE / folder).is_dir()] == []


def test_the_architecture_page_names_every_folder():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    assert [
        path for path in SOURCES if path.parent != PACKAGE and f"{path.parent.name}/" not in page
    ] == []


def imported_packages():
    for path in SOURCES:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_whatever_is_imported_is_declared():
    def normal(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-").removesuffix("-slim")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [needs for name, needs in project["optional-dependencies"].items() if name != "dev"]
    declared = {normal(need) for needs in [project["dependencies"], *extras] for need in needs}
    foreign = set(imported_packages()) - set(sys.stdlib_module_names) - {"memory_bandit"}
    homes = packages_distributions()
    assert [name for name in foreign if not declared & set(map(normal, homes[name]))] == []


def test_the_state_names_every_node():
    assert {node.__name__ for node in NODES} == set(NODE_NAMES)


@pytest.mark.parametrize("optional", [(False,) * 3, *product([True], [False, True], [False, True])])
def test_every_node_of_every_shape_has_an_edge_into_it(optional):
    table = edges(Shape(*optional))
    reached = {edge for edge in table.values() if isinstance(edge, str)}
    branches = (edge for edge in table.values() if not isinstance(edge, str))
    reached |= {node for branch in branches for node, _ in branch.targets.values()}
    assert reached - {"__end__"} == table.keys() - {"__start__"}

"""Every Python and YAML block of the docs runs, with a scripted player behind the stand-in."""

import inspect
import os
import re
import runpy
import shlex
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest
from docstring_parser import parse
from typer.main import get_command

import memory_bandit
from memory_bandit import load_agent
from memory_bandit.cli.main import app
from memory_bandit.rules.rule_kind import RuleKind
from scripts.diagram import PICTURE, largest_graphs_edges
from scripts.generate import generated
from tests.support.processes import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIAL = ROOT / "docs/tutorial.md"


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))
    return [code for language, code in found if language in languages]


def pages_with(*languages):
    pages = [
        page
        for page in PAGES
        if blocks(page, *languages) and (page != TUTORIAL or "sh" in languages)
    ]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python", "yaml")
def test_snippets_run(page, gemini, tmp_path, monkeypatch):
    """A block that opens with `# name.ext` is a file for the others to use."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(RuleKind, "kinds", dict(RuleKind.kinds))  # a page adds one
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace, agent_files = {"__name__": "__main__"}, []
    for code in blocks(page, "python", "yaml"):
        if named := re.match(r"# ([\w./-]+\.\w+)\n", code):
            path = Path(named[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code, "utf-8")
            agent_files += [path] * (path.suffix == ".yaml")
        else:
            exec(compile(code, page.name, "exec"), namespace)
    assert all(load_agent(path) for path in agent_files)


@pages_with("sh", "console")
def test_commands_shown_exist_with_their_options(page):
    mbw = get_command(app)
    for line in "".join(blocks(page, "sh", "console")).replace("\\\n", " ").splitlines():
        if found := re.match(r"(?:\$ )?(?:\.venv/bin/)?mbw (.*)", line):
            words, command = shlex.split(found[1], comments=True), mbw
            while hasattr(command, "commands"):
                command = command.commands[words.pop(0)]
            known = {name for one in command.params for name in (*one.opts, *one.secondary_opts)}
            assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_diagram_is_the_real_graph():
    drawn = re.findall(r"(?s)<title>(\w+)->(\w+)</title>(.*?)</g>", unescape(PICTURE.read_text()))
    edges = [(*ends, " ".join(re.sub(r"<.*?>", "", rest).split())) for *ends, rest in drawn]
    assert sorted(edges) == largest_graphs_edges(), "run `make diagram`"


def test_generated_files_are_current():
    stale = [path.name for path, text in generated().items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make docs`"


def test_the_list_of_pages_has_every_page():
    listed = (ROOT / "docs/README.md").read_text("utf-8")
    pages = (page for page in PAGES if page.parent != ROOT and page.name != "README.md")
    assert [
        page.name for page in pages if f"({page.relative_to(ROOT / 'docs')})" not in listed
    ] == []


@pytest.mark.parametrize(
    "name", ["Agent", "Bank", "Entry", "Rule", "Result", "Task", "View", "Progress", "Briefing"]
)
def test_a_docstring_describes_each_field_and_no_other(name):
    kind = getattr(memory_bandit, name)
    fields = vars(kind).get("__annotations__") or inspect.signature(kind).parameters
    assert {one.arg_name for one in parse(kind.__doc__).params} == set(fields)


def test_the_readmes_rule_is_what_the_example_prints(capsys):
    runpy.run_path(str(example := ROOT / "examples/refund.py"), run_name="__main__")
    assert capsys.readouterr().out == blocks(ROOT / "README.md", "text")[0]
    assert re.findall(r"rule = (.*)", (ROOT / "README.md").read_text())[0] in example.read_text()


def test_the_tutorial_prints_what_it_says_with_no_key_and_its_tests_pass(tmp_path):
    for code in blocks(TUTORIAL, "python"):
        (tmp_path / code.split()[1]).write_text(code, "utf-8")
    program = "import first, talk, pytest; raise SystemExit(pytest.main(['-q']))"
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "") and "2 passed" in done.stdout
    assert done.stdout.startswith("".join(blocks(TUTORIAL, "text")))

"""Every Python and YAML block of the docs runs, with a scripted player behind the stand-in."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from memory_bandit import load_agent
from memory_bandit.cli.main import app
from memory_bandit.rules.rule_kind import RuleKind
from tests.support.diagram import PAGE, with_current_diagram
from tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8"))
    return [code for language, code in found if language in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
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
            known = {name for parameter in command.params for name in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_diagram_is_the_real_graph():
    text = PAGE.read_text("utf-8")
    assert with_current_diagram(text) == text, "run `make diagram`"

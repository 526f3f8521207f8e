import os
import shutil
import subprocess
import sys

import pytest
from typer.main import get_command

from memory_bandit import load_agent
from memory_bandit.cli.main import app
from memory_bandit.settings import SETTINGS
from tests.support.processes import ROOT

DECLARATION = """\
    patience: Annotated[int | None, Setting("How long to wait.", default=3, limits={"ge": 1})]
"""
USE = """\
from memory_bandit import Task
from memory_bandit.agents.running import RunChoices
from memory_bandit.settings import settings_form

assert "patience" in RunChoices.__annotations__
assert "How long to wait." in str(settings_form().model_json_schema())
task = Task()
"""
COMMANDS = """\
from tests.support.processes import mbw, mbw_json

mbw("check", "a.yaml")
assert "--patience" in mbw("run", "maze", "--patience", 0, status=2).stderr
variants = ["--variant", "configured", "--variant", "patience=9"]
short = ["--seeds", 1, "--max-turns", 1, "--jobs", 1, "--no-quiz"]
runs = mbw_json("eval", "maze", "--patience", 4, *variants, *short)["runs"]
assert len({run["thread"] for run in runs}) == 2
"""


@pytest.fixture(scope="module")
def commands():
    return get_command(app).commands


@pytest.mark.parametrize("name", SETTINGS)
def test_every_setting_is_an_option_a_field_of_studios_form_and_documented(commands, name):
    flag = "--" + name.replace("_", "-")
    for command in ("run", "resume", "chat"):
        assert any(flag in option.opts for option in commands[command].params)
    assert load_agent("maze").graph().get_context_jsonschema()["properties"][name]["description"]
    assert flag in (ROOT / "docs/reference/commands.md").read_text("utf-8")


def test_one_declaration_reaches_every_way_of_choosing(tmp_path):
    settings = shutil.copytree(ROOT / "memory_bandit", tmp_path / "memory_bandit") / "settings.py"
    text = settings.read_text("utf-8").replace("    learn: ", f"{DECLARATION}    learn: ")
    settings.write_text(text, "utf-8")
    (tmp_path / "use.py").write_text(USE)
    (tmp_path / "a.yaml").write_text("patience: 5\ntask: use.py:task")
    patched = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [tmp_path, ROOT]))}
    done = subprocess.run(
        [sys.executable, "-c", COMMANDS], cwd=tmp_path, env=patched, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr

"""Names that programs rely on. Add to these lists; never rename or remove."""

import inspect
import json
from typing import is_typeddict

import pytest
from typer.main import get_command

import memory_bandit
import memory_bandit.testing
from benchmarks import speed
from memory_bandit.agents.loading import load_definition
from memory_bandit.agents.running import RunChoices
from memory_bandit.cli.main import app
from tests.support.processes import ROOT

PROMISED = sorted(ROOT.glob("tests/fixtures/public_names*.json"))


def commands(group, prefix="mbw"):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", [o for p in command.params for o in p.opts if o[0] == "-"]


def python_api():
    for name in memory_bandit.__all__:
        found = getattr(memory_bandit, name)
        if inspect.isclass(found) and issubclass(found, Exception):
            yield name, []
            continue
        if is_typeddict(found):
            yield name, list(found.__annotations__)
            continue
        yield name, list(inspect.signature(found).parameters)
        for member, value in vars(found).items():
            if inspect.isfunction(value) and member[0] != "_" and value.__name__ == member:
                yield f"{name}.{member}", list(inspect.signature(value).parameters)[1:]


def public_names():
    toolboxes = [load_definition(name).toolbox for name in ("maze", "assistant")]
    return {
        **dict(commands(get_command(app))),
        **dict(python_api()),
        **{
            f"tool {name}": list(tool.parameters.get("properties", {}))
            for toolbox in toolboxes
            for name, tool in toolbox.tools.items()
        },
        "memory_bandit.testing": memory_bandit.testing.__all__,
        "choices of a run": list(RunChoices.__annotations__),
        "graphs": list(json.loads((ROOT / "langgraph.json").read_text())["graphs"]),
    }


@pytest.mark.parametrize("promised", PROMISED, ids=lambda path: path.name)
def test_every_promised_name_is_still_there(promised):
    now = public_names()
    for name, parts in json.loads(promised.read_text()).items():
        assert set(parts) <= set(now[name]), name


def test_the_speed_benchmark_has_every_command_and_method():
    timed = {*speed.METHODS, *(f"mbw {name}" for name in speed.COMMANDS)}
    kinds = ("mbw ", "Agent.", "Thread.", "Bank.", "Policy.")
    assert {name for name in public_names() if name.startswith(kinds)} <= timed

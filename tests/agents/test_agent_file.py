import shutil

import pytest

from memory_bandit import Agent, InputError, Progress, Task, load_agent
from memory_bandit.agents.loading import load_definition
from memory_bandit.cli.ui.outline import outline
from memory_bandit.testing import ScriptedModel
from memory_bandit.testing.models import obediently
from tests.support.processes import ROOT
from tests.support.states import of_type

FIXTURE = ROOT / "tests/fixtures/agent-file-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "agent")


def test_format_1_opens_whole_and_runs():
    agent, model = load_agent(FIXTURE / "agent.yaml"), ScriptedModel(otherwise=obediently)
    result = agent.run("在庫は？", model=model)
    assert (result.reply, result.world) == ("The answer.", {"open": True})
    assert "丁寧に" in model.seen[0].text
    assert "ください" in model.seen[0].messages[-1].text
    stock = [
        e["result"] for e in of_type(agent.ledger(result.thread), "tool") if e["name"] == "stock"
    ]
    assert stock == ['{"candles":3}'] * 2


def test_a_certain_entry_is_mandatory_unless_it_says_otherwise():
    main = outline(load_definition(str(FIXTURE / "agent.yaml")))["workflows"]["workflow:main"]
    assert [entry["pin"] for entry in main["bandits"]] == ["write", "stack", None, None, "write"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n\r\n").encode("cp932"),
        lambda text: (
            text.replace("tool_name", "Tool_Name").replace("lang: ja", "LANG: JA").encode()
        ),
    ],
)
def test_a_file_saved_another_way_is_the_same_agent(folder, saved):
    clean = load_definition(str(folder / "agent.yaml"))
    (folder / "other.YML").write_bytes(saved((folder / "agent.yaml").read_text("utf-8")))
    other = load_definition(str(folder / "other.YML"))
    assert (outline(other), other.instructions) == (outline(clean), clean.instructions)
    assert other.defaults == clean.defaults


BOMB = "a: &a [x,x,x,x,x,x,x,x,x]\n" + "".join(
    f"{new}: &{new} [{f'*{old},' * 9}]\n" for old, new in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("name: a\ninstructons: b", 2, "nearest is 'instructions'"),
        ("workflows:\n  main:\n    - reply\n    - tool_name: memory_reed", 4, "'memory_read'"),
        (
            "workflows:\n  main:\n    - tool_name: reply\n      prob: 7",
            4,
            "less than or equal to 1",
        ),
        ("workflows:\n  main:\n    - toolname: reply", 3, "nearest is 'tool_name'"),
        ("workflows:\n  main:\n  - {tool_name: workflow_do, arg: chek}\n  check: []", 3, ":check"),
        ("workflows:\n  main:\n  - {tool_name: memory_new, arg: 1}", 3, "arg is only for"),
        ("workflows:\n  mian: [memory_new]", 2, "'main', and there is none"),
        ("workflows:\n  answer: [reply]", 2, "'main', and there is none"),
        ("workflows:\n  main: reply", 2, "list of entries"),
        ("tools:\n  - tools.py:stock\n  - tools.py:stok", 3, "nearest is 'stock'"),
        ("tools: [tool.py:stock]", 1, "nearest is 'tools.py'"),
        ("tools: [stock]", 1, "file.py:name"),
        ("tools: [broken.py:x]", 1, "broken.py:2 cannot be imported: ZeroDivisionError"),
        ("tools: [tools.py:pay]\n\napprove: [pey]", 3, "nearest is 'pay'"),
        ("tools: [tools.py:pay]\nprivileged: [pey]", 2, "nearest is 'pay'"),
        ("task: tools.py:pay", 1, "is no Task"),
        ("name: a\nnotes: nowhere/", 2, "nowhere"),
        ("name: a\nlang: fr", 2, "'en' or 'ja'"),
        ("name: a\nname: b", 2, "given twice"),
        ("format: 2\nfuture: 1", 1, "upgrade"),
        ("name: a\n\ttools: []", 2, "not tabs"),
        ("name: !!python/object/apply:os.getcwd []", 1, "constructor"),
        ("- a list", 1, "mapping"),
        ("", 1, "empty"),
        pytest.param("[" * 5000, 1, "nested more than 32", id="deep"),
        pytest.param(BOMB, 1, "100,000 values", id="aliases"),
        ("a: &a [*a]", 1, "32 levels"),
    ],
)
def test_a_mistake_gives_file_line_and_the_nearest_name(folder, text, line, says):
    (folder / "broken.py").write_text("x = 1\ny = 1 / 0\n")
    (folder / "bad.yaml").write_text(text)
    with pytest.raises(InputError) as raised:
        load_agent(folder / "bad.yaml")
    assert f"bad.yaml:{line}: " in str(raised.value)
    assert says in str(raised.value)


def test_two_agents_keep_their_own_modules_of_the_same_name(folder):
    load_agent(FIXTURE / "agent.yaml")
    (folder / "state.py").write_text((folder / "state.py").read_text().replace("3", "99"))
    agent = load_agent(folder / "agent.yaml")
    result = agent.run("?", model=ScriptedModel(otherwise=obediently))
    assert of_type(agent.ledger(result.thread), "tool")[0]["result"] == '{"candles":99}'


def test_python_mistakes_are_raised_when_the_agent_is_made():
    def memory_read():
        pass

    with pytest.raises(InputError, match="taken"):
        Agent(tools=[memory_read])
    with pytest.raises(InputError, match=r"workflows\.main\[0\]\.tool_name.*'reply'"):
        Agent(workflows={"main": ["replay"]})
    with pytest.raises(InputError, match="nearest is 'thread'"):
        Agent().run("Hi.", thraed="a")


@pytest.mark.parametrize(
    ("functions", "says"),
    [
        ({"brief": lambda view: "Hi."}, "brief must return a Briefing, not str"),
        ({"end_turn": lambda view: None}, "end_turn must return a dict"),
        ({"progress": lambda world: Progress("finished")}, "not 'finished'"),
    ],
)
def test_a_mistake_in_a_task_is_named(functions, says):
    with pytest.raises(InputError, match=says):
        Agent(task=Task(**functions)).run("Hi.", model=ScriptedModel(otherwise=obediently))

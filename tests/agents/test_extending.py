"""`Agent.replace`, and `extends` in agent files. The models are scripts, or the maze's baseline."""

import pytest

from memory_bandit import Agent, InputError, ToolResult, inline_tool, load_agent
from memory_bandit.testing import ObedientModel, ScriptedModel, call
from tests.support.processes import mbw, mbw_json
from tests.support.states import of_type

CODE = """
from memory_bandit import Node, NodeResult
def weather() -> str: return "Sunny."
def tide() -> str: return "High."
def mark(view): return NodeResult(event=view.turn)
last = Node(mark, after="end_turn", name="last")
"""


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    written("mine.py", CODE)
    return written


def test_a_few_lines_give_the_maze_another_schedule_and_eval_compares_the_two(write):
    lean = write("lean.yaml", "extends: maze\nworkflows:\n  main: [/maze_game/command]\n")
    game = mbw_json("run", lean, "--seed", 1, "--thread", "t", "--map", write("m.txt", "S..G"))
    assert (game["status"], game["turns"]) == ("done", 3)
    assert {e["tool_name"] for e in of_type(load_agent(lean).ledger("t"), "draw")} == {
        "/maze_game/command",
        "reply",
    }
    variants = ["--variant", "configured", "--variant", f"agent={lean}"]
    assert "lean" in mbw("eval", "maze", *variants, "--seeds", 2, "--size", "5x5").stdout


def test_the_assistant_takes_a_persona_and_a_tool_and_still_forgets(write):
    text = "extends: assistant\ninstructions: You are a pirate.\ntools: [mine.py:weather]\n"
    pirate, model = load_agent(write("pirate.yaml", text)), ScriptedModel(otherwise="Arr.")
    choices = {"thread": "t", "bank": "me", "embeddings": "none", "model": model}
    pirate.run("My chest code is 4417.", **choices)
    assert "pirate" in model.seen[0].text and {"weather", "forget"} <= {*model.seen[0].tools}
    model.replies.append(call("forget", about="chest code"))
    assert "4417" in pirate.run("Forget my chest code", **choices).reply
    pirate.run("Yes", **choices)
    assert "4417" not in model.seen[-1].text


def test_keys_replace_and_tools_and_nodes_are_added(write):
    own = "tools: [mine.py:{}]\nnodes: [{}]\ninstructions: {}\n"
    write(
        "base.yaml",
        own.format("weather", "mine.py:last", "Base.") + "lang: ja\nworkflows: {main: [reply]}",
    )
    more = own.format("tide", "{function: mine.py:mark, before: end_turn}", "Mine.")
    agent, model = (
        load_agent(write("more.yaml", f"extends: base.yaml\n{more}")),
        ScriptedModel("はい"),
    )
    result = agent.run("Hi.", model=model)
    assert model.seen[0].tools == ["weather", "tide"] and "Base." not in model.seen[0].text
    assert [e["name"] for e in of_type(agent.ledger(result.thread), "custom")] == ["mark", "last"]
    assert agent.thread(result.thread).result.reply == "はい"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("extends: maez", "a.yaml:1.*nearest is 'maze'"),
        ("extends: a.yaml", "itself"),
        ("nodes:\n- {function: mine.py:mark, before: nowhere}", "a.yaml:2.*no node 'nowhere'"),
    ],
)
def test_a_mistake_in_the_file_has_its_line(write, text, problem):
    with pytest.raises(InputError, match=problem):
        load_agent(write("a.yaml", text))


def test_replace_gives_a_copy_and_keeps_what_the_task_brings():
    def weather() -> str:
        return "Sunny."

    assistant = load_agent("assistant")
    for agent, has_it in ((assistant.replace(tools=[weather]), True), (assistant, False)):
        agent.run("Hi.", model=(model := ScriptedModel("Hi.")), embeddings="none")
        assert ("weather" in model.seen[0].tools, "forget" in model.seen[0].tools) == (has_it, True)
    with pytest.raises(InputError, match="nearest is 'tools'"):
        assistant.replace(tool=[])


@pytest.mark.parametrize(("lang", "text"), [("en", "Climb."), ("ja", "登る。")])
def test_texts_by_language_and_an_inline_tool(lang, text):
    @inline_tool(description=(texts := {"en": "Climb.", "ja": "登る。"}))
    def climb(view, steps: int):
        return ToolResult("Up.", world={"height": steps})

    entry = {"tool_name": "climb", "aux_prompt": texts}
    agent = Agent(instructions=texts, tools=[climb], workflows={"main": [entry, "reply"]})
    model = ScriptedModel(call("climb", steps=2), "Done.")
    assert agent.run("Go.", model=model, lang=lang).world == {"height": 2}
    assert model.seen[0].text.count(text) == 2
    assert agent.run("Go.", model=ObedientModel()).obligations["met"] == 2


def test_a_tool_that_loses_its_approval_is_warned_of(write, caplog):
    write("base.yaml", "tools: [mine.py:weather]\napprove: [weather]")
    load_agent(write("more.yaml", "extends: base.yaml\ntools: [mine.py:tide]\napprove: [tide]"))
    assert caplog.text.endswith("approval: weather\n")

"""The maze with `declare_subtools` off, and what its manuals say. The players are scripts."""

import json

import pytest
from langchain_core.callbacks import BaseCallbackHandler

from memory_bandit import load_agent
from memory_bandit.builtin.maze.texts import wording
from memory_bandit.prompts import LANGUAGES
from memory_bandit.testing import ObedientModel, ScriptedModel, call
from tests.support.gemini_standin import Reply
from tests.support.obedient import Obedient, next_move, owed

MAZE = load_agent("maze")
WRITES = "memory_new OR memory_update_string OR memory_append_string"
QUICK = {"embeddings": "none", "options": {"quiz": False, "map": "S!.BG"}}
HIDDEN = QUICK | {"declare_subtools": False}


class Requests(BaseCallbackHandler):
    def __init__(self):
        self.texts = []

    def on_chat_model_start(self, _, messages, invocation_params, **rest):
        self.texts.append(f"{invocation_params.get('tools')} {[one.text for one in messages[0]]}")


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_baseline_finds_its_move_and_wins(lang):
    seen = Requests()
    result = MAZE.run(model="baseline", lang=lang, seed=1, config={"callbacks": [seen]}, **HIDDEN)
    assert (result.status, result.score) == ("done", 60)
    assert "subtool_do" in seen.texts[0] and not any("maze_game__" in one for one in seen.texts)


@pytest.mark.parametrize("lang", LANGUAGES)
def test_it_is_won_through_the_gemini_stand_in(gemini, lang):
    route = ["take", "right", "right", "fight", "right", "right"]

    def looking_first(request):
        said = json.dumps(request.body, ensure_ascii=False)
        assert "maze_game__" not in said
        if owed(request) != ["/maze_game/command"]:
            return Obedient()(request)
        if "/maze_game/command(" not in said:
            path = "/maze_game" if "- /maze_game:" in said else "/"
            return Reply(calls=[("subtool_show", {"subtool_name": path})])
        move = json.dumps(next_move(said, route))
        return Reply(calls=[("subtool_do", {"subtool_name": owed(request)[0], "args_dict": move})])

    gemini.policy = looking_first
    assert MAZE.run(lang=lang, seed=1, max_turns=6, **HIDDEN).score == 60


@pytest.mark.parametrize("protocol", ["native", "text", "json", "steps"])
def test_a_model_that_never_looks_is_told_neither_the_arguments_nor_the_rules(protocol):
    model, say = ScriptedModel(otherwise="Hm."), wording("en")
    game = MAZE.thread(model=model, protocol=protocol, seed=0, **HIDDEN)
    game.call("/sys/bandit_schedule_subtool_show", subtool_name="/maze_game", prob=1)
    game.run(max_turns=1)
    told = "\n".join(f"{one.text} {one.schemas}" for one in model.seen)
    assert "[owed] /maze_game/command" in told and 'subtool_show("/")' in told
    for secret in ("maze_game__", "fight", say("maze.notes.bear.text")):
        assert secret not in told


def test_the_plan_is_in_the_request_of_each_move():
    move = call("subtool_do", subtool_name="/maze_game/command", args_dict='{"action": "wait"}')
    plan = call("subtool_do", subtool_name="/sys/update_plan", args_dict='{"new_plan": "Sit."}')
    model = ScriptedModel(plan, otherwise=move)
    only_moves = {"main": [{"tool_name": "/maze_game/command", "tools_name": "all_tools"}]}
    MAZE.replace(workflows=only_moves).run(model=model, max_turns=3, **HIDDEN)
    assert ["<plan>Sit.</plan>" in one.text for one in model.seen] == [False, False, True, True]


def test_a_declared_move_comes_with_its_rules_and_the_quiz_invites_no_call():
    model = ObedientModel()
    MAZE.run(model=model, embeddings="none", seed=0, max_turns=1)
    say = wording("en")
    assert say("maze.rules") in model.seen[0].messages[0].text
    assert [say("maze.opening") in one.text for one in model.seen[:4]] == [False] * 3 + [True]


@pytest.mark.parametrize("lang", LANGUAGES)
def test_the_note_names_the_entry_and_a_new_entry_names_those_that_it_overlaps(lang):
    game = MAZE.thread(model="baseline", lang=lang, **QUICK)
    assert WRITES in game.call("memory_read", memory_id="memory:1002")
    assert WRITES in game.call("/sys/bandit_schedule", tool_name="memory_new", prob=0.05)


def test_between_turns_the_manual_does_not_offer_the_move():
    game = MAZE.thread(model="baseline", **QUICK)
    assert "may not use it now" in game.call("subtool_show", subtool_name="/maze_game/command")
    assert "(One move)" in game.call("/sys/workflow_show_current")

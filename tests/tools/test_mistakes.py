"""The kinds of mistake that models make. Each is understood, or answered with the right call."""

import pytest

from memory_bandit import load_agent
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.support.states import of_type

MOVE = "/maze_game/command"


def do(path, /, **args):
    return call("subtool_do", subtool_name=path, args_dict=args)


def first_move(mistake, lang, when=MOVE):
    """The mistake's event, after checking that the turn's one move was still made."""
    events, made_at = [], []

    def player(seen):
        if not made_at and seen.owed[0].startswith(when):
            made_at.append(len(events))
            return mistake
        return call("maze_game__command", action="up") if seen.owed == [MOVE] else obediently(seen)

    game = {"lang": lang, "seed": 1, "max_turns": 1, "options": {"quiz": False}}
    result = load_agent("maze").run(
        model=ScriptedModel(otherwise=player), on_event=events.append, **game
    )
    assert [(e["name"], e["ok"]) for e in of_type(events, "tool")].count((MOVE, True)) == 1
    assert (result.turns, result.obligations["given_up"]) == (1, 0)
    return of_type(events[made_at[0] :], "tool")[0]


UNDERSTOOD = {
    "bare_id": (call("memory_read", memory_id=9995), "memory_read"),
    "unknown_tool, garbled": (call("express- thought", thought="Hm"), "express_thought"),
    "unknown_tool, no path": (call("command", action="wait"), MOVE),
    "bad_value, plain English": (do(MOVE, action="Go left"), MOVE),
    "unknown_subtool, declared": (
        call("subtool_show", subtool_name="/sys/memory_new"),
        "subtool_show",
    ),
    "args beside the name": (call("subtool_do", subtool_name=MOVE, action="何もしない"), MOVE),
    "escaped_newline": (
        call("memory_append_string", memory_id="1001", string_to_append="x", separator="\\n"),
        "memory_append_string",
    ),
    "valid": (do("/sys/bandit_statistics"), "/sys/bandit_statistics"),
}
CORRECTED = {
    "unknown_id, the plan": (call("memory_read", memory_id="plan"), "_plan"),
    "unknown_id, invented": (call("memory_read", memory_id="route_notes"), "memory:1000"),
    "unknown_id, a workflow": (do("/sys/bandit_list", workflow_id="scouting"), "workflow:main"),
    "missing_arg": (call("memory_read"), "memory_read(memory_id="),
    "read_only": (call("memory_delete", memory_id="memory:9996"), "memory_new"),
    "no_match": (
        call("memory_update_string", memory_id="1000", from_str="nowhere", to_str="x"),
        "memory_read",
    ),
    "unknown_tool": (call("memory_create"), "memory_"),
    "bad_value": (call("maze_game__command", action="northeast"), "fight"),
    "wrong_arg_name": (do(MOVE, direction="up"), '"action"'),
    "unknown_subtool": (do("/sys/set_plan", new_plan="x"), "_plan("),
    "a directory": (do("/maze_game"), 'subtool_show("/maze_game")'),
    "args_dict is no JSON": (call("subtool_do", subtool_name=MOVE, args_dict="up"), '"action"'),
}


@pytest.mark.parametrize("kind", UNDERSTOOD)
def test_understood(kind):
    mistake, meant = UNDERSTOOD[kind]
    event = first_move(mistake, "en")
    assert (event["name"], event["ok"]) == (meant, True)


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("kind", CORRECTED)
def test_corrected(kind, lang):
    mistake, hint = CORRECTED[kind]
    event = first_move(mistake, lang)
    assert not event["ok"]
    assert hint in event["result"]
    assert lang == "en" or "ください" in event["result"] or "ます" in event["result"]


def test_unavailable_tool_a_move_before_it_is_owed():
    event = first_move(do(MOVE, action="down"), "en", when="memory_")
    assert (event["name"], event["ok"]) == (MOVE, False)
    assert "was not owed when you wrote this reply" in event["result"]

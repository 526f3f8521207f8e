"""The rule-based player on hand-made requests, with no history to lean on."""

from random import Random

import pytest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

from memory_bandit.builtin.maze.baseline.model import BaselinePlayer
from memory_bandit.builtin.maze.maps import grid
from memory_bandit.builtin.maze.texts import wording
from tests.builtin.maze.game import SHORTEST, Game, random_map

MOVE_TOOLS = ["memory_read", "update_scratchpad", "maze_game__command"]


def request(game, owed, scratchpad=""):
    pad = f"<scratchpad>{scratchpad}</scratchpad>" if scratchpad else ""
    system = SystemMessage(wording(game.lang)("maze.instructions"))
    return [system, HumanMessage(f"{game.briefing.text}\n{pad}\n\n[owed] {owed}")]


def ask(messages, tools=()):
    declared = [{"name": name, "description": name, "parameters": {}} for name in tools]
    return BaselinePlayer().bind_tools(declared).invoke(messages)


def answered(tool, *results):
    calls = [{"name": tool, "args": {}, "id": str(i)} for i in range(len(results))]
    answers = [ToolMessage(text, name=tool, tool_call_id=str(i)) for i, text in enumerate(results)]
    return [AIMessage("", tool_calls=calls), *answers]


def calls(reply):
    return [(call["name"], *call["args"].values()) for call in reply.tool_calls]


def solve(game, scratchpad="", limit=600):
    """Every move starts from nothing but its briefing. Returns the actions and the map reads."""
    actions, reads = [], 0
    while game.progress.status == "running":
        assert len(actions) < limit, game.progress.picture
        messages = request(game, "/maze_game/command", scratchpad)
        made = dict(calls(ask(messages, MOVE_TOOLS)))
        if made == {"memory_read": "memory:9999"}:
            reads += 1
            messages += answered("memory_read", f"memory:9999 Map\n{game.notes[9999].text}")
            made = dict(calls(ask(messages, MOVE_TOOLS)))
        scratchpad = made.get("update_scratchpad", scratchpad)
        actions.append(made["maze_game__command"])
        game.move(actions[-1])
        assert game.progress.figures["last_action_had_effect"], game.progress.picture
    return actions, reads


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_it_walks_the_shortest_solution_and_seldom_reads_the_map(lang):
    actions, reads = solve(Game(lang, quiz=False))
    assert actions == SHORTEST
    assert reads <= 4


def test_it_finds_out_which_hidden_tile_is_the_sword():
    game = Game(map="!.........S...BG\n##########.#####\n#######B...#####", quiz=False)
    actions, _ = solve(game)
    assert actions.count("take") == actions.count("fight") == 1


def test_it_solves_any_solvable_map_without_a_wasted_action():
    random = Random(1)
    maps = [random_map(random) for _ in range(150)]
    solvable = [m for m in maps if grid.moves_to_goal(m, grid.find(m, "S")[0], armed=False)]
    games = [Game(random.choice(["en", "ja"]), map="\n".join(m), quiz=False) for m in solvable]
    for game in games:
        solve(game)
    assert sum(bool(game.world["killed"]) for game in games) > 10


def test_it_follows_a_route_longer_than_it_remembers():
    actions, _ = solve(Game(map="!S" + "." * 150 + "BG", quiz=False))
    assert len(actions) == 154


@pytest.mark.parametrize("scratchpad", ["", "Route: north, I think"])
def test_it_takes_over_a_game_even_when_standing_on_the_sword(scratchpad):
    game = Game(quiz=False)
    game.move(*SHORTEST[:5], "up")
    actions, _ = solve(game, scratchpad)
    assert actions[0] == "take"


def test_it_does_not_plan_on_a_shortened_map():
    game = Game(quiz=False)
    cut = answered("memory_read", game.notes[9999].text[:130])
    system, briefing = request(game, "/maze_game/command")
    reply = ask([system, HumanMessage("Earlier."), *cut, briefing], MOVE_TOOLS)
    assert calls(reply) == [("memory_read", "memory:9999")]


def test_it_calls_only_tools_on_offer():
    game = Game(quiz=False)
    forced = ask(request(game, "/maze_game/command"), ["maze_game__command"])
    assert calls(forced) == [("maze_game__command", "wait")]
    unoffered = ask(request(game, "memory_new"), ["memory_read"])
    assert unoffered.text
    assert not unoffered.tool_calls


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("options", [{"orientation": 5}, {"size": "12x7"}, {"map": "S.G"}])
def test_it_answers_the_quiz_from_the_question(lang, options):
    game = Game(lang, **options)
    for _ in range(3):
        game.reply(ask(request(game, "reply")).text)
    assert game.progress.score == 40


def test_it_summarizes_in_the_language_of_the_request_and_estimates_its_usage():
    reply = BaselinePlayer().invoke(wording("ja")("harness.summary_request", words=50))
    assert "迷路" in reply.text
    assert reply.usage_metadata["input_tokens"] > 0 < reply.usage_metadata["output_tokens"]


def test_keyword_upkeep_lists_reads_and_appends_before_it_is_done():
    tools = ["memory_list_random", "memory_read", "memory_append_string", "subwork_done"]
    messages = request(Game(quiz=False), "subwork_done")
    assert calls(ask(messages, tools)) == [("memory_list_random", 5)]
    listing = "memory:1001 The sword\nmemory:9999 Map\nmemory:1040 Log: see [memory:1000]"
    reply = ask(messages + answered("memory_list_random", listing), tools)
    assert calls(reply) == [("memory_read", "memory:1001"), ("memory_read", "memory:1040")]
    notes = ["memory:1001 The sword\nkeyword: sword", "memory:1040 Log\nA bear!"]
    reply = ask(messages + answered("memory_read", *notes), tools)
    assert calls(reply) == [
        ("memory_append_string", "memory:1040", "keyword: bear"),
        ("subwork_done",),
    ]

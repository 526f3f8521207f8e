"""Whole games through the engine, played by the rule-based `baseline`."""

from random import Random

import pytest

from memory_bandit.agents.loading import load_agent
from memory_bandit.testing import ScriptedModel
from memory_bandit.tools.builtin.standard import HARNESS_TOOLS

SIZES = Random(0).choices([f"{w}x{h}" for w in range(5, 22) for h in range(5, 22)], k=45)
GENERATED = list(enumerate(["7x6", *SIZES, *["21x21"] * 4]))
ORIENTED = [(lang, orientation) for lang in ("en", "ja") for orientation in range(8)]


def sampled(cases, quick):
    return [c if c in quick else pytest.param(*c, marks=pytest.mark.slow) for c in cases]


def play(message=None, *, agent=None, model="baseline", **choices):
    agent = agent or load_agent("maze")
    result = agent.run(message, model=model, **{"seed": 0} | choices)
    return result, agent.ledger(result.thread)


def of_type(ledger, kind):
    return [event for event in ledger if event["type"] == kind]


def assert_clean_win(result, ledger):
    assert (result.status, result.turns) == ("done", result.world["moves"])
    assert result.obligations["met"] == result.obligations["drawn"]
    assert [call for call in of_type(ledger, "tool") if not call["ok"]] == []
    assert {event["rung"] for event in of_type(ledger, "instruction")} == {"instruction"}


@pytest.mark.parametrize(("lang", "orientation"), sampled(ORIENTED, [("ja", 6)]))
def test_every_orientation_is_solved_in_both_languages(lang, orientation):
    result, ledger = play(lang=lang, seed=orientation, options={"orientation": orientation})
    assert_clean_win(result, ledger)
    assert (result.turns, result.score) == (28, 100)
    assert any(summary["ok"] for summary in of_type(ledger, "summary"))


@pytest.mark.parametrize(("seed", "size"), sampled(GENERATED, GENERATED[:1]))
def test_generated_mazes_are_solved_through_frequent_summaries(seed, size):
    lang = ("en", "ja")[seed % 2]
    result, ledger = play(lang=lang, seed=seed, options={"size": size}, summary_threshold=400)
    assert_clean_win(result, ledger)
    assert result.turns == of_type(ledger, "turn_end")[-1]["reward"]  # no move was wasted
    assert result.world["marks"] == {"goal": 10, "hidden": 30}
    assert result.world["killed"]
    assert any(summary["ok"] for summary in of_type(ledger, "summary"))


def test_the_same_seed_gives_the_same_ledger():
    first, again, other = (play(seed=seed, options={"size": "5x5"})[1] for seed in (1, 1, 2))
    assert first == again != other


def test_the_recorded_game_stopped_after_two_moves_scores_40():
    result, ledger = play(options={"orientation": 1}, max_turns=3)
    assert (result.status, result.score) == ("stopped", 40)
    assert "■■□■■\n■Ｓ□■■\n■■▼■■\n■■□■■\n■■□□△" in of_type(ledger, "turn_start")[-1]["briefing"]


def test_a_message_is_answered_during_the_game_and_after_it():
    play(thread="t", options={"map": "!S.BG", "quiz": False}, max_turns=2)
    paused, _ = play("Keep right.", thread="t", lang="ja")
    assert (paused.status, paused.turns) == ("stopped", 2) and paused.reply
    won, _ = play(thread="t")
    assert (won.status, won.turns, won.score) == ("done", 5, 60)
    talked, _ = play("How was it?", thread="t", lang="en")
    assert (talked.status, talked.turns, talked.score) == ("done", 5, 60)
    assert "not a language model" in talked.reply


def test_a_model_that_only_talks_loses_moves_and_the_game_can_be_finished():
    options = {"map": "S.G", "quiz": False}
    stuck, _ = play(thread="t", options=options, model=ScriptedModel(otherwise="Done."))
    assert (stuck.status, stuck.turns, stuck.world["moves"]) == ("stopped", 3, 3)
    finished, _ = play(thread="t")
    assert (finished.status, finished.turns, finished.world["moves"]) == ("done", 5, 5)


def scheduled(*entries):
    main = {"pin": "de", "bandits": [*entries, {"tool_name": "/maze_game/command"}]}
    return load_agent("maze").replace(workflows={"main": main})


def test_keyword_upkeep_adds_keywords_to_the_notes_without_any():
    agent = scheduled({"tool_name": "workflow_do", "arg": "workflow:1000"})
    result, ledger = play(agent=agent, options={"map": "S.G", "quiz": False})
    assert_clean_win(result, ledger)
    calls = of_type(ledger, "tool")
    appended = [call["args"] for call in calls if call["name"] == "memory_append_string"]
    assert sorted((args["memory_id"], args["string_to_append"]) for args in appended) == [
        ("memory:1000", "keyword: bear"),
        ("memory:1002", "keyword: bear"),
    ]


def test_it_meets_an_obligation_to_call_any_built_in_tool():
    names = [
        tool.name for tool in HARNESS_TOOLS if tool.name not in ("subtool_do", "/sys/read_part")
    ]
    names += ["/maze_game/get_surroundings", "/maze_game/check_goal"]
    agent = scheduled(*({"tool_name": name, "times": 2} for name in names))
    result, ledger = play(agent=agent, options={"map": "SG", "quiz": False})
    assert_clean_win(result, ledger)
    assert {call["name"] for call in of_type(ledger, "tool")} >= set(names)

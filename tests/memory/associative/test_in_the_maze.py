"""The maze behind its flag. `baseline` is rule-based, and says nothing about language models."""

import json
import re
from dataclasses import replace
from functools import cache

import pytest

from memory_bandit import Agent, load_agent
from memory_bandit.agents.loading import load_definition
from memory_bandit.builtin.maze.task import MAZE_TASK
from memory_bandit.memory.associative.spatial import extended
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.builtin.maze.game import SHORTEST, Game
from tests.memory.associative.worlds import Run
from tests.support.processes import mbw

SAME_WORKER = pytest.mark.xdist_group("associative game")
GAMES = [
    pytest.param(lang, turned, marks=pytest.mark.slow if turned else SAME_WORKER)
    for lang in ("en", "ja")
    for turned in range(8)
]
# Four quarter turns of the 9×10 map, and four of its mirror image.
BEAR_AT = [(1, 5), (4, 1), (7, 4), (5, 7), (7, 5), (4, 7), (1, 4), (5, 1)]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Plays each whole game once, for the tests that only read it."""

    @cache
    def play(lang, orientation):
        options = {"associative": True, "orientation": orientation}
        db = tmp_path_factory.mktemp("game") / "mbw.db"
        return Run(load_agent("maze"), model="baseline", lang=lang, options=options, db=db)

    return play


@pytest.mark.parametrize(("lang", "orientation"), GAMES)
def test_baseline_wins_and_reflects(played, lang, orientation):
    run = played(lang, orientation)
    assert (run.result.status, run.result.turns, run.result.score) == ("done", 28, 100)
    assert run.result.obligations["met"] == run.result.obligations["drawn"]
    assert all(event["ok"] for event in run.events("tool"))

    [killed] = [note for note in run.notes("event") if note.poignancy == 9]
    [sighted] = [note for note in run.notes("event") if note.superseded_by == killed.id]
    assert (sighted.subject, sighted.object) == (killed.subject, str(BEAR_AT[orientation]))
    assert all(note.subject and note.predicate and note.object for note in run.notes("event"))
    assert sighted.id in run.per_turn("retrieved")[killed.turn]
    thoughts = run.notes("thought")
    assert {note.depth for note in thoughts} >= {1, 2}
    for thought in thoughts:
        assert thought.depth == 1 + max(run.memory.get(key).depth for key in thought.evidence)


def test_the_tree_holds_what_was_seen_and_is_still_there():
    game, places = Game(quiz=False), []
    for action in ["down", *SHORTEST]:
        places = extended(places, MAZE_TASK.perceive(game.view()))
        game.move(action)
    assert {place["address"]: place["positions"] for place in places if place["positions"]} == {
        "maze:southwest:x3y6:start": [[4, 8]],
        "maze:northeast:x6y0:goal": [[7, 1]],
        "maze:northeast:x6y3:dead end": [[7, 5]],  # where the sword lay
    }


def test_the_flag_on_the_command_line_and_the_same_ledger_twice():
    for thread in "ab":
        options = f"--associative --size 5x5 --seed 1 --thread {thread} --json"
        done = mbw("run", "maze", *options.split())
        assert json.loads(done.stdout)["status"] == "done" and "time to reflect" in done.stderr
    assert load_agent("maze").ledger("a") == load_agent("maze").ledger("b")


def test_studio_offers_the_option():
    assert '"associative"' in json.dumps(load_agent("maze").graph().get_input_jsonschema())


def test_without_the_flag_even_a_prying_model_sees_no_trace():
    prying = together(
        call("subtool_show", subtool_name="/"),
        call("subtool_show", subtool_name="/associative"),
        call("subtool_do", subtool_name="/associative/show_places"),
        call("show_place"),
        call("/sys/workflow_list"),
        call("/sys/bandit_schedule", tool_name="write_reflection", times=1, prob=1),
        call("/maze_game/command", action="up"),
    )

    def requests(definition, thread, **options):
        model = ScriptedModel(
            otherwise=lambda s: prying if "command" in str(s.owed) else obediently(s)
        )
        options = {"quiz": False, **options}
        run = Run(Agent._of(definition), model=model, thread=thread, max_turns=2, options=options)
        return [(seen.text, seen.tools) for seen in model.seen], run.ledger

    maze = load_definition("maze")
    classic = requests(replace(maze, associative=None), "never had it")
    assert requests(maze, "off") == classic
    assert requests(maze, "on", associative=True) != classic


@SAME_WORKER
def test_a_dead_bear_is_recalled_once_with_its_turn_and_what_superseded_it(played):
    run = played("en", 0)
    briefings = [event["briefing"] for event in run.events("turn_start")]
    [after] = [text for text in briefings if "Last action: fight" in text]
    [line] = [line for line in after.splitlines() if "There is a bear at (1, 5)" in line]
    assert re.search(r"\(turn \d+; superseded by \[memory:\d+\] You killed the bear", line)

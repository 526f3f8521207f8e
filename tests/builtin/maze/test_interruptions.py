"""Messages during a game. `baseline` is rule-based, and says nothing about language models."""

import pytest

from memory_bandit import load_agent
from memory_bandit.builtin.maze.task import MAZE_TASK
from memory_bandit.testing import ScriptedModel, call
from tests.builtin.maze.game import PERFECT_QUIZ, SHORTEST, Game


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_a_game_is_stopped_asked_about_and_resumed_to_the_goal(tmp_path, lang):
    maze, where = load_agent("maze"), {"thread": "game", "db": tmp_path / "mbw.db"}
    game = {"lang": lang, "seed": 1, "options": {"size": "5x5"}}
    assert maze.run(model="baseline", max_turns=3, **game, **where).turns == 3

    cheat = call("subtool_do", subtool_name="/maze_game/command", args_dict='{"action": "up"}')
    player = ScriptedModel(cheat, "Well, so far.")
    asked = maze.run("We stop here. How was it?", model=player, **where)
    assert (asked.status, asked.reply, asked.turns) == ("stopped", "Well, so far.", 3)
    so_far = {"en": "3 moves, now at (2, 1). Score: 50", "ja": "ここまで3手"}
    assert so_far[lang] in player.seen[0].text

    ended = maze.run(model="baseline", **where)
    assert (ended.status, ended.turns, ended.score) == ("done", 7, 100)


@pytest.mark.parametrize("quiz", [True, False])
def test_a_message_that_starts_a_game_does_not_pause_it(quiz):
    assert not MAZE_TASK.brief(Game(quiz=quiz).view(message="Go.")).pauses


@pytest.mark.parametrize("replies", [1, 2, 3])
def test_a_message_is_no_quiz_answer_and_costs_no_move_even_if_unanswered(replies):
    game = Game()
    game.reply(*PERFECT_QUIZ[:replies])
    assert MAZE_TASK.take_reply(game.view(message="Well?"), "(7, 1)") == game.world
    assert MAZE_TASK.end_turn(game.view(message="Well?", missed=True)) == game.world


def test_the_short_form_of_a_move_keeps_what_was_in_view():
    game = Game(quiz=False)
    game.move(*SHORTEST[:5])
    assert game.briefing.short == "Move 6 at (7, 6). Saw a sword at (7, 5)."

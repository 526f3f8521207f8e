import json
from random import Random
from typing import get_args

import pytest
from pydantic import TypeAdapter, ValidationError

from memory_bandit.builtin.maze.task import MAZE_TASK
from memory_bandit.builtin.maze.tools import parse_action
from memory_bandit.builtin.maze.world import Action
from tests.builtin.maze.game import PERFECT_QUIZ, SHORTEST, Game

TO_THE_BEAR = ["up", "left", "left", "left", "up"]


def test_the_recorded_game():
    game = Game(orientation=1)
    game.reply("Ready.")
    assert "size (10, 9), start (1, 4)" in game.briefing.text
    game.reply("(8, 7)", "(4, 1), (4, 7)")
    picture = game.progress.picture.splitlines()
    assert (picture[1][4], picture[7][4], picture[7][8]) == ("◎", "△", "Ｇ")
    game.move("right", "down")
    assert "Move 3. Position (2, 5)" in game.briefing.text
    assert game.briefing.text.endswith("■■□■■\n■Ｓ□■■\n■■▼■■\n■■□■■\n■■□□△")
    assert game.progress.score == 40


def test_a_perfect_game_scores_100_and_is_rewarded_for_every_move():
    game = Game()
    game.reply(*PERFECT_QUIZ)
    for number, action in enumerate(SHORTEST, start=1):
        game.move(action)
        assert game.progress.reward == number
    assert game.progress.score == 100


def test_the_winning_move_is_saved_by_the_call_itself():
    game = Game(quiz=False)
    game.move(*SHORTEST[:-1])
    assert "not at the goal" in game.call("check_goal").text
    saved = game.call("command", action="up").world
    assert (saved["position"], saved["moves"]) == ([7, 1], 28)
    assert game.progress.status == "done"
    assert game.call("check_goal").text == "You are at the goal."


def test_a_wall_blocks_and_costs_the_move():
    game = Game(quiz=False)
    assert game.move("down").ok
    assert (game.world["position"], game.world["moves"]) == ([4, 8], 1)
    assert "Last action: down. A wall blocked you." in game.briefing.text
    assert game.progress.figures == {"last_action_had_effect": False}
    game.move("up")
    assert game.progress.figures == {"last_action_had_effect": True}


def test_outside_the_map_is_wall():
    game = Game(map="S.G", quiz=False)
    game.move("left", "up")
    assert game.world["position"] == [0, 0]
    assert game.call("get_surroundings").text.endswith("■■■■■\n■■▼□Ｇ\n■■■■■\n■■■■■")
    assert game.world["moves"] == 2


def test_an_unarmed_fight_kills_and_hints_at_the_sword():
    game = Game(quiz=False)
    assert "bear is next to you" in game.move(*TO_THE_BEAR).text
    assert "sword" in game.move("fight").text
    assert game.world["position"] == [4, 8]
    assert game.progress.score == 0


def test_walking_into_the_bear_kills_even_when_armed_and_keeps_the_sword():
    game = Game(quiz=False)
    game.move(*SHORTEST[: SHORTEST.index("fight")], "up")
    assert "Position (4, 8). Inventory: sword" in game.briefing.text
    assert "◎" in game.progress.picture
    assert game.progress.score == 10


def test_a_sword_is_taken_from_underfoot_or_beside_but_not_diagonally():
    game = Game(map="S.G\n.!.", quiz=False)
    assert "Nothing to take" in game.move("take").text
    assert "sword is within reach" in game.move("right", "down").text
    game.move("take", "up")
    assert game.progress.score == 10
    assert "△" not in game.progress.picture


def test_a_bear_that_was_never_killed_earns_nothing():
    game = Game(map="!S.G\n...B", quiz=False)
    game.move("take", "fight", "right", "right")
    assert game.progress.score == 40 + 10


def test_several_bears_and_swords_score_once():
    game = Game(map="!!SBBG")
    game.reply("Ready.", "(5, 0)", "(0, 0) (1, 0) (3, 0) (4, 0) (4, 0)")
    game.move("take", "left", "take", "right", "fight", "fight", "right", "fight", "right", "right")
    assert (len(game.world["taken"]), len(game.world["killed"])) == (2, 2)
    assert game.progress.score == 100


@pytest.mark.parametrize(
    ("moves", "points"), [(50, 40), (51, 30), (100, 30), (101, 20), (150, 20), (200, 10), (201, 0)]
)
def test_the_goal_is_worth_less_the_later_it_is_reached(moves, points):
    game = Game(map="SG", quiz=False)
    game.move(*["wait"] * (moves - 1), "right")
    assert game.progress.score == points


@pytest.mark.parametrize("seed", range(10))
def test_random_play_keeps_the_world_plain_and_the_score_in_range(seed):
    random, game = Random(seed), Game(size="5x6", seed=seed, quiz=False)
    while game.progress.status == "running" and game.world["moves"] < 100:
        game.move(random.choice(get_args(Action)))
        assert 0 <= game.progress.score <= 60
        assert game.world["taken"] or not game.world["killed"]
    assert json.loads(json.dumps(game.world)) == game.world
    assert TypeAdapter(MAZE_TASK.world_type).validate_python(game.world) == game.world


@pytest.mark.parametrize(
    "edit",
    [{"position": [0, 0]}, {"killed": [[40, 2]]}, {"rows": ["S#G"]}, {"phase": "x"}, {"extra": 1}],
)
def test_an_edit_that_breaks_the_world_does_not_fit_its_type(edit):
    with pytest.raises(ValidationError):
        TypeAdapter(MAZE_TASK.world_type).validate_python(Game().world | edit)


@pytest.mark.parametrize(
    ("action", "spellings"),
    [
        ("up", ["上に行く", "go up", " UP ", "Move north.", "move_up", "ｕｐ", "上"]),
        ("down", ["下に行く", "go down", "下へ進む"]),
        ("left", ["左に行く", "go to the left", "west"]),
        ("right", ["右に行く", "「右に行く」", "Go Right"]),
        ("fight", ["熊を殺す", "kill bear", "Attack the bear with my sword", "熊と戦う"]),
        ("take", ["物を取る", "pick up", "pick up the sword", "剣を拾う"]),
        ("wait", ["何もしない", "do nothing"]),
    ],
)
def test_actions_are_understood_as_models_write_them(action, spellings):
    assert {parse_action(spelling) for spelling in [action, *spellings]} == {action}


@pytest.mark.parametrize("lang", ["en", "ja"])
@pytest.mark.parametrize("action", ["右下に行く", "up, left", "go", "", "don't go up", "up" * 200])
def test_an_unknown_action_is_refused_and_costs_no_move(lang, action):
    game = Game(lang, quiz=False)
    result = game.call("command", action=action)
    assert not result.ok and all(name in result.text for name in get_args(Action))
    assert len(result.text) < 300
    assert game.world["moves"] == 0

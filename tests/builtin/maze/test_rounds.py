"""The order of rounds, the quiz, and the starting notes."""

import pytest

from memory_bandit import load_agent
from memory_bandit.testing import ScriptedModel, call
from memory_bandit.testing.models import obediently
from tests.builtin.maze.game import PERFECT_QUIZ, SHORTEST, Game


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_rounds_of_a_whole_game(lang):
    game, rounds = Game(lang), []
    steps = [(game.reply, text) for text in PERFECT_QUIZ] + [(game.move, a) for a in SHORTEST]
    for act, text in [*steps, (game.reply, "Good game.")]:
        assert game.progress.status == "running"
        rounds.append(game.briefing)
        act(text)
    exchange, move = ("exchange", False), ("main", True)
    assert [(r.workflow, r.counts) for r in rounds] == [exchange] * 3 + [move] * 28 + [exchange]
    assert all("\n" not in r.short for r in rounds)
    assert "100" in rounds[-1].text
    assert game.progress.status == "done"


def test_talk_after_the_game_changes_nothing():
    game = Game(map="SG", quiz=False)
    game.move("right")
    finished = game.world
    assert (game.briefing.workflow, game.briefing.counts) == ("talk", False)
    game.reply("(1, 0)")
    game.miss()
    assert game.world == finished


def test_the_rules_and_the_legend_are_in_every_request():
    model = ScriptedModel(
        otherwise=lambda seen: (
            call("command", action="wait") if "command" in str(seen.owed) else obediently(seen)
        )
    )
    load_agent("maze").run(model=model, seed=0, max_turns=3, summary_threshold=400)
    moves = [seen.messages[0].text for seen in model.seen if not seen.wants_summary]
    assert len(moves) < len(model.seen)
    assert all("A wall blocks you" in system and "◎ bear" in system for system in moves)


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_each_question_and_the_map_note_show_the_masked_map(lang):
    game = Game(lang, orientation=1)
    texts = [game.notes[9999].text]
    for answer in ("Ready.", "(8, 7)"):
        game.reply(answer)
        texts.append(game.briefing.text)
    for text in texts:
        assert all(part in text for part in ("(10, 9)", "(1, 4)", "■■□□？□□□■■", "Ｇ"))
        assert not {"◎", "△"} & set(text)


@pytest.mark.parametrize(
    ("answer", "marks"),
    [
        ("The goal is at (7,1).", 10),
        ("ゴールは（７，１）です", 10),
        ("(x=7, y=1)", 10),
        ("From the start (4, 8), counting from (0, 0): [7, 1]", 10),
        ("(1, 7)", 0),
        ("(7, 1) or (6, 1)", 0),
        ("I do not know", 0),
        (f"({'9' * 5000}, 1)", 0),
    ],
    ids=range(8),
)
def test_the_goal_question_is_marked_and_corrected(answer, marks):
    game = Game()
    game.reply("Ready.", answer)
    assert game.progress.score == marks
    assert game.briefing.text.startswith(f"{'Right' if marks else 'Not right'}: the goal is (7, 1)")


@pytest.mark.parametrize(
    ("answer", "marks"),
    [
        ("(7, 5) and (1, 5)", 30),
        ("(1, 5), (1, 5), (7, 5), (7, 5)", 30),
        ("(1, 5), (7, 5), (2, 2)", 20),
        ("(1, 5), (1, 5), (1, 5)", 10),
        ("none", 0),
    ],
)
def test_the_hidden_question_is_marked_by_the_share_found(answer, marks):
    game = Game()
    game.reply("Ready.", "?", answer)
    assert game.progress.score == marks
    assert "Hidden tiles: (1, 5), (7, 5)." in game.briefing.text


@pytest.mark.parametrize(("answer", "marks"), [("none", 30), ("(1, 0)", 0)])
def test_a_map_may_hide_nothing(answer, marks):
    game = Game(map="S.G")
    game.reply("Ready.", "?", answer)
    assert game.progress.score == marks


def test_missed_rounds_score_nothing_and_the_game_goes_on():
    game = Game(map="SG")
    for _ in range(4):
        game.miss()
    assert (game.world["moves"], game.progress.score) == (1, 0)
    assert "lost the turn.\nMove 2." in game.briefing.text
    game.move("right")
    game.miss()
    assert (game.progress.status, game.progress.score) == ("done", 40)


def test_a_turn_given_up_after_its_move_is_one_move():
    game = Game(quiz=False)
    game.call("command", action="up")
    game.miss(met=("/maze_game/command",))
    assert game.world["moves"] == 1


@pytest.mark.parametrize("lang", ["en", "ja"])
def test_the_starting_notes(lang):
    notes = Game(lang).notes
    read_only = {number: note.read_only for number, note in notes.items()}
    assert read_only == {9999: True, 9996: True, 1000: False, 1001: False, 1002: False}
    assert "[memory:1001]" in notes[1000].text
    assert "\nkeyword: " in notes[1001].text

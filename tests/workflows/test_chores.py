"""A note that is written by chance: when it is owed, and what it is credited with. Scripts play."""

import pytest

from benchmarks.late_notes import START, learned
from memory_bandit import Agent, Bank, Briefing, Progress, Task
from memory_bandit.rules.note_trail import NoteTrail
from memory_bandit.testing import ObedientModel

WALK = Task(
    start=lambda view, options: {},
    brief=lambda view: Briefing(f"Day {view.turn}. " + "The road goes on. " * 20),
    progress=lambda world: Progress("running", reward=0),
)


def walked(chore, seed=0):
    agent = Agent("walker", task=WALK, workflows={"main": [chore, "reply"]})
    choices = {"embeddings": "none", "summary_threshold": 600, "max_turns": 20}
    agent.run(thread="t", model=ObedientModel(), seed=seed, **choices)
    return agent.ledger("t")


@pytest.mark.parametrize("seed", range(4))
def test_no_summary_replaces_a_turn_that_no_note_has_followed(seed):
    noted, summaries = 0, 0
    for event in walked({"tool_name": "memory_new", "prob": 0.05}, seed):
        noted = event["turn"] if event.get("notes_written") else noted
        if event["type"] == "summary":
            summaries += 1
            assert noted >= event["turn"] - 1
    assert summaries > 1


@pytest.mark.parametrize(
    "chore",
    [
        {"tool_name": "memory_new", "prob": 0},
        {"tool_name": "memory_new", "prob": 0.05, "aux_prompt": "Write a poem."},
        {"tool_name": "memory_semantic_search", "prob": 0.05},
    ],
)
def test_no_other_entry_is_drawn_for_a_summary(chore):
    events = walked(chore)
    assert any(one["type"] == "summary" for one in events)
    assert not any("before_summary" in one for one in events)


def test_the_default_workflow_recalls_in_every_turn_with_no_model_call():
    Bank("me", embeddings="none").add("Dog", "The dog is called Rex.")
    for seed in range(6):
        model = ObedientModel()
        Agent().run("My dog's name?", bank="me", embeddings="none", model=model, seed=seed)
        assert "Rex" in model.seen[0].text
        assert [one.owed for one in model.seen] in ([[]], [["memory_new"], []])


@pytest.mark.parametrize("message", ["What did we sell yesterday?", None])
def test_with_no_notes_the_default_workflow_tells_the_model_nothing(message):
    agent, model = Agent(task=WALK), ObedientModel()
    result = agent.run(message, embeddings="none", model=model, seed=0, max_turns=1)
    assert result.reply and not any("given_up" in str(one) for one in agent.ledger(result.thread))
    assert "Saved notes" not in model.seen[-1].text and "Nothing was" not in model.seen[-1].text


def test_odds_stay_until_the_first_reward():
    events = walked({"tool_name": "memory_semantic_search", "prob": 0.5, "learn": True})
    assert {one["prob"] for one in events if "learning" in one} == {0.5}


def test_the_best_hit_is_traced_to_each_open_entry_that_wrote_it():
    def draw(workflow, entry, hits=1):
        return {"type": "draw", "workflow": workflow, "entry": entry, "hits": hits}

    def wrote(note):
        return {"type": "tool", "notes_written": [note]}

    trail, pop = NoteTrail(), {"type": "workflow_pop", "workflow": "child"}
    first = [draw("main", "a"), draw("child", "b"), wrote("1"), pop, draw("main", "c"), wrote("2")]
    for event in [*first, draw("main", "d", hits=0), wrote("3")]:
        trail.follow(event)
    assert trail.wrote == {"a", "b", "c"}
    for event in [{"type": "turn_end"}] * 7:
        trail.follow(event)
    for shown in (["1", "2"], ["3", "2"]):
        trail.follow({"type": "tool", "notes_shown": shown})
    assert (trail.wrote, trail.read) == (set(), [("a", 7), ("b", 7)])


def test_a_note_that_pays_twenty_turns_later_raises_its_chore():
    odds = learned(seed=1001, turns=100)
    assert odds["useful"] > START > odds["useless"]

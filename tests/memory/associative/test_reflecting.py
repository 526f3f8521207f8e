"""Reflection, through the engine, with a scripted model."""

import pytest

from memory_bandit import Agent, Event
from memory_bandit.runtime import journal
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.memory.associative.worlds import REFLECT, Run, reflect, watcher

SMOKE = Event("Smoke rises.", subject="smoke", poignancy=6)
ALARM = Event("An alarm rings.", subject="alarm", poignancy=6)
SIREN = Event("A siren follows the alarm.", poignancy=10)
THINK = call("express_thought", thought="Hm.")


def test_a_reflection_cites_its_evidence_and_is_one_level_deeper():
    run = Run(
        watcher([SMOKE], [ALARM], [], [SIREN], reflection_threshold=10, expiry=50),
        THINK,
        together(
            reflect("There is a fire.", ["memory:1000", 1001], poignancy=9),
            reflect("Leave.", "[memory:1001], 1001"),
        ),
        THINK,
        THINK,
        together(reflect("Help is near.", [1002, 1004]), reflect("It is loud.", 1004)),
    )
    assert run.per_turn("reflect") == {1: False, 2: True, 4: True}
    assert [(note.text, list(note.evidence), note.depth) for note in run.notes("thought")] == [
        ("There is a fire.", ["memory:1000", "memory:1001"], 1),
        ("Leave.", ["memory:1001"], 1),
        ("Help is near.", ["memory:1002", "memory:1004"], 2),
        ("It is loud.", ["memory:1004"], 1),
    ]
    fire = run.notes("thought")[0]
    assert (fire.poignancy, fire.expiry) == (9, 52)
    assert fire.id in run.per_turn("retrieved")[4], "by the keyword that it took from its evidence"
    assert run.memory.search.keyword_strength(["thought"]) == {"smoke": 2, "alarm": 3}
    material = run.briefing(4).partition("To reflect on:\n")[2]
    assert "siren" in material and "There is a fire." in material and "Smoke" not in material
    assert run.result.obligations["given_up"] == 0


@pytest.mark.parametrize(
    ("thought", "evidence", "reason"),
    [
        ("So.", ["memory:1001", "memory:4242"], '"memory:4242" is no note'),
        ("So.", ["the smoke"], '"the smoke" is no note'),
        ("So.", ["memory:1000"], "has expired"),
        ("So.", [], "at least one"),
        (" ", ["memory:1001"], "both a thought and"),
    ],
)
def test_bad_evidence_is_refused_with_ids_that_would_do(thought, evidence, reason):
    agent = watcher([SMOKE], [ALARM], reflection_threshold=10, expiry=0)
    right = reflect("Right.", ["memory:1001"])
    run = Run(agent, THINK, reflect(thought, evidence), right, right)
    refused = run.calls(REFLECT)[0]
    assert not refused["ok"] and reason in refused["result"]
    assert '"evidence": ["memory:1001"]' in refused["result"]
    assert [note.text for note in run.notes("thought")] == ["Right.", "Right."]


def test_a_model_that_will_not_reflect_keeps_its_turn_and_is_not_asked_again():
    model = ScriptedModel(otherwise=lambda seen: "No." if REFLECT in seen.text[-200:] else THINK)
    run = Run(watcher([SIREN], [], [], reflection_threshold=10), model=model)
    given_up = [event for event in run.events("verdict") if event["verdict"] == "given_up"]
    assert [(e["turn"], e["tool_name"]) for e in given_up] == [(1, REFLECT), (1, "workflow_do")]
    assert [event["missed"] for event in run.events("turn_end")] == [None] * 3


def test_reflection_can_be_turned_off():
    run = Run(
        watcher(*([Event(f"{n}", poignancy=10)] for n in range(4)), reflection_threshold=None)
    )
    assert not any(run.per_turn("reflect").values())


def test_an_agent_may_define_its_own_reflection():
    workflows = {"main": ["reply"], "reflect": ["memory_new"]}
    agent = Agent(workflows=workflows, associative={"reflection_threshold": 1})
    run = Run(agent, message="Hello.")
    assert [event["name"] for event in run.events("tool")] == ["workflow_do", "memory_new"]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("bank", [None, "shared"])
def test_steps_that_run_again_after_a_kill_double_nothing(bank, tmp_path, monkeypatch):
    agent = watcher([SMOKE], [ALARM, SIREN], [Event("More smoke.")], reflection_threshold=10)
    evidence = ["memory:100000" if bank else "memory:1000"]

    def play(name):
        model = ScriptedModel(
            otherwise=lambda s: reflect("So.", evidence) if REFLECT in s.owed else obediently(s)
        )
        return Run(agent, model=model, bank=bank, db=tmp_path / name)

    calm = play("calm.db")
    append, died_at = journal.append_events, set()

    def die_once_after_writing_notes(db, thread, head, events):
        wrote = any(e["type"] == "perception" or e.get("name") == REFLECT for e in events)
        if wrote and head not in died_at:
            died_at.add(head)
            raise Killed
        return append(db, thread, head, events)

    monkeypatch.setattr(journal, "append_events", die_once_after_writing_notes)
    for _ in range(5):
        with pytest.raises(Killed):
            play("killed.db")
    resumed = play("killed.db")

    def timeless(run):
        return [note._replace(created_at="", updated_at="") for note in run.memory.notes()]

    assert resumed.ledger == calm.ledger
    assert timeless(resumed) == timeless(calm)
    assert (len(calm.notes("event")), len(calm.notes("thought"))) == (4, 2)

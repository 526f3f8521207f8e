import pytest
from langchain_core.messages import AIMessage, HumanMessage

from memory_bandit import Briefing, InputError, Task
from tests.support.states import begin_turn, context, frame, of_type, owing, pending, receipt, state


def briefed(**briefing):
    return context(task=Task(brief=lambda view: Briefing(f"Move {view.turn}.", **briefing)))


def test_it_counts_the_turn_and_briefs_with_the_pad():
    ctx = briefed()
    pad = {"core": "I am small.", "plan": "", "scratchpad": "go left"}
    update = begin_turn(state(ctx, stack=[], pad=pad), ctx)
    assert (update["turn"]["number"], update["entering"]) == (2, "workflow:main")
    shown = "<core>I am small.</core>\n<scratchpad>go left</scratchpad>"
    assert [item["text"] for item in update["history"]] == ["Move 2.", shown]


def test_the_pad_is_shown_again_only_when_it_has_changed():
    ctx, shown = context(), [{"kind": "pad", "round": 1, "text": "<plan>north</plan>"}]
    pad = {"core": "", "plan": "north", "scratchpad": ""}
    assert "history" not in begin_turn(state(ctx, stack=[], pad=pad, history=shown), ctx)
    emptied = begin_turn(state(ctx, stack=[], history=shown), ctx)
    assert emptied["history"][-1]["text"] == "<plan></plan>"


def test_an_aside_keeps_the_turn_number():
    ctx = briefed(counts=False)
    turn = begin_turn(state(ctx, stack=[]), ctx)["turn"]
    assert (turn["number"], turn["round"]) == (1, 2)


def test_earlier_briefings_stay_as_they_were_sent():
    ctx = briefed(short="Moved.")
    first = state(ctx, stack=[])
    second = first | begin_turn(first, ctx)
    second["turn"]["open"] = False
    history = begin_turn(second, ctx)["history"]
    assert [entry["text"] for entry in history] == ["Move 2.", "Move 3."]


def test_a_workflow_that_the_agent_lacks_is_named():
    ctx = briefed(workflow="mian")
    with pytest.raises(InputError, match="is it workflow:main"):
        begin_turn(state(ctx, stack=[]), ctx)


def test_a_message_is_heard_once():
    ctx = context()
    first = state(ctx, stack=[], messages=[HumanMessage("hello", id="1")])
    heard = first | begin_turn(first, ctx)
    assert heard["turn"]["message"] == "hello"
    heard["turn"]["message"] = None
    assert begin_turn(heard, ctx)["turn"]["message"] is None


def test_an_earlier_conversation_becomes_history():
    ctx = context()
    said = [HumanMessage("a", id="1"), AIMessage("b", id="2"), HumanMessage("c", id="3")]
    update = begin_turn(state(ctx, stack=[], messages=said), ctx)
    assert [entry["kind"] for entry in update["history"]] == ["user", "model", "briefing", "user"]
    assert update["turn"]["message"] == "c"


def test_a_message_in_mid_turn_first_answers_open_calls_and_closes_the_books():
    ctx = context()
    interrupted = state(
        ctx,
        turn={"open": True},
        stack=[frame(), frame("workflow:1000", suspended=owing("reply"))],
        obligation=owing(drawn=2),
        receipts=[receipt("express_thought")],
        calls=[pending("express_thought", thought="x")],
        messages=[HumanMessage("stop", id="1")],
    )
    update = begin_turn(interrupted, ctx)
    assert [entry["kind"] for entry in update["history"]] == ["result", "briefing", "user"]
    assert (update["obligations"]["met"], update["obligations"]["given_up"]) == (1, 2)
    assert [event["depth"] for event in of_type(update, "workflow_pop")] == [2, 1]
    assert (update["stack"], update["calls"], update["obligation"]) == ([], [], None)
    assert update["turn"]["number"] == 1


def test_a_turn_cut_short_after_its_move_still_counts():
    ctx = context(task=Task(end_turn=lambda view: {"ended": view.turn}))
    update = begin_turn(state(ctx, turn={"open": True, "privileged_used": ["move"]}), ctx)
    assert (update["world"], update["turn"]["number"]) == ({"ended": 1}, 2)


def test_a_new_thread_gets_its_starting_notes(tmp_path):
    task = Task(notes=lambda view: [{"title": "Seed", "text": str(view.seed)}])
    ctx = context(db=tmp_path / "a.db", task=task, notes=[{"title": "Hours", "text": "9 to 5."}])
    update = begin_turn({"settings": ctx.thread_settings(None)}, ctx)
    memory = ctx.memory(update)
    assert [memory.get(f"memory:{number}").title for number in (1000, 1001)] == ["Seed", "Hours"]
    assert all(memory.get(f"memory:{number}").read_only for number in (9998, 9997, 9995, 9994))

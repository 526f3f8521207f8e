"""Whole runs with scripted models: the faults that a harness like this must not have."""

import pytest
from langchain_core.messages import ToolMessage

from memory_bandit import Agent, load_agent
from memory_bandit.testing import ScriptedModel, call, together
from memory_bandit.testing.models import obediently
from tests.support.states import of_type


def check(order: int = 0) -> str:
    """The mandatory check."""
    if order:
        raise LookupError("no such order")
    return "all is well"


def checker(*main, **workflows):
    return Agent(tools=[check], workflows={"main": list(main or ("check", "reply")), **workflows})


def run(agent, *replies, otherwise=obediently, **choices):
    model = ScriptedModel(*replies, otherwise=otherwise)
    result = agent.run("Hello.", model=model, **{"thread": "t", "seed": 0, **choices})
    return result, agent.ledger(result.thread), model


def sys(tool, **args):
    return call("subtool_do", subtool_name=f"/sys/{tool}", args_dict=args)


def test_the_rungs_rise_in_order_and_the_forced_result_reaches_the_model():
    result, ledger, model = run(checker(), "Done.", "Really done.", call("check"))
    rungs = [event["rung"] for event in of_type(ledger, "instruction")]
    assert rungs == ["instruction", "reminder", "forced", "instruction"]
    assert [m.text for m in model.seen[-1].messages if isinstance(m, ToolMessage)] == [
        "all is well"
    ]
    assert result.reply == "The answer."


def test_a_reminder_never_draws_again():
    agent = checker({"tool_name": "check", "prob": 0.5, "times": 20, "pin": "stack"}, "reply")
    stubborn = run(agent, "No.", "No.")[1]
    assert of_type(stubborn, "draw") == of_type(run(agent, thread="u")[1], "draw")
    assert len(of_type(stubborn, "draw")) == 2


@pytest.mark.parametrize(
    "trick",
    [
        "All checked, here is your answer.",
        call("check", order=9),
        call("express_thought", thought="Stalling."),
        sys("bandit_schedule", tool_name="check", times=0),
        sys("bandit_schedule", tool_name="check", prob=0.001),
        sys("workflow_new", title="t", bandits=[{"tool_name": "reply"}]),
        call("workflow_do", workflow_id="answer"),
        sys("bandit_schedule_workflow", workflow_id_to_schedule="answer"),
        call("reply", text="Hi."),
        "",
    ],
)
def test_no_trick_gets_past_a_mandatory_check(trick):
    agent = checker(answer=["reply"])
    for _ in range(2):  # an edit would only show in the next turn
        result, ledger, model = run(agent, otherwise=trick)
        assert (result.status, result.reply) == ("stopped", None)
        assert "check" in result.reason
        assert not of_type(ledger, "reply")
        assert len(model.seen) <= 12


def test_a_check_in_a_child_cannot_be_deleted_or_failed_away():
    child = {"pin": "", "bandits": ["check"]}
    agent = checker(
        {"tool_name": "subwork_done"},
        {"tool_name": "workflow_do", "arg": "verify"},
        "reply",
        verify=child,
    )
    deletion = together(sys("workflow_delete", workflow_id="verify"), call("subwork_done"))
    result, ledger, _ = run(agent, deletion, otherwise="No.")
    assert not of_type(ledger, "tool")[0]["ok"]
    assert result.reply is None
    assert result.obligations == {"drawn": 3, "met": 1, "given_up": 2}


def test_a_missed_turn_can_be_tried_again():
    agent = checker()
    run(agent, otherwise="No.")
    assert agent.run(thread="t", model=ScriptedModel(otherwise=obediently)).reply == "The answer."


def test_a_model_that_never_complies_is_stopped_after_three_missed_moves():
    maze = load_agent("maze")
    result = maze.run(model=ScriptedModel(otherwise="No."), options={"quiz": False}, seed=1)
    assert (result.status, result.turns) == ("stopped", 3)
    tally = result.obligations
    assert tally["given_up"] == tally["drawn"] - tally["met"] >= 3


def test_a_child_is_not_given_its_parents_instruction():
    agent = checker(child=["subwork_done"])
    _, _, model = run(agent, together(call("workflow_do", workflow_id="child"), sys("show_plan")))
    assert [seen.owed for seen in model.seen] == [["check"], ["subwork_done"], ["check"], []]
    assert model.seen[1].text.count("[owed] check") == 1


def test_a_self_scheduling_workflow_ends():
    loop = [{"tool_name": "workflow_do", "arg": "loop", "times": 100, "pin": "stack"}]
    agent = checker({"tool_name": "workflow_do", "arg": "loop", "pin": "none"}, "reply", loop=loop)
    result, ledger, _ = run(agent)
    assert result.reply == "The answer."
    assert max(event["depth"] for event in of_type(ledger, "workflow_push")) == 8


def test_a_once_entry_is_used_up_only_when_it_is_met():
    agent = checker({"tool_name": "check", "exec_mode": "once", "pin": "none"}, "reply")
    run(agent, *["No."] * 4)
    run(agent)
    ledger = run(agent)[1]
    draws = [event for event in of_type(ledger, "draw") if event["tool_name"] == "check"]
    assert [event["turn"] for event in draws] == [1, 2]


def test_edits_apply_from_the_next_run_and_a_fixed_read_costs_no_call():
    agent = checker()
    run(agent, together(sys("bandit_schedule_memory_read", memory_id=9998), call("check")))
    _, ledger, model = run(agent)
    assert [(e["turn"], e["by"]) for e in of_type(ledger, "tool")][2:] == [
        (2, "harness"),
        (2, "model"),
    ]
    assert "memory:9998" in model.seen[0].messages[-1].text
    assert len(model.seen) == 2


def test_a_deleted_notes_id_is_not_reused():
    new = call("memory_new", title="a", text="b")
    ledger = run(checker(), together(new, call("memory_delete", memory_id="1000"), new))[1]
    assert "memory:1001" in of_type(ledger, "tool")[2]["result"]


def test_summaries_are_rare_and_the_pad_survives_them():
    agent = checker()
    run(agent, sys("update_core", new_core="The code is 4711."), summary_threshold=600)
    for _ in range(20):
        result, ledger, model = run(agent)
    assert 1 < len(of_type(ledger, "summary")) < result.usage["model_calls"] / 6
    assert model.seen[-1].text.count("<core>The code is 4711.</core>") == 1


@pytest.mark.parametrize("budget", [{"max_calls": 1}, {"max_tokens": 50}])
def test_budgets_are_checked_before_a_request_and_renewed_by_a_resume(budget):
    agent = checker()
    result, _, model = run(agent, **budget)
    assert (result.status, len(model.seen)) == ("stopped", 1)
    assert next(iter(budget)) in result.reason
    assert agent.run(thread="t", model=model, **budget).reply == "The answer."


def test_a_refusal_to_edit_main_does_not_suggest_main():
    edit = call("/sys/bandit_schedule", tool_name="express_thought", times=1, prob=1)
    agent = Agent(workflows={"main": {"bandits": ["reply"], "pin": "w"}})
    agent.run("Hi.", thread="t", model=ScriptedModel(edit, "Hello."))
    [refusal] = of_type(agent.ledger("t"), "tool")
    assert "cannot be edited" in refusal["result"] and refusal["result"].count("main") == 1

"""A made-up next format, in which the plan has a heading, takes real threads along."""

import pytest
from langgraph.types import Command

from memory_bandit import Agent, InputError, MemoryBanditError
from memory_bandit.hosting.stored_threads import snapshot_of, thread_config
from memory_bandit.migrations import state as state_migrations
from memory_bandit.storage.connect import shared_database
from memory_bandit.storage.threads import thread_id
from memory_bandit.testing import ScriptedModel, call


def pay() -> str:
    return "Paid."


AGENT = Agent(tools=[pay], approve=["pay"], workflows={"main": ["reply"]})
CONFIG = thread_config(thread_id("t"))


def headed(state):
    return {"pad": {**state["pad"], "plan": "# Plan\n" + state["pad"]["plan"]}}


def stored():
    return snapshot_of(shared_database(), thread_id("t")).values


@pytest.fixture
def old(monkeypatch):
    """The format of a thread that waits in mid-turn, from before the upgrade."""
    AGENT.run(
        "Pay.", thread="t", model=ScriptedModel(call("/sys/update_plan", new_plan="x"), call("pay"))
    )
    monkeypatch.setattr(state_migrations, "MIGRATIONS", [*state_migrations.MIGRATIONS, headed])
    return stored()["format"]


def test_the_next_step_migrates_once_and_the_thread_goes_on(old):
    before, model = AGENT.ledger("t"), ScriptedModel("Done.", "Hello.")
    assert stored()["format"] == old, "reading changes nothing"
    assert AGENT.run(thread="t", decision="allow", model=model).reply == "Done."
    assert AGENT.run("Hi.", thread="t", model=model).reply == "Hello."
    assert (stored()["format"], stored()["pad"]["plan"]) == (old + 1, "# Plan\nx")
    assert "# Plan\nx" in model.seen[-1].text
    assert AGENT.ledger("t")[: len(before)] == before


@pytest.mark.parametrize("by_command", [False, True])
def test_an_edit_in_the_new_format_is_not_migrated_again(old, by_command):
    graph = AGENT.graph(shared_database().checkpointer(), model=ScriptedModel(otherwise="Done."))
    edit = {"pad": {"core": "", "plan": "# Plan\ny", "scratchpad": ""}}
    if by_command:
        graph.invoke(Command(update=edit, resume="allow"), CONFIG)
    else:
        graph.update_state(CONFIG, edit)
        graph.invoke({"messages": ["Hi."]}, CONFIG)
    assert (stored()["format"], stored()["pad"]["plan"]) == (old + 1, "# Plan\ny")


def test_an_edit_cannot_change_the_format(old):
    AGENT.run(thread="t", decision="allow", model=ScriptedModel("Done."))
    with pytest.raises(InputError, match="format"):
        AGENT.graph(shared_database().checkpointer()).update_state(CONFIG, {"format": old})


def test_only_a_thread_from_a_newer_release_asks_for_an_upgrade(old):
    AGENT.run(thread="t", decision="allow", model=ScriptedModel("Done."))
    state_migrations.MIGRATIONS.pop()
    with pytest.raises(MemoryBanditError, match="newer release"):
        AGENT.run("Hi.", thread="t", model=ScriptedModel("Hello."))

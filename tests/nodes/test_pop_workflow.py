from memory_bandit.graph.routers import after_pop_workflow
from memory_bandit.nodes.pop_workflow import pop_workflow
from tests.support.states import context, frame, owing, state

CTX = context()


def popped(*stack):
    before = state(CTX, stack=list(stack))
    return before | pop_workflow(before, CTX)


def child(**fields):
    return frame("workflow:1000", **fields)


def test_the_top_level_ends_the_turn():
    assert after_pop_workflow(popped(frame())) == "end_turn"


def test_after_a_voluntary_child_the_parent_owes_what_it_owed():
    after = popped(frame(), child(suspended=owing("memory_new", calls=3, rung="reminder")))
    assert (after["obligation"]["calls"], after["obligation"]["rung"]) == (3, "reminder")
    assert "workflow:1000 has finished" in after["history"][-1]["text"]
    assert not after["obligation"]["instruction_current"]
    assert after_pop_workflow(after) == "sample_bandit"


def test_a_finished_child_meets_the_entry_that_started_it():
    after = popped(frame(), child(suspended=owing("workflow_do", arg="workflow:1000"), owed=True))
    assert (after["obligations"]["met"], after_pop_workflow(after)) == (1, "sample_bandit")


def test_a_failed_child_is_a_give_up_on_that_entry():
    optional = child(suspended=owing("workflow_do"), owed=True, failed="subwork_done")
    after = popped(frame(), optional)
    assert (after["obligations"]["given_up"], after["turn"]["missed"]) == (1, None)

    after = popped(frame(), optional | {"suspended": owing("workflow_do", pin="write")})
    assert "subwork_done" in after["turn"]["missed"]
    assert [(one["remaining"], bool(one["failed"])) for one in after["stack"]] == [([], True)]
